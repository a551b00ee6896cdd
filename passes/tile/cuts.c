/* Where a group might be split. */
#include "passes/tile/tiler.h"

/* The fewest rows that make a partial result worth its bytes. */
enum { ROWS_OF_A_WAY = 4, ROWS_OF_A_LINE_WAY = 512 };

/* The axes, among some, that lie closer together in memory than a stride. */
static Mask axes_within(const Survey *survey, Mask axes, int64_t stride) {
    Mask within = 0;
    FOR_EACH_BIT (axis, axes)
        if (survey->strides[axis] && survey->strides[axis] < stride) within |= bit(axis);
    return within;
}

static int innermost_axis(const Survey *survey, Mask axes) {
    int innermost = NONE;
    FOR_EACH_BIT (axis, axes)
        if (survey->strides[axis] && (innermost == NONE || survey->strides[axis] < survey->strides[innermost]))
            innermost = axis;
    return innermost;
}

/* Reduced axes so short that a result's elements lie in slivers, between those of other results. Keeping them lets the
 * first kernel read whole lines. */
static Mask find_slivers(const Survey *survey, Mask class) {
    const Domain *domain = &survey->group->domain;
    int parallel = innermost_axis(survey, first_bits(domain->count) & ~survey->reduced);
    Mask slivers = parallel == NONE ? 0 : axes_within(survey, class, survey->strides[parallel]);
    return slivers != class && domain_size(domain, slivers) * survey->narrowest < LINE_BYTES ? slivers : 0;
}

/* Rows that lie end to end but do not fill whole lines do so a few at a time. If they are so long that the partial
 * results would then be many, whole vectors will do. */
static bool try_widening(const Survey *survey, Cut *cut) {
    const Domain *domain = &survey->group->domain;
    cut->widened = innermost_axis(survey, cut->outer);
    if (cut->widened == NONE || has_bit(cut->outer, survey->fastest)) return false;
    int64_t stride = survey->strides[cut->widened];
    if (domain_size(domain, axes_within(survey, first_bits(domain->count), stride)) != stride) return false;
    int64_t bytes = stride * survey->narrowest;
    int64_t rows = domain->extents[cut->widened];
    cut->ways = LINE_BYTES / common_divisor(bytes, LINE_BYTES);
    if (LINE_BYTES % bytes == 0 || rows < ROWS_OF_A_LINE_WAY * cut->ways)
        cut->ways = VECTOR_BYTES / common_divisor(bytes, VECTOR_BYTES);
    return cut->ways > 1 && rows >= ROWS_OF_A_WAY * cut->ways;
}

/* Where reductions overlap and neither is inside the other, as in a group norm's gradient, a block takes the axes of
 * one: that which needs its data again, or else the first. The others' remaining axes overhang, and are left to the
 * second kernel. What all have in common is then finished in each turn of a loop, so a block must hold it. */
static Mask find_overhang(const Survey *survey) {
    Mask held = survey->revisited, common = survey->reduced;
    FOR_EACH (const Term, term, survey->group->terms)
        if (!held && term->kind == TERM_REDUCE) held = term->reduced;
    Mask overhang = survey->reduced & ~held;
    FOR_EACH (const Term, term, survey->group->terms) {
        if (term->kind != TERM_REDUCE || !(term->reduced & overhang)) continue;
        if (!is_subset(overhang, term->reduced) || term->reduced == overhang) return 0;
        common &= term->reduced & held;
    }
    return domain_size(&survey->group->domain, common) <= longest_held_row(&survey->plan->target) ? overhang : 0;
}

static Cut make_cut(const Survey *survey, Mask outer, Mask kept) {
    Cut cut = {outer, kept, NONE, .ways = 1};
    for (int axis = 0; axis < survey->group->domain.count; axis++) cut.strides[axis] = survey->strides[axis];
    return cut;
}

int suggest_cuts(const Plan *plan, const Group *group, Cut cuts[MOST_CUTS]) {
    Survey survey = survey_group(plan, group);
    Mask class = next_reduced_class(&survey, survey.reduced & ~survey.unrolled);
    if (plan->options.is_batch_invariant) {
        cuts[0] = make_cut(&survey, class, 0);
        return class != 0;
    }
    if (!class) {
        Mask overhang = find_overhang(&survey);
        cuts[0] = make_cut(&survey, overhang, overhang);
        return overhang != 0;
    }
    Mask slivers = find_slivers(&survey, class);
    cuts[0] = cuts[1] = make_cut(&survey, class & ~slivers, slivers);
    return 1 + try_widening(&survey, &cuts[1]);
}
