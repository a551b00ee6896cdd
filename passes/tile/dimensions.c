/* Gathering axes into dimensions: first those that a thread holds whole, then the parallel ones, then the reduced. */
#include "passes/tile/tiler.h"

/* Orders the axes as they lie in memory, so that contiguous ones flatten into one run. */
static int add_dimension(Tiler *tiler, Mask axes, int innermost) {
    const Survey *survey = &tiler->survey;
    Dimension *dimension = schedule_add_dimension(tiler->schedule);
    if (survey->fastest != NONE && has_bit(axes, survey->fastest))
        tiler->schedule->fastest = tiler->schedule->count - 1;
    while (axes) {
        int outermost = lowest_bit(axes);
        FOR_EACH_BIT (axis, axes)
            if (axis != innermost && (outermost == innermost || survey->strides[axis] > survey->strides[outermost]))
                outermost = axis;
        dimension_add_axis(dimension, &survey->group->domain, outermost);
        axes &= ~bit(outermost);
    }
    return tiler->schedule->count - 1;
}

/* The last two dimensions of a transpose are its sides. The other axes join the first of them, so that small matrices
 * fill a block, unless its tiles must be runs. */
static void gather_sides(Tiler *tiler, Mask parallel) {
    const Survey *survey = &tiler->survey;
    Schedule *schedule = tiler->schedule;
    int fastest;
    tiler->sides = choose_sides(tiler, &fastest);
    const Dimension *across = &survey->sides[1 - fastest];
    Mask others = parallel & ~(dimension_axes(&survey->sides[0]) | dimension_axes(&survey->sides[1]));
    Dimension *first = dimension_of(tiler, add_dimension(tiler, others, NONE));
    if (others && tiler->sides >= SIDES_CROSSING_RUNS) first = schedule_add_dimension(schedule);
    for (int i = 0; i < across->axis_count; i++) dimension_add_axis(first, &survey->group->domain, across->axes[i]);
    *schedule_add_dimension(schedule) = survey->sides[fastest];
    tiler->parallel = schedule->fastest = schedule->count - 1;
}

/* Among `axes`, a largest set that every reduction treats alike and whose loops can enclose the others', or 0. */
static Mask outermost_class(const Group *group, Mask axes) {
    Mask class = axes;
    FOR_EACH (const Term, term, group->terms)
        if (term->kind != TERM_SORTED && (term->axes & ~term_folded_axes(term) & axes))
            class &= ~term_folded_axes(term);
    FOR_EACH (const Term, term, group->terms)
        if (term->kind == TERM_SCAN && (class & ~term->reduced)) class &= ~term->reduced;
    FOR_EACH (const Term, term, group->terms)
        if (class & term_folded_axes(term)) class &= term_folded_axes(term);
    return class;
}

/* Where each of two reductions removes what the other varies over, the loop goes down the columns and a block holds
 * whole rows. */
static Mask column_class(const Survey *survey, Mask axes) {
    if (survey->fastest == NONE) return 0;
    Mask class = axes;
    FOR_EACH (const Term, term, survey->group->terms)
        if (term->kind == TERM_REDUCE && (term->axes & axes) && has_bit(term->reduced, survey->fastest))
            class &= ~term->reduced;
    FOR_EACH (const Term, term, survey->group->terms)
        if (term->kind == TERM_REDUCE && (class & term->reduced)) class &= term->reduced;
    return class;
}

Mask next_reduced_class(const Survey *survey, Mask axes) {
    Mask class = outermost_class(survey->group, axes);
    return class ? class : column_class(survey, axes);
}

void order_by_position(Dimension *dimension, Index position) {
    Mask left = dimension_axes(dimension);
    for (int i = 0; left; i++) {
        int outermost = lowest_bit(left);
        FOR_EACH_BIT (axis, left)
            if (index_stride(position, axis) > index_stride(position, outermost)) outermost = axis;
        dimension->axes[i] = outermost;
        left &= ~bit(outermost);
    }
}

const char *gather_dimensions(Tiler *tiler) {
    const Survey *survey = &tiler->survey;
    Schedule *schedule = tiler->schedule;
    Mask parallel = first_bits(survey->group->domain.count) & ~survey->reduced & ~survey->unrolled;
    if (survey->unrolled) {
        Dimension *unrolled = &schedule->dimensions[add_dimension(tiler, survey->unrolled, NONE)];
        unrolled->factors[LEVEL_UNROLL] = unrolled->extent;
    }
    if (survey->across != NONE && !survey->reduced)
        gather_sides(tiler, parallel);
    else
        tiler->parallel = add_dimension(tiler, parallel, survey->across != NONE ? survey->across : survey->fastest);
    if (survey->fastest == NONE) schedule->fastest = tiler->parallel;
    for (Mask axes = survey->reduced & ~survey->unrolled; axes;) {
        Mask class = next_reduced_class(survey, axes);
        if (!outermost_class(survey->group, axes)) tiler->crossing = schedule->count;
        if (!class) return REASON_CROSSED;
        if (schedule->count == MAX_DIMENSIONS) return REASON_MANY_SETS;
        tiler->reduced |= bit(add_dimension(tiler, class, survey->fastest));
        axes &= ~class;
    }
    FOR_EACH (const Term, term, survey->group->terms)
        if (term->kind == TERM_SCAN) order_by_position(dimension_of(tiler, schedule->count - 1), term->index);
    return NULL;
}
