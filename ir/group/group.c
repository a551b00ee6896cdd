#include "ir/group/group.h"

#include <assert.h>

Group *group_create(IndexPool *pool, const Domain *domain) {
    Group *group = NEW(pool->arena, Group, 1);
    *group = (Group){.pool = pool, .domain = *domain, .numbers = {.arena = pool->arena}};
    return group;
}

typedef struct {
    int64_t first, second;
} Details;

static Details term_details(const Term *term) {
    const Sorting *sorting = &term->sorting;
    switch (term->kind) {
    case TERM_CONSTANT:
    case TERM_SIZE: return (Details){(int64_t)term->constant, 0};
    case TERM_ARGUMENT: return (Details){term->parameter, 0};
    case TERM_LOAD:
    case TERM_STORE: return (Details){term->buffer, term->over};
    case TERM_APPLY: return (Details){term->op, 0};
    case TERM_SORTED: return (Details){term->gives_rank, 0};
    case TERM_REDUCE:
    case TERM_SCAN:
        return (Details){((int64_t)term->reduced * REDUCER_COUNT + term->reducer) * 2 + term->is_along_rows,
                         (int64_t)sorting->count << 16 | sorting->rank_bits << 2 | sorting->descending << 1 |
                             sorting->is_bitonic};
    case TERM_POSITION:
    case TERM_TEST: break;
    }
    return (Details){0, 0};
}

TermId group_add(Group *group, Term term) {
    enum { FIRST_OPERAND = 5 };
    if (!term.index.sum) term.index = index_constant(0);
    assert(term.index.sum);
    term.axes = term.index.sum->variables | (is_scatter(&term) ? term.over : 0);
    Details details = term_details(&term);
    int64_t key[FIRST_OPERAND + MAX_ARITY] = {term.kind * TYPE_COUNT + term.type, details.first, details.second,
                                              (intptr_t)term.index.sum, term.index.offset};
    for (int i = 0; i < term.operand_count; i++) {
        term.axes |= group_term(group, term.operands[i])->axes;
        key[FIRST_OPERAND + i] = term.operands[i];
    }
    if (term.kind == TERM_REDUCE) term.axes &= ~term.reduced;
    int *number = map_slot(&group->numbers, key, (size_t)(FIRST_OPERAND + term.operand_count) * sizeof *key);
    if (*number == NONE) *number = PUSH(group->pool->arena, &group->terms, term);
    return *number;
}

static Mask translate_axes(Mask old, const Index *axes) {
    Mask translated = 0;
    FOR_EACH_BIT (axis, old) translated |= axes[axis].sum->variables;
    return translated;
}

Term term_translate(IndexPool *pool, Term term, const TermId *terms, const Index *axes) {
    for (int i = 0; i < term.operand_count; i++) term.operands[i] = terms[term.operands[i]];
    term.index = index_substitute(pool, term.index, axes);
    if (term.kind == TERM_REDUCE || term.kind == TERM_SCAN) term.reduced = translate_axes(term.reduced, axes);
    if (is_scatter(&term)) term.over = translate_axes(term.over, axes);
    return term;
}

Group *group_rewrite(const Group *group, const Domain *domain, const Index *axes) {
    Group *copy = group_create(group->pool, domain);
    TermId *terms = NEW(group->pool->arena, TermId, group->terms.count);
    for (TermId id = 0; id < group->terms.count; id++)
        terms[id] = group_add(copy, term_translate(group->pool, *group_term(group, id), terms, axes));
    return copy;
}

void domain_variables(IndexPool *pool, const Domain *domain, Index *axes) {
    for (int axis = 0; axis < domain->count; axis++) axes[axis] = index_variable(pool, axis, domain->extents[axis]);
}

int64_t domain_size(const Domain *domain, Mask axes) {
    int64_t size = 1;
    FOR_EACH_BIT (axis, axes & first_bits(domain->count)) size *= domain->extents[axis];
    return size;
}

Mask group_reduced_axes(const Group *group) {
    Mask axes = 0;
    FOR_EACH (const Term, term, group->terms) axes |= term_folded_axes(term);
    return axes;
}

bool group_reduces_alike(const Group *group) {
    Mask axes = group_reduced_axes(group);
    FOR_EACH (const Term, term, group->terms)
        if (term->kind == TERM_REDUCE && term->reduced != axes) return false;
    return true;
}

bool group_has_scan(const Group *group) {
    FOR_EACH (const Term, term, group->terms)
        if (term->kind == TERM_SCAN) return true;
    return false;
}

bool group_has_sorting(const Group *group) {
    FOR_EACH (const Term, term, group->terms)
        if (is_sorting(term)) return true;
    return false;
}
