/* Runs that are recorded in CUDA graphs, and everything else that tkc may do while a capture is going on. */
#include "runtime/graph.h"
#include "tests/guest/suites.h"
#include "tests/guest/sums.h"

enum { MODES = 3, STREAM_KINDS = 3, MOST_NODES = 16 };

static const CUstreamCaptureMode modes[MODES] = {CU_STREAM_CAPTURE_MODE_GLOBAL, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
                                                 CU_STREAM_CAPTURE_MODE_RELAXED};

typedef struct {
    CUstream stream;
    CUgraph graph;
    CUgraphExec instance;
} Capture;

/* The ways run through the modes, first on a stream that blocks the default one, then on one that does not, and then
 * on the thread's own. */
static Capture begin(int way) {
    int kind = way / MODES;
    CUstream stream = kind == 2 ? CU_STREAM_PER_THREAD : host_stream(kind ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT);
    CUDA(cuStreamBeginCapture, stream, modes[way % MODES]);
    return (Capture){.stream = stream};
}

static void expect_valid(const Capture *capture) {
    CUstreamCaptureStatus status;
    CUDA(cuStreamIsCapturing, capture->stream, &status);
    ck_assert_int_eq(status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
}

static void end(Capture *capture) {
    CUDA(cuStreamEndCapture, capture->stream, &capture->graph);
    CUDA(cuGraphInstantiate, &capture->instance, capture->graph, 0);
}

static void replay(const Capture *capture) {
    CUDA(cuGraphLaunch, capture->instance, capture->stream);
    CUDA(cuStreamSynchronize, capture->stream);
}

static void discard(const Capture *capture) {
    CUDA(cuGraphExecDestroy, capture->instance);
    CUDA(cuGraphDestroy, capture->graph);
}

/* Nothing ran while it was recorded, and each replay reads the data of its own time. */
static void check_replays(const Capture *capture, Sums *sums, int count) {
    for (int i = 0; i < count; i++) sums_expect_untouched(&sums[i]);
    for (uint32_t seed = 100; seed < 130; seed += 10) {
        for (int i = 0; i < count; i++) sums_refill(&sums[i], seed + (uint32_t)i);
        replay(capture);
        for (int i = 0; i < count; i++) sums_expect(&sums[i]);
    }
    discard(capture);
}

static int count_nodes(const Capture *capture, CUgraphNodeType wanted) {
    CUgraphNode nodes[MOST_NODES];
    size_t count = MOST_NODES;
    int found = 0;
    CUDA(cuGraphGetNodes, capture->graph, nodes, &count);
    for (size_t i = 0; i < count; i++) {
        CUgraphNodeType type;
        CUDA(cuGraphNodeGetType, nodes[i], &type);
        found += type == wanted;
    }
    return found;
}

/* ---- Recording ---- */

/* The first run of each compiles, and between them they load a table, take workspace and ask about clusters. */
START_TEST(a_cold_run_is_recorded) {
    tkc_graph *graph = api_compile(sums_source);
    Sums sums[] = {sums_create(graph, SPLIT_ROWS, 2, 1), sums_create(graph, CLUSTER_ROWS, 1, 2)};
    Capture capture = begin(_i);
    SUCCEEDS(sums_run(&sums[0], 0, capture.stream));
    SUCCEEDS(sums_run(&sums[1], 0, capture.stream));
    SUCCEEDS(sums_run(&sums[0], 1, capture.stream));
    end(&capture);
    ck_assert_uint_ge(api_activity().compiles, 3);
    ck_assert_int_ge(count_nodes(&capture, CU_GRAPH_NODE_TYPE_MEM_ALLOC), 2);
    check_replays(&capture, sums, COUNT_OF(sums));
}

/* A CUDA graph that allocates may have only one instance. */
START_TEST(the_callers_workspace_leaves_only_kernels) {
    Sums sums = sums_create(api_compile(sums_source), SPLIT_ROWS, 2, 1);
    tkc_run_options options = sums_workspace(&sums, NULL);
    Capture capture = begin(_i);
    options.stream = capture.stream;
    for (int turn = 0; turn < sums.turns; turn++) SUCCEEDS(sums_run_with(&sums, turn, options));
    end(&capture);
    size_t count;
    CUDA(cuGraphGetNodes, capture.graph, NULL, &count);
    ck_assert(count == 4 && count_nodes(&capture, CU_GRAPH_NODE_TYPE_KERNEL) == 4);
    CUgraphExec second;
    CUDA(cuGraphInstantiate, &second, capture.graph, 0);
    CUDA(cuGraphExecDestroy, second);
    check_replays(&capture, &sums, 1);
}

/* Reversing in place goes through a temporary, and the second result lies between the elements of the first. */
START_TEST(updates_and_strided_results_are_replayed) {
    enum { COUNT = 100000, REPLAYS = 3 };
    static int32_t pairs[COUNT][2];
    for (int i = 0; i < COUNT; i++) pairs[i][0] = i;
    int32_t *memory = host_upload(pairs, sizeof pairs);
    tkc_tensor x = {memory, TKC_I32, 1, {COUNT}, STRIDES(2)}, y = {memory + 1, TKC_I32, 1, {COUNT}, STRIDES(2)};
    tkc_graph *graph = api_compile("graph f(x: i32[N]) -> (x, y) { return flip(x) + 1, -x }");
    Capture capture = begin(0);
    SUCCEEDS(tkc_run(graph, &x, 1, LIST(x, y), capture.stream));
    end(&capture);
    for (int i = 0; i < REPLAYS; i++) replay(&capture);
    discard(&capture);
    host_read(pairs, memory, sizeof pairs);
    for (int i = 0; host_computes() && i < COUNT; i++)
        if (pairs[i][0] != COUNT - 1 - i + REPLAYS || pairs[i][1] != -(i + REPLAYS - 1))
            ck_abort_msg("pair %d is %d and %d", i, pairs[i][0], pairs[i][1]);
}

START_TEST(a_refusal_leaves_the_capture_valid) {
    Sums sums = sums_create(api_compile(sums_source), SPLIT_ROWS, 1, 1);
    uint32_t word = 0;
    Capture capture = begin(_i);
    tkc_context_forbid_compiling(api_context, true);
    FAILS(sums_run(&sums, 0, capture.stream), TKC_ERROR_NOT_CACHED, "compiling is forbidden");
    tkc_context_forbid_compiling(api_context, false);
    tkc_run_options cramped = {sizeof cramped, capture.stream, sums.y, 1};
    FAILS(sums_run_with(&sums, 0, cramped), TKC_ERROR_ARGUMENT, "bytes of workspace, but has 1");
    FAILS(sums_run(&sums, 0, NULL), TKC_ERROR_ARGUMENT, "the default stream cannot be used");
    FAILS(sums_run(&sums, 0, CU_STREAM_LEGACY), TKC_ERROR_ARGUMENT, "the default stream cannot be used");
    FAILS(tkc_copy_to_host(api_context, &word, sums.y, sizeof word), TKC_ERROR_ARGUMENT, "the default stream cannot");
    FAILS(tkc_copy_to_device(api_context, sums.y, &word, sizeof word), TKC_ERROR_ARGUMENT, "the default stream cannot");
    expect_valid(&capture);
    SUCCEEDS(sums_run(&sums, 0, capture.stream));
    end(&capture);
    ck_assert_int_eq(count_nodes(&capture, CU_GRAPH_NODE_TYPE_KERNEL), 2);
    check_replays(&capture, &sums, 1);
}

START_TEST(a_context_may_be_made_and_another_freed_during_a_capture) {
    Sums sums = sums_create(api_compile(sums_source), SPLIT_ROWS, 1, 1);
    sums_workspace(&sums, NULL);
    Capture capture = begin(_i);
    api_close();
    expect_valid(&capture);
    api_open("cuda");
    expect_valid(&capture);
    sums.graph = api_compile(sums_source);
    SUCCEEDS(sums_run(&sums, 0, capture.stream));
    end(&capture);
    check_replays(&capture, &sums, 1);
}

/* ---- Unloading ---- */

/* Loads a kernel and a table that no other number has, and leaves them idle. With no stream it only prepares. */
static tkc_error *use_briefly(int32_t number, CUstream stream, void *memory) {
    const char *source = "const K = 0\ngraph f(x: u32[8]) -> (x) { return x * K + u32([K, 7, 7, 0, 7, 7, 7, 7]) }";
    tkc_compile_options options = {
        .size = sizeof options, .constants = &(tkc_constant){"K", TKC_I32, &number}, .constant_count = 1};
    tkc_tensor x = {memory, TKC_U32, 1, {COLUMNS}, NULL};
    tkc_graph *graph;
    tkc_error *error = tkc_compile(api_context, source, &options, &graph);
    if (!error) error = stream ? tkc_run(graph, &x, 1, &x, 1, stream) : tkc_prepare(graph, &x, 1, &x, 1);
    tkc_graph_free(graph);
    return error;
}

/* Each new plan unloads what the last one left, so only one kernel and its table remain. */
static void *load_and_unload(void *stream) {
    void *memory;
    tkc_error *error = tkc_memory_allocate(api_context, sizeof(uint32_t[COLUMNS]), &memory);
    for (int number = 2; number < 5 && !error; number++) error = use_briefly(number, stream, memory);
    tkc_memory_free(api_context, memory);
    return error;
}

/* A table that had been freed would now be overwritten by another. */
START_TEST(a_recording_outlives_its_plan_and_its_graph) {
    tkc_graph *graph;
    SUCCEEDS(tkc_compile(api_context, sums_source, NULL, &graph));
    Sums sums = sums_create(graph, SPLIT_ROWS, 1, 1);
    api_context->residents.most_idle = 0;
    sums_workspace(&sums, NULL);
    Capture capture = begin(0);
    SUCCEEDS(sums_run(&sums, 0, capture.stream));
    end(&capture);
    tkc_tensor y = {NULL, TKC_U32, 1, {COLUMNS}, NULL};
    for (int rows = 1; _i && rows <= CACHE_PLANS; rows++)
        SUCCEEDS(tkc_prepare(graph, LIST({NULL, TKC_U32, 2, {2 * SPLIT_ROWS + rows, COLUMNS}, NULL}, {0}), &y, 1));
    if (_i) ck_assert_uint_gt(api_activity().plans, cache_count(&graph->cache));
    tkc_graph_free(graph);
    SUCCEEDS(load_and_unload(capture.stream));
    ck_assert_uint_eq(api_context->residents.idle_count, 2);
    check_replays(&capture, &sums, 1);
}

static void record_around_unloading(int way, bool is_on_another_thread) {
    Sums sums = sums_create(api_compile(sums_source), SPLIT_ROWS, 2, 1);
    CUstream aside = host_stream(CU_STREAM_NON_BLOCKING);
    api_context->residents.most_idle = 0;
    Capture capture = begin(way);
    SUCCEEDS(sums_run(&sums, 0, capture.stream));
    SUCCEEDS(is_on_another_thread ? host_join(host_begin(load_and_unload, aside)) : load_and_unload(NULL));
    ck_assert_uint_eq(api_context->residents.idle_count, 2);
    expect_valid(&capture);
    SUCCEEDS(sums_run(&sums, 1, capture.stream));
    end(&capture);
    check_replays(&capture, &sums, 1);
}

START_TEST(another_thread_may_load_run_and_unload) { record_around_unloading(_i, true); }
START_TEST(the_recording_thread_may_prepare_and_unload) { record_around_unloading(_i, false); }

Suite *captures_suite(void) {
    Suite *suite = suite_create("captures");
    TCase *tests = tcase_create("captures");
    tcase_add_checked_fixture(tests, host_open, host_close);
    tcase_add_loop_test(tests, a_cold_run_is_recorded, 0, MODES * STREAM_KINDS);
    tcase_add_loop_test(tests, the_callers_workspace_leaves_only_kernels, 0, MODES);
    tcase_add_test(tests, updates_and_strided_results_are_replayed);
    tcase_add_loop_test(tests, a_refusal_leaves_the_capture_valid, 0, MODES);
    tcase_add_loop_test(tests, a_context_may_be_made_and_another_freed_during_a_capture, 0, MODES);
    tcase_add_loop_test(tests, a_recording_outlives_its_plan_and_its_graph, 0, 2);
    tcase_add_loop_test(tests, another_thread_may_load_run_and_unload, 0, MODES + 1);
    tcase_add_loop_test(tests, the_recording_thread_may_prepare_and_unload, 0, MODES);
    suite_add_tcase(suite, tests);
    return suite;
}
