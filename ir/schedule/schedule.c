#include "ir/schedule/schedule.h"

#include "ir/schedule/peel.h"

Mask dimension_axes(const Dimension *dimension) {
    Mask axes = 0;
    for (int i = 0; i < dimension->axis_count; i++) axes |= bit(dimension->axes[i]);
    return axes;
}

Mask schedule_dimensions_of(const Schedule *schedule, Mask axes) {
    Mask dimensions = 0;
    for (int number = 0; number < schedule->count; number++)
        if (dimension_axes(&schedule->dimensions[number]) & axes) dimensions |= bit(number);
    return dimensions;
}

Mask schedule_dimensions_at(const Schedule *schedule, Level level) {
    Mask dimensions = 0;
    for (int number = 0; number < schedule->count; number++)
        if (schedule->dimensions[number].factors[level] > 1) dimensions |= bit(number);
    return dimensions;
}

/* It stops growing past any valid value, so that a user's wild factors cannot overflow. */
static int64_t capped_product(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? 4 * MAX_ELEMENTS : smaller(product, 4 * MAX_ELEMENTS);
}

int64_t schedule_factor(const Schedule *schedule, Mask dimensions, Level level) {
    int64_t product = 1;
    FOR_EACH_BIT (number, dimensions & first_bits(schedule->count))
        product = capped_product(product, schedule->dimensions[number].factors[level]);
    return product;
}

int64_t schedule_slots(const Schedule *schedule, Mask dimensions) {
    int64_t product = 1;
    FOR_EACH_BIT (number, dimensions & first_bits(schedule->count)) {
        const Dimension *it = &schedule->dimensions[number];
        product = capped_product(product,
                                 capped_product(it->factors[LEVEL_UNROLL], it->factors[LEVEL_VECTOR]) + it->is_peeled);
    }
    return product;
}

int schedule_threads(const Schedule *schedule) {
    return WARP_SIZE * (int)schedule_factor(schedule, ALL_DIMENSIONS, LEVEL_WARP);
}

/* A reduction inside a loop is lowered once for each pass that needs it, and all of them share one array. */
int64_t schedule_shared_bytes(const Schedule *schedule, const Group *group) {
    int64_t bytes = 0;
    FOR_EACH (const Term, term, group->terms) {
        Mask reduced = term->kind == TERM_REDUCE ? schedule_dimensions_of(schedule, term->reduced) : 0;
        if (schedule_factor(schedule, reduced, LEVEL_WARP) == 1) continue;
        int64_t count = schedule_slots(schedule, schedule_dimensions_of(schedule, term->axes)) *
                        schedule_threads(schedule) / schedule_factor(schedule, reduced, LEVEL_LANE);
        bytes += round_up(count * type_size(group_term(group, term->operands[0])->type), VECTOR_BYTES);
        if (reducer_table[term->reducer].finds_position) bytes += round_up(count * type_size(TKC_I64), VECTOR_BYTES);
    }
    return bytes;
}

Dimension *schedule_add_dimension(Schedule *schedule) {
    Dimension *dimension = &schedule->dimensions[schedule->count++];
    dimension->axis_count = 0;
    dimension->extent = 1;
    dimension->is_peeled = false;
    for (int level = 0; level < LEVEL_COUNT; level++) dimension->factors[level] = 1;
    return dimension;
}

void dimension_add_axis(Dimension *dimension, const Domain *domain, int axis) {
    dimension->axes[dimension->axis_count++] = axis;
    dimension->extent *= domain->extents[axis];
}

int64_t dimension_coverage(const Dimension *dimension) {
    int64_t product = 1;
    for (int level = 0; level < LEVEL_COUNT; level++) product = capped_product(product, dimension->factors[level]);
    return product;
}

int64_t dimension_remaining(const Dimension *dimension) {
    return ceiling_divide(dimension->extent, dimension_coverage(dimension));
}

void dimension_cover_rest(Dimension *dimension, bool is_reduced) {
    dimension->factors[is_reduced ? LEVEL_LOOP : LEVEL_GRID] *= dimension_remaining(dimension);
}

void dimension_coordinates(IndexPool *pool, const Domain *domain, const Dimension *dimension, Index position,
                           Index *axes) {
    int64_t extents[MAX_AXES];
    Index coordinates[MAX_AXES];
    for (int i = 0; i < dimension->axis_count; i++) extents[i] = domain->extents[dimension->axes[i]];
    index_unflatten(pool, position, extents, dimension->axis_count, coordinates);
    for (int i = 0; i < dimension->axis_count; i++) axes[dimension->axes[i]] = coordinates[i];
}

static const char *coverage_fault(const Schedule *schedule, const Domain *domain) {
    Mask covered = 0;
    for (const Dimension *it = schedule->dimensions; it < schedule->dimensions + schedule->count; it++) {
        if (dimension_remaining(it) > 1) return "its factors do not cover a dimension";
        if (dimension_coverage(it) > 2 * MAX_ELEMENTS) return "its factors are too large";
        covered |= dimension_axes(it);
    }
    return covered == first_bits(domain->count) ? NULL : "it leaves an axis out";
}

static const char *hardware_fault(const Schedule *schedule, const Group *group) {
    if (schedule_factor(schedule, ALL_DIMENSIONS, LEVEL_LANE) != WARP_SIZE) return "its lanes do not multiply to 32";
    if (schedule_factor(schedule, ALL_DIMENSIONS, LEVEL_WARP) > MAX_THREADS / WARP_SIZE) return "it has over 32 warps";
    if (schedule_factor(schedule, ALL_DIMENSIONS, LEVEL_GRID) > INT32_MAX) return "it has over 2^31 - 1 blocks";
    if (schedule_slots(schedule, ALL_DIMENSIONS) > MAX_SLOTS) return "a thread would hold over 256 elements";
    if (schedule_shared_bytes(schedule, group) > MAX_SHARED_BYTES) return "it needs over 48 KiB of shared memory";
    return NULL;
}

static const char *reduction_fault(const Schedule *schedule, const Term *reduction) {
    Mask reduced = schedule_dimensions_of(schedule, reduction->reduced);
    if (!reduced) return NULL;
    if (reduced & schedule_dimensions_of(schedule, ~reduction->reduced)) return "it mixes reduced axes with others";
    if (reduced & schedule_dimensions_at(schedule, LEVEL_GRID)) return "it reduces across the grid";
    if (!is_subset(schedule_dimensions_of(schedule, reduction->axes), first_bits(next_bit(reduced, 0))))
        return "a reduction varies over a dimension that comes after one that it removes";
    return NULL;
}

const char *schedule_fault(const Schedule *schedule, const Group *group) {
    const char *fault = coverage_fault(schedule, &group->domain);
    FOR_EACH (const Term, term, group->terms)
        if (!fault && term->kind == TERM_REDUCE) fault = reduction_fault(schedule, term);
    if (!fault) fault = hardware_fault(schedule, group);
    return fault ? fault : peeling_fault(schedule, group);
}
