/* How many bytes a group reads and writes. The cost model and the reports both count them here. */
#ifndef IR_SCHEDULE_TRAFFIC_H
#define IR_SCHEDULE_TRAFFIC_H

#include "ir/schedule/schedule.h"

/* The elements that a load or a store reaches. It errs upwards where an index wraps or a guard has several axes. */
int64_t access_elements(const Group *group, const Term *access);

/* The elements of a buffer, not counting the repeats that a zero stride makes. */
int64_t buffer_elements(const Buffer *buffer);

/* For each term, the passes over the data that compute it. A reduction ends a pass, unless a loop holds it whole. */
Mask *group_passes(const Group *group, const Schedule *schedule);

/* For each term, the bytes that it moves: none for a load of what the group's earlier loads cover, and more for one
 * that a loop repeats after a reduction, unless it is parked. */
int64_t *group_traffic(const Plan *plan, const Group *group, const Schedule *schedule);

#endif
