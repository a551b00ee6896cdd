/* The step that draws random numbers. */
#ifndef TESTS_RANDOM_GENERATOR_NOISE_H
#define TESTS_RANDOM_GENERATOR_NOISE_H

#include "tests/random/generator/builder.h"

/* Drops some of a value out, or makes uniform or normal numbers of its shape. */
void step_noise(Builder *builder);

#endif
