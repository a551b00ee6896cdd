#include "codegen/launcher/interface.h"

#include <string.h>

/* ---- Names. <ctype.h> is of no use here, because it follows the host's locale. ---- */

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"

const char *in_capitals(Arena *arena, const char *name) {
    char *copy = arena_string(arena, name, strlen(name));
    for (char *letter = copy; *letter; letter++)
        if (*letter >= 'a' && *letter <= 'z') *letter = CAPITALS[*letter - 'a'];
    return copy;
}

/* A macro is made of a tensor's name in capitals, so its name must differ from others in more than its case. */
static const char *choose_name(Map *taken, const char *wanted) {
    Arena *arena = taken->arena;
    const char *base = *wanted == '_' ? arena_format(arena, "the%s", wanted) : wanted;
    const char *name = base;
    for (int number = 2;; number++) {
        int *slot = map_slot(taken, in_capitals(arena, name), strlen(name));
        bool is_free = *slot == NONE;
        *slot = true;
        if (is_free) return name;
        name = arena_format(arena, "%s_%d", base, number);
    }
}

/* Appends the runs of letters and digits, joined by underscores. */
static void append_words(Text *text, const char *name) {
    static const char allowed[] = CAPITALS SMALL_LETTERS DIGITS;
    while (*(name += strcspn(name, allowed))) {
        int length = (int)strspn(name, allowed);
        text_print(text, "%s%.*s", text->length ? "_" : "", length, name);
        name += length;
    }
}

/* A name that is empty or starts with a digit comes after the graph's. */
static const char *choose_prefix(Arena *arena, const char *name, const char *graph) {
    const char *before[] = {"", graph, arena_format(arena, "graph_%s", graph)};
    Text text = {.arena = arena};
    for (int i = 0; i < COUNT_OF(before) && !strspn(text_string(&text), CAPITALS SMALL_LETTERS); i++) {
        text = (Text){.arena = arena};
        append_words(&text, before[i]);
        append_words(&text, name);
    }
    return text_string(&text);
}

/* ---- Operands ---- */

/* Parameters that one result overwrites are one memory, and so one operand. */
static int add_parameter(Interface *interface, int position) {
    const Plan *plan = interface->plan;
    const Parameter *parameter = &plan->graph->parameters.items[position];
    int result = plan->parameters[position].overwritten_by;
    if (result != NONE && interface->result_operands[result] != NONE) return interface->result_operands[result];
    Operand operand = {parameter->name, parameter->type, &parameter->shape, plan->parameters[position].layout,
                       parameter,       .result = NULL};
    if (result != NONE) {
        operand.result = &plan->graph->results.items[result];
        interface->result_operands[result] = interface->operands.count;
    }
    return PUSH(interface->arena, &interface->operands, operand);
}

static int add_result(Interface *interface, int position) {
    const Plan *plan = interface->plan;
    const Result *result = &plan->graph->results.items[position];
    const Node *node = graph_node(plan->graph, result->node);
    return PUSH(interface->arena, &interface->operands,
                (Operand){result->name, node->type, node->shape, plan->results[position].layout, NULL, result});
}

/* Tensors choose first, because the caller writes their names in macros. */
static void name_operands(Interface *interface) {
    Map taken = {.arena = interface->arena};
    choose_name(&taken, "workspace");
    FOR_EACH (Operand, operand, interface->operands)
        if (!is_by_value(operand)) operand->name = choose_name(&taken, operand->name);
    FOR_EACH (Operand, operand, interface->operands)
        if (is_by_value(operand)) operand->name = choose_name(&taken, operand->name);
}

Interface describe_interface(Arena *arena, const Plan *plan, const char *name) {
    int parameters = plan->graph->parameters.count, results = plan->graph->results.count;
    Interface interface = {arena, plan, choose_prefix(arena, name, plan->graph->name),
                           .parameter_operands = NEW(arena, int, parameters),
                           .result_operands = NEW(arena, int, results)};
    for (int i = 0; i < results; i++) interface.result_operands[i] = NONE;
    for (int i = 0; i < parameters; i++) interface.parameter_operands[i] = add_parameter(&interface, i);
    for (int i = 0; i < results; i++)
        if (interface.result_operands[i] == NONE) interface.result_operands[i] = add_result(&interface, i);
    name_operands(&interface);
    return interface;
}

/* Any name may be a keyword, or a macro in some header: class, errno, st_mtime. Those do not end in an underscore. */
const char *operand_identifier(Arena *arena, const Operand *operand) {
    return arena_format(arena, "%s_", operand->name);
}

/* C has no narrow floats. A pointer to void takes anyone's, and a float holds each of their values. */
const char *operand_declaration(Arena *arena, const Operand *operand) {
    static const char *const types[TYPE_COUNT] = {[TKC_BOOL] = "bool",   [TKC_I8] = "int8_t",   [TKC_U8] = "uint8_t",
                                                  [TKC_I16] = "int16_t", [TKC_I32] = "int32_t", [TKC_U32] = "uint32_t",
                                                  [TKC_I64] = "int64_t", [TKC_F32] = "float",   [TKC_F64] = "double"};
    const char *type = types[operand->type], *name = operand_identifier(arena, operand);
    if (is_by_value(operand)) return arena_format(arena, "%s %s", type ? type : "float", name);
    return arena_format(arena, "%s%s *%s", operand->result ? "" : "const ", type ? type : "void", name);
}

Reach operand_bytes(const Operand *operand) {
    Reach reach = layout_reach(operand->shape, &operand->layout);
    return (Reach){reach.first * type_size(operand->type), reach.count * type_size(operand->type)};
}

bool has_gaps(const Operand *operand) {
    int64_t count = layout_elements(operand->shape, &operand->layout);
    return shape_size(operand->shape) && layout_reach(operand->shape, &operand->layout).count != count;
}
