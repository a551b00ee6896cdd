#include "runtime/cache/residents.h"

#include <stdlib.h>

#include "runtime/support/error.h"

static void unload(Device *device, Resident *resident) {
    if (resident->table) device->functions->release(device, resident->table);
    if (resident->kernel.module) device->functions->unload_kernel(device, resident->kernel);
    free(resident);
}

void residents_open(Residents *residents, Device *device) {
    *residents = (Residents){.device = device,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .settled = PTHREAD_COND_INITIALIZER,
                             .most_idle = IDLE_RESIDENTS};
    TAILQ_INIT(&residents->idle);
}

void residents_close(Residents *residents) {
    for (int bucket = 0; bucket < RESIDENT_BUCKETS; bucket++)
        for (Resident *resident = LIST_FIRST(&residents->buckets[bucket]), *next; resident; resident = next) {
            next = LIST_NEXT(resident, in_bucket);
            unload(residents->device, resident);
        }
    pthread_cond_destroy(&residents->settled);
    pthread_mutex_destroy(&residents->lock);
}

/* ---- Under the lock ---- */

static size_t bucket_of(Digest key) { return key.low % RESIDENT_BUCKETS; }

static Resident *look_up(const Residents *residents, Digest key) {
    Resident *resident = LIST_FIRST(&residents->buckets[bucket_of(key)]);
    while (resident && !digests_equal(resident->key, key)) resident = LIST_NEXT(resident, in_bucket);
    return resident;
}

static void leave_idle(Residents *residents, Resident *resident) {
    TAILQ_REMOVE(&residents->idle, resident, among_idle);
    residents->idle_count--;
    residents->idle_bytes -= resident->bytes;
}

static Resident *add_user(Residents *residents, Resident *resident) {
    if (!resident->users++) leave_idle(residents, resident);
    return resident;
}

/* Gives a ready resident, or a new one that the caller must make, or NULL if memory has run out. */
static Resident *claim(Residents *residents, Digest key) {
    Resident *resident;
    while ((resident = look_up(residents, key)) && !resident->is_ready)
        pthread_cond_wait(&residents->settled, &residents->lock);
    if (resident) return add_user(residents, resident);
    resident = malloc(sizeof *resident);
    if (!resident) return NULL;
    *resident = (Resident){.key = key, .users = 1};
    LIST_INSERT_HEAD(&residents->buckets[bucket_of(key)], resident, in_bucket);
    return resident;
}

/* Whether the idle ones take more than this many quarters of either bound. */
static bool idle_exceed(const Residents *residents, size_t quarters) {
    return 4 * residents->idle_count > quarters * residents->most_idle ||
           4 * residents->idle_bytes > quarters * IDLE_RESIDENT_BYTES;
}

/* ---- Taking the lock ---- */

Resident *resident_find(Residents *residents, Digest key) {
    pthread_mutex_lock(&residents->lock);
    Resident *resident = look_up(residents, key);
    resident = resident && resident->is_ready ? add_user(residents, resident) : NULL;
    pthread_mutex_unlock(&residents->lock);
    return resident;
}

/* A failure is not remembered: whoever was waiting tries in turn, and gets an error of its own. */
static void settle(Residents *residents, Resident *resident, bool is_made) {
    pthread_mutex_lock(&residents->lock);
    resident->is_ready = is_made;
    if (!is_made) LIST_REMOVE(resident, in_bucket);
    pthread_cond_broadcast(&residents->settled);
    pthread_mutex_unlock(&residents->lock);
}

Status resident_acquire(Residents *residents, Digest key, MakeResident *make, void *state, Diagnostic *diagnostic,
                        Resident **resident) {
    pthread_mutex_lock(&residents->lock);
    Resident *claimed = claim(residents, key);
    pthread_mutex_unlock(&residents->lock);
    if (!claimed) return OUT_OF_MEMORY(diagnostic);
    Status status = TKC_OK;
    if (!claimed->is_ready) {
        status = make(state, claimed, diagnostic);
        settle(residents, claimed, status == TKC_OK);
    }
    if (status == TKC_OK)
        *resident = claimed;
    else
        free(claimed);
    return status;
}

void resident_release(Residents *residents, Resident *resident) {
    pthread_mutex_lock(&residents->lock);
    if (!--resident->users) {
        TAILQ_INSERT_TAIL(&residents->idle, resident, among_idle);
        residents->idle_count++;
        residents->idle_bytes += resident->bytes;
    }
    pthread_mutex_unlock(&residents->lock);
}

static Resident *evict_past(Residents *residents, size_t quarters) {
    pthread_mutex_lock(&residents->lock);
    Resident *resident = idle_exceed(residents, quarters) ? TAILQ_FIRST(&residents->idle) : NULL;
    if (resident) {
        leave_idle(residents, resident);
        LIST_REMOVE(resident, in_bucket);
    }
    pthread_mutex_unlock(&residents->lock);
    return resident;
}

/* A quarter goes at once, so that the wait is rare. */
void residents_trim(Residents *residents) {
    for (Resident *resident = evict_past(residents, 4); resident; resident = evict_past(residents, 3))
        unload(residents->device, resident);
}
