/* Expansion: the operations that no GPU has, written in those that it does, so that a back end only has to spell.
 * Afterwards there is no floor_divide, modulo or integer pow. A cast goes between two computed types, or between a
 * narrow type and its computed one, and only an f32 on its way to a 32-bit integer may be a NaN. */
#include "passes/emit/builder.h"

static ValueId number_like(Builder *builder, ValueId like, double value) {
    return emit_number(builder, type_of(builder, like), value);
}

/* ---- Division that rounds down ---- */

/* Whether truncation rounded up: something is left over, and its sign is not the divisor's. */
static ValueId rounded_up(Builder *builder, ValueId remainder, ValueId divisor) {
    ValueId zero = number_like(builder, divisor, 0);
    ValueId is_left = BINARY(NOT_EQUAL, remainder, zero);
    ValueId is_negative = BINARY(LESS, remainder, zero);
    return BINARY(AND, is_left, BINARY(NOT_EQUAL, is_negative, BINARY(LESS, divisor, zero)));
}

/* The hardware's quotient is undefined for a divisor of 0, and for -1 under the lowest integer. */
static ValueId divide_integers(Builder *builder, Op op, ValueId a, ValueId b) {
    Type type = type_of(builder, a);
    ValueId zero = emit_integer(builder, type, 0);
    ValueId is_special = BINARY(EQUAL, b, zero);
    if (type_table[type].is_signed)
        is_special = BINARY(OR, is_special, BINARY(EQUAL, b, emit_integer(builder, type, -1)));
    ValueId divisor = WHERE(is_special, emit_integer(builder, type, 1), b);
    ValueId remainder = BINARY(REMAINDER, a, divisor);
    ValueId is_over =
        type_table[type].is_signed ? rounded_up(builder, remainder, divisor) : emit_constant(builder, TKC_BOOL, 0);
    if (op == OP_MODULO) return BINARY(ADD, remainder, WHERE(is_over, divisor, zero));
    ValueId truncated = BINARY(QUOTIENT, a, divisor);
    ValueId quotient = BINARY(SUBTRACT, truncated, emit_cast(builder, type, is_over));
    return WHERE(is_special, BINARY(MULTIPLY, a, b), quotient); /* a // 0 is 0, and a // -1 is -a. */
}

/* A size is known when the kernel is launched, so the host can turn its division into a product. A negative number
 * is complemented on the way in and out, which rounds it down. */
static ValueId divide_by_size(Builder *builder, Op op, ValueId a, ValueId b, int64_t size) {
    Type type = type_of(builder, a);
    ValueId wide = emit_cast(builder, type == TKC_U32 ? TKC_I64 : type, a);
    ValueId sign = BINARY(SHIFT_RIGHT, wide, number_like(builder, wide, 8 * type_size(type_of(builder, wide)) - 1));
    ValueId positive = emit_cast(builder, type == TKC_I32 ? TKC_U32 : TKC_I64, BINARY(XOR, wide, sign));
    ValueId rounded = emit_cast(builder, type, emit_division(builder, 0, positive, size).quotient);
    ValueId quotient = BINARY(XOR, rounded, emit_cast(builder, type, sign));
    return op == OP_MODULO ? BINARY(SUBTRACT, a, BINARY(MULTIPLY, quotient, b)) : quotient;
}

static ValueId float_modulo(Builder *builder, ValueId a, ValueId b) {
    ValueId zero = number_like(builder, a, 0);
    ValueId remainder = BINARY(REMAINDER, a, b);
    ValueId is_over = rounded_up(builder, remainder, b);
    ValueId result = WHERE(is_over, BINARY(ADD, remainder, b), remainder);
    ValueId is_exact = BINARY(EQUAL, remainder, zero);
    return WHERE(is_exact, BINARY(COPYSIGN, zero, b), result);
}

/* floor(a / b) would be wrong where the division rounds up to an integer, so the remainder is taken out first. */
static ValueId float_floor_divide(Builder *builder, ValueId a, ValueId b) {
    ValueId zero = number_like(builder, a, 0);
    ValueId plain = BINARY(DIVIDE, a, b);
    ValueId remainder = BINARY(REMAINDER, a, b);
    ValueId near = BINARY(DIVIDE, BINARY(SUBTRACT, a, remainder), b);
    near = BINARY(SUBTRACT, near, emit_cast(builder, type_of(builder, a), rounded_up(builder, remainder, b)));
    ValueId below = UNARY(FLOOR, near);
    ValueId gap = BINARY(SUBTRACT, near, below);
    ValueId whole =
        BINARY(ADD, below, emit_cast(builder, type_of(builder, a), BINARY(LESS, number_like(builder, a, 0.5), gap)));
    ValueId is_zero = BINARY(EQUAL, near, zero);
    whole = WHERE(is_zero, BINARY(COPYSIGN, zero, plain), whole);
    return WHERE(BINARY(EQUAL, b, zero), plain, whole);
}

static ValueId divide_rounding_down(Builder *builder, Op op, ValueId a, ValueId b) {
    if (is_float(type_of(builder, a))) return (op == OP_MODULO ? float_modulo : float_floor_divide)(builder, a, b);
    const Argument *size = size_behind(builder, b);
    int64_t divisor = size ? scalar_to_integer(size->type, size->planned) : 0;
    return divisor > 1 ? divide_by_size(builder, op, a, b, divisor) : divide_integers(builder, op, a, b);
}

/* ---- Powers of integers ---- */

/* Squares and multiplies. With a constant exponent, all but a few steps fold away. */
static ValueId integer_power(Builder *builder, ValueId base, ValueId exponent) {
    Type type = type_of(builder, base);
    ValueId zero = emit_integer(builder, type, 0);
    ValueId one = emit_integer(builder, type, 1);
    ValueId result = one;
    ValueId square = base;
    for (int place = 0; place < 8 * type_size(type); place++) {
        ValueId digit = BINARY(AND, exponent, emit_constant(builder, type, (Scalar)1 << place));
        result = BINARY(MULTIPLY, result, WHERE(BINARY(NOT_EQUAL, digit, zero), square, one));
        square = BINARY(MULTIPLY, square, square);
    }
    ValueId is_negative = BINARY(LESS, exponent, zero);
    return WHERE(BINARY(AND, is_negative, BINARY(NOT_EQUAL, UNARY(ABS, base), one)), zero, result);
}

/* ---- Casts ---- */

/* An f32 next to the value whose last bit is set if anything was lost, so that narrowing it rounds as if only once. */
static ValueId round_to_odd(Builder *builder, ValueId value) {
    ValueId nearest = emit_cast(builder, TKC_F32, value);
    ValueId back = emit_cast(builder, type_of(builder, value), nearest);
    ValueId is_above = BINARY(LESS, value, back);
    ValueId is_inexact = BINARY(OR, is_above, BINARY(LESS, back, value));
    ValueId is_positive = BINARY(LESS, number_like(builder, value, 0), value);
    ValueId went_outwards = BINARY(AND, is_inexact, BINARY(EQUAL, is_above, is_positive));
    ValueId bits = emit_bitcast(builder, TKC_U32, nearest);
    ValueId truncated = BINARY(SUBTRACT, bits, emit_cast(builder, TKC_U32, went_outwards));
    return emit_bitcast(builder, TKC_F32, BINARY(OR, truncated, emit_cast(builder, TKC_U32, is_inexact)));
}

static ValueId float_to_integer(Builder *builder, Type to, ValueId value) {
    Type wide = computed_type(to);
    if (type_of(builder, value) == TKC_F64 || wide == TKC_I64) {
        ValueId is_number = BINARY(EQUAL, value, value);
        value = WHERE(is_number, value, number_like(builder, value, 0));
    }
    ValueId integer = emit_cast(builder, wide, value);
    if (!is_narrow(to)) return integer;
    int bits = 8 * type_size(to) - type_table[to].is_signed;
    integer = BINARY(MINIMUM, integer, emit_integer(builder, wide, (1 << bits) - 1));
    integer = BINARY(MAXIMUM, integer, emit_integer(builder, wide, type_table[to].is_signed ? -(1 << bits) : 0));
    return emit_cast(builder, to, integer);
}

static ValueId convert(Builder *builder, Type to, ValueId value) {
    Type from = type_of(builder, value);
    if (from == to) return value;
    value = emit_cast(builder, computed_type(from), value);
    if (is_float(from) && is_integer(to)) return float_to_integer(builder, to, value);
    bool fits_f32 = type_size(from) < 4 || from == TKC_F32;
    if (is_float(to) && is_narrow(to) && !fits_f32) value = round_to_odd(builder, value);
    return emit_cast(builder, to, emit_cast(builder, computed_type(to), value));
}

ValueId emit_expanded(Builder *builder, Op op, Type type, const ValueId *operands) {
    if (op == OP_CAST) return convert(builder, type, operands[0]);
    if (op == OP_FLOOR_DIVIDE || op == OP_MODULO) return divide_rounding_down(builder, op, operands[0], operands[1]);
    if (op == OP_POW && is_integer(type)) return integer_power(builder, operands[0], operands[1]);
    return emit_apply(builder, op, type, operands);
}
