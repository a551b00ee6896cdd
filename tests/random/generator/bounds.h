/* Error bounds, element by element.
 *
 * Most values are exact. One that a correct device may get differently from the reference has a radius: an f64 tensor
 * of its shape that says by how much. Radii are written in .tk, beside the graph under test, and the reference
 * evaluator computes them from the same data. So a bound is a few units in the last place where the data allow, it
 * grows where they cancel, and it is infinite where nothing can be said, as near a pole or the edge of overflow. A NaN
 * or an infinity with a finite radius must be matched. Nothing that jumps is ever given an inexact operand.
 *
 * Each function here gives the name of a radius. */
#ifndef TESTS_RANDOM_GENERATOR_BOUNDS_H
#define TESTS_RANDOM_GENERATOR_BOUNDS_H

#include "tests/random/generator/forms.h"

extern const char bounds_library[];

/* Zeros for an exact value. */
const char *radius_of(Builder *builder, const Value *value);

/* These give NULL if the result is exact. `working` is the type that the operands are converted to. */
const char *bound_form(Builder *builder, const Form *form, const Value *operands, Type working, Type result);

/* `arguments` are those of the reduction after its operand, and `count` is its terms. */
const char *bound_sum(Builder *builder, const Value *terms, const char *arguments, int64_t count);
const char *bound_mean(Builder *builder, const Value *terms, const char *arguments, int64_t count);
const char *bound_running_sum(Builder *builder, const Value *terms, const char *arguments, int64_t count);

/* `pattern` is the call, with $0 for `x` and $1 for `values`. */
const char *bound_scatter_add(Builder *builder, const char *pattern, const Value *x, const Value *values, Type type);

const char *bound_normal(Builder *builder, const char *call);

/* For a product that is far from overflow and underflow, of exact factors. */
const char *bound_product(Builder *builder, const char *product, Type type, int64_t count);

/* For a library function that should be about as accurate as its plain spelling. */
const char *bound_like(Builder *builder, const char *call, const Value *spelled);

#endif
