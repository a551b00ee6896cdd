/* Building the backward pass's arithmetic. Whatever is the same along a row is computed once for the row, and is kept
 * as the outermost factor or the innermost term, so that an element costs one fma for each thing that really varies. */
#include <stddef.h>
#include <string.h>

#include "frontend/gradient/backward.h"

/* ---- Looking at nodes ---- */

bool is_open(const Backward *backward, NodeId id) {
    Node node = node_at(backward, id);
    return !node.marks.is_value || !is_float(node.type);
}

NodeId core_of(const Backward *backward, NodeId id) {
    while (node_at(backward, id).kind == NODE_BROADCAST && is_open(backward, id))
        id = node_at(backward, id).operands[0];
    return id;
}

static bool is_literal(const Backward *backward, NodeId id) {
    return node_at(backward, id).kind == NODE_CONSTANT && is_open(backward, id);
}

bool holds_number(const Backward *backward, NodeId id, double *value) {
    id = core_of(backward, id);
    if (!is_literal(backward, id)) return false;
    *value = scalar_to_double(node_at(backward, id).type, node_at(backward, id).constant.value);
    return true;
}

Mask long_axes(const Shape *shape) {
    Mask axes = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->extents[axis] != 1) axes |= bit(axis);
    return axes;
}

Mask varying_axes(const Backward *backward, NodeId id) {
    id = core_of(backward, id);
    return is_literal(backward, id) ? 0 : long_axes(shape_of(backward, id));
}

static bool is_stretched(const Backward *backward, NodeId id) {
    return varying_axes(backward, id) != long_axes(shape_of(backward, id));
}

bool is_masking(const Backward *backward, NodeId id) {
    double other;
    return is_own(backward, id, OP_WHERE) && holds_number(backward, node_at(backward, id).operands[2], &other) &&
           other == 0;
}

int rounds_of(const Backward *backward, NodeId id) {
    return (int)larger(map_find(&backward->rounds, &id, sizeof id), 0);
}

void count_rounds(Backward *backward, NodeId id) {
    Node node = node_at(backward, id);
    int rounds = 0;
    for (int i = 0; i < node.operand_count; i++) rounds = (int)larger(rounds, rounds_of(backward, node.operands[i]));
    rounds += node.kind == NODE_REDUCE;
    if (rounds) *map_slot(&backward->rounds, &id, sizeof id) = rounds;
}

/* ---- Nodes ---- */

/* All that tells apart the nodes that are shared, with no padding. */
typedef struct {
    int32_t kind, type, variant, operands[MAX_ARITY];
    Scalar value;
    int64_t extents[MAX_RANK];
} Key;

NodeId share_node(Backward *backward, NodeId id) {
    Node node = node_at(backward, id);
    Key key = {.kind = node.kind, .type = node.type};
    memcpy(key.operands, node.operands, (size_t)node.operand_count * sizeof *key.operands);
    memcpy(key.extents, node.shape->extents, sizeof key.extents);
    if (node.kind == NODE_APPLY) {
        key.variant = node.op;
    } else if (node.kind == NODE_REDUCE) {
        key.variant = node.reduce.reducer;
    } else if (node.kind == NODE_CONSTANT) {
        key.variant = node.constant.from_size;
        key.value = node.constant.value;
    } else if (node.kind != NODE_RESHAPE && node.kind != NODE_BROADCAST) {
        count_rounds(backward, id);
        return id;
    }
    int *known =
        map_slot(&backward->made, &key, offsetof(Key, extents) + (size_t)node.shape->rank * sizeof *key.extents);
    if (*known == NONE) {
        count_rounds(backward, id);
        *known = id;
    } else {
        backward->graph->nodes.count--;
    }
    return *known;
}

NodeId filled(Backward *backward, Type type, const Shape *shape, double value) {
    return share_node(backward, graph_constant(backward->graph, type, shape, scalar_from_double(type, value), false));
}

NodeId number_like(Backward *backward, NodeId like, double value) {
    return filled(backward, node_at(backward, like).type, shape_of(backward, like), value);
}

static NodeId literal_at(Backward *backward, NodeId id, const Shape *shape) {
    Node node = node_at(backward, id);
    return share_node(backward,
                      graph_constant(backward->graph, node.type, shape, node.constant.value, node.constant.from_size));
}

NodeId stretched(Backward *backward, NodeId id, const Shape *shape) {
    if (shape_equal(shape_of(backward, id), shape)) return id;
    id = core_of(backward, id);
    if (is_literal(backward, id)) return literal_at(backward, id, shape);
    return shape_equal(shape_of(backward, id), shape)
               ? id
               : share_node(backward, graph_broadcast(backward->graph, id, shape));
}

static Shape keeping_axes(const Shape *shape, Mask axes) {
    Shape kept = *shape;
    FOR_EACH_BIT (axis, first_bits(shape->rank) & ~axes) kept.extents[axis] = 1;
    return kept;
}

NodeId reshaped(Backward *backward, NodeId id, const Shape *shape) {
    if (shape_equal(shape_of(backward, id), shape)) return id;
    if (varying_axes(backward, id)) return share_node(backward, graph_reshape(backward->graph, id, shape));
    id = core_of(backward, id);
    if (is_literal(backward, id)) return literal_at(backward, id, shape);
    Shape single = keeping_axes(shape, 0);
    return stretched(backward, share_node(backward, graph_reshape(backward->graph, id, &single)), shape);
}

NodeId converted(Backward *backward, NodeId id, Type type) {
    if (node_at(backward, id).type == type) return id;
    NodeId core = share_node(backward, graph_convert(backward->graph, OP_CAST, type, core_of(backward, id)));
    return stretched(backward, core, shape_of(backward, id));
}

NodeId reduced(Backward *backward, Reducer reducer, NodeId id, Mask axes) {
    axes &= long_axes(shape_of(backward, id));
    return axes ? share_node(backward, graph_reduce(backward->graph, reducer, id, axes)) : id;
}

NodeId applied(Backward *backward, Op op, const NodeId operands[MAX_ARITY]) {
    const Shape *shape = shape_of(backward, operands[0]);
    Mask varying = 0;
    for (int i = 0; i < op_table[op].arity; i++) varying |= varying_axes(backward, operands[i]);
    Shape least = keeping_axes(shape, varying);
    NodeId cores[MAX_ARITY] = {0};
    for (int i = 0; i < op_table[op].arity; i++) cores[i] = stretched(backward, operands[i], &least);
    return stretched(backward, share_node(backward, graph_apply(backward->graph, op, cores)), shape);
}

/* ---- Arithmetic ---- */

/* -(-a) => a, and -(a * s) => a * -s for a broadcast s */
NodeId negated(Backward *backward, NodeId a) {
    Node node = node_at(backward, a);
    if (is_own(backward, a, OP_NEGATE)) return node.operands[0];
    if (is_own(backward, a, OP_MULTIPLY) && is_stretched(backward, node.operands[1]))
        return APPLY(MULTIPLY, node.operands[0], APPLY(NEGATE, node.operands[1]));
    return APPLY(NEGATE, a);
}

static NodeId signed_sum(Backward *backward, NodeId a, NodeId b) {
    if (is_own(backward, b, OP_NEGATE)) return APPLY(SUBTRACT, a, node_at(backward, b).operands[0]);
    if (is_own(backward, a, OP_NEGATE)) return APPLY(SUBTRACT, b, node_at(backward, a).operands[0]);
    return APPLY(ADD, a, b);
}

static int breadth(const Backward *backward, NodeId id) { return __builtin_popcount(varying_axes(backward, id)); }

static bool masks_a_broadcast(const Backward *backward, NodeId id) {
    return is_masking(backward, id) && is_stretched(backward, node_at(backward, id).operands[1]);
}

/* a + where(c, s, 0) => where(c, a + s, a), which is one predicated addition */
static NodeId added_where(Backward *backward, NodeId a, Node choice) {
    return APPLY(WHERE, choice.operands[0], APPLY(ADD, a, choice.operands[1]), a);
}

/* (p * q + r) + s => (p * q + s) + r for a broadcast s, which the first product's fma then adds for nothing */
NodeId added(Backward *backward, NodeId a, NodeId b) {
    if (breadth(backward, a) < breadth(backward, b)) return added(backward, b, a);
    if (masks_a_broadcast(backward, b)) return added_where(backward, a, node_at(backward, b));
    if (masks_a_broadcast(backward, a)) return added_where(backward, b, node_at(backward, a));
    Node sum = node_at(backward, a);
    if (is_stretched(backward, b) && is_own(backward, a, OP_ADD) && is_own(backward, sum.operands[0], OP_MULTIPLY) &&
        is_own(backward, sum.operands[1], OP_MULTIPLY))
        return APPLY(ADD, APPLY(ADD, sum.operands[0], b), sum.operands[1]);
    return signed_sum(backward, a, b);
}

/* (a * s) * t => a * (s * t) for broadcasts along the same axes, and a sign moves outwards or into a broadcast */
NodeId multiplied(Backward *backward, NodeId a, NodeId b) {
    if (breadth(backward, a) < breadth(backward, b)) return multiplied(backward, b, a);
    Node node = node_at(backward, a);
    if (is_own(backward, a, OP_NEGATE)) return negated(backward, multiplied(backward, node.operands[0], b));
    if (is_own(backward, a, OP_MULTIPLY) && is_stretched(backward, b) && is_stretched(backward, node.operands[1])) {
        Mask inner = varying_axes(backward, node.operands[1]);
        Mask outer = varying_axes(backward, b);
        if (is_subset(inner, outer) || is_subset(outer, inner))
            return APPLY(MULTIPLY, node.operands[0], APPLY(MULTIPLY, node.operands[1], b));
    }
    return APPLY(MULTIPLY, a, b);
}

NodeId only_where(Backward *backward, NodeId condition, NodeId a) {
    return condition == NONE ? a : APPLY(WHERE, condition, a, number_like(backward, a, 0));
}

NodeId where_both(Backward *backward, NodeId a, NodeId b) {
    if (a == NONE || b == NONE || a == b) return a == NONE ? b : a;
    return APPLY(AND, a, b);
}
