/* Routes: which loads and stores go through shared memory, and how they lie there. */
#ifndef IR_SCHEDULE_ROUTE_H
#define IR_SCHEDULE_ROUTE_H

#include "ir/schedule/schedule.h"

typedef enum {
    ROUTE_DIRECT,

    /* A load that several passes of a loop need. Each thread parks its own elements, as [turn][vector][thread][lane],
     * and reads only those back, so there is no barrier and no bank conflict. */
    ROUTE_PARKED,

    /* The tile is runs of neighbouring elements, and each moves as aligned vectors, wherever it starts and ends. A run
     * is the tile's part of `inner`, or else whole rows of `inner` that lie end to end along `outer`. */
    ROUTE_RUN,

    /* The access is transposed. Its tile moves with the threads along `inner`, and is used with them across it. */
    ROUTE_TILE,

    /* A scatter that adds to a small dense buffer. Each block adds up a copy of its own first. */
    ROUTE_TALLY,
} RouteKind;

typedef struct {
    RouteKind kind;
    int outer, inner; /* Dimensions. The elements lie side by side along the second. */
    int64_t count;    /* The elements of its shared array. */

    /* The rows or runs that one thread's vector crosses lie in one band. These are the elements from one of them to the
     * next, and from one band to the next. */
    int64_t span, pitch;
    int band;

    Index start; /* Of a run: where the access is at position 0 of its dimensions. */
    int copies;  /* Of a tally, as [element][copy], so that the lanes of a warp seldom meet. */
} Route;

static inline bool has_routes(const Schedule *schedule) {
    return schedule->is_staged || schedule->is_tallied || schedule->wait == WAIT_PARKED;
}

/* Whether a staged tile can hold the term. */
bool can_stage(const Group *group, const Term *term);

/* Whether a schedule that is tallied would give the term that route. */
bool can_tally(const Plan *plan, const Term *term);

/* Whether its tally is of u32, and counts updates that are all one constant. */
bool tally_counts(const Group *group, const Schedule *schedule, const Term *scatter);

/* One for each term. */
Route *find_routes(const Plan *plan, const Group *group, const Schedule *schedule);

/* Whether the access takes neighbouring elements all along `inner`, and on through `outer` unless that is NULL. If so,
 * `start` is where it begins, as an index over the other axes. */
bool find_run_start(const Group *group, const Dimension *outer, const Dimension *inner, const Term *access,
                    Index *start);

enum { RUN_THREADS = 16 }; /* So many can move the elements that lie before any run's vectors. */

static inline Mask run_dimensions(const Route *route) {
    return bit(route->inner) | (route->outer == NONE ? 0 : bit(route->outer));
}

/* The elements of a run that no mask shortens. */
int64_t run_length(const Schedule *schedule, const Route *route);

#endif
