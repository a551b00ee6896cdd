#include "passes/tile/survey.h"

#include "ir/schedule/traffic.h"

enum {
    STREAM_RATIO = 8, /* An access this many times smaller than the largest is still a stream. */
    INSTRUCTION_BUDGET = 8192,
    ACCESS_COST = 8, /* With its address and its guard, it takes this much longer to compile. */
    SLOT_LIMIT = 128,
};

/* Whether data decides where each element is, so that no order of the threads suits it better than another. */
static bool is_scattered(const Group *group, const Term *access) {
    if (!is_indirect(access)) return false;
    FOR_EACH_BIT (axis, access->index.sum->variables & ~group_term(group, indirect_offset(access))->axes)
        if (magnitude(index_stride(access->index, axis)) == 1) return false;
    return true;
}

bool is_stream(const Survey *survey, const Term *term) {
    return is_access(term) && access_elements(survey->group, term) * STREAM_RATIO >= survey->largest &&
           !is_scattered(survey->group, term);
}

static void find_streams(Survey *survey) {
    const Group *group = survey->group;
    int64_t largest = 1; /* The first half of a split may have no access yet. */
    FOR_EACH (const Term, term, group->terms)
        if (is_access(term)) largest = larger(largest, access_elements(group, term));
    survey->largest = largest;
    survey->narrowest = (int)sizeof(double);
    FOR_EACH (const Term, term, group->terms) {
        if (!is_stream(survey, term)) continue;
        PUSH(group->pool->arena, &survey->streams, term);
        survey->narrowest = (int)smaller(survey->narrowest, type_size(term->type));
        if (term->kind == TERM_LOAD) survey->streamed_bytes += type_size(term->type);
        if (term->kind == TERM_STORE) survey->stored |= term->axes;
    }
}

/* A scattered store costs more than a scattered load, so stores win ties. */
static int64_t weight_of(const Group *group, const Term *access) {
    return access_elements(group, access) * type_size(access->type) + (access->kind == TERM_STORE);
}

static void find_strides(Survey *survey) {
    int64_t weights[MAX_AXES] = {0};
    FOR_EACH (const Term, term, survey->group->terms) {
        if (!is_access(term) || is_scattered(survey->group, term)) continue;
        int64_t weight = weight_of(survey->group, term);
        FOR_EACH_BIT (axis, term->index.sum->variables) {
            if (weight <= weights[axis]) continue;
            weights[axis] = weight;
            survey->strides[axis] = magnitude(index_stride(term->index, axis));
        }
    }
}

int nearest_axis(const Term *access, Mask axes) {
    int nearest = NONE;
    int64_t least = INT64_MAX;
    FOR_EACH_BIT (axis, axes & access->index.sum->variables) {
        int64_t stride = magnitude(index_stride(access->index, axis));
        if (stride == 0 || stride > least) continue;
        nearest = axis;
        least = stride;
    }
    return nearest;
}

static int most_voted(const int64_t *votes, Mask axes) {
    int best = NONE;
    FOR_EACH_BIT (axis, axes)
        if (best == NONE || votes[axis] >= votes[best]) best = axis;
    return best;
}

/* If one stream lies along a reduced axis and another as large lies across it, the threads follow the first. */
static void find_transposed_rows(Survey *survey, int second) {
    int first = survey->fastest;
    if (has_bit(survey->reduced, first) == has_bit(survey->reduced, second)) return;
    Mask both = bit(first) | bit(second);
    Mask seen = 0;
    for (int i = 0; i < survey->streams.count; i++) {
        int axis = nearest_axis(survey->streams.items[i], ~survey->unrolled);
        if (axis != NONE && is_subset(both, survey->streams.items[i]->axes)) seen |= bit(axis);
    }
    if (!is_subset(both, seen)) return;
    survey->fastest = lowest_bit(both & survey->reduced);
    survey->across = lowest_bit(both & ~survey->reduced);
}

static bool continues_side(const Survey *survey, const Dimension *side, int axis) {
    int innermost = side->axes[side->axis_count - 1];
    for (int i = 0; i < survey->streams.count; i++) {
        const Term *access = survey->streams.items[i];
        if (nearest_axis(access, ~survey->unrolled) == innermost &&
            index_stride(access->index, axis) != wrapping_step(0, side->extent, index_stride(access->index, innermost)))
            return false;
    }
    return true;
}

static void prepend_axis(Dimension *side, const Domain *domain, int axis) {
    dimension_add_axis(side, domain, axis);
    for (int i = side->axis_count - 1; i > 0; i--) side->axes[i] = side->axes[i - 1];
    side->axes[0] = axis;
}

static bool try_extending(const Survey *survey, Dimension *side, Mask *left) {
    FOR_EACH_BIT (axis, *left) {
        if (!continues_side(survey, side, axis)) continue;
        prepend_axis(side, &survey->group->domain, axis);
        *left &= ~bit(axis);
        return true;
    }
    return false;
}

/* An axis that continues both sides of a transpose goes to the shorter. */
static void find_sides(Survey *survey, int second, Mask left) {
    Dimension *sides = survey->sides;
    sides[0] = sides[1] = empty_dimension();
    prepend_axis(&sides[0], &survey->group->domain, survey->fastest);
    prepend_axis(&sides[1], &survey->group->domain, second);
    left &= ~(bit(survey->fastest) | bit(second));
    for (bool grows = true; grows;) {
        int shorter = sides[1].extent < sides[0].extent;
        grows = try_extending(survey, &sides[shorter], &left) || try_extending(survey, &sides[1 - shorter], &left);
    }
}

static bool try_unrolling_side(Survey *survey, const Dimension *side) {
    return side->extent <= SHORT_AXIS && try_unrolling(survey, side->axes[side->axis_count - 1]);
}

static void find_fastest(Survey *survey) {
    Mask axes = first_bits(survey->group->domain.count) & ~survey->unrolled;
    int64_t votes[MAX_AXES] = {0};
    for (int i = 0; i < survey->streams.count; i++) {
        int axis = nearest_axis(survey->streams.items[i], axes);
        if (axis != NONE)
            votes[axis] = smaller(votes[axis], INT64_MAX / 2) + weight_of(survey->group, survey->streams.items[i]);
    }
    survey->fastest = most_voted(votes, axes);
    survey->across = NONE;
    if (survey->fastest == NONE) return;
    int second = most_voted(votes, axes & ~bit(survey->fastest));
    if (second == NONE || votes[second] * STREAM_RATIO <= votes[survey->fastest]) return;
    if (survey->reduced) {
        find_transposed_rows(survey, second);
        return;
    }
    find_sides(survey, second, axes);
    if (try_unrolling_side(survey, &survey->sides[1])) return;
    if (try_unrolling_side(survey, &survey->sides[0]))
        survey->fastest = second;
    else
        survey->across = second;
}

static void weigh_terms(Survey *survey) {
    int64_t cost = 0;
    FOR_EACH (const Term, term, survey->group->terms) {
        cost += term->kind == TERM_APPLY ? larger(op_table[term->op].cost, 1) : is_access(term) ? ACCESS_COST : 1;
        if (term->kind != TERM_REDUCE) continue;
        survey->has_followers |= reducer_table[term->reducer].parts > 1;
        survey->finds_position |= reducer_table[term->reducer].finds_position;
    }
    survey->affordable_slots = (int)smaller(power_of_two_at_most(INSTRUCTION_BUDGET / larger(cost, 1)), MAX_SLOTS);
    survey->most_slots = (int)smaller(survey->affordable_slots, SLOT_LIMIT);
}

static Mask find_revisited(const Group *group) {
    Mask *removed = NEW(group->pool->arena, Mask, group->terms.count); /* By the reductions that a term needs. */
    Mask revisited = 0;
    for (TermId id = 0; id < group->terms.count; id++) {
        const Term *term = group_term(group, id);
        for (int i = 0; i < term->operand_count; i++) removed[id] |= removed[term->operands[i]];
        if (is_sink(term)) revisited |= term_span(term) & removed[id];
        if (term->kind == TERM_REDUCE) removed[id] |= term->reduced;
    }
    return revisited;
}

Survey survey_group(const Plan *plan, const Group *group) {
    Survey survey = {plan, group, .reduced = group_reduced_axes(group), .revisited = find_revisited(group)};
    weigh_terms(&survey);
    find_streams(&survey);
    find_strides(&survey);
    find_unrolled(&survey);
    find_fastest(&survey);
    find_short_column(&survey);
    return survey;
}
