/* Simplification: share equal nodes, fold constants, and apply the rules below.
 * Needs only a valid graph. Leaves no empty tensor except as a constant, so later passes never see an extent of 0,
 * and no reduction of a single element.
 * Every rule holds for NaN, the infinities and both zeros, and leaves the graph simpler, so rewriting ends. */
#include <math.h>
#include <string.h>

#include "passes/graph/rewrite.h"
#include "passes/passes.h"

typedef struct {
    Graph *graph;
    Map numbers;
} Simplifier;

static NodeId simplify(Simplifier *simplifier, Node node);

static Node operand_of(const Simplifier *simplifier, Node node, int position) {
    return *graph_node(simplifier->graph, node.operands[position]);
}

/* ---- Building simplified nodes in the likeness of another ---- */

static NodeId constant(Simplifier *simplifier, Node like, Scalar value, bool from_size) {
    like.kind = NODE_CONSTANT;
    like.operand_count = 0;
    like.constant.value = value;
    like.constant.from_size = from_size;
    return simplify(simplifier, like);
}

static NodeId number(Simplifier *simplifier, Node like, double value) {
    return constant(simplifier, like, scalar_from_double(like.type, value), false);
}

static NodeId apply(Simplifier *simplifier, Node like, Op op, const NodeId operands[MAX_ARITY]) {
    like.op = op;
    like.operand_count = op_table[op].arity;
    memcpy(like.operands, operands, sizeof like.operands);
    if (op_has(op, COMPARES)) like.type = TKC_BOOL;
    return simplify(simplifier, like);
}

#define APPLY(op, ...) apply(simplifier, node, op, (NodeId[MAX_ARITY]){__VA_ARGS__})

/* Whether the operand is exactly this number, the sign of a zero included. */
static bool operand_is(const Simplifier *simplifier, Node node, int position, double wanted) {
    Node operand = operand_of(simplifier, node, position);
    return operand.kind == NODE_CONSTANT && !operand.constant.from_size &&
           operand.constant.value == scalar_from_double(operand.type, wanted);
}

static NodeId other_operand_if(const Simplifier *simplifier, Node node, double identity) {
    if (operand_is(simplifier, node, 1, identity)) return node.operands[0];
    return op_has(node.op, COMMUTES) && operand_is(simplifier, node, 0, identity) ? node.operands[1] : NONE;
}

/* ---- Rules for operations. Each gives the replacement, or NONE. ---- */

/* x + -0.0 => x. Adding 0.0 would turn -0.0 into 0.0; among integers the two are one. */
static NodeId add_nothing(Simplifier *simplifier, Node node) { return other_operand_if(simplifier, node, -0.0); }

/* x - 0.0 => x */
static NodeId subtract_nothing(Simplifier *simplifier, Node node) { return other_operand_if(simplifier, node, 0.0); }

/* x * 1 => x, and x / 1 => x */
static NodeId scale_by_one(Simplifier *simplifier, Node node) { return other_operand_if(simplifier, node, 1); }

/* -(-x) => x, and ~(~x) => x */
static NodeId undo_twice(Simplifier *simplifier, Node node) {
    Node inner = operand_of(simplifier, node, 0);
    return inner.kind == NODE_APPLY && inner.op == node.op ? inner.operands[0] : NONE;
}

/* abs(-x) => abs(x), for floats. An unsigned integer's negation is another positive number. */
static NodeId abs_of_negation(Simplifier *simplifier, Node node) {
    Node inner = operand_of(simplifier, node, 0);
    if (inner.kind != NODE_APPLY || inner.op != OP_NEGATE || !is_float(node.type)) return NONE;
    return APPLY(OP_ABS, inner.operands[0]);
}

/* A conversion to the type that x has => x */
static NodeId convert_to_same(Simplifier *simplifier, Node node) {
    return operand_of(simplifier, node, 0).type == node.type ? node.operands[0] : NONE;
}

/* where(True, a, b) => a, where(False, a, b) => b, and where(c, a, a) => a */
static NodeId settled_choice(Simplifier *simplifier, Node node) {
    if (operand_is(simplifier, node, 0, true) || node.operands[1] == node.operands[2]) return node.operands[1];
    return operand_is(simplifier, node, 0, false) ? node.operands[2] : NONE;
}

/* x ** n => x * ... * x, for n up to 4, where the products err by less than CUDA's pow may. */
static NodeId small_power(Simplifier *simplifier, Node node) {
    NodeId x = node.operands[0];
    if (operand_is(simplifier, node, 1, 0)) return number(simplifier, node, 1);
    if (operand_is(simplifier, node, 1, 1)) return x;
    if (operand_is(simplifier, node, 1, 2)) return APPLY(OP_MULTIPLY, x, x);
    if (operand_is(simplifier, node, 1, 3)) return APPLY(OP_MULTIPLY, APPLY(OP_MULTIPLY, x, x), x);
    if (!operand_is(simplifier, node, 1, 4)) return NONE;
    NodeId square = APPLY(OP_MULTIPLY, x, x);
    return APPLY(OP_MULTIPLY, square, square);
}

/* x ** -1 => 1 / x */
static NodeId reciprocal_power(Simplifier *simplifier, Node node) {
    if (!is_float(node.type) || !operand_is(simplifier, node, 1, -1)) return NONE;
    return APPLY(OP_DIVIDE, number(simplifier, node, 1), node.operands[0]);
}

/* x ** 0.5 => inf if x is -inf, else abs(sqrt(x)). A bare sqrt would differ there and at -0.0. */
static NodeId root_power(Simplifier *simplifier, Node node) {
    if (!is_float(node.type) || !operand_is(simplifier, node, 1, 0.5)) return NONE;
    NodeId is_lowest = APPLY(OP_EQUAL, node.operands[0], number(simplifier, node, -INFINITY));
    NodeId root = APPLY(OP_ABS, APPLY(OP_SQRT, node.operands[0]));
    return APPLY(OP_WHERE, is_lowest, number(simplifier, node, INFINITY), root);
}

typedef NodeId Rule(Simplifier *simplifier, Node node);

static Rule *const op_rules[OP_COUNT][3] = {
    [OP_ADD] = {add_nothing},
    [OP_SUBTRACT] = {subtract_nothing},
    [OP_MULTIPLY] = {scale_by_one},
    [OP_DIVIDE] = {scale_by_one},
    [OP_NEGATE] = {undo_twice},
    [OP_NOT] = {undo_twice},
    [OP_ABS] = {abs_of_negation},
    [OP_CAST] = {convert_to_same},
    [OP_BITCAST] = {convert_to_same},
    [OP_WHERE] = {settled_choice},
    [OP_POW] = {small_power, reciprocal_power, root_power},
};

static NodeId fold_constants(Simplifier *simplifier, Node node) {
    Scalar values[MAX_ARITY] = {0};
    bool from_size = false;
    for (int i = 0; i < node.operand_count; i++) {
        Node operand = operand_of(simplifier, node, i);
        if (operand.kind != NODE_CONSTANT) return NONE;
        values[i] = operand.constant.value;
        from_size |= operand.constant.from_size;
    }
    Type type = operand_of(simplifier, node, op_typed_operand(node.op)).type;
    return constant(simplifier, node, scalar_apply(node.op, node.type, type, values), from_size);
}

static NodeId simplify_application(Simplifier *simplifier, Node node) {
    NodeId simpler = fold_constants(simplifier, node);
    for (int i = 0; simpler == NONE && i < COUNT_OF(op_rules[0]) && op_rules[node.op][i]; i++)
        simpler = op_rules[node.op][i](simplifier, node);
    return simpler;
}

/* ---- Rules for the other nodes ---- */

static bool changes_nothing(Node view, const Shape *from) {
    for (int axis = 0; view.kind == NODE_TRANSPOSE && axis < from->rank; axis++)
        if (view.permutation[axis] != axis) return false;
    return shape_equal(view.shape, from) && (view.kind != NODE_SLICE || view.slice.step == 1);
}

/* A view of a constant => a constant, and reshape(reshape(x)) => reshape(x) */
static NodeId simplify_view(Simplifier *simplifier, Node node) {
    Node operand = operand_of(simplifier, node, 0);
    if (changes_nothing(node, operand.shape)) return node.operands[0];
    if (operand.kind == NODE_CONSTANT)
        return constant(simplifier, node, operand.constant.value, operand.constant.from_size);
    if (node.kind != NODE_RESHAPE || operand.kind != NODE_RESHAPE) return NONE;
    node.operands[0] = operand.operands[0];
    return simplify(simplifier, node);
}

/* A reduction of nothing => its identity. Of one element, argmax(x) => 0, sum(x) => 0 + x, and the others => x. */
static NodeId simplify_reduction(Simplifier *simplifier, Node node) {
    int64_t size = shape_size(operand_of(simplifier, node, 0).shape);
    Reducer reducer = node.reduce.reducer;
    if (size == 0) return constant(simplifier, node, reducer_identity(reducer, node.type), false);
    if (size > shape_size(node.shape)) return NONE;
    if (reducer_table[reducer].finds_position) return number(simplifier, node, 0);
    if (reducer != REDUCE_SUM) return node.operands[0];
    node.kind = NODE_APPLY;
    return apply(simplifier, node, OP_ADD, (NodeId[MAX_ARITY]){node.operands[0], number(simplifier, node, 0)});
}

/* concat(x, nothing) => x, in either order */
static NodeId simplify_concatenation(Simplifier *simplifier, Node node) {
    for (int side = 0; side < 2; side++)
        if (shape_size(operand_of(simplifier, node, side).shape) == 0) return node.operands[1 - side];
    return NONE;
}

static NodeId find_simpler(Simplifier *simplifier, Node node) {
    if (node.kind != NODE_CONSTANT && shape_size(node.shape) == 0) return constant(simplifier, node, 0, false);
    if (node.kind == NODE_APPLY) return simplify_application(simplifier, node);
    if (node.kind == NODE_REDUCE) return simplify_reduction(simplifier, node);
    if (node.kind == NODE_CONCAT) return simplify_concatenation(simplifier, node);
    return is_view(node.kind) ? simplify_view(simplifier, node) : NONE;
}

/* ---- Sharing ---- */

/* All that tells one node from another, with no padding. */
typedef struct {
    int32_t kind, type, rank, operands[MAX_ARITY];
    int64_t details[3];
    int64_t extents[MAX_RANK];
} Key;

static void describe(const Node *node, int64_t *details) {
    switch (node->kind) {
    case NODE_PARAMETER: details[0] = node->parameter; break;
    case NODE_CONSTANT:
        details[0] = (int64_t)node->constant.value;
        details[1] = node->constant.from_size;
        break;
    case NODE_TABLE: details[0] = (intptr_t)node->table; break;
    case NODE_APPLY: details[0] = node->op; break;
    case NODE_REDUCE:
        details[0] = node->reduce.reducer;
        details[1] = node->reduce.axes;
        break;
    case NODE_TRANSPOSE:
        for (int axis = 0; axis < node->shape->rank; axis++)
            details[0] = details[0] * MAX_RANK + node->permutation[axis];
        break;
    case NODE_SLICE:
        details[0] = node->slice.axis;
        details[1] = node->slice.start;
        details[2] = node->slice.step;
        break;
    case NODE_CONCAT: details[0] = node->concat_axis; break;
    case NODE_GATHER: details[0] = node->axis; break;
    case NODE_SCATTER:
        details[0] = node->scatter.axis;
        details[1] = node->scatter.adds;
        break;
    case NODE_SCAN:
        details[0] = node->scan.axis;
        details[1] = node->scan.reducer;
        break;
    case NODE_ORDER:
        details[0] = node->order.axis;
        details[1] = node->order.descending;
        details[2] = node->order.gives_position;
        break;
    case NODE_IOTA:
    case NODE_RESHAPE:
    case NODE_BROADCAST: break;
    }
}

static NodeId share(Simplifier *simplifier, Node node) {
    Key key = {.kind = node.kind, .type = node.type, .rank = node.shape->rank};
    for (int i = 0; i < node.operand_count; i++) key.operands[i] = node.operands[i];
    if (node.kind == NODE_APPLY && op_has(node.op, COMMUTES) && key.operands[0] > key.operands[1]) {
        key.operands[0] = node.operands[1];
        key.operands[1] = node.operands[0];
    }
    describe(&node, key.details);
    for (int axis = 0; axis < key.rank; axis++) key.extents[axis] = node.shape->extents[axis];
    int *id = map_slot(&simplifier->numbers, &key, offsetof(Key, extents) + (size_t)key.rank * sizeof *key.extents);
    if (*id == NONE) *id = graph_add(simplifier->graph, node);
    return *id;
}

static NodeId simplify(Simplifier *simplifier, Node node) {
    NodeId simpler = find_simpler(simplifier, node);
    return simpler == NONE ? share(simplifier, node) : simpler;
}

static NodeId replace(Graph *graph, Node node, NodeId old, void *state) {
    (void)old;
    Simplifier *simplifier = state;
    simplifier->graph = graph;
    return simplify(simplifier, node);
}

Status simplify_graph(Plan *plan, Diagnostic *diagnostic) {
    (void)diagnostic;
    Simplifier simplifier = {.numbers = {.arena = plan->arena}};
    plan->graph = rewrite_graph(plan->arena, plan->graph, replace, &simplifier);
    return TKC_OK;
}
