/* Widening a block. Each row keeps its threads and the order of its reductions, so no result changes by a bit. */
#include "ir/schedule/update.h"
#include "passes/launch/launch.h"

/* A slot's value, address and mask, and what is being computed from them. A larger block has fewer for each thread. */
enum { REGISTER_BYTES_OF_A_SLOT = 16 };

static int64_t threads_along(const Dimension *dimension) {
    return dimension->factors[LEVEL_WARP] * dimension->factors[LEVEL_LANE];
}

/* The last of those with the most threads. The extents have no say, so that other shapes get the same kernel. */
static int dimension_to_widen(const Group *group, const Schedule *schedule) {
    Mask reduced = schedule_dimensions_of(schedule, group_reduced_axes(group));
    int best = NONE;
    FOR_EACH_BIT (number, first_bits(schedule->count) & ~reduced)
        if (best == NONE || threads_along(&schedule->dimensions[number]) >= threads_along(&schedule->dimensions[best]))
            best = number;
    return best;
}

bool widen_schedule(const Plan *plan, const Group *group, Schedule *schedule, int threads) {
    int64_t held = schedule_slots(schedule, ALL_DIMENSIONS) * REGISTER_BYTES_OF_A_SLOT;
    int number = dimension_to_widen(group, schedule);
    if (number == NONE || held * threads > plan->target.register_bytes) return false;
    Dimension *dimension = &schedule->dimensions[number];
    dimension->factors[LEVEL_WARP] *= threads / schedule_threads(schedule);
    dimension->factors[LEVEL_GRID] = 1;
    dimension_cover_rest(dimension, false);
    return !schedule_fault(plan, group, schedule) && updates_safely(plan, group, schedule);
}
