/* Splitting: rewrite a reduction that one block should not do alone as a partial reduction and a merge.
 * Needs a simplified graph. Leaves ordinary nodes, which fuse like any others.
 * It is done when too few results would leave the GPU idle, when one thread's run of additions would grow long enough
 * to lose accuracy, or when a block would read only slivers of memory. argmax and argmin stay whole. */
#include "passes/graph/rewrite.h"
#include "passes/passes.h"

enum {
    SMALLEST_SHARE = 1 << 15, /* The fewest elements that are worth a block. */
    LARGEST_SHARE = 1 << 22,  /* The most that a block adds up accurately. */
    COLUMNS_PER_BLOCK = 64,
    NARROW_COLUMNS = 32, /* Fewer f32 than this do not fill a line of memory. */
    BLOCKS_PER_MULTIPROCESSOR = 8,
};

/* The reduced axis to cut: the longest. */
static int longest_axis(const Shape *shape, Mask axes) {
    int longest = lowest_bit(axes);
    FOR_EACH_BIT (axis, axes)
        if (shape->extents[axis] > shape->extents[longest]) longest = axis;
    return longest;
}

/* The results that one block makes. Those that are neighbours in a row-major operand share a block. */
static int64_t results_per_block(const Shape *shape, Mask axes) {
    int64_t neighbours = 1;
    for (int axis = shape->rank - 1; axis >= 0 && !(has_bit(axes, axis) && shape->extents[axis] > 1); axis--)
        neighbours *= shape->extents[axis];
    return smaller(neighbours, COLUMNS_PER_BLOCK);
}

static int64_t wanted_parts(const Target *target, Node node, const Shape *shape) {
    int64_t blocks = ceiling_divide(shape_size(node.shape), results_per_block(shape, node.reduce.axes));
    int64_t share = shape_size(shape) / blocks;
    if (2 * blocks >= target->multiprocessors && share <= LARGEST_SHARE) return 1;
    int64_t to_fill = ceiling_divide((int64_t)target->multiprocessors * BLOCKS_PER_MULTIPROCESSOR, blocks);
    return smaller(larger(to_fill, ceiling_divide(share, LARGEST_SHARE)), share / SMALLEST_SHARE);
}

/* The length of a part. One that divides the extent needs no padding, and a round one keeps vectors aligned. */
static int64_t part_length(int64_t extent, int64_t parts) {
    int64_t length = ceiling_divide(extent, parts);
    int64_t step = length > 4 * (int64_t)VECTOR_BYTES ? VECTOR_BYTES : 1;
    length = round_up(length, step);
    for (int64_t tried = length; tried > larger(length / 2, length - 1024 * step); tried -= step)
        if (extent % tried == 0) return tried;
    return length;
}

static NodeId pad_with_identity(Graph *graph, Node node, int axis, int64_t extent) {
    Shape padding = *graph_node(graph, node.operands[0])->shape;
    padding.extents[axis] = extent - padding.extents[axis];
    if (padding.extents[axis] == 0) return node.operands[0];
    Scalar identity = reducer_identity(node.reduce.reducer, node.type);
    return graph_concat(graph, node.operands[0], graph_constant(graph, node.type, &padding, identity, false), axis);
}

/* reduce(x[..., n, ...]) => reduce(reduce(x[..., outer, inner, ...] over one) over the other, `kept`) */
static NodeId split(Graph *graph, Node node, int axis, int64_t inner, int kept) {
    Shape shape = *graph_node(graph, node.operands[0])->shape;
    int64_t outer = ceiling_divide(shape.extents[axis], inner);
    NodeId padded = pad_with_identity(graph, node, axis, outer * inner);
    for (int later = shape.rank++; later > axis; later--) shape.extents[later] = shape.extents[later - 1];
    shape.extents[axis] = outer;
    shape.extents[axis + 1] = inner;
    Mask axes = (node.reduce.axes & first_bits(axis + 1)) | (node.reduce.axes & ~first_bits(axis)) << 1;
    NodeId partial = graph_reduce(graph, node.reduce.reducer, graph_reshape(graph, padded, &shape), axes & ~bit(kept));
    return graph_reshape(graph, graph_reduce(graph, node.reduce.reducer, partial, bit(kept)), node.shape);
}

/* Parts of a table too narrow to fill a line of memory take its rows in turn, which makes it a wide one. */
static NodeId split_in_parts(Graph *graph, Node node, const Shape *shape, int axis, int64_t parts) {
    int64_t extent = shape->extents[axis];
    int64_t columns = results_per_block(shape, node.reduce.axes);
    bool is_narrow_table = columns > 1 && columns < NARROW_COLUMNS && next_bit(node.reduce.axes, axis + 1) == NONE;
    if (!is_narrow_table) return split(graph, node, axis, part_length(extent, parts), axis);
    int64_t turns = ceiling_divide(extent * columns, parts * NARROW_COLUMNS);
    return split(graph, node, axis, part_length(extent, turns), axis + 1);
}

static NodeId split_if_wanted(Graph *graph, Node node, const Target *target) {
    const Shape *shape = graph_node(graph, node.operands[0])->shape;
    int axis = longest_axis(shape, node.reduce.axes);
    int64_t parts = smaller(wanted_parts(target, node, shape), shape->extents[axis]);
    bool has_room = shape->rank < MAX_RANK && shape_size(shape) <= MAX_ELEMENTS / 2;
    return parts < 4 || !has_room ? graph_add(graph, node) : split_in_parts(graph, node, shape, axis, parts);
}

/* The last axes, if they are reduced but so short that a result's elements lie in slivers all over a large operand. */
static Mask find_slivers(Node node, const Shape *shape) {
    Mask axes = 0;
    int64_t length = 1;
    for (int axis = shape->rank - 1; axis >= 0 && (has_bit(node.reduce.axes, axis) || shape->extents[axis] == 1);
         axis--) {
        axes |= bit(axis) & node.reduce.axes;
        length *= shape->extents[axis];
    }
    int64_t slivers = shape_size(shape) / shape_size(node.shape) / length;
    bool is_large = slivers >= COLUMNS_PER_BLOCK && shape_size(shape) >= (int64_t)COLUMNS_PER_BLOCK * SMALLEST_SHARE;
    return length > 1 && length < NARROW_COLUMNS && is_large ? axes : 0;
}

/* reduce(x[long, kept, short]) => reduce(reduce(x over long) over short), of which the first reads whole lines. */
static NodeId replace(Graph *graph, Node node, NodeId old, void *target) {
    (void)old;
    if (node.kind != NODE_REDUCE || reducer_table[node.reduce.reducer].finds_position || !node.reduce.axes)
        return graph_add(graph, node);
    Mask slivers = find_slivers(node, graph_node(graph, node.operands[0])->shape);
    if (!slivers) return split_if_wanted(graph, node, target);
    NodeId columns = graph_reduce(graph, node.reduce.reducer, node.operands[0], node.reduce.axes & ~slivers);
    return graph_reduce(graph, node.reduce.reducer, split_if_wanted(graph, *graph_node(graph, columns), target),
                        slivers);
}

Status split_reductions(Plan *plan, Diagnostic *diagnostic) {
    (void)diagnostic;
    plan->graph = rewrite_graph(plan->arena, plan->graph, replace, &plan->target);
    return TKC_OK;
}
