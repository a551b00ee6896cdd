/* Timing work on the GPU by replaying it from a CUDA graph, which leaves out the host's cost of each launch. */
#include <stdlib.h>

#include "runtime/context.h"
#include "runtime/cuda/gpu.h"
#include "runtime/private.h"
#include "runtime/support/error.h"

typedef struct {
    const Gpu *gpu;
    tkc_timed_work *work;
    void *state;
    size_t count;

    CUstream stream;
    CUgraph graph;
    CUgraphExec replay;
    CUevent *events; /* One before each replay, and one after the last. */
    size_t event_count;

    tkc_error *work_error;
    Diagnostic diagnostic;
} Timing;

#define TIMING_TRY(timing, function, ...)                                                             \
    TRY(driver_status(&(timing)->gpu->driver, (timing)->gpu->driver.function(__VA_ARGS__), #function, \
                      &(timing)->diagnostic))

static Status queue_work(Timing *timing) {
    timing->work_error = timing->work(timing->state, timing->stream);
    return timing->work_error ? timing->work_error->status : TKC_OK;
}

/* The new stream does not wait for the default one, where the data may still be in the making. */
static Status warm_up(Timing *timing) {
    TIMING_TRY(timing, cuStreamSynchronize, NULL);
    TIMING_TRY(timing, cuStreamCreate, &timing->stream, CU_STREAM_NON_BLOCKING);
    TRY(queue_work(timing));
    TIMING_TRY(timing, cuStreamSynchronize, timing->stream);
    return TKC_OK;
}

static Status record(Timing *timing) {
    TIMING_TRY(timing, cuStreamBeginCapture, timing->stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    Status status = queue_work(timing);
    TIMING_TRY(timing, cuStreamEndCapture, timing->stream, &timing->graph);
    TRY(status);
    TIMING_TRY(timing, cuGraphInstantiate, &timing->replay, timing->graph, 0);
    return TKC_OK;
}

static Status create_events(Timing *timing) {
    timing->events = timing->count < SIZE_MAX ? calloc(timing->count + 1, sizeof(CUevent)) : NULL;
    if (!timing->events) return OUT_OF_MEMORY(&timing->diagnostic);
    for (; timing->event_count <= timing->count; timing->event_count++)
        TIMING_TRY(timing, cuEventCreate, &timing->events[timing->event_count], CU_EVENT_DEFAULT);
    return TKC_OK;
}

/* The replays queue up behind one that is not measured, so the GPU does not wait for the host between two events. */
static Status replay(Timing *timing, double *seconds) {
    for (size_t i = 0; i <= timing->count; i++) {
        TIMING_TRY(timing, cuGraphLaunch, timing->replay, timing->stream);
        TIMING_TRY(timing, cuEventRecord, timing->events[i], timing->stream);
    }
    TIMING_TRY(timing, cuStreamSynchronize, timing->stream);
    for (size_t i = 0; i < timing->count; i++) {
        float milliseconds;
        TIMING_TRY(timing, cuEventElapsedTime, &milliseconds, timing->events[i], timing->events[i + 1]);
        seconds[i] = milliseconds / 1e3;
    }
    return TKC_OK;
}

static Status measure(Timing *timing, double *seconds) {
    TRY(warm_up(timing));
    TRY(record(timing));
    TRY(create_events(timing));
    return replay(timing, seconds);
}

/* Even after an error, the caller may free the work's memory as soon as this returns. */
static void clean_up(Timing *timing) {
    const Driver *driver = &timing->gpu->driver;
    if (timing->stream) driver->cuStreamSynchronize(timing->stream);
    for (size_t i = 0; i < timing->event_count; i++) driver->cuEventDestroy(timing->events[i]);
    free(timing->events);
    if (timing->replay) driver->cuGraphExecDestroy(timing->replay);
    if (timing->graph) driver->cuGraphDestroy(timing->graph);
    if (timing->stream) driver->cuStreamDestroy(timing->stream);
}

static Status time_on(Timing *timing, const tkc_context *context, tkc_timed_work *work, double *seconds) {
    Diagnostic *diagnostic = &timing->diagnostic;
    REQUIRE(diagnostic, context);
    REQUIRE(diagnostic, work);
    REQUIRE(diagnostic, seconds);
    if (!context->device->is_gpu) return UNAVAILABLE(diagnostic, "timing needs a GPU, but the device is the simulator");
    timing->gpu = (const Gpu *)context->device;
    CUstreamCaptureMode saved;
    TRY(gpu_enter(timing->gpu, diagnostic, &saved));
    Status status = measure(timing, seconds);
    clean_up(timing);
    gpu_leave(timing->gpu, saved);
    return status;
}

tkc_error *tkc_time_replays(tkc_context *context, tkc_timed_work *work, void *state, double *seconds, size_t count) {
    Timing timing = {.work = work, .state = state, .count = count};
    Status status = time_on(&timing, context, work, seconds);
    return timing.work_error ? timing.work_error : error_from(status, &timing.diagnostic, NULL);
}
