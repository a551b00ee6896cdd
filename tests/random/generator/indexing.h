/* Steps that read or write through an index that is itself a tensor. */
#ifndef TESTS_RANDOM_GENERATOR_INDEXING_H
#define TESTS_RANDOM_GENERATOR_INDEXING_H

#include "tests/random/generator/operands.h"

/* Integers that mostly lie in range of the extent, counted from either end. */
Value random_index(Builder *builder, const Shape *shape, int64_t extent);

/* The operand of each of these has rank 1 or more. */
Value apply_take_along_axis(Builder *builder, Value x, Value index, int axis);
Value gather_somehow(Builder *builder, Value x);
Value scatter_into(Builder *builder, Value x);
Value scatter_add_into(Builder *builder, Value x);

void step_gather(Builder *builder);
void step_scatter(Builder *builder);
void step_one_hot(Builder *builder);

/* Adds so many slices to the first axis of a value. */
void add_to_bins(Builder *builder, Value bins, int64_t count);

#endif
