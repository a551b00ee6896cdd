/* Refinement: split a group's axes until its addresses need no division and its even concats no guard.
 * An axis that is divided by 128 becomes two, and the division vanishes. An axis that a concat cuts in half becomes a
 * short one and a long one; the tiler unrolls the short one, which turns the guarded reads into offset stores. */
#include "passes/fuse/fuse.h"

enum { MAX_PIECES = 8 };

Group *split_axis(const Group *group, int axis, int64_t inner) {
    Domain domain = group->domain;
    for (int later = domain.count++; later > axis; later--) domain.extents[later] = domain.extents[later - 1];
    domain.extents[axis] /= inner;
    domain.extents[axis + 1] = inner;
    Index axes[MAX_AXES];
    domain_variables(group->pool, &domain, axes);
    axes[axis] = index_add(group->pool, axes[axis + 1], inner, axes[axis]);
    for (int later = axis + 1; later < group->domain.count; later++) axes[later] = axes[later + 1];
    return group_rewrite(group, &domain, axes);
}

typedef struct {
    int axis;
    int64_t inner;
} Refinement;

static bool is_proper(const Domain *domain, Refinement cut) {
    return cut.axis != NONE && cut.inner > 1 && cut.inner < domain->extents[cut.axis] &&
           domain->extents[cut.axis] % cut.inner == 0;
}

/* Looks for a // d or a % d, where d divides the extent of the axis a. */
static bool find_division(const Domain *domain, const Sum *sum, Refinement *cut) {
    for (const Summand *part = sum->parts; part < sum->parts + sum->count; part++) {
        if (part->atom->kind == ATOM_VARIABLE) continue;
        Index dividend = part->atom->dividend;
        *cut = (Refinement){index_sole_variable(dividend), part->atom->divisor};
        if (is_proper(domain, *cut) && magnitude(dividend.sum->parts[0].scale) == 1) return true;
        if (find_division(domain, dividend.sum, cut)) return true;
    }
    return false;
}

/* Looks for an axis whose tests all fall between a few equal pieces. */
static bool find_pieces(const Group *group, Refinement *cut) {
    Domain pieces = group->domain;
    FOR_EACH (const Term, term, group->terms) {
        int axis = term->kind == TERM_TEST ? index_sole_variable(term->index) : NONE;
        if (axis != NONE) pieces.extents[axis] = common_divisor(pieces.extents[axis], term->index.offset);
    }
    for (int axis = 0; axis < pieces.count; axis++) {
        *cut = (Refinement){axis, pieces.extents[axis]};
        if (is_proper(&group->domain, *cut) && group->domain.extents[axis] / cut->inner <= MAX_PIECES) return true;
    }
    return false;
}

static bool find_cut(const Group *group, Refinement *cut) {
    FOR_EACH (const Term, term, group->terms)
        if (find_division(&group->domain, term->index.sum, cut)) return true;
    return find_pieces(group, cut);
}

Group *refine_axes(Group *group) {
    Refinement cut;
    while (group->domain.count < MAX_AXES && find_cut(group, &cut)) group = split_axis(group, cut.axis, cut.inner);
    return group;
}
