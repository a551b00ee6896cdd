/* The sanitizer: watches every access of a plan's kernels. It needs their clusters run one at a time, in order. */
#ifndef RUNTIME_SIMULATOR_SANITIZER_H
#define RUNTIME_SIMULATOR_SANITIZER_H

#include "runtime/simulator/machine.h"

typedef struct Sanitizer Sanitizer;

/* It goes on allocating from the arena while it watches. */
Sanitizer *make_sanitizer(Arena *arena, const Plan *plan, void *const *addresses);

/* Cluster 0 begins a new kernel. */
void sanitizer_begin_cluster(Sanitizer *sanitizer, const Cluster *cluster);
void sanitizer_pass_barrier(Sanitizer *sanitizer, const Block *block);
void sanitizer_release(Sanitizer *sanitizer, const Block *block);
void sanitizer_pass_await(Sanitizer *sanitizer);
Status sanitizer_end_block(Sanitizer *sanitizer, const Block *block);

/* The access is within its array's reach. */
Status sanitizer_check_access(Sanitizer *sanitizer, const Access *access);

/* Both halves of the copy have been checked. They go on until their threads drain them. */
void sanitizer_start_copy(Sanitizer *sanitizer, const Access *source, const Access *target);
Status sanitizer_drain(Sanitizer *sanitizer, const Warp *warp);

/* After the last kernel. */
Status sanitizer_check_results(Sanitizer *sanitizer, Diagnostic *diagnostic);

#endif
