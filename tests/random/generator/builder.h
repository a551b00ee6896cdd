/* Writes a trial's source, a value at a time. */
#ifndef TESTS_RANDOM_GENERATOR_BUILDER_H
#define TESTS_RANDOM_GENERATOR_BUILDER_H

#include "tests/random/trial.h"

typedef struct {
    const char *name; /* Or the text of a literal. */
    Type type;
    Shape shape;
    const char *radius; /* The name of its error bound, or NULL if it is exact. */
    bool is_literal;
    bool may_be_product; /* An addition may fuse with it, and so see it unrounded. */
} Value;

typedef struct {
    Arena *arena;
    Dice dice;
    Trial trial;
    bool may_narrow;   /* Whether the graph may convert to a narrow float. */
    bool may_be_cheap; /* Whether the compiler may use the cheaper forms of operations. */
    int64_t most_elements;
    Mask favoured_axes; /* Most reductions are over these, if there are any and the operand has them. */
    bool has_rows;      /* Most tensors lie as `rows` says. */
    Rows rows;
    Text signature, body, results, returned;
    Text bounds_body, bounds_results, bounds_returned;
    ARRAY(Value) values;
    Value wanted; /* If it has a name, it is to be a result as well as the last value. */
} Builder;

Builder start_building(Arena *arena, uint64_t seed, tkc_math math, bool may_narrow);
Trial finish_building(Builder *builder);

#define FORMAT(builder, ...) arena_format((builder)->arena, __VA_ARGS__)

/* The pattern with $0, $1 and $2 replaced. */
const char *substitute(Builder *builder, const char *pattern, const char *const *names);

Tensor lay_out(Builder *builder, Type type, const Shape *shape, bool is_written);

Value add_parameter(Builder *builder, Tensor tensor, Data data);

/* Gives the expression a name, and makes it a choice for later operands. */
Value define(Builder *builder, Value value, const char *expression);

/* Adds to the graph of bounds, which sees every value and every earlier bound. It gives the name. */
const char *define_bound(Builder *builder, const char *expression);

/* `declaration` is the result in the signature, or NULL for a plain one. `value` is what the tensor will hold, and
 * `returned` is that value before any conversion that the declaration makes. */
void add_result(Builder *builder, const char *declaration, const Value *returned, const Value *value, Tensor tensor);

#endif
