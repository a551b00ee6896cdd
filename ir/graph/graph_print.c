/* The graph as text, one node a line. */
#include <inttypes.h>

#include "ir/graph/graph.h"

static void print_operands(Text *text, const char *name, const Node *node) {
    text_print(text, "%s", name);
    for (int i = 0; i < node->operand_count; i++) text_print(text, "%s %%%d", i ? "," : "", node->operands[i]);
}

static void print_table(Text *text, const Node *node) {
    enum { SHOWN = 8 };
    text_print(text, "table");
    int64_t size = shape_size(node->shape);
    for (int64_t i = 0; i < smaller(size, SHOWN); i++) {
        text_print(text, i ? ", " : " ");
        scalar_print(text, node->type, scalar_load(node->type, (const char *)node->table + i * type_size(node->type)));
    }
    if (size > SHOWN) text_print(text, ", ...");
}

static void print_definition(Text *text, const Graph *graph, const Node *node) {
    switch (node->kind) {
    case NODE_PARAMETER: text_print(text, "parameter %s", graph->parameters.items[node->parameter].name); break;
    case NODE_CONSTANT:
        text_print(text, "constant ");
        scalar_print(text, node->type, node->constant.value);
        break;
    case NODE_TABLE: print_table(text, node); break;
    case NODE_IOTA: text_print(text, "iota"); break;
    case NODE_APPLY: print_operands(text, op_table[node->op].name, node); break;
    case NODE_REDUCE:
        print_operands(text, reducer_table[node->reduce.reducer].name, node);
        text_print(text, " over");
        FOR_EACH_BIT (axis, node->reduce.axes) text_print(text, " %d", axis);
        break;
    case NODE_RESHAPE: print_operands(text, "reshape", node); break;
    case NODE_TRANSPOSE:
        print_operands(text, "transpose", node);
        text_print(text, " to");
        for (int axis = 0; axis < node->shape->rank; axis++) text_print(text, " %d", node->permutation[axis]);
        break;
    case NODE_BROADCAST: print_operands(text, "broadcast", node); break;
    case NODE_SLICE:
        print_operands(text, "slice", node);
        text_print(text, " along %d from %" PRId64 " by %" PRId64, node->slice.axis, node->slice.start,
                   node->slice.step);
        break;
    case NODE_CONCAT:
        print_operands(text, "concat", node);
        text_print(text, " along %d", node->concat_axis);
        break;
    case NODE_GATHER: print_operands(text, "gather", node); break;
    case NODE_SCATTER: print_operands(text, node->scatter.adds ? "scatter_add" : "scatter", node); break;
    case NODE_SCAN:
        text_print(text, "cum");
        print_operands(text, reducer_table[node->scan.reducer].name, node);
        break;
    case NODE_ORDER:
        print_operands(text, node->order.gives_position ? "argsort" : "sort", node);
        if (node->order.descending) text_print(text, " descending");
        break;
    }
    if (line_axis(node) != NONE) text_print(text, " along %d", line_axis(node));
}

void origin_print(Text *text, Origin origin) {
    if (origin.span.line) text_print(text, "  # line %" PRIu32, origin.span.line);
    if (origin.span.line && origin.name) text_print(text, ", %s", origin.name);
    text_print(text, "\n");
}

void graph_print(Text *text, const Graph *graph) {
    text_print(text, "graph %s {\n", graph->name);
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        const Node *node = graph_node(graph, id);
        text_print(text, "    %%%d: %s%s = ", id, type_name(node->type), shape_text(text->arena, node->shape));
        print_definition(text, graph, node);
        origin_print(text, node->origin);
    }
    FOR_EACH (const Result, result, graph->results)
        text_print(text, "    result %s = %%%d\n", result->name, result->node);
    text_print(text, "}\n");
}
