/* How a schedule runs scans and sortings, which work on whole lines. */
#ifndef IR_SCHEDULE_LINES_H
#define IR_SCHEDULE_LINES_H

#include "ir/schedule/schedule.h"

/* ---- Scans ---- */

/* The totals that a block's warps exchange, and then those that go to and from the chain. */
int64_t scan_shared_elements(const Schedule *schedule, const Group *group, const Term *scan);

/* A chain is [line][level][part][word]. Each level has the totals of WARP_SIZE of the level below. */
int chain_levels(int64_t parts);
static inline int chain_words(Type type) { return type_size(type) == 8 ? 2 : 1; }
int64_t chain_length(const Schedule *schedule, const Term *scan);

/* ---- Sortings ---- */

enum { MOST_KEYS = 32 /* That one thread sorts. */ };

/* A key is one or two integers, which hold a value above its rank. All the threads that a sorting does not tell apart
 * are a team, and sort a power of two of keys, some of which may be padding. */
typedef struct {
    Type type;
    int words, value_bits;
    Mask dimensions; /* Those along which the team lies. */
    int64_t threads, keys_of_a_thread;
    int64_t pitch;     /* In shared memory, from one of a thread's keys to its next. */
    int64_t team_size; /* Its room there. */
    int64_t teams;
} SortShape;

SortShape sort_shape(const Schedule *schedule, const Group *group, const Term *sorting);

/* The most elements that one block sorts, of a line of this length. */
int64_t longest_sorting(const Target *target, Type type, int64_t length);

/* Why the schedule cannot run a scan or a sorting, or NULL, as for any other term. */
const char *line_fault(const Plan *plan, const Group *group, const Schedule *schedule, const Term *term);

#endif
