#include "ir/schedule/route.h"

#include "ir/schedule/traffic.h"

enum { BANK_BYTES = 4, ALL_BANKS_BYTES = 32 * BANK_BYTES };

static const Route direct = {.kind = ROUTE_DIRECT};

static Route parked_route(const Schedule *schedule) {
    int looped = lowest_bit(schedule_dimensions_at(schedule, LEVEL_LOOP));
    const Dimension *dimension = &schedule->dimensions[looped];
    int64_t slots = schedule_slots(schedule, ALL_DIMENSIONS) - dimension->is_peeled;
    int64_t turns = smaller(dimension->factors[LEVEL_LOOP], INT32_MAX);
    return (Route){ROUTE_PARKED, .inner = looped, .count = turns * slots * schedule_threads(schedule)};
}

static Index position_in(const Group *group, const Dimension *dimension, Index *axes) {
    Index position = index_variable(group->pool, dimension->axes[0], dimension->extent);
    dimension_coordinates(group->pool, &group->domain, dimension, position, axes);
    return position;
}

bool is_one_run(const Group *group, const Dimension *outer, const Dimension *inner, const Term *access,
                int64_t *first) {
    if (!outer->axis_count || !inner->axis_count) return false;
    Index axes[MAX_AXES];
    domain_variables(group->pool, &group->domain, axes);
    Index row = position_in(group, outer, axes);
    Index position = index_add(group->pool, position_in(group, inner, axes), inner->extent, row);
    Index index = index_substitute(group->pool, access->index, axes);
    *first = index.offset;
    return index.sum == position.sum;
}

/* A run is used one element at a time, so a row that has vectors of its own is better off without. */
static Route run_route(const Group *group, const Schedule *schedule, const Term *access) {
    if (schedule->count != 2 || schedule->dimensions[schedule->fastest].factors[LEVEL_VECTOR] > 1) return direct;
    const Dimension *outer = &schedule->dimensions[1 - schedule->fastest];
    const Dimension *inner = &schedule->dimensions[schedule->fastest];
    int64_t first;
    if (dimension_tile(inner) != dimension_coverage(inner) || !is_one_run(group, outer, inner, access, &first))
        return direct;
    int64_t count = dimension_tile(outer) * dimension_tile(inner) + VECTOR_BYTES / type_size(access->type);
    return (Route){ROUTE_RUN, 1 - schedule->fastest, schedule->fastest, .count = count};
}

/* The banks serve 128 bytes at a time. Of the lanes that they serve together, each step along the fastest dimension
 * must move on by an odd multiple of the banks that the lanes across it cover. */
static int64_t padded_pitch(const Dimension *fastest, const Dimension *inner, int size) {
    int64_t bytes = smaller(power_of_two_at_least(inner->factors[LEVEL_VECTOR] * size), VECTOR_BYTES);
    int64_t together = ALL_BANKS_BYTES / larger(bytes, BANK_BYTES);
    int64_t padding = larger(bytes * larger(together / fastest->factors[LEVEL_LANE], 1), BANK_BYTES);
    int64_t band = fastest->factors[LEVEL_VECTOR] * dimension_tile(inner) * size;
    return (round_up(band, smaller(2 * padding, ALL_BANKS_BYTES)) + padding) / size;
}

static Route tile_route(const Schedule *schedule, const Term *access) {
    const Dimension *fastest = &schedule->dimensions[schedule->fastest];
    int64_t points = schedule_slots(schedule, ALL_DIMENSIONS) * schedule_threads(schedule);
    for (int number = 0; number < schedule->count; number++) {
        const Dimension *inner = &schedule->dimensions[number];
        if (inner == fastest || !inner->axis_count) continue;
        if (magnitude(index_stride(access->index, inner->axes[inner->axis_count - 1])) != 1) continue;
        int64_t pitch = padded_pitch(fastest, inner, type_size(access->type));
        int64_t bands = points / dimension_tile(inner) / fastest->factors[LEVEL_VECTOR];
        return (Route){ROUTE_TILE, schedule->fastest, number, pitch, .count = bands * pitch};
    }
    return direct;
}

static Route staged_route(const Group *group, const Schedule *schedule, const Term *access) {
    for (const Dimension *it = schedule->dimensions; it < schedule->dimensions + schedule->count; it++)
        if (!it->axis_count && dimension_coverage(it) > 1) return direct;
    if (access->kind == TERM_LOAD && access->operand_count) return direct;
    Route route = run_route(group, schedule, access);
    return route.kind == ROUTE_DIRECT ? tile_route(schedule, access) : route;
}

bool can_tally(const Plan *plan, const Term *term) {
    if (!is_scatter(term) || !term->adds) return false;
    const Buffer *buffer = &plan->buffers.items[term->buffer];
    Reach reach = layout_reach(buffer->shape, &buffer->layout);
    return reach.first == 0 && reach.count == shape_size(buffer->shape) &&
           reach.count * type_size(buffer->type) <= plan->target.shared_bytes / 4;
}

/* Shared memory adds 32-bit integers at once, but anything else by trying until no other thread got in between. So
 * where every update is the same number, the tally counts them. */
bool tally_counts(const Group *group, const Schedule *schedule, const Term *scatter) {
    int64_t blocks = schedule_factor(schedule, schedule_dimensions_of(schedule, scatter->axes), LEVEL_GRID);
    return group_term(group, scatter->operands[0])->kind == TERM_CONSTANT &&
           domain_size(&group->domain, scatter->axes) / blocks < INT32_MAX / 2;
}

/* It is padded so that every thread takes as many of its elements. */
static Route tally_route(const Plan *plan, const Group *group, const Schedule *schedule, const Term *scatter) {
    int64_t bins = shape_size(plan->buffers.items[scatter->buffer].shape);
    bool is_native = tally_counts(group, schedule, scatter) || scatter->type == TKC_I32 || scatter->type == TKC_U32;
    int64_t room = plan->target.shared_bytes / 4 / (bins * type_size(scatter->type));
    int copies = is_native ? 1 : (int)power_of_two_at_most(smaller(room, WARP_SIZE));
    return (Route){ROUTE_TALLY, .count = round_up(bins * copies, schedule_threads(schedule)), .copies = copies};
}

/* An access that lacks an axis is broadcast, and comes from the caches. */
Route *find_routes(const Plan *plan, const Group *group, const Schedule *schedule) {
    Route *routes = NEW(plan->arena, Route, group->terms.count);
    const Mask *passes = schedule->wait == WAIT_PARKED ? group_passes(group, schedule) : NULL;
    for (TermId id = 0; id < group->terms.count && has_routes(schedule); id++) {
        const Term *term = group_term(group, id);
        if (schedule->is_tallied && can_tally(plan, term)) routes[id] = tally_route(plan, group, schedule, term);
        if (!is_access(term) || is_indirect(term) || term->index.sum->variables != first_bits(group->domain.count))
            continue;
        if (schedule->is_staged)
            routes[id] = staged_route(group, schedule, term);
        else if (passes && term->kind == TERM_LOAD && !is_power_of_two(passes[id]))
            routes[id] = parked_route(schedule);
    }
    return routes;
}
