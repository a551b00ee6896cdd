/* Putting a plan's tables and kernels on the device, where equal ones are shared among all the context's plans. */
#ifndef RUNTIME_CACHE_LOAD_H
#define RUNTIME_CACHE_LOAD_H

#include "runtime/cache/plans.h"

/* Fills in the plan's `loaded` and `held`, under the guard of its arena. It may hold some residents after an error. */
Status load_plan(tkc_context *context, tkc_backend backend, CachedPlan *plan, Diagnostic *diagnostic);

/* Only a loaded kernel can tell whether the GPU has room for its cluster. If it has none, `refused` gets the size. */
Status check_clusters(Device *device, const CachedPlan *plan, Diagnostic *diagnostic, int *refused);

/* Gives back what load_plan took. */
void unload_plan(Residents *residents, CachedPlan *plan);

#endif
