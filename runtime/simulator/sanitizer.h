/* The sanitizer: watches every access of a plan's kernels. It needs their blocks run one at a time, in order. */
#ifndef RUNTIME_SIMULATOR_SANITIZER_H
#define RUNTIME_SIMULATOR_SANITIZER_H

#include "runtime/simulator/machine.h"

typedef struct Sanitizer Sanitizer;

/* It goes on allocating from the arena while it watches. */
Sanitizer *make_sanitizer(Arena *arena, const Plan *plan, void *const *addresses);

/* Block 0 begins a new kernel. */
void sanitizer_begin_block(Sanitizer *sanitizer, int64_t number);
void sanitizer_pass_barrier(Sanitizer *sanitizer);

/* The access is within its array's reach. */
Status sanitizer_check_access(Sanitizer *sanitizer, const Access *access);

/* After the last kernel. */
Status sanitizer_check_results(Sanitizer *sanitizer, Diagnostic *diagnostic);

#endif
