/* Every elementwise operation on every combination of special values, and every conversion between two types. The
 * number of a looped test is the operands' type. */
#include "tests/random/generator/operands.h"
#include "tests/random/suites.h"
#include "tests/random/trial.h"
#include "tests/support/settings.h"

static void keep(Builder *builder, Value value) {
    add_result(builder, NULL, &value, &value, dense_tensor(builder->arena, value.type, &value.shape));
}

static void check(Builder *builder, const char *title) {
    Trial trial = finish_building(builder);
    ck_assert(run_trial(&trial, title));
}

/* Operand i runs along the i-th axis from the end, so that broadcasting makes every combination. */
static Value special_operand(Builder *builder, Type type, int position) {
    Shape shape = {position + 1, {SPECIAL_COUNT, 1, 1}};
    return add_parameter(builder, dense_tensor(builder->arena, type, &shape), DATA_SPECIAL);
}

/* Each form gets operands of the type where it takes them, and bools where it wants those. */
static void apply_every_form(Builder *builder, Type type, int arity) {
    Value numbers[MAX_ARITY], truths[MAX_ARITY];
    for (int i = 0; i < arity; i++) numbers[i] = special_operand(builder, type, i);
    for (int i = 0; i < arity; i++) truths[i] = special_operand(builder, TKC_BOOL, i);
    for (const Form *form = forms; form < forms + form_count; form++) {
        Value operands[MAX_ARITY];
        bool takes_type = form_arity(form) == arity, has_type = false;
        for (int i = 0; takes_type && i < arity; i++) {
            operands[i] = form->classes[i] == 'b' ? truths[i] : numbers[i];
            takes_type = is_of_class(operands[i].type, form->classes[i]);
            has_type |= operands[i].type == type;
        }
        if (takes_type && has_type) keep(builder, apply_form(builder, form, operands));
    }
}

static void check_forms(Type type, tkc_math math, int most_operands) {
    for (int arity = 1; arity <= most_operands; arity++) {
        Builder builder = start_building(&test_arena, 0, math, false);
        apply_every_form(&builder, type, arity);
        check(&builder, "special values");
    }
}

/* Narrow types share their arithmetic with a wide one, so they are spared the many triples. */
START_TEST(operations) { check_forms((Type)_i, TKC_MATH_DEFAULT, is_narrow((Type)_i) ? 2 : MAX_ARITY); }
END_TEST

START_TEST(cheap_operations) { check_forms((Type)_i, TKC_MATH_FAST, 2); }
END_TEST

static void check_conversions(Type from) {
    Builder builder = start_building(&test_arena, 0, TKC_MATH_DEFAULT, true);
    Shape shape = {1, {SPECIAL_COUNT + (type_size(from) == 1 ? 1 << 8 : 1 << 16)}};
    Value x = add_parameter(&builder, dense_tensor(&test_arena, from, &shape), DATA_EDGES);
    for (int number = 0; number < TYPE_COUNT; number++) {
        Type to = (Type)number;
        keep(&builder, apply_cast(&builder, to, &x));
        if (to != TKC_BOOL && from != TKC_BOOL && type_size(to) == type_size(from))
            keep(&builder, apply_bitcast(&builder, to, &x));
    }
    check(&builder, "conversions");
}

START_TEST(conversions) { check_conversions((Type)_i); }
END_TEST

/* These lack some conversions, and a minimum and maximum that keep NaN. */
START_TEST(on_older_gpus) {
    static const char *const archs[] = {"sm_75", "sm_80"};
    for (int i = 0; i < COUNT_OF(archs); i++) {
        simulate_arch(archs[i]);
        check_conversions((Type)_i);
        if (is_float((Type)_i)) check_forms((Type)_i, TKC_MATH_DEFAULT, _i == TKC_F32 ? MAX_ARITY : 2);
    }
}
END_TEST

/* A size is an argument, and dividing by one is a multiplication. An empty tensor can have any size. */
START_TEST(division_by_sizes) {
    static const int64_t sizes[] = {1,     2,         3,          7,          64,         127,         641,
                                    65537, INT32_MAX, 0x80000000, 0x80000001, UINT32_MAX, 0x100000001, MAX_ELEMENTS};
    Type type = (Type)_i;
    int64_t most = type == TKC_I64 ? INT64_MAX : type == TKC_U32 ? UINT32_MAX : INT32_MAX;
    Builder builder = start_building(&test_arena, 0, TKC_MATH_DEFAULT, false);
    Value x = add_parameter(&builder, dense_tensor(&test_arena, type, &(Shape){1, {1 << 10}}), DATA_EDGES);
    for (int i = 0; i < COUNT_OF(sizes) && sizes[i] <= most; i++) {
        Value empty =
            add_parameter(&builder, dense_tensor(&test_arena, TKC_U8, &(Shape){2, {sizes[i], 0}}), DATA_PLAIN);
        Value operands[] = {x, literal(FORMAT(&builder, "%s.shape[0]", empty.name), TKC_I64)};
        keep(&builder, apply_pattern(&builder, "$0 // $1", operands));
        keep(&builder, apply_pattern(&builder, "$0 % $1", operands));
    }
    check(&builder, "division by sizes");
}
END_TEST

Suite *operations_suite(void) {
    TCase *tests = tcase_create("special values");
    tcase_add_checked_fixture(tests, open_test_device, close_test_device);
    for (int type = 0; type < TYPE_COUNT; type++) {
        if (!is_in_test_part(type)) continue;
        tcase_add_loop_test(tests, operations, type, type + 1);
        if (type >= TKC_BF16) tcase_add_loop_test(tests, cheap_operations, type, type + 1);
        tcase_add_loop_test(tests, conversions, type, type + 1);
        if (is_integer((Type)type)) tcase_add_loop_test(tests, division_by_sizes, type, type + 1);
        if (!tests_use_gpu() && !test_arch()) tcase_add_loop_test(tests, on_older_gpus, type, type + 1);
    }
    Suite *suite = suite_create("operations");
    suite_add_tcase(suite, tests);
    return suite;
}
