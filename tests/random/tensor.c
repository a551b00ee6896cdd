/* Layouts and data for test tensors. */
#include "tests/random/tensor.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The junk is a large number in every type, so that reading it shows in a result. */
enum { MARGIN_BYTES = 64, JUNK = 0x77 };

/* ---- Layouts ---- */

static Tensor place(Arena *arena, Type type, const Shape *shape, const Layout *layout, int shift) {
    Tensor tensor = {.type = type, .shape = *shape, .updates = NONE};
    memcpy(tensor.strides, layout->strides, sizeof tensor.strides);
    Reach reach = layout_reach(shape, layout);
    int64_t size = type_size(type);
    tensor.origin = (size_t)(MARGIN_BYTES + (shift - reach.first) * size);
    tensor.bytes = (size_t)(MARGIN_BYTES + (shift + reach.count) * size + MARGIN_BYTES);
    tensor.block = memset(arena_allocate(arena, tensor.bytes, 1), JUNK, tensor.bytes);
    return tensor;
}

Tensor dense_tensor(Arena *arena, Type type, const Shape *shape) {
    Layout layout = dense_layout(shape);
    return place(arena, type, shape, &layout, 0);
}

static Layout random_layout(Dice *dice, const Shape *shape, bool is_written) {
    static const int paddings[] = {1, 3, 4, 8, 16};
    int order[MAX_RANK] = {0};
    for (int axis = 0; axis < shape->rank; axis++) order[axis] = axis;
    if (chance(dice, 40)) roll_permutation(dice, order, shape->rank);
    Layout layout = {0};
    int64_t stride = chance(dice, 15) ? 2 : 1;
    for (int i = shape->rank - 1; i >= 0; i--) {
        int axis = order[i];
        if (!is_written && chance(dice, 8)) continue;
        layout.strides[axis] = chance(dice, 12) ? -stride : stride;
        stride *= larger(shape->extents[axis], 1);
        if (chance(dice, 30)) stride += ONE_OF(dice, paddings);
    }
    return layout;
}

Tensor random_tensor(Arena *arena, Dice *dice, Type type, const Shape *shape, bool is_written) {
    Layout layout = chance(dice, 55) ? dense_layout(shape) : random_layout(dice, shape, is_written);
    return place(arena, type, shape, &layout, chance(dice, 15) ? roll(dice, VECTOR_BYTES) : 0);
}

Tensor tensor_of_rows(Arena *arena, Type type, const Shape *shape, Rows rows) {
    Shape spaced = *shape;
    if (shape->rank) spaced.extents[shape->rank - 1] += rows.gap;
    Layout layout = dense_layout(&spaced);
    return place(arena, type, shape, &layout, rows.shift);
}

size_t element_place(const Tensor *tensor, int64_t position) {
    int64_t offset = 0;
    for (int axis = tensor->shape.rank - 1; axis >= 0; axis--) {
        offset += position % tensor->shape.extents[axis] * tensor->strides[axis];
        position /= tensor->shape.extents[axis];
    }
    return tensor->origin + (size_t)(offset * type_size(tensor->type));
}

void print_tensor(Text *text, const Tensor *tensor) {
    text_print(text, "%s%s, strides [", type_name(tensor->type), shape_text(text->arena, &tensor->shape));
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        text_print(text, "%s%" PRId64, axis ? ", " : "", tensor->strides[axis]);
    text_print(text, "], %zu bytes off alignment", tensor->origin % VECTOR_BYTES);
    if (tensor->updates != NONE) text_print(text, ", in the memory of p%d", tensor->updates);
}

/* ---- Data ---- */

enum { MINUS_INFINITY = 3 };

/* clang-format off */
static const double special_floats[SPECIAL_COUNT] = {
    0, -0.0, INFINITY, -INFINITY, NAN, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 2, 3, -3, 0.1, 7, 1e-5, 3.14159265358979,
    88, -87, -104, -200, 127.5, -128.5, 255.5, 464, 61440, 65519, 65520, 0x1p24, 0x1p31, -0x1p31, 0x1p32, 0x1p63, -0x1p63,
    FLT_MIN, 1e-40, -1e-40, 1e-310, FLT_MAX, -FLT_MAX, 1e30, DBL_MAX,
};

static const int64_t special_integers[SPECIAL_COUNT] = {
    0, 1, -1, 2, -2, 3, -3, 5, 7, -7, 8, 16, 31, 32, 33, 63, 64, 65, -32, -64, 127, 128, -128, -129, 255, 256, 257, 449,
    32767, -32768, 65520, 16777217, -16777219, INT32_MAX, INT32_MIN, INT32_MIN + 1, UINT32_MAX, 0x100000000, 0x100000001,
    0x20000000000001, 0x1010000000000001, INT64_MAX, INT64_MIN, INT64_MIN + 1,
};
/* clang-format on */

static Scalar special_value(Type type, int number) {
    if (type == TKC_BOOL) return (Scalar)number % 2;
    if (is_integer(type)) return scalar_from_integer(type, special_integers[number]);
    double value = special_floats[number];
    /* This type has infinities, though no conversion gives one. It is the top half of an f16. */
    if (type == TKC_F8E5M2 && isinf(value)) return scalar_from_double(TKC_F16, value) >> 8;
    return scalar_from_double(type, value);
}

static Scalar keep_bits(Type type, uint64_t bits) {
    return type == TKC_BOOL ? bits % 2 : bits & UINT64_MAX >> (64 - 8 * type_size(type));
}

static Scalar plain_value(Dice *dice, Type type) {
    if (type == TKC_BOOL) return chance(dice, 50);
    if (is_integer(type)) return scalar_from_integer(type, roll(dice, 200) - (type_table[type].is_signed ? 100 : 0));
    double first = roll_fraction(dice), second = roll_fraction(dice);
    return scalar_from_double(type, 4 * (first - second));
}

/* A number of a few significant bits, which is often a tie for a shorter float, or the value next to one. */
static Scalar near_tie(Dice *dice, Type type) {
    static const int precisions[] = {4, 5, 9, 12, 25};
    int precision = ONE_OF(dice, precisions);
    int exponent = is_integer(type)   ? roll(dice, (int64_t)8 * type_size(type))
                   : chance(dice, 80) ? roll(dice, 64) - 28
                                      : roll(dice, 290) - 155;
    double value = ldexp(roll(dice, (int64_t)2 << precision) - (1 << precision), exponent - precision);
    return keep_bits(type, scalar_from_double(type, value) + (Scalar)(roll(dice, 3) - 1));
}

static Scalar edge_value(Dice *dice, Type type, int64_t position) {
    if (position < SPECIAL_COUNT) return special_value(type, (int)position);
    return type_size(type) <= 2 ? keep_bits(type, (uint64_t)position) : near_tie(dice, type);
}

/* What all of a tensor's elements have in common. */
typedef struct {
    double centre;
    int64_t size, run;
} Trend;

static Trend random_trend(Dice *dice, const Tensor *tensor) {
    static const double centres[] = {30, -100, 1000, -5000};
    Trend trend = {ONE_OF(dice, centres), .size = shape_size(&tensor->shape)};
    trend.run = 1 + roll(dice, (trend.size >> roll(dice, 6)) + 1);
    return trend;
}

static Scalar moved_value(Dice *dice, Type type, double scale, double offset) {
    Scalar plain = plain_value(dice, type);
    return is_float(type) ? scalar_from_double(type, scalar_to_double(type, plain) * scale + offset) : plain;
}

static Scalar make_value(Dice *dice, const Tensor *tensor, Data data, Trend trend, int64_t position) {
    Type type = tensor->type;
    switch (data) {
    case DATA_PLAIN: break;
    case DATA_TIED: return scalar_from_integer(type, roll(dice, 5) - 2);
    case DATA_SPRINKLED:
        /* There are few, or else every long reduction would be NaN. The first five are the most special. */
        if (roll(dice, trend.size / 6 + 2) > 0) break;
        return special_value(type, roll(dice, chance(dice, 70) ? 5 : SPECIAL_COUNT));
    case DATA_FAR: return moved_value(dice, type, 1, trend.centre);
    case DATA_RISING: return moved_value(dice, type, 0.125, 60 * (double)position / (double)trend.size - 30);
    case DATA_STEEP: return moved_value(dice, type, 60, 0);
    case DATA_MASKED:
        if (position / trend.run % 2) break;
        return is_float(type) ? special_value(type, MINUS_INFINITY) : 0;
    case DATA_WILD: return keep_bits(type, roll_bits(dice));
    case DATA_SPECIAL: return special_value(type, (int)(position % SPECIAL_COUNT));
    case DATA_EDGES: return edge_value(dice, type, position);
    }
    return plain_value(dice, type);
}

void fill_tensor(const Tensor *tensor, Dice *dice, Data data) {
    Trend trend = random_trend(dice, tensor);
    for (int64_t i = 0; i < trend.size; i++)
        scalar_store(tensor->type, tensor->block + element_place(tensor, i), make_value(dice, tensor, data, trend, i));
}
