/* The cost model: a launch, and then the longest of moving the bytes, issuing the instructions, and waiting for memory
 * in each turn of a loop. */
#include <math.h>

#include "ir/group/traffic.h"
#include "passes/tile/tile.h"

#define LAUNCH_SECONDS 2e-6
#define LATENCY_SECONDS 0.5e-6

enum {
    MULTIPROCESSOR_BURST = 3, /* One multiprocessor alone can draw this many times its share of the bandwidth. */
    SCATTERED_PENALTY = 4,
};

static bool is_near(const Dimension *dimension, const Term *access) {
    if (dimension->axis_count == 0) return false;
    int64_t stride = index_stride(access->index, dimension->axes[dimension->axis_count - 1]);
    return stride != 0 && magnitude(stride) * type_size(access->type) <= VECTOR_BYTES;
}

/* Whether a warp's accesses each use only a sliver of the memory that they fetch. */
static bool is_scattered(const Schedule *schedule, const Term *access) {
    Mask dimensions = schedule_dimensions_of(schedule, access->index.sum->variables);
    Mask together = schedule_dimensions_at(schedule, LEVEL_LANE) | schedule_dimensions_at(schedule, LEVEL_VECTOR);
    FOR_EACH_BIT (number, dimensions & together)
        if (is_near(&schedule->dimensions[number], access)) return false;
    return has_bit(dimensions, schedule->fastest);
}

static double instructions_per_thread(const Schedule *schedule, const Term *term) {
    Mask span = schedule_dimensions_of(schedule, term_span(term));
    double count = (double)schedule_slots(schedule, span) * (double)schedule_factor(schedule, span, LEVEL_LOOP);
    return term->kind == TERM_APPLY ? count * op_table[term->op].cost : count;
}

double estimate_seconds(const Plan *plan, const Group *group, const Schedule *schedule) {
    const int64_t *traffic = group_traffic(plan, group, schedule);
    double bytes = 0;
    double instructions = 0;
    for (TermId id = 0; id < group->terms.count; id++) {
        const Term *term = group_term(group, id);
        if (is_access(term)) bytes += (double)traffic[id] * (is_scattered(schedule, term) ? SCATTERED_PENALTY : 1);
        instructions += instructions_per_thread(schedule, term);
    }
    const Target *target = &plan->target;
    double blocks = (double)schedule_factor(schedule, ALL_DIMENSIONS, LEVEL_GRID);
    double threads = blocks * schedule_threads(schedule);
    double busy = blocks / target->multiprocessors;
    double moving = bytes / (target->bytes_per_second * fmin(1, MULTIPROCESSOR_BURST * busy));
    double issuing = threads * instructions / (target->instructions_per_second * fmin(1, busy));
    double waiting = LATENCY_SECONDS * (double)schedule_factor(schedule, ALL_DIMENSIONS, LEVEL_LOOP);
    return LAUNCH_SECONDS + fmax(fmax(moving, issuing), waiting);
}
