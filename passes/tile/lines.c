/* Scans, sorts and tallies. */
#include "ir/schedule/lines.h"
#include "ir/schedule/route.h"
#include "passes/tile/tiler.h"

enum {
    UPDATES_OF_A_THREAD = 4, /* Vectors of them, in one turn. */
    ROWS_OF_A_THREAD = 8,    /* Down columns, so that each exchange of totals serves several elements. */
    FEW_KEYS = 8,            /* For each thread of a whole sort, whose code grows with them. */
    MOST_RESULT_SLOTS = 8,   /* Of the best few, which every thread of the team goes through. */
    SPARE_REGISTERS = 8,     /* Beside those for the keys. */
    UPDATES_OF_A_BIN = 8,    /* In each block, for a tally to be worth clearing and adding to the whole. */
};

/* ---- Scans ---- */

static void scan_columns(Tiler *tiler, int along) {
    int64_t to_fill = ceiling_divide(filling_threads(tiler) / 2, remaining(tiler, tiler->parallel));
    int64_t lanes = to_fill * WARP_SIZE <= looping_threads(tiler) / 2 ? WARP_SIZE : LINE_VECTORS;
    give(tiler, tiler->parallel, LEVEL_LANE, lanes);
    /* A strip off alignment ends in partial writes, so it is made wider. */
    if (lanes == WARP_SIZE && *factor(tiler, tiler->parallel, LEVEL_VECTOR) == 1 && !tiler->survey.group->shared_out)
        give(tiler, tiler->parallel, LEVEL_WARP, BLOCK_THREADS / WARP_SIZE);
    give(tiler, along, LEVEL_VECTOR,
         smaller(larger(ROWS_OF_A_THREAD, unrolling_for(tiler, LOOP_BYTES_IN_FLIGHT)), spare_slots(tiler)));
    int64_t threads = tiler->survey.group->shared_out ? looping_threads(tiler) / 2 : BLOCK_THREADS;
    give_threads(tiler, smaller(power_of_two_at_least(to_fill), larger(threads / used(tiler, LEVEL_LANE), 1)));
}

/* A long row that vectors cannot cover still goes in pairs, which halves its shuffles. */
static bool try_pairing(Tiler *tiler, int along) {
    if (*factor(tiler, along, LEVEL_VECTOR) > 1 || remaining(tiler, along) <= (int64_t)BLOCK_THREADS * ROWS_OF_A_THREAD)
        return false;
    return give(tiler, along, LEVEL_VECTOR, smaller(2, spare_slots(tiler))) == 1;
}

/* A chain along a row does, and so do turns down columns that several threads share. Elsewhere it only crowds L2. */
static bool gains_by_prefetching(const Tiler *tiler, int along) {
    if (tiler->schedule->fastest == along) return tiler->survey.group->shared_out;
    bool is_shared = *factor(tiler, along, LEVEL_LANE) * *factor(tiler, along, LEVEL_WARP) > 1;
    return is_shared && dimension_remaining(dimension_of(tiler, along)) > 1 && !has_routes(tiler->schedule);
}

/* A chained block holds as much as it can, since it waits once for the blocks before it. */
void tile_scan(Tiler *tiler) {
    int along = tiler->schedule->count - 1;
    bool is_chained = tiler->survey.group->shared_out;
    if (tiler->schedule->fastest != along && is_power_of_two(tiler->reduced)) {
        scan_columns(tiler, along);
    } else if (is_chained) {
        try_pairing(tiler, along);
        give_threads(tiler, looping_threads(tiler) / 2);
        give(tiler, along, LEVEL_UNROLL, unrolling_for(tiler, MOST_HELD_BYTES));
    } else if (!tiler->survey.revisits && is_power_of_two(tiler->reduced) && try_pairing(tiler, along)) {
        give_threads(tiler, BLOCK_THREADS);
        give(tiler, along, LEVEL_UNROLL, smaller(ROWS_OF_A_THREAD / 2, spare_slots(tiler)));
    } else {
        tile_rows(tiler);
    }
    if (is_chained) dimension_cover_rest(dimension_of(tiler, along), false);
    tiler->schedule->prefetch = gains_by_prefetching(tiler, along);
}

/* ---- Sorts ---- */

/* The best few of many short lines are found by few threads, since each thread soon has only so few left. */
static int64_t team_for(const Tiler *tiler, const Term *sorting) {
    int64_t keys = power_of_two_at_least(domain_size(&tiler->survey.group->domain, sorting->reduced));
    int64_t most = type_size(sorting->type) == 8 ? MOST_KEYS / 2 : MOST_KEYS;
    int64_t lines = remaining(tiler, tiler->parallel);
    bool is_plentiful = lines * keys / most >= filling_threads(tiler) / 2;
    int64_t share = sorting->sorting.count <= most / 2 && is_plentiful && keys <= most * WARP_SIZE ? most : FEW_KEYS;
    return smaller(larger(keys / share, 1), MAX_THREADS);
}

static void give_team(Tiler *tiler, int along, int64_t threads) {
    if (tiler->schedule->fastest == tiler->parallel)
        give(tiler, tiler->parallel, LEVEL_LANE, smaller(LINE_VECTORS, looping_threads(tiler) / threads));
    int64_t lanes = smaller(threads, WARP_SIZE / used(tiler, LEVEL_LANE));
    int fastest = tiler->schedule->fastest;
    bool is_inner = fastest != along && has_bit(tiler->reduced, fastest);
    *factor(tiler, along, LEVEL_LANE) = is_inner ? give(tiler, fastest, LEVEL_LANE, lanes) : lanes;
    *factor(tiler, along, LEVEL_WARP) = threads / lanes;
}

/* Picking from a thread's keys is one long dependent chain, which only more warps hide. Two registers for each key are
 * enough if little else is alive, and the assembler would take more. */
static void limit_registers(Tiler *tiler, int along) {
    if (schedule_slots(tiler->schedule, bit(along)) != MOST_KEYS || used(tiler, LEVEL_WARP) > 1) return;
    if (tiler->survey.most_slots < 2 * MOST_KEYS || tiler->survey.streams.count > 1) return;
    int64_t threads = tiler->target->register_bytes / (4 * (2 * MOST_KEYS + SPARE_REGISTERS));
    tiler->schedule->resident = (int)(smaller(threads, tiler->target->threads_per_multiprocessor) / BLOCK_THREADS);
}

void tile_sorting(Tiler *tiler) {
    const Group *group = tiler->survey.group;
    int64_t threads = 1;
    int along = NONE;
    Mask results = 0;
    *factor(tiler, tiler->parallel, LEVEL_VECTOR) = 1;
    FOR_EACH (const Term, term, group->terms) {
        if (term->kind == TERM_SORTED) results |= schedule_dimensions_of(tiler->schedule, term_folded_axes(term));
        if (!is_sorting(term) || !term->reduced) continue;
        threads = larger(threads, team_for(tiler, term));
        along = lowest_bit(schedule_dimensions_of(tiler->schedule, term->reduced));
    }
    if (along == NONE) return;
    results &= ~bit(along);
    FOR_EACH_BIT (number, results) *factor(tiler, number, LEVEL_VECTOR) = 1;
    Mask reduced = tiler->reduced;
    tiler->reduced &= ~results;
    give_team(tiler, along, threads);
    bool fits = remaining_reduced(tiler) <= unrolling_for(tiler, MOST_HELD_BYTES);
    give_to_reduced(tiler, LEVEL_UNROLL, fits ? spare_slots(tiler) : unrolling_for(tiler, LOOP_BYTES_IN_FLIGHT));
    tiler->reduced = reduced;
    FOR_EACH_BIT (number, results)
        give(tiler, number, LEVEL_UNROLL,
             smaller(MOST_RESULT_SLOTS, MAX_SLOTS / schedule_slots(tiler->schedule, ALL_DIMENSIONS)));
    limit_registers(tiler, along);
}

/* Gives a block fewer lines until their keys fit in shared memory. The lanes that this frees join the team. */
void fit_sorting(Tiler *tiler) {
    const Survey *survey = &tiler->survey;
    int along = tiler->schedule->count - 1;
    FOR_EACH (const Term, term, survey->group->terms)
        if (is_sorting(term) && term->reduced)
            along = lowest_bit(schedule_dimensions_of(tiler->schedule, term->reduced));
    while (schedule_shared_bytes(survey->plan, survey->group, tiler->schedule) > tiler->target->shared_bytes) {
        Level level = *factor(tiler, tiler->parallel, LEVEL_WARP) > 1 ? LEVEL_WARP : LEVEL_LANE;
        if (*factor(tiler, tiler->parallel, level) == 1 || along == tiler->parallel) return;
        *factor(tiler, tiler->parallel, level) /= 2;
        if (level == LEVEL_WARP) continue;
        *factor(tiler, along, LEVEL_LANE) *= 2;
        *factor(tiler, along, LEVEL_WARP) = larger(*factor(tiler, along, LEVEL_WARP) / 2, 1);
    }
}

/* ---- Tallies ---- */

/* A few large blocks loop over the updates. */
void try_tallying(Tiler *tiler) {
    const Survey *survey = &tiler->survey;
    int64_t bins = 0;
    FOR_EACH (const Term, term, survey->group->terms)
        if (can_tally(survey->plan, term)) bins += shape_size(survey->plan->buffers.items[term->buffer].shape);
    int64_t updates = domain_size(&survey->group->domain, ~(Mask)0);
    if (tiler->is_plain || !bins || updates < 4 * bins * UPDATES_OF_A_BIN) return;
    tiler->schedule->is_tallied = true;
    give(tiler, tiler->parallel, LEVEL_LANE, WARP_SIZE);
    give(tiler, tiler->parallel, LEVEL_WARP, looping_threads(tiler) / WARP_SIZE);
    give(tiler, tiler->parallel, LEVEL_UNROLL,
         smaller(unrolling_for(tiler, LOOP_BYTES_IN_FLIGHT), UPDATES_OF_A_THREAD));
    int64_t blocks = smaller(filling_threads(tiler) / looping_threads(tiler), updates / (bins * UPDATES_OF_A_BIN));
    give(tiler, tiler->parallel, LEVEL_GRID, blocks);
    dimension_cover_rest(dimension_of(tiler, tiler->parallel), true);
}
