/* Arithmetic on single elements: what every operation and conversion means, exactly. */
#ifndef IR_SCALAR_SCALAR_H
#define IR_SCALAR_SCALAR_H

#include <float.h>

#include "ir/scalar/op.h"
#include "ir/support/text.h"

/* An element's bits as they lie in memory, extended with zeros. Its type is kept beside it. */
typedef uint64_t Scalar;

/* How a narrow float is encoded. The last four fields are encodings without a sign. */
typedef struct {
    int fraction_bits, bias;
    Scalar largest, overflow, infinity, nan;
} FloatFormat;

extern const FloatFormat float_formats[TYPE_COUNT];

Scalar scalar_load(Type type, const void *memory);
void scalar_store(Type type, void *memory, Scalar value);

/* These convert as the language's casts do: they round once, saturate or wrap. */
Scalar scalar_from_double(Type type, double value);
Scalar scalar_from_integer(Type type, int64_t value);
double scalar_to_double(Type type, Scalar value);
int64_t scalar_to_integer(Type type, Scalar value);
Scalar scalar_convert(Type to, Type from, Scalar value);

/* Computes in double or in 64-bit integers, and rounds or wraps to `result`. `operand` is the type that the operation
 * works in (see op_typed_operand). */
Scalar scalar_apply(Op op, Type result, Type operand, const Scalar *operands);

/* Where a reduction of `type` starts: 0, 1, or the lowest or highest value. */
Scalar reducer_identity(Reducer reducer, Type type);

/* The greatest finite f32 or f64. */
static inline double largest_float(Type type) { return type == TKC_F32 ? FLT_MAX : DBL_MAX; }

/* The shortest decimal that reads back as the same value, in any locale: 3, 0.1, 2.0, -0.0, inf, nan, True. */
void scalar_print(Text *text, Type type, Scalar value);

#endif
