/* The cheaper forms of erf and erfc on f32, for `precision`. Each stands for `node`, whose operand is in `graph`. */
#ifndef PASSES_GRAPH_ERF_H
#define PASSES_GRAPH_ERF_H

#include "ir/graph/graph.h"

/* Ten instructions. It errs by under 2^-16 relatively or 2^-20 absolutely, and by under 2^-14 relatively everywhere. */
NodeId cheaper_erf(Graph *graph, Node node);

/* Twelve instructions. It errs by under 2^-16 relatively or 2^-20 absolutely, and by under 2^-14 relatively all the way
 * down to 2^-126, below which it gives 0. */
NodeId cheaper_erfc(Graph *graph, Node node);

#endif
