/* Steps that reduce. */
#ifndef TESTS_RANDOM_GENERATOR_REDUCTIONS_H
#define TESTS_RANDOM_GENERATOR_REDUCTIONS_H

#include "tests/random/generator/forms.h"

/* Which axes of an operand go, and what follows from that. */
typedef struct {
    Mask axes;
    const char *arguments; /* Those of the call after its operand, each with its comma. */
    Shape shape;           /* Of the result. */
    int64_t count;         /* The terms of each element. */
} Over;

Mask random_axes(Builder *builder, int rank);
Over over_axes(Builder *builder, const Shape *shape, Mask axes, bool keeps);
const char *spell_axes(Builder *builder, Mask axes, int rank);
const char *spell_call(Builder *builder, const char *function, const char *operand, const Over *over);

/* One that cannot take the operand stands aside for one that can. */
Value reduce_sum(Builder *builder, const Value *x, const Over *over);
Value reduce_mean(Builder *builder, const Value *x, const Over *over);
Value reduce_max(Builder *builder, const Value *x, const Over *over);
Value reduce_min(Builder *builder, const Value *x, const Over *over);

/* One reduction over any axes: of any kind, or an argmax or an argmin. */
void step_reduce(Builder *builder);
void step_find_position(Builder *builder);

/* A reduction whose results meet its operand again, by any operator, and maybe within groups. */
void step_fold_back(Builder *builder);

/* Reductions of the same data along its last axis and across it. */
void step_rows_and_columns(Builder *builder);

#endif
