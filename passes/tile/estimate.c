/* The cost model: a launch, and then the longer of moving the bytes, and of issuing the instructions while waiting for
 * memory in each turn of a loop. */
#include <math.h>

#include "ir/schedule/lines.h"
#include "ir/schedule/route.h"
#include "ir/schedule/traffic.h"
#include "passes/tile/tile.h"

#define MULTIPROCESSOR_BURST 1.5 /* One multiprocessor alone can draw this many times its share of the bandwidth. */
#define LARGE_CLUSTER_SHARE 0.85
#define LOCKSTEP_SHARE 0.9

enum {
    BURST_BYTES = 64,
    SORTING_COST = 200, /* For each key. */
    REBASING_COST = 6,  /* The instructions for each element of a reduction that has a leader. */
    MOST_WASTE = 4,     /* The caches catch some of what neighbouring blocks leave. */
};

/* How much of each axis one block takes at a time. */
static void find_tile(const Group *group, const Schedule *schedule, int64_t *tile) {
    for (const Dimension *it = schedule->dimensions; it < schedule->dimensions + schedule->count; it++) {
        int64_t left = dimension_tile(it);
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

/* Whether a strip of columns starts at another place in a line from one row to the next. */
static bool straddles_lines(const Schedule *schedule, const Term *access) {
    const Dimension *fastest = &schedule->dimensions[schedule->fastest];
    return schedule->fastest != schedule->count - 1 && fastest->factors[LEVEL_GRID] > 1 &&
           fastest->extent * type_size(access->type) % LINE_BYTES != 0;
}

/* Whether a reduced row's threads step over the access's neighbouring elements, and come back for them later. */
static bool skips_neighbours(const Group *group, const Schedule *schedule, const Term *access) {
    const Dimension *row = &schedule->dimensions[schedule->fastest];
    for (int i = 0; i < row->axis_count - 1 && (dimension_axes(row) & group_reduced_axes(group)); i++)
        if (index_stride(access->index, row->axes[i]) == 1) return true;
    return false;
}

/* Memory comes in bursts, and an access that uses only a sliver of each pays for the rest. */
static double waste(const Group *group, const Schedule *schedule, const Term *access, const int64_t *tile) {
    if (is_indirect(access)) return 1;
    if (!has_bit(schedule_dimensions_of(schedule, access->index.sum->variables), schedule->fastest)) return 1;
    if (skips_neighbours(group, schedule, access)) return MOST_WASTE;
    int64_t bytes = schedule->dimensions[schedule->fastest].factors[LEVEL_VECTOR] * type_size(access->type);
    double narrowness = bytes < 4 ? 1.8 : bytes < 8 ? 1.15 : bytes < VECTOR_BYTES ? 1.03 : 1;
    if (straddles_lines(schedule, access)) narrowness *= 1.05;
    return fmin(fmax((double)BURST_BYTES / (double)run_bytes(access, tile), narrowness), MOST_WASTE);
}

int point_cost(const Term *term) {
    if (term->kind == TERM_REDUCE && reducer_table[term->reducer].parts > 1)
        return term->reducer == REDUCE_EXP_SUM ? op_table[OP_EXP].cost + REBASING_COST : REBASING_COST;
    return term->kind == TERM_APPLY ? op_table[term->op].cost : 1;
}

static double instructions_per_thread(const Group *group, const Schedule *schedule, const Term *term) {
    Mask span = schedule_dimensions_of(schedule, term_span(term));
    double count = (double)schedule_slots(schedule, span) * (double)schedule_factor(schedule, span, LEVEL_LOOP);
    if (is_sorting(term)) return count + (double)sort_shape(schedule, group, term).keys_of_a_thread * SORTING_COST;
    if (is_access(term)) return count / (double)schedule_factor(schedule, span & bit(schedule->fastest), LEVEL_VECTOR);
    return count * point_cost(term);
}

/* A cluster past the portable size takes most of a group of multiprocessors, and some groups are too small for one. */
static double usable_multiprocessors(const Target *target, const Schedule *schedule) {
    bool is_large = schedule_factor(schedule, ALL_DIMENSIONS, LEVEL_CLUSTER) > PORTABLE_CLUSTER;
    return target->multiprocessors * (is_large ? LARGE_CLUSTER_SHARE : 1);
}

/* Blocks that all start at once and loop over loads and stores do each together, and leave memory idle between. */
static bool goes_in_lockstep(const Target *target, const Group *group, const Schedule *schedule) {
    double threads = (double)schedule_blocks(schedule) * schedule_threads(schedule);
    if (threads > (double)target_threads(target)) return false;
    if (schedule->prefetch || schedule->wait == WAIT_PARKED || group_has_scan(group)) return false;
    Mask loops = schedule_dimensions_at(schedule, LEVEL_LOOP);
    FOR_EACH (const Term, term, group->terms)
        if (term->kind == TERM_STORE && (schedule_dimensions_of(schedule, term->axes) & loops)) return true;
    return false;
}

double least_seconds(const Plan *plan, const Group *group) {
    int64_t bytes = 0;
    FOR_EACH (const Term, term, group->terms)
        if (term->kind == TERM_LOAD) bytes = larger(bytes, access_elements(group, term) * type_size(term->type));
    return (double)bytes / plan->target.bytes_per_second;
}

double estimate_seconds(const Plan *plan, const Group *group, const Schedule *schedule) {
    const int64_t *traffic = group_traffic(plan, group, schedule);
    const Route *routes = find_routes(plan, group, schedule);
    int64_t tile[MAX_AXES] = {0};
    find_tile(group, schedule, tile);
    double bytes = 0;
    double instructions = 0;
    Mask loaded = 0;
    double repeats = 1; /* Of the loads. */
    for (TermId id = 0; id < group->terms.count; id++) {
        const Term *term = group_term(group, id);
        bool is_staged = schedule->is_staged && routes[id].kind != ROUTE_DIRECT;
        if (is_access(term)) bytes += (double)traffic[id] * (is_staged ? 1 : waste(group, schedule, term, tile));
        if (term->kind == TERM_LOAD) loaded |= term->axes;
        if (term->kind == TERM_LOAD)
            repeats = fmax(repeats, (double)traffic[id] /
                                        (double)larger(access_elements(group, term) * type_size(term->type), 1));
        instructions += instructions_per_thread(group, schedule, term);
    }
    const Target *target = &plan->target;
    double blocks = (double)schedule_blocks(schedule);
    double threads = blocks * schedule_threads(schedule);
    double busy = blocks / target->multiprocessors;
    double moving = bytes / (target->bytes_per_second * fmin(1, MULTIPROCESSOR_BURST * busy));
    if (repeats < 2 && goes_in_lockstep(target, group, schedule)) moving /= LOCKSTEP_SHARE;
    double issuing = threads * instructions * ceil(blocks / usable_multiprocessors(target, schedule)) /
                     (target->instructions_per_second * busy);
    int64_t turns = schedule->wait == WAIT_PARKED
                        ? 1
                        : schedule_factor(schedule, schedule_dimensions_of(schedule, loaded), LEVEL_LOOP);
    return LAUNCH_SECONDS + fmax(moving, issuing + LATENCY_SECONDS * (double)turns * repeats);
}
