/* A graph's plans are a list in order of last use, so that a loop over a few layouts stays at its head. */
#include "runtime/cache/plans.h"

#include <stdlib.h>

#include "runtime/cache/load.h"
#include "runtime/support/error.h"

/* ---- Keys ---- */

static uint64_t mix(uint64_t hash, int64_t word) { return (hash + (uint64_t)word) * 0x9e3779b97f4a7c15U; }

/* Shapes are what usually tell layouts apart, and they are the cheapest part to read. The inputs' settle the rest.
 * The call may not have been checked yet. */
static uint64_t hash_shapes(const Call *call) {
    uint64_t hash = 0;
    for (int input = 0; input < call->input_count; input++) {
        const tkc_tensor *tensor = &call->inputs[input];
        if (call->signature->parameters.items[input].is_scalar) continue;
        for (int axis = 0; axis < tensor->rank && axis < MAX_RANK; axis++) hash = mix(hash, tensor->shape[axis]);
    }
    return hash;
}

Status cached_plan_create(const Call *call, Diagnostic *diagnostic, CachedPlan **plan) {
    *plan = calloc(1, sizeof **plan + (size_t)call->count * sizeof(Precedent));
    if (!*plan) return OUT_OF_MEMORY(diagnostic);
    (*plan)->users = 1;
    return TKC_OK;
}

/* ---- The list, under the lock ---- */

static void drop_user(const PlanCache *cache, CachedPlan *plan) {
    if (--plan->users) return;
    if (!plan->is_captured) unload_plan(cache->residents, plan);
    arena_close(&plan->arena);
    free(plan);
}

static void forget_from(const PlanCache *cache, CachedPlan **link) {
    while (*link) {
        CachedPlan *plan = *link;
        *link = plan->older;
        drop_user(cache, plan);
    }
}

/* The link to the call's plan, or the one that ends the list. */
static CachedPlan **link_to(PlanCache *cache, const Call *call, uint64_t hash, Match *matches) {
    CachedPlan **link = &cache->newest;
    while (*link && ((*link)->hash != hash || !matches(call, (*link)->precedents))) link = &(*link)->older;
    return link;
}

static void put_first(PlanCache *cache, CachedPlan *plan) {
    plan->older = cache->newest;
    plan->users++;
    cache->newest = plan;
}

/* The newest plan stays however large it is. */
static void trim(PlanCache *cache) {
    CachedPlan *last = cache->newest;
    size_t bytes = last->arena.total;
    for (int count = 1; last->older && count < CACHE_PLANS; count++, last = last->older) {
        bytes += last->older->arena.total;
        if (bytes > CACHE_BYTES) break;
    }
    forget_from(cache, &last->older);
}

/* ---- The cache ---- */

void cache_open(PlanCache *cache, Residents *residents) {
    *cache = (PlanCache){.lock = PTHREAD_MUTEX_INITIALIZER, .residents = residents};
}

void cache_close(PlanCache *cache) {
    forget_from(cache, &cache->newest);
    pthread_mutex_destroy(&cache->lock);
}

CachedPlan *cache_find(PlanCache *cache, const Call *call, Match *matches) {
    uint64_t hash = hash_shapes(call);
    pthread_mutex_lock(&cache->lock);
    CachedPlan **link = link_to(cache, call, hash, matches);
    CachedPlan *plan = *link;
    if (plan) {
        *link = plan->older;
        put_first(cache, plan);
    }
    pthread_mutex_unlock(&cache->lock);
    return plan;
}

void cache_add(PlanCache *cache, const Call *call, CachedPlan *plan) {
    plan->hash = hash_shapes(call);
    record_precedents(call, plan->precedents);
    pthread_mutex_lock(&cache->lock);
    if (!*link_to(cache, call, plan->hash, call_fits)) {
        put_first(cache, plan);
        trim(cache);
    }
    pthread_mutex_unlock(&cache->lock);
}

void cache_release(PlanCache *cache, CachedPlan *plan) {
    pthread_mutex_lock(&cache->lock);
    drop_user(cache, plan);
    pthread_mutex_unlock(&cache->lock);
}

int cache_count(PlanCache *cache) {
    int count = 0;
    pthread_mutex_lock(&cache->lock);
    for (const CachedPlan *plan = cache->newest; plan; plan = plan->older) count++;
    pthread_mutex_unlock(&cache->lock);
    return count;
}
