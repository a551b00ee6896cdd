/* The warm path's short cut, against the full checks that it stands for. */
#include "runtime/graph.h"
#include "tests/random/dice.h"
#include "tests/support/api.h"
#include "tests/unit/suites.h"

enum { INPUTS = 3, TENSORS = 5, SCALAR = 2, TRIALS = 200000 };

static const char *const sources[] = {
    "graph f(a: f32[M, N], b: f32[M, N], k: f32) -> (x, y) { return a + k, b }",
    "graph f(a: f32[M, N], b: f32[M, N], k: f32 = 1) -> (x, b) { return a + k, b * 2 }",
};

/* No data is read, so any address will do. A few are wrong, and the last wraps around. */
static void *roll_address(Dice *dice) {
    static const uintptr_t odd[] = {0, 4098, 4100, 16, UINTPTR_MAX - 15};
    uintptr_t address = chance(dice, 10) ? ONE_OF(dice, odd) : 4096 + 16 * (uintptr_t)roll(dice, 24);
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static void change(Dice *dice, tkc_tensor *tensor) {
    static const int64_t strides[][2] = {{3, 1}, {1, 2}, {6, 2}, {-12, 1}, {0, 1}, {1, 1}, {99, 1}};
    switch (roll(dice, 8)) {
    case 0: tensor->strides = chance(dice, 30) ? NULL : ONE_OF(dice, strides); break;
    case 1: tensor->shape[0] = roll(dice, 4) - 1; break;
    case 2: tensor->rank = roll(dice, 5) - 1; break;
    case 3: tensor->type = (tkc_type)(TKC_F32 + roll(dice, 3)); break;
    default: tensor->data = roll_address(dice); break;
    }
}

static bool passes(tkc_graph *graph, const tkc_tensor *tensors, bool needs_data, Call *call) {
    Diagnostic ignored;
    return read_call(call, graph, tensors, INPUTS, tensors + INPUTS, TENSORS - INPUTS, needs_data, &ignored) ==
               TKC_OK &&
           find_updates(call, &ignored) == TKC_OK;
}

START_TEST(a_repeat_passes_every_check_and_fits) {
    api_open("cpu");
    tkc_graph *graph = api_compile(sources[_i]);
    Dice dice = {1};
    int repeats = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        tkc_tensor tensors[TENSORS];
        for (int i = 0; i < TENSORS; i++) tensors[i] = TENSOR(roll_address(&dice), 2, 3);
        tensors[SCALAR].rank = 0;
        if (_i || chance(&dice, 30)) tensors[TENSORS - 1].data = tensors[1].data;
        change(&dice, &ONE_OF(&dice, tensors));
        Call call;
        Precedent precedents[TENSORS];
        if (!passes(graph, tensors, chance(&dice, 80), &call)) continue;
        record_precedents(&call, precedents);
        for (int changes = 1 + roll(&dice, 2); changes; changes--) change(&dice, &ONE_OF(&dice, tensors));
        bool fits = passes(graph, tensors, true, &call) && call_fits(&call, precedents);
        if (!call_repeats(&call, precedents)) continue;
        if (!fits) ck_abort_msg("trial %d took the short cut, but the checks refuse it", trial);
        repeats++;
    }
    ck_assert_int_gt(repeats, TRIALS / 20);
    api_close();
}

Suite *precedent_suite(void) {
    Suite *suite = suite_create("precedent");
    TCase *tests = tcase_create("precedent");
    tcase_add_loop_test(tests, a_repeat_passes_every_check_and_fits, 0, COUNT_OF(sources));
    suite_add_tcase(suite, tests);
    return suite;
}
