/* Peeling: a row that starts or ends off alignment still moves in whole vectors. They start at the row's first aligned
 * element, and the few elements before and after them are shared out, one to a thread, in one more slot. */
#ifndef IR_SCHEDULE_PEEL_H
#define IR_SCHEDULE_PEEL_H

#include "ir/schedule/schedule.h"

/* If the access takes neighbouring elements all along the dimension, gives where its row starts, as an index over the
 * other axes that counts from an aligned address. */
bool find_row_start(const Plan *plan, const Group *group, const Dimension *dimension, const Term *access, Index *start);

/* The start of the largest such access, which is the one that a peeled dimension is aligned to, or else 0. */
Index leading_row_start(const Plan *plan, const Group *group, const Dimension *dimension);

/* Why a dimension cannot be peeled as the schedule says, or NULL. */
const char *peeling_fault(const Schedule *schedule, const Group *group);

#endif
