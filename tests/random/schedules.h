/* Random schedules, which reach the combinations that the tiler never chooses but a user may. */
#ifndef TESTS_RANDOM_SCHEDULES_H
#define TESTS_RANDOM_SCHEDULES_H

#include "ir/plan.h"
#include "tests/random/dice.h"

/* Valid schedules for all the groups of a plan that has been tiled, as --schedule takes them. */
const char *random_schedules(const Plan *plan, Dice *dice);

#endif
