/* Random graphs, with their tensors. */
#ifndef TESTS_RANDOM_GENERATOR_GENERATOR_H
#define TESTS_RANDOM_GENERATOR_GENERATOR_H

#include "tests/random/trial.h"

/* The same seed gives the same trial everywhere. */
Trial random_trial(Arena *arena, uint64_t seed);

#endif
