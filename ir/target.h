/* What the passes know of a GPU. */
#ifndef IR_TARGET_H
#define IR_TARGET_H

#include <stdint.h>

typedef struct {
    int arch; /* 90 for sm_90. */
    int multiprocessors;
    int threads_per_multiprocessor;
    double bytes_per_second;        /* To and from memory. */
    double instructions_per_second; /* Counting each thread's. */
    int register_bytes;             /* Of one multiprocessor. */
    int shared_bytes;               /* The most that one block may have, which is about what a multiprocessor has. */
    int largest_cluster;            /* In blocks. It is 1 where there are no clusters. */
} Target;

/* A typical GPU of the architecture. A device overwrites what it can measure. */
Target target_for_arch(int arch);

/* Those that it runs at once. */
static inline int64_t target_threads(const Target *target) {
    return (int64_t)target->multiprocessors * target->threads_per_multiprocessor;
}

/* The most elements that wait in one block's registers. Several blocks must fit, so that some load while others add. */
static inline int64_t longest_held_row(const Target *target) { return target->register_bytes / 32; }

#endif
