/* A random graph is one parameter, a few random steps, and some of their values as results. */
#include "tests/random/generator/generator.h"

#include "tests/random/generator/gradients.h"
#include "tests/random/generator/indexing.h"
#include "tests/random/generator/lines.h"
#include "tests/random/generator/noise.h"
#include "tests/random/generator/norms.h"
#include "tests/random/generator/reductions.h"
#include "tests/random/generator/views.h"

/* Most graphs are small, for speed. The rest are short, and large enough for the schedules of large tensors, on a
 * shrunk GPU or on a whole one. */
enum { SMALL = 5000, MEDIUM = 16000, LARGE = 140000 };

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

/* The shapes that reductions meet in practice. Each extent lies in a range, but for one that takes the rest. */
typedef struct {
    const char *axes; /* `r` for one that is reduced, and `p` for a parallel one. */
    struct {
        int least, most; /* Both are 0 for the one that takes the rest. */
    } extents[4];
} Outline;

/* clang-format off */
static const Outline outlines[] = {
    {"r",    {{0, 0}}},                            /* A whole tensor. */
    {"pr",   {{1, 4}, {0, 0}}},                    /* A few long rows. */
    {"pr",   {{2, 24}, {0, 0}}},
    {"pr",   {{0, 0}, {2, 15}}},                   /* Many short ones. */
    {"pr",   {{0, 0}, {9, 70}}},
    {"rp",   {{0, 0}, {2, 13}}},                   /* A narrow table. */
    {"rp",   {{0, 0}, {14, 150}}},
    {"prp",  {{2, 4}, {0, 0}, {3, 40}}},           /* A middle axis. */
    {"rpr",  {{2, 12}, {2, 6}, {0, 0}}},           /* A batch norm. */
    {"rpr",  {{0, 0}, {2, 16}, {2, 9}}},
    {"prpr", {{1, 3}, {0, 0}, {2, 8}, {2, 8}}},    /* A group norm with the channels last. */
};
/* clang-format on */

/* Some shapes have round extents, whose rows stay aligned. */
static Shape outline_shape(Dice *dice, Mask *reduced) {
    const Outline *outline = &ONE_OF(dice, outlines);
    Shape shape = {.rank = (int)strlen(outline->axes)};
    int64_t room = 2500 + roll(dice, MEDIUM - 2500);
    bool is_round = chance(dice, 40);
    int rest = 0;
    for (int axis = 0; axis < shape.rank; axis++) {
        int least = outline->extents[axis].least, most = outline->extents[axis].most;
        int64_t extent = most ? least + roll(dice, most - least + 1) : 1;
        room /= shape.extents[axis] = is_round ? power_of_two_at_most(extent) : extent;
        if (!most) rest = axis;
        if (outline->axes[axis] == 'r') *reduced |= bit(axis);
    }
    shape.extents[rest] = is_round ? round_up(room, 32) : room;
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
    if (builder->wanted.name && !(chance(dice, percent_in_place) && add_update_anyhow(builder, builder->wanted)))
        add_new_result(builder, builder->wanted);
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
    builder->most_elements = chance(dice, 8) ? LARGE : SMALL;
    int most_steps = builder->most_elements == LARGE ? 3 : chance(dice, 80) ? 6 : 14;
    Shape shape = random_shape(builder);
    random_parameter(builder, 'a', &shape);
    for (int left = 1 + roll(dice, most_steps); left > 0; left--) ONE_OF(dice, steps)(builder);
    add_results(builder, 25, 45);
}

static void use_rows(Builder *builder, int percent_shifted, int percent_spaced) {
    Dice *dice = &builder->dice;
    builder->has_rows = true;
    builder->rows.shift = chance(dice, percent_shifted) ? roll(dice, VECTOR_BYTES) : 0;
    builder->rows.gap = chance(dice, percent_spaced) ? roll(dice, VECTOR_BYTES) : 0;
}

/* Reductions along rows that start and end anywhere, which are what gets peeled. */
static void build_rows(Builder *builder) {
    static Step *const steps[] = {step_elementwise, step_elementwise, step_convert, step_view, step_fold_back};
    static Step *const reductions[] = {step_reduce, step_fold_back, step_fold_back, step_normalize};
    Dice *dice = &builder->dice;
    builder->most_elements = SMALL;
    use_rows(builder, 60, 40);
    Shape shape = {.rank = 1 + roll(dice, 3)};
    builder->favoured_axes = bit(shape.rank - 1);
    bool is_long = chance(dice, 5);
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

/* Reductions that a shrunk GPU finds large. */
static void build_large(Builder *builder) {
    static Step *const steps[] = {step_elementwise, step_elementwise, step_convert, step_view, step_reduce};
    static Step *const reductions[] = {step_reduce, step_fold_back, step_normalize, step_normalize, step_normalize};
    Dice *dice = &builder->dice;
    Shape shape = outline_shape(dice, &builder->favoured_axes);
    builder->most_elements = MEDIUM;
    if (chance(dice, 85)) use_rows(builder, 25, 10);
    random_parameter(builder, chance(dice, 80) ? 'f' : 'a', &shape);
    if (chance(dice, 20)) ONE_OF(dice, steps)(builder);
    ONE_OF(dice, reductions)(builder);
    Value reduced = builder->values.items[builder->values.count - 1];
    if (chance(dice, 30)) {
        if (chance(dice, 50)) builder->wanted = reduced;
        (chance(dice, 50) ? step_reduce : ONE_OF(dice, steps))(builder);
    }
    add_results(builder, 20, 20);
}

/* Rows that fill no whole vectors, short enough to stage or long enough to peel. */
static void build_odd_rows(Builder *builder) {
    Dice *dice = &builder->dice;
    bool is_short = chance(dice, 40);
    int64_t length = 1 + 2 * (is_short ? 1 + roll(dice, 14) : 150 + roll(dice, 1500));
    builder->most_elements = MEDIUM;
    builder->favoured_axes = bit(1);
    use_rows(builder, 30, 0);
    random_parameter(builder, 'f', &(Shape){2, {is_short ? 5000 / length : 2 + roll(dice, 3), length}});
    step_normalize(builder);
    add_results(builder, 30, 15);
}

/* Few results from much data, which is what gets split. */
static void summarize(Builder *builder, const Shape *shape) {
    Dice *dice = &builder->dice;
    builder->most_elements = MEDIUM;
    use_rows(builder, 10, 5);
    bool is_statistic = chance(dice, 50);
    random_parameter(builder, is_statistic ? 'f' : 'n', shape);
    (is_statistic ? step_statistic : chance(dice, 50) ? step_reduce : step_find_position)(builder);
    add_results(builder, 10, 15);
}

static void build_summary(Builder *builder) {
    Shape shape = outline_shape(&builder->dice, &builder->favoured_axes);
    summarize(builder, &shape);
}

/* Rows that fill whole vectors only a few at a time, and seldom come in whole numbers of those. */
static void build_odd_columns(Builder *builder) {
    int64_t columns = 3 + 2 * roll(&builder->dice, 5);
    builder->favoured_axes = bit(0);
    summarize(builder, &(Shape){2, {(4000 + roll(&builder->dice, 6000)) / columns, columns}});
}

/* Each result's elements lie in slivers between those of the others, as in a group norm with the channels last. */
static void build_slivers(Builder *builder) {
    Dice *dice = &builder->dice;
    int64_t groups = 4 + roll(dice, 13), sliver = 2 + roll(dice, 3);
    builder->favoured_axes = bit(0) | bit(2);
    summarize(builder, &(Shape){3, {(5000 + roll(dice, 6000)) / groups / sliver, groups, sliver}});
}

/* A few rows that are needed again, and outgrow a block's registers. */
static void build_long_rows(Builder *builder) {
    Dice *dice = &builder->dice;
    int64_t rows = 1 + roll(dice, 3), length = (7000 + roll(dice, 6000)) / rows;
    builder->most_elements = MEDIUM;
    builder->favoured_axes = bit(1);
    use_rows(builder, 25, 0);
    random_parameter(builder, 'f', &(Shape){2, {rows, chance(dice, 50) ? length : round_up(length, VECTOR_BYTES)}});
    (chance(dice, 60) ? step_normalize : step_fold_back)(builder);
    add_results(builder, 30, 15);
}

static void fold_both_ways(Builder *builder, int64_t length) {
    Dice *dice = &builder->dice;
    int64_t rows = (2000 + roll(dice, MEDIUM - 2000)) / length;
    builder->most_elements = MEDIUM;
    if (chance(dice, 85)) use_rows(builder, 15, 10);
    random_parameter(builder, 'n', chance(dice, 75) ? &(Shape){2, {rows, length}} : &(Shape){3, {3, rows / 3, length}});
    step_rows_and_columns(builder);
    add_results(builder, 20, 15);
}

static void build_rows_and_columns(Builder *builder) {
    static const int64_t lengths[] = {3, 8, 24, 33, 64, 100, 128, 256, 257, 520};
    fold_both_ways(builder, ONE_OF(&builder->dice, lengths));
}

/* Such rows are peeled and spaced on a GPU with enough multiprocessors, and so slow that they are worth a split. */
static void build_odd_gradient(Builder *builder) {
    builder->trial.limits = (tkc_target_limits){16, 512, .register_bytes = 32 << 10, .slowdown = 100000};
    fold_both_ways(builder, 75 + roll(&builder->dice, 60));
}

/* Operands and results that lie along different axes. */
static void transpose_sides(Builder *builder, int64_t first, int64_t second) {
    Dice *dice = &builder->dice;
    Shape shape = {2 + chance(dice, 35), {first, second, 2 + roll(dice, 2)}};
    int order[MAX_RANK] = {1, 0, 2};
    if (shape.rank > 2) {
        roll_permutation(dice, order, shape.rank);
        shape = (Shape){3, {shape.extents[2], shape.extents[0], shape.extents[1]}};
    }
    builder->most_elements = MEDIUM;
    if (chance(dice, 75)) use_rows(builder, 15, 15);
    Value x = random_parameter(builder, 'a', &shape);
    apply_transpose(builder, &x, order);
    for (int left = roll(dice, 3); left > 0; left--) step_elementwise(builder);
    add_results(builder, 25, 30);
}

static void build_transposition(Builder *builder) {
    static const int64_t sides[] = {8, 17, 32, 40, 64, 64, 65, 96, 100};
    int64_t first = ONE_OF(&builder->dice, sides);
    transpose_sides(builder, first, ONE_OF(&builder->dice, sides));
}

/* Sides off alignment move as runs on a GPU that they fill. */
static void build_odd_transposition(Builder *builder) {
    Dice *dice = &builder->dice;
    int64_t along = chance(dice, 40) ? 128 : 65 + roll(dice, 80), across = 9 + roll(dice, 70);
    bool is_turned = chance(dice, 50);
    if (chance(dice, 40)) {
        along = 97 + roll(dice, 40);
        across = 97 + roll(dice, 20);
    }
    builder->trial.limits = (tkc_target_limits){.multiprocessors = 1, .threads_per_multiprocessor = 128};
    transpose_sides(builder, is_turned ? across : along, is_turned ? along : across);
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

/* ---- Graphs that index, scan and sort ---- */

static void take_other_steps(Builder *builder, int most) {
    static Step *const steps[] = {step_elementwise, step_elementwise, step_elementwise, step_convert,
                                  step_view,        step_view,        step_view,        step_join,
                                  step_rearrange,   step_reduce,      step_fold_back,   step_normalize};
    for (int left = roll(&builder->dice, most + 1); left > 0; left--) ONE_OF(&builder->dice, steps)(builder);
}

static void take_indirect_step(Builder *builder) {
    static Step *const steps[] = {step_gather,    step_gather,       step_gather,  step_gather, step_scatter,
                                  step_scatter,   step_scatter,      step_scan,    step_scan,   step_sort,
                                  step_pick_best, step_pick_best,    step_one_hot, step_noise,  step_gradient,
                                  step_gradient,  step_cross_entropy};
    ONE_OF(&builder->dice, steps)(builder);
}

static void build_medley(Builder *builder) {
    Dice *dice = &builder->dice;
    builder->most_elements = SMALL / 2;
    Shape shape = random_shape(builder);
    random_parameter(builder, 'a', &shape);
    for (int left = 1 + roll(dice, 3); left > 0; left--) {
        if (chance(dice, 60)) take_other_steps(builder, 2);
        take_indirect_step(builder);
    }
    take_other_steps(builder, 2);
    add_results(builder, 35, 40);
}

/* Several uses of one value, mostly along one axis, which fusion tries to put in one kernel. */
static void build_siblings(Builder *builder) {
    static Step *const steps[] = {take_indirect_step, take_indirect_step, step_scan,      step_scan,     step_sort,
                                  step_pick_best,     step_reduce,        step_fold_back, step_normalize};
    Dice *dice = &builder->dice;
    builder->most_elements = SMALL / 2;
    Shape shape = random_shape(builder);
    builder->favoured_axes = shape.rank && chance(dice, 70) ? bit(roll(dice, shape.rank)) : 0;
    Value x = random_parameter(builder, 'a', &shape);
    for (int left = 2 + roll(dice, 2); left > 0; left--) {
        define(builder, x, x.name);
        if (chance(dice, 30)) (chance(dice, 50) ? step_rearrange : step_view)(builder);
        do ONE_OF(dice, steps)(builder);
        while (chance(dice, 30));
        if (left > 1) add_new_result(builder, builder->values.items[builder->values.count - 1]);
    }
    add_results(builder, 30, 0);
}

/* Positions from data that pass through many views, joins and other gathers. */
static void build_nested_gathers(Builder *builder) {
    static Step *const steps[] = {step_gather, step_gather, step_gather,   step_view,
                                  step_view,   step_join,   step_rearrange};
    Dice *dice = &builder->dice;
    builder->most_elements = SMALL / 10;
    Shape shape = random_shape(builder);
    random_parameter(builder, 'a', &shape);
    for (int left = 2 + roll(dice, 24); left > 0; left--) ONE_OF(dice, steps)(builder);
    step_gather(builder);
    add_results(builder, 20, 20);
}

/* As into a cache, which other steps may read both before and after. */
static void build_scatter(Builder *builder) {
    builder->most_elements = SMALL;
    Shape shape = random_shape(builder);
    random_parameter(builder, 'a', &shape);
    step_scatter(builder);
    builder->wanted = builder->values.items[builder->values.count - 1];
    take_other_steps(builder, 1);
    add_results(builder, 80, 30);
}

/* Many updates of a few bins. */
static void build_histogram(Builder *builder) {
    Dice *dice = &builder->dice;
    Shape shape = {1 + chance(dice, 30), {1 + roll(dice, 40), 1 + roll(dice, 5)}};
    builder->most_elements = MEDIUM;
    use_rows(builder, 15, 0);
    Value bins = random_parameter(builder, 'n', &shape);
    add_to_bins(builder, bins, (2000 + roll(dice, 4000)) / (shape.rank > 1 ? shape.extents[1] : 1));
    if (chance(dice, 30)) take_other_steps(builder, 1);
    add_results(builder, 40, 10);
}

/* One step along a few long lines, which may lie along any axis. */
static void work_on_lines(Builder *builder, Step *step, int64_t size) {
    static const int64_t counts[] = {1, 1, 1, 2, 3, 5, 8, 12};
    Dice *dice = &builder->dice;
    int64_t lines = ONE_OF(dice, counts), length = chance(dice, 30) ? power_of_two_at_most(size / lines) : size / lines;
    int axis = roll(dice, 2);
    Shape shape = {2, {lines, lines}};
    shape.extents[axis] = length;
    builder->most_elements = size;
    builder->favoured_axes = bit(axis);
    if (chance(dice, 80)) use_rows(builder, 20, 10);
    random_parameter(builder, 'a', &shape);
    if (chance(dice, 25)) (chance(dice, 50) ? step_elementwise : step_rearrange)(builder);
    step(builder);
    if (chance(dice, 50)) take_other_steps(builder, 1);
    add_results(builder, 20, 15);
}

static void build_long_scan(Builder *builder) {
    Dice *dice = &builder->dice;
    work_on_lines(builder, step_scan, chance(dice, 50) ? 40000 + roll(dice, 30000) : 4000 + roll(dice, 12000));
}

static void build_long_sort(Builder *builder) { work_on_lines(builder, step_sort, 500 + roll(&builder->dice, 2000)); }
static void build_long_pick(Builder *builder) {
    work_on_lines(builder, step_pick_best, 1000 + roll(&builder->dice, 5000));
}

/* ---- The trial ---- */

/* To such a GPU, a few thousand elements are what many millions are to a real one. */
static tkc_target_limits random_limits(Dice *dice) {
    static const int multiprocessors[] = {1, 2, 4, 8, 16, 16}, threads[] = {128, 256, 512},
                     clusters[] = {1, 2, 4, 4, 8, 16};
    static const int registers[] = {4 << 10, 8 << 10, 16 << 10, 64 << 10},
                     slowdowns[] = {1, 3000, 30000, 100000, 100000, 100000};
    static const int shared[] = {6 << 10, 12 << 10, 16 << 10, 32 << 10, 64 << 10};
    tkc_target_limits limits = {.multiprocessors = ONE_OF(dice, multiprocessors)};
    limits.threads_per_multiprocessor = ONE_OF(dice, threads);
    limits.register_bytes = ONE_OF(dice, registers);
    limits.shared_bytes = ONE_OF(dice, shared);
    limits.largest_cluster = ONE_OF(dice, clusters);
    limits.slowdown = ONE_OF(dice, slowdowns);
    return limits;
}

/* clang-format off */
static const struct {
    Step *build;
    int weight, percent_shrunk;
} families[] = {
    {build_anything,          28, 35},
    {build_update,            11, 35},
    {build_rows,              8,  35},
    {build_table,             1,  0},
    {build_large,             15, 95},
    {build_summary,           8,  100},
    {build_odd_columns,       6,  100},
    {build_slivers,           3,  100},
    {build_long_rows,         6,  100},
    {build_odd_rows,          6,  85},
    {build_rows_and_columns,  4,  85},
    {build_transposition,     4,  50},
    {build_odd_transposition, 7,  0},
    {build_odd_gradient,      2,  0},
    {build_medley,            14, 40},
    {build_siblings,          5,  50},
    {build_nested_gathers,    2,  10},
    {build_scatter,           3,  35},
    {build_histogram,         4,  70},
    {build_long_scan,         9,  100},
    {build_long_sort,         3,  90},
    {build_long_pick,         4,  90},
};
/* clang-format on */

static int random_family(Dice *dice) {
    int total = 0, family = 0;
    for (int i = 0; i < COUNT_OF(families); i++) total += families[i].weight;
    for (int left = roll(dice, total); left >= families[family].weight; family++) left -= families[family].weight;
    return family;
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
    int family = random_family(dice);
    families[family].build(&builder);
    if (chance(dice, families[family].percent_shrunk)) builder.trial.limits = random_limits(dice);
    builder.trial.is_batch_invariant = chance(dice, 10);
    /* Its order of additions is fixed, and counts on the shared memory that every real GPU has. */
    if (builder.trial.is_batch_invariant) builder.trial.limits.shared_bytes = 0;
    builder.trial.is_static = chance(dice, 25);
    return finish_building(&builder);
}
