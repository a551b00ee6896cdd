/* Steps that reduce. */
#ifndef TESTS_RANDOM_GENERATOR_REDUCTIONS_H
#define TESTS_RANDOM_GENERATOR_REDUCTIONS_H

#include "tests/random/generator/builder.h"

/* One reduction over any axes. */
void step_reduce(Builder *builder);

/* Reductions whose results meet their operand again: by any operator, within groups, or as a softmax or a norm. */
void step_fold_back(Builder *builder);
void step_normalize(Builder *builder);

#endif
