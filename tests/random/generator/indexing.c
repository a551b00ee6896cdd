/* Gathers and scatters. A radius goes through the same index as its value. */
#include "tests/random/generator/indexing.h"

#include <inttypes.h>

#include "tests/random/generator/bounds.h"
#include "tests/random/generator/views.h"

/* ---- Indices ---- */

static bool holds(Type type, int64_t value) {
    return scalar_to_double(type, scalar_from_integer(type, value)) == (double)value;
}

static Type index_type(Dice *dice, int64_t extent) {
    static const Type types[] = {TKC_I32, TKC_I32, TKC_I32, TKC_I64, TKC_I64,
                                 TKC_I64, TKC_U32, TKC_I16, TKC_I8,  TKC_U8};
    Type type = ONE_OF(dice, types);
    return holds(type, extent) ? type : TKC_I32;
}

/* Some would be in range if they were cut to 32 bits, scaled by a stride, or wrapped twice. */
static int64_t wild_index(Dice *dice, Type type, int64_t extent) {
    const int64_t wild[] = {extent,     -extent - 1, 2 * extent,   -2 * extent - 1,  1 << 30,   INT32_MAX, INT32_MIN,
                            UINT32_MAX, 0x100000000, -0x100000000, INT64_C(1) << 62, INT64_MAX, INT64_MIN};
    int64_t index = ONE_OF(dice, wild);
    return holds(type, index) ? index : extent;
}

/* `positions` has one for each element, or is NULL for any. Those past the extent become wild. */
static Value index_parameter(Builder *builder, const Shape *shape, int64_t extent, const int *positions) {
    Dice *dice = &builder->dice;
    Tensor tensor = lay_out(builder, index_type(dice, extent), shape, positions);
    tensor.is_scalar = shape->rank == 0 && chance(dice, 50);
    Value index = add_parameter(builder, tensor, DATA_TIED);
    int percent_wild = chance(dice, 50) ? 0 : 8, percent_negative = type_table[tensor.type].is_signed ? 25 : 0;
    for (int64_t i = 0, size = shape_size(shape); i < size; i++) {
        int64_t position = positions ? positions[i] : roll(dice, larger(extent, 1));
        if (position >= extent || chance(dice, percent_wild))
            position = wild_index(dice, tensor.type, extent);
        else if (chance(dice, percent_negative))
            position -= extent;
        scalar_store(tensor.type, tensor.block + element_place(&tensor, i), scalar_from_integer(tensor.type, position));
    }
    return index;
}

static Value near_range(Builder *builder, Value integers, int64_t extent) {
    if (chance(&builder->dice, 25)) return integers;
    return binary(builder, "$0 % $1", integers, literal(FORMAT(builder, "%" PRId64, extent + 1), TKC_I64));
}

Value random_index(Builder *builder, const Shape *shape, int64_t extent) {
    if (chance(&builder->dice, 70)) return index_parameter(builder, shape, extent, NULL);
    return near_range(builder, pick_shaped(builder, (Need){'i', true}, shape), extent);
}

/* No position comes twice, since a scatter may keep either value. */
static Value distinct_index(Builder *builder, const Shape *shape, int64_t extent) {
    Dice *dice = &builder->dice;
    Value index = {.type = TKC_I64, .shape = *shape};
    const char *extents = shape_text(builder->arena, shape);
    int count = (int)shape_size(shape), choices = (int)larger(count, extent);
    if (chance(dice, 10))
        return define(builder, index,
                      FORMAT(builder, "reshape(arange(%d) * 2 + %d, %s)", count, roll(dice, 2), extents));
    if (shape->rank == 1 && chance(dice, 15))
        return define(builder, index,
                      FORMAT(builder, "argsort(%s)", pick_shaped(builder, (Need){'n', true}, shape).name));
    int *positions = NEW(builder->arena, int, choices + 1);
    roll_permutation(dice, positions, choices);
    return index_parameter(builder, shape, extent, positions);
}

/* ---- The slices that an index picks ---- */

/* How many slices across the axis a graph has room for. */
static int64_t most_slices(const Builder *builder, Shape shape, int axis) {
    shape.extents[axis] = 1;
    return larger(builder->most_elements / bulk(&shape), 1);
}

static int64_t random_count(Builder *builder, const Shape *shape, int axis) {
    Dice *dice = &builder->dice;
    const int64_t extent = shape->extents[axis], counts[] = {1, 2, 3, 8, 33, 64, 300, extent, extent, extent / 2 + 1};
    return chance(dice, 2) ? 0 : smaller(ONE_OF(dice, counts), most_slices(builder, *shape, axis));
}

static Shape index_shape(Builder *builder, const Shape *from, int axis) {
    Shape shape = {1, {random_count(builder, from, axis)}};
    if (shape.extents[0] == 1 && chance(&builder->dice, 50)) return (Shape){0};
    return from->rank < MAX_RANK && chance(&builder->dice, 25) ? with_axis_split(&builder->dice, shape, 0) : shape;
}

static Shape picked_shape(const Shape *from, int axis, const Shape *index) {
    Shape shape = {0};
    for (int old = 0; old < from->rank; old++)
        for (int i = 0; i < (old == axis ? index->rank : 1); i++)
            shape.extents[shape.rank++] = old == axis ? index->extents[i] : from->extents[old];
    return shape;
}

/* ---- Gathers ---- */

static Value define_gather(Builder *builder, const char *function, Value x, Value index, int axis, const Shape *shape,
                           const char *fill) {
    const char *pattern =
        FORMAT(builder, "%s($0, %s, %d$1)", function, index.name, spell_axis(&builder->dice, axis, x.shape.rank));
    if (x.radius) x.radius = define_bound(builder, substitute(builder, pattern, (const char *[]){x.radius, ", 0"}));
    x.shape = *shape;
    return define(builder, x, substitute(builder, pattern, (const char *[]){x.name, fill}));
}

static const char *random_fill(Builder *builder, Type type, const Shape *shape) {
    static const char *const fills[] = {"", "", ", fill=0", ", fill=1"};
    if (chance(&builder->dice, 90)) return ONE_OF(&builder->dice, fills);
    Shape own = thinned(&builder->dice, shape);
    return FORMAT(builder, ", fill=%s", typed_parameter(builder, type, &own).name);
}

/* Often the graph has integers already, such as the positions that a reduction or a sort has found. */
static Value index_of_slices(Builder *builder, const Shape *from, int axis) {
    for (int i = builder->values.count - 1; i >= 0; i--) {
        Value old = builder->values.items[i];
        bool fits = bulk(&old.shape) <= most_slices(builder, *from, axis) && from->rank + old.shape.rank <= MAX_RANK;
        if (fits && is_integer(old.type) && chance(&builder->dice, 30))
            return near_range(builder, old, from->extents[axis]);
    }
    Shape shape = index_shape(builder, from, axis);
    return random_index(builder, &shape, from->extents[axis]);
}

static Value take_slices(Builder *builder, Value x, int axis) {
    Value index = index_of_slices(builder, &x.shape, axis);
    Shape shape = picked_shape(&x.shape, axis, &index.shape);
    if (x.radius || chance(&builder->dice, 65))
        return define_gather(builder, "take", x, index, axis, &shape, random_fill(builder, x.type, &shape));
    x.shape = shape;
    return define(builder, x, FORMAT(builder, "%s[%.*s%s]", x.name, 3 * axis, ":, :, :, :, :, :, :, ", index.name));
}

Value apply_take_along_axis(Builder *builder, Value x, Value index, int axis) {
    Shape shape = x.shape;
    shape.extents[axis] = index.shape.extents[axis];
    return define_gather(builder, "take_along_axis", x, index, axis, &shape, "");
}

static Value take_elements(Builder *builder, Value x, int axis) {
    Shape shape = x.shape;
    shape.extents[axis] = random_count(builder, &x.shape, axis);
    Shape own = shape;
    for (int other = 0; other < own.rank; other++)
        if (other != axis && chance(&builder->dice, 15)) own.extents[other] = 1;
    Value index = random_index(builder, &own, x.shape.extents[axis]);
    return define_gather(builder, "take_along_axis", x, index, axis, &shape, random_fill(builder, x.type, &shape));
}

Value gather_somehow(Builder *builder, Value x) {
    int axis = roll(&builder->dice, x.shape.rank);
    return (chance(&builder->dice, 65) ? take_slices : take_elements)(builder, x, axis);
}

void step_gather(Builder *builder) { gather_somehow(builder, pick_lines(builder, (Need){'a', false})); }

void step_one_hot(Builder *builder) {
    Value x = pick_value(builder, (Need){'a', false});
    if (x.shape.rank == 0) return;
    Shape rows = x.shape;
    int64_t extent = rows.extents[--rows.rank];
    Value index = random_index(builder, &rows, extent);
    define(builder, (Value){.type = TKC_F32, .shape = x.shape},
           FORMAT(builder, "one_hot(%s, %" PRId64 ")", index.name, extent));
}

/* ---- Scatters ---- */

static Shape shape_of_updates(Dice *dice, const Value *x, int axis, const Value *index) {
    Shape shape = picked_shape(&x->shape, axis, &index->shape);
    return chance(dice, 75) ? shape : thinned(dice, &shape);
}

static const char *scatter_pattern(Builder *builder, const char *function, const Value *x, Value index, int axis) {
    return FORMAT(builder, "%s($0, %s, $1, %d)", function, index.name, spell_axis(&builder->dice, axis, x->shape.rank));
}

Value scatter_into(Builder *builder, Value x) {
    Dice *dice = &builder->dice;
    int axis = roll(dice, x.shape.rank);
    Shape own = index_shape(builder, &x.shape, axis);
    Value index = distinct_index(builder, &own, x.shape.extents[axis]);
    Shape shape = shape_of_updates(dice, &x, axis, &index);
    bool converts = may_convert_to(builder, x.type);
    Value values = converts ? pick_shaped(builder, (Need){'a', !is_float(x.type)}, &shape)
                            : typed_parameter(builder, x.type, &shape);
    Value inserted = converts ? apply_cast(builder, x.type, &values) : values;
    const char *pattern = scatter_pattern(builder, "scatter", &x, index, axis);
    if (x.radius || inserted.radius) {
        const char *old = radius_of(builder, &x), *new = radius_of(builder, &inserted);
        x.radius = define_bound(builder, substitute(builder, pattern, (const char *[]){old, new}));
    }
    x.may_be_product |= values.may_be_product;
    return define(builder, x, substitute(builder, pattern, (const char *[]){x.name, values.name}));
}

/* Small whole numbers add exactly in any order, so with them this notices one update lost from the fullest bin. */
static Value add_updates(Builder *builder, Value x, Value index, int axis, bool is_whole) {
    Dice *dice = &builder->dice;
    Shape shape = shape_of_updates(dice, &x, axis, &index);
    bool counts = chance(dice, 35);
    Value values =
        counts ? literal("1", TKC_I64) : pick_shaped(builder, (Need){is_float(x.type) ? 'f' : 'i', is_whole}, &shape);
    Value sum = {.type = promote(x.type == TKC_BOOL ? TKC_I32 : x.type, counts ? x.type : values.type),
                 .shape = x.shape};
    const char *pattern = scatter_pattern(builder, "scatter_add", &x, index, axis);
    if (is_float(sum.type) && is_whole) {
        x.name = spell_whole(builder, &x);
        if (!counts) values.name = spell_whole(builder, &values);
    } else if (is_float(sum.type)) {
        if (counts) values = define(builder, (Value){.type = sum.type}, FORMAT(builder, "%s(1)", type_name(sum.type)));
        sum.radius = bound_scatter_add(builder, pattern, &x, &values, sum.type);
        sum.may_be_product = x.may_be_product || values.may_be_product;
        builder->trial.depends_on_timing = true;
    }
    return define(builder, sum, substitute(builder, pattern, (const char *[]){x.name, values.name}));
}

static Value scatter_add_somehow(Builder *builder, Value x, bool is_whole) {
    int axis = roll(&builder->dice, x.shape.rank);
    return add_updates(builder, x, index_of_slices(builder, &x.shape, axis), axis, is_whole);
}

Value scatter_add_into(Builder *builder, Value x) { return scatter_add_somehow(builder, x, false); }

void step_scatter(Builder *builder) {
    Dice *dice = &builder->dice;
    Value x = pick_lines(builder, (Need){'a', false});
    do x = chance(dice, 50) ? scatter_into(builder, x) : scatter_add_somehow(builder, x, !x.radius && chance(dice, 40));
    while (chance(dice, 20));
}

void add_to_bins(Builder *builder, Value bins, int64_t count) {
    Shape shape = {1, {count}};
    if (chance(&builder->dice, 25)) shape = with_axis_split(&builder->dice, shape, 0);
    Value index = random_index(builder, &shape, bins.shape.extents[0]);
    add_updates(builder, bins, index, 0, !bins.radius && chance(&builder->dice, 50));
}
