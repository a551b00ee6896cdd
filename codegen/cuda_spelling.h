/* How CUDA C spells types, constants and operations. In a pattern, $0, $1 and $2 stand for the operands. */
#ifndef CODEGEN_CUDA_SPELLING_H
#define CODEGEN_CUDA_SPELLING_H

#include "ir/kernel/kernel.h"

/* A function that generated code may call. Only those that it does call are written out. */
typedef struct {
    const char *name, *definition;
    int arch; /* The oldest that has its instructions. */
} Helper;

extern const Helper cuda_helpers[];
extern const int cuda_helper_count;

/* Narrow floats are kept as their bits, and vectors as whole words. */
const char *cuda_type(Type type, int lanes);

/* Patterns that give a value's bits as an unsigned integer of at least 32 bits, and that take them back. */
const char *cuda_to_bits(Type type);
const char *cuda_from_bits(Type type);

void cuda_constant(Text *text, Type type, Scalar value);

/* Gives NULL for an operation that the lowering should have expanded. */
const char *cuda_operation(Arena *arena, Op op, Type result, Type operand);

/* Writes the pattern with its operands in place. */
void cuda_fill(Text *text, const char *pattern, const char *const *operands);

#endif
