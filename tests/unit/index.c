/* Index expressions: every simplification keeps the value, and views that undo each other vanish. */
#include "ir/group/index.h"

#include "tests/random/dice.h"
#include "tests/unit/suites.h"

enum { VARIABLES = 3, POINTS = 4 * 6 * 16 };

static const int64_t extents[VARIABLES] = {4, 6, 16};
static Arena arena;
static jmp_buf escape;
static IndexPool *pool;

static void open_pool(void) {
    arena = (Arena){.escape = &escape};
    pool = index_pool(&arena);
}

static void close_pool(void) { arena_close(&arena); }

static Index variable(int number) { return index_variable(pool, number, extents[number]); }

static void point_at(int number, int64_t *point) {
    for (int i = 0; i < VARIABLES; number /= (int)extents[i++]) point[i] = number % extents[i];
}

/* An expression beside the values that plain arithmetic gives it at every point. */
typedef struct {
    Index index;
    int64_t values[POINTS];
} Sample;

static void sample_variable(Sample *sample, int number) {
    sample->index = variable(number);
    for (int i = 0; i < POINTS; i++) {
        int64_t point[VARIABLES];
        point_at(i, point);
        sample->values[i] = point[number];
    }
}

static int64_t random_factor(Dice *dice) {
    static const int64_t factors[] = {1, 2, 2, 3, 4, 4, 6, 8, 12, 16, 5, 96};
    return factors[roll(dice, COUNT_OF(factors))];
}

static void combine(Dice *dice, Sample *made, const Sample *a, const Sample *b) {
    int64_t factor = random_factor(dice), signed_factor = roll(dice, 4) ? factor : -factor;
    int kind = roll(dice, 4);
    Index indices[] = {index_add(pool, a->index, signed_factor, b->index), index_shift(a->index, signed_factor),
                       index_divide(pool, a->index, factor), index_modulo(pool, a->index, factor)};
    made->index = indices[kind];
    for (int i = 0; i < POINTS; i++) {
        int64_t value = a->values[i];
        int64_t values[] = {value + signed_factor * b->values[i], value + signed_factor, floor_divide(value, factor),
                            floor_modulo(value, factor)};
        made->values[i] = values[kind];
    }
}

static bool is_faithful(const Sample *sample) {
    for (int i = 0; i < POINTS; i++) {
        int64_t point[VARIABLES], value = sample->values[i];
        point_at(i, point);
        if (index_evaluate(sample->index, point) != value) return false;
        if (value < index_low(sample->index) || value > index_high(sample->index)) return false;
    }
    return true;
}

START_TEST(random_expressions_keep_their_values_and_bounds) {
    enum { STEPS = 24 };
    Sample *samples = NEW(&arena, Sample, STEPS);
    for (int i = 0; i < VARIABLES; i++) sample_variable(&samples[i], i);
    for (int seed = 0; seed < 500; seed++) {
        Dice dice = {(uint64_t)seed};
        for (int i = VARIABLES; i < STEPS; i++) {
            const Sample *recent = &samples[i - 1 - roll(&dice, VARIABLES)];
            combine(&dice, &samples[i], recent, &samples[roll(&dice, i)]);
            ck_assert_msg(is_faithful(&samples[i]), "seed %d, step %d", seed, i);
        }
    }
}

START_TEST(flattening_undoes_unflattening) {
    static const int64_t shapes[][3] = {{4, 6, 16}, {16, 6, 4}, {3, 64, 2}, {8, 3, 16}, {2, 2, 96}, {11, 7, 5}};
    Index position = index_flatten(pool, (Index[]){variable(0), variable(1), variable(2)}, extents, VARIABLES);
    Index coordinates[3];
    index_unflatten(pool, position, shapes[_i], 3, coordinates);
    ck_assert(index_equal(index_flatten(pool, coordinates, shapes[_i], 3), position));
}

static void assert_spelled(Index index, const char *expected) {
    Text text = {.arena = &arena};
    index_print(&text, index);
    ck_assert_str_eq(text_string(&text), expected);
}

START_TEST(a_lane_of_a_vector_stays_outside_the_division) {
    Index lane = index_add(pool, index_constant(3), 8, variable(2));
    assert_spelled(index_divide(pool, lane, 24), "a2 // 3");
    assert_spelled(index_modulo(pool, lane, 24), "8 * (a2 % 3) + 3");
}

START_TEST(substitution_removes_a_division_by_a_split_axis) {
    Index halved = index_divide(pool, index_variable(pool, 0, 96), 16);
    assert_spelled(index_substitute(pool, halved, (Index[]){index_add(pool, variable(2), 16, variable(1))}), "a1");
}

Suite *index_suite(void) {
    TCase *tests = tcase_create("index");
    tcase_add_checked_fixture(tests, open_pool, close_pool);
    tcase_add_test(tests, random_expressions_keep_their_values_and_bounds);
    tcase_add_loop_test(tests, flattening_undoes_unflattening, 0, 6);
    tcase_add_test(tests, a_lane_of_a_vector_stays_outside_the_division);
    tcase_add_test(tests, substitution_removes_a_division_by_a_split_axis);
    Suite *suite = suite_create("index");
    suite_add_tcase(suite, tests);
    return suite;
}
