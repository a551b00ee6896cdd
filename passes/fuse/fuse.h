/* The steps of fusion, which fuse.c runs in this order. */
#ifndef PASSES_FUSE_FUSE_H
#define PASSES_FUSE_FUSE_H

#include "passes/tile/tile.h"

/* A group's compile time grows with its terms, so fusion stops at about this many. */
enum { MAX_TERMS = 4096 };

/* The plan's buffers start with one for each parameter and then one for each result. */
static inline int result_buffer(const Plan *plan, int result) { return plan->graph->parameters.count + result; }

/* A dense temporary. */
int add_temporary(Plan *plan, Type type, const Shape *shape);

/* Turns the graph into groups of one store each, in an order that runs. Result r goes to buffer destinations[r]. */
void make_stages(Plan *plan, IndexPool *pool, const int *destinations);

/* A group that copies one buffer to another of its type and shape. */
Group *make_copy(const Plan *plan, IndexPool *pool, int from, int to, Origin origin);

/* Splits the group's axes wherever a reshape or an even concat splits them. */
Group *refine_axes(Group *group);

/* The group with one axis split in two, of which the second has extent `inner`. It needs room for one more axis. */
Group *split_axis(const Group *group, int axis, int64_t inner);

/* Says whether nothing but the two groups being joined needs a buffer. */
typedef bool IsPrivate(void *state, int buffer);

/* One group that does the work of both, without the stores to private buffers, or else NULL and the reason. The second
 * may read what the first writes. */
Group *join_groups(const Group *first, const Group *second, IsPrivate *is_private, void *state, const char **reason);

/* A group on its way to being two. plan_split gives NULL if the cut does not suit it. Until finish_split gives the
 * second, the first has no number of parts and does not store them. */
typedef struct Split Split;
Split *plan_split(const Group *whole, Cut cut);
Group *first_of_split(const Split *split);
double bytes_of_part(const Split *split);
Group *finish_split(Plan *plan, Split *split, int64_t parts);

/* Likewise for a group whose scans blocks share, under the schedule chosen for what plan_chain gives. It makes the
 * group that clears the chains, and the one that scans. */
Group *plan_chain(const Group *whole);
void finish_chain(Plan *plan, const Group *planned, const Schedule *schedule, Group *made[2]);

/* The time of the group, whole or split, whichever is less. Gives the reason if it can run in neither way, or NULL. */
const char *weigh_group(const Plan *plan, const Group *group, double *seconds);

/* Merges the plan's groups wherever that saves time, and records why the other neighbours stay apart. */
void merge_groups(Plan *plan, const int *destinations);

/* Splits those that take less time so. */
void split_groups(Plan *plan);

#endif
