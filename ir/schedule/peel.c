#include "ir/schedule/peel.h"

#include "ir/schedule/traffic.h"
#include "ir/schedule/update.h"

bool find_row_start(const Plan *plan, const Group *group, const Dimension *dimension, const Term *access,
                    Index *start) {
    if (is_indirect(access)) return false;
    Index axes[MAX_AXES];
    domain_variables(group->pool, &group->domain, axes);
    Index position = index_variable(group->pool, dimension->axes[0], dimension->extent);
    dimension_coordinates(group->pool, &group->domain, dimension, position, axes);
    Index rest = index_add(group->pool, index_substitute(group->pool, access->index, axes), -1, position);
    *start = index_shift(rest, plan->buffers.items[access->buffer].layout.misalignment / type_size(access->type));
    return !(rest.sum->variables & position.sum->variables);
}

Index leading_row_start(const Plan *plan, const Group *group, const Dimension *dimension) {
    Index leading = index_constant(0);
    int64_t most = 0;
    FOR_EACH (const Term, term, group->terms) {
        Index start;
        int64_t weight = is_access(term) ? 2 * access_elements(group, term) + (term->kind == TERM_STORE) : 0;
        if (weight <= most || !find_row_start(plan, group, dimension, term, &start)) continue;
        leading = start;
        most = weight;
    }
    return leading;
}

bool keeps_step(const Group *group, Index start, Index leading, int64_t width) {
    Index apart = index_add(group->pool, start, -1, leading);
    return sum_divisor(apart.sum) % width == 0 && apart.offset % width == 0;
}

/* A guarded load may lack part of its row, and another thread may write the neighbours of an overwritten one. */
bool is_spliced(const Plan *plan, const Group *group, const Dimension *dimension, const Term *term) {
    int64_t width = dimension->factors[LEVEL_VECTOR];
    Index start;
    if (term->kind != TERM_LOAD || term->operand_count || overwriter_of(plan, term) != NONE) return false;
    if (dimension->factors[LEVEL_WARP] * dimension->factors[LEVEL_LANE] < 4 * width) return false;
    return width * type_size(term->type) >= VECTOR_BYTES / 2 && find_row_start(plan, group, dimension, term, &start) &&
           !keeps_step(group, start, leading_row_start(plan, group, dimension), width);
}

/* Each row is cut in its own way, so a thread must have one row only. */
static const char *dimension_fault(const Schedule *schedule, const Group *group, int number) {
    const Dimension *dimension = &schedule->dimensions[number];
    Mask others = ALL_DIMENSIONS & ~bit(number);
    int64_t width = dimension->factors[LEVEL_VECTOR];
    if (!dimension->axis_count || (schedule_dimensions_of(schedule, group_reduced_axes(group)) & others))
        return "no dimension but the peeled one can be reduced";
    if (schedule->is_staged) return "a staged tile cannot be peeled";
    if (schedule_slots(schedule, others) > 1 || schedule_factor(schedule, others, LEVEL_LOOP) > 1)
        return "a thread would have several peeled rows";
    if (width < 2 || !is_power_of_two(width) || dimension->extent < 4 * width)
        return "a peeled row needs at least four vectors, whose width is a power of two";
    if (dimension->factors[LEVEL_WARP] * dimension->factors[LEVEL_LANE] < 2 * (width - 1))
        return "a peeled row needs a thread for each element of its two ends";
    return NULL;
}

const char *peeling_fault(const Schedule *schedule, const Group *group) {
    const char *fault = NULL;
    for (int number = 0; number < schedule->count && !fault; number++)
        if (schedule->dimensions[number].is_peeled) fault = dimension_fault(schedule, group, number);
    return fault;
}
