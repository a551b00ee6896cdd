/* Many threads on one context at once. Where there is no GPU these run on the simulator as well as on the stand-in,
 * and `scripts/test --threads` runs them under ThreadSanitizer. */
#include <time.h>

#include "runtime/graph.h"
#include "tests/guest/suites.h"
#include "tests/guest/sums.h"
#include "tests/support/scratch.h"

enum { THREADS = 8 };

/* NVRTC is not built with ThreadSanitizer, which therefore cannot see the atomics that guard its state. */
/* NOLINTBEGIN(bugprone-reserved-identifier, misc-use-internal-linkage): the sanitizer chose this name. */
__attribute__((visibility("default"))) const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void) { return "called_from_lib:libnvrtc.so\n"; }
/* NOLINTEND(bugprone-reserved-identifier, misc-use-internal-linkage) */

/* The disk cache is on, so that threads meet there too. */
static void open_on(const char *device) {
    scratch_enter();
    tkc_context_options options = {.size = sizeof options, .device = device, .cache_folder = "cache"};
    SUCCEEDS(tkc_context_create(&options, &api_context));
}

static void open_driver(void) {
    host_start();
    host_enter(0);
    open_on("cuda");
}

static void close_driver(void) {
    host_close();
    scratch_leave();
}

/* It plans for so slow a GPU that small sums are split. */
static void open_simulator(void) {
    open_on("cpu");
    SUCCEEDS(tkc_shrink_target(api_context,
                               (tkc_target_limits){.multiprocessors = 8, .largest_cluster = 1, .slowdown = 1000}));
}

static void close_simulator(void) {
    api_close();
    scratch_leave();
}

/* ---- One graph on many streams ---- */

typedef enum { POOLED, OWN_WORKSPACE, PER_THREAD_STREAM, WAYS } Way;

typedef struct {
    Sums sums;
    tkc_run_options options;
    CUcontext context;
    pthread_barrier_t *start;
    CUresult waited;
} Feeder;

/* The thread has no context until it waits for its stream, which only it can do if that is the thread's own. */
static void *feed(void *state) {
    Feeder *feeder = state;
    tkc_error *error = NULL;
    pthread_barrier_wait(feeder->start);
    for (int turn = 0; turn < feeder->sums.turns && !error; turn++)
        error = sums_run_with(&feeder->sums, turn, feeder->options);
    if (!feeder->context) return error;
    cuda.cuCtxPushCurrent(feeder->context);
    feeder->waited = cuda.cuStreamSynchronize(feeder->options.stream);
    cuda.cuCtxPopCurrent(&feeder->context);
    return error;
}

static Feeder make_feeder(tkc_graph *graph, Way way, uint32_t seed) {
    bool is_simulated = !tkc_context_has_gpu(api_context);
    int turns = host_has_gpu() ? 10000 : is_simulated ? 10 : 500;
    Feeder feeder = {.sums = sums_create(graph, is_simulated ? 4096 : SPLIT_ROWS, turns, seed),
                     .context = is_simulated ? NULL : host_current()};
    CUstream stream = way == PER_THREAD_STREAM ? CU_STREAM_PER_THREAD : host_stream(CU_STREAM_NON_BLOCKING);
    feeder.options = sums_workspace(&feeder.sums, stream);
    if (way != OWN_WORKSPACE) feeder.options = (tkc_run_options){.size = sizeof feeder.options, .stream = stream};
    return feeder;
}

START_TEST(split_reductions_on_eight_streams_share_no_workspace) {
    static Feeder feeders[THREADS];
    pthread_t threads[THREADS];
    pthread_barrier_t start;
    ck_assert_int_eq(pthread_barrier_init(&start, NULL, THREADS), 0);
    tkc_graph *graph = api_compile(sums_source);
    for (int i = 0; i < THREADS; i++) {
        feeders[i] = make_feeder(graph, (Way)_i, (uint32_t)i);
        feeders[i].start = &start;
    }
    for (int i = 0; i < THREADS; i++) threads[i] = host_begin(feed, &feeders[i]);
    for (int i = 0; i < THREADS; i++) SUCCEEDS(host_join(threads[i]));
    for (int i = 0; i < THREADS; i++) {
        ck_assert_int_eq(feeders[i].waited, CUDA_SUCCESS);
        sums_expect(&feeders[i].sums);
    }
    pthread_barrier_destroy(&start);
}

/* ---- Every call at once ---- */

/* The runners go through more lengths than a graph remembers, two of them nearly in step. */
enum { SHORTEST = 300, LENGTHS = CACHE_PLANS + 44, LONGEST = SHORTEST + LENGTHS, RUNNERS = 3, VARIANTS = 3 };

static const char counting[] = "graph count(x: i32[N]) -> (x) { return x + 1 }";
static const char variant[] = "const K = 0\ngraph f(x: i32[4]) -> (x) { return x + i32([K, 2 * K, 0, 1]) + K }";

typedef struct {
    tkc_graph *shared;
    atomic_int running;
} Crowd;

typedef struct {
    Crowd *crowd;
    int number;
    int32_t *memory;
    int32_t expected[LONGEST];
    bool is_wrong;
} Member;

/* Another member keeps forbidding compiles. A run that is refused must have done nothing. */
static tkc_error *insist(tkc_graph *graph, tkc_tensor x) {
    for (;;) {
        tkc_error *error = tkc_run(graph, &x, 1, &x, 1, NULL);
        if (!error || error->status != TKC_ERROR_NOT_CACHED) return error;
        tkc_error_free(error);
        tkc_context_forbid_compiling(api_context, false);
    }
}

static tkc_error *run_lengths(Member *member, int round) {
    int length = SHORTEST + (round * (member->number ? 1 : 7) + member->number) % LENGTHS;
    for (int i = 0; i < length; i++) member->expected[i]++;
    return insist(member->crowd->shared, (tkc_tensor){member->memory, TKC_I32, 1, {length}, NULL});
}

static tkc_error *compile_and_free(Member *member, int round) {
    int32_t k = 2 + round % VARIANTS;
    tkc_compile_options options = {
        .size = sizeof options, .no_fuse = true, .constants = &(tkc_constant){"K", TKC_I32, &k}, .constant_count = 1};
    const int32_t added[] = {2 * k, 3 * k, k, k + 1};
    for (int i = 0; i < COUNT_OF(added); i++) member->expected[i] += added[i];
    tkc_graph *graph;
    tkc_error *error = tkc_compile(api_context, variant, &options, &graph);
    if (!error) error = insist(graph, (tkc_tensor){member->memory, TKC_I32, 1, {4}, NULL});
    tkc_graph_free(graph);
    return error;
}

static tkc_error *show(Member *member, int round) {
    static const char *const stages[] = {"ast", "ir", "fused", "schedule", "kernel", "cuda", "ptx", "cubin", "json"};
    tkc_tensor x = {NULL, TKC_I32, 1, {SHORTEST + round % LENGTHS}, NULL}, y;
    tkc_output *output = NULL;
    tkc_error *error = tkc_infer(member->crowd->shared, &x, 1, &y, 1);
    if (!error) error = tkc_emit(member->crowd->shared, &x, 1, &x, 1, stages[round % COUNT_OF(stages)], &output);
    if (!error) member->is_wrong |= y.shape[0] != x.shape[0] || !output->length;
    tkc_output_free(output);
    return error;
}

static tkc_error *watch_and_forbid(Member *member, int round) {
    tkc_activity before = {.size = sizeof before}, after = before;
    tkc_error *error = tkc_context_activity(api_context, &before);
    tkc_context_forbid_compiling(api_context, round % 2);
    nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    if (!error) error = tkc_context_activity(api_context, &after);
    member->is_wrong |= after.plans < before.plans || after.compiles < before.compiles;
    return error;
}

static tkc_error *use_another_context(Member *member, int round) {
    (void)member, (void)round;
    tkc_context_options options = {
        .size = sizeof options, .device = tkc_context_has_gpu(api_context) ? "cuda" : "cpu", .cache_folder = "cache"};
    tkc_tensor x = {NULL, TKC_I32, 1, {SHORTEST + 1}, NULL};
    tkc_context *context;
    tkc_graph *graph = NULL;
    tkc_error *error = tkc_context_create(&options, &context);
    if (!error) error = tkc_compile(context, counting, NULL, &graph);
    if (!error) error = tkc_prepare(graph, &x, 1, &x, 1);
    tkc_graph_free(graph);
    tkc_context_free(context);
    return error;
}

/* Each plays at least its rounds, and those that do not run the shared graph go on for as long as any does. */
static const struct {
    tkc_error *(*play)(Member *member, int round);
    int rounds;
} roles[THREADS] = {
    {run_lengths, 2 * LENGTHS},
    {run_lengths, 2 * LENGTHS},
    {run_lengths, 2 * LENGTHS},
    {compile_and_free, 4 * VARIANTS},
    {compile_and_free, 4 * VARIANTS},
    {show, 9},
    {watch_and_forbid, 2},
    {use_another_context, 2},
};

static void *play(void *state) {
    Member *member = state;
    bool is_runner = member->number < RUNNERS;
    int rounds = roles[member->number].rounds;
    tkc_error *error = NULL;
    for (int round = 0; !error && (round < rounds || (!is_runner && member->crowd->running)); round++)
        error = roles[member->number].play(member, round);
    member->crowd->running -= is_runner;
    return error;
}

START_TEST(every_call_may_meet_every_other) {
    static Member members[THREADS];
    pthread_t threads[THREADS];
    Crowd crowd = {api_compile(counting), RUNNERS};
    api_context->residents.most_idle = 1;
    for (int i = 0; i < THREADS; i++) {
        members[i] = (Member){.crowd = &crowd, .number = i};
        members[i].memory = host_upload(members[i].expected, sizeof members[i].expected);
    }
    for (int i = 0; i < THREADS; i++) threads[i] = host_begin(play, &members[i]);
    for (int i = 0; i < THREADS; i++) SUCCEEDS(host_join(threads[i]));
    for (int i = 0; i < THREADS; i++) {
        int32_t values[LONGEST];
        host_read(values, members[i].memory, sizeof values);
        ck_assert_msg(!members[i].is_wrong, "member %d saw something wrong", i);
        if (host_computes()) ck_assert_mem_eq(values, members[i].expected, sizeof values);
    }
    ck_assert_int_eq(cache_count(&crowd.shared->cache), CACHE_PLANS);
    ck_assert_uint_gt(api_activity().plans, LENGTHS);
}

static void add_tests(Suite *suite, const char *name, void (*open)(void), void (*close)(void), int ways) {
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, open, close);
    tcase_add_loop_test(tests, split_reductions_on_eight_streams_share_no_workspace, 0, ways);
    tcase_add_test(tests, every_call_may_meet_every_other);
    suite_add_tcase(suite, tests);
}

Suite *threads_suite(void) {
    Suite *suite = suite_create("threads");
    if (!host_has_gpu()) add_tests(suite, "simulator", open_simulator, close_simulator, PER_THREAD_STREAM);
    add_tests(suite, "driver", open_driver, close_driver, WAYS);
    return suite;
}
