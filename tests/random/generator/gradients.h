/* The step that takes a gradient. */
#ifndef TESTS_RANDOM_GENERATOR_GRADIENTS_H
#define TESTS_RANDOM_GENERATOR_GRADIENTS_H

#include "tests/random/generator/builder.h"

/* Of a gather, a scatter, a scan or a sort. */
void step_gradient(Builder *builder);

#endif
