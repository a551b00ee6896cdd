/* What the passes that put several groups in one launch share. */
#ifndef PASSES_LAUNCH_LAUNCH_H
#define PASSES_LAUNCH_LAUNCH_H

#include "ir/schedule/schedule.h"

/* ---- order.c: which groups must wait for which ---- */

/* For each group, the most marked groups on any path of dependences that leads to it. NULL marks them all.
 * So the marked groups of one wave are independent, and can all run after its others and before the next wave. */
int *find_waves(const Plan *plan, const bool *is_marked);

/* ---- widen.c: the same results from a larger block ---- */

/* Gives a group's blocks `threads` threads, a multiple of what they have, by taking more of a dimension that nothing
 * reduces. It returns false, and leaves the schedule unusable, if the group could not run well that way. */
bool widen_schedule(const Plan *plan, const Group *group, Schedule *schedule, int threads);

#endif
