/* Offsets and positions past 2^31 and 2^32. Huge strides give a few short rows such addresses, and only those rows are
 * ever touched. */
#include <inttypes.h>

#include "tests/random/suites.h"
#include "tests/random/trial.h"

enum { ROWS = 5, COLUMNS = 160 };

static void require(tkc_error *error) { ck_assert_msg(!error, "%s", error ? error->report : ""); }

static void run(const char *source, const tkc_tensor *input, const tkc_tensor *results, size_t count) {
    tkc_graph *graph;
    require(tkc_compile(test_device, source, NULL, &graph));
    require(tkc_run(graph, input, 1, results, count, NULL));
    tkc_graph_free(graph);
}

static tkc_tensor new_vector(Type type, int64_t count) {
    tkc_tensor vector = {.type = type, .rank = 1, .shape = {count}};
    require(tkc_memory_allocate(test_device, (size_t)(count * type_size(type)), &vector.data));
    return vector;
}

/* It frees the vector. */
static void expect_vector(tkc_tensor vector, const int64_t *expected) {
    int64_t actual[COLUMNS];
    require(tkc_copy_to_host(test_device, actual, vector.data, (size_t)vector.shape[0] * sizeof *actual));
    for (int64_t i = 0; i < vector.shape[0]; i++) ck_assert_int_eq(actual[i], expected[i]);
    tkc_memory_free(test_device, vector.data);
}

static uint8_t element(int row, int column) { return (uint8_t)(row * 41 + column * 7); }

static const int64_t row_strides[] = {(1 << 29) + 16, (1 << 30) + 1, -(1 << 30) - 32};

/* The rows of y lie just after those of x, in one allocation. */
START_TEST(rows_far_apart) {
    int64_t stride = row_strides[_i], across[ROWS] = {0}, down[COLUMNS] = {0};
    tkc_tensor memory = new_vector(TKC_U8, (ROWS - 1) * magnitude(stride) + COLUMNS + COLUMNS);
    uint8_t *x = (uint8_t *)memory.data + (stride < 0 ? (ROWS - 1) * -stride : 0), *y = x + COLUMNS, bytes[COLUMNS];
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            bytes[column] = element(row, column);
            across[row] += bytes[column];
            down[column] += bytes[column];
        }
        require(tkc_copy_to_device(test_device, x + row * stride, bytes, COLUMNS));
    }
    const int64_t strides[] = {stride, 1};
    tkc_tensor results[] = {
        {y, TKC_U8, 2, {ROWS, COLUMNS}, strides}, new_vector(TKC_I64, ROWS), new_vector(TKC_I64, COLUMNS)};
    run("graph f(x: u8[M, N]) -> (y: u8, across, down) { return flip(x, 0) + 1, sum(x, 1), sum(x, 0) }",
        &(tkc_tensor){x, TKC_U8, 2, {ROWS, COLUMNS}, strides}, results, COUNT_OF(results));
    for (int row = 0; row < ROWS; row++) {
        require(tkc_copy_to_host(test_device, bytes, y + row * stride, COLUMNS));
        for (int column = 0; column < COLUMNS; column++)
            ck_assert_int_eq(bytes[column], (uint8_t)(element(ROWS - 1 - row, column) + 1));
    }
    expect_vector(results[1], across);
    expect_vector(results[2], down);
    tkc_memory_free(test_device, memory.data);
}
END_TEST

/* A few elements, taken from tensors that are too large to exist. */
START_TEST(positions_far_apart) {
    const int64_t values[] = {10, 11, 12, 13, 14, 15, 16}, step = 3000000001;
    int64_t picked[COLUMNS], counted[COLUMNS];
    for (int i = 0; i < COLUMNS; i++) {
        counted[i] = 5 + i * step;
        picked[i] = values[counted[i] % COUNT_OF(values)];
    }
    tkc_tensor x = new_vector(TKC_I64, COUNT_OF(values));
    tkc_tensor results[] = {new_vector(TKC_I64, COLUMNS), new_vector(TKC_I64, COLUMNS)};
    require(tkc_copy_to_device(test_device, x.data, values, sizeof values));
    run(arena_format(&test_arena,
                     "const STEP = %" PRId64 ", END = %d * STEP\n"
                     "graph f(x: i64[N]) -> (picked, counted) {\n"
                     "    return reshape(broadcast_to(x, [END, N]), [-1])[5:END:STEP], arange(END)[5::STEP]\n"
                     "}",
                     step, COLUMNS),
        &x, results, COUNT_OF(results));
    expect_vector(results[0], picked);
    expect_vector(results[1], counted);
    expect_vector(x, values);
}
END_TEST

Suite *addresses_suite(void) {
    TCase *tests = tcase_create("large");
    tcase_add_checked_fixture(tests, open_test_device, close_test_device);
    tcase_add_loop_test(tests, rows_far_apart, 0, COUNT_OF(row_strides));
    tcase_add_test(tests, positions_far_apart);
    Suite *suite = suite_create("addresses");
    suite_add_tcase(suite, tests);
    return suite;
}
