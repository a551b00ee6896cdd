/* What the tiler needs to know of how a group touches memory. */
#ifndef PASSES_TILE_SURVEY_H
#define PASSES_TILE_SURVEY_H

#include "ir/schedule/schedule.h"

enum { SHORT_AXIS = 8 /* The most points of an axis that one thread takes whole. */ };

typedef struct {
    const Plan *plan;
    const Group *group;

    /* The accesses that are about as large as the largest. The others are broadcast, and come from the caches. */
    ARRAY(const Term *) streams;
    int streamed_bytes; /* What the streams load for one point of the domain. */
    Mask stored;        /* The axes of those that are stores. */
    int64_t largest;    /* The elements of the largest access. */
    int narrowest;      /* The bytes of a stream's smallest element. */

    int64_t strides[MAX_AXES]; /* Of each axis, in the largest access that moves along it. */
    int fastest;               /* The axis along which the most bytes lie side by side. NONE if there is no axis. */
    int across;                /* Another such axis, when some stream is transposed, or NONE. */
    Dimension sides[2];        /* If nothing is reduced, those two with the axes that continue each in memory. */
    Mask reduced;
    Mask unrolled; /* Short axes that one thread should run through whole. */
    int sharers;   /* The points of those that share each element of the streams. */

    bool has_whole_column; /* The unrolled axes are a short column that is reduced, */
    int running_slots;     /* and the thread keeps so many results for its elements as it goes along the rows. */

    Mask revisited;      /* The axes along which the data is needed again, but for a whole column. */
    bool has_followers;  /* Some reduction keeps a turn's elements until it has their leader, */
    bool finds_position; /* and their positions too. */

    int affordable_slots; /* The points that a thread may hold, before the kernel grows slow to compile, */
    int most_slots;       /* and before it runs out of registers, if each has a value of its own. */
} Survey;

Survey survey_group(const Plan *plan, const Group *group);

bool is_stream(const Survey *survey, const Term *term);

/* The one of these axes along which the access takes its shortest step, or NONE. */
int nearest_axis(const Term *access, Mask axes);

/* ---- unrolled.c ---- */

/* Adds to `unrolled` unless the thread would then hold too much. */
bool try_unrolling(Survey *survey, int axis);

/* The first comes before the fastest axis is chosen from those that are left, and the second after. */
void find_unrolled(Survey *survey);
void find_short_column(Survey *survey);

#endif
