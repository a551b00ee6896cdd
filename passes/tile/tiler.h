/* A schedule while it is being chosen. */
#ifndef PASSES_TILE_TILER_H
#define PASSES_TILE_TILER_H

#include "passes/tile/survey.h"

typedef struct {
    Survey survey;
    Schedule *schedule;
    int parallel; /* The dimension of the axes that nothing reduces. It may have none. */
    Mask reduced; /* Dimensions. */
    bool peels;
    int64_t extents[MAX_DIMENSIONS]; /* What the factors are chosen for, which may be more than is there. */
} Tiler;

/* Puts each axis in a dimension, and gives the reason if there is no way to, or else NULL. */
const char *gather_dimensions(Tiler *tiler);

#endif
