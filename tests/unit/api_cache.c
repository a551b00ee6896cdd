/* The plans that a graph remembers, from one thread and from many. */
#include <pthread.h>
#include <stdlib.h>

#include "runtime/graph.h"
#include "tests/support/api.h"
#include "tests/unit/suites.h"

static void set_up(void) { api_open(getenv("TKC_TEST_DEVICE")); }

static const char increment[] = "graph f(x: f32[N], step: f32 = 1) -> (y) { return x + step }";

static void run(tkc_graph *graph, tkc_tensor x, tkc_tensor y) { SUCCEEDS(tkc_run(graph, LIST(x, {0}), &y, 1, NULL)); }

START_TEST(plans_once_for_each_layout) {
    tkc_graph *graph = api_compile(increment);
    float *x = api_counting(32);
    run(graph, TENSOR(x, 4), TENSOR(x + 16, 4));
    run(graph, STRIDED(x + 4, STRIDES(1), 4), TENSOR(x + 20, 4));
    SUCCEEDS(tkc_run(graph, LIST(TENSOR(x, 4), {.data = &(int){5}, .type = TKC_I32}), LIST(TENSOR(x + 16, 4)), NULL));
    EXPECT_FLOATS(x + 16, 5, 6, 7, 8, 5, 6, 7, 8);
    ck_assert_int_eq(cache_count(&graph->cache), 1);
    run(graph, TENSOR(x, 5), TENSOR(x + 16, 5));
    run(graph, STRIDED(x, STRIDES(2), 4), TENSOR(x + 16, 4));
    run(graph, TENSOR(x + 1, 4), TENSOR(x + 16, 4));
    run(graph, TENSOR(x, 4), TENSOR(x + 17, 4));
    run(graph, TENSOR(x, 4), TENSOR(x, 4));
    ck_assert_int_eq(cache_count(&graph->cache), 6);
    FAILS(tkc_set_schedule(graph, ""), TKC_ERROR_ARGUMENT, "before the first run");
}

/* Empty tensors of many shapes make many plans that need no compiler. */
static const char any_shape[] = "graph f(x: f32[M, N]) -> (y) { return x + 1 }";

static tkc_error *run_empty(tkc_graph *graph, int rows) {
    return tkc_run(graph, LIST(TENSOR(NULL, rows, 0)), LIST(TENSOR(NULL, rows, 0)), NULL);
}

static CachedPlan *find_plan(tkc_graph *graph, tkc_tensor x) {
    Call call;
    Diagnostic diagnostic;
    ck_assert_int_eq(read_call(&call, graph, &x, 1, &x, 1, true, &diagnostic), TKC_OK);
    ck_assert_int_eq(find_updates(&call, &diagnostic), TKC_OK);
    return cache_find(&graph->cache, &call);
}

START_TEST(forgets_the_plan_used_longest_ago) {
    tkc_graph *graph = api_compile(any_shape);
    tkc_tensor x = TENSOR(api_counting(2), 1, 2);
    SUCCEEDS(tkc_run(graph, &x, 1, &x, 1, NULL));
    CachedPlan *held = find_plan(graph, x);
    SUCCEEDS(run_empty(graph, 0));
    CachedPlan *busy = graph->cache.newest;
    for (int rows = 1; rows < 2 * CACHE_PLANS; rows++) {
        SUCCEEDS(run_empty(graph, rows));
        SUCCEEDS(run_empty(graph, 0));
        ck_assert_ptr_eq(graph->cache.newest, busy);
    }
    ck_assert_int_eq(cache_count(&graph->cache), CACHE_PLANS);
    ck_assert_ptr_null(find_plan(graph, x));
    ck_assert(held->users == 1 && held->plan.kernels.count == 1);
    cache_release(&graph->cache, held);
    SUCCEEDS(tkc_run(graph, &x, 1, &x, 1, NULL));
    EXPECT_FLOATS(x.data, 2, 3);
}

enum { THREADS = 8, ROUNDS = 100, SMALL_STACK = 512 << 10 };

typedef struct {
    tkc_graph *graph;
    int number;
    float *data;
    tkc_error *error;
} Worker;

/* The workers share two layouts, and between them make enough others to keep the cache evicting. */
static void *work(void *state) {
    Worker *worker = state;
    for (int round = 0; round < ROUNDS && !worker->error; round++) {
        tkc_tensor x = TENSOR(worker->data, 1, 2 + round % 2);
        worker->error = tkc_run(worker->graph, &x, 1, &x, 1, NULL);
        if (!worker->error) worker->error = run_empty(worker->graph, worker->number * ROUNDS + round);
    }
    return NULL;
}

START_TEST(runs_from_many_threads) {
    tkc_graph *graph = api_compile(any_shape);
    Worker workers[THREADS];
    pthread_t threads[THREADS];
    pthread_attr_t attributes;
    ck_assert(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, SMALL_STACK) == 0);
    for (int i = 0; i < THREADS; i++) workers[i] = (Worker){graph, i, api_counting(4), NULL};
    for (int i = 0; i < THREADS; i++) ck_assert_int_eq(pthread_create(&threads[i], &attributes, work, &workers[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        SUCCEEDS(workers[i].error);
        EXPECT_FLOATS(workers[i].data, ROUNDS, 1 + ROUNDS, 2 + ROUNDS / 2.0F, 3);
    }
    pthread_attr_destroy(&attributes);
}

Suite *api_cache_suite(void) {
    Suite *suite = suite_create("API: cache");
    TCase *tests = tcase_create("API: cache");
    tcase_add_checked_fixture(tests, set_up, api_close);
    tcase_add_test(tests, plans_once_for_each_layout);
    tcase_add_test(tests, forgets_the_plan_used_longest_ago);
    tcase_add_test(tests, runs_from_many_threads);
    suite_add_tcase(suite, tests);
    return suite;
}
