/* Running independent tasks side by side. */
#ifndef RUNTIME_SUPPORT_PARALLEL_H
#define RUNTIME_SUPPORT_PARALLEL_H

#include "ir/support/diagnostic.h"

typedef Status Task(void *state, int index, Diagnostic *diagnostic);

/* Runs tasks 0 to `count` - 1 on the caller's thread and on as many others as help and can be started. Once one has
 * failed no more are begun, and its error is the result. */
Status run_side_by_side(Task *task, void *state, int count, Diagnostic *diagnostic);

/* The cores that this thread may run on. */
int usable_cores(void);

#endif
