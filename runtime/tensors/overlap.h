/* Whether strided views share memory. */
#ifndef RUNTIME_TENSORS_OVERLAP_H
#define RUNTIME_TENSORS_OVERLAP_H

#include "ir/graph/shape.h"
#include "ir/scalar/type.h"

/* Its shape is valid, it reaches over at most MAX_ELEMENTS, and its addresses do not wrap. */
typedef struct {
    void *data;
    Type type;
    Shape shape;
    Layout layout;
} View;

/* The addresses from a view's lowest byte to just past its highest. An empty view has none. */
typedef struct {
    uintptr_t start, end;
} Footprint;

Footprint view_footprint(const View *view);

static inline bool footprints_meet(Footprint a, Footprint b) { return a.start < b.end && b.start < a.end; }

/* Whether they have one address, element size, shape and strides, leaving out the axes of extent 1. */
bool views_coincide(const View *a, const View *b);

/* The answer is exact, but the question is NP-complete, so the search may give up. */
typedef enum { OVERLAP_NONE, OVERLAP_SOME, OVERLAP_UNKNOWN } Overlap;

Overlap views_overlap(const View *a, const View *b);
Overlap view_overlaps_itself(const View *view);

#endif
