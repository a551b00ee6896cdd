/* What each temporary holds, as its writer and its readers show. */
#include "explain/words/words.h"

static const char *on_line(Arena *arena, const char *what, Origin origin) {
    return origin.span.line ? arena_format(arena, "%s on line %u", what, origin.span.line) : what;
}

/* The steps of a long sort all have the place in the source of the sort that they stand for. */
static Map find_long_sorts(const Plan *plan) {
    Map places = {.arena = plan->arena};
    FOR_EACH (const Node, node, plan->graph->nodes)
        if (node->kind == NODE_ORDER && node->operand_count == 2)
            *map_slot(&places, &node->origin.span, sizeof(Span)) = true;
    return places;
}

/* A split variance passes on how many elements each part had, as a sum of ones or of a choice between ones. */
static bool counts_elements(const Group *group, const Term *fold) {
    const Term *operand = group_term(group, fold->operands[0]);
    if (operand->kind == TERM_APPLY && operand->op == OP_WHERE && operand->operands[1] == operand->operands[2])
        operand = group_term(group, operand->operands[1]);
    return fold->reducer == REDUCE_SUM && operand->kind == TERM_CONSTANT;
}

static const char *name_value(Arena *arena, const Group *group, const Term *store, bool merges) {
    const Term *value = group_term(group, store->operands[0]);
    if (is_scatter(store)) return "the result of the scatter";
    if (value->kind == TERM_SORTED)
        return value->gives_rank ? "the positions from the sort" : "the values from the sort";
    if (value->kind == TERM_APPLY && op_has(value->op, INEXACT))
        return arena_format(arena, "the %s", op_table[value->op].name);
    if (value->kind != TERM_REDUCE && value->kind != TERM_SCAN) return "a value computed";
    if (merges) return "the finished reduction";
    return counts_elements(group, value) ? "the count of elements" : arena_format(arena, "the %s", fold_name(value));
}

static Temporary from_writer(const Plan *plan, const Group *group, const Term *store, bool merges,
                             const Map *long_sorts) {
    Arena *arena = plan->arena;
    const Term *value = group_term(group, store->operands[0]);
    const char *what = name_value(arena, group, store, merges);
    Origin origin = store->origin.span.line ? store->origin : value->origin;
    if (plan->buffers.items[store->buffer].holds_parts)
        return (Temporary){HOLDS_PARTS, arena_format(arena, "partial results of %s", on_line(arena, what, origin))};
    if (map_find(long_sorts, &origin.span, sizeof(Span)) != NONE)
        return (Temporary){HOLDS_SORT_STEP, on_line(arena, "a step of the sort", origin)};
    if (origin.name) what = arena_format(arena, "'%s'", origin.name);
    return (Temporary){HOLDS_VALUE, on_line(arena, what, origin)};
}

/* A group of one load and one store, from a temporary over an input, only finishes an update. */
static bool is_copy_in_place(const Plan *plan, const Group *group) {
    if (group->terms.count != 2 || group_term(group, 0)->kind != TERM_LOAD) return false;
    return plan->buffers.items[group_term(group, 0)->buffer].kind == BUFFER_TEMPORARY &&
           plan->buffers.items[group_term(group, 1)->buffer].overwrites_input;
}

static void survey_group(const Plan *plan, const Group *group, const Map *long_sorts, Temporary *temporaries) {
    Arena *arena = plan->arena;
    bool merges = false;
    FOR_EACH (const Term, term, group->terms) {
        merges |= term->kind == TERM_LOAD && temporaries[term->buffer].holding == HOLDS_PARTS;
        if (term->kind == TERM_STORE && plan->buffers.items[term->buffer].kind == BUFFER_TEMPORARY)
            temporaries[term->buffer] = from_writer(plan, group, term, merges, long_sorts);
        if (term->kind == TERM_SCAN && term->operand_count == 2)
            temporaries[group_term(group, term->operands[1])->buffer] = (Temporary){
                HOLDS_CHAIN,
                on_line(arena, arena_format(arena, "the blocks' totals for the %s", fold_name(term)), term->origin)};
    }
    if (is_copy_in_place(plan, group))
        temporaries[group_term(group, 0)->buffer] =
            (Temporary){HOLDS_UPDATE, arena_format(arena, "the new value of %s",
                                                   plan->buffers.items[group_term(group, 1)->buffer].name)};
}

const Temporary *survey_temporaries(const Plan *plan) {
    Temporary *temporaries = NEW(plan->arena, Temporary, plan->buffers.count);
    for (int buffer = 0; buffer < plan->buffers.count; buffer++)
        if (plan->buffers.items[buffer].kind == BUFFER_TABLE)
            temporaries[buffer].contents = "constants from the source";
    Map long_sorts = find_long_sorts(plan);
    for (int number = 0; number < plan->groups.count; number++)
        survey_group(plan, plan->groups.items[number], &long_sorts, temporaries);
    return temporaries;
}
