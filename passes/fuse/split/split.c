/* Splitting: turn a group whose reductions one block or cluster should not do alone into two.
 *
 * The first leaves each block's partial states in temporaries, and does whatever needs no finished reduction. The
 * second merges the states and does the rest. The blocks' shares are masked as any others are, so no extent needs to
 * divide. It comes after merging, which weighs each group in its better form. */
#include "passes/fuse/arithmetic.h"
#include "passes/fuse/fuse.h"
#include "passes/fuse/split/partials.h"

/* One of the groups being made, as a view of the whole one. */
typedef struct {
    Group *group;
    Index axes[MAX_AXES];
    TermId *terms;
} Copy;

struct Split {
    const Group *whole;
    Cut cut;
    bool *is_late; /* For each term, whether it needs a reduction that is cut. */
    Copy first;
    int way_axis; /* In the first group, the one that widening adds, or NONE. */

    /* Once it is carried out. */
    Plan *plan;
    Copy second, leftover;
    Index first_axes[MAX_AXES]; /* The first group's axes, as the second has them. */
    Index part, way;
    Map partials; /* From the first group's reductions to their values in the second. */
};

static int64_t leftover_rows(const Split *split) {
    return split->cut.ways > 1 ? split->whole->domain.extents[split->cut.widened] % split->cut.ways : 0;
}

static bool is_cut(const Split *split, const Term *term) {
    return term->kind == TERM_REDUCE && (term->reduced & split->cut.outer);
}

/* ---- Which terms go where ---- */

static bool *mark_operands(const Group *group, bool *marks, const bool *stops) {
    for (TermId id = group->terms.count - 1; id >= 0; id--)
        for (int i = 0; marks[id] && !(stops && stops[id]) && i < group_term(group, id)->operand_count; i++)
            marks[group_term(group, id)->operands[i]] = true;
    return marks;
}

/* What the reductions that are cut take, and maybe what the early stores do. */
static bool *find_early(const Split *split, bool with_stores) {
    const Group *whole = split->whole;
    bool *marks = NEW(whole->pool->arena, bool, whole->terms.count);
    for (TermId id = 0; id < whole->terms.count; id++) {
        const Term *term = group_term(whole, id);
        marks[id] |= with_stores && term->kind == TERM_STORE && !split->is_late[id];
        for (int i = 0; is_cut(split, term) && i < term->operand_count; i++) marks[term->operands[i]] = true;
    }
    return mark_operands(whole, marks, NULL);
}

/* The late terms, and what they take besides the reductions that are cut. */
static bool *find_late_needs(const Split *split) {
    const Group *whole = split->whole;
    bool *stops = NEW(whole->pool->arena, bool, whole->terms.count);
    for (TermId id = 0; id < whole->terms.count; id++) stops[id] = is_cut(split, group_term(whole, id));
    return mark_operands(whole, arena_copy(whole->pool->arena, split->is_late, (size_t)whole->terms.count), stops);
}

/* Nothing late may need the data again, or a reduction that the first group would add up in another order. Leftover
 * rows are visited only for the sake of reductions that keep all their other axes. Where nothing is shared out, a late
 * reduction might cross those that are cut. */
static bool can_split(const Split *split) {
    const bool *is_needed = find_late_needs(split);
    for (TermId id = 0; id < split->whole->terms.count; id++) {
        const Term *term = group_term(split->whole, id);
        bool waits = false;
        for (int i = 0; i < term->operand_count; i++) waits |= split->is_late[term->operands[i]];
        if (waits && (term_span(term) & split->cut.outer)) return false;
        if (waits && term_folded_axes(term) && !shared_axes(&split->cut)) return false;
        if (is_needed[id] && !split->is_late[id] && term->kind == TERM_REDUCE) return false;
        if (!leftover_rows(split)) continue;
        if (is_sink(term) && !split->is_late[id]) return false;
        if (is_cut(split, term) && (term->reduced & ~split->cut.kept) != bit(split->cut.widened)) return false;
    }
    return true;
}

static void copy_term(const Split *split, Copy *copy, TermId id) {
    copy->terms[id] = group_add(
        copy->group, term_translate(copy->group->pool, *group_term(split->whole, id), copy->terms, copy->axes));
}

static void copy_marked(const Split *split, Copy *copy, const bool *marks) {
    copy->terms = NEW(split->whole->pool->arena, TermId, split->whole->terms.count + 1); /* See add_one. */
    for (TermId id = 0; id < split->whole->terms.count; id++)
        if (marks[id]) copy_term(split, copy, id);
}

/* ---- The first group ---- */

/* It keeps the whole one's axes, and has the ways of a widened one last. */
static void start_first(Split *split) {
    IndexPool *pool = split->whole->pool;
    Domain domain = split->whole->domain;
    Cut cut = split->cut;
    split->way_axis = cut.ways > 1 ? domain.count++ : NONE;
    if (cut.ways > 1) {
        domain.extents[cut.widened] /= cut.ways;
        domain.extents[split->way_axis] = cut.ways;
    }
    Index *axes = split->first.axes;
    domain_variables(pool, &domain, axes);
    if (cut.ways > 1) axes[cut.widened] = index_add(pool, axes[split->way_axis], cut.ways, axes[cut.widened]);
    split->first.group = group_create(pool, &domain);
    split->first.group->shared_out = shared_axes(&cut);
    copy_marked(split, &split->first, find_early(split, true));
}

static TermId add_partial(Split *split, const Term *reduction) {
    Term term = term_translate(split->whole->pool, *reduction, split->first.terms, split->first.axes);
    term.reduced = reduction->reduced & ~split->cut.kept;
    return group_add(split->first.group, term);
}

Split *plan_split(const Group *whole, Cut cut) {
    Split *split = NEW(whole->pool->arena, Split, 1);
    *split = (Split){whole, cut, .is_late = NEW(whole->pool->arena, bool, whole->terms.count)};
    for (TermId id = 0; id < whole->terms.count; id++) {
        const Term *term = group_term(whole, id);
        split->is_late[id] = is_cut(split, term);
        for (int i = 0; i < term->operand_count; i++) split->is_late[id] |= split->is_late[term->operands[i]];
    }
    if (whole->domain.count > MAX_AXES - 2 || !can_split(split)) return NULL;
    start_first(split);
    FOR_EACH (const Term, term, whole->terms)
        if (is_cut(split, term)) add_partial(split, term);
    return split;
}

Group *first_of_split(const Split *split) { return split->first.group; }

double bytes_of_part(const Split *split) {
    double bytes = 0;
    FOR_EACH (const Term, term, split->whole->terms)
        if (is_cut(split, term))
            bytes += (double)domain_size(&split->whole->domain, term->axes | (term->reduced & split->cut.kept)) *
                     type_size(term->type);
    return bytes * (double)split->cut.ways;
}

/* ---- From the first group to the second ---- */

static Index add_axis(IndexPool *pool, Domain *domain, int64_t extent) {
    if (extent > 1) domain->extents[domain->count++] = extent;
    return index_variable(pool, domain->count - 1, extent);
}

/* The leftover rows count as one more part. Its ways read the last rows, of which only some are left over. */
static void start_second(Split *split, const bool *is_needed) {
    const Group *whole = split->whole;
    IndexPool *pool = whole->pool;
    Mask used = split->cut.kept;
    for (TermId id = 0; id < whole->terms.count; id++)
        if (is_needed[id])
            used |=
                is_cut(split, group_term(whole, id)) ? group_term(whole, id)->axes : term_span(group_term(whole, id));
    Domain domain = {0};
    split->part = add_axis(pool, &domain, split->first.group->parts + (leftover_rows(split) > 0));
    split->way = add_axis(pool, &domain, split->cut.ways);
    for (int axis = 0; axis < whole->domain.count; axis++)
        split->first_axes[axis] = split->second.axes[axis] =
            add_axis(pool, &domain, has_bit(used, axis) ? whole->domain.extents[axis] : 1);
    if (split->way_axis != NONE) split->first_axes[split->way_axis] = split->way;
    split->second.group = group_create(pool, &domain);
    split->second.terms = NEW(pool->arena, TermId, whole->terms.count);
    if (!leftover_rows(split)) return;
    split->leftover = split->second;
    split->leftover.axes[split->cut.widened] =
        index_shift(split->way, whole->domain.extents[split->cut.widened] - split->cut.ways);
    copy_marked(split, &split->leftover, find_early(split, false));
}

/* Dense, in the order that the operands have in memory. */
static Index partial_index(const Split *split, Mask axes) {
    const Group *first = split->first.group;
    Index index = index_constant(0);
    while (axes) {
        int outermost = lowest_bit(axes);
        FOR_EACH_BIT (axis, axes)
            if (split->cut.strides[axis == split->way_axis ? split->cut.widened : axis] >
                split->cut.strides[outermost == split->way_axis ? split->cut.widened : outermost])
                outermost = axis;
        int64_t extent = first->domain.extents[outermost];
        index = index_add(first->pool, index_variable(first->pool, outermost, extent), extent, index);
        axes &= ~bit(outermost);
    }
    return index;
}

static TermId add_test(const Split *split, Index index) {
    return group_add(split->second.group, (Term){TERM_TEST, TKC_BOOL, .index = index});
}

static TermId with_leftover(const Split *split, const Term *reduction, Term load) {
    Group *group = split->second.group;
    load.operands[load.operand_count++] = add_test(split, index_shift(split->part, -split->first.group->parts));
    TermId is_taken = add_test(split, index_shift(split->way, leftover_rows(split) - split->cut.ways));
    Term alone = term_translate(group->pool, *reduction, split->leftover.terms, split->leftover.axes);
    TermId own = add_where(group, is_taken, add_identity(group, &alone), add_element_state(group, &alone));
    return add_where(group, load.operands[0], group_add(group, load), own);
}

/* Has the first group store a reduction's partial results, and gives them as the second sees them. */
static TermId pass_on(void *state, const Term *reduction) {
    Split *split = state;
    Group *first = split->first.group;
    TermId partial = add_partial(split, reduction);
    int *value = map_slot(&split->partials, &partial, sizeof partial);
    if (*value != NONE) return *value;
    Mask axes = group_term(first, partial)->axes;
    int64_t size = domain_size(&first->domain, axes);
    Shape *shape = arena_copy(first->pool->arena, &(Shape){2, {first->parts, size}}, sizeof *shape);
    int buffer = add_temporary(split->plan, reduction->type, shape);
    split->plan->buffers.items[buffer].holds_parts = true;
    Index index = partial_index(split, axes);
    group_add(first,
              (Term){TERM_STORE, reduction->type, 1, {partial}, index, .buffer = buffer, .origin = reduction->origin});
    index = index_add(first->pool, index_substitute(first->pool, index, split->first_axes), size, split->part);
    Term load = {TERM_LOAD, reduction->type, .index = index, .buffer = buffer, .origin = reduction->origin};
    return *value = leftover_rows(split) ? with_leftover(split, reduction, load) : group_add(split->second.group, load);
}

static bool may_be_peeled(const Group *first) {
    FOR_EACH (const Term, term, first->terms)
        FOR_EACH_BIT (axis, is_access(term) ? first->shared_out : 0)
            if (index_stride(term->index, axis) == 1) return true;
    return false;
}

/* Peeling cuts each row in its own way, so then each result needs its own counts, and the 1 must vary as the operand
 * does. The choice between equals costs no instruction. */
static TermId add_counter(Group *first, TermId operand) {
    TermId one = add_number(first, group_term(first, operand)->type, 1);
    if (!may_be_peeled(first)) return one;
    return add_where(first, group_add(first, (Term){TERM_APPLY, TKC_BOOL, 2, {operand, operand}, .op = OP_EQUAL}), one,
                     one);
}

/* The whole group's terms have no 1 to count a reduction's elements with, so each copy gets one past their end. */
static TermId add_one(Split *split, const Term *reduction) {
    TermId id = split->whole->terms.count;
    Type type = reduction->type;
    split->first.terms[id] = add_counter(split->first.group, split->first.terms[reduction->operands[0]]);
    if (leftover_rows(split)) split->leftover.terms[id] = add_number(split->second.group, type, 1);
    return id;
}

static TermId merge_reduction(Split *split, const Term *reduction) {
    Mask axes = split->part.sum->variables | split->way.sum->variables;
    FOR_EACH_BIT (axis, reduction->reduced & split->cut.kept) axes |= split->second.axes[axis].sum->variables;
    Index position = split->plan->options.is_batch_invariant ? split->part : index_constant(0);
    Partials partials = {split->second.group,
                         axes,
                         position,
                         pass_on,
                         split,
                         .type = group_term(split->whole, reduction->operands[0])->type};
    if (reduction->reducer == REDUCE_SPREAD) partials.one = add_one(split, reduction);
    if (reducer_table[reduction->reducer].leader == REDUCE_MAX && reduction->operand_count == 2)
        partials.rate = group_add(split->second.group, *group_term(split->whole, reduction->operands[1]));
    return merge_partials(&partials, reduction);
}

Group *finish_split(Plan *plan, Split *split, int64_t parts) {
    const bool *is_needed = find_late_needs(split);
    split->plan = plan;
    split->partials.arena = plan->arena;
    split->first.group->parts = parts;
    start_second(split, is_needed);
    for (TermId id = 0; id < split->whole->terms.count; id++) {
        const Term *term = group_term(split->whole, id);
        if (is_cut(split, term))
            split->second.terms[id] = merge_reduction(split, term);
        else if (is_needed[id])
            copy_term(split, &split->second, id);
    }
    return split->second.group;
}
