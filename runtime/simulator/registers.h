/* The simulator's registers, and arithmetic on all the lanes of a warp at once. */
#ifndef RUNTIME_SIMULATOR_REGISTERS_H
#define RUNTIME_SIMULATOR_REGISTERS_H

#include "ir/kernel/kernel.h"

enum { WORD_BYTES = 4, WORD_BITS = 32, MAX_WORDS = VECTOR_BYTES / WORD_BYTES };

/* A word for each lane, as on a GPU. A narrower value is extended with zeros, and a wider one lies in consecutive
 * registers, low word first. */
typedef union {
    uint32_t words[WARP_SIZE];
    float floats[WARP_SIZE];
} Register;

#define FOR_EACH_LANE(lane) for (int lane = 0; (lane) < WARP_SIZE; (lane)++)

static inline int words_in(int bytes) { return (bytes + WORD_BYTES - 1) / WORD_BYTES; }

static inline Scalar read_lane(const Register *value, Type type, int lane) {
    return value->words[lane] | (type_size(type) > WORD_BYTES ? (Scalar)value[1].words[lane] << WORD_BITS : 0);
}

static inline void write_lane(Register *value, Type type, int lane, Scalar element) {
    value->words[lane] = (uint32_t)element;
    if (type_size(type) > WORD_BYTES) value[1].words[lane] = (uint32_t)(element >> WORD_BITS);
}

/* Does what scalar_apply does, but for the bits of a NaN, in every lane. No operand is the result, and those
 * that the operation lacks repeat the first. */
typedef void Routine(Register *restrict result, const Register *first, const Register *second, const Register *third);

/* Only the common operations have a routine. For the rest this gives NULL. */
Routine *find_routine(Op op, Type result, Type operand);

#endif
