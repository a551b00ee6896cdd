/* What each operation means. Floats are computed in double, which has more than twice the digits of f32, so that
 * + - * / and sqrt are still correctly rounded after the second rounding. Integers are computed in 64 bits. */
#include <assert.h>
#include <float.h>
#include <math.h>

#include "ir/scalar/scalar.h"
#include "ir/support/integer.h"

/* ---- Floats ---- */

static double rounded(Type type, double value) { return type == TKC_F32 ? (float)value : value; }
static double flushed(double value) { return fabs(value) < FLT_MIN ? copysign(0, value) : value; }

static double float_minimum(double a, double b) { return isnan(a) || a < b || (a == b && signbit(a)) ? a : b; }
static double float_maximum(double a, double b) { return isnan(a) || a > b || (a == b && signbit(b)) ? a : b; }

/* Whether a truncating division went up, so that rounding down takes one more step. */
static bool went_up(double remainder, double divisor) { return remainder != 0 && (remainder < 0) != (divisor < 0); }

static double float_modulo(double a, double b) {
    double remainder = fmod(a, b);
    if (remainder == 0) return copysign(0, b);
    return went_up(remainder, b) ? remainder + b : remainder;
}

/* floor(a / b) is wrong when the quotient rounds up to a whole number, as in 1 // 0.1. Taking the exact remainder away
 * first leaves a quotient that is whole but for rounding. Each step rounds to `type`, as NumPy's do. */
static double float_floor_divide(Type type, double a, double b) {
    if (b == 0) return a / b;
    double remainder = fmod(a, b);
    double quotient = rounded(type, rounded(type, a - remainder) / b);
    if (went_up(remainder, b)) quotient = rounded(type, quotient - 1);
    if (quotient == 0) return copysign(0, a / b);
    double whole = floor(quotient);
    return quotient - whole > 0.5 ? whole + 1 : whole;
}

static double apply_to_floats(Op op, Type type, double a, double b, double c) {
    switch (op) {
    case OP_NEGATE: return -a;
    case OP_ADD: return a + b;
    case OP_SUBTRACT: return a - b;
    case OP_MULTIPLY: return a * b;
    case OP_DIVIDE:
    case OP_FAST_DIVIDE: return a / b;
    case OP_FLOOR_DIVIDE: return float_floor_divide(type, a, b);
    case OP_MODULO: return float_modulo(a, b);
    case OP_REMAINDER: return fmod(a, b);
    case OP_POW: return a == 1 || b == 0 ? 1 : pow(a, b); /* glibc makes an exception of a signalling NaN. */
    case OP_FMA: return type == TKC_F32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
    case OP_LESS: return a < b;
    case OP_LESS_EQUAL: return a <= b;
    case OP_EQUAL: return a == b;
    case OP_NOT_EQUAL: return a != b;
    case OP_MINIMUM: return float_minimum(a, b);
    case OP_MAXIMUM: return float_maximum(a, b);
    case OP_MINIMUM_NUMBER: return isnan(a) ? b : isnan(b) ? a : float_minimum(a, b);
    case OP_MAXIMUM_NUMBER: return isnan(a) ? b : isnan(b) ? a : float_maximum(a, b);
    case OP_ABS: return fabs(a);
    case OP_COPYSIGN: return copysign(a, b);
    case OP_FLOOR: return floor(a);
    case OP_CEIL: return ceil(a);
    case OP_TRUNC: return trunc(a);
    case OP_ROUND: return rint(a);
    case OP_SQRT: return sqrt(a);
    case OP_RSQRT: return 1 / sqrt(a);
    case OP_EXP: return exp(a);
    case OP_EXP2: return exp2(a);
    case OP_EXPM1: return expm1(a);
    case OP_LOG: return log(a);
    case OP_LOG2: return log2(a);
    case OP_LOG10: return log10(a);
    case OP_LOG1P: return log1p(a);
    case OP_SIN: return sin(a);
    case OP_COS: return cos(a);
    case OP_TAN: return tan(a);
    case OP_ASIN: return asin(a);
    case OP_ACOS: return acos(a);
    case OP_ATAN: return atan(a);
    case OP_ATAN2: return atan2(a, b);
    case OP_SINH: return sinh(a);
    case OP_COSH: return cosh(a);
    case OP_TANH: return tanh(a);
    case OP_ASINH: return asinh(a);
    case OP_ACOSH: return acosh(a);
    case OP_ATANH: return atanh(a);
    case OP_ERF: return erf(a);
    case OP_ERFC: return erfc(a);
    case OP_FAST_RECIPROCAL: return flushed(1 / flushed(a));
    case OP_FAST_SQRT: return sqrt(flushed(a));
    case OP_FAST_RSQRT: return 1 / sqrt(flushed(a));
    case OP_FAST_EXP2: return flushed(exp2(flushed(a)));
    default: assert(!"the operation does not take floats"); return NAN;
    }
}

/* ---- Integers and bool ---- */

static int64_t negated(int64_t a) { return (int64_t)(0 - (uint64_t)a); }

/* C leaves these undefined for a divisor of 0, and for the lowest value over -1. */
static int64_t integer_quotient(int64_t a, int64_t b) { return b == 0 ? 0 : b == -1 ? negated(a) : a / b; }
static int64_t integer_remainder(int64_t a, int64_t b) { return b == 0 || b == -1 ? 0 : a % b; }

static bool integer_went_up(int64_t a, int64_t b) { return integer_remainder(a, b) != 0 && (a < 0) != (b < 0); }

static int64_t integer_power(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    uint64_t power = 1, square = (uint64_t)base;
    for (uint64_t rest = (uint64_t)exponent; rest; rest >>= 1, square *= square)
        if (rest & 1) power *= square;
    return (int64_t)power;
}

static int64_t high_product(Type type, int64_t a, int64_t b) {
    if (type == TKC_I64) return (int64_t)((__uint128_t)(uint64_t)a * (uint64_t)b >> 64);
    return (int64_t)((uint64_t)(uint32_t)a * (uint32_t)b >> 32);
}

static bool shifts_all_out(Type type, int64_t count) { return count < 0 || count >= (int64_t)8 * type_size(type); }

static int64_t apply_to_integers(Op op, Type type, int64_t a, int64_t b) {
    switch (op) {
    case OP_NEGATE: return negated(a);
    case OP_ADD: return (int64_t)((uint64_t)a + (uint64_t)b);
    case OP_SUBTRACT: return (int64_t)((uint64_t)a - (uint64_t)b);
    case OP_MULTIPLY: return (int64_t)((uint64_t)a * (uint64_t)b);
    case OP_MULTIPLY_HIGH: return high_product(type, a, b);
    case OP_FLOOR_DIVIDE: return integer_quotient(a, b) - integer_went_up(a, b);
    case OP_MODULO: return integer_remainder(a, b) + (integer_went_up(a, b) ? b : 0);
    case OP_QUOTIENT: return integer_quotient(a, b);
    case OP_REMAINDER: return integer_remainder(a, b);
    case OP_POW: return integer_power(a, b);
    case OP_LESS: return a < b;
    case OP_LESS_EQUAL: return a <= b;
    case OP_EQUAL: return a == b;
    case OP_NOT_EQUAL: return a != b;
    case OP_NOT: return type == TKC_BOOL ? !a : ~a;
    case OP_AND: return a & b;
    case OP_OR: return a | b;
    case OP_XOR: return a ^ b;
    case OP_SHIFT_LEFT: return shifts_all_out(type, b) ? 0 : (int64_t)((uint64_t)a << b);
    case OP_SHIFT_RIGHT: return a >> (shifts_all_out(type, b) ? 63 : b);
    case OP_MINIMUM: return smaller(a, b);
    case OP_MAXIMUM: return larger(a, b);
    case OP_ABS: return a < 0 ? negated(a) : a;
    default: assert(!"the operation does not take integers"); return 0;
    }
}

Scalar scalar_apply(Op op, Type result, Type operand, const Scalar *operands) {
    if (op == OP_CAST) return scalar_convert(result, operand, operands[0]);
    if (op == OP_BITCAST) return operands[0];
    if (op == OP_WHERE) return operands[0] ? operands[1] : operands[2];
    int arity = op_table[op].arity;
    if (is_float(operand)) {
        double a = scalar_to_double(operand, operands[0]);
        double b = arity > 1 ? scalar_to_double(operand, operands[1]) : 0;
        double c = arity > 2 ? scalar_to_double(operand, operands[2]) : 0;
        return scalar_from_double(result, apply_to_floats(op, operand, a, b, c));
    }
    int64_t a = scalar_to_integer(operand, operands[0]);
    int64_t b = arity > 1 ? scalar_to_integer(operand, operands[1]) : 0;
    return scalar_from_integer(result, apply_to_integers(op, operand, a, b));
}
