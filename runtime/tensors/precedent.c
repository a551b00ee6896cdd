#include "runtime/tensors/precedent.h"

#include <string.h>

static int overwriter_of(const Call *call, int tensor) {
    return tensor < call->input_count ? call->overwritten_by[tensor] : NONE;
}

static bool strides_equal(const Layout *a, const Layout *b) {
    return memcmp(a->strides, b->strides, sizeof a->strides) == 0;
}

void record_precedents(const Call *call, Precedent *precedents) {
    for (int tensor = 0; tensor < call->count; tensor++) {
        View view = call_view(call, tensor);
        view.data = NULL;
        Layout dense = dense_layout(&view.shape);
        precedents[tensor] =
            (Precedent){view, strides_equal(&view.layout, &dense), view_footprint(&view), overwriter_of(call, tensor)};
    }
}

static bool lie_alike(const View *a, const View *b) {
    return a->type == b->type && shape_equal(&a->shape, &b->shape) &&
           a->layout.misalignment == b->layout.misalignment && strides_equal(&a->layout, &b->layout);
}

bool call_fits(const Call *call, const Precedent *precedents) {
    for (int tensor = 0; tensor < call->count; tensor++) {
        View view = call_view(call, tensor);
        const Precedent *precedent = &precedents[tensor];
        if (precedent->overwritten_by != overwriter_of(call, tensor) || !lie_alike(&precedent->view, &view))
            return false;
    }
    return true;
}

/* ---- The warm path. It reads the caller's tensors as they are, since making views would take most of a run. ---- */

static bool scalar_repeats(const tkc_tensor *given, const Parameter *parameter) {
    return given->data ? given->rank == 0 && (unsigned)given->type < TYPE_COUNT : parameter->has_default;
}

static bool layout_repeats(const tkc_tensor *given, const Precedent *precedent) {
    const View *view = &precedent->view;
    if (given->type != view->type || given->rank != view->shape.rank) return false;
    for (int axis = 0; axis < given->rank; axis++) {
        if (given->shape[axis] != view->shape.extents[axis]) return false;
        if (given->strides && given->shape[axis] > 1 && given->strides[axis] != view->layout.strides[axis])
            return false;
    }
    return given->strides || precedent->is_dense;
}

/* An empty tensor has an empty footprint, and so takes the long way. */
static bool tensor_repeats(const tkc_tensor *given, const Precedent *precedent, Footprint *footprint) {
    uintptr_t address = (uintptr_t)given->data;
    *footprint = (Footprint){address + precedent->reach.start, address + precedent->reach.end};
    return address && footprint->start < footprint->end &&
           (int)(address % VECTOR_BYTES) == precedent->view.layout.misalignment && layout_repeats(given, precedent);
}

static bool result_is_clear(const Call *call, const Precedent *precedents, const Footprint *footprints, int result) {
    int tensor = call->input_count + result;
    for (int other = 0; other < tensor; other++) {
        bool is_updated = precedents[other].overwritten_by == result;
        if (is_updated ? call->inputs[other].data != call->results[result].data
                       : footprints_meet(footprints[tensor], footprints[other]))
            return false;
    }
    return true;
}

bool call_repeats(const Call *call, const Precedent *precedents) {
    Footprint footprints[call->count + 1];
    for (int input = 0; input < call->input_count; input++) {
        const Parameter *parameter = &call->signature->parameters.items[input];
        footprints[input] = (Footprint){0, 0};
        if (parameter->is_scalar ? !scalar_repeats(&call->inputs[input], parameter)
                                 : !tensor_repeats(&call->inputs[input], &precedents[input], &footprints[input]))
            return false;
    }
    for (int result = 0, tensor = call->input_count; tensor < call->count; result++, tensor++)
        if (!tensor_repeats(&call->results[result], &precedents[tensor], &footprints[tensor]) ||
            !result_is_clear(call, precedents, footprints, result))
            return false;
    return true;
}
