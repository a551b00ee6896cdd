/* Which integer parameters are indices, so that made-up data for them can stay in range. */
#ifndef RUNTIME_INDICES_H
#define RUNTIME_INDICES_H

#include "ir/graph/graph.h"
#include "runtime/private.h"

/* Fills in one use for each parameter. */
void find_index_uses(Arena *arena, const Graph *graph, tkc_index_use *uses);

#endif
