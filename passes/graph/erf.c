/* Both functions come from erfc(a) = 2 ** (a * q(a)) for a = |x|, because the logarithm of erfc is nearly a parabola.
 *
 * Each q is a minimax fit, weighted by the error that its function may have at each a, with its constant term first.
 * Its last coefficient is negative and the exponent keeps falling past the fitted range, so a large or infinite a needs
 * no clamp. There is no constant term outside q, so erfc(0) is exactly 1. */
#include "passes/graph/erf.h"

#include "passes/graph/rewrite.h"

/* Fitted up to 4, where erf rounds to 1. */
static const double erf_fit[] = {-1.62790394, -0.918463051, -0.148614064, 0.0294190869, -0.00286348024};

/* Fitted up to 9.2, where erfc is flushed. The higher degree buys the tail, which is GELU's negative side. */
static const double erfc_fit[] = {-1.62812829,    -0.916566193,    -0.15366295,    0.0352276638,   -0.00594641035,
                                  0.000700356206, -5.38536442e-05, 2.41271596e-06, -4.75548667e-08};

static NodeId upper_tail(Graph *graph, Node node, NodeId a, const double *fit, int count) {
    NodeId q = constant_like(graph, node, fit[count - 1]);
    for (int i = count - 2; i >= 0; i--)
        q = graph_apply(graph, OP_FMA, (NodeId[]){q, a, constant_like(graph, node, fit[i])});
    return graph_unary(graph, OP_FAST_EXP2, graph_binary(graph, OP_MULTIPLY, q, a));
}

static NodeId where_less(Graph *graph, Node node, NodeId value, double limit, NodeId below, NodeId otherwise) {
    NodeId is_below = graph_binary(graph, OP_LESS, value, constant_like(graph, node, limit));
    return graph_apply(graph, OP_WHERE, (NodeId[]){is_below, below, otherwise});
}

/* Near 0, 1 - erfc(a) cancels, and the tangent takes over where the two are equally good. */
NodeId cheaper_erf(Graph *graph, Node node) {
    NodeId x = node.operands[0], a = graph_unary(graph, OP_ABS, x);
    NodeId tail = upper_tail(graph, node, a, erf_fit, COUNT_OF(erf_fit));
    NodeId size = graph_binary(graph, OP_SUBTRACT, constant_like(graph, node, 1), tail);
    NodeId curve = graph_binary(graph, OP_COPYSIGN, size, x);
    NodeId tangent = graph_binary(graph, OP_MULTIPLY, x, constant_like(graph, node, 1.1283791670955126));
    return where_less(graph, node, a, 0x1p-7, tangent, curve);
}

/* erfc(-a) = 2 - erfc(a) */
NodeId cheaper_erfc(Graph *graph, Node node) {
    NodeId x = node.operands[0];
    NodeId tail = upper_tail(graph, node, graph_unary(graph, OP_ABS, x), erfc_fit, COUNT_OF(erfc_fit));
    return where_less(graph, node, x, 0, graph_binary(graph, OP_SUBTRACT, constant_like(graph, node, 2), tail), tail);
}
