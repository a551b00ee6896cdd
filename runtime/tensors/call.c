#include "runtime/tensors/call.h"

#include <assert.h>
#include <inttypes.h>

#include "runtime/support/error.h"
#include "runtime/support/work.h"

static bool is_input(const Call *call, int tensor) { return tensor < call->input_count; }

static const Parameter *parameter_of(const Call *call, int input) { return &call->signature->parameters.items[input]; }

static const Result *result_of(const Call *call, int tensor) {
    return &call->signature->results.items[tensor - call->input_count];
}

static bool is_scalar(const Call *call, int tensor) {
    return is_input(call, tensor) && parameter_of(call, tensor)->is_scalar;
}

const tkc_tensor *call_tensor(const Call *call, int tensor) {
    return is_input(call, tensor) ? &call->inputs[tensor] : &call->results[tensor - call->input_count];
}

const char *call_role(const Call *call, int tensor) { return is_input(call, tensor) ? "parameter" : "result"; }

const char *call_name(const Call *call, int tensor) {
    return is_input(call, tensor) ? parameter_of(call, tensor)->name : result_of(call, tensor)->name;
}

/* An error whose sentence has one tensor as its subject. */
#define BAD_TENSOR(diagnostic, call, tensor, format, ...) \
    BAD_ARGUMENT(diagnostic, "%s '%s' " format, call_role(call, tensor), call_name(call, tensor), __VA_ARGS__)

static Status check_count(const Signature *signature, const char *role, int expected, size_t given,
                          Diagnostic *diagnostic) {
    if (given == (size_t)expected) return TKC_OK;
    return BAD_ARGUMENT(diagnostic, "graph '%s' has %d %s%s, but the call has %zu", signature->name, expected, role,
                        expected == 1 ? "" : "s", given);
}

Status open_call(Call *call, const Signature *signature, const tkc_tensor *inputs, size_t input_count, bool needs_data,
                 Diagnostic *diagnostic) {
    assert(signature->parameters.count <= MAX_PARAMETERS);
    TRY(check_count(signature, "parameter", signature->parameters.count, input_count, diagnostic));
    if (input_count) REQUIRE(diagnostic, inputs);
    call->signature = signature;
    call->inputs = inputs;
    call->results = NULL;
    call->input_count = call->count = (int)input_count;
    call->needs_data = needs_data;
    return TKC_OK;
}

Status add_results(Call *call, const tkc_tensor *results, size_t result_count, Diagnostic *diagnostic) {
    TRY(check_count(call->signature, "result", call->signature->results.count, result_count, diagnostic));
    if (result_count) REQUIRE(diagnostic, results);
    call->results = results;
    call->count += (int)result_count;
    return TKC_OK;
}

/* ---- Views ---- */

Shape tensor_shape(const tkc_tensor *tensor) {
    Shape shape = {.rank = tensor->rank};
    for (int axis = 0; axis < shape.rank; axis++) shape.extents[axis] = tensor->shape[axis];
    return shape;
}

static View view_of(const tkc_tensor *tensor) {
    View view = {.type = tensor->type, .shape = tensor_shape(tensor)};
    view.layout = dense_layout(&view.shape);
    if (shape_size(&view.shape) == 0) return view;
    view.data = tensor->data;
    view.layout.misalignment = (int)((uintptr_t)tensor->data % VECTOR_BYTES);
    for (int axis = 0; tensor->strides && axis < tensor->rank; axis++)
        if (tensor->shape[axis] > 1) view.layout.strides[axis] = tensor->strides[axis];
    return view;
}

View call_view(const Call *call, int tensor) {
    if (is_scalar(call, tensor)) return (View){.type = parameter_of(call, tensor)->type};
    View view = view_of(call_tensor(call, tensor));
    if (call->needs_data || is_input(call, tensor) || result_of(call, tensor)->updates == NONE) return view;
    View updated = call_view(call, result_of(call, tensor)->updates);
    bool stands_for_it = (!view.data || !updated.data) && view.type == updated.type;
    return stands_for_it && shape_equal(&view.shape, &updated.shape) ? updated : view;
}

void read_scalars(const Call *call, const Graph *graph, Scalar *scalars) {
    for (int input = 0; input < call->input_count; input++) {
        const Parameter *parameter = &graph->parameters.items[input];
        const tkc_tensor *given = &call->inputs[input];
        scalars[input] = parameter->default_value;
        if (parameter->is_scalar && given->data)
            scalars[input] = convert_for_caller(parameter->type, given->type, scalar_load(given->type, given->data));
    }
}

HostTensor *call_host_tensors(Arena *arena, const Call *call, const Graph *graph) {
    Scalar *scalars = NEW(arena, Scalar, call->input_count);
    read_scalars(call, graph, scalars);
    HostTensor *tensors = NEW(arena, HostTensor, call->count);
    for (int i = 0; i < call->count; i++) {
        View view = call_view(call, i);
        tensors[i] = (HostTensor){view.data, view.layout};
        if (!is_scalar(call, i)) continue;
        tensors[i].data = NEW(arena, Scalar, 1);
        scalar_store(view.type, tensors[i].data, scalars[i]);
    }
    return tensors;
}

/* ---- Each tensor alone ---- */

Status check_shape(const Call *call, int tensor, Diagnostic *diagnostic) {
    const tkc_tensor *given = call_tensor(call, tensor);
    if (given->rank < 0 || given->rank > MAX_RANK)
        return BAD_TENSOR(diagnostic, call, tensor, "has rank %d, but a rank is from 0 to %d", given->rank, MAX_RANK);
    if (is_scalar(call, tensor) && given->rank)
        return BAD_TENSOR(diagnostic, call, tensor, "is a scalar, but its tensor has rank %d", given->rank);
    for (int axis = 0; axis < given->rank; axis++)
        if (given->shape[axis] < 0)
            return BAD_TENSOR(diagnostic, call, tensor, "has the negative extent %" PRId64, given->shape[axis]);
    Shape shape = tensor_shape(given);
    if (shape_is_valid(&shape)) return TKC_OK;
    return BAD_TENSOR(diagnostic, call, tensor, "has more than 2^%d elements", __builtin_ctzll(MAX_ELEMENTS));
}

static Status check_type(const Call *call, int tensor, Diagnostic *diagnostic) {
    Type type = call_tensor(call, tensor)->type;
    if (!tkc_type_size(type)) return BAD_TENSOR(diagnostic, call, tensor, "has the unknown type %d", (int)type);
    if (!is_input(call, tensor) || is_scalar(call, tensor) || type == parameter_of(call, tensor)->type) return TKC_OK;
    return BAD_TENSOR(diagnostic, call, tensor, "is %s, but its tensor is %s",
                      type_name(parameter_of(call, tensor)->type), type_name(type));
}

static bool reach_is_valid(const View *view) {
    int64_t count = 1;
    for (int axis = 0; axis < view->shape.rank; axis++) {
        int64_t distance;
        if (view->shape.extents[axis] == 0) return true;
        if (__builtin_mul_overflow(view->shape.extents[axis] - 1, view->layout.strides[axis], &distance)) return false;
        if (distance < -MAX_ELEMENTS || distance > MAX_ELEMENTS) return false;
        count += magnitude(distance);
    }
    return count <= MAX_ELEMENTS;
}

static Status check_memory(const Call *call, int tensor, Diagnostic *diagnostic) {
    View view = view_of(call_tensor(call, tensor));
    int64_t count = shape_size(&view.shape);
    if (!count) return TKC_OK;
    if (!reach_is_valid(&view))
        return BAD_TENSOR(diagnostic, call, tensor, "has strides that reach over more than 2^%d elements",
                          __builtin_ctzll(MAX_ELEMENTS));
    if (!view.data && !call->needs_data) return TKC_OK;
    if (!view.data)
        return BAD_TENSOR(diagnostic, call, tensor, "has %" PRId64 " element%s, but its data is NULL", count,
                          count == 1 ? "" : "s");
    if (view.layout.misalignment % type_size(view.type))
        return BAD_TENSOR(diagnostic, call, tensor, "is not aligned to its %d-byte elements", type_size(view.type));
    Footprint footprint = view_footprint(&view);
    if (footprint.start < footprint.end) return TKC_OK;
    return BAD_TENSOR(diagnostic, call, tensor, "reaches outside the address space from %p", view.data);
}

static Status check_tensor(const Call *call, int tensor, Diagnostic *diagnostic) {
    if (is_scalar(call, tensor) && !call->inputs[tensor].data) {
        if (!call->needs_data || parameter_of(call, tensor)->has_default) return TKC_OK;
        return BAD_ARGUMENT(diagnostic, "parameter '%s' has no default, but its data is NULL", call_name(call, tensor));
    }
    TRY(check_shape(call, tensor, diagnostic));
    TRY(check_type(call, tensor, diagnostic));
    return is_scalar(call, tensor) ? TKC_OK : check_memory(call, tensor, diagnostic);
}

Status check_tensors(const Call *call, Diagnostic *diagnostic) {
    for (int tensor = 0; tensor < call->count; tensor++) TRY(check_tensor(call, tensor, diagnostic));
    return TKC_OK;
}

/* ---- Tensors together ---- */

static Status check_against_itself(const Call *call, int result, const View *view, Diagnostic *diagnostic) {
    const char *name = call_name(call, result);
    switch (view_overlaps_itself(view)) {
    case OVERLAP_SOME: return BAD_ARGUMENT(diagnostic, "result '%s' has strides that make its elements overlap", name);
    case OVERLAP_UNKNOWN:
        return BAD_ARGUMENT(diagnostic, "result '%s' has strides too irregular to rule out an overlap", name);
    case OVERLAP_NONE: break;
    }
    return TKC_OK;
}

static Status check_against(Call *call, int result, const View *view, int other, Diagnostic *diagnostic) {
    View other_view = call_view(call, other);
    if (is_input(call, other) && views_coincide(view, &other_view)) {
        call->overwritten_by[other] = (int16_t)(result - call->input_count);
        return TKC_OK;
    }
    switch (views_overlap(view, &other_view)) {
    case OVERLAP_SOME:
        return BAD_TENSOR(diagnostic, call, result, "overlaps %s '%s'%s", call_role(call, other),
                          call_name(call, other),
                          is_input(call, other) ? " without having its address, element size, shape and strides" : "");
    case OVERLAP_UNKNOWN:
        return BAD_TENSOR(diagnostic, call, result, "lies among %s '%s' too irregularly to rule out an overlap",
                          call_role(call, other), call_name(call, other));
    case OVERLAP_NONE: break;
    }
    return TKC_OK;
}

/* A result that is named after a parameter updates it even if both are empty or have no data. */
static Status check_named_update(Call *call, int result, const View *view, Diagnostic *diagnostic) {
    int updated = result_of(call, result)->updates;
    if (updated == NONE) return TKC_OK;
    View updated_view = call_view(call, updated);
    if (!views_coincide(view, &updated_view))
        return BAD_TENSOR(diagnostic, call, result, "updates parameter '%s', so it must have its data and strides",
                          call_name(call, updated));
    call->overwritten_by[updated] = (int16_t)(result - call->input_count);
    return TKC_OK;
}

Status find_updates(Call *call, Diagnostic *diagnostic) {
    Footprint footprints[call->count + 1];
    for (int tensor = 0; tensor < call->count; tensor++) {
        View view = call_view(call, tensor);
        footprints[tensor] = view.data ? view_footprint(&view) : (Footprint){0, 0};
        if (is_input(call, tensor)) {
            call->overwritten_by[tensor] = NONE;
            continue;
        }
        TRY(check_named_update(call, tensor, &view, diagnostic));
        TRY(check_against_itself(call, tensor, &view, diagnostic));
        for (int other = 0; other < tensor; other++)
            if (footprints_meet(footprints[tensor], footprints[other]))
                TRY(check_against(call, tensor, &view, other, diagnostic));
    }
    return TKC_OK;
}
