/* Steps that work on whole lines: scans and sorts. */
#ifndef TESTS_RANDOM_GENERATOR_LINES_H
#define TESTS_RANDOM_GENERATOR_LINES_H

#include "tests/random/generator/operands.h"

/* The operand of each of these has rank 1 or more. Each gives values, and not positions. */
Value scan_sum(Builder *builder, Value x);
Value scan_extreme(Builder *builder, Value x);
Value sort_values(Builder *builder, Value x);
Value pick_best(Builder *builder, Value x);

void step_scan(Builder *builder);
void step_sort(Builder *builder);
void step_pick_best(Builder *builder);

#endif
