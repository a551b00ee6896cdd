/* Steps in which one reduction waits for another. */
#ifndef TESTS_RANDOM_GENERATOR_NORMS_H
#define TESTS_RANDOM_GENERATOR_NORMS_H

#include "tests/random/generator/builder.h"

/* A softmax or a norm, which has the shape of its operand, or now and then a statistic. */
void step_normalize(Builder *builder);

/* A log-sum-exp or a variance. */
void step_statistic(Builder *builder);

void step_cross_entropy(Builder *builder);

#endif
