/* What a caller says about a graph or a context reaches its plans. */
#include "runtime/graph.h"
#include "tests/support/api.h"
#include "tests/unit/suites.h"

static const char *const SOURCE = "graph f(x: f32[N]) -> (y) { return sum(x) }";

static void set_up(void) { api_open(NULL); }

START_TEST(takes_batch_invariance) {
    ck_assert(!api_compile(SOURCE)->options.is_batch_invariant);
    ck_assert(api_compile_with(SOURCE, (tkc_compile_options){.is_batch_invariant = true})->options.is_batch_invariant);
}

START_TEST(shrinks_the_target) {
    SUCCEEDS(tkc_shrink_target(api_context, (tkc_target_limits){2, 512, 8192, 4096, 4, 10}));
    SUCCEEDS(tkc_shrink_target(api_context, (tkc_target_limits){.multiprocessors = 3, .largest_cluster = 2}));
    FAILS(tkc_shrink_target(api_context, (tkc_target_limits){.multiprocessors = 1, .shared_bytes = -1}),
          TKC_ERROR_ARGUMENT, "is -1");
    const Target *target = &api_context->target;
    ck_assert_int_eq(target->multiprocessors, 2);
    ck_assert_int_eq(target->threads_per_multiprocessor, 512);
    ck_assert_int_eq(target->register_bytes, 8192);
    ck_assert_int_eq(target->shared_bytes, 4096);
    ck_assert_int_eq(target->largest_cluster, 2);
    ck_assert_double_eq(target->bytes_per_second, api_context->whole_target.bytes_per_second / 10);
    ck_assert_double_eq(target->instructions_per_second, api_context->whole_target.instructions_per_second / 10);
    FAILS(tkc_shrink_target(api_context, (tkc_target_limits){.slowdown = -2}), TKC_ERROR_ARGUMENT, "is -2");
}

START_TEST(keeps_the_target_once_it_has_planned) {
    float *x = api_counting(5);
    int multiprocessors = api_context->target.multiprocessors;
    SUCCEEDS(tkc_shrink_target(api_context, (tkc_target_limits){.multiprocessors = 1}));
    SUCCEEDS(tkc_run(api_compile(SOURCE), LIST(TENSOR(x, 4)), LIST({.data = x + 4, .type = TKC_F32}), NULL));
    FAILS(tkc_shrink_target(api_context, (tkc_target_limits){0}), TKC_ERROR_ARGUMENT, "before the first run");
    tkc_restore_target(api_context);
    ck_assert_int_eq(api_context->target.multiprocessors, multiprocessors);
    SUCCEEDS(tkc_shrink_target(api_context, (tkc_target_limits){.multiprocessors = 2}));
}

Suite *plan_options_suite(void) {
    Suite *suite = suite_create("options of plans");
    TCase *tests = tcase_create("options of plans");
    tcase_add_checked_fixture(tests, set_up, api_close);
    tcase_add_test(tests, takes_batch_invariance);
    tcase_add_test(tests, shrinks_the_target);
    tcase_add_test(tests, keeps_the_target_once_it_has_planned);
    suite_add_tcase(suite, tests);
    return suite;
}
