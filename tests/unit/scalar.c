/* Arithmetic on single elements, against values worked out from the language's rules. */
#include <math.h>

#include "ir/scalar/scalar.h"
#include "tests/unit/suites.h"

static const struct {
    Type type;
    double value;
    Scalar bits;
} roundings[] = {
    {TKC_F16, 1 + 0x1p-11, 0x3c00},
    {TKC_F16, 1 + 0x1p-11 + 0x1p-40, 0x3c01}, /* By way of f32 it would be a tie. */
    {TKC_F16, 1 + 0x3p-11, 0x3c02},
    {TKC_F16, 65519.9, 0x7bff},
    {TKC_F16, 65520, 0x7c00},
    {TKC_F16, 0x1p-25, 0},
    {TKC_F16, -0x1.01p-25, 0x8001},
    {TKC_BF16, 1 + 0x1p-8 + 0x1p-40, 0x3f81},
    {TKC_BF16, -1e39, 0xff80},
    {TKC_BF16, 0x1p-133, 1},
    {TKC_BF16, -1e-320, 0x8000},
    {TKC_F8E4M3, 470, 0x7e},
    {TKC_F8E4M3, -INFINITY, 0xfe},
    {TKC_F8E4M3, NAN, 0x7f},
    {TKC_F8E4M3, 0x1p-9, 1},
    {TKC_F8E5M2, 61440, 0x7b},
    {TKC_F8E5M2, INFINITY, 0x7b},
    {TKC_F32, 1e39, 0x7f800000},
    {TKC_I8, -1.9, 0xff},
    {TKC_I8, 200, 0x7f},
    {TKC_U8, -3, 0},
    {TKC_I32, NAN, 0},
    {TKC_U32, 1e10, 0xffffffff},
    {TKC_I64, 0x1p63, INT64_MAX},
    {TKC_I64, -INFINITY, (Scalar)INT64_MIN},
    {TKC_BOOL, NAN, 1},
    {TKC_BOOL, -0.0, 0},
};

START_TEST(doubles_round_once) {
    ck_assert_uint_eq(scalar_from_double(roundings[_i].type, roundings[_i].value), roundings[_i].bits);
}
END_TEST

START_TEST(integers_round_once_or_wrap) {
    int64_t large = (int64_t)1 << 60;
    ck_assert_uint_eq(scalar_from_integer(TKC_BF16, large + (large >> 8)), 0x5d80);
    ck_assert_uint_eq(scalar_from_integer(TKC_BF16, large + (large >> 8) + 1), 0x5d81);
    ck_assert_uint_eq(scalar_from_integer(TKC_F32, -large - (large >> 24) - 1), 0xdd800001);
    ck_assert_uint_eq(scalar_from_integer(TKC_F32, INT64_MIN), 0xdf000000);
    ck_assert_uint_eq(scalar_convert(TKC_U32, TKC_I8, 0x80), 0xffffff80);
    ck_assert_uint_eq(scalar_convert(TKC_I64, TKC_U32, 0xffffffff), 0xffffffff);
    ck_assert_uint_eq(scalar_convert(TKC_BOOL, TKC_I32, 256), 1);
}
END_TEST

/* Every finite value comes back from double, and the point halfway to the next goes to the even one. */
START_TEST(narrow_floats_round_to_even_everywhere) {
    Type type = (Type)_i;
    for (Scalar bits = 0; isfinite(scalar_to_double(type, bits + 1)); bits++) {
        double low = scalar_to_double(type, bits), middle = (low + scalar_to_double(type, bits + 1)) / 2;
        bool is_right = scalar_from_double(type, low) == bits && scalar_from_double(type, middle) == bits + bits % 2 &&
                        scalar_from_double(type, nextafter(middle, 0)) == bits &&
                        scalar_from_double(type, nextafter(middle, INFINITY)) == bits + 1;
        if (!is_right) ck_abort_msg("%s rounds wrongly just above %a", type_name(type), low);
    }
}
END_TEST

static const struct {
    Op op;
    Type type;
    double operands[MAX_ARITY], result;
} float_cases[] = {
    {OP_MINIMUM, TKC_F32, {0.0, -0.0}, -0.0},
    {OP_MINIMUM, TKC_F32, {-0.0, 0.0}, -0.0},
    {OP_MAXIMUM, TKC_F32, {-0.0, 0.0}, 0.0},
    {OP_MAXIMUM, TKC_F32, {0.0, -0.0}, 0.0},
    {OP_MAXIMUM, TKC_F64, {1, NAN}, NAN},
    {OP_MINIMUM, TKC_F64, {NAN, 1}, NAN},
    {OP_FLOOR_DIVIDE, TKC_F64, {1, 0.1}, 9},
    {OP_FLOOR_DIVIDE, TKC_F32, {-7, 2}, -4},
    {OP_FLOOR_DIVIDE, TKC_F32, {-1, INFINITY}, -1},
    {OP_FLOOR_DIVIDE, TKC_F32, {0, -3}, -0.0},
    {OP_FLOOR_DIVIDE, TKC_F32, {-1, 0}, -INFINITY},
    {OP_FLOOR_DIVIDE, TKC_F32, {INFINITY, 2}, NAN},
    {OP_MODULO, TKC_F32, {-7, 2}, 1},
    {OP_MODULO, TKC_F32, {6, -2}, -0.0},
    {OP_MODULO, TKC_F32, {-1, INFINITY}, INFINITY},
    {OP_MODULO, TKC_F32, {1, 0}, NAN},
    {OP_REMAINDER, TKC_F32, {-7, 2}, -1},
    {OP_ROUND, TKC_F32, {2.5}, 2},
    {OP_ROUND, TKC_F32, {-0.5}, -0.0},
    {OP_FMA, TKC_F32, {1 + 0x1p-12, 1 + 0x1p-12, 0x1p-80}, 1 + 0x1p-11 + 0x1p-23}, /* In double it would be a tie. */
    {OP_MULTIPLY, TKC_F32, {0x1p-126, 0.5}, 0x1p-127},
    {OP_FAST_DIVIDE, TKC_F32, {0x1p-126, 2}, 0x1p-127},
    {OP_FAST_EXP2, TKC_F32, {-127}, 0},
    {OP_FAST_SQRT, TKC_F32, {-0x1p-130}, -0.0},
    {OP_FAST_RSQRT, TKC_F32, {0x1p-130}, INFINITY},
    {OP_FAST_RECIPROCAL, TKC_F32, {-0x1p127}, -0.0},
};

START_TEST(float_operations) {
    Type type = float_cases[_i].type;
    Scalar operands[MAX_ARITY];
    for (int i = 0; i < MAX_ARITY; i++) operands[i] = scalar_from_double(type, float_cases[_i].operands[i]);
    Scalar result = scalar_apply(float_cases[_i].op, type, type, operands);
    if (isnan(float_cases[_i].result))
        ck_assert(isnan(scalar_to_double(type, result)));
    else
        ck_assert_uint_eq(result, scalar_from_double(type, float_cases[_i].result));
}
END_TEST

static const struct {
    Op op;
    Type type;
    int64_t left, right, result;
} integer_cases[] = {
    {OP_ADD, TKC_I32, INT32_MAX, 1, INT32_MIN},
    {OP_ABS, TKC_I64, INT64_MIN, 0, INT64_MIN},
    {OP_NEGATE, TKC_U32, 1, 0, UINT32_MAX},
    {OP_FLOOR_DIVIDE, TKC_I32, -7, 2, -4},
    {OP_FLOOR_DIVIDE, TKC_I32, -7, 0, 0},
    {OP_FLOOR_DIVIDE, TKC_I64, INT64_MIN, -1, INT64_MIN},
    {OP_MODULO, TKC_I32, 7, -2, -1},
    {OP_MODULO, TKC_I32, 7, 0, 0},
    {OP_MODULO, TKC_I64, INT64_MIN, -1, 0},
    {OP_QUOTIENT, TKC_I32, -7, 2, -3},
    {OP_QUOTIENT, TKC_U32, 7, 0, 0},
    {OP_REMAINDER, TKC_I32, -7, 2, -1},
    {OP_POW, TKC_I32, 3, 21, 1870418611},
    {OP_POW, TKC_I32, 0, 0, 1},
    {OP_POW, TKC_I32, 2, -1, 0},
    {OP_POW, TKC_I64, -1, -3, -1},
    {OP_SHIFT_LEFT, TKC_I32, 1, 31, INT32_MIN},
    {OP_SHIFT_LEFT, TKC_I32, 1, 32, 0},
    {OP_SHIFT_LEFT, TKC_I64, 1, -1, 0},
    {OP_SHIFT_RIGHT, TKC_I32, -8, -1, -1},
    {OP_SHIFT_RIGHT, TKC_I64, INT64_MAX, 64, 0},
    {OP_SHIFT_RIGHT, TKC_U32, UINT32_MAX, 31, 1},
    {OP_MAXIMUM, TKC_U32, UINT32_MAX, 1, UINT32_MAX},
    {OP_NOT, TKC_BOOL, 1, 0, 0},
    {OP_NOT, TKC_I32, 1, 0, -2},
};

START_TEST(integer_operations) {
    Type type = integer_cases[_i].type;
    Scalar operands[] = {scalar_from_integer(type, integer_cases[_i].left),
                         scalar_from_integer(type, integer_cases[_i].right)};
    ck_assert_uint_eq(scalar_apply(integer_cases[_i].op, type, type, operands),
                      scalar_from_integer(type, integer_cases[_i].result));
}
END_TEST

START_TEST(moves_keep_the_bits_of_a_nan) {
    Scalar nan = 0xff81;
    ck_assert_uint_eq(scalar_apply(OP_CAST, TKC_BF16, TKC_BF16, &nan), nan);
    ck_assert_uint_eq(scalar_apply(OP_BITCAST, TKC_I16, TKC_BF16, &nan), nan);
    ck_assert_uint_eq(scalar_apply(OP_WHERE, TKC_BF16, TKC_BF16, (Scalar[]){0, 0, nan}), nan);
}
END_TEST

START_TEST(a_signalling_nan_is_like_any_other) {
    Scalar nan = 0x7ff0000000000001, one = scalar_from_double(TKC_F64, 1);
    ck_assert_uint_eq(scalar_apply(OP_POW, TKC_F64, TKC_F64, (Scalar[]){nan, 0}), one);
    ck_assert_uint_eq(scalar_apply(OP_POW, TKC_F64, TKC_F64, (Scalar[]){one, nan}), one);
}
END_TEST

START_TEST(reductions_start_from_their_identity) {
    ck_assert_uint_eq(reducer_identity(REDUCE_SUM, TKC_F32), 0);
    ck_assert_uint_eq(reducer_identity(REDUCE_PRODUCT, TKC_F32), 0x3f800000);
    ck_assert_uint_eq(reducer_identity(REDUCE_MAX, TKC_F32), 0xff800000);
    ck_assert_uint_eq(reducer_identity(REDUCE_ARGMAX, TKC_I32), 0x80000000);
    ck_assert_uint_eq(reducer_identity(REDUCE_MIN, TKC_U32), 0xffffffff);
    ck_assert_uint_eq(reducer_identity(REDUCE_MAX, TKC_BOOL), 0);
    ck_assert_uint_eq(reducer_identity(REDUCE_MIN, TKC_BOOL), 1);
}
END_TEST

static const struct {
    Type type;
    double value;
    const char *text;
} spellings[] = {
    {TKC_BOOL, 1, "True"},        {TKC_I8, -3, "-3"},
    {TKC_F32, 0.1, "0.1"},        {TKC_F32, 2, "2.0"},
    {TKC_F32, -0.0, "-0.0"},      {TKC_F32, 1e-4, "0.0001"},
    {TKC_F32, 1.5e-5, "1.5e-05"}, {TKC_F32, 1e15, "1000000000000000.0"},
    {TKC_F32, 1e16, "1e+16"},     {TKC_F32, -INFINITY, "-inf"},
    {TKC_F32, -NAN, "nan"},       {TKC_F64, 0.1 + 0.2, "0.30000000000000004"},
    {TKC_F64, 5e-324, "5e-324"},  {TKC_BF16, 3.14159, "3.14"},
    {TKC_F8E4M3, 448, "448.0"},
};

static Status check_spelling(void *state) {
    for (int i = 0; i < COUNT_OF(spellings); i++) {
        Text text = {.arena = state};
        scalar_print(&text, spellings[i].type, scalar_from_double(spellings[i].type, spellings[i].value));
        ck_assert_str_eq(text_string(&text), spellings[i].text);
    }
    return TKC_OK;
}

START_TEST(values_print_as_in_python) {
    Arena arena = {0};
    Diagnostic diagnostic;
    ck_assert_int_eq(arena_guard(&arena, &diagnostic, check_spelling, &arena), TKC_OK);
    arena_close(&arena);
}
END_TEST

Suite *scalar_suite(void) {
    TCase *tests = tcase_create("elements");
    tcase_add_loop_test(tests, doubles_round_once, 0, COUNT_OF(roundings));
    tcase_add_test(tests, integers_round_once_or_wrap);
    tcase_add_loop_test(tests, narrow_floats_round_to_even_everywhere, TKC_F8E4M3, TKC_F32);
    tcase_add_loop_test(tests, float_operations, 0, COUNT_OF(float_cases));
    tcase_add_loop_test(tests, integer_operations, 0, COUNT_OF(integer_cases));
    tcase_add_test(tests, moves_keep_the_bits_of_a_nan);
    tcase_add_test(tests, a_signalling_nan_is_like_any_other);
    tcase_add_test(tests, reductions_start_from_their_identity);
    tcase_add_test(tests, values_print_as_in_python);
    Suite *suite = suite_create("scalar");
    suite_add_tcase(suite, tests);
    return suite;
}
