/* The plans that a graph remembers, by the layout of their tensors. Any thread may call these. */
#ifndef RUNTIME_CACHE_PLANS_H
#define RUNTIME_CACHE_PLANS_H

#include <pthread.h>

#include "runtime/cache/residents.h"
#include "runtime/tensors/precedent.h"

/* Past either bound, the plans used longest ago are forgotten. */
enum { CACHE_PLANS = 256, CACHE_BYTES = 128 << 20 };

/* It never changes once it is in a cache, apart from `is_captured` and what the cache's lock guards. */
typedef struct CachedPlan {
    Arena arena;
    Plan plan;
    Loaded loaded;

    /* The resident of each kernel and then of each buffer, or NULL. A plan that has been captured never lets go of
     * them, because there is no knowing when a CUDA graph has been replayed for the last time. */
    Resident **held;
    int held_count;
    atomic_bool is_captured;

    /* Under the lock. The cache is one of the users while the plan is in it. */
    int users;
    struct CachedPlan *older;

    /* The key. */
    uint64_t hash;
    Precedent precedents[];
} CachedPlan;

typedef struct {
    pthread_mutex_t lock;
    CachedPlan *newest;
    Residents *residents;
} PlanCache;

void cache_open(PlanCache *cache, Residents *residents);
void cache_close(PlanCache *cache);

/* An empty plan with room for the call's key and one user, which is in no cache. */
Status cached_plan_create(const Call *call, Diagnostic *diagnostic, CachedPlan **plan);

/* call_fits or call_repeats. */
typedef bool Match(const Call *call, const Precedent *precedents);

/* The call's plan, with one more user, or NULL. */
CachedPlan *cache_find(PlanCache *cache, const Call *call, Match *matches);

/* Remembers the plan, unless another thread has meanwhile added one for the call. */
void cache_add(PlanCache *cache, const Call *call, CachedPlan *plan);

/* The last user to let go of a plan frees it. */
void cache_release(PlanCache *cache, CachedPlan *plan);

int cache_count(PlanCache *cache);

#endif
