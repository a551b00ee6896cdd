/* A run takes its place on the caller's stream, whatever its kind, and does not wait for it. */
#include <semaphore.h>
#include <stdatomic.h>
#include <time.h>

#include "tests/guest/suites.h"
#include "tests/guest/sums.h"

enum { STREAM_KINDS = 5, PATIENCE_SECONDS = 30 };

static CUstream stream_of_kind(int kind) {
    CUstream streams[STREAM_KINDS] = {host_stream(CU_STREAM_NON_BLOCKING), host_stream(CU_STREAM_DEFAULT), NULL,
                                      CU_STREAM_LEGACY, CU_STREAM_PER_THREAD};
    return streams[kind];
}

/* It holds a stream up. It gives way in the end, so that a run which waits fails rather than hangs. */
typedef struct {
    sem_t opened;
    atomic_bool is_passed;
} Gate;

static void wait_at(void *state) {
    Gate *gate = state;
    sem_timedwait(&gate->opened, &(struct timespec){.tv_sec = time(NULL) + PATIENCE_SECONDS});
    gate->is_passed = true;
}

static void copy(void *to, const void *from, size_t bytes, CUstream stream) {
    CUDA(cuMemcpyDtoDAsync, device_address(to), device_address(from), bytes, stream);
}

/* Runs on the source's data, and gives it the results. A run on any other stream would read the old data, or write
 * after its results were taken. */
static void queue_for(const Sums *source, const Sums *sums, tkc_run_options options) {
    copy(sums->x, source->x, sums_input_bytes(sums), options.stream);
    SUCCEEDS(sums_run(sums, 0, options.stream));
    SUCCEEDS(sums_run_with(sums, 1, options));
    copy(source->y, sums->y, sizeof(uint32_t[2][COLUMNS]), options.stream);
}

START_TEST(runs_between_the_callers_work_without_waiting) {
    CUstream stream = stream_of_kind(_i);
    Sums sums = sums_create(api_compile(sums_source), SPLIT_ROWS, 2, 1);
    Sums first = sums_create(sums.graph, SPLIT_ROWS, 2, 2), second = sums_create(sums.graph, SPLIT_ROWS, 2, 3);
    tkc_run_options options = sums_workspace(&sums, stream);
    queue_for(&first, &sums, options);
    CUDA(cuStreamSynchronize, stream);
    sums_expect(&first);

    static Gate gate;
    gate.is_passed = false;
    ck_assert_int_eq(sem_init(&gate.opened, 0, 0), 0);
    CUDA(cuLaunchHostFunc, stream, wait_at, &gate);
    queue_for(&second, &sums, options);
    ck_assert(!gate.is_passed);
    sem_post(&gate.opened);
    CUDA(cuStreamSynchronize, stream);
    sums_expect(&second);
}

START_TEST(one_thread_may_feed_many_streams) {
    enum { STREAMS = 4, TURNS = 200 };
    tkc_graph *graph = api_compile(sums_source);
    CUstream streams[STREAMS];
    Sums sums[STREAMS];
    for (int i = 0; i < STREAMS; i++) {
        streams[i] = host_stream(CU_STREAM_NON_BLOCKING);
        sums[i] = sums_create(graph, SPLIT_ROWS + 1000 * i, TURNS, (uint32_t)i);
    }
    for (int turn = 0; turn < TURNS; turn++)
        for (int i = 0; i < STREAMS; i++) SUCCEEDS(sums_run(&sums[i], turn, streams[i]));
    for (int i = 0; i < STREAMS; i++) {
        CUDA(cuStreamSynchronize, streams[i]);
        sums_expect(&sums[i]);
    }
}

Suite *streams_suite(void) {
    Suite *suite = suite_create("streams");
    TCase *tests = tcase_create("streams");
    tcase_add_checked_fixture(tests, host_open, host_close);
    tcase_add_loop_test(tests, runs_between_the_callers_work_without_waiting, 0, STREAM_KINDS);
    tcase_add_test(tests, one_thread_may_feed_many_streams);
    suite_add_tcase(suite, tests);
    return suite;
}
