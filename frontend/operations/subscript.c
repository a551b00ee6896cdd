/* Subscripts of lists and tensors, which read as they do in Python and NumPy. */
#include <inttypes.h>

#include "frontend/operations/operations.h"

/* The distances are unsigned because they may not fit in an int64_t. */
uint64_t range_count(int64_t start, int64_t stop, int64_t step) {
    if (step > 0) return start < stop ? ((uint64_t)stop - (uint64_t)start - 1) / (uint64_t)step + 1 : 0;
    return start > stop ? ((uint64_t)start - (uint64_t)stop - 1) / -(uint64_t)step + 1 : 0;
}

static int64_t clip_bound(Value bound, int64_t length, int64_t step, int64_t absent) {
    if (bound.kind == VALUE_NONE) return absent;
    int64_t position = bound.integer < 0 ? bound.integer + length : bound.integer;
    return step > 0 ? smaller(larger(position, 0), length) : smaller(larger(position, -1), length - 1);
}

Range slice_range(int64_t length, Value start, Value stop, int64_t step) {
    int64_t first = clip_bound(start, length, step, step > 0 ? 0 : length - 1);
    int64_t end = clip_bound(stop, length, step, step > 0 ? length : -1);
    return (Range){first, step, (int64_t)range_count(first, end, step)};
}

static Status read_slice(Elaborator *elaborator, const List *slice, int64_t length, Range *range) {
    for (int i = 0; i < slice->count; i++)
        if (slice->items[i].kind != VALUE_NONE && !is_whole(slice->items[i]))
            return FAIL(elaborator, "a slice needs compile-time integers, not %s",
                        describe_value(elaborator, slice->items[i]));
    int64_t step = slice->items[2].kind == VALUE_NONE ? 1 : slice->items[2].integer;
    if (step == 0) return FAIL(elaborator, "a step cannot be 0");
    *range = slice_range(length, slice->items[0], slice->items[1], step);
    return TKC_OK;
}

static bool find_position(int64_t index, int64_t length, int64_t *position) {
    *position = index < 0 ? index + length : index;
    return *position >= 0 && *position < length;
}

/* ---- Lists ---- */

static Status slice_list(Elaborator *elaborator, Value list, const List *slice, Value *result) {
    Range range;
    TRY(read_slice(elaborator, slice, list.list->count, &range));
    Value *items = NEW(elaborator->arena, Value, range.count);
    for (int64_t i = 0; i < range.count; i++) items[i] = list.list->items[range.start + i * range.step];
    TRY(make_list(elaborator, items, (int)range.count, list.list->is_tuple, result));
    result->from_size = list.from_size;
    for (int i = 0; i < slice->count; i++) result->from_size |= slice->items[i].from_size;
    return TKC_OK;
}

static Status index_list(Elaborator *elaborator, Value list, int64_t index, Value *result) {
    int64_t position;
    if (!find_position(index, list.list->count, &position))
        return FAIL(elaborator, "index %" PRId64 " is out of range for %s", index, describe_value(elaborator, list));
    *result = list.list->items[position];
    return TKC_OK;
}

/* ---- Tensors ---- */

/* The slices keep the rank, and one reshape drops and adds axes. An index that is a tensor is applied after that. */
typedef struct {
    NodeId original, sliced;
    int axis;    /* The next one of the original. */
    int skipped; /* How many axes `...` stands for. */
    Shape shape; /* Of the result so far. */
    NodeId index;
    int indexed_axis; /* Of `shape`, or NONE. */
} Selection;

static bool is_index(Value subscript) { return subscript.kind == VALUE_TENSOR || subscript.kind == VALUE_LIST; }

static Status check_subscript(Elaborator *elaborator, Value subscript) {
    ValueKind kind = subscript.kind;
    if (kind == VALUE_INTEGER || kind == VALUE_SLICE || kind == VALUE_NONE || kind == VALUE_ELLIPSIS) return TKC_OK;
    if (is_index(subscript)) return TKC_OK;
    return FAIL(elaborator, "a subscript must be an integer, a tensor of integers, a slice, None or '...', not %s",
                describe_value(elaborator, subscript));
}

static Status start_selection(Elaborator *elaborator, NodeId node, const Value *subscripts, int count,
                              Selection *selection) {
    int counts[VALUE_TENSOR + 1] = {0};
    for (int i = 0; i < count; i++) {
        TRY(check_subscript(elaborator, subscripts[i]));
        counts[subscripts[i].kind]++;
    }
    int rank = node_shape(elaborator, node)->rank;
    int indices = counts[VALUE_TENSOR] + counts[VALUE_LIST];
    int used = counts[VALUE_INTEGER] + counts[VALUE_SLICE] + indices;
    if (indices > 1)
        return FAIL(elaborator, "only one subscript can be a tensor or a list; to pick an element from each row, use "
                                "take_along_axis");
    if (counts[VALUE_ELLIPSIS] > 1) return FAIL(elaborator, "a subscript can have one '...'");
    if (used > rank)
        return FAIL(elaborator, "%s has rank %d, but is given %d subscript%s", describe_shape(elaborator, node), rank,
                    used, plural(used));
    *selection = (Selection){.original = node, .sliced = node, .skipped = rank - used, .indexed_axis = NONE};
    return require_valid_rank(elaborator, rank - counts[VALUE_INTEGER] + counts[VALUE_NONE]);
}

static void add_axis(Selection *selection, int64_t extent) {
    selection->shape.extents[selection->shape.rank++] = extent;
}

static void skip_axes(Elaborator *elaborator, Selection *selection) {
    const Shape *shape = node_shape(elaborator, selection->original);
    for (; selection->skipped > 0; selection->skipped--) add_axis(selection, shape->extents[selection->axis++]);
}

static Status refuse_position(Elaborator *elaborator, const Selection *selection, int axis, int64_t index) {
    return FAIL(elaborator, "index %" PRId64 " is out of range for axis %d of %s", index, axis,
                describe_shape(elaborator, selection->original));
}

static Status select_along_axis(Elaborator *elaborator, Selection *selection, Value subscript) {
    int axis = selection->axis++;
    int64_t extent = node_shape(elaborator, selection->original)->extents[axis];
    Range range = {.step = 1, .count = 1};
    if (subscript.kind == VALUE_SLICE) {
        TRY(read_slice(elaborator, subscript.list, extent, &range));
        add_axis(selection, range.count);
    } else if (!find_position(subscript.integer, extent, &range.start)) {
        return refuse_position(elaborator, selection, axis, subscript.integer);
    }
    selection->sliced = slice_node(elaborator, selection->sliced, axis, range);
    return TKC_OK;
}

/* A list is known at compile time, so like an integer it must be in range. */
static Status select_by_index(Elaborator *elaborator, Selection *selection, Value subscript) {
    int axis = selection->axis++;
    int64_t extent = node_shape(elaborator, selection->original)->extents[axis], position;
    selection->indexed_axis = selection->shape.rank;
    add_axis(selection, extent);
    if (subscript.kind == VALUE_TENSOR && node_type(elaborator, subscript.node) == TKC_BOOL)
        return FAIL(elaborator, "a mask cannot be a subscript, because the shape would depend on the data; use where");
    TRY(read_index(elaborator, &(Argument){subscript, .name = "index"}, &selection->index));
    const Node *index = graph_node(elaborator->graph, selection->index);
    for (int64_t i = 0; subscript.kind == VALUE_LIST && i < shape_size(index->shape); i++) {
        int64_t written = ((const int64_t *)index->table)[i];
        if (!find_position(written, extent, &position)) return refuse_position(elaborator, selection, axis, written);
    }
    return TKC_OK;
}

/* NumPy counts integers as indices too, and puts the index's axes first if anything else stands between them. */
static bool are_indices_apart(const Value *subscripts, int count) {
    int runs = 0;
    bool was_index = false;
    for (int i = 0; i < count; i++) {
        bool indexes = is_index(subscripts[i]) || subscripts[i].kind == VALUE_INTEGER;
        runs += indexes && !was_index;
        was_index = indexes;
    }
    return runs > 1;
}

static NodeId move_to_front(Elaborator *elaborator, NodeId node, int moved) {
    int permutation[MAX_RANK] = {moved};
    for (int axis = 1; axis < MAX_RANK; axis++) permutation[axis] = axis <= moved ? axis - 1 : axis;
    return permute_node(elaborator, node, permutation);
}

static Status subscript_tensor(Elaborator *elaborator, NodeId node, Value subscript, Value *result) {
    bool is_tuple = subscript.kind == VALUE_LIST && subscript.list->is_tuple;
    const Value *subscripts = is_tuple ? subscript.list->items : &subscript;
    int count = is_tuple ? subscript.list->count : 1;
    Selection selection;
    TRY(start_selection(elaborator, node, subscripts, count, &selection));
    for (int i = 0; i < count; i++) {
        if (subscripts[i].kind == VALUE_NONE)
            add_axis(&selection, 1);
        else if (subscripts[i].kind == VALUE_ELLIPSIS)
            skip_axes(elaborator, &selection);
        else if (is_index(subscripts[i]))
            TRY(select_by_index(elaborator, &selection, subscripts[i]));
        else
            TRY(select_along_axis(elaborator, &selection, subscripts[i]));
    }
    skip_axes(elaborator, &selection);
    node = reshape_node(elaborator, selection.sliced, &selection.shape);
    if (selection.indexed_axis == NONE) return give_tensor(node, result);
    if (!are_indices_apart(subscripts, count))
        return take_slices(elaborator, node, selection.index, selection.indexed_axis, result);
    return take_slices(elaborator, move_to_front(elaborator, node, selection.indexed_axis), selection.index, 0, result);
}

/* A subscript that means nothing to a list, such as [:, None], treats it as a constant tensor. */
Status apply_subscript(Elaborator *elaborator, Value target, Value subscript, Value *result) {
    TRY(spend_operations(elaborator, 1));
    if (target.kind != VALUE_LIST && target.kind != VALUE_TENSOR)
        return FAIL(elaborator, "only a tensor or a list takes a subscript, not %s",
                    describe_value(elaborator, target));
    if (target.kind == VALUE_LIST && is_whole(subscript))
        return index_list(elaborator, target, subscript.integer, result);
    if (target.kind == VALUE_LIST && subscript.kind == VALUE_SLICE)
        return slice_list(elaborator, target, subscript.list, result);
    NodeId node;
    TRY(as_tensor(elaborator, target, &node));
    return subscript_tensor(elaborator, node, subscript, result);
}
