#include "ir/group/group.h"

#include <assert.h>

Group *group_create(IndexPool *pool, const Domain *domain) {
    Group *group = NEW(pool->arena, Group, 1);
    *group = (Group){.pool = pool, .domain = *domain, .numbers = {.arena = pool->arena}};
    return group;
}

static int64_t term_detail(const Term *term) {
    switch (term->kind) {
    case TERM_CONSTANT:
    case TERM_SIZE: return (int64_t)term->constant;
    case TERM_ARGUMENT: return term->parameter;
    case TERM_LOAD:
    case TERM_STORE: return term->buffer;
    case TERM_APPLY: return term->op;
    case TERM_REDUCE: return ((int64_t)term->reduced * REDUCER_COUNT + term->reducer) * 2 + term->is_along_rows;
    case TERM_POSITION:
    case TERM_TEST: break;
    }
    return 0;
}

TermId group_add(Group *group, Term term) {
    if (!term.index.sum) term.index = index_constant(0);
    assert(term.index.sum);
    term.axes = term.index.sum->variables;
    int64_t key[4 + MAX_ARITY] = {term.kind * TYPE_COUNT + term.type, term_detail(&term), (intptr_t)term.index.sum,
                                  term.index.offset};
    for (int i = 0; i < term.operand_count; i++) {
        term.axes |= group_term(group, term.operands[i])->axes;
        key[4 + i] = term.operands[i];
    }
    if (term.kind == TERM_REDUCE) term.axes &= ~term.reduced;
    int *number = map_slot(&group->numbers, key, (size_t)(4 + term.operand_count) * sizeof *key);
    if (*number == NONE) *number = PUSH(group->pool->arena, &group->terms, term);
    return *number;
}

Term term_translate(IndexPool *pool, Term term, const TermId *terms, const Index *axes) {
    for (int i = 0; i < term.operand_count; i++) term.operands[i] = terms[term.operands[i]];
    term.index = index_substitute(pool, term.index, axes);
    if (term.kind == TERM_REDUCE) {
        Mask reduced = 0;
        FOR_EACH_BIT (axis, term.reduced) reduced |= axes[axis].sum->variables;
        term.reduced = reduced;
    }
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
    FOR_EACH (const Term, term, group->terms)
        if (term->kind == TERM_REDUCE) axes |= term->reduced;
    return axes;
}
