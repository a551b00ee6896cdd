/* Checks that a group obeys the rules of group.h. A failure is a fault in fusion. */
#include "ir/group/group.h"

static bool is_well_typed(const Plan *plan, const Group *group, const Term *term) {
    Type types[MAX_ARITY] = {0};
    for (int i = 0; i < term->operand_count; i++) types[i] = group_term(group, term->operands[i])->type;
    if (is_access(term) && term->type != plan->buffers.items[term->buffer].type) return false;
    switch (term->kind) {
    case TERM_CONSTANT:
    case TERM_SIZE: return true;
    case TERM_ARGUMENT: return plan->graph->parameters.items[term->parameter].is_scalar;
    case TERM_POSITION: return term->type == TKC_I64;
    case TERM_TEST: return term->type == TKC_BOOL;
    case TERM_LOAD: return term->operand_count == 0 || types[0] == TKC_BOOL;
    case TERM_APPLY: return term->operand_count == op_table[term->op].arity && op_accepts(term->op, term->type, types);
    case TERM_REDUCE:
        return term->reduced && term->type == (reducer_table[term->reducer].finds_position ? TKC_I64 : types[0]);
    case TERM_SCAN: return term->type == types[0] && reducer_table[term->reducer].parts == 1;
    case TERM_SORTED:
        return is_sorting(group_term(group, term->operands[0])) &&
               (term->gives_rank ? is_integer(term->type) : term->type == types[0]);
    case TERM_STORE: return term->operand_count == (is_scatter(term) ? 3 : 1) && term->type == types[0];
    }
    return false;
}

/* A temporary holds only as much as is read of it. */
static bool writes_each_element_once(const Plan *plan, const Group *group, const Term *store) {
    const Buffer *buffer = &plan->buffers.items[store->buffer];
    int64_t unwritten =
        shape_size(buffer->shape) - domain_size(&group->domain, store->axes) * store_copies(group, store);
    return store->axes == store->index.sum->variables &&
           (buffer->kind == BUFFER_TEMPORARY ? unwritten >= 0 : !unwritten);
}

static const char *term_fault(const Plan *plan, const Group *group, TermId id) {
    const Term *term = group_term(group, id);
    for (int i = 0; i < term->operand_count; i++)
        if (term->operands[i] < 0 || term->operands[i] >= id) return "does not come after its operands";
    for (int i = 0; i < term->operand_count && term->kind != TERM_STORE; i++)
        if (is_partial(group, group_term(group, term->operands[i]))) return "uses a partial reduction";
    if (!is_subset(term_span(term), first_bits(group->domain.count))) return "has an axis outside the domain";
    if (!is_well_typed(plan, group, term)) return "has a type that does not follow from its operands";
    if (term->kind == TERM_STORE && !is_scatter(term) && !writes_each_element_once(plan, group, term))
        return "does not fill its buffer";
    return NULL;
}

Status group_verify(const Plan *plan, int number, Diagnostic *diagnostic) {
    const Group *group = plan->groups.items[number];
    for (TermId id = 0; id < group->terms.count; id++) {
        const char *fault = term_fault(plan, group, id);
        if (fault)
            return REPORT(diagnostic, TKC_ERROR_INTERNAL, group_term(group, id)->origin.span, "%%%d of group %d %s", id,
                          number, fault);
    }
    return TKC_OK;
}
