/* Radii, from the freedoms that the language's section on accuracy allows. */
#include "tests/random/generator/bounds.h"

#include <inttypes.h>

enum {
    CHEAP_ULPS = 128, /* 2^-16, in units of f32. */
    LONGEST_RUN =
        256, /* The error of a sum must not grow in step with its length, so it gets at most this many units. */
};

/* A precision is a unit in the last place, the error that underflow may add, and where overflow begins to threaten.
 * The unit of f64 is doubled, because there the reference's math functions are no better than the device's. */
const char bounds_library[] =
    "const F32 = (2.0 ** -23, 2.0 ** -144, 2.0 ** 127), CHEAP = (2.0 ** -23, 2.0 ** -125, 2.0 ** 127)\n"
    "const F64 = (2.0 ** -51, 2.0 ** -1069, 2.0 ** 1023)\n"
    "def amount(v) { return where(isfinite(v), abs(f64(v)), 0) }\n"
    "def unknown_if(c, r) { return where(c | isnan(r), inf, r) }\n"
    "def reach(v, r) { return where(r > 0, r + amount(v) * F64[0], 0) }\n"
    "def edge(v, step) { return where(step != 0, v + step, v) }\n"
    "def gap(a, b) { return where((a == b) | (isnan(a) & isnan(b)), 0, abs(f64(a) - b)) }\n"
    "def flushable(v, r) { return where((abs(v) - r < CHEAP[1]) & (abs(v) + r > 0), r + CHEAP[1], r) }\n"
    "def unrounded(v, r, p) { return unknown_if(isinf(v), r + p[0] * amount(v) + p[1]) }\n"
    "def settle(v, spread, ulps, slack, p) {\n"
    "    size = amount(v)\n"
    "    r = spread + ulps * p[0] * (size + spread) + slack + p[1]\n"
    "    return unknown_if((size + r > p[2]) & (size - r < 4 * p[2]), r)\n"
    "}\n"
    "def added(whole, r, ulps, p) {\n"
    "    error = r + ulps * p[0] * whole + p[1]\n"
    "    return unknown_if(whole + error > p[2], error)\n"
    "}\n"
    "def summed(v, r, ulps, p, axis=None, keepdims=False) {\n"
    "    return added(sum(amount(v), axis, keepdims), sum(r, axis, keepdims), ulps, p)\n"
    "}\n"
    "def running(v, r, ulps, p, axis) { return added(cumsum(amount(v), axis), cumsum(r, axis), ulps, p) }\n";

static bool is_cheap(const Builder *builder, Type type) {
    return builder->may_be_cheap && computed_type(type) == TKC_F32;
}

static const char *precision(const Builder *builder, Type type) {
    return type == TKC_F64 ? "F64" : is_cheap(builder, type) ? "CHEAP" : "F32";
}

const char *radius_of(Builder *builder, const Value *value) {
    return value->radius ? value->radius : define_bound(builder, FORMAT(builder, "f64(zeros(%s.shape))", value->name));
}

static const char *radius_as_term(Builder *builder, const Value *term) {
    if (!term->may_be_product) return term->radius;
    const char *radius = radius_of(builder, term);
    return define_bound(builder,
                        FORMAT(builder, "unrounded(%s, %s, %s)", term->name, radius, precision(builder, term->type)));
}

/* ---- Elementwise forms ---- */

/* An operand as the operation sees it. The radius may be NULL. */
typedef struct {
    const char *center, *radius;
    const char *edges[2]; /* Its bottom and its top, if it has a radius. */
} Ball;

static Ball operand_ball(Builder *builder, const Form *form, Value operand, char class, Type working) {
    if (operand.is_literal || class == 'b') return (Ball){.center = operand.name};
    const char *center = FORMAT(builder, "f64(%s(%s))", type_name(working), operand.name);
    Ball ball = {define_bound(builder, center), .radius = operand.radius};
    if (form->traits & ADDS) operand.radius = ball.radius = radius_as_term(builder, &operand);
    if (form->traits & CHEAPENS && is_cheap(builder, working)) {
        const char *radius = radius_of(builder, &operand);
        ball.radius = define_bound(builder, FORMAT(builder, "flushable(%s, %s)", ball.center, radius));
    }
    if (!ball.radius) return ball;
    const char *reach = define_bound(builder, FORMAT(builder, "reach(%s, %s)", ball.center, ball.radius));
    ball.edges[0] = define_bound(builder, FORMAT(builder, "edge(%s, -%s)", ball.center, reach));
    ball.edges[1] = define_bound(builder, FORMAT(builder, "edge(%s, %s)", ball.center, reach));
    return ball;
}

/* The form in f64, with each of the `moved` operands at the top of its ball if it is in `high`, else at the bottom. */
static const char *corner(Builder *builder, const Form *form, const Ball *balls, Mask moved, Mask high) {
    const char *names[MAX_ARITY] = {0};
    for (int i = 0; i < form_arity(form); i++) names[i] = balls[i].center;
    FOR_EACH_BIT (i, moved) names[i] = balls[i].edges[has_bit(high, i)];
    return substitute(builder, form->pattern, names);
}

/* The corners show how far the result can move only if nothing worse lies between them. */
static const char *hazard(Builder *builder, const Form *form, const Ball *ball, int position) {
    if (form->traits & WAVES) return FORMAT(builder, "%s > 0.125", ball->radius);
    if (form->traits & DIVIDES && position == 1)
        return FORMAT(builder, "(2 * %s > abs(%s)) | isinf(%s)", ball->radius, ball->center, ball->radius);
    return FORMAT(builder, "isinf(%s)", ball->radius);
}

static const char *find_spread(Builder *builder, const Form *form, const Ball *balls, Mask moved, const char *center) {
    const char *spread = "0";
    for (Mask high = 0; moved && high <= moved; high++)
        if (is_subset(high, moved))
            spread =
                FORMAT(builder, "maximum(gap(%s, %s), %s)", corner(builder, form, balls, moved, high), center, spread);
    FOR_EACH_BIT (i, moved) spread = FORMAT(builder, "unknown_if(%s, %s)", hazard(builder, form, &balls[i], i), spread);
    return spread;
}

static const char *own_ulps(Builder *builder, const Form *form, const Ball *balls, Type working) {
    int ulps = form->ulps;
    if (form->traits & CHEAPENS && is_cheap(builder, working))
        ulps += form->traits & COMPOSITE ? 3 * CHEAP_ULPS : CHEAP_ULPS;
    /* A rescaled sum of exponentials rounds each exponent differently. */
    if (form->traits & RESCALES) return FORMAT(builder, "%d + minimum(amount(%s), 1024)", ulps, balls[0].center);
    return FORMAT(builder, "%d", ulps);
}

/* An absolute error. A composite may multiply one by its operand. */
static const char *own_slack(Builder *builder, const Form *form, const Ball *balls, Type working) {
    bool has_cheap_erf = form->traits & USES_ERF && is_cheap(builder, working);
    const char *slack = has_cheap_erf ? "2.0 ** -20" : FORMAT(builder, "%s[1]", precision(builder, working));
    return form->traits & COMPOSITE ? FORMAT(builder, "%s * (1 + amount(%s))", slack, balls[0].center) : slack;
}

static bool is_exact(const Builder *builder, const Form *form, const Value *operands, Type working) {
    for (int i = 0; i < form_arity(form); i++)
        if (operands[i].radius || (form->traits & ADDS && operands[i].may_be_product)) return false;
    return !(form->traits & ERRS) && !(form->traits & CHEAPENS && is_cheap(builder, working));
}

const char *bound_form(Builder *builder, const Form *form, const Value *operands, Type working, Type result) {
    if (!is_float(result) || is_exact(builder, form, operands, working)) return NULL;
    Ball balls[MAX_ARITY] = {0};
    Mask moved = 0;
    for (int i = 0; i < form_arity(form); i++) {
        balls[i] = operand_ball(builder, form, operands[i], form->classes[i], working);
        if (balls[i].radius) moved |= bit(i);
    }
    const char *center = define_bound(builder, corner(builder, form, balls, 0, 0));
    return define_bound(builder, FORMAT(builder, "settle(%s, %s, %s, %s, %s)", center,
                                        find_spread(builder, form, balls, moved, center),
                                        own_ulps(builder, form, balls, working),
                                        own_slack(builder, form, balls, working), precision(builder, result)));
}

/* ---- Reductions ---- */

static const char *radius_of_terms(Builder *builder, const Value *terms) {
    const char *radius = radius_as_term(builder, terms);
    return radius ? radius : radius_of(builder, terms);
}

static const char *bound_terms(Builder *builder, const char *function, const Value *terms, const char *arguments,
                               int64_t ulps) {
    const char *radius = radius_of_terms(builder, terms);
    return define_bound(builder, FORMAT(builder, "%s(%s, %s, %" PRId64 ", %s%s)", function, terms->name, radius, ulps,
                                        precision(builder, terms->type), arguments));
}

/* A few units more than its length leave room for rescaling partial sums. */
static int64_t sum_ulps(int64_t count) { return smaller(count + 8, LONGEST_RUN); }

const char *bound_sum(Builder *builder, const Value *terms, const char *arguments, int64_t count) {
    return bound_terms(builder, "summed", terms, arguments, sum_ulps(count));
}

const char *bound_running_sum(Builder *builder, const Value *terms, const char *arguments, int64_t count) {
    return bound_terms(builder, "running", terms, arguments, sum_ulps(count));
}

static const char *scatter_bound(Builder *builder, const char *pattern, const char *into, const char *updates) {
    return define_bound(builder, substitute(builder, pattern, (const char *[]){into, updates}));
}

/* An element's updates may come one at a time, so each of them may cost it a unit. */
const char *bound_scatter_add(Builder *builder, const char *pattern, const Value *x, const Value *values, Type type) {
    const char *old = radius_of_terms(builder, x), *new = radius_of_terms(builder, values);
    const char *moved = scatter_bound(builder, pattern, old, new);
    const char *counts = scatter_bound(builder, pattern, FORMAT(builder, "zeros(%s.shape)", x->name), "1");
    const char *whole = scatter_bound(builder, pattern, FORMAT(builder, "amount(%s)", x->name),
                                      FORMAT(builder, "amount(%s)", values->name));
    return define_bound(builder,
                        FORMAT(builder, "added(%s, %s, %s, %s)", whole, moved, counts, precision(builder, type)));
}

const char *bound_mean(Builder *builder, const Value *terms, const char *arguments, int64_t count) {
    const char *sum = bound_terms(builder, "summed", terms, arguments,
                                  sum_ulps(count) + (is_cheap(builder, terms->type) ? CHEAP_ULPS : 1));
    return define_bound(
        builder, FORMAT(builder, "%s / %" PRId64 " + %s[1]", sum, larger(count, 1), precision(builder, terms->type)));
}

const char *bound_product(Builder *builder, const char *product, Type type, int64_t count) {
    return define_bound(builder,
                        FORMAT(builder, "settle(%s, 0, %" PRId64 ", 0, %s)", product, count, precision(builder, type)));
}

/* From exact operands, the units of a logarithm, a root, a sine and their product add up. */
const char *bound_normal(Builder *builder, const char *call) {
    return bound_product(builder, call, TKC_F32, 2 + 1 + 3 + 1 + (is_cheap(builder, TKC_F32) ? 3 * CHEAP_ULPS : 0));
}

const char *bound_like(Builder *builder, const char *call, const Value *spelled) {
    /* Where the plain spelling gives NaN for infinite operands and the library does better, it is no guide. */
    return define_bound(
        builder, FORMAT(builder, "unknown_if(isnan(%s) & ~isnan(%s), 2 * %s)", spelled->name, call, spelled->radius));
}
