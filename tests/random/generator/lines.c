/* Scans and sorts. */
#include "tests/random/generator/lines.h"

#include <inttypes.h>

#include "tests/random/generator/bounds.h"
#include "tests/random/generator/indexing.h"
#include "tests/random/generator/reductions.h"
#include "tests/random/generator/views.h"

typedef struct {
    int axis;
    int64_t length;
    const char *argument; /* With its comma. */
} Along;

static Along random_line(Builder *builder, const Value *x) {
    int axis = lowest_bit(random_axes(builder, x->shape.rank));
    return (Along){axis, x->shape.extents[axis],
                   FORMAT(builder, ", axis=%d", spell_axis(&builder->dice, axis, x->shape.rank))};
}

static const char *spell_along(Builder *builder, const char *function, const char *operand, Along along) {
    return FORMAT(builder, "%s(%s%s)", function, operand, along.argument);
}

/* ---- Scans ---- */

static Value scanned(const Value *x) {
    Type type = is_float(x->type) ? computed_type(x->type) : TKC_I64;
    return (Value){.type = type, .shape = x->shape, .may_be_product = x->may_be_product};
}

Value scan_sum(Builder *builder, Value x) {
    Along along = random_line(builder, &x);
    Value sums = scanned(&x);
    if (is_float(x.type)) sums.radius = bound_running_sum(builder, &x, along.argument, along.length);
    return define(builder, sums, spell_along(builder, "cumsum", x.name, along));
}

static Value scan_whole_sum(Builder *builder, Value x) {
    if (!is_float(x.type) || x.radius) return scan_sum(builder, x);
    return define(builder, scanned(&x),
                  spell_along(builder, "cumsum", spell_whole(builder, &x), random_line(builder, &x)));
}

static Value scan_product(Builder *builder, Value x) {
    if (x.radius) return scan_sum(builder, x);
    Along along = random_line(builder, &x);
    const char *expression = spell_along(builder, "cumprod", spell_factors(builder, &x, along.length), along);
    Value products = scanned(&x);
    products.may_be_product = is_float(x.type);
    if (is_float(x.type)) products.radius = bound_product(builder, expression, products.type, along.length);
    return define(builder, products, expression);
}

Value scan_extreme(Builder *builder, Value x) {
    Along along = random_line(builder, &x);
    x.type = computed_type(x.type);
    if (x.radius) x.radius = define_bound(builder, spell_along(builder, "cummax", x.radius, along));
    return define(builder, x, spell_along(builder, chance(&builder->dice, 50) ? "cummax" : "cummin", x.name, along));
}

void step_scan(Builder *builder) {
    static Value (*const scans[])(Builder *, Value) = {scan_sum,     scan_sum,     scan_whole_sum, scan_whole_sum,
                                                       scan_product, scan_extreme, scan_extreme};
    Value x = pick_lines(builder, (Need){'a', false});
    Value first = ONE_OF(&builder->dice, scans)(builder, x);
    if (chance(&builder->dice, 85)) return;
    builder->wanted = first;
    ONE_OF(&builder->dice, scans)(builder, x);
}

/* ---- Sorts ---- */

/* No value in a sorted line moves further than the furthest that any of its elements does. */
static Value sorted(Builder *builder, const Value *x, Along along, int64_t count) {
    Value values = {.type = computed_type(x->type), .shape = x->shape, .may_be_product = x->may_be_product};
    values.shape.extents[along.axis] = count;
    if (x->radius && along.length > 0)
        values.radius = define_bound(builder, FORMAT(builder, "broadcast_to(max(%s%s, keepdims=True), %s)", x->radius,
                                                     along.argument, shape_text(builder->arena, &values.shape)));
    return values;
}

/* Positions jump, so only exact values have them. They often lead back into a tensor of the operand's shape. */
static void find_positions(Builder *builder, const Value *x, Value values, Along along, const char *expression) {
    if (x->radius) return;
    if (values.name) builder->wanted = values;
    Value positions = define(builder, (Value){.type = TKC_I64, .shape = values.shape}, expression);
    if (chance(&builder->dice, 25))
        apply_take_along_axis(builder, pick_shaped(builder, (Need){'a', false}, &x->shape), positions, along.axis);
}

static Value sort_line(Builder *builder, Value x, bool wants_values, bool wants_positions) {
    Along along = random_line(builder, &x);
    const char *call =
        FORMAT(builder, "sort(%s%s%s)", x.name, along.argument, chance(&builder->dice, 50) ? ", descending=True" : "");
    Value values = sorted(builder, &x, along, along.length);
    if (wants_values || x.radius) values = define(builder, values, call);
    if (wants_positions) find_positions(builder, &x, values, along, FORMAT(builder, "arg%s", call));
    return values;
}

static Value pick_from_line(Builder *builder, Value x, bool wants_values, bool wants_positions) {
    static const int64_t counts[] = {1, 1, 2, 2, 3, 4, 5, 8, 8, 16, 17, 50, 128, 129, 1000};
    Dice *dice = &builder->dice;
    Along along = random_line(builder, &x);
    int64_t count = chance(dice, 2) ? 0 : ONE_OF(dice, counts);
    if (count > along.length) count = along.length - roll(dice, along.length / 2 + 1);
    const char *call = FORMAT(builder, "topk(%s, %" PRId64 "%s)", x.name, count, along.argument);
    Value values = sorted(builder, &x, along, count);
    if (wants_values || x.radius) values = define(builder, values, FORMAT(builder, "%s[0]", call));
    if (wants_positions) find_positions(builder, &x, values, along, FORMAT(builder, "%s[1]", call));
    return values;
}

Value sort_values(Builder *builder, Value x) { return sort_line(builder, x, true, false); }
Value pick_best(Builder *builder, Value x) { return pick_from_line(builder, x, true, false); }

static void order_by(Builder *builder, Value (*order)(Builder *, Value, bool, bool)) {
    Value x = pick_lines(builder, (Need){'a', chance(&builder->dice, 50)});
    int wanted = 1 + roll(&builder->dice, 3);
    order(builder, x, wanted & 1, wanted & 2);
}

void step_sort(Builder *builder) { order_by(builder, sort_line); }
void step_pick_best(Builder *builder) { order_by(builder, pick_from_line); }
