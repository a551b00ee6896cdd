/* The kinds of schedule and rewrite that the random graphs must reach. */
#ifndef TESTS_RANDOM_KINDS_H
#define TESTS_RANDOM_KINDS_H

#include "ir/schedule/schedule.h"

/* Has a bit for each kind. */
typedef uint64_t Kinds;

enum { MOST_KINDS = 8 * sizeof(Kinds) };

/* One group of a finished plan. */
typedef struct {
    const Plan *plan;
    const Group *group;
    const Schedule *schedule;
} Specimen;

typedef struct {
    const char *name;
    bool (*is_shown_by)(Specimen specimen);
    bool is_planned, is_varied; /* Whether it must be common by the compiler's choice, and under random schedules. */
} Kind;

extern const Kind kind_table[];
extern const int kind_count;

/* Those that some group shows. */
Kinds find_kinds(const Plan *plan);

#endif
