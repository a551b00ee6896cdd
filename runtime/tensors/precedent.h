/* A call that has passed every check, kept so that the next one like it need not be checked in full. */
#ifndef RUNTIME_TENSORS_PRECEDENT_H
#define RUNTIME_TENSORS_PRECEDENT_H

#include "runtime/tensors/call.h"

/* One of its tensors. */
typedef struct {
    View view;
    bool is_dense;
    Footprint reach;    /* As offsets from the data, which wrap below it. */
    int overwritten_by; /* As in a Placement. */
} Precedent;

/* The call must have been through find_updates. There is a place for each of its tensors. */
void record_precedents(const Call *call, Precedent *precedents);

/* Whether a call that has been through find_updates can share the precedents' plan. */
bool call_fits(const Call *call, const Precedent *precedents);

/* Whether it is plain that a call of which only the counts have been checked would pass all the rest, and then fit.
 * That is so if it only moves the precedents' tensors, and keeps each result clear of all that it does not update. */
bool call_repeats(const Call *call, const Precedent *precedents);

#endif
