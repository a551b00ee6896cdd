/* The tensors of one call of a graph, checked against its signature and against each other.
 * Every run comes through here, so nothing that a run needs allocates. */
#ifndef RUNTIME_TENSORS_CALL_H
#define RUNTIME_TENSORS_CALL_H

#include "frontend/frontend.h"
#include "ir/graph/reference.h"
#include "runtime/tensors/overlap.h"

/* The language's limit on a signature. */
enum { MAX_PARAMETERS = 1024 };

/* Its tensors are numbered: first the inputs, then the results. */
typedef struct {
    const Signature *signature;
    const tkc_tensor *inputs, *results;
    int input_count, count;
    bool needs_data; /* Without it, NULL stands for memory that is aligned and overlaps nothing. */
    int16_t overwritten_by[MAX_PARAMETERS]; /* From find_updates: as in a Placement. */
} Call;

/* A tensor as it was given, "parameter" or "result", and its name. */
const tkc_tensor *call_tensor(const Call *call, int tensor);
const char *call_role(const Call *call, int tensor);
const char *call_name(const Call *call, int tensor);

/* These check the length of a list, but nothing in it. */
Status open_call(Call *call, const Signature *signature, const tkc_tensor *inputs, size_t input_count, bool needs_data,
                 Diagnostic *diagnostic);
Status add_results(Call *call, const tkc_tensor *results, size_t result_count, Diagnostic *diagnostic);

/* Checks one tensor's rank and extents. */
Status check_shape(const Call *call, int tensor, Diagnostic *diagnostic);

/* Checks all that can be said of each tensor alone without elaborating. What follows assumes it. */
Status check_tensors(const Call *call, Diagnostic *diagnostic);

/* Finds the inputs that results update in place, and refuses any other overlap with a result. */
Status find_updates(Call *call, Diagnostic *diagnostic);

/* Views that differ only in strides that are never taken come out equal. A scalar's view has no data. */
View call_view(const Call *call, int tensor);

/* Gives each scalar parameter its value, or else its default in the graph that was elaborated for this call. `scalars`
 * has a place for every parameter. */
void read_scalars(const Call *call, const Graph *graph, Scalar *scalars);

/* The call's tensors as the reference evaluator takes them. */
HostTensor *call_host_tensors(Arena *arena, const Call *call, const Graph *graph);

Shape tensor_shape(const tkc_tensor *tensor);

#endif
