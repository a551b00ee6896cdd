/* Scans and sorts: the functions in which an element's place along an axis matters. */
#include <inttypes.h>

#include "frontend/operations/operations.h"

/* A tensor of rank 0 was given an axis only to be worked on. */
static NodeId restore_rank(Elaborator *elaborator, Lines lines, NodeId node) {
    const Shape *original = node_shape(elaborator, lines.original);
    bool is_single = original->rank == 0 && shape_size(node_shape(elaborator, node)) == 1;
    return is_single ? reshape_node(elaborator, node, original) : node;
}

Status builtin_scan(Elaborator *elaborator, const Call *call, Value *result) {
    Reducer reducer = (Reducer)call->variant;
    Lines lines;
    TRY(read_lines(elaborator, call->arguments[0].value, &call->arguments[1], &lines));
    NodeId terms = convert_node(elaborator, lines.node, reduced_type(reducer, node_type(elaborator, lines.node)));
    NodeId scanned = graph_scan(elaborator->graph, reducer, terms, lines.axis);
    return give_tensor(restore_rank(elaborator, lines, scanned), result);
}

/* Widening keeps the order, and short keys sort faster, so it comes last. */
static Value order_lines(Elaborator *elaborator, Lines lines, int64_t count, bool descending, bool gives_position) {
    NodeId node = graph_order(elaborator->graph, lines.node, lines.axis, count, descending, gives_position);
    node = convert_node(elaborator, node, computed_type(node_type(elaborator, node)));
    return tensor_value(restore_rank(elaborator, lines, node));
}

Status builtin_sort(Elaborator *elaborator, const Call *call, Value *result) {
    Lines lines;
    bool descending;
    TRY(read_lines(elaborator, call->arguments[0].value, &call->arguments[1], &lines));
    TRY(read_flag(elaborator, &call->arguments[2], &descending));
    int64_t extent = node_shape(elaborator, lines.node)->extents[lines.axis];
    *result = order_lines(elaborator, lines, extent, descending, call->variant);
    return TKC_OK;
}

Status builtin_topk(Elaborator *elaborator, const Call *call, Value *result) {
    Lines lines;
    int64_t count;
    TRY(read_lines(elaborator, call->arguments[0].value, &call->arguments[2], &lines));
    TRY(read_integer(elaborator, &call->arguments[1], &count));
    if (count < 0 || count > node_shape(elaborator, lines.node)->extents[lines.axis])
        return FAIL_AT(elaborator, call->arguments[1].span, "cannot take the top %" PRId64 " along axis %d of %s",
                       count, lines.axis, describe_shape(elaborator, lines.node));
    Value both[2];
    for (int gives_position = 0; gives_position < 2; gives_position++)
        both[gives_position] = order_lines(elaborator, lines, count, true, gives_position);
    return make_list(elaborator, both, 2, true, result);
}
