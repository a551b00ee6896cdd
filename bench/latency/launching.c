/* Timing a warm tkc_run against the driver's own launch. It looks inside the library, so that the bare launch is of the
 * very same kernel with the very same arguments. */
#include "bench/latency/latency.h"
#include "runtime/cuda/gpu.h"
#include "runtime/graph.h"

/* A round's launches fit in the driver's queue, so the host never waits for the GPU. */
enum { ROWS = 8, COLUMNS = 128, LAUNCHES = 200, ROUNDS = 101, MOST_ARGUMENTS = 64 };

static const char source[] = "graph axpy(x: f32[M, N], y: f32[M, N], a: f32) -> (z) { return a * x + y }";

typedef struct {
    const Gpu *gpu;
    tkc_graph *graph;
    float a;
    tkc_tensor inputs[3], result;
    CUstream stream;

    const Kernel *kernel;
    CUfunction function;
    Scalar values[MOST_ARGUMENTS];
    void *arguments[MOST_ARGUMENTS];
} Trial;

static tkc_error *run(const Trial *trial) {
    return tkc_run(trial->graph, trial->inputs, LENGTH_OF(trial->inputs), &trial->result, 1, trial->stream);
}

static bool launch_by_run(Trial *trial) { return outcome_of(run(trial)) == DONE; }

static bool launch_bare(Trial *trial) {
    return trial->gpu->driver.cuLaunchKernel(trial->function, (unsigned)trial->kernel->blocks, 1, 1,
                                             (unsigned)trial->kernel->threads, 1, 1, 0, trial->stream, trial->arguments,
                                             NULL) == CUDA_SUCCESS;
}

static bool copy_launch(Trial *trial) {
    const CachedPlan *cached = trial->graph->cache.newest;
    const Kernel *kernel = trial->kernel = cached->plan.kernels.items;
    if (cached->plan.kernels.count != 1 || kernel->arguments.count > MOST_ARGUMENTS) return false;
    Scalar scalars[] = {0, 0, scalar_load(TKC_F32, &trial->a)};
    Launch launch = {&cached->plan, &cached->loaded, trial->inputs, &trial->result, .scalars = scalars};
    trial->function = cached->loaded.functions[0];
    for (int i = 0; i < kernel->arguments.count; i++) {
        trial->values[i] = argument_value(&launch, kernel, &kernel->arguments.items[i], NULL);
        trial->arguments[i] = &trial->values[i];
    }
    return true;
}

/* The context is current before and after. */
static bool time_round(Trial *trial, bool (*launch)(Trial *), bool keeps_context, Samples *times) {
    const Driver *driver = &trial->gpu->driver;
    CUcontext popped;
    bool is_well = true;
    if (!keeps_context) driver->cuCtxPopCurrent(&popped);
    double start = seconds_now();
    for (int i = 0; i < LAUNCHES && is_well; i++) is_well = launch(trial);
    samples_add(times, (seconds_now() - start) / LAUNCHES);
    if (!keeps_context) driver->cuCtxPushCurrent(popped);
    return driver->cuStreamSynchronize(trial->stream) == CUDA_SUCCESS && is_well;
}

static bool time_rounds(Trial *trial, Launching *launching) {
    Samples bare = {0}, runs = {0}, switching = {0};
    bool is_well = launch_by_run(trial) && copy_launch(trial);
    for (int round = 0; round < ROUNDS && is_well; round++)
        is_well = time_round(trial, launch_bare, true, &bare) && time_round(trial, launch_by_run, true, &runs) &&
                  time_round(trial, launch_by_run, false, &switching);
    *launching = (Launching){samples_median(&bare), samples_median(&runs), samples_median(&switching)};
    return is_well;
}

static Outcome time_on_stream(Trial *trial, Launching *launching) {
    const Driver *driver = &trial->gpu->driver;
    CUcontext popped;
    if (driver->cuCtxPushCurrent(trial->gpu->context) != CUDA_SUCCESS) return FAIL("the GPU's context is lost");
    bool is_well =
        driver->cuStreamCreate(&trial->stream, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS && time_rounds(trial, launching);
    if (trial->stream) driver->cuStreamDestroy(trial->stream);
    driver->cuCtxPopCurrent(&popped);
    return is_well ? DONE : FAIL("the launches were not timed");
}

static tkc_tensor matrix_at(float *memory, size_t place) {
    return (tkc_tensor){memory + place * ROWS * COLUMNS, TKC_F32, 2, {ROWS, COLUMNS}, NULL};
}

Outcome time_launching(tkc_context *context, Launching *launching) {
    Trial trial = {.gpu = (const Gpu *)context->device, .a = 2};
    void *memory = NULL;
    Outcome outcome = outcome_of(tkc_compile(context, source, NULL, &trial.graph));
    if (outcome == DONE) outcome = outcome_of(tkc_memory_allocate(context, sizeof(float[3][ROWS][COLUMNS]), &memory));
    if (outcome == DONE) {
        trial.inputs[0] = matrix_at(memory, 0);
        trial.inputs[1] = matrix_at(memory, 1);
        trial.inputs[2] = (tkc_tensor){.data = &trial.a, .type = TKC_F32};
        trial.result = matrix_at(memory, 2);
        outcome = time_on_stream(&trial, launching);
    }
    tkc_memory_free(context, memory);
    tkc_graph_free(trial.graph);
    return outcome;
}
