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

/* A type of the class that the graph may convert to. */
Type random_target_type(Builder *builder, char class);

Value random_parameter(Builder *builder, char class, const Shape *shape);
Value literal(const char *text, Type type);

/* Most often the latest value that will do, converted if it must be. */
Value pick_value(Builder *builder, Need need);

/* A tensor that broadcasts with the shape, and one that has exactly the shape. */
Value pick_partner(Builder *builder, Need need, const Shape *shape);
Value pick_shaped(Builder *builder, Need need, const Shape *shape);

/* Applies a random form, a cast or a bitcast. */
void step_elementwise(Builder *builder);
void step_convert(Builder *builder);

#endif
