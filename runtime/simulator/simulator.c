/* Launches: each kernel of a plan in turn, with the blocks of a large one shared among host threads. */
#include "runtime/simulator/simulator.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "runtime/simulator/sanitizer.h"
#include "runtime/support/work.h"

/* A thread is worth starting for about a millisecond of instructions. */
enum { MAX_WORKERS = 32, STEPS_WORTH_A_THREAD = 50000 };

typedef struct {
    Block *block;
    _Atomic int64_t *next_block;
    pthread_t thread;
    bool has_thread;
} Worker;

/* Runs blocks until none is left. A fault stays in the block's diagnostic, and leaves no more for anyone to take. */
static void *work(void *state) {
    Worker *worker = state;
    int64_t blocks = worker->block->launch->kernel->blocks;
    for (int64_t number; (number = atomic_fetch_add(worker->next_block, 1)) < blocks;)
        if (run_block(worker->block, number) != TKC_OK) atomic_store(worker->next_block, blocks);
    return NULL;
}

/* Loop counts are unknown until the kernel runs, so the first block is the measure of the rest. */
static int count_workers(const Block *first) {
    int64_t blocks = first->launch->kernel->blocks - 1;
    int64_t worthwhile = blocks / (STEPS_WORTH_A_THREAD / (first->steps_run + 1) + 1);
    if (first->launch->sanitizer || worthwhile < 2) return 1;
    return (int)larger(smaller(smaller(worthwhile, sysconf(_SC_NPROCESSORS_ONLN)), MAX_WORKERS), 1);
}

/* Blocks are taken in order, so the lowest that faults has always run, and the report is the same every time. */
static Status first_fault(const Worker *workers, int count, Diagnostic *diagnostic) {
    const Block *first = NULL;
    for (int i = 0; i < count; i++) {
        const Block *block = workers[i].block;
        if (block->diagnostic->status != TKC_OK && (!first || block->number < first->number)) first = block;
    }
    if (!first) return TKC_OK;
    *diagnostic = *first->diagnostic;
    return diagnostic->status;
}

/* The calling thread is the first worker, so the blocks all run even if no other thread can be made. */
static Status run_launch(Arena *arena, const Launch *launch, Diagnostic *diagnostic) {
    _Atomic int64_t next_block = 1;
    Worker workers[MAX_WORKERS] = {{.block = make_block(arena, launch), .next_block = &next_block}};
    if (run_block(workers[0].block, 0) != TKC_OK) return first_fault(workers, 1, diagnostic);
    int count = count_workers(workers[0].block);
    for (int i = 1; i < count; i++)
        workers[i] = (Worker){.block = make_block(arena, launch), .next_block = &next_block};
    for (int i = 1; i < count; i++)
        workers[i].has_thread = !pthread_create(&workers[i].thread, NULL, work, &workers[i]);
    work(&workers[0]);
    for (int i = 1; i < count; i++)
        if (workers[i].has_thread) pthread_join(workers[i].thread, NULL);
    return first_fault(workers, count, diagnostic);
}

typedef struct {
    Launch launch;
    bool sanitize;
    Arena shadow, scratch; /* For the whole plan, and for one kernel. */
    Diagnostic *diagnostic;
} Simulation;

static Status run_kernels(void *state) {
    Simulation *simulation = state;
    Launch *launch = &simulation->launch;
    FOR_EACH (const Kernel, kernel, launch->plan->kernels) {
        if (kernel->blocks == 0) continue;
        launch->kernel = kernel;
        launch->program = prepare_program(&simulation->scratch, kernel);
        TRY(run_launch(&simulation->scratch, launch, simulation->diagnostic));
        arena_close(&simulation->scratch);
    }
    return TKC_OK;
}

static Status run_plan(void *state) {
    Simulation *simulation = state;
    Launch *launch = &simulation->launch;
    if (simulation->sanitize) launch->sanitizer = make_sanitizer(&simulation->shadow, launch->plan, launch->addresses);
    TRY(arena_guard(&simulation->scratch, simulation->diagnostic, run_kernels, simulation));
    return launch->sanitizer ? sanitizer_check_results(launch->sanitizer, simulation->diagnostic) : TKC_OK;
}

Status simulate(const Plan *plan, void *const *addresses, const Scalar *scalars, bool sanitize,
                Diagnostic *diagnostic) {
    Simulation simulation = {.launch = {.plan = plan, .addresses = addresses, .scalars = scalars},
                             .sanitize = sanitize,
                             .diagnostic = diagnostic};
    Status status = do_work(&simulation.shadow, diagnostic, run_plan, &simulation);
    arena_close(&simulation.scratch);
    arena_close(&simulation.shadow);
    return status;
}
