/* Choosing a group's schedule.
 * The aim is always the same: neighbouring lanes take neighbouring 16-byte vectors, every thread has enough loads in
 * flight, and a row that is needed again after its reduction stays in registers. Choices change only in coarse steps
 * of the extents, because each new schedule is a new kernel to compile. */
#include <math.h>

#include "passes/tile/tile.h"
#include "passes/tile/tiler.h"

enum {
    BLOCK_THREADS = 128,
    ROW_BYTES_IN_FLIGHT = 32,  /* For each thread of a row, which stands idle during the reduction. */
    LOOP_BYTES_IN_FLIGHT = 64, /* For each thread, in one turn of a loop. */
    MOST_HELD_BYTES = 128,     /* Half the registers of a thread in the largest block. */
    MOST_UNROLLED = 16,        /* However narrow an access is, it takes registers for its value, address and mask. */
    MOST_COMPUTED_SLOTS = 32,  /* Past this, a waiting row stays packed. */
    MANY_USES = 8,             /* Of each element that is loaded. */
    LINE_BYTES = 128,
    COLUMN_THREADS = 512,
    LONGEST_LOOP = 1024, /* Longer runs of additions lose accuracy. */
};

/* ---- Handing out factors ---- */

static int64_t *factor(Tiler *tiler, int dimension, Level level) {
    return &tiler->schedule->dimensions[dimension].factors[level];
}

static int64_t remaining(const Tiler *tiler, int dimension) {
    return ceiling_divide(tiler->extents[dimension], dimension_coverage(&tiler->schedule->dimensions[dimension]));
}

static int64_t used(const Tiler *tiler, Level level) { return schedule_factor(tiler->schedule, ALL_DIMENSIONS, level); }

/* Multiplies a factor by as much of `offered` as the dimension can use, and returns what is left of the offer. */
static int64_t give(Tiler *tiler, int dimension, Level level, int64_t offered) {
    int64_t wanted = remaining(tiler, dimension);
    if (level == LEVEL_LANE) wanted = power_of_two_at_least(wanted);
    int64_t given = larger(smaller(wanted, offered), 1);
    *factor(tiler, dimension, level) *= given;
    return offered / given;
}

static void give_to_reduced(Tiler *tiler, Level level, int64_t offered) {
    int fastest = tiler->schedule->fastest;
    if (has_bit(tiler->reduced, fastest)) offered = give(tiler, fastest, level, offered);
    for (int number = MAX_DIMENSIONS - 1; number >= 0; number--)
        if (has_bit(tiler->reduced, number) && number != fastest) offered = give(tiler, number, level, offered);
}

static int64_t remaining_reduced(const Tiler *tiler) {
    int64_t count = 1;
    FOR_EACH_BIT (number, tiler->reduced) count *= remaining(tiler, number);
    return count;
}

static int64_t spare_slots(const Tiler *tiler) {
    return larger(tiler->survey.most_slots / schedule_slots(tiler->schedule, ALL_DIMENSIONS), 1);
}

/* The unrolling that brings what a thread loads up to `bytes`. */
static int64_t unrolling_for(const Tiler *tiler, int64_t bytes) {
    int64_t per_slot = larger(tiler->survey.streamed_bytes, tiler->survey.narrowest);
    int64_t wanted = larger(bytes / (per_slot * schedule_slots(tiler->schedule, ALL_DIMENSIONS)), 1);
    return smaller(smaller(wanted, MOST_UNROLLED), spare_slots(tiler));
}

static int64_t filling_threads(const Tiler *tiler) {
    const Target *target = &tiler->survey.plan->target;
    return (int64_t)target->multiprocessors * target->threads_per_multiprocessor;
}

/* The threads that the dimensions still uncovered would make, which says whether unrolling can be afforded. */
static double possible_threads(const Tiler *tiler) {
    double threads = (double)(used(tiler, LEVEL_LANE) * used(tiler, LEVEL_WARP));
    for (int number = 0; number < tiler->schedule->count; number++) threads *= (double)remaining(tiler, number);
    return threads;
}

static bool fills_gpu(const Tiler *tiler) { return possible_threads(tiler) >= (double)filling_threads(tiler); }

static void give_vector(Tiler *tiler, int number) {
    const Dimension *dimension = &tiler->schedule->dimensions[number];
    if (dimension->axis_count)
        *factor(tiler, number, LEVEL_VECTOR) =
            smaller(survey_vector_width(&tiler->survey, dimension), power_of_two_at_most(spare_slots(tiler)));
}

static bool try_peeling(Tiler *tiler) {
    int number = tiler->schedule->fastest;
    const Dimension *dimension = &tiler->schedule->dimensions[number];
    if (tiler->reduced != bit(number) || tiler->survey.unrolled) return false;
    if (*factor(tiler, number, LEVEL_VECTOR) * tiler->survey.narrowest == VECTOR_BYTES) return false;
    int width =
        survey_peeled_width(&tiler->survey, dimension, remaining(tiler, number) > MOST_UNROLLED * MAX_THREADS / 2);
    if (width <= *factor(tiler, number, LEVEL_VECTOR)) return false;
    *factor(tiler, number, LEVEL_VECTOR) = width;
    return true;
}

/* 1, 2, 3, 4, 6, 8, 12 and so on. Under a third of a row's slots then stand idle, and they move no bytes. */
static int64_t round_to_step(int64_t count) {
    int64_t power = power_of_two_at_least(count);
    return 4 * count <= 3 * power ? power / 4 * 3 : power;
}

static void round_reduced_extents(Tiler *tiler) {
    FOR_EACH_BIT (number, tiler->reduced) {
        int64_t width = *factor(tiler, number, LEVEL_VECTOR);
        tiler->extents[number] = width * round_to_step(remaining(tiler, number));
    }
}

/* A small tensor gets the block of a large one, and so its kernel. */
static void give_warps(Tiler *tiler, int number) {
    if (tiler->schedule->dimensions[number].axis_count)
        *factor(tiler, number, LEVEL_WARP) *= larger(BLOCK_THREADS / schedule_threads(tiler->schedule), 1);
}

static void cover_rest(Tiler *tiler, int number) {
    dimension_cover_rest(&tiler->schedule->dimensions[number], has_bit(tiler->reduced, number));
}

/* ---- The kinds of kernel ---- */

/* Each thread takes a small square tile, so that both orders of memory get vectors, and transposes it in registers. */
static void tile_transposition(Tiler *tiler) {
    int across = tiler->parallel - 1;
    give_vector(tiler, across);
    give(tiler, tiler->parallel, LEVEL_LANE, 8);
    give(tiler, across, LEVEL_LANE, WARP_SIZE / used(tiler, LEVEL_LANE));
    give_warps(tiler, across);
}

static int64_t round_to_threads(int64_t count) {
    return count <= WARP_SIZE ? power_of_two_at_least(count) : round_up(count, WARP_SIZE);
}

/* How bad it is to cover a row's vectors with so many threads. Idle slots cost the most. */
static double row_penalty(int64_t vectors, int64_t threads, int64_t ideal_unroll) {
    int64_t unroll = ceiling_divide(vectors, threads);
    double penalty = (double)(threads * unroll) / (double)vectors;
    penalty += 0.06 * fabs(log2((double)unroll / (double)ideal_unroll));
    if (threads > WARP_SIZE) penalty += 0.04; /* The reduction needs a barrier. */
    if (threads > MAX_THREADS / 4)
        penalty += 0.07 * log2((double)threads / (MAX_THREADS / 4.0)); /* Few blocks overlap. */
    if (threads < 8 && unroll > 1) penalty += 0.6 / (double)threads;   /* A warp's load would have gaps. */
    return penalty;
}

/* The threads that hold one whole row in registers, or 0 if a block cannot. */
static int64_t threads_for_row(const Tiler *tiler) {
    int64_t vectors = remaining_reduced(tiler);
    int64_t ideal = fills_gpu(tiler) ? unrolling_for(tiler, ROW_BYTES_IN_FLIGHT) : 1;
    int64_t best = 0;
    for (int64_t unroll = unrolling_for(tiler, MOST_HELD_BYTES); unroll >= 1; unroll--) {
        int64_t threads = round_to_threads(ceiling_divide(vectors, unroll));
        if (threads > MAX_THREADS) break;
        if (!best || row_penalty(vectors, threads, ideal) < row_penalty(vectors, best, ideal)) best = threads;
    }
    return best;
}

static void spread_reduction(Tiler *tiler, int64_t threads, int64_t bytes_of_a_turn) {
    int64_t lanes = smaller(threads, WARP_SIZE / used(tiler, LEVEL_LANE));
    give_to_reduced(tiler, LEVEL_LANE, lanes);
    give_to_reduced(tiler, LEVEL_WARP, threads / lanes);
    bool fits = remaining_reduced(tiler) <= unrolling_for(tiler, MOST_HELD_BYTES);
    give_to_reduced(tiler, LEVEL_UNROLL, fits ? spare_slots(tiler) : unrolling_for(tiler, bytes_of_a_turn));
    FOR_EACH_BIT (number, tiler->reduced) cover_rest(tiler, number);
}

/* Many short rows that each meet a whole table are bound by arithmetic, which sharing a row would only add to. */
static bool works_alone(const Tiler *tiler) {
    const Survey *survey = &tiler->survey;
    int64_t rows = remaining(tiler, tiler->parallel);
    int64_t uses = domain_size(&survey->group->domain, ~(Mask)0) / survey->largest;
    bool is_short = survey->largest / rows * survey->streamed_bytes <= MOST_HELD_BYTES;
    return is_short && rows >= filling_threads(tiler) / 4 && uses >= MANY_USES &&
           remaining_reduced(tiler) <= (int64_t)MOST_UNROLLED * LONGEST_LOOP;
}

static void tile_rows(Tiler *tiler) {
    if (works_alone(tiler)) {
        spread_reduction(tiler, 1, (int64_t)MOST_UNROLLED * VECTOR_BYTES);
        return;
    }
    int64_t threads = threads_for_row(tiler);
    bool has_many_rows = remaining(tiler, tiler->parallel) * COLUMN_THREADS >= filling_threads(tiler);
    spread_reduction(tiler, threads ? threads : has_many_rows ? COLUMN_THREADS : MAX_THREADS, LOOP_BYTES_IN_FLIGHT);
}

/* Threads go down a column as far as it takes to fill the GPU, to hold the column, and to keep the loop short. */
static void tile_columns(Tiler *tiler) {
    int64_t length = remaining_reduced(tiler);
    int64_t to_fill = ceiling_divide(filling_threads(tiler), remaining(tiler, tiler->parallel));
    int64_t per_thread = tiler->survey.revisits ? unrolling_for(tiler, LOOP_BYTES_IN_FLIGHT) : LONGEST_LOOP;
    int64_t threads = power_of_two_at_least(smaller(larger(to_fill, ceiling_divide(length, per_thread)), length));
    give(tiler, tiler->parallel, LEVEL_LANE,
         threads * WARP_SIZE <= COLUMN_THREADS ? WARP_SIZE : LINE_BYTES / VECTOR_BYTES);
    spread_reduction(tiler, smaller(threads, COLUMN_THREADS / used(tiler, LEVEL_LANE)), LOOP_BYTES_IN_FLIGHT);
}

/* Whatever lanes are left go to the parallel dimension even if it cannot use them: a warp always has 32. */
static void fill_block(Tiler *tiler) {
    int64_t bytes = tiler->reduced ? ROW_BYTES_IN_FLIGHT : VECTOR_BYTES;
    *factor(tiler, tiler->parallel, LEVEL_LANE) *= WARP_SIZE / used(tiler, LEVEL_LANE);
    give_warps(tiler, tiler->parallel);
    if (fills_gpu(tiler) && !tiler->peels)
        give(tiler, tiler->parallel, LEVEL_UNROLL, smaller(unrolling_for(tiler, bytes), 8));
    for (int number = 0; number < tiler->schedule->count; number++) cover_rest(tiler, number);
}

/* Trades warps for loops until the partial results fit in shared memory. */
static void fit_shared_memory(Tiler *tiler) {
    FOR_EACH_BIT (number, tiler->reduced)
        while (schedule_shared_bytes(tiler->schedule, tiler->survey.group) > MAX_SHARED_BYTES &&
               *factor(tiler, number, LEVEL_WARP) > 1) {
            *factor(tiler, number, LEVEL_WARP) /= 2;
            *factor(tiler, number, LEVEL_LOOP) = 1;
            cover_rest(tiler, number);
        }
}

/* A grid has at most 2^31 - 1 blocks, so past that each block takes several tiles. */
static void fit_grid(Tiler *tiler) {
    for (int number = 0; number < tiler->schedule->count; number++) {
        int64_t *blocks = factor(tiler, number, LEVEL_GRID);
        int64_t excess = smaller(ceiling_divide(used(tiler, LEVEL_GRID), INT32_MAX / 2), *blocks);
        *factor(tiler, number, LEVEL_LOOP) *= excess;
        *blocks = ceiling_divide(*blocks, excess);
    }
}

static const char *tile_group(Tiler *tiler, bool may_peel) {
    Schedule *schedule = tiler->schedule;
    *schedule = (Schedule){0};
    const char *reason = gather_dimensions(tiler);
    if (reason) return reason;
    for (int number = 0; number < schedule->count; number++)
        tiler->extents[number] = schedule->dimensions[number].extent;
    give_vector(tiler, schedule->fastest);
    tiler->peels = may_peel && try_peeling(tiler);
    round_reduced_extents(tiler);
    if (tiler->survey.across != NONE) tile_transposition(tiler);
    if (tiler->reduced) (has_bit(tiler->reduced, schedule->fastest) ? tile_rows : tile_columns)(tiler);
    fill_block(tiler);
    fit_shared_memory(tiler);
    fit_grid(tiler);
    if (tiler->survey.revisits && schedule_slots(schedule, ALL_DIMENSIONS) > MOST_COMPUTED_SLOTS)
        schedule->wait = WAIT_PACKED;
    schedule->dimensions[schedule->fastest].is_peeled = tiler->peels;
    return schedule_fault(schedule, tiler->survey.group);
}

const char *choose_schedule(const Plan *plan, const Group *group, Schedule *schedule) {
    Tiler tiler = {survey_group(plan, group), .schedule = schedule};
    const char *fault = tile_group(&tiler, true);
    return fault && tiler.peels ? tile_group(&tiler, false) : fault;
}
