/* Random operands: values that the graph has already, and new parameters, literals and made tensors. */
#ifndef TESTS_RANDOM_GENERATOR_OPERANDS_H
#define TESTS_RANDOM_GENERATOR_OPERANDS_H

#include "tests/random/generator/forms.h"

/* What an operand must be. The class is as in a Form, or `a` for any. */
typedef struct {
    char class;
    bool is_exact;
} Need;

/* An empty tensor counts as large as its other axes make it, since reducing over the empty one leaves them. */
static inline int64_t bulk(const Shape *shape) {
    int64_t size = 1;
    for (int axis = 0; axis < shape->rank; axis++) size *= larger(shape->extents[axis], 1);
    return size;
}

/* The shape with some leading axes dropped and some others of extent 1. */
Shape thinned(Dice *dice, const Shape *shape);

bool may_convert_to(const Builder *builder, Type type);

/* A type of the class that the graph may convert to. */
Type random_target_type(Builder *builder, char class);

Value typed_parameter(Builder *builder, Type type, const Shape *shape);
Value random_parameter(Builder *builder, char class, const Shape *shape);
Value literal(const char *text, Type type);

/* Most often the latest value that will do, converted if it must be. */
Value pick_value(Builder *builder, Need need);

/* The same, with rank 1 or more. */
Value pick_lines(Builder *builder, Need need);

/* A tensor that broadcasts with the shape, and one that has exactly the shape. */
Value pick_partner(Builder *builder, Need need, const Shape *shape);
Value pick_shaped(Builder *builder, Need need, const Shape *shape);

/* Floats as small whole numbers, which add exactly in any order. */
const char *spell_whole(Builder *builder, const Value *x);

/* Floats near 1, because whether a partial product overflows depends on the order, or integers that stay off 0. */
const char *spell_factors(Builder *builder, const Value *x, int64_t count);

/* Applies a random form, a cast or a bitcast. */
void step_elementwise(Builder *builder);
void step_convert(Builder *builder);

#endif
