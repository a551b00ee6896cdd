/* What every form of the explanation says of a kernel. */
#ifndef EXPLAIN_FACTS_H
#define EXPLAIN_FACTS_H

#include "ir/schedule/schedule.h"

typedef ARRAY(int) Numbers;

typedef struct {
    const Kernel *kernel;
    const char *schedule;
    Numbers lines; /* Of the source, in order. */
    int64_t bytes_moved;
} KernelFacts;

KernelFacts kernel_facts(const Plan *plan, int number);

/* The place of a group in launch order. */
int group_number(const Plan *plan, const Group *group);

#endif
