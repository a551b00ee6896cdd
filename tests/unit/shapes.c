/* Changing shapes: how many kernels a range of sizes needs, and that a kernel made for one size is right for the next.
 * The runs go to TKC_TEST_DEVICE. The counts are the same on any device, so they take the simulator. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/api.h"
#include "tests/unit/suites.h"

enum { MOST_TENSORS = 4, EVERY_SIZE_UP_TO = 1100, VARIED = 0 };

static void open_simulator(void) { api_open("cpu"); }
static void open_device(void) { api_open(getenv("TKC_TEST_DEVICE")); }

/* Sets the first input's shape, with `size` for each VARIED extent, and infers the rest. */
static void prepare_for(tkc_graph *graph, int rank, const int64_t *shape, int64_t size) {
    tkc_tensor inputs[MOST_TENSORS] = {0}, results[MOST_TENSORS] = {0};
    size_t input_count = tkc_graph_parameter_count(graph), result_count = tkc_graph_result_count(graph);
    for (size_t i = 0; i < input_count; i++)
        inputs[i] = (tkc_tensor){.type = tkc_graph_parameter(graph, i)->type, .rank = i ? TKC_UNKNOWN_RANK : rank};
    for (int axis = 0; axis < rank; axis++) inputs[0].shape[axis] = shape[axis] == VARIED ? size : shape[axis];
    SUCCEEDS(tkc_infer(graph, inputs, input_count, results, result_count));
    SUCCEEDS(tkc_prepare(graph, inputs, input_count, results, result_count));
}

#define RMS_NORM "graph f(x: bf16[M, N], w: bf16[N]) -> (y: bf16) { return rms_norm(x, w) }"
#define POINTWISE(type) "graph f(x: " type "[N], z: " type "[N]) -> (y: " type ") { return x * z + N }"
#define SOFTMAX(type) "graph f(x: " type "[M, N]) -> (y: " type ") { return softmax(x * (1 / sqrt(N))) }"

static const struct {
    const char *source;
    int rank;
    int64_t shape[3], largest;
    uint64_t most_kernels;
} ranges[] = {
    {RMS_NORM, 2, {VARIED, 4096}, 4096, 8},
    {RMS_NORM, 2, {VARIED, 768}, 4096, 8},
    {RMS_NORM, 2, {VARIED, 127}, 4096, 8},
    {POINTWISE("f32"), 1, {VARIED}, 100000, 6},
    {POINTWISE("bf16"), 1, {VARIED}, 100000, 6},
    {SOFTMAX("f32"), 2, {1, VARIED}, 100000, 128},
    {SOFTMAX("bf16"), 2, {8, VARIED}, 100000, 128},
    {SOFTMAX("bf16"), 2, {4096, VARIED}, 100000, 128},
    {"graph f(x: bf16[B, S, 128], c: f32[S, 64]) -> (y: bf16) {\n"
     "    a, b = split(x, 2, axis=-1)\n"
     "    return concat([a * c - b, b * c + a], axis=-1)\n"
     "}",
     3,
     {8, VARIED, 128},
     4096,
     6},
    {"graph f(x: f32[M, N]) -> (y) { return x.T + 1 }", 2, {VARIED, 1000}, 4096, 24},
};

/* Long sizes are sampled: some of every alignment in each 3% of the range. TKC_EVERY_SIZE tries them all, and prints
 * the count. */
START_TEST(few_kernels_serve_a_range) {
    tkc_graph *graph = api_compile(ranges[_i].source);
    int64_t all_up_to = getenv("TKC_EVERY_SIZE") ? INT64_MAX : EVERY_SIZE_UP_TO;
    for (int64_t size = 1; size <= ranges[_i].largest; size += size < all_up_to ? 1 : size / 32) {
        prepare_for(graph, ranges[_i].rank, ranges[_i].shape, size);
        for (int64_t step = 2; size >= all_up_to && step <= size / 2; step *= step < 16 ? 2 : 4)
            prepare_for(graph, ranges[_i].rank, ranges[_i].shape, size / step * step);
    }
    if (all_up_to == INT64_MAX) fprintf(stderr, "range %d: %d kernels\n", _i, (int)api_activity().compiles);
    ck_assert_uint_gt(api_activity().compiles, 0);
    ck_assert_uint_le(api_activity().compiles, ranges[_i].most_kernels);
}
END_TEST

START_TEST(static_kernels_serve_one_shape) {
    tkc_graph *graph = api_compile_with(POINTWISE("f32"), (tkc_compile_options){.is_static = true});
    for (int64_t size = 1000; size < 1010; size++) prepare_for(graph, 1, (int64_t[]){VARIED}, size);
    ck_assert_uint_eq(api_activity().compiles, 10);
}
END_TEST

/* The strides, divisors, offsets, limits and numbers here are all sizes. */
START_TEST(a_kernel_is_right_for_the_next_shape) {
    enum { ROWS = 5, MOST_COLUMNS = 90 };
    tkc_graph *graph =
        api_compile("graph f(x: f32[M, N]) -> (y) {\n"
                    "    return concat([x[:, N // 2:], x[:, :N // 2]], axis=1) * N + x[1] + arange(N) // M\n"
                    "}");
    float *x = api_counting(ROWS * MOST_COLUMNS), *y = api_counting(ROWS * MOST_COLUMNS);
    for (int columns = 41; columns < MOST_COLUMNS; columns += 2) {
        float expected[ROWS * MOST_COLUMNS];
        for (int row = 0; row < ROWS; row++)
            for (int i = 0; i < columns; i++) {
                int value = (row * columns + (i + columns / 2) % columns) * columns + columns + i + i / ROWS;
                expected[row * columns + i] = (float)value;
            }
        SUCCEEDS(tkc_run(graph, LIST(TENSOR(x, ROWS, columns)), LIST(TENSOR(y, ROWS, columns)), NULL));
        api_expect_floats(y, expected, ROWS * columns);
    }
    ck_assert_uint_gt(api_activity().memory_hits, 3 * api_activity().compiles);
}
END_TEST

Suite *shapes_suite(void) {
    Suite *suite = suite_create("changing shapes");
    TCase *counts = tcase_create("counts");
    tcase_add_checked_fixture(counts, open_simulator, api_close);
    tcase_add_loop_test(counts, few_kernels_serve_a_range, 0, COUNT_OF(ranges));
    tcase_add_test(counts, static_kernels_serve_one_shape);
    suite_add_tcase(suite, counts);
    TCase *runs = tcase_create("runs");
    tcase_add_checked_fixture(runs, open_device, api_close);
    tcase_add_test(runs, a_kernel_is_right_for_the_next_shape);
    suite_add_tcase(suite, runs);
    return suite;
}
