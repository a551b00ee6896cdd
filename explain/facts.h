/* What every form of the explanation says of a kernel. */
#ifndef EXPLAIN_FACTS_H
#define EXPLAIN_FACTS_H

#include "ir/schedule/schedule.h"

typedef ARRAY(int) Numbers;

typedef struct {
    int number;
    int64_t first_block, blocks;
    const char *schedule;
    Numbers lines; /* Of the source, in order. */
    int64_t bytes_moved;
} GroupFacts;

/* Its schedule, lines and bytes are those of all its groups. */
typedef struct {
    const Kernel *kernel;
    ARRAY(GroupFacts) groups;
    const char *schedule;
    Numbers lines;
    int64_t bytes_moved;
} KernelFacts;

KernelFacts kernel_facts(const Plan *plan, int number);

/* A refusal to fuse two groups, which may still share a launch. */
typedef struct {
    int groups[2], kernels[2];
    const char *reason;
} Boundary;

typedef ARRAY(Boundary) Boundaries;

Boundaries find_boundaries(const Plan *plan);

#endif
