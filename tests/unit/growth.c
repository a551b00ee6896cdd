/* Planning grows in step with the graph. A pass allocates for all that it builds or tries, and frees nothing, so the
 * arena measures its work without a clock. bench/planning.py has the times. */
#include "passes/pipeline.h"
#include "runtime/graph.h"
#include "tests/support/api.h"
#include "tests/unit/suites.h"

enum { FEWER = 400, MORE = 10 * FEWER, MOST_GROWTH = 15, ROW_SUMS = 0 };

/* Each step is repeated with its own number. */
static const struct {
    const char *first, *step, *last;
} kinds[] = {
    [ROW_SUMS] = {"return x[0]", " + sum(x * %d, axis=-1)", ""},
    {"", "x = abs(x * %d) - 1\n", "return x"},
    {"return x", " + tanh(x * %d)", ""},
    {"return concat([x", ", x * %d", "])"},
    {"", "x = x - max(x, axis=-1, keepdims=True) * %d\n", "return x"},
    {"", "x = x.T - max(x, axis=-1) * %d\n", "return x"},
    {"return x", " + sum(f32(arange(%d)))", ""},
};

typedef struct {
    Arena arena;
    int kind, steps;
    Diagnostic diagnostic;
} Planning;

static Status make_plan(void *state) {
    Planning *planning = state;
    Text source = {.arena = &planning->arena};
    text_print(&source, "graph f(x: f32[64, 64]) -> (y) {\n%s", kinds[planning->kind].first);
    for (int step = 0; step < planning->steps; step++) text_print(&source, kinds[planning->kind].step, step + 2);
    text_print(&source, "%s\n}", kinds[planning->kind].last);
    tkc_graph *graph = api_compile(text_string(&source));
    tkc_tensor x = TENSOR(NULL, 64, 64), y = {0};
    SUCCEEDS(tkc_infer(graph, &x, 1, &y, 1));
    Call call;
    Plan plan;
    TRY(read_call(&call, graph, &x, 1, &y, 1, false, &planning->diagnostic));
    TRY(start_plan(&planning->arena, graph, &call, &planning->diagnostic, &plan));
    return run_pipeline(&plan, NULL, NULL, &planning->diagnostic);
}

static size_t planning_bytes(int kind, int steps) {
    Planning planning = {.kind = kind, .steps = steps};
    Status status = arena_guard(&planning.arena, &planning.diagnostic, make_plan, &planning);
    ck_assert_msg(status == TKC_OK, "%s", planning.diagnostic.message);
    size_t bytes = planning.arena.total - planning.arena.room;
    arena_close(&planning.arena);
    return bytes;
}

START_TEST(ten_times_the_graph_is_ten_times_the_work) {
    ck_assert_uint_le(planning_bytes(_i, MORE), MOST_GROWTH * planning_bytes(_i, FEWER));
}
END_TEST

/* The sum is then nearly as large as a group may be, and has over a thousand producers to be offered to. */
START_TEST(a_large_group_stops_trying_its_neighbours) {
    ck_assert_uint_le(planning_bytes(ROW_SUMS, 1300), 5 * planning_bytes(ROW_SUMS, 1000));
}
END_TEST

static void open_simulator(void) { api_open("cpu"); }

Suite *growth_suite(void) {
    TCase *tests = tcase_create("growth");
    tcase_add_checked_fixture(tests, open_simulator, api_close);
    tcase_add_loop_test(tests, ten_times_the_graph_is_ten_times_the_work, ROW_SUMS + 1, COUNT_OF(kinds));
    tcase_add_test(tests, a_large_group_stops_trying_its_neighbours);
    Suite *suite = suite_create("growth");
    suite_add_tcase(suite, tests);
    return suite;
}
