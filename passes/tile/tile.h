/* What fusion asks of the tiler. */
#ifndef PASSES_TILE_TILE_H
#define PASSES_TILE_TILE_H

#include "ir/schedule/schedule.h"

/* Gives the reason if no schedule can run the group, or else NULL. */
const char *choose_schedule(const Plan *plan, const Group *group, Schedule *schedule);

/* A way to split a group: blocks share out the outer axes, and the partial results keep some more of those that are
 * reduced. They may also keep a row's number modulo `ways`, so that so many rows together fill whole vectors. If they
 * keep the outer axes themselves, nothing is shared out and there is one part. */
typedef struct {
    Mask outer, kept;
    int widened;
    int64_t ways;
    int64_t strides[MAX_AXES]; /* Of the group's axes in memory. */
} Cut;

static inline Mask shared_axes(const Cut *cut) { return cut->outer & ~cut->kept; }

enum { MOST_CUTS = 2 };

/* Gives how many there are. */
int suggest_cuts(const Plan *plan, const Group *group, Cut cuts[MOST_CUTS]);

/* Past this many turns, a thread's run of additions loses accuracy. */
enum { LONGEST_LOOP = 1024 };

#define LAUNCH_SECONDS 2e-6
#define LATENCY_SECONDS 0.5e-6

/* The instructions for one point of a term that is no access. */
int point_cost(const Term *term);

/* The time to read what the group's largest load does. */
double least_seconds(const Plan *plan, const Group *group);

/* A rough time for the kernel, good enough to say whether one kernel beats two. */
double estimate_seconds(const Plan *plan, const Group *group, const Schedule *schedule);

#endif
