/* Seeded random choices, the same on every machine. C leaves the order of a call's arguments open, so no expression
 * may roll twice. */
#ifndef TESTS_RANDOM_DICE_H
#define TESTS_RANDOM_DICE_H

#include "ir/support/arena.h"

typedef struct {
    uint64_t state;
} Dice;

/* SplitMix64, by Steele, Lea and Flood. */
static inline uint64_t roll_bits(Dice *dice) {
    uint64_t bits = dice->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* From 0 to below `count`. */
static inline int roll(Dice *dice, int64_t count) { return (int)(roll_bits(dice) % (uint64_t)count); }
static inline bool chance(Dice *dice, int percent) { return roll(dice, 100) < percent; }
static inline double roll_fraction(Dice *dice) { return (double)(roll_bits(dice) >> 11) * 0x1p-53; }

#define ONE_OF(dice, table) ((table)[roll(dice, COUNT_OF(table))])

static inline void roll_permutation(Dice *dice, int *order, int count) {
    for (int i = 0; i < count; i++) {
        int other = roll(dice, i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
}

#endif
