/* How the two back ends spell types and operations.
 *
 * In a pattern, $0, $1 and $2 stand for the operands, $T for their type and $R for the result's. CUDA C also has $U for
 * their unsigned type. LLVM IR also has $S for their type as an intrinsic's name ends in it, and [brackets] around an
 * instruction that stands for its value. */
#ifndef CODEGEN_SPELLING_H
#define CODEGEN_SPELLING_H

#include "ir/kernel/kernel.h"

/* Both keep narrow floats as their bits. */
typedef struct {
    const char *cuda, *llvm;
    const char *cuda_register; /* The C type that carries it into PTX, */
    char constraint;           /* and that register's letter in both. */
} TypeSpelling;

extern const TypeSpelling type_spellings[TYPE_COUNT];

/* It has the two patterns, or one of the other ways. */
typedef struct {
    const char *cuda, *llvm;
    const char *math; /* The name in C of the function on doubles, which libdevice has too. */
    const char *ptx;  /* Instructions that leave in %0 the result for %1 and %2. */
} Spelling;

/* For an `apply` or a `pack`. It is NULL for an operation that the passes should have expanded. */
const Spelling *find_spelling(const Kernel *kernel, const Instruction *it);

#endif
