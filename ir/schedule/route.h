/* Routes: which loads and stores go through shared memory, and how they lie there. */
#ifndef IR_SCHEDULE_ROUTE_H
#define IR_SCHEDULE_ROUTE_H

#include "ir/schedule/schedule.h"

typedef enum {
    ROUTE_DIRECT,

    /* A load that several passes of a loop need. Each thread parks its own elements, as [turn][vector][thread][lane],
     * and reads only those back, so there is no barrier and no bank conflict. */
    ROUTE_PARKED,

    /* The block's rows lie end to end in memory. They move as one run of aligned vectors, whatever their length. */
    ROUTE_RUN,

    /* The access is transposed. Its tile moves with the threads along `inner`, and is used with them across it. */
    ROUTE_TILE,

    /* A scatter that adds to a small dense buffer. Each block adds up a copy of its own first. */
    ROUTE_TALLY,
} RouteKind;

typedef struct {
    RouteKind kind;
    int outer, inner; /* Dimensions. The elements lie side by side along the second. */
    int64_t pitch;    /* Of a tile: the elements from one thread's rows to the next thread's, padding included. */
    int64_t count;    /* The elements of its shared array. */
    int copies;       /* Of a tally, as [element][copy], so that the lanes of a warp seldom meet. */
} Route;

static inline bool has_routes(const Schedule *schedule) {
    return schedule->is_staged || schedule->is_tallied || schedule->wait == WAIT_PARKED;
}

/* Whether a schedule that is tallied would give the term that route. */
bool can_tally(const Plan *plan, const Term *term);

/* Whether its tally is of u32, and counts updates that are all one constant. */
bool tally_counts(const Group *group, const Schedule *schedule, const Term *scatter);

/* One for each term. */
Route *find_routes(const Plan *plan, const Group *group, const Schedule *schedule);

/* Whether the access takes neighbouring elements all through the rows of two dimensions. Sets `first` if so. */
bool is_one_run(const Group *group, const Dimension *outer, const Dimension *inner, const Term *access, int64_t *first);

#endif
