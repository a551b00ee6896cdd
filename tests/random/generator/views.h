/* Steps that move elements about. A radius moves with its value. */
#ifndef TESTS_RANDOM_GENERATOR_VIEWS_H
#define TESTS_RANDOM_GENERATOR_VIEWS_H

#include "tests/random/generator/operands.h"

Value apply_reshape(Builder *builder, const Value *value, const Shape *shape);

/* Makes two axes of one, if the rank allows. */
Shape with_axis_split(Dice *dice, Shape shape, int axis);

/* An axis as the source may count it, from the front or from the back. */
int spell_axis(Dice *dice, int axis, int rank);

Value apply_transpose(Builder *builder, const Value *value, const int *order);

void step_view(Builder *builder);
void step_join(Builder *builder);

/* Moves elements along one axis and keeps the shape, so that the value can still replace its input. */
void step_rearrange(Builder *builder);

#endif
