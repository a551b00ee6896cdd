/* Online reductions: free a long reduction from the one that it waits for, so that both share a pass over the data.
 * Needs equal nodes shared, and products not yet contracted. Leaves the reducers `spread` and `exp_sum`.
 * A short row is left alone: it waits in registers, where a second pass costs less than the rescaling. */
#include <math.h>

#include "passes/graph/rewrite.h"
#include "passes/passes.h"

enum { COLUMNS_PER_BLOCK = 64 };

typedef struct {
    const Plan *plan;
    Map reductions;      /* So that those made here are shared with the user's. */
    ARRAY(bool) follows; /* For each new node so far, whether it needs a reduction. */
} Finder;

static Node node_at(const Graph *graph, NodeId id) { return *graph_node(graph, id); }
static bool applies(Node node, Op op) { return node.kind == NODE_APPLY && node.op == op; }

static NodeId reduce(Finder *finder, Graph *graph, Reducer reducer, NodeId operand, Mask axes) {
    int64_t key[] = {reducer, operand, axes};
    int *id = map_slot(&finder->reductions, key, sizeof key);
    if (*id == NONE) *id = graph_reduce(graph, reducer, operand, axes);
    return *id;
}

static bool follows_reduction(Finder *finder, const Graph *graph, NodeId id) {
    while (finder->follows.count <= id) {
        Node node = node_at(graph, finder->follows.count);
        bool follows = node.kind == NODE_REDUCE;
        for (int i = 0; i < node.operand_count && finder->follows.items; i++)
            follows |= finder->follows.items[node.operands[i]];
        PUSH(graph->arena, &finder->follows, follows);
    }
    return finder->follows.items && finder->follows.items[id];
}

/* What a node is a broadcast of, if that is constant along the axes, or else NONE. */
static NodeId before_broadcast(const Graph *graph, NodeId id, Mask axes) {
    while (node_at(graph, id).kind == NODE_BROADCAST) id = node_at(graph, id).operands[0];
    FOR_EACH_BIT (axis, axes)
        if (node_at(graph, id).shape->extents[axis] > 1) return NONE;
    return id;
}

/* If the node is x * c, c * x or x / c for a constant c, multiplies `factor` to match and gives x. Else NONE. */
static NodeId before_scaling(const Graph *graph, Node node, double *factor, bool *from_size) {
    for (int side = 0; side < 2; side++) {
        if (!applies(node, OP_MULTIPLY) && !(applies(node, OP_DIVIDE) && side == 1)) continue;
        Node scale = node_at(graph, node.operands[side]);
        if (scale.kind != NODE_CONSTANT) continue;
        double value = scalar_to_double(scale.type, scale.constant.value);
        *factor *= node.op == OP_DIVIDE ? 1 / value : value;
        *from_size |= scale.constant.from_size;
        return node.operands[1 - side];
    }
    return NONE;
}

/* ---- Squares about the mean ---- */

static bool is_mean_of(const Graph *graph, NodeId mean, NodeId x, Node sum) {
    mean = before_broadcast(graph, mean, sum.reduce.axes);
    if (mean == NONE || !shape_equal(node_at(graph, mean).shape, sum.shape)) return false;
    double factor = (double)shape_size(node_at(graph, x).shape) / (double)shape_size(sum.shape);
    bool from_size = false;
    Node node = node_at(graph, mean);
    while (node.kind != NODE_REDUCE) {
        mean = node.kind == NODE_RESHAPE ? node.operands[0] : before_scaling(graph, node, &factor, &from_size);
        if (mean == NONE) return false;
        node = node_at(graph, mean);
    }
    return node.reduce.reducer == REDUCE_SUM && node.reduce.axes == sum.reduce.axes && node.operands[0] == x &&
           fabs(factor - 1) <= (sum.type == TKC_F32 ? FLT_EPSILON : DBL_EPSILON);
}

/* sum((x - mean(x)) * (x - mean(x))) => spread(x), and likewise with mean(x) - x */
static NodeId find_spread(Finder *finder, Graph *graph, Node sum) {
    Node square = node_at(graph, sum.operands[0]);
    if (!applies(square, OP_MULTIPLY) || square.operands[0] != square.operands[1]) return NONE;
    Node distance = node_at(graph, square.operands[0]);
    for (int side = 0; side < 2 && applies(distance, OP_SUBTRACT); side++)
        if (is_mean_of(graph, distance.operands[1 - side], distance.operands[side], sum))
            return reduce(finder, graph, REDUCE_SPREAD, distance.operands[side], sum.reduce.axes);
    return NONE;
}

/* ---- Exponentials ---- */

/* exp((x - reference) * rate) */
typedef struct {
    NodeId x, reference;
    double rate;
    bool from_size;
} Exponential;

/* x - r, x + -r or -r + x */
static bool match_difference(Graph *graph, Node node, Mask axes, Exponential *found) {
    for (int side = 0; side < 2; side++) {
        if (!applies(node, OP_ADD) && !(applies(node, OP_SUBTRACT) && side == 1)) continue;
        found->x = node.operands[1 - side];
        found->reference = before_broadcast(graph, node.operands[side], axes);
        if (found->reference == NONE) continue;
        if (node.op == OP_ADD) found->reference = graph_unary(graph, OP_NEGATE, found->reference);
        return true;
    }
    return false;
}

static bool match_exponential(Graph *graph, Node sum, Exponential *found) {
    Node node = node_at(graph, sum.operands[0]);
    if (!applies(node, OP_EXP) && !applies(node, OP_EXP2)) return false;
    *found = (Exponential){.rate = node.op == OP_EXP ? 1 : log(2)};
    for (NodeId id = node.operands[0]; id != NONE; id = before_scaling(graph, node, &found->rate, &found->from_size))
        node = node_at(graph, id);
    return found->rate > 0x1p-60 && found->rate < 0x1p60 && match_difference(graph, node, sum.reduce.axes, found);
}

/* Whether the node is sure to be -inf only if the peak is, as with the shift of logsumexp. */
static bool stays_with_peak(const Graph *graph, NodeId id, NodeId peak) {
    Node node = node_at(graph, id);
    double value;
    if (applies(node, OP_WHERE))
        return node.operands[2] == peak && is_fixed_number(graph, node.operands[1], &value) && isfinite(value);
    return id == peak || (applies(node, OP_MAXIMUM) && (node.operands[0] == peak || node.operands[1] == peak));
}

/* sum(exp((x - r) * c)) => exp_sum(x, c) * exp((max(x) - r) * c), for any r that is constant along the axes.
 * Where r is -inf, an element that is -inf too makes the sum NaN, which only the least element can tell. */
static NodeId find_exponentials(Finder *finder, Graph *graph, Node sum) {
    Exponential found;
    if (!match_exponential(graph, sum, &found) || !follows_reduction(finder, graph, found.reference)) return NONE;
    NodeId reference = found.reference;
    if (!shape_equal(node_at(graph, reference).shape, sum.shape))
        reference = graph_broadcast(graph, reference, sum.shape);
    Scalar rate = scalar_from_double(sum.type, found.rate);
    NodeId peak = reduce(finder, graph, REDUCE_MAX, found.x, sum.reduce.axes);
    NodeId gap = graph_binary(graph, OP_SUBTRACT, peak, reference);
    if (!stays_with_peak(graph, reference, peak)) {
        NodeId least =
            graph_binary(graph, OP_SUBTRACT, reduce(finder, graph, REDUCE_MIN, found.x, sum.reduce.axes), reference);
        gap = graph_binary(graph, OP_MAXIMUM, gap, least);
    }
    if (found.rate != 1)
        gap = graph_binary(graph, OP_MULTIPLY, gap, graph_constant(graph, sum.type, sum.shape, rate, found.from_size));
    sum.reduce.reducer = REDUCE_EXP_SUM;
    sum.operand_count = 2;
    sum.operands[0] = found.x;
    sum.operands[1] = graph_constant(graph, sum.type, node_at(graph, found.x).shape, rate, found.from_size);
    NodeId total = graph_add(graph, sum);
    return graph_binary(graph, OP_MULTIPLY, total, graph_unary(graph, OP_EXP, gap));
}

/* ---- The pass ---- */

/* Results that are neighbours in a row-major operand share a block, and so its registers. */
static bool is_long(const Target *target, Node node, const Shape *shape) {
    int64_t neighbours = 1;
    for (int axis = shape->rank - 1; axis >= 0 && !(has_bit(node.reduce.axes, axis) && shape->extents[axis] > 1);
         axis--)
        neighbours *= shape->extents[axis];
    int64_t held = shape_size(shape) / shape_size(node.shape) * smaller(neighbours, COLUMNS_PER_BLOCK);
    return held > longest_held_row(target);
}

static NodeId replace(Graph *graph, Node node, NodeId old, void *state) {
    (void)old;
    Finder *finder = state;
    if (node.kind != NODE_REDUCE) return graph_add(graph, node);
    NodeId online = NONE;
    if (node.reduce.reducer == REDUCE_SUM && is_float(node.type) &&
        is_long(&finder->plan->target, node, node_at(graph, node.operands[0]).shape)) {
        online = find_spread(finder, graph, node);
        if (online == NONE) online = find_exponentials(finder, graph, node);
    }
    return online != NONE ? online : reduce(finder, graph, node.reduce.reducer, node.operands[0], node.reduce.axes);
}

static bool has_long_reduction(const Plan *plan) {
    FOR_EACH (const Node, node, plan->graph->nodes)
        if (node->kind == NODE_REDUCE &&
            is_long(&plan->target, *node, graph_node(plan->graph, node->operands[0])->shape))
            return true;
    return false;
}

/* A leader that shares a state is added up in another order, and whether it does depends on fusion, which weighs the
 * number of rows. So batch invariance goes without. */
Status find_online_reductions(Plan *plan, Diagnostic *diagnostic) {
    (void)diagnostic;
    if (plan->options.is_batch_invariant || !has_long_reduction(plan)) return TKC_OK;
    Finder finder = {plan, .reductions.arena = plan->arena};
    plan->graph = rewrite_graph(plan->arena, plan->graph, replace, &finder);
    return TKC_OK;
}
