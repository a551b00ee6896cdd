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
} Target;

/* A typical GPU of the architecture. A device overwrites what it can measure. */
Target target_for_arch(int arch);

#endif
