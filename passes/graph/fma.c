/* Contraction: fuse each product whose only use is one addition or one sum with that use.
 * Needs equal nodes shared, so that `x * x - x * x` counts as two uses. Leaves fma and dot nodes.
 * It is decided here, before fusion copies anything, so that every copy of a value rounds alike.
 * Batch invariance goes without: a batch of one lacks the broadcasts that keep a product from its use in others. */
#include "passes/graph/rewrite.h"
#include "passes/passes.h"

typedef struct {
    const Graph *old;
    const int *uses;
} Contraction;

static bool is_sole_use_of_product(const Contraction *contraction, NodeId user, int position) {
    NodeId id = graph_node(contraction->old, user)->operands[position];
    const Node *node = graph_node(contraction->old, id);
    return node->kind == NODE_APPLY && node->op == OP_MULTIPLY && is_float(node->type) && contraction->uses[id] == 1;
}

/* a * b + c => fma(a, b, c),  a * b - c => fma(a, b, -c),  c - a * b => fma(-a, b, c) */
static NodeId contract_addition(Graph *graph, Node node, int position) {
    Node product = *graph_node(graph, node.operands[position]);
    NodeId operands[] = {product.operands[0], product.operands[1], node.operands[1 - position]};
    NodeId *negated = &operands[position == 0 ? 2 : 0];
    if (node.op == OP_SUBTRACT) *negated = graph_unary(graph, OP_NEGATE, *negated);
    return graph_apply(graph, OP_FMA, operands);
}

/* sum(a * b) => dot(a, b) */
static NodeId contract_sum(Graph *graph, Node node) {
    Node product = *graph_node(graph, node.operands[0]);
    node.reduce.reducer = REDUCE_DOT;
    node.operand_count = 2;
    node.operands[0] = product.operands[0];
    node.operands[1] = product.operands[1];
    return graph_add(graph, node);
}

static NodeId replace(Graph *graph, Node node, NodeId old, void *contraction) {
    bool adds = node.kind == NODE_APPLY && (node.op == OP_ADD || node.op == OP_SUBTRACT);
    bool sums = node.kind == NODE_REDUCE && node.reduce.reducer == REDUCE_SUM;
    for (int position = 0; (adds || sums) && position < node.operand_count; position++)
        if (is_sole_use_of_product(contraction, old, position))
            return adds ? contract_addition(graph, node, position) : contract_sum(graph, node);
    return graph_add(graph, node);
}

Status contract_products(Plan *plan, Diagnostic *diagnostic) {
    (void)diagnostic;
    if (plan->options.is_batch_invariant) return TKC_OK;
    Contraction contraction = {plan->graph, count_uses(plan->arena, plan->graph)};
    plan->graph = rewrite_graph(plan->arena, plan->graph, replace, &contraction);
    return TKC_OK;
}
