/* Random schedules, which reach the combinations that the tiler never chooses but a user may. */
#ifndef TESTS_RANDOM_SCHEDULES_H
#define TESTS_RANDOM_SCHEDULES_H

#include "tests/random/dice.h"

/* Another schedule for a group, which may well be invalid. `group` and `schedule` start where the stages "fused" and
 * "schedule" print that group. */
const char *vary_schedule(Arena *arena, Dice *dice, const char *group, const char *schedule);

#endif
