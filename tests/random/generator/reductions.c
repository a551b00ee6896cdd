/* Reductions, and the functions that are made of them. */
#include "tests/random/generator/reductions.h"

#include <inttypes.h>

#include "tests/random/generator/bounds.h"
#include "tests/random/generator/views.h"

/* Which axes of an operand go, and what follows from that. */
typedef struct {
    Mask axes;
    const char *arguments; /* Those of the call after its operand, each with its comma. */
    Shape shape;           /* Of the result. */
    int64_t count;         /* The terms of each element. */
} Over;

static const char *spell_axes(Builder *builder, Mask axes, int rank) {
    Shape list = {0};
    FOR_EACH_BIT (axis, axes) list.extents[list.rank++] = spell_axis(&builder->dice, axis, rank);
    if (list.rank == 1) return FORMAT(builder, "%" PRId64, list.extents[0]);
    return list.rank == rank ? "None" : shape_text(builder->arena, &list);
}

static Over over_axes(Builder *builder, const Shape *shape, Mask axes, bool keeps) {
    Over over = {.axes = axes, .count = 1};
    over.arguments =
        FORMAT(builder, ", axis=%s%s", spell_axes(builder, axes, shape->rank), keeps ? ", keepdims=True" : "");
    for (int axis = 0; axis < shape->rank; axis++) {
        if (has_bit(axes, axis)) over.count *= shape->extents[axis];
        if (keeps || !has_bit(axes, axis))
            over.shape.extents[over.shape.rank++] = has_bit(axes, axis) ? 1 : shape->extents[axis];
    }
    return over;
}

static Mask random_axes(Builder *builder, int rank) {
    Dice *dice = &builder->dice;
    if (rank == 0) return 0;
    if (chance(dice, builder->has_rows ? 85 : 35)) return bit(rank - 1);
    return chance(dice, 50) ? bit(roll(dice, rank)) : (Mask)roll(dice, first_bits(rank)) + 1;
}

static const char *call(Builder *builder, const char *function, const char *operand, const Over *over) {
    return FORMAT(builder, "%s(%s%s)", function, operand, over->arguments);
}

/* ---- Single reductions ---- */

static Value reduce_exactly(Builder *builder, const char *function, const char *operand, Type type, const Over *over) {
    return define(builder, (Value){.type = type, .shape = over->shape}, call(builder, function, operand, over));
}

static Value reduce_sum(Builder *builder, const Value *x, const Over *over) {
    if (!is_float(x->type)) return reduce_exactly(builder, "sum", x->name, TKC_I64, over);
    Value sum = {.type = computed_type(x->type), .shape = over->shape, .may_be_product = x->may_be_product};
    sum.radius = bound_sum(builder, x, over->arguments, over->count);
    return define(builder, sum, call(builder, "sum", x->name, over));
}

static Value reduce_mean(Builder *builder, const Value *x, const Over *over) {
    if (!is_float(x->type)) return reduce_sum(builder, x, over);
    Value mean = {.type = computed_type(x->type), .shape = over->shape, .may_be_product = true};
    mean.radius = bound_mean(builder, x, over->arguments, over->count);
    return define(builder, mean, call(builder, "mean", x->name, over));
}

/* Small whole numbers add exactly in any order, so this notices one term lost from the longest sum. */
static Value reduce_whole_sum(Builder *builder, const Value *x, const Over *over) {
    if (!is_float(x->type) || x->radius) return reduce_sum(builder, x, over);
    const char *terms = FORMAT(builder, "round(clamp(%s, -3, 3))", x->name);
    return reduce_exactly(builder, "sum", terms, computed_type(x->type), over);
}

/* The factors are kept near 1, because whether a partial product overflows depends on the order. */
static Value reduce_product(Builder *builder, const Value *x, const Over *over) {
    if (x->radius) return reduce_sum(builder, x, over);
    if (!is_float(x->type)) {
        const char *factors = is_integer(x->type) && over->count > 8 ? FORMAT(builder, "%s | 1", x->name) : x->name;
        return reduce_exactly(builder, "prod", factors, TKC_I64, over);
    }
    int64_t room = over->count + 2;
    const char *factors = FORMAT(builder, "clamp(%s, 1 - 1 / %" PRId64 ", 1 + 1 / %" PRId64 ")", x->name, room, room);
    const char *expression = call(builder, "prod", factors, over);
    Value product = {.type = computed_type(x->type), .shape = over->shape, .may_be_product = true};
    product.radius = bound_product(builder, expression, product.type, over->count);
    return define(builder, product, expression);
}

static Value reduce_truth(Builder *builder, const Value *x, const Over *over) {
    if (x->radius) return reduce_mean(builder, x, over);
    return reduce_exactly(builder, chance(&builder->dice, 50) ? "any" : "all", x->name, TKC_BOOL, over);
}

static Value reduce_extreme(Builder *builder, const char *function, const Value *x, const Over *over) {
    if (over->count == 0 || x->type == TKC_BOOL) return reduce_truth(builder, x, over);
    Value extreme = {.type = computed_type(x->type), .shape = over->shape, .may_be_product = x->may_be_product};
    if (x->radius) extreme.radius = define_bound(builder, call(builder, "max", x->radius, over));
    return define(builder, extreme, call(builder, function, x->name, over));
}

static Value reduce_max(Builder *builder, const Value *x, const Over *over) {
    return reduce_extreme(builder, "max", x, over);
}
static Value reduce_min(Builder *builder, const Value *x, const Over *over) {
    return reduce_extreme(builder, "min", x, over);
}

static Value reduce_position(Builder *builder, const Value *x, const Over *over) {
    bool has_list = !is_power_of_two(over->axes) && over->axes != first_bits(x->shape.rank);
    if (x->radius || has_list || over->count == 0) return reduce_max(builder, x, over);
    return reduce_exactly(builder, chance(&builder->dice, 50) ? "argmax" : "argmin", x->name, TKC_I64, over);
}

/* One that cannot take the operand stands aside for one that can. */
static Value reduce_somehow(Builder *builder, const Value *x, const Over *over) {
    static Value (*const reductions[])(Builder *, const Value *, const Over *) = {
        reduce_sum,   reduce_sum, reduce_mean, reduce_whole_sum, reduce_whole_sum, reduce_product,
        reduce_truth, reduce_max, reduce_max,  reduce_min,       reduce_position,  reduce_position};
    return ONE_OF(&builder->dice, reductions)(builder, x, over);
}

void step_reduce(Builder *builder) {
    Value x = pick_value(builder, (Need){'a', false});
    Mask axes = random_axes(builder, x.shape.rank);
    Over over = over_axes(builder, &x.shape, axes, chance(&builder->dice, 50));
    reduce_somehow(builder, &x, &over);
}

/* ---- Reductions that meet their operand again ---- */

static Value unary(Builder *builder, const char *pattern, Value x) { return apply_pattern(builder, pattern, &x); }
static Value binary(Builder *builder, const char *pattern, Value a, Value b) {
    return apply_pattern(builder, pattern, (Value[]){a, b});
}

static Value fold_back(Builder *builder, const Value *x, Mask axes) {
    static const char *const patterns[] = {"$0 + $1", "$0 - $1", "$0 * $1", "$0 / $1", "minimum($0, $1)"};
    Over over = over_axes(builder, &x->shape, axes, true);
    Value reduced = reduce_somehow(builder, x, &over);
    if (reduced.type == TKC_BOOL)
        return apply_pattern(builder, "where($0, $1, $2)", (Value[]){reduced, *x, literal("1", TKC_I64)});
    return binary(builder, ONE_OF(&builder->dice, patterns), *x, reduced);
}

void step_fold_back(Builder *builder) {
    Dice *dice = &builder->dice;
    Value x = pick_value(builder, (Need){'n', false});
    if (x.shape.rank == 0 || chance(dice, 65)) {
        fold_back(builder, &x, random_axes(builder, x.shape.rank));
        return;
    }
    int axis = chance(dice, 60) ? x.shape.rank - 1 : roll(dice, x.shape.rank);
    Shape shape = with_axis_split(dice, x.shape, axis);
    Value groups = apply_reshape(builder, &x, &shape);
    Value folded = fold_back(
        builder, &groups, chance(dice, 70) ? bit(axis + shape.rank - x.shape.rank) : random_axes(builder, shape.rank));
    apply_reshape(builder, &folded, &x.shape);
}

/* ---- Softmax and the norms ----
 *
 * Each is spelled out, which gives its radius, and then sometimes called from the library as well. */

static void call_library(Builder *builder, Value spelled, const char *expression) {
    if (chance(&builder->dice, 40)) return;
    Value called = spelled;
    called.may_be_product = true;
    called.radius = bound_like(builder, expression, &spelled);
    define(builder, called, expression);
}

static void spell_softmax(Builder *builder, Value x, const Over *over) {
    Dice *dice = &builder->dice;
    if (chance(dice, 25)) {
        Value mask = pick_shaped(builder, (Need){'b', true}, &x.shape);
        x = apply_pattern(builder, "where($0, $1, $2)", (Value[]){mask, x, literal("(-inf)", TKC_F32)});
    }
    const char *axes = spell_axes(builder, over->axes, x.shape.rank);
    Value top = reduce_max(builder, &x, over), shifted = binary(builder, "$0 - $1", x, top);
    Value powers = unary(builder, "exp($0)", shifted), total = reduce_sum(builder, &powers, over);
    if (chance(dice, 60)) {
        call_library(builder, binary(builder, "$0 / $1", powers, total),
                     FORMAT(builder, "softmax(%s, %s)", x.name, axes));
        return;
    }
    Value logarithm = unary(builder, "log($0)", total);
    if (chance(dice, 50))
        call_library(builder, binary(builder, "$0 + $1", logarithm, top), call(builder, "logsumexp", x.name, over));
    else
        call_library(builder, binary(builder, "$0 - $1", shifted, logarithm),
                     FORMAT(builder, "log_softmax(%s, %s)", x.name, axes));
}

static Value mean_square(Builder *builder, Value x, const Over *over) {
    Value squares = binary(builder, "$0 * $1", x, x);
    return reduce_mean(builder, &squares, over);
}

/* The library's norms work over the last axis only. */
static void spell_norm(Builder *builder, Value x, const Over *over, bool centers) {
    static const char epsilon[] = "0.0009765625";
    Value centered = centers ? binary(builder, "$0 - $1", x, reduce_mean(builder, &x, over)) : x;
    Value variance = binary(builder, "$0 + $1", mean_square(builder, centered, over), literal(epsilon, TKC_F32));
    Value normal = binary(builder, "$0 * $1", centered, unary(builder, "rsqrt($0)", variance));
    if (x.shape.rank > 0 && over->axes == bit(x.shape.rank - 1))
        call_library(builder, normal,
                     FORMAT(builder, "%s(%s, eps=%s)", centers ? "layer_norm" : "rms_norm", x.name, epsilon));
}

static void spell_variance(Builder *builder, Value x, const Over *over) {
    Value variance = mean_square(builder, binary(builder, "$0 - $1", x, reduce_mean(builder, &x, over)), over);
    if (chance(&builder->dice, 50))
        call_library(builder, variance, call(builder, "var", x.name, over));
    else
        call_library(builder, unary(builder, "sqrt($0)", variance), call(builder, "std", x.name, over));
}

void step_normalize(Builder *builder) {
    Dice *dice = &builder->dice;
    Value x = pick_value(builder, (Need){'f', false});
    Over over = over_axes(builder, &x.shape, random_axes(builder, x.shape.rank), true);
    if (over.count > 0 && chance(dice, 50))
        spell_softmax(builder, x, &over);
    else if (chance(dice, 70))
        spell_norm(builder, x, &over, chance(dice, 60));
    else
        spell_variance(builder, x, &over);
}
