/* When a kernel may write a result over the input that it reads. */
#ifndef IR_SCHEDULE_UPDATE_H
#define IR_SCHEDULE_UPDATE_H

#include "ir/schedule/schedule.h"

static inline bool overwrites_input(const Plan *plan, const Term *term) {
    return term->kind == TERM_STORE && plan->buffers.items[term->buffer].overwrites_input;
}

/* The result that takes the memory that this term loads, or NONE. */
int overwriter_of(const Plan *plan, const Term *term);

/* Whether the term is a load of an overwritten input that many threads would share, but whose value reaches only stores
 * over the same axes. Then only the thread that makes those stores makes the load. */
bool is_for_owner(const Plan *plan, const Group *group, const Term *load);

/* Whether every element that the load reaches is read only by the thread that stores it, and in the same turn of any
 * loop. A turn's stores over an input come after all its loads, so the load then sees the old value. */
bool reads_own_elements(const Plan *plan, const Group *group, const Schedule *schedule, const Term *load,
                        const Term *store);

/* Whether that holds for every load of memory that the group overwrites. */
bool updates_safely(const Plan *plan, const Group *group, const Schedule *schedule);

#endif
