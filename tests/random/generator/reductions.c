/* Reductions, alone and with their results used again. */
#include "tests/random/generator/reductions.h"

#include <inttypes.h>

#include "tests/random/generator/bounds.h"
#include "tests/random/generator/views.h"

const char *spell_axes(Builder *builder, Mask axes, int rank) {
    Shape list = {0};
    FOR_EACH_BIT (axis, axes) list.extents[list.rank++] = spell_axis(&builder->dice, axis, rank);
    if (list.rank == 1) return FORMAT(builder, "%" PRId64, list.extents[0]);
    return list.rank == rank ? "None" : shape_text(builder->arena, &list);
}

Over over_axes(Builder *builder, const Shape *shape, Mask axes, bool keeps) {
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

Mask random_axes(Builder *builder, int rank) {
    Dice *dice = &builder->dice;
    if (rank == 0) return 0;
    Mask favoured = builder->favoured_axes;
    if (favoured && is_subset(favoured, first_bits(rank)) && chance(dice, 88)) return favoured;
    if (chance(dice, 35)) return bit(rank - 1);
    return chance(dice, 50) ? bit(roll(dice, rank)) : (Mask)roll(dice, first_bits(rank)) + 1;
}

const char *spell_call(Builder *builder, const char *function, const char *operand, const Over *over) {
    return FORMAT(builder, "%s(%s%s)", function, operand, over->arguments);
}

/* ---- Single reductions ---- */

static Value reduce_exactly(Builder *builder, const char *function, const char *operand, Type type, const Over *over) {
    return define(builder, (Value){.type = type, .shape = over->shape}, spell_call(builder, function, operand, over));
}

Value reduce_sum(Builder *builder, const Value *x, const Over *over) {
    if (!is_float(x->type)) return reduce_exactly(builder, "sum", x->name, TKC_I64, over);
    Value sum = {.type = computed_type(x->type), .shape = over->shape, .may_be_product = x->may_be_product};
    sum.radius = bound_sum(builder, x, over->arguments, over->count);
    return define(builder, sum, spell_call(builder, "sum", x->name, over));
}

Value reduce_mean(Builder *builder, const Value *x, const Over *over) {
    if (!is_float(x->type)) return reduce_sum(builder, x, over);
    Value mean = {.type = computed_type(x->type), .shape = over->shape, .may_be_product = true};
    mean.radius = bound_mean(builder, x, over->arguments, over->count);
    return define(builder, mean, spell_call(builder, "mean", x->name, over));
}

/* This notices one term lost from the longest sum. */
static Value reduce_whole_sum(Builder *builder, const Value *x, const Over *over) {
    if (!is_float(x->type) || x->radius) return reduce_sum(builder, x, over);
    return reduce_exactly(builder, "sum", spell_whole(builder, x), computed_type(x->type), over);
}

static Value reduce_product(Builder *builder, const Value *x, const Over *over) {
    if (x->radius) return reduce_sum(builder, x, over);
    const char *factors = spell_factors(builder, x, over->count);
    if (!is_float(x->type)) return reduce_exactly(builder, "prod", factors, TKC_I64, over);
    const char *expression = spell_call(builder, "prod", factors, over);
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
    if (x->radius) extreme.radius = define_bound(builder, spell_call(builder, "max", x->radius, over));
    return define(builder, extreme, spell_call(builder, function, x->name, over));
}

Value reduce_max(Builder *builder, const Value *x, const Over *over) { return reduce_extreme(builder, "max", x, over); }
Value reduce_min(Builder *builder, const Value *x, const Over *over) { return reduce_extreme(builder, "min", x, over); }

static Value reduce_position(Builder *builder, const Value *x, const Over *over) {
    bool has_list = !is_power_of_two(over->axes) && over->axes != first_bits(x->shape.rank);
    if (x->radius || has_list || over->count == 0) return reduce_max(builder, x, over);
    return reduce_exactly(builder, chance(&builder->dice, 50) ? "argmax" : "argmin", x->name, TKC_I64, over);
}

static Value reduce_somehow(Builder *builder, const Value *x, const Over *over) {
    static Value (*const reductions[])(Builder *, const Value *, const Over *) = {
        reduce_sum, reduce_sum, reduce_mean, reduce_whole_sum, reduce_whole_sum, reduce_product, reduce_truth,
        reduce_max, reduce_max, reduce_min,  reduce_position,  reduce_position,  reduce_position};
    return ONE_OF(&builder->dice, reductions)(builder, x, over);
}

static void reduce_by(Builder *builder, Value (*reduce)(Builder *, const Value *, const Over *)) {
    Value x = pick_value(builder, (Need){'a', false});
    Mask axes = random_axes(builder, x.shape.rank);
    Over over = over_axes(builder, &x.shape, axes, chance(&builder->dice, 50));
    reduce(builder, &x, &over);
}

void step_reduce(Builder *builder) { reduce_by(builder, reduce_somehow); }
void step_find_position(Builder *builder) { reduce_by(builder, reduce_position); }

/* ---- Reductions that meet their operand again ---- */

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

/* As in the gradient of a norm, where what is summed down the columns may need the results of the rows. */
void step_rows_and_columns(Builder *builder) {
    Dice *dice = &builder->dice;
    Value x = pick_value(builder, (Need){'n', false});
    if (x.shape.rank < 2) return;
    Over along = over_axes(builder, &x.shape, bit(x.shape.rank - 1), chance(dice, 50));
    Over down = over_axes(builder, &x.shape, first_bits(x.shape.rank - 1), chance(dice, 50));
    bool folds = chance(dice, 65);
    Value rows = folds ? fold_back(builder, &x, along.axes) : reduce_somehow(builder, &x, &along);
    builder->wanted = rows;
    if (folds && chance(dice, 50)) x = rows;
    if (chance(dice, 40)) x = binary(builder, "$0 * $1", x, pick_shaped(builder, (Need){'n', false}, &x.shape));
    reduce_somehow(builder, &x, &down);
}
