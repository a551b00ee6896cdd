/* The integer arithmetic that planning keeps needing. */
#ifndef IR_SUPPORT_INTEGER_H
#define IR_SUPPORT_INTEGER_H

#include <stdbool.h>
#include <stdint.h>

static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t magnitude(int64_t a) { return a < 0 ? -a : a; }

/* These take a positive divisor. */
static inline int64_t floor_divide(int64_t a, int64_t divisor) { return a / divisor - (a % divisor < 0); }
static inline int64_t floor_modulo(int64_t a, int64_t divisor) { return a - floor_divide(a, divisor) * divisor; }
static inline int64_t ceiling_divide(int64_t a, int64_t divisor) { return floor_divide(a + divisor - 1, divisor); }
static inline int64_t round_up(int64_t a, int64_t divisor) { return ceiling_divide(a, divisor) * divisor; }

/* base + scale * value, wrapping as the GPU's arithmetic does. */
static inline int64_t wrapping_step(int64_t base, int64_t scale, int64_t value) {
    return (int64_t)((uint64_t)base + (uint64_t)scale * (uint64_t)value);
}

static inline int64_t common_divisor(int64_t a, int64_t b) {
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return magnitude(a);
}

static inline bool is_power_of_two(int64_t a) { return a > 0 && (a & (a - 1)) == 0; }

static inline int64_t power_of_two_at_least(int64_t a) {
    int64_t power = 1;
    while (power < a) power *= 2;
    return power;
}

/* The bits that it takes to count from 0 to below the limit. */
static inline int bits_below(int64_t limit) { return __builtin_ctzll((uint64_t)power_of_two_at_least(limit)); }

static inline int64_t power_of_two_at_most(int64_t a) { return larger(power_of_two_at_least(a + 1) / 2, 1); }

/* A set of axes or dimensions, one bit each. */
typedef uint32_t Mask;

static inline Mask bit(int position) { return (Mask)1 << position; }
static inline Mask first_bits(int count) { return (Mask)(((uint64_t)1 << count) - 1); }
static inline bool has_bit(Mask mask, int position) { return (mask >> position) & 1; }
static inline bool is_subset(Mask part, Mask whole) { return (part & ~whole) == 0; }

/* The set must not be empty. */
static inline int lowest_bit(Mask mask) { return __builtin_ctz(mask); }

/* The lowest member that is at least `from`, or -1. */
static inline int next_bit(Mask mask, int from) {
    Mask rest = mask & ~first_bits(from);
    return rest ? lowest_bit(rest) : -1;
}

#define FOR_EACH_BIT(position, mask) \
    for (int position = next_bit(mask, 0); (position) >= 0; (position) = next_bit(mask, (position) + 1))

#endif
