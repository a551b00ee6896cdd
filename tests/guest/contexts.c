/* Whose CUDA context tkc works in, and that every thread keeps the one that it had. */
#include <stdio.h>

#include "runtime/context.h"
#include "runtime/cuda/gpu.h"
#include "tests/guest/suites.h"
#include "tests/guest/sums.h"

static const Gpu *api_gpu(void) { return (const Gpu *)api_context->device; }

static bool primary_is_active(void) {
    int is_active;
    CUDA(cuDevicePrimaryCtxGetState, 0, &(unsigned){0}, &is_active);
    return is_active;
}

/* ---- A program with no CUDA code ---- */

typedef struct {
    tkc_graph *graph;
    void *memory;
    float values[4];
} Life;

static void *create(void *life) {
    (void)life;
    tkc_context_options options = {.size = sizeof options, .device = "cuda", .no_disk_cache = true};
    return tkc_context_create(&options, &api_context);
}

/* Written over its input, this takes workspace as well as a table. */
static void *compile(void *life) {
    const char *source = "graph f(x: f32[4]) -> (y) { return flip(x) * f32([1, 2, 3, 5]) }";
    tkc_compile_options options = {.size = sizeof options, .no_fuse = true};
    return tkc_compile(api_context, source, &options, &((Life *)life)->graph);
}

static void *allocate(void *state) {
    Life *life = state;
    return tkc_memory_allocate(api_context, sizeof life->values, &life->memory);
}

static void *copy_in(void *state) {
    const Life *life = state;
    return tkc_copy_to_device(api_context, life->memory, life->values, sizeof life->values);
}

static void *run(void *state) {
    const Life *life = state;
    return tkc_run(life->graph, LIST(TENSOR(life->memory, 4)), LIST(TENSOR(life->memory, 4)), NULL);
}

static void *copy_out(void *state) {
    Life *life = state;
    return tkc_copy_to_host(api_context, life->values, life->memory, sizeof life->values);
}

static void *free_all(void *state) {
    const Life *life = state;
    tkc_memory_free(api_context, life->memory);
    tkc_graph_free(life->graph);
    api_close();
    return NULL;
}

static HostWork *const steps[] = {create, compile, allocate, copy_in, run, run, copy_out, free_all};
static const Life at_birth = {.values = {1, 2, 3, 4}};

static void expect_values(const Life *life) {
    static const float expected[] = {5, 12, 18, 20};
    for (int i = 0; host_has_gpu() && i < COUNT_OF(expected); i++) ck_assert_float_eq(life->values[i], expected[i]);
}

START_TEST(each_call_may_come_from_a_thread_that_never_used_cuda) {
    Life life = at_birth;
    for (int i = 0; i < COUNT_OF(steps); i++) SUCCEEDS(host_join(host_begin(steps[i], &life)));
    expect_values(&life);
}

START_TEST(a_thread_with_no_context_gets_none) {
    Life life = at_birth;
    for (int i = 0; i < COUNT_OF(steps); i++) {
        SUCCEEDS(steps[i](&life));
        ck_assert_ptr_null(host_current());
    }
    expect_values(&life);
}

START_TEST(a_thread_keeps_its_context_and_its_capture_mode) {
    Life life = at_birth;
    CUcontext primary = host_enter(0);
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
    CUDA(cuThreadExchangeStreamCaptureMode, &mode);
    for (int i = 0; i < COUNT_OF(steps); i++) {
        SUCCEEDS(steps[i](&life));
        ck_assert_ptr_eq(host_current(), primary);
    }
    CUDA(cuThreadExchangeStreamCaptureMode, &mode);
    ck_assert_int_eq(mode, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    ck_assert(primary_is_active());
    host_leave();
    ck_assert_ptr_null(host_current());
    expect_values(&life);
}

/* The first is as a program leaves it when it is done with CUDA, and the second as cudaDeviceReset does. */
START_TEST(the_primary_context_is_kept_alive_or_revived) {
    Life life = at_birth;
    CUcontext primary = host_enter(0);
    if (_i) CUDA(cuDevicePrimaryCtxRelease, 0);
    SUCCEEDS(create(&life));
    ck_assert(api_gpu()->context == primary && api_gpu()->is_retained);
    if (!_i) CUDA(cuDevicePrimaryCtxRelease, 0);
    CUDA(cuCtxPopCurrent, &primary);
    for (int i = 1; i < COUNT_OF(steps); i++) SUCCEEDS(steps[i](&life));
    expect_values(&life);
}

/* ---- A context of the program's own ---- */

typedef struct {
    const Sums *sums;
    int turn;
    CUstream stream;
} Turn;

static void *run_turn(void *state) {
    const Turn *turn = state;
    return sums_run(turn->sums, turn->turn, turn->stream);
}

/* It does so whether or not something else has started the primary context, and does not start that itself. */
START_TEST(adopts_the_current_context) {
    if (_i) host_enter(0);
    bool was_active = primary_is_active();
    CUcontext own;
    CUDA(cuCtxCreate, &own, NULL, 0, 0);
    api_open("cuda");
    ck_assert(api_gpu()->context == own && primary_is_active() == was_active);
    CUstream stream = host_stream(CU_STREAM_NON_BLOCKING);
    Sums sums = sums_create(api_compile(sums_source), SPLIT_ROWS, 4, 1);
    SUCCEEDS(sums_run(&sums, 0, stream));
    SUCCEEDS(sums_run(&sums, 1, NULL));
    SUCCEEDS(host_join(host_begin(run_turn, &(Turn){&sums, 2, stream})));
    SUCCEEDS(host_join(host_begin(run_turn, &(Turn){&sums, 3, NULL})));
    CUDA(cuStreamSynchronize, stream);
    sums_expect(&sums);
    api_close();
    ck_assert_ptr_eq(host_current(), own);
    sums_refill(&sums, 2);
    host_release();
    CUDA(cuCtxDestroy, own);
    if (_i) host_leave();
}

START_TEST(refuses_the_streams_of_another_context) {
    host_open();
    CUstream ours = host_stream(CU_STREAM_NON_BLOCKING), theirs;
    Sums sums = sums_create(api_compile(sums_source), SPLIT_ROWS, 1, 1);
    CUcontext other;
    CUDA(cuCtxCreate, &other, NULL, 0, 0);
    CUDA(cuStreamCreate, &theirs, CU_STREAM_NON_BLOCKING);
    CUstream defaults[] = {NULL, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD};
    for (int i = 0; i < COUNT_OF(defaults); i++)
        FAILS(sums_run(&sums, 0, defaults[i]), TKC_ERROR_ARGUMENT,
              "the default stream is that of another CUDA context");
    FAILS(sums_run(&sums, 0, theirs), TKC_ERROR_ARGUMENT, "the stream belongs to another CUDA context");
    CUDA(cuCtxPopCurrent, &other);
    FAILS(sums_run(&sums, 0, theirs), TKC_ERROR_ARGUMENT, "the stream belongs to another CUDA context");
    sums_expect_untouched(&sums);

    CUDA(cuCtxPushCurrent, other);
    SUCCEEDS(sums_run(&sums, 0, ours));
    ck_assert_ptr_eq(host_current(), other);
    CUDA(cuStreamDestroy, theirs);
    CUDA(cuCtxDestroy, other);
    CUDA(cuStreamSynchronize, ours);
    sums_expect(&sums);
    host_close();
}

/* ---- Choosing a GPU ---- */

static tkc_error *open_numbered(int ordinal) {
    char device[32];
    snprintf(device, sizeof device, "cuda:%d", ordinal);
    tkc_context_options options = {.size = sizeof options, .device = device, .no_disk_cache = true};
    return tkc_context_create(&options, &api_context);
}

START_TEST(runs_on_each_gpu_while_the_first_is_current) {
    int count;
    CUDA(cuDeviceGetCount, &count);
    CUcontext first = host_enter(0);
    for (int ordinal = 0; ordinal < count; ordinal++) {
        Life life = at_birth;
        SUCCEEDS(open_numbered(ordinal));
        ck_assert_ptr_eq(api_gpu()->context, host_enter(ordinal));
        host_leave();
        for (int i = 1; i < COUNT_OF(steps); i++) SUCCEEDS(steps[i](&life));
        ck_assert_ptr_eq(host_current(), first);
        expect_values(&life);
    }
    FAILS(open_numbered(count), TKC_ERROR_UNAVAILABLE, "there is no GPU");
    host_leave();
}

START_TEST(takes_the_gpu_that_is_current_unless_one_is_named) {
    int count;
    CUDA(cuDeviceGetCount, &count);
    CUcontext last = host_enter(count - 1);
    api_open("cuda");
    ck_assert_ptr_eq(api_gpu()->context, last);
    api_close();
    host_leave();
}

Suite *contexts_suite(void) {
    Suite *suite = suite_create("contexts");
    TCase *tests = tcase_create("contexts");
    tcase_add_checked_fixture(tests, host_start, NULL);
    tcase_add_test(tests, each_call_may_come_from_a_thread_that_never_used_cuda);
    tcase_add_test(tests, a_thread_with_no_context_gets_none);
    tcase_add_test(tests, a_thread_keeps_its_context_and_its_capture_mode);
    tcase_add_loop_test(tests, the_primary_context_is_kept_alive_or_revived, 0, 2);
    tcase_add_loop_test(tests, adopts_the_current_context, 0, 2);
    tcase_add_test(tests, refuses_the_streams_of_another_context);
    tcase_add_test(tests, runs_on_each_gpu_while_the_first_is_current);
    tcase_add_test(tests, takes_the_gpu_that_is_current_unless_one_is_named);
    suite_add_tcase(suite, tests);
    return suite;
}
