/* Views, joins and pads. */
#include "tests/random/generator/views.h"

#include <inttypes.h>

#include "tests/random/generator/bounds.h"

static Value apply_view(Builder *builder, const char *pattern, Value value, const Shape *shape) {
    if (value.radius) value.radius = define_bound(builder, substitute(builder, pattern, &value.radius));
    value.shape = *shape;
    return define(builder, value, substitute(builder, pattern, &value.name));
}

Value apply_reshape(Builder *builder, const Value *value, const Shape *shape) {
    return apply_view(builder, FORMAT(builder, "reshape($0, %s)", shape_text(builder->arena, shape)), *value, shape);
}

int spell_axis(Dice *dice, int axis, int rank) { return chance(dice, 50) ? axis : axis - rank; }

static Shape with_axis(Shape shape, int axis, int64_t extent) {
    for (int i = shape.rank++; i > axis; i--) shape.extents[i] = shape.extents[i - 1];
    shape.extents[axis] = extent;
    return shape;
}

static int64_t random_divisor(Dice *dice, int64_t number) {
    static const int64_t favourites[] = {2, 3, 4, 5, 8, 11, 16, 32, 41, 128};
    for (int attempt = 0; attempt < 8; attempt++) {
        int64_t divisor = ONE_OF(dice, favourites);
        if (number % divisor == 0) return number > 0 && chance(dice, 40) ? number / divisor : divisor;
    }
    return 1;
}

Shape with_axis_split(Dice *dice, Shape shape, int axis) {
    if (shape.rank == MAX_RANK) return shape;
    int64_t inner = shape.extents[axis] ? random_divisor(dice, shape.extents[axis]) : 1;
    shape.extents[axis] /= inner;
    return with_axis(shape, axis + 1, inner);
}

/* ---- Views: all but the first two take a value of rank 1 or more ---- */

/* Merging neighbours and then splitting again gives reshapes that line up with the old axes and ones that do not. */
static void view_reshape(Builder *builder, const Value *value) {
    Dice *dice = &builder->dice;
    Shape shape = {1, {1}};
    for (int axis = 0; axis < value->shape.rank; axis++) {
        if (axis > 0 && chance(dice, 50)) shape.extents[shape.rank++] = 1;
        shape.extents[shape.rank - 1] *= value->shape.extents[axis];
    }
    while (chance(dice, 55)) shape = with_axis_split(dice, shape, roll(dice, shape.rank));
    apply_reshape(builder, value, &shape);
}

static void view_broadcast(Builder *builder, const Value *value) {
    static const int64_t extents[] = {2, 3, 8, 33};
    Dice *dice = &builder->dice;
    Shape shape = value->shape.rank < MAX_RANK ? with_axis(value->shape, 0, 1) : value->shape;
    for (int axis = shape.rank - 1; axis >= 0; axis--) {
        int64_t extent = ONE_OF(dice, extents);
        if (shape.extents[axis] == 1 && bulk(&shape) * extent <= builder->most_elements && chance(dice, 70))
            shape.extents[axis] = extent;
    }
    apply_view(builder, FORMAT(builder, "broadcast_to($0, %s)", shape_text(builder->arena, &shape)), *value, &shape);
}

Value apply_transpose(Builder *builder, const Value *value, const int *order) {
    Shape axes = {.rank = value->shape.rank}, shape = axes;
    bool reverses = true;
    for (int axis = 0; axis < shape.rank; axis++) {
        axes.extents[axis] = order[axis];
        shape.extents[axis] = value->shape.extents[order[axis]];
        reverses &= order[axis] == shape.rank - 1 - axis;
    }
    const char *pattern = FORMAT(builder, "transpose($0, %s)", shape_text(builder->arena, &axes));
    return apply_view(builder, reverses && chance(&builder->dice, 70) ? "$0.T" : pattern, *value, &shape);
}

static void view_transpose(Builder *builder, const Value *value) {
    int rank = value->shape.rank, order[MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++) order[axis] = rank - 1 - axis;
    if (chance(&builder->dice, 60)) roll_permutation(&builder->dice, order, rank);
    apply_transpose(builder, value, order);
}

static void view_flip(Builder *builder, const Value *value) {
    Dice *dice = &builder->dice;
    int axis = spell_axis(dice, roll(dice, value->shape.rank), value->shape.rank);
    apply_view(builder, chance(dice, 25) ? "flip($0)" : FORMAT(builder, "flip($0, %d)", axis), *value, &value->shape);
}

static void view_split(Builder *builder, const Value *value) {
    Dice *dice = &builder->dice;
    Shape shape = value->shape;
    int axis = roll(dice, shape.rank), parts = shape.extents[axis] % 3 == 0 ? 3 : shape.extents[axis] % 2 == 0 ? 2 : 1;
    shape.extents[axis] /= parts;
    for (int part = 0; part < parts; part++)
        apply_view(builder, FORMAT(builder, "split($0, %d, %d)[%d]", parts, axis, part), *value, &shape);
}

/* Prints a slice of an axis, and gives its extent. */
static int64_t random_slice(Dice *dice, Text *text, int64_t extent) {
    static const int steps[] = {1, 1, 1, 1, 2, 2, 3, -1, -2};
    int step = ONE_OF(dice, steps);
    int64_t low = chance(dice, 50) ? 0 : roll(dice, extent / 2 + 1);
    int64_t high = chance(dice, 50) ? extent : extent - roll(dice, extent / 2 + 1);
    if (step > 0)
        text_print(text, "%" PRId64 ":%" PRId64 ":%d, ", low, high, step);
    else
        text_print(text, "%" PRId64 ":%" PRId64 ":%d, ", high - 1 - extent, low - 1 - extent, step);
    return ceiling_divide(high - low, larger(magnitude(step), 1));
}

static void view_subscript(Builder *builder, const Value *value) {
    Dice *dice = &builder->dice;
    Text text = {.arena = builder->arena};
    Shape shape = {0};
    for (int axis = 0; axis < value->shape.rank; axis++) {
        int64_t extent = value->shape.extents[axis];
        if (shape.rank + value->shape.rank - axis < MAX_RANK && chance(dice, 10)) {
            text_print(&text, "None, ");
            shape.extents[shape.rank++] = 1;
        }
        if (extent > 0 && chance(dice, 12)) {
            text_print(&text, "%" PRId64 ", ", roll(dice, 2 * extent) - extent);
        } else if (chance(dice, 45)) {
            text_print(&text, ":, ");
            shape.extents[shape.rank++] = extent;
        } else {
            shape.extents[shape.rank++] = random_slice(dice, &text, extent);
        }
    }
    apply_view(builder, FORMAT(builder, "$0[%s...]", text_string(&text)), *value, &shape);
}

void step_view(Builder *builder) {
    static void (*const views[])(Builder *, const Value *) = {view_reshape,   view_broadcast, view_reshape,
                                                              view_transpose, view_transpose, view_flip,
                                                              view_split,     view_subscript, view_subscript};
    Value value = pick_value(builder, (Need){'a', false});
    views[roll(&builder->dice, value.shape.rank ? COUNT_OF(views) : 2)](builder, &value);
}

void step_rearrange(Builder *builder) {
    static const char *const patterns[] = {
        "flip($0, $1)",
        "concat(split($0, [$2], $1)[::-1], $1)",
        "concat([split($0, [$2], $1)[0], flip(split($0, [$2], $1)[1], $1)], $1)",
        "concat([split($0, [$2], $1)[0], split(flip($0, $1), [$2], $1)[1]], $1)",
        "reshape(stack(split($0, $3, $1), $1 + 1), $0.shape)",
        "reshape(flip(stack(split($0, $3, $1), $1), $1 + 1), $0.shape)",
    };
    Dice *dice = &builder->dice;
    Value value = pick_value(builder, (Need){'a', false});
    if (value.shape.rank == 0 || value.shape.rank == MAX_RANK) return;
    int axis = roll(dice, value.shape.rank);
    int64_t extent = value.shape.extents[axis];
    int64_t pieces = extent % 4 == 0 && chance(dice, 30) ? 4 : extent % 2 == 0 ? 2 : extent % 3 == 0 ? 3 : 1;
    int64_t seam = chance(dice, 70) ? extent / pieces : roll(dice, extent + 1);
    const char *holes[] = {"$0", FORMAT(builder, "%d", axis), FORMAT(builder, "%" PRId64, seam),
                           FORMAT(builder, "%" PRId64, pieces)};
    apply_view(builder, substitute(builder, ONE_OF(dice, patterns), holes), value, &value.shape);
}

/* ---- Joins ---- */

enum { MOST_PARTS = 3 };

static int64_t small_extent(Dice *dice) {
    static const int64_t extents[] = {0, 1, 1, 2, 3, 4, 8};
    return ONE_OF(dice, extents);
}

static void join_parts(Builder *builder, const char *function, const Value *parts, int count, int axis,
                       const Shape *shape) {
    Value value = {.type = parts[0].type, .shape = *shape};
    const char *names[MOST_PARTS], *radii[MOST_PARTS];
    bool is_exact = true;
    for (int i = 0; i < count; i++) {
        names[i] = parts[i].name;
        radii[i] = radius_of(builder, &parts[i]);
        if (parts[i].type != value.type) value.type = promote(value.type, parts[i].type);
        value.may_be_product |= parts[i].may_be_product;
        is_exact &= !parts[i].radius;
    }
    const char *pattern = FORMAT(builder, "%s([$0, $1%s], %d)", function, count > 2 ? ", $2" : "",
                                 spell_axis(&builder->dice, axis, shape->rank));
    if (!is_exact) value.radius = define_bound(builder, substitute(builder, pattern, radii));
    define(builder, value, substitute(builder, pattern, names));
}

static Need need_like(const Value *value) {
    if (value->type == TKC_BOOL) return (Need){'b', false};
    return is_float(value->type) ? (Need){'f', false} : (Need){'n', false};
}

static void join_concat(Builder *builder, const Value *value) {
    Dice *dice = &builder->dice;
    int count = 2 + chance(dice, 30), axis = roll(dice, value->shape.rank), own = roll(dice, count);
    Value parts[MOST_PARTS];
    Shape whole = value->shape;
    whole.extents[axis] = 0;
    for (int i = 0; i < count; i++) {
        Shape shape = value->shape;
        if (chance(dice, 50)) shape.extents[axis] = smaller(small_extent(dice), 2 * shape.extents[axis] + 1);
        parts[i] = i == own ? *value : pick_shaped(builder, need_like(value), &shape);
        whole.extents[axis] += parts[i].shape.extents[axis];
    }
    join_parts(builder, "concat", parts, count, axis, &whole);
}

static void join_stack(Builder *builder, const Value *value) {
    int count = 2 + chance(&builder->dice, 30), axis = roll(&builder->dice, value->shape.rank + 1);
    Value parts[MOST_PARTS] = {*value};
    for (int i = 1; i < count; i++) parts[i] = pick_shaped(builder, need_like(value), &value->shape);
    Shape shape = with_axis(value->shape, axis, count);
    join_parts(builder, "stack", parts, count, axis, &shape);
}

static void join_pad(Builder *builder, const Value *value) {
    Dice *dice = &builder->dice;
    Text widths = {.arena = builder->arena};
    Value padded = *value;
    for (int axis = 0; axis < value->shape.rank; axis++) {
        int64_t before = small_extent(dice), after = small_extent(dice);
        Shape wider = padded.shape;
        wider.extents[axis] += before + after;
        if (bulk(&wider) > builder->most_elements || chance(dice, 40)) before = after = 0;
        padded.shape.extents[axis] += before + after;
        text_print(&widths, "%s[%" PRId64 ", %" PRId64 "]", axis ? ", " : "", before, after);
    }
    if (value->radius)
        padded.radius = define_bound(builder, FORMAT(builder, "pad(%s, [%s])", value->radius, text_string(&widths)));
    const char *filler = chance(dice, 50) ? "" : is_float(value->type) ? ", -1.5" : ", 1";
    define(builder, padded, FORMAT(builder, "pad(%s, [%s]%s)", value->name, text_string(&widths), filler));
}

void step_join(Builder *builder) {
    Value value = pick_value(builder, (Need){'a', false});
    if (bulk(&value.shape) > builder->most_elements) return;
    int choice = value.shape.rank ? roll(&builder->dice, value.shape.rank < MAX_RANK ? 4 : 3) : 3;
    (choice == 3 ? join_stack : choice == 2 ? join_pad : join_concat)(builder, &value);
}
