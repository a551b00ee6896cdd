/* Elements in memory, and conversions between their types. A double holds every float exactly and an int64_t every
 * integer, so each conversion widens to one of the two and then rounds, saturates or wraps once. */
#include "ir/scalar/scalar.h"

#include <math.h>
#include <string.h>

#include "ir/support/integer.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an element is the low bytes of its Scalar");

/* Each width is spelled out because a copy of a constant size is one move. */
void scalar_store(Type type, void *memory, Scalar value) {
    switch (type_size(type)) {
    case 1: memcpy(memory, &value, 1); break;
    case 2: memcpy(memory, &value, 2); break;
    case 4: memcpy(memory, &value, 4); break;
    default: memcpy(memory, &value, 8); break;
    }
}

Scalar scalar_load(Type type, const void *memory) {
    uint16_t half;
    uint32_t word;
    uint64_t whole;
    switch (type_size(type)) {
    case 1: return *(const uint8_t *)memory;
    case 2: memcpy(&half, memory, sizeof half); return half;
    case 4: memcpy(&word, memory, sizeof word); return word;
    default: memcpy(&whole, memory, sizeof whole); return whole;
    }
}

static Scalar sign_bit(Type type) { return (Scalar)1 << (8 * type_size(type) - 1); }
static Scalar all_bits(Type type) { return 2 * sign_bit(type) - 1; }

/* ---- Narrow floats ---- */

typedef union {
    double value;
    uint64_t bits;
} Double;

typedef union {
    float value;
    uint32_t bits;
} Single;

enum { DOUBLE_FRACTION_BITS = 52, DOUBLE_BIAS = 1023 };

const FloatFormat float_formats[TYPE_COUNT] = {
    [TKC_F8E4M3] = {3, 7, .largest = 0x7e, .overflow = 0x7e, .nan = 0x7f}, /* It has no infinity. */
    [TKC_F8E5M2] = {2, 15, .largest = 0x7b, .overflow = 0x7b, .infinity = 0x7c, .nan = 0x7e},
    [TKC_F16] = {10, 15, .largest = 0x7bff, .overflow = 0x7c00, .infinity = 0x7c00, .nan = 0x7e00},
    [TKC_BF16] = {7, 127, .largest = 0x7f7f, .overflow = 0x7f80, .infinity = 0x7f80, .nan = 0x7fc0},
};

static double power_of_two(int exponent) {
    return (Double){.bits = (uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_FRACTION_BITS}.value;
}

static double decode_magnitude(const FloatFormat *format, Scalar bits) {
    if (bits > format->largest) return bits == format->infinity ? INFINITY : NAN;
    /* A subnormal number has the exponent of the least normal one, and no leading 1. */
    int exponent = (int)larger((int64_t)(bits >> format->fraction_bits), 1);
    int significand = (int)bits - ((exponent - 1) << format->fraction_bits);
    return significand * power_of_two(exponent - format->bias - format->fraction_bits);
}

static Scalar encode_magnitude(const FloatFormat *format, double value) {
    if (isnan(value)) return format->nan;
    int exponent = (int)((Double){value}.bits >> DOUBLE_FRACTION_BITS) - DOUBLE_BIAS;
    if (exponent > format->bias + 1) return format->overflow;
    exponent = (int)larger(exponent, 1 - format->bias);
    /* Adding 2^52 rounds to a whole number, ties to even. If that carries, the carry belongs in the exponent. */
    double significand = value * power_of_two(format->fraction_bits - exponent) + 0x1p52 - 0x1p52;
    Scalar bits = ((Scalar)(exponent + format->bias - 1) << format->fraction_bits) + (uint32_t)significand;
    return bits > format->largest ? format->overflow : bits;
}

/* Cuts an integer to fit a double, and sets the last bit kept if anything was lost. The result lies on the same side
 * of every tie of a shorter float, so rounding it again is as good as rounding the integer. */
static double round_to_odd(int64_t value) {
    const uint64_t lost = 0x7ff;
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    if (size >> (DOUBLE_FRACTION_BITS + 1) && size & lost) size = (size & ~lost) | (lost + 1);
    return value < 0 ? -(double)size : (double)size;
}

/* ---- Conversions ---- */

static int64_t highest_integer(Type type) {
    return (int64_t)(type_table[type].is_signed ? sign_bit(type) - 1 : all_bits(type));
}

static int64_t saturate(Type type, double value) {
    int64_t highest = highest_integer(type), lowest = type_table[type].is_signed ? -highest - 1 : 0;
    if (isnan(value)) return 0;
    if (value <= (double)lowest) return lowest;
    return value >= (double)highest ? highest : (int64_t)value;
}

Scalar scalar_from_double(Type type, double value) {
    if (type == TKC_F32) return (Single){(float)value}.bits;
    if (type == TKC_F64) return (Double){value}.bits;
    if (type == TKC_BOOL) return value != 0;
    if (is_integer(type)) return (Scalar)saturate(type, value) & all_bits(type);
    return (signbit(value) ? sign_bit(type) : 0) | encode_magnitude(&float_formats[type], fabs(value));
}

Scalar scalar_from_integer(Type type, int64_t value) {
    if (type == TKC_BOOL) return value != 0;
    if (is_integer(type)) return (Scalar)value & all_bits(type);
    return scalar_from_double(type, type == TKC_F64 ? (double)value : round_to_odd(value));
}

static int64_t extend(Type type, Scalar value) {
    Scalar sign = type_table[type].is_signed ? sign_bit(type) : 0;
    return (int64_t)((value ^ sign) - sign);
}

double scalar_to_double(Type type, Scalar value) {
    if (type == TKC_F32) return (Single){.bits = (uint32_t)value}.value;
    if (type == TKC_F64) return (Double){.bits = value}.value;
    if (!is_float(type)) return (double)extend(type, value);
    Double wide = {decode_magnitude(&float_formats[type], value & ~sign_bit(type))};
    wide.bits |= value >> (8 * type_size(type) - 1) << 63;
    return wide.value;
}

int64_t scalar_to_integer(Type type, Scalar value) {
    return is_float(type) ? saturate(TKC_I64, scalar_to_double(type, value)) : extend(type, value);
}

Scalar scalar_convert(Type to, Type from, Scalar value) {
    if (to == from) return value;
    if (is_float(from)) return scalar_from_double(to, scalar_to_double(from, value));
    return scalar_from_integer(to, extend(from, value));
}

Scalar reducer_identity(Reducer reducer, Type type) {
    Op merge = reducer_table[reducer].merge;
    if (merge == OP_ADD || merge == OP_MULTIPLY) return scalar_from_integer(type, merge == OP_MULTIPLY);
    if (type == TKC_BOOL) return merge == OP_MINIMUM;
    return scalar_from_double(type, merge == OP_MINIMUM ? INFINITY : -INFINITY);
}
