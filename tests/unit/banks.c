/* The simulator's count of passes through shared memory's banks. */
#include "tests/support/api.h"
#include "tests/unit/simulator_rig.h"
#include "tests/unit/suites.h"

/* Lane t of the first `active` reads `lanes` elements from element t / `sharing` * `stride`. */
static const struct {
    Type type;
    int lanes, stride, sharing, active;
    BankUse expected;
} patterns[] = {
    {TKC_F32, 1, 1, 1, 32, {1, 1}},   {TKC_F32, 1, 0, 1, 32, {1, 1}},    {TKC_F32, 1, 2, 1, 32, {2, 1}},
    {TKC_F32, 1, 2, 2, 32, {1, 1}},   {TKC_F32, 1, 32, 1, 32, {32, 1}},  {TKC_F32, 1, 33, 1, 32, {1, 1}},
    {TKC_F32, 1, 32, 1, 5, {5, 1}},   {TKC_F32, 1, 1, 1, 0, {0, 0}},     {TKC_U8, 1, 1, 1, 32, {1, 1}},
    {TKC_U8, 1, 64, 1, 32, {16, 1}},  {TKC_BF16, 1, 64, 1, 32, {32, 1}}, {TKC_BF16, 1, 66, 1, 32, {1, 1}},
    {TKC_F64, 1, 1, 1, 32, {2, 2}},   {TKC_F32, 2, 4, 1, 32, {4, 2}},    {TKC_F32, 4, 4, 1, 32, {4, 4}},
    {TKC_F32, 4, 4, 1, 9, {2, 2}},    {TKC_BF16, 8, 64, 1, 32, {32, 4}}, {TKC_BF16, 8, 72, 1, 32, {4, 4}},
    {TKC_BF16, 8, 64, 8, 32, {4, 4}},
};

enum { TILE_ELEMENTS = 4096 };

/* The first run only fills the tile, so the second differs from it by the pattern. */
START_TEST(counts_a_pattern) {
    Type type = patterns[_i].type;
    rig_kernel("k", 1, WARP_SIZE);
    int tile = rig_shared("tile", type, TILE_ELEMENTS);
    ValueId thread = rig_thread(), turn = rig_unary(DO_LOOP, rig_constant(TKC_U32, TILE_ELEMENTS / WARP_SIZE), 0);
    rig_store(tile, rig_binary(OP_ADD, rig_with(OP_MULTIPLY, turn, WARP_SIZE), thread), rig_constant(type, 0), NONE);
    rig_mark(DO_END);
    rig_mark(DO_BARRIER);
    rig_run(true);
    ck_assert(rig.banks.ideal >= TILE_ELEMENTS / WARP_SIZE && rig.banks.wavefronts == rig.banks.ideal);
    rig.banks = (BankUse){-rig.banks.wavefronts, -rig.banks.ideal};
    ValueId index = rig_with(OP_MULTIPLY, rig_with(OP_QUOTIENT, thread, patterns[_i].sharing), patterns[_i].stride);
    rig_load(tile, patterns[_i].lanes, index, 0, rig_with(OP_LESS, thread, patterns[_i].active));
    rig_run(true);
    ck_assert_int_eq(rig.banks.wavefronts, patterns[_i].expected.wavefronts);
    ck_assert_int_eq(rig.banks.ideal, patterns[_i].expected.ideal);
}

START_TEST(counts_only_the_shared_half_of_a_copy) {
    int x = rig_buffer(BUFFER_PARAMETER, "x", TKC_F32, TILE_ELEMENTS, 1);
    rig_kernel("k", 3, WARP_SIZE);
    ValueId index = rig_with(OP_MULTIPLY, rig_thread(), 8);
    rig_copy(rig_dynamic("tile", TKC_F32, TILE_ELEMENTS), index, x, 4, index, 0, NONE);
    rig_mark(DO_DRAIN);
    rig_run(true);
    ck_assert(rig.banks.wavefronts == 24 && rig.banks.ideal == 12);
}

START_TEST(a_context_gives_up_its_counts_once) {
    api_open("cpu");
    tkc_graph *graph = api_compile("graph f(x: f32[M, N]) -> (y) { return sum(x, axis=1) }");
    SUCCEEDS(tkc_set_schedule(graph, "[a0] grid=2 [a1] warp=4 lane=32"));
    SUCCEEDS(tkc_run(graph, LIST(TENSOR(api_counting(256), 2, 128)), LIST(TENSOR(api_counting(2), 2)), NULL));
    tkc_bank_use use = tkc_take_bank_use(api_context);
    ck_assert(use.ideal > 0 && use.wavefronts == use.ideal);
    ck_assert_int_eq(tkc_take_bank_use(api_context).ideal, 0);
    api_close();
}

Suite *banks_suite(void) {
    TCase *tests = tcase_create("wavefronts");
    tcase_add_checked_fixture(tests, rig_open, rig_close);
    tcase_add_loop_test(tests, counts_a_pattern, 0, COUNT_OF(patterns));
    tcase_add_test(tests, counts_only_the_shared_half_of_a_copy);
    tcase_add_test(tests, a_context_gives_up_its_counts_once);
    Suite *suite = suite_create("banks");
    suite_add_tcase(suite, tests);
    return suite;
}
