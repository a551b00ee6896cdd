/* A backward sweep from each index, through the nodes that leave an integer much as it is. */
#include "runtime/indices.h"

static void add_use(tkc_index_use *use, tkc_index_use other) {
    if (other.extent && (!use->extent || other.extent < use->extent)) use->extent = other.extent;
    use->replaces |= other.replaces;
}

/* Whether the node's elements are that operand's, give or take an offset or a bound. */
static bool passes_on(const Node *node, int operand) {
    if (node->kind == NODE_GATHER) return operand == 0;
    if (node->kind != NODE_APPLY) return is_view(node->kind) || node->kind == NODE_CONCAT;
    Op op = node->op;
    if (op == OP_WHERE) return operand > 0;
    return op == OP_CAST || op == OP_ADD || op == OP_MINIMUM || op == OP_MAXIMUM || (op == OP_SUBTRACT && operand == 0);
}

/* The length of the arange that the node is a view or a conversion of, or 0. */
static int64_t range_behind(const Graph *graph, NodeId id) {
    const Node *node = graph_node(graph, id);
    while (is_view(node->kind) || (node->kind == NODE_APPLY && node->op == OP_CAST))
        node = graph_node(graph, node->operands[0]);
    return node->kind == NODE_IOTA ? node->shape->extents[0] : 0;
}

/* What is matched against an arange, as in one_hot, is an index too. */
static tkc_index_use own_use(const Graph *graph, const Node *node, int operand) {
    if (node->kind == NODE_APPLY && node->op == OP_EQUAL)
        return (tkc_index_use){range_behind(graph, node->operands[1 - operand]), false};
    if (operand != 1 || (node->kind != NODE_GATHER && node->kind != NODE_SCATTER)) return (tkc_index_use){0};
    return (tkc_index_use){graph_node(graph, node->operands[0])->shape->extents[line_axis(node)],
                           node->kind == NODE_SCATTER && !node->scatter.adds};
}

void find_index_uses(Arena *arena, const Graph *graph, tkc_index_use *uses) {
    tkc_index_use *found = NEW(arena, tkc_index_use, graph->nodes.count);
    for (NodeId id = graph->nodes.count - 1; id >= 0; id--) {
        const Node *node = graph_node(graph, id);
        if (node->kind == NODE_PARAMETER) uses[node->parameter] = found[id];
        for (int i = 0; i < node->operand_count; i++)
            if (is_integer(graph_node(graph, node->operands[i])->type))
                add_use(&found[node->operands[i]], passes_on(node, i) ? found[id] : own_use(graph, node, i));
    }
}
