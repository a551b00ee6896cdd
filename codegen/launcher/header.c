/* A launcher's header, which is its manual. */
#include <inttypes.h>
#include <string.h>

#include "codegen/launcher/launcher.h"
#include "codegen/launcher/template.h"

_Static_assert(VECTOR_BYTES == 16 && WORKSPACE_ALIGNMENT == 256, "header.h.in gives these alignments");

enum { COMMENT_COLUMN = 28 };

static void write_graph_name(Text *text, const void *subject) {
    text_print(text, "%s", ((const Interface *)subject)->plan->graph->name);
}

static void write_size(Text *text, const Interface *interface, const char *name, int64_t bytes) {
    const char *macro = in_capitals(text->arena, arena_format(text->arena, "%s_%s", interface->prefix, name));
    text_print(text, "#define %s_BYTES ((size_t)%" PRId64 ")\n", macro, bytes);
}

static void write_sizes(Text *text, const void *subject) {
    const Interface *interface = subject;
    FOR_EACH (const Operand, operand, interface->operands)
        if (!is_by_value(operand)) write_size(text, interface, operand->name, operand_bytes(operand).count);
    write_size(text, interface, "workspace", interface->plan->workspace_bytes);
}

static void describe_scalar(Text *text, const Operand *operand) {
    const Parameter *parameter = operand->parameter;
    text_print(text, "%s%s", is_rounded(operand) ? "rounded to " : "", type_name(parameter->type));
    if (!parameter->has_default) return;
    text_print(text, "; the graph's default is ");
    scalar_print(text, parameter->type, parameter->default_value);
}

static void describe_layout(Text *text, const Operand *operand) {
    Layout dense = dense_layout(operand->shape);
    int rank = operand->shape->rank;
    if (memcmp(dense.strides, operand->layout.strides, (size_t)rank * sizeof *dense.strides) != 0)
        for (int axis = 0; axis < rank; axis++)
            text_print(text, "%s%" PRId64 "%s", axis ? ", " : " with strides of [", operand->layout.strides[axis],
                       axis == rank - 1 ? "] elements" : "");
    if (has_gaps(operand)) text_print(text, " (its overlaps are not checked)");
    if (operand->layout.misalignment)
        text_print(text, ", at %d bytes past a multiple of %d", operand->layout.misalignment, VECTOR_BYTES);
}

static void describe_tensor(Text *text, const Interface *interface, const Operand *operand) {
    const Graph *graph = interface->plan->graph;
    text_print(text, "%s%s", type_name(operand->type), shape_text(text->arena, operand->shape));
    describe_layout(text, operand);
    for (int i = 0; i < graph->parameters.count; i++)
        if (&interface->operands.items[interface->parameter_operands[i]] == operand &&
            &graph->parameters.items[i] != operand->parameter)
            text_print(text, ", which is %s too", graph->parameters.items[i].name);
    if (!operand->result || !operand->parameter) {
        text_print(text, ", %s", operand->result ? "written" : "read");
        return;
    }
    text_print(text, ", updated in place");
    if (operand->result->updates == NONE)
        text_print(text, " with %s: %s", operand->result->name,
                   type_name(graph_node(graph, operand->result->node)->type));
}

static void write_parameters(Text *text, const void *subject) {
    const Interface *interface = subject;
    text_print(text, "    const %s_launcher *launcher,\n", interface->prefix);
    FOR_EACH (const Operand, operand, interface->operands) {
        text_print(text, "    %-*s /* ", COMMENT_COLUMN,
                   arena_format(text->arena, "%s,", operand_declaration(text->arena, operand)));
        if (is_by_value(operand))
            describe_scalar(text, operand);
        else
            describe_tensor(text, interface, operand);
        text_print(text, " */\n");
    }
    text_print(text, "    void *workspace,\n    CUstream stream);\n");
}

void write_launcher_header(Text *text, const Plan *plan, const char *name) {
    static const Filler fillers[] = {
        {"graph", write_graph_name}, {"sizes", write_sizes}, {"parameters", write_parameters}, {0}};
    Interface interface = describe_interface(text->arena, plan, name);
    write_template(text, launcher_header_template, &interface, fillers, &interface);
}
