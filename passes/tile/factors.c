/* Handing out a schedule's factors. */
#include "passes/tile/tiler.h"

int64_t remaining(const Tiler *tiler, int number) {
    return ceiling_divide(tiler->extents[number], dimension_coverage(dimension_of(tiler, number)));
}

int64_t remaining_reduced(const Tiler *tiler) {
    int64_t count = 1;
    FOR_EACH_BIT (number, tiler->reduced) count *= remaining(tiler, number);
    return count;
}

int64_t spare_slots(const Tiler *tiler) {
    return larger(tiler->survey.most_slots / schedule_slots(tiler->schedule, ALL_DIMENSIONS), 1);
}

int64_t unrolling_for(const Tiler *tiler, int64_t bytes) {
    int64_t per_slot = larger(tiler->survey.streamed_bytes, tiler->survey.narrowest);
    int64_t slots =
        schedule_slots(tiler->schedule, ALL_DIMENSIONS) - dimension_of(tiler, tiler->schedule->fastest)->is_peeled;
    return smaller(smaller(larger(bytes * tiler->survey.sharers / (per_slot * slots), 1), MOST_UNROLLED),
                   spare_slots(tiler));
}

int64_t filling_threads(const Tiler *tiler) { return target_threads(tiler->target); }

/* Two such blocks fit even if a thread has 64 registers. */
int64_t looping_threads(const Tiler *tiler) {
    return larger(power_of_two_at_most(tiler->target->register_bytes / (2 * 64 * 4)), 2 * (int64_t)WARP_SIZE);
}

/* It counts the threads that the dimensions still uncovered would make. */
bool fills_gpu(const Tiler *tiler) {
    double threads = (double)(used(tiler, LEVEL_LANE) * used(tiler, LEVEL_WARP));
    for (int number = 0; number < tiler->schedule->count; number++) threads *= (double)remaining(tiler, number);
    return threads >= (double)filling_threads(tiler);
}

/* Under a third of a row's slots then stand idle, and they move no bytes. */
int64_t round_to_step(int64_t count) {
    int64_t power = power_of_two_at_least(count);
    return 4 * count <= 3 * power ? power / 4 * 3 : power;
}

int64_t give(Tiler *tiler, int number, Level level, int64_t offered) {
    int64_t wanted = remaining(tiler, number);
    if (level == LEVEL_LANE) wanted = power_of_two_at_least(wanted);
    int64_t given = larger(smaller(wanted, offered), 1);
    *factor(tiler, number, level) *= given;
    return offered / given;
}

void give_to_reduced(Tiler *tiler, Level level, int64_t offered) {
    int fastest = tiler->schedule->fastest;
    if (has_bit(tiler->reduced, fastest)) offered = give(tiler, fastest, level, offered);
    for (int number = MAX_DIMENSIONS - 1; number >= 0; number--)
        if (has_bit(tiler->reduced, number) && number != fastest) offered = give(tiler, number, level, offered);
}

void give_vector(Tiler *tiler, int number) {
    const Dimension *dimension = dimension_of(tiler, number);
    if (dimension->axis_count)
        *factor(tiler, number, LEVEL_VECTOR) =
            smaller(survey_vector_width(&tiler->survey, dimension), power_of_two_at_most(spare_slots(tiler)));
}

void give_threads(Tiler *tiler, int64_t threads) {
    int64_t lanes = smaller(threads, WARP_SIZE / used(tiler, LEVEL_LANE));
    give_to_reduced(tiler, LEVEL_LANE, lanes);
    give_to_reduced(tiler, LEVEL_WARP, threads / lanes);
}

void give_warps(Tiler *tiler, int number) {
    if (dimension_of(tiler, number)->axis_count)
        *factor(tiler, number, LEVEL_WARP) *= larger(BLOCK_THREADS / schedule_threads(tiler->schedule), 1);
}

void fill_block(Tiler *tiler) {
    *factor(tiler, tiler->parallel, LEVEL_LANE) *= WARP_SIZE / used(tiler, LEVEL_LANE);
    give_warps(tiler, tiler->parallel);
}
