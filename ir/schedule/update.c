#include "ir/schedule/update.h"

/* Comparing a thread's loads with its stores takes the square of this. */
enum { MOST_HELD_POINTS = 16 };

int overwriter_of(const Plan *plan, const Term *term) {
    if (term->kind != TERM_LOAD || plan->buffers.items[term->buffer].kind != BUFFER_PARAMETER) return NONE;
    return plan->parameters[plan->buffers.items[term->buffer].position].overwritten_by;
}

/* The short axes of which a thread holds every coordinate at once, such as the two halves of a rotation. */
static Mask held_axes(const Group *group, const Schedule *schedule) {
    Mask axes = 0;
    for (const Dimension *it = schedule->dimensions; it < schedule->dimensions + schedule->count; it++) {
        if (it->factors[LEVEL_UNROLL] * it->factors[LEVEL_VECTOR] != dimension_coverage(it)) continue;
        if (domain_size(&group->domain, axes) * it->extent <= MOST_HELD_POINTS) axes |= dimension_axes(it);
    }
    return axes;
}

/* The axes as variables, but for the held ones, which get the coordinates of one point. */
static void fix_point(const Group *group, Mask held, int64_t point, Index *axes) {
    domain_variables(group->pool, &group->domain, axes);
    FOR_EACH_BIT (axis, held) {
        axes[axis] = index_constant(point % group->domain.extents[axis]);
        point /= group->domain.extents[axis];
    }
}

/* Whether a guard, which is made of tests, `not` and `and`, is sure to have this value. */
static bool is_always(const Group *group, TermId id, const Index *axes, bool value) {
    const Term *guard = group_term(group, id);
    if (guard->kind == TERM_TEST) {
        Index index = index_substitute(group->pool, guard->index, axes);
        return value ? index_high(index) < 0 : index_low(index) >= 0;
    }
    if (guard->op == OP_NOT) return is_always(group, guard->operands[0], axes, !value);
    bool first = is_always(group, guard->operands[0], axes, value);
    bool second = is_always(group, guard->operands[1], axes, value);
    return value ? first && second : first || second;
}

static bool is_stored_here(const Group *group, Mask held, const Term *store, Index index) {
    Index axes[MAX_AXES];
    for (int64_t point = 0; point < domain_size(&group->domain, held); point++) {
        fix_point(group, held, point, axes);
        if (index_equal(index_substitute(group->pool, store->index, axes), index)) return true;
    }
    return false;
}

bool is_for_owner(const Plan *plan, const Group *group, const Term *load) {
    if (overwriter_of(plan, load) == NONE || is_indirect(load) || group->shared_out) return false;
    if (load->axes == first_bits(group->domain.count)) return false;
    bool *uses = NEW(plan->arena, bool, group->terms.count);
    uses[load - group->terms.items] = true;
    for (TermId id = 0; id < group->terms.count; id++) {
        const Term *term = group_term(group, id);
        for (int i = 0; i < term->operand_count; i++) uses[id] |= uses[term->operands[i]];
        if (uses[id] && (term->axes != load->axes || term_folded_axes(term) || is_indirect(term))) return false;
    }
    return true;
}

bool reads_own_elements(const Plan *plan, const Group *group, const Schedule *schedule, const Term *load,
                        const Term *store) {
    if (is_indirect(load) || is_indirect(store)) return false;
    if (store->axes != first_bits(group->domain.count))
        return index_equal(load->index, store->index) && load->axes == store->axes && is_for_owner(plan, group, load);
    if (index_equal(load->index, store->index)) return true;
    Mask held = held_axes(group, schedule);
    Index axes[MAX_AXES];
    for (int64_t point = 0; point < domain_size(&group->domain, held); point++) {
        fix_point(group, held, point, axes);
        if (load->operand_count && is_always(group, load->operands[0], axes, false)) continue;
        if (!is_stored_here(group, held, store, index_substitute(group->pool, load->index, axes))) return false;
    }
    return true;
}

bool updates_safely(const Plan *plan, const Group *group, const Schedule *schedule) {
    FOR_EACH (const Term, store, group->terms) {
        if (!overwrites_input(plan, store)) continue;
        FOR_EACH (const Term, load, group->terms)
            if (overwriter_of(plan, load) == plan->buffers.items[store->buffer].position &&
                !reads_own_elements(plan, group, schedule, load, store))
                return false;
    }
    return true;
}
