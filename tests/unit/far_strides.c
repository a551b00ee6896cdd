/* Every kind of kernel on the simulator, on small tensors whose rows lie gigabytes apart. The memory between the rows
 * is mapped and never touched. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for anonymous mappings. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "ir/support/integer.h"
#include "tests/support/api.h"
#include "tests/unit/suites.h"

/* The data is small integers, so only a softmax rounds. */
typedef struct {
    const char *expression;
    int64_t rows, columns;
    double tolerance;
} Case;

static const Case graphs[] = {
    {"T(x + 1)", 9, 160, 0},
    {"T(flip(x, 0) + flip(x, 1))", 9, 67, 0},
    {"transpose(x)", 96, 128, 0},
    {"T(transpose(x) + x)", 67, 67, 0},
    {"sum(x, 1)", 200, 5, 0},
    {"softmax(x / 16)", 9, 515, 1e-5},
    {"softmax(x / 16)", 3, 8192, 1e-5},
    {"sum(x, 1)", 3, 20011, 0},
    {"sum(x, 0)", 200, 72, 0},
    {"sum(x, 0)", 1500, 3, 0},
    {"softmax(x / 16, 0)", 150, 40, 1e-5},
    {"sum(x)", 40, 1027, 0},
    {"argmax(x)", 40, 1024, 0},
};

/* Runs, spliced reversals and spaced rows, which only a tensor that fills the GPU gets. */
static const Case odd_graphs[] = {
    {"transpose(x)", 259, 131, 0},
    {"transpose(x)", 401, 49, 0},
    {"softmax(flip(x, 1) / 16)", 3, 1029, 1e-5},
    {"cumsum(i32(x), 1)", 2, 20011, 0},
    {"sum(i32(x) * i32(max(x, 1, True)), 0)", 301, 163, 0},
};

/* The last rows lie past `reach` elements from the first. `skew` takes them off alignment. */
static const struct {
    tkc_type type;
    int64_t reach, skew;
} spreads[] = {
    {TKC_F32, 1LL << 29, 0}, {TKC_F32, -(1LL << 30), 1}, {TKC_BF16, 1LL << 31, 1},    {TKC_U8, -(1LL << 31), 0},
    {TKC_U8, 1LL << 32, 1},  {TKC_F32, 1LL << 32, 0},    {TKC_BF16, -(1LL << 32), 0}, {TKC_BF16, -(1LL << 33), 3},
};

typedef struct {
    tkc_tensor tensor;
    int64_t strides[2], rows, columns;
    void *mapping;
    size_t bytes;
} Sparse;

/* A vector's elements are spread as the rows of a matrix are. */
static void spread_out(Sparse *sparse, int spread) {
    tkc_tensor *tensor = &sparse->tensor;
    int64_t reach = spreads[spread].reach, size = (int64_t)tkc_type_size(tensor->type);
    sparse->rows = tensor->rank > 0 ? tensor->shape[0] : 1;
    sparse->columns = tensor->rank > 1 ? tensor->shape[1] : 1;
    int64_t step = round_up(magnitude(reach) / 4 * 5 / larger(sparse->rows - 1, 1), 64) + spreads[spread].skew;
    int64_t last_row = (sparse->rows - 1) * step;
    sparse->bytes = (size_t)((last_row + sparse->columns) * size);
    sparse->mapping =
        mmap(NULL, sparse->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ck_assert_msg(sparse->mapping != MAP_FAILED, "cannot map %zu bytes", sparse->bytes);
    madvise(sparse->mapping, sparse->bytes, MADV_NOHUGEPAGE);
    sparse->strides[0] = reach < 0 ? -step : step;
    sparse->strides[1] = 1;
    tensor->strides = sparse->strides;
    tensor->data = (char *)sparse->mapping + (reach < 0 ? last_row * size : 0);
}

static void *row_of(const Sparse *sparse, int64_t row) {
    return (char *)sparse->tensor.data + row * sparse->strides[0] * (int64_t)tkc_type_size(sparse->tensor.type);
}

static tkc_tensor dense_like(const Sparse *sparse) {
    tkc_tensor dense = sparse->tensor;
    dense.strides = NULL;
    dense.data = calloc((size_t)(sparse->rows * sparse->columns), tkc_type_size(dense.type));
    return dense;
}

/* The largest element is in the last row. */
static void fill(const Sparse *x, const tkc_tensor *dense) {
    size_t size = tkc_type_size(dense->type), row_bytes = (size_t)x->columns * size;
    int64_t count = x->rows * x->columns;
    for (int64_t i = 0; i < count; i++) {
        int64_t value = i == count - 2 ? 120 : 1 + (i * i + i / 7) % 101;
        tkc_convert((char *)dense->data + (size_t)i * size, dense->type, &value, TKC_I64, 1);
    }
    for (int64_t row = 0; row < x->rows; row++)
        memcpy(row_of(x, row), (char *)dense->data + (size_t)row * row_bytes, row_bytes);
}

static double value_at(const void *elements, tkc_type type, int64_t index) {
    double value;
    tkc_convert(&value, TKC_F64, (const char *)elements + (size_t)index * tkc_type_size(type), type, 1);
    return value;
}

static void compare(const Sparse *y, const tkc_tensor *dense, double tolerance, const char *source) {
    for (int64_t i = 0; i < y->rows * y->columns; i++) {
        double actual = value_at(row_of(y, i / y->columns), dense->type, i % y->columns);
        double expected = value_at(dense->data, dense->type, i);
        if (fabs(actual - expected) <= tolerance * fabs(expected)) continue;
        ck_abort_msg("%s: element %lld is %g, not %g", source, (long long)i, actual, expected);
    }
}

static void check_graph(Case it, int spread) {
    tkc_type type = spreads[spread].type;
    char source[160];
    snprintf(source, sizeof source, "const T = %s\ngraph f(x: T[M, N]) -> (y%s) { return %s }", tkc_type_name(type),
             it.tolerance ? ": f32" : "", it.expression);
    tkc_graph *graph = api_compile(source);
    Sparse x = {.tensor = {.type = type, .rank = 2, .shape = {it.rows, it.columns}}}, y = {0};
    SUCCEEDS(tkc_infer(graph, &x.tensor, 1, &y.tensor, 1));
    spread_out(&x, spread);
    spread_out(&y, spread);
    tkc_tensor dense_x = dense_like(&x), dense_y = dense_like(&y);
    fill(&x, &dense_x);
    SUCCEEDS(tkc_run(graph, &x.tensor, 1, &y.tensor, 1, NULL));
    SUCCEEDS(tkc_run_reference(graph, &dense_x, 1, &dense_y, 1));
    compare(&y, &dense_y, it.tolerance, source);
    free(dense_x.data);
    free(dense_y.data);
    munmap(x.mapping, x.bytes);
    munmap(y.mapping, y.bytes);
}

static void set_up(void) { api_open(NULL); }

START_TEST(on_a_whole_gpu) {
    for (int number = 0; number < COUNT_OF(graphs); number++) check_graph(graphs[number], _i);
}

START_TEST(on_a_small_gpu) {
    SUCCEEDS(tkc_shrink_target(api_context, (tkc_target_limits){4, 1024, 32 << 10, 16 << 10, .largest_cluster = 4}));
    for (int number = 0; number < COUNT_OF(graphs); number++) check_graph(graphs[number], _i);
}

START_TEST(on_a_tiny_gpu) {
    tkc_target_limits limits = {16, 64, .register_bytes = 32 << 10, .largest_cluster = 1, .slowdown = 100000};
    SUCCEEDS(tkc_shrink_target(api_context, limits));
    for (int number = 0; number < COUNT_OF(odd_graphs); number++) check_graph(odd_graphs[number], _i);
}

Suite *far_strides_suite(void) {
    Suite *suite = suite_create("far strides");
    TCase *tests = tcase_create("far strides");
    tcase_add_checked_fixture(tests, set_up, api_close);
    tcase_add_loop_test(tests, on_a_whole_gpu, 0, COUNT_OF(spreads));
    tcase_add_loop_test(tests, on_a_small_gpu, 0, COUNT_OF(spreads));
    tcase_add_loop_test(tests, on_a_tiny_gpu, 0, COUNT_OF(spreads));
    suite_add_tcase(suite, tests);
    return suite;
}
