/* What fusion asks of the tiler. */
#ifndef PASSES_TILE_TILE_H
#define PASSES_TILE_TILE_H

#include "ir/schedule/schedule.h"

/* Gives the reason if no schedule can run the group, or else NULL. */
const char *choose_schedule(const Plan *plan, const Group *group, Schedule *schedule);

/* A rough time for the kernel, good enough to say whether one kernel beats two. */
double estimate_seconds(const Plan *plan, const Group *group, const Schedule *schedule);

#endif
