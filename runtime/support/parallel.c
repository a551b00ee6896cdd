#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for sched_getaffinity. */
#include "runtime/support/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "ir/support/integer.h"

/* The driver may run its own compiler on a task's stack, so that is as large as a program's first one. */
enum { MOST_THREADS = 16, STACK_BYTES = 8 << 20 };

typedef struct {
    Task *task;
    void *state;
    int count;
    atomic_int next;
    _Atomic(Status) status;
    Diagnostic *diagnostic;
} Team;

static void *work(void *state) {
    Team *team = state;
    Diagnostic diagnostic;
    for (int index; team->status == TKC_OK && (index = team->next++) < team->count;) {
        Status status = team->task(team->state, index, &diagnostic);
        if (status != TKC_OK && atomic_compare_exchange_strong(&team->status, &(Status){TKC_OK}, status))
            *team->diagnostic = diagnostic;
    }
    return NULL;
}

int usable_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : MOST_THREADS;
}

static int start_helpers(Team *team, pthread_t *helpers) {
    int64_t wanted = smaller(smaller(team->count, usable_cores()), MOST_THREADS) - 1;
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes)) return 0;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int started = 0;
    while (started < wanted && pthread_create(&helpers[started], &attributes, work, team) == 0) started++;
    pthread_attr_destroy(&attributes);
    return started;
}

Status run_side_by_side(Task *task, void *state, int count, Diagnostic *diagnostic) {
    Team team = {task, state, count, .diagnostic = diagnostic};
    pthread_t helpers[MOST_THREADS];
    int started = count > 1 ? start_helpers(&team, helpers) : 0;
    work(&team);
    while (started) pthread_join(helpers[--started], NULL);
    return team.status;
}
