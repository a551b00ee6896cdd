/* Masks on gradients: making them, applying them, and adding flows that have different ones.
 * A mask comes from conditions and never from testing a gradient for 0, which would make the second derivative wrong
 * wherever the first happens to vanish. */
#include "frontend/gradient/backward.h"

NodeId settle(Backward *backward, Flow flow) {
    return flow.is_settled ? flow.value : only_where(backward, flow.live, flow.value);
}

Flow restrict_flow(Backward *backward, Flow flow, NodeId condition) {
    return (Flow){flow.value, where_both(backward, flow.live, condition), false};
}

Flow no_flow(Backward *backward, Type type, const Shape *shape) {
    NodeId live = backward->has_choices ? filled(backward, TKC_BOOL, shape, false) : NONE;
    return (Flow){filled(backward, type, shape, 0), live, true};
}

NodeId live_mask(Backward *backward, Flow flow) {
    return flow.live != NONE ? flow.live : filled(backward, TKC_BOOL, shape_of(backward, flow.value), true);
}

static bool is_negation(const Backward *backward, NodeId a, NodeId of) {
    Node node = node_at(backward, core_of(backward, a));
    return applies(node, OP_NOT) && node.operands[0] == core_of(backward, of);
}

/* Whether `wide` says that `mask` holds somewhere in the row. */
static bool covers(const Backward *backward, NodeId wide, NodeId mask) {
    NodeId core = core_of(backward, wide);
    Node node = node_at(backward, core);
    return core >= backward->first_own && node.kind == NODE_REDUCE && node.operands[0] == core_of(backward, mask);
}

static NodeId where_either(Backward *backward, NodeId a, NodeId b) {
    if (covers(backward, a, b)) return a;
    return covers(backward, b, a) ? b : APPLY(OR, a, b);
}

Flow add_flows(Backward *backward, Flow a, Flow b) {
    if (a.value == NONE || b.value == NONE) return a.value == NONE ? b : a;
    if (a.live == b.live) return (Flow){added(backward, a.value, b.value), a.live, a.is_settled && b.is_settled};
    bool are_masked = a.live != NONE && b.live != NONE;
    if (are_masked && (is_negation(backward, a.live, b.live) || is_negation(backward, b.live, a.live)))
        return plain_flow(APPLY(WHERE, a.live, a.value, b.value));
    NodeId first = settle(backward, a);
    NodeId sum = added(backward, first, settle(backward, b));
    return (Flow){sum, are_masked ? where_either(backward, a.live, b.live) : NONE, true};
}
