/* A program such as a user would write, with three launchers and nothing of tkc. program.sh builds it. It runs on a
 * GPU, and on the stand-in for the driver, which leaves no results to check. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scale_long.h"
#include "scale_short.h"
#include "total.h"

static void check(bool holds, int line, const char *text) {
    if (holds) return;
    fprintf(stderr, "program.c:%d: failed: %s\n", line, text);
    exit(1);
}

#define CHECK(condition) check(condition, __LINE__, #condition)
#define OK(call) CHECK((call) == CUDA_SUCCESS)

enum { SHORT = SCALE_SHORT_X_BYTES / sizeof(float), LONG = SCALE_LONG_X_BYTES / sizeof(float) };

static bool runs_kernels;

/* What one context has. */
typedef struct {
    CUcontext context;
    CUstream stream;
    float *ones, *y, *sums;
    void *workspace;
    scale_short_launcher *scale_short;
    scale_long_launcher *scale_long;
    total_launcher *total;
} Work;

static void *allocate_ones(size_t bytes, CUstream stream) {
    CUdeviceptr memory;
    float *ones = malloc(bytes);
    CHECK(ones);
    for (size_t i = 0; i < bytes / sizeof *ones; i++) ones[i] = 1;
    OK(cuMemAlloc(&memory, bytes));
    OK(cuMemcpyHtoDAsync(memory, ones, bytes, stream));
    OK(cuStreamSynchronize(stream));
    free(ones);
    return (void *)memory;
}

static void expect(const float *element, float expected) {
    float actual;
    OK(cuMemcpyDtoH(&actual, (CUdeviceptr)element, sizeof actual));
    if (runs_kernels) printf("%.0f should be %.0f\n", actual, expected);
    CHECK(!runs_kernels || actual == expected);
}

/* The context is left behind, so every later call is made from another. */
static void open_work(Work *work) {
    OK(cuCtxCreate(&work->context, NULL, 0, 0));
    OK(cuStreamCreate(&work->stream, CU_STREAM_NON_BLOCKING));
    work->ones = allocate_ones(SCALE_LONG_X_BYTES, work->stream);
    work->y = allocate_ones(SCALE_LONG_Y_BYTES, work->stream);
    work->sums = allocate_ones(TOTAL_SUMS_BYTES, work->stream);
    work->workspace = allocate_ones(TOTAL_WORKSPACE_BYTES, work->stream);
    OK(scale_short_load(&work->scale_short));
    OK(scale_long_load(&work->scale_long));
    OK(cuCtxPopCurrent(&work->context));
}

static void *launch_from_new_thread(void *state) {
    const Work *work = state;
    CUcontext current;
    OK(scale_long_launch(work->scale_long, 2, work->ones, work->y, NULL, work->stream));
    OK(scale_short_launch(work->scale_short, 4, work->ones, work->y, NULL, work->stream));
    OK(cuCtxGetCurrent(&current));
    CHECK(!current);
    return NULL;
}

/* A launcher is loaded while the strictest kind of capture is under way. */
static void capture_and_replay(Work *work) {
    CUgraph graph;
    CUgraphExec replay;
    OK(cuStreamBeginCapture(work->stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(total_load(&work->total));
    OK(scale_long_launch(work->scale_long, 1, work->ones, work->y, NULL, work->stream));
    OK(total_launch(work->total, work->y, work->sums, work->workspace, work->stream));
    OK(cuStreamEndCapture(work->stream, &graph));
    OK(cuGraphInstantiate(&replay, graph, 0));
    for (int i = 0; i < 3; i++) OK(cuGraphLaunch(replay, work->stream));
    OK(cuStreamSynchronize(work->stream));
    OK(cuGraphExecDestroy(replay));
    OK(cuGraphDestroy(graph));
}

static void finish_work(Work *work) {
    OK(cuCtxPushCurrent(work->context));
    OK(cuStreamSynchronize(work->stream));
    expect(&work->y[SHORT - 1], 7);
    expect(&work->y[SHORT], 3);
    capture_and_replay(work);
    expect(&work->y[LONG - 1], 6);
    for (int column = 0; column < 4; column++)
        expect(&work->sums[column], (float)((column + 1) * (6 * LONG / 4 + SHORT)));
    OK(cuCtxPopCurrent(&work->context));

    scale_short_unload(work->scale_short);
    scale_long_unload(work->scale_long);
    total_unload(work->total);
    OK(cuCtxPushCurrent(work->context));
    void *memories[] = {work->ones, work->y, work->sums, work->workspace};
    for (int i = 0; i < 4; i++) OK(cuMemFree((CUdeviceptr)memories[i]));
    OK(cuStreamDestroy(work->stream));
    OK(cuCtxDestroy(work->context));
}

int main(void) {
    char name[256];
    Work works[2];
    pthread_t threads[2];
    OK(cuInit(0));
    OK(cuDeviceGetName(name, sizeof name, 0));
    runs_kernels = strncmp(name, "Fake", 4) != 0;
    for (int i = 0; i < 2; i++) open_work(&works[i]);
    for (int i = 0; i < 2; i++) CHECK(pthread_create(&threads[i], NULL, launch_from_new_thread, &works[i]) == 0);
    for (int i = 0; i < 2; i++) CHECK(pthread_join(threads[i], NULL) == 0);
    for (int i = 0; i < 2; i++) finish_work(&works[i]);
    printf("three launchers ran in two contexts of the %s\n", name);
    return 0;
}
