/* The loop that every graph pass shares: copy a graph a node at a time, letting the pass replace each. */
#ifndef PASSES_GRAPH_REWRITE_H
#define PASSES_GRAPH_REWRITE_H

#include "ir/graph/graph.h"

/* Adds to `graph` what stands for the node that was `old`. `node` is that node with its operands already replaced. */
typedef NodeId Replace(Graph *graph, Node node, NodeId old, void *state);

/* The new graph has only the nodes that its results need. */
const Graph *rewrite_graph(Arena *arena, const Graph *graph, Replace *replace, void *state);

/* How many operands and results name each node, counting only nodes that a result needs. */
int *count_uses(Arena *arena, const Graph *graph);

/* A constant with the node's type and shape. */
NodeId constant_like(Graph *graph, Node node, double value);

/* Whether the node is a constant that a change of sizes leaves alone, and if so its value. */
bool is_fixed_number(const Graph *graph, NodeId id, double *value);

#endif
