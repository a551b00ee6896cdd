/* The cost model: a launch, and then the longest of moving the bytes, issuing the instructions, and waiting for memory
 * in each turn of a loop. */
#include <math.h>

#include "ir/schedule/traffic.h"
#include "passes/tile/tile.h"

#define LAUNCH_SECONDS 2e-6
#define LATENCY_SECONDS 0.5e-6
#define NARROW_WASTE 1.1

enum {
    MULTIPROCESSOR_BURST = 3, /* One multiprocessor alone can draw this many times its share of the bandwidth. */
    BURST_BYTES = 64,
    MOST_WASTE = 4, /* The caches catch some of what neighbouring blocks leave. */
};

/* How much of each axis one block takes at a time. */
static void find_tile(const Group *group, const Schedule *schedule, int64_t *tile) {
    for (const Dimension *it = schedule->dimensions; it < schedule->dimensions + schedule->count; it++) {
        int64_t left = dimension_coverage(it) / it->factors[LEVEL_GRID] / it->factors[LEVEL_LOOP];
        for (int i = it->axis_count - 1; i >= 0; i--) {
            tile[it->axes[i]] = smaller(left, group->domain.extents[it->axes[i]]);
            left = ceiling_divide(left, group->domain.extents[it->axes[i]]);
        }
    }
}

/* The bytes of an access that lie together in a block's tile, passing over small gaps. */
static int64_t run_bytes(const Term *access, const int64_t *tile) {
    int64_t size = type_size(access->type);
    int64_t run = size;
    Mask left = access->index.sum->variables;
    for (Mask before = 0; left != before && run < BURST_BYTES;) {
        before = left;
        FOR_EACH_BIT (axis, before) {
            int64_t stride = smaller(magnitude(index_stride(access->index, axis)), BURST_BYTES) * size;
            if (stride > larger(run, VECTOR_BYTES) || run >= BURST_BYTES) continue;
            run += larger(stride, size) * (tile[axis] - 1);
            left &= ~bit(axis);
        }
    }
    return run;
}

/* Memory comes in bursts, and an access that uses only a sliver of each pays for the rest. */
static double waste(const Schedule *schedule, const Term *access, const int64_t *tile) {
    if (!has_bit(schedule_dimensions_of(schedule, access->index.sum->variables), schedule->fastest)) return 1;
    bool is_narrow_access =
        schedule->dimensions[schedule->fastest].factors[LEVEL_VECTOR] * type_size(access->type) < VECTOR_BYTES / 2;
    return fmin(fmax((double)BURST_BYTES / (double)run_bytes(access, tile), is_narrow_access ? NARROW_WASTE : 1),
                MOST_WASTE);
}

static double instructions_per_thread(const Schedule *schedule, const Term *term) {
    Mask span = schedule_dimensions_of(schedule, term_span(term));
    double count = (double)schedule_slots(schedule, span) * (double)schedule_factor(schedule, span, LEVEL_LOOP);
    return term->kind == TERM_APPLY ? count * op_table[term->op].cost : count;
}

double estimate_seconds(const Plan *plan, const Group *group, const Schedule *schedule) {
    const int64_t *traffic = group_traffic(plan, group, schedule);
    int64_t tile[MAX_AXES] = {0};
    find_tile(group, schedule, tile);
    double bytes = 0;
    double instructions = 0;
    for (TermId id = 0; id < group->terms.count; id++) {
        const Term *term = group_term(group, id);
        if (is_access(term)) bytes += (double)traffic[id] * waste(schedule, term, tile);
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
