/* The kernels and tables that a context keeps on its device, which all its plans share. Any thread may call these.
 *
 * The lock is never held while a resident is made or unloaded, so a thread waits only for one that it needs itself. */
#ifndef RUNTIME_CACHE_RESIDENTS_H
#define RUNTIME_CACHE_RESIDENTS_H

#include <pthread.h>
#include <sys/queue.h>

#include "runtime/cache/digest.h"
#include "runtime/device.h"

/* Past either bound, those that have been idle longest are unloaded. A resident is idle while no plan holds it. */
enum { IDLE_RESIDENTS = 1024, IDLE_RESIDENT_BYTES = 64 << 20 };

enum { RESIDENT_BUCKETS = 1024 };

typedef struct Resident {
    Digest key;

    /* Its maker sets these. The simulator's kernels need none of them. */
    void *table;
    LoadedKernel kernel;
    size_t bytes;

    /* Under the lock. */
    bool is_ready;
    size_t users;
    LIST_ENTRY(Resident) in_bucket;
    TAILQ_ENTRY(Resident) among_idle;
} Resident;

typedef struct {
    Device *device;
    pthread_mutex_t lock;
    pthread_cond_t settled; /* A maker has finished, for better or worse. */
    LIST_HEAD(, Resident) buckets[RESIDENT_BUCKETS];
    TAILQ_HEAD(, Resident) idle; /* The longest idle comes first. */
    size_t idle_count, idle_bytes, most_idle;
} Residents;

void residents_open(Residents *residents, Device *device);

/* Unloads them all, held or not. */
void residents_close(Residents *residents);

/* The key's resident, with one more user, or NULL if it is not ready. */
Resident *resident_find(Residents *residents, Digest key);

/* Leaves nothing on the device if it fails. */
typedef Status MakeResident(void *state, Resident *resident, Diagnostic *diagnostic);

/* Like resident_find, but waits for a thread that is making the resident, or else makes it. */
Status resident_acquire(Residents *residents, Digest key, MakeResident *make, void *state, Diagnostic *diagnostic,
                        Resident **resident);

void resident_release(Residents *residents, Resident *resident);

/* Unloads idle residents if there are too many, which waits for the device. */
void residents_trim(Residents *residents);

#endif
