/* Choosing a group's schedule.
 * The aim is always the same: neighbouring lanes take neighbouring 16-byte vectors, every thread has enough loads in
 * flight, and what is needed again after its reduction stays on the chip. Choices change only in coarse steps of the
 * extents, because each new schedule is a new kernel to compile. */
#include "ir/schedule/route.h"
#include "passes/tile/tiler.h"

enum { MOST_COMPUTED_SLOTS = 32 /* Past this, a waiting row stays packed. */ };

/* Not a row with reductions down its columns too, whose idle warps would take the registers of another block. */
static void round_reduced_extents(Tiler *tiler) {
    Mask exact = tiler->crossing == NONE ? 0 : bit(tiler->schedule->fastest);
    FOR_EACH_BIT (number, tiler->reduced & ~exact)
        tiler->extents[number] = *factor(tiler, number, LEVEL_VECTOR) * round_to_step(remaining(tiler, number));
}

static void tile_by_kind(Tiler *tiler) {
    const Group *group = tiler->survey.group;
    give_vector(tiler, tiler->schedule->fastest);
    bool only_folds = !group_has_scan(group) && !group_has_sorting(group);
    if (tiler->survey.across == NONE && only_folds && !try_folding_rows(tiler)) try_peeling(tiler);
    if (only_folds && try_staging_parts(tiler)) return;
    if (group_has_scan(group) && group->shared_out && tiler->reduced == bit(tiler->schedule->fastest))
        try_staging_runs(tiler);
    round_reduced_extents(tiler);
    if (group_has_sorting(group))
        tile_sorting(tiler);
    else if (group_has_scan(group))
        tile_scan(tiler);
    else if (tiler->crossing != NONE)
        tile_rows_and_columns(tiler);
    else if (tiler->reduced)
        (has_bit(tiler->reduced, tiler->schedule->fastest) ? tile_rows : tile_columns)(tiler);
    else
        (tiler->survey.across != NONE ? tile_transposition : tile_tallies)(tiler);
}

/* A sort is exact in any order, so batch invariance leaves it alone. */
static bool has_rounding_fold(const Group *group) {
    FOR_EACH (const Term, term, group->terms)
        if (term_folded_axes(term) && term->kind != TERM_SORTED && !is_sorting(term)) return true;
    return false;
}

/* A thread with too few bytes in flight takes more results, if the GPU has threads to spare. */
static void unroll_results(Tiler *tiler) {
    const Dimension *fastest = dimension_of(tiler, tiler->schedule->fastest);
    if (group_has_sorting(tiler->survey.group)) return;
    if (!fills_gpu(tiler) || has_routes(tiler->schedule) || (fastest->is_peeled && tiler->reduced)) return;
    if (tiler->survey.group->shared_out || used(tiler, LEVEL_CLUSTER) > 1 || used(tiler, LEVEL_LOOP) > 1) return;
    give(tiler, tiler->parallel, LEVEL_UNROLL,
         smaller(unrolling_for(tiler, tiler->reduced ? ROW_BYTES_IN_FLIGHT : VECTOR_BYTES), 8));
}

static void cover_rest(Tiler *tiler, int number) {
    dimension_cover_rest(dimension_of(tiler, number), has_bit(tiler->reduced, number));
}

/* Trades warps for loops until the partial results fit in shared memory. */
static void fit_exchanges(Tiler *tiler) {
    int64_t room = smaller(MAX_SHARED_BYTES, tiler->target->shared_bytes);
    FOR_EACH_BIT (number, tiler->reduced)
        for (Level level = LEVEL_WARP; schedule_exchange_bytes(tiler->schedule, tiler->survey.group) > room;) {
            if (*factor(tiler, number, level) == 1) level = LEVEL_CLUSTER;
            if (*factor(tiler, number, level) == 1) break;
            *factor(tiler, number, level) /= 2;
            *factor(tiler, number, LEVEL_LOOP) = 1;
            cover_rest(tiler, number);
        }
}

/* A grid has at most 2^31 - 1 blocks, so past that each block takes several tiles. */
static void fit_grid(Tiler *tiler) {
    FOR_EACH_BIT (number, first_bits(tiler->schedule->count) & ~tiler->reduced) {
        int64_t *blocks = factor(tiler, number, LEVEL_GRID);
        int64_t excess = smaller(ceiling_divide(schedule_blocks(tiler->schedule), INT32_MAX / 2), *blocks);
        *factor(tiler, number, LEVEL_LOOP) *= excess;
        *blocks = ceiling_divide(*blocks, excess);
    }
}

static int64_t held_slots(const Tiler *tiler) {
    Mask axes = 0;
    for (int i = 0; i < tiler->survey.streams.count; i++) axes |= tiler->survey.streams.items[i]->axes;
    return schedule_slots(tiler->schedule, schedule_dimensions_of(tiler->schedule, axes));
}

/* It may be shown as the reason for a boundary, where the verifier's talk of loops would mean little. */
static const char *find_fault(const Tiler *tiler) {
    const char *fault = schedule_fault(tiler->survey.plan, tiler->survey.group, tiler->schedule);
    bool row_loops = tiler->crossing != NONE && *factor(tiler, tiler->schedule->fastest, LEVEL_LOOP) > 1;
    return fault && row_loops ? REASON_LONG_ROWS : fault;
}

static const char *tile_group(Tiler *tiler) {
    Schedule *schedule = tiler->schedule;
    *schedule = (Schedule){0};
    tiler->reduced = 0;
    tiler->crossing = NONE;
    const char *reason = gather_dimensions(tiler);
    if (reason) return reason;
    for (int number = 0; number < schedule->count; number++)
        tiler->extents[number] = schedule->dimensions[number].extent;
    bool is_ordered = tiler->survey.plan->options.is_batch_invariant && has_rounding_fold(tiler->survey.group);
    if (is_ordered)
        reason = tile_invariantly(tiler);
    else
        tile_by_kind(tiler);
    if (reason) return reason;
    FOR_EACH_BIT (number, tiler->reduced) cover_rest(tiler, number);
    fill_block(tiler);
    if (group_has_sorting(tiler->survey.group)) fit_sorting(tiler);
    unroll_results(tiler);
    for (int number = 0; number < schedule->count; number++) cover_rest(tiler, number);
    if (!is_ordered) fit_exchanges(tiler);
    if (schedule->is_staged && !tiler->reduced && tiler->survey.across != NONE) fit_transposition(tiler);
    fit_grid(tiler);
    if (tiler->survey.revisited && !has_routes(schedule) && held_slots(tiler) > MOST_COMPUTED_SLOTS + 1)
        schedule->wait = WAIT_PACKED;
    return find_fault(tiler);
}

const char *choose_schedule(const Plan *plan, const Group *group, Schedule *schedule) {
    Target target = plan->target;
    if (group_has_scan(group)) target.largest_cluster = 1;
    Tiler tiler = {survey_group(plan, group), &target, .schedule = schedule};
    const char *fault = tile_group(&tiler);
    tiler.is_plain = has_routes(schedule) || schedule->dimensions[schedule->fastest].is_peeled;
    return fault && tiler.is_plain ? tile_group(&tiler) : fault;
}
