/* A random graph is one parameter, a few random steps, and some of their values as results. */
#include "tests/random/generator/generator.h"

#include "tests/random/generator/reductions.h"
#include "tests/random/generator/views.h"

/* Most graphs are small, for speed. The rest are short, and large enough for the schedules of large tensors. */
enum { SMALL = 5000, LARGE = 140000 };

typedef void Step(Builder *builder);

/* ---- The first parameter ---- */

static int64_t random_extent(Dice *dice, int64_t most) {
    static const int64_t extents[] = {1,  2,  2,  3,  4,   5,   6,   8,   8,   12,   16,   24,   31,
                                      32, 32, 33, 64, 100, 128, 128, 256, 320, 1000, 1024, 1025, 4096};
    if (chance(dice, 2)) return 0;
    for (;;) {
        int64_t extent = ONE_OF(dice, extents);
        if (extent <= most) return extent;
    }
}

static Shape random_shape(Builder *builder) {
    static const int ranks[] = {0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 4, 4, 4, 5, 8};
    static const int64_t long_rows[] = {40000, 40961, 50257, 65536};
    Dice *dice = &builder->dice;
    bool is_large = builder->most_elements == LARGE;
    Shape shape = {.rank = ONE_OF(dice, ranks)};
    int order[MAX_RANK] = {0};
    roll_permutation(dice, order, shape.rank);
    int64_t room = builder->most_elements;
    for (int i = 0; i < shape.rank; i++) {
        int64_t extent = i == 0 && is_large && chance(dice, 35) ? ONE_OF(dice, long_rows) : random_extent(dice, room);
        shape.extents[order[i]] = extent;
        room /= larger(extent, 1);
    }
    return shape;
}

/* ---- Results ---- */

static void add_new_result(Builder *builder, Value value) {
    Value stored = value;
    const char *declaration = NULL;
    if (chance(&builder->dice, 30)) {
        stored = apply_cast(builder, random_target_type(builder, value.radius ? 'f' : 'a'), &value);
        declaration = FORMAT(builder, "y%d: %s", builder->trial.outcomes.count, type_name(stored.type));
    }
    add_result(builder, declaration, &value, &stored, lay_out(builder, stored.type, &stored.shape, true));
}

static bool may_update(const Builder *builder, int input, const Value *value) {
    const Tensor *tensor = &builder->trial.inputs.items[input];
    if (tensor->is_scalar || !shape_equal(&tensor->shape, &value->shape)) return false;
    if (is_float(tensor->type) ? is_narrow(tensor->type) && !builder->may_narrow : value->radius != NULL) return false;
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        if (tensor->strides[axis] == 0) return false;
    FOR_EACH (const Outcome, outcome, builder->trial.outcomes)
        if (outcome->tensor.updates == input) return false;
    return true;
}

/* Either the source names the result after the parameter, or only their addresses tell. */
static bool add_update(Builder *builder, Value value) {
    for (int input = 0; input < builder->trial.inputs.count; input++) {
        if (!may_update(builder, input, &value) || chance(&builder->dice, 30)) continue;
        Tensor tensor = builder->trial.inputs.items[input];
        tensor.updates = input;
        Value stored = apply_cast(builder, tensor.type, &value);
        bool is_named = chance(&builder->dice, 60);
        add_result(builder, is_named ? FORMAT(builder, "p%d", input) : NULL, is_named ? &value : &stored, &stored,
                   tensor);
        return true;
    }
    return false;
}

/* A value of another shape, such as a row's statistic, gets a parameter that is only there to be overwritten. */
static bool add_update_anyhow(Builder *builder, Value value) {
    if (add_update(builder, value)) return true;
    if (!shape_equal(&value.shape, &builder->values.items[0].shape))
        add_parameter(builder, lay_out(builder, value.type, &value.shape, true), DATA_PLAIN);
    return add_update(builder, value);
}

/* The last value is always a result, and now and then an earlier one is too. */
static void add_results(Builder *builder, int percent_in_place, int percent_more) {
    Dice *dice = &builder->dice;
    int count = builder->values.count, chosen = count - 1;
    do {
        Value value = builder->values.items[chosen];
        if (!(chance(dice, percent_in_place) && add_update_anyhow(builder, value))) add_new_result(builder, value);
        chosen = roll(dice, count);
    } while (builder->trial.outcomes.count < 4 && chance(dice, percent_more));
}

/* ---- The kinds of graph ---- */

static void build_anything(Builder *builder) {
    static Step *const steps[] = {
        step_elementwise, step_elementwise, step_elementwise, step_elementwise, step_elementwise,
        step_convert,     step_view,        step_view,        step_view,        step_join,
        step_reduce,      step_reduce,      step_fold_back,   step_normalize,
    };
    Dice *dice = &builder->dice;
    builder->most_elements = chance(dice, 15) ? LARGE : SMALL;
    int most_steps = builder->most_elements == LARGE ? 3 : chance(dice, 80) ? 6 : 14;
    Shape shape = random_shape(builder);
    random_parameter(builder, 'a', &shape);
    for (int left = 1 + roll(dice, most_steps); left > 0; left--) ONE_OF(dice, steps)(builder);
    add_results(builder, 25, 45);
}

/* Reductions along rows that start and end anywhere, which are what gets peeled. */
static void build_rows(Builder *builder) {
    static Step *const steps[] = {step_elementwise, step_elementwise, step_convert, step_view, step_fold_back};
    static Step *const reductions[] = {step_reduce, step_fold_back, step_fold_back, step_normalize};
    Dice *dice = &builder->dice;
    builder->most_elements = SMALL;
    builder->has_rows = true;
    builder->rows.shift = chance(dice, 60) ? roll(dice, VECTOR_BYTES) : 0;
    builder->rows.gap = chance(dice, 40) ? roll(dice, VECTOR_BYTES) : 0;
    Shape shape = {.rank = 1 + roll(dice, 3)};
    bool is_long = chance(dice, 8);
    for (int axis = 0; axis < shape.rank - 1; axis++) shape.extents[axis] = 1 + roll(dice, is_long ? 2 : 5);
    shape.extents[shape.rank - 1] = is_long ? 8000 + roll(dice, 32000) : 200 + roll(dice, 1000);
    random_parameter(builder, 'a', &shape);
    if (chance(dice, 40)) ONE_OF(dice, steps)(builder);
    ONE_OF(dice, reductions)(builder);
    if (chance(dice, 30)) ONE_OF(dice, steps)(builder);
    add_results(builder, 60, 60);
}

/* One long axis and one short one, which leave a reduction too few results unless it is split. */
static void build_table(Builder *builder) {
    Dice *dice = &builder->dice;
    builder->most_elements = LARGE;
    int64_t columns = 1 + roll(dice, 12), rows = LARGE / columns + roll(dice, 1000);
    random_parameter(builder, 'a', &(Shape){2, {rows, columns}});
    step_reduce(builder);
    add_results(builder, 0, 0);
}

/* Results in place, of which an element may need others that are overwritten too. */
static void build_update(Builder *builder) {
    static Step *const steps[] = {step_rearrange,   step_rearrange, step_rearrange, step_elementwise,
                                  step_elementwise, step_fold_back, step_fold_back};
    Dice *dice = &builder->dice;
    builder->most_elements = SMALL;
    Shape shape = random_shape(builder);
    random_parameter(builder, 'a', &shape);
    for (int left = 1 + roll(dice, 4); left > 0; left--) ONE_OF(dice, steps)(builder);
    add_results(builder, 100, 80);
}

Trial random_trial(Arena *arena, uint64_t seed) {
    /* Without narrow floats the default must be as accurate as precise math. */
    static const struct {
        tkc_math math;
        bool may_narrow;
    } modes[] = {{TKC_MATH_DEFAULT, false},
                 {TKC_MATH_DEFAULT, true},
                 {TKC_MATH_DEFAULT, true},
                 {TKC_MATH_PRECISE, true},
                 {TKC_MATH_FAST, true}};
    Builder builder =
        start_building(arena, seed, modes[seed % COUNT_OF(modes)].math, modes[seed % COUNT_OF(modes)].may_narrow);
    Dice *dice = &builder.dice;
    int kind = roll(dice, 100);
    (kind < 57 ? build_anything : kind < 60 ? build_table : kind < 80 ? build_rows : build_update)(&builder);
    builder.trial.is_static = chance(dice, 25);
    return finish_building(&builder);
}
