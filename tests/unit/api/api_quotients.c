/* Divisions that go by a shared reciprocal against the host's, bit for bit, on TKC_TEST_DEVICE. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "tests/support/api.h"
#include "tests/unit/suites.h"

enum { LENGTH = 32, SIGNIFICAND = 1 << 23 };

/* The bytes make the data narrow. tests/passes/quotients.test shows that this graph takes the reciprocal. */
static const char *const source =
    "graph f(x: f32[M, 32], is_zero: bool[M, 32], d: f32[M]) -> (y) { return where(is_zero, 0, x) / d[:, None] }";

typedef struct {
    int count;
    float (*dividends)[LENGTH], *divisors;
} Rows;

static void set_up(void) { api_open(getenv("TKC_TEST_DEVICE")); }

static Rows make_rows(int count) {
    return (Rows){count, calloc((size_t)count, sizeof(float[LENGTH])), calloc((size_t)count, sizeof(float))};
}

static bool is_same(float a, float b) { return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b); }

/* It frees them too. */
static void check_rows(Rows rows) {
    size_t elements = (size_t)rows.count * LENGTH;
    float(*actual)[LENGTH] = calloc((size_t)rows.count, sizeof *actual);
    float *x = api_upload(rows.dividends, elements * sizeof *x);
    float *d = api_upload(rows.divisors, (size_t)rows.count * sizeof *d);
    float *y = api_upload(actual, elements * sizeof *y);
    tkc_tensor is_zero = {api_upload(actual, elements), TKC_BOOL, 2, {rows.count, LENGTH}, NULL};
    SUCCEEDS(tkc_run(api_compile(source), LIST(TENSOR(x, rows.count, LENGTH), is_zero, TENSOR(d, rows.count)),
                     LIST(TENSOR(y, rows.count, LENGTH)), NULL));
    SUCCEEDS(tkc_copy_to_host(api_context, actual, y, elements * sizeof *y));
    for (int row = 0; row < rows.count; row++)
        for (int i = 0; i < LENGTH; i++) {
            float dividend = rows.dividends[row][i], divisor = rows.divisors[row];
            if (!is_same(actual[row][i], dividend / divisor))
                ck_abort_msg("%a / %a is %a, not %a", dividend, divisor, actual[row][i], dividend / divisor);
        }
    free(actual);
    free(rows.dividends);
    free(rows.divisors);
}

/* A dividend whose quotient by an odd divisor is as near as can be to halfway between two floats. It solves
 * middle * divisor = miss (mod 2^24), and may be too large for a float, which then makes it an ordinary one. */
static float hard_dividend(uint32_t divisor, int place) {
    uint32_t inverse = divisor;
    for (int step = 0; step < 4; step++) inverse *= 2 - divisor * inverse;
    int64_t miss = place % 2 ? place : -place - 1;
    int64_t middle = 2L * SIGNIFICAND + (uint32_t)miss * inverse % (2 * SIGNIFICAND);
    int64_t dividend = (middle * divisor - miss) / (2L * SIGNIFICAND);
    return (float)dividend;
}

static void fill_hard_row(Rows rows, int row, uint32_t divisor, int dividend_exponent, int divisor_exponent) {
    rows.divisors[row] = ldexpf((float)divisor, divisor_exponent - 23) * (row % 3 ? 1.0F : -1.0F);
    for (int i = 0; i < LENGTH; i++) rows.dividends[row][i] = ldexpf(hard_dividend(divisor, i), dividend_exponent - 23);
}

START_TEST(rounds_near_halfway) {
    int step = tkc_context_has_gpu(api_context) ? 14 : 2046;
    Rows rows = make_rows(SIGNIFICAND / step);
    for (int row = 0; row < rows.count; row++) fill_hard_row(rows, row, 2 * SIGNIFICAND - 1 - row * step, 0, 0);
    check_rows(rows);
}

START_TEST(rounds_at_every_pair_of_exponents) {
    enum { LOWEST = -150, EXPONENTS = 279 };
    Rows rows = make_rows(EXPONENTS * EXPONENTS);
    for (int row = 0; row < rows.count; row++)
        fill_hard_row(rows, row, SIGNIFICAND + 1 + 106 * row, LOWEST + row / EXPONENTS, LOWEST + row % EXPONENTS);
    check_rows(rows);
}

/* A row holds one dividend alone, or among ordinary ones. */
START_TEST(is_exact_on_special_values) {
    const float sizes[] = {0, FLT_TRUE_MIN, 3 * FLT_TRUE_MIN, FLT_MIN / 3, FLT_MIN,  0x1p-100F, 0.3F, 1,
                           6, 0x1p126F,     0x1.8p126F,       FLT_MAX,     INFINITY, NAN};
    int values = 2 * COUNT_OF(sizes);
    Rows rows = make_rows(2 * values * values);
    for (int row = 0; row < rows.count; row++) {
        int above = row % values, below = row / values % values;
        bool is_alone = row < values * values;
        rows.divisors[row] = below % 2 ? -sizes[below / 2] : sizes[below / 2];
        for (int i = 0; i < LENGTH; i++)
            rows.dividends[row][i] = !is_alone && i % 9 ? 1.7F : above % 2 ? -sizes[above / 2] : sizes[above / 2];
    }
    check_rows(rows);
}

Suite *api_quotients_suite(void) {
    Suite *suite = suite_create("API: shared divisors");
    TCase *tests = tcase_create("API: shared divisors");
    tcase_add_checked_fixture(tests, set_up, api_close);
    tcase_add_test(tests, rounds_near_halfway);
    tcase_add_test(tests, rounds_at_every_pair_of_exponents);
    tcase_add_test(tests, is_exact_on_special_values);
    suite_add_tcase(suite, tests);
    return suite;
}
