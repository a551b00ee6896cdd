/* Softmax, the norms and their statistics. Each is spelled out in one of many ways, which gives its radius, and then
 * sometimes called from the library as well. */
#include "tests/random/generator/norms.h"

#include <inttypes.h>

#include "tests/random/generator/bounds.h"
#include "tests/random/generator/indexing.h"
#include "tests/random/generator/reductions.h"
#include "tests/random/generator/views.h"

static Value number(const char *text) { return literal(text, TKC_F32); }

static Value call_library(Builder *builder, Value spelled, const char *expression) {
    if (chance(&builder->dice, 40)) return spelled;
    Value called = spelled;
    called.may_be_product = true;
    called.radius = bound_like(builder, expression, &spelled);
    return define(builder, called, expression);
}

/* ---- Sums of exponentials ---- */

typedef struct {
    Value x, reference, shifted, powers, total;
    bool is_plain; /* It is what the library computes. */
} Exponentials;

/* Anything that is constant along the axes will do, though only the maximum is sure to keep the sum finite. */
static Value other_reference(Builder *builder, const Value *x, const Over *over) {
    Over everything = over_axes(builder, &x->shape, first_bits(x->shape.rank), true);
    switch (roll(&builder->dice, 6)) {
    case 0: return reduce_mean(builder, x, over);
    case 1: return reduce_min(builder, x, over);
    case 2: return reduce_max(builder, x, everything.count ? &everything : over);
    case 3: return binary(builder, "maximum($0, $1)", reduce_max(builder, x, over), number("0.5"));
    case 4: return binary(builder, "$0 - $1", reduce_max(builder, x, over), number("3.0"));
    default: break;
    }
    Value other = pick_shaped(builder, (Need){'f', false}, &x->shape);
    return reduce_max(builder, &other, over);
}

/* The numbers are exact in f32. One is negative, which no rescaling by the maximum suits. */
static Value apply_temperature(Builder *builder, Value x) {
    static const char *const temperatures[] = {"0.125", "0.75", "2.0", "3.0", "10.0", "(-0.5)"};
    Value temperature = number(ONE_OF(&builder->dice, temperatures));
    return binary(builder, chance(&builder->dice, 50) ? "$0 * $1" : "$0 / $1", x, temperature);
}

static Value subtract_somehow(Builder *builder, Value x, Value y) {
    if (chance(&builder->dice, 75)) return binary(builder, "$0 - $1", x, y);
    Value negated = unary(builder, "-$0", y);
    return chance(&builder->dice, 50) ? binary(builder, "$0 + $1", x, negated) : binary(builder, "$0 + $1", negated, x);
}

static Exponentials sum_exponentials(Builder *builder, Value x, const Over *over) {
    Dice *dice = &builder->dice;
    if (chance(dice, 15)) x = apply_temperature(builder, x);
    if (chance(dice, 20)) {
        Value mask = pick_shaped(builder, (Need){'b', true}, &x.shape);
        x = apply_pattern(builder, "where($0, $1, $2)", (Value[]){mask, x, number("(-inf)")});
    }
    Exponentials sum = {x, .is_plain = chance(dice, 50)};
    sum.reference =
        sum.is_plain || chance(dice, 40) ? reduce_max(builder, &x, over) : other_reference(builder, &x, over);
    sum.shifted = subtract_somehow(builder, x, sum.reference);
    while (!sum.is_plain && chance(dice, 40)) sum.shifted = apply_temperature(builder, sum.shifted);
    sum.powers = unary(builder, sum.is_plain || chance(dice, 70) ? "exp($0)" : "exp2($0)", sum.shifted);
    sum.total = reduce_sum(builder, &sum.powers, over);
    return sum;
}

static void spell_softmax(Builder *builder, Value x, const Over *over) {
    Exponentials sum = sum_exponentials(builder, x, over);
    bool is_logarithmic = chance(&builder->dice, 25);
    Value spelled = is_logarithmic ? binary(builder, "$0 - $1", sum.shifted, unary(builder, "log($0)", sum.total))
                                   : binary(builder, "$0 / $1", sum.powers, sum.total);
    const char *axes = spell_axes(builder, over->axes, x.shape.rank);
    if (sum.is_plain)
        call_library(builder, spelled,
                     FORMAT(builder, "%ssoftmax(%s, %s)", is_logarithmic ? "log_" : "", sum.x.name, axes));
}

static void spell_log_sum_exp(Builder *builder, Value x, const Over *over) {
    Exponentials sum = sum_exponentials(builder, x, over);
    if (chance(&builder->dice, 25)) return;
    Value spelled = binary(builder, "$0 + $1", unary(builder, "log($0)", sum.total), sum.reference);
    if (sum.is_plain) call_library(builder, spelled, spell_call(builder, "logsumexp", sum.x.name, over));
}

/* ---- Squares about the mean ---- */

static Value mean_somehow(Builder *builder, Value x, const Over *over) {
    if (chance(&builder->dice, 70)) return reduce_mean(builder, &x, over);
    Value count = literal(FORMAT(builder, "%" PRId64, over->count), TKC_I64);
    return binary(builder, "$0 / $1", reduce_sum(builder, &x, over), count);
}

static Value mean_square(Builder *builder, Value x, const Over *over) {
    return mean_somehow(builder, binary(builder, "$0 * $1", x, x), over);
}

static void spell_variance(Builder *builder, Value x, const Over *over) {
    Dice *dice = &builder->dice;
    Value mean = mean_somehow(builder, x, over);
    Value distances = chance(dice, 75) ? binary(builder, "$0 - $1", x, mean) : binary(builder, "$0 - $1", mean, x);
    Value variance = mean_square(builder, distances, over);
    if (chance(dice, 40)) builder->wanted = mean;
    if (chance(dice, 65))
        call_library(builder, variance, spell_call(builder, "var", x.name, over));
    else
        call_library(builder, unary(builder, "sqrt($0)", variance), spell_call(builder, "std", x.name, over));
}

/* One for each position along the last axis, so that they are out of step with rows of odd length. */
static Value apply_weights(Builder *builder, const char *pattern, Value x) {
    Shape shape = {1, {x.shape.extents[x.shape.rank - 1]}};
    return binary(builder, pattern, x, random_parameter(builder, 'f', &shape));
}

/* The library's norms work over the last axis only. */
static void spell_norm(Builder *builder, Value x, const Over *over) {
    static const char epsilon[] = "0.0009765625";
    Dice *dice = &builder->dice;
    bool centers = chance(dice, 65);
    Value centered = centers ? binary(builder, "$0 - $1", x, mean_somehow(builder, x, over)) : x;
    Value variance = binary(builder, "$0 + $1", mean_square(builder, centered, over), number(epsilon));
    Value normal = binary(builder, "$0 * $1", centered, unary(builder, "rsqrt($0)", variance));
    if (x.shape.rank == 0) return;
    if (over->axes == bit(x.shape.rank - 1))
        normal = call_library(builder, normal,
                              FORMAT(builder, "%s(%s, eps=%s)", centers ? "layer_norm" : "rms_norm", x.name, epsilon));
    if (chance(dice, 60)) normal = apply_weights(builder, "$0 * $1", normal);
    if (chance(dice, 30)) apply_weights(builder, "$0 + $1", normal);
}

/* ---- Steps ---- */

typedef void Spelling(Builder *builder, Value x, const Over *over);

/* Nothing has no maximum. */
static void spell_either(Builder *builder, Spelling *by_exponentials, Spelling *by_squares) {
    Value x = pick_value(builder, (Need){'f', false});
    Over over = over_axes(builder, &x.shape, random_axes(builder, x.shape.rank), true);
    (over.count > 0 && chance(&builder->dice, 50) ? by_exponentials : by_squares)(builder, x, &over);
}

void step_statistic(Builder *builder) { spell_either(builder, spell_log_sum_exp, spell_variance); }

void step_cross_entropy(Builder *builder) {
    Value x = pick_lines(builder, (Need){'f', false});
    int last = x.shape.rank - 1, ignored = chance(&builder->dice, 50) ? -100 : roll(&builder->dice, 3);
    Over over = over_axes(builder, &x.shape, bit(last), true);
    if (over.count == 0) return;
    Shape rows = x.shape;
    rows.rank--;
    Value target = random_index(builder, &rows, over.count), peak = reduce_max(builder, &x, &over);
    Value powers = unary(builder, "exp($0)", binary(builder, "$0 - $1", x, peak));
    Value logarithm = unary(builder, "log($0)", reduce_sum(builder, &powers, &over));
    Value picked = apply_take_along_axis(builder, x, apply_reshape(builder, &target, &over.shape), last);
    Value loss = binary(builder, "$0 - $1", logarithm, binary(builder, "$0 - $1", picked, peak));
    loss = apply_reshape(builder, &loss, &rows);
    Value counts = define(builder, (Value){.type = TKC_BOOL, .shape = rows},
                          FORMAT(builder, "i64(%s) != %d", target.name, ignored));
    loss = apply_pattern(builder, "where($0, $1, $2)", (Value[]){counts, loss, number("0.0")});
    call_library(builder, loss, FORMAT(builder, "cross_entropy(%s, %s, %d)", x.name, target.name, ignored));
}

void step_normalize(Builder *builder) {
    if (chance(&builder->dice, 20))
        step_statistic(builder);
    else
        spell_either(builder, spell_softmax, spell_norm);
}
