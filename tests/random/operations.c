/* Every elementwise operation on every combination of special values, and every conversion between two types. The
 * number of a looped test is the operands' type. */
#include "tests/random/generator/forms.h"
#include "tests/random/suites.h"
#include "tests/random/trial.h"
#include "tests/support/settings.h"

static void keep(Builder *builder, Value value) {
    add_result(builder, NULL, &value, &value, dense_tensor(builder->arena, value.type, &value.shape));
}

static void check(Builder *builder, const char *title) {
    Trial trial = finish_building(builder);
    ck_assert(run_trial(&trial, title, false));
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

START_TEST(conversions) {
    Type from = (Type)_i;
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
END_TEST

Suite *operations_suite(void) {
    TCase *tests = tcase_create("special values");
    tcase_add_checked_fixture(tests, open_test_device, close_test_device);
    for (int type = 0; type < TYPE_COUNT; type++) {
        if (!is_in_test_part(type)) continue;
        tcase_add_loop_test(tests, operations, type, type + 1);
        if (type >= TKC_BF16) tcase_add_loop_test(tests, cheap_operations, type, type + 1);
        tcase_add_loop_test(tests, conversions, type, type + 1);
    }
    Suite *suite = suite_create("operations");
    suite_add_tcase(suite, tests);
    return suite;
}
