/* The reference evaluator: what a graph means. It runs one node at a time, computing in double and rounding to each
 * node's type, and shares nothing with the passes, so that it can judge them. */
#ifndef IR_GRAPH_REFERENCE_H
#define IR_GRAPH_REFERENCE_H

#include "ir/graph/graph.h"

/* Host memory with the type and shape of its parameter or result. A scalar parameter is a tensor of rank 0. */
typedef struct {
    void *data;
    Layout layout;
} HostTensor;

/* Every input is read before any result is written, so they may share memory. It allocates from no arena. */
Status evaluate_reference(const Graph *graph, const HostTensor *inputs, const HostTensor *results,
                          Diagnostic *diagnostic);

#endif
