/* Checks that a schedule can run a group. Users write schedules too, so each fault is a phrase for a message. */
#include "ir/schedule/lines.h"
#include "ir/schedule/peel.h"

static const char *coverage_fault(const Schedule *schedule, const Domain *domain) {
    Mask covered = 0;
    for (const Dimension *it = schedule->dimensions; it < schedule->dimensions + schedule->count; it++) {
        if (dimension_remaining(it) > 1) return "its factors do not cover a dimension";
        if (dimension_coverage(it) > 2 * MAX_ELEMENTS) return "its factors are too large";
        covered |= dimension_axes(it);
    }
    return covered == first_bits(domain->count) ? NULL : "it leaves an axis out";
}

static const char *sharing_fault(const Schedule *schedule, const Group *group) {
    if (!group->shared_out) return NULL;
    const Dimension *it = &schedule->dimensions[lowest_bit(schedule_dimensions_of(schedule, group->shared_out))];
    if (dimension_axes(it) != group->shared_out) return "the axes that blocks share out must be one dimension";
    return group->parts && it->factors[LEVEL_GRID] != group->parts ? "its grid is not the group's parts" : NULL;
}

static const char *reduction_fault(const Schedule *schedule, const Group *group, const Term *reduction) {
    Mask reduced = schedule_dimensions_of(schedule, reduction->reduced);
    Mask looped = schedule_dimensions_at(schedule, LEVEL_LOOP);
    Mask whole = schedule_dimensions_of(schedule, reduction->reduced & ~group->shared_out);
    if (reduced & schedule_dimensions_of(schedule, ~reduction->reduced)) return "it mixes reduced axes with others";
    if (whole & schedule_dimensions_at(schedule, LEVEL_GRID)) return "it reduces across the grid";
    if (!(reduced & looped)) return NULL;
    if (!is_subset(schedule_dimensions_of(schedule, reduction->axes) & looped,
                   first_bits(lowest_bit(reduced & looped))))
        return "a reduction varies over a loop that comes after one that it removes";
    return NULL;
}

static const char *launch_fault(const Schedule *schedule, const Target *target) {
    Mask clustered = schedule_dimensions_at(schedule, LEVEL_CLUSTER);
    if (schedule_factor(schedule, ALL_DIMENSIONS, LEVEL_LANE) != WARP_SIZE) return "its lanes do not multiply to 32";
    if (schedule_factor(schedule, ALL_DIMENSIONS, LEVEL_WARP) > MAX_THREADS / WARP_SIZE) return "it has over 32 warps";
    if (clustered && !is_power_of_two(clustered)) return "only one dimension can span a cluster";
    if (schedule_factor(schedule, ALL_DIMENSIONS, LEVEL_CLUSTER) > target->largest_cluster)
        return "this GPU has no clusters so large";
    if (schedule_blocks(schedule) > INT32_MAX) return "it has over 2^31 - 1 blocks";
    if (schedule_slots(schedule, ALL_DIMENSIONS) > MAX_SLOTS) return "a thread would hold over 256 elements";
    if (schedule->resident > 1 && schedule->resident * schedule_threads(schedule) > target->threads_per_multiprocessor)
        return "a multiprocessor cannot hold so many blocks";
    return NULL;
}

static const char *memory_fault(const Plan *plan, const Group *group, const Schedule *schedule) {
    Mask looped = schedule_dimensions_at(schedule, LEVEL_LOOP);
    if (schedule->is_staged && looped) return "a staged tile can have no loop";
    if (schedule->wait == WAIT_PARKED && !is_power_of_two(looped)) return "parking needs exactly one loop";
    if (schedule->wait == WAIT_PARKED && !schedule->dimensions[lowest_bit(looped)].axis_count)
        return "parking needs a loop over some axis";
    if (schedule_exchange_bytes(schedule, group) > MAX_SHARED_BYTES) return "it needs over 48 KiB of shared memory";
    if (schedule_shared_bytes(plan, group, schedule) > plan->target.shared_bytes)
        return "it needs more shared memory than this GPU has";
    return NULL;
}

const char *schedule_fault(const Plan *plan, const Group *group, const Schedule *schedule) {
    const char *fault = coverage_fault(schedule, &group->domain);
    if (!fault) fault = sharing_fault(schedule, group);
    FOR_EACH (const Term, term, group->terms)
        if (!fault && term->kind == TERM_REDUCE) fault = reduction_fault(schedule, group, term);
    if (!fault) fault = launch_fault(schedule, &plan->target);
    FOR_EACH (const Term, term, group->terms)
        if (!fault) fault = line_fault(plan, group, schedule, term);
    if (!fault) fault = peeling_fault(plan, group, schedule);
    return fault ? fault : memory_fault(plan, group, schedule);
}
