/* Choosing operands, and the elementwise steps. */
#include "tests/random/generator/operands.h"

#include <inttypes.h>

/* The first forms of the table are the ones that real graphs are full of. */
enum { COMMON_FORMS = 8, LONGEST_TABLE = 9 };

static bool has_class(Type type, char class) { return class == 'a' || is_of_class(type, class); }

static Type random_type(Dice *dice, char class) {
    for (;;) {
        Type type = chance(dice, 35) ? TKC_F32 : chance(dice, 20) ? TKC_BF16 : (Type)roll(dice, TYPE_COUNT);
        if (has_class(type, class)) return type;
    }
}

bool may_convert_to(const Builder *builder, Type type) {
    return builder->may_narrow || !is_float(type) || !is_narrow(type);
}

Type random_target_type(Builder *builder, char class) {
    for (;;) {
        Type type = random_type(&builder->dice, class);
        if (may_convert_to(builder, type)) return type;
    }
}

/* ---- New values ---- */

Value typed_parameter(Builder *builder, Type type, const Shape *shape) {
    static const Data kinds[] = {DATA_PLAIN,   DATA_PLAIN, DATA_PLAIN,     DATA_PLAIN,     DATA_PLAIN,     DATA_PLAIN,
                                 DATA_TIED,    DATA_TIED,  DATA_SPRINKLED, DATA_SPRINKLED, DATA_SPRINKLED, DATA_WILD,
                                 DATA_SPECIAL, DATA_FAR,   DATA_RISING,    DATA_STEEP,     DATA_MASKED};
    Dice *dice = &builder->dice;
    Tensor tensor = lay_out(builder, type, shape, false);
    tensor.is_scalar = shape->rank == 0 && chance(dice, 70);
    return add_parameter(builder, tensor, ONE_OF(dice, kinds));
}

Value random_parameter(Builder *builder, char class, const Shape *shape) {
    return typed_parameter(builder, random_type(&builder->dice, class), shape);
}

Value literal(const char *text, Type type) { return (Value){.name = text, .type = type, .is_literal = true}; }

/* Every float here is exact in f32, so that it means the same in the graph of bounds. */
static Value random_literal(Dice *dice, char class, Type beside) {
    static const char *const integers[] = {"0", "1", "2", "3", "7", "8", "32", "100", "(-1)", "(-5)"};
    static const char *const floats[] = {"0.0",   "(-0.0)", "1.0", "(-1.0)", "0.5",   "2.0",
                                         "0.375", "(-2.5)", "3.0", "inf",    "(-inf)"};
    if (class != 'i' && chance(dice, is_float(beside) ? 70 : 15)) return literal(ONE_OF(dice, floats), TKC_F32);
    return literal(integers[roll(dice, COUNT_OF(integers) - (beside == TKC_U32 ? 2 : 0))], TKC_I64);
}

/* An extent of the first parameter, which kernels take as an argument. */
static Value random_size(Builder *builder) {
    int rank = builder->values.items[0].shape.rank;
    return literal(rank ? FORMAT(builder, "p0.shape[%d]", roll(&builder->dice, rank)) : "1", TKC_I64);
}

static const char *random_table(Builder *builder, int64_t count, bool of_floats) {
    Text text = {.arena = builder->arena};
    for (int64_t i = 0; i < count; i++)
        text_print(&text, "%s%d%s", i ? ", " : "", roll(&builder->dice, 19) - 9, of_floats ? ".25" : "");
    return FORMAT(builder, "[%s]", text_string(&text));
}

static Value make_tensor(Builder *builder, const Shape *shape) {
    static const char *const fillers[] = {"zeros($0)", "ones($0)", "full($0, -1.5)"};
    Dice *dice = &builder->dice;
    const char *extents = shape_text(builder->arena, shape), *elements;
    int64_t count = shape_size(shape);
    Value value = {.type = TKC_F32, .shape = *shape};
    if (chance(dice, 25)) return define(builder, value, substitute(builder, ONE_OF(dice, fillers), &extents));
    value.type = TKC_I64;
    if (count > 0 && count <= LONGEST_TABLE && chance(dice, 60)) {
        if (chance(dice, 50)) value.type = TKC_F32;
        elements = random_table(builder, count, is_float(value.type));
    } else {
        static const int64_t starts[] = {0, 0, 0, -5, 17, INT32_MAX - 3}, steps[] = {1, 1, 1, -1, 3, 1 << 20};
        int64_t start = ONE_OF(dice, starts), step = ONE_OF(dice, steps);
        elements = FORMAT(builder, "arange(%" PRId64 ", %" PRId64 ", %" PRId64 ")", start, start + count * step, step);
    }
    return define(builder, value, FORMAT(builder, "reshape(%s, %s)", elements, extents));
}

/* ---- Old values ---- */

/* Only an exact value can be made into any class. */
static bool will_do(const Value *value, Need need) {
    return !value->radius || (!need.is_exact && has_class(value->type, need.class));
}

static Value conform(Builder *builder, Value value, char class) {
    if (has_class(value.type, class)) return value;
    if (class == 'b') return apply_pattern(builder, "$0 > $1", (Value[]){value, literal("0", TKC_I64)});
    return apply_cast(builder, random_target_type(builder, class), &value);
}

Value pick_value(Builder *builder, Need need) {
    for (;;) {
        for (int i = builder->values.count - 1; i >= 0; i--) {
            Value value = builder->values.items[i];
            if (will_do(&value, need) && chance(&builder->dice, has_class(value.type, need.class) ? 70 : 40))
                return conform(builder, value, need.class);
        }
    }
}

Value pick_lines(Builder *builder, Need need) {
    Value value = pick_value(builder, need);
    if (value.shape.rank > 0) return value;
    if (value.radius) value.radius = define_bound(builder, FORMAT(builder, "%s[None]", value.radius));
    value.shape = (Shape){1, {1}};
    return define(builder, value, FORMAT(builder, "%s[None]", value.name));
}

static Value new_value(Builder *builder, char class, const Shape *shape) {
    return chance(&builder->dice, 80) ? random_parameter(builder, class, shape)
                                      : conform(builder, make_tensor(builder, shape), class);
}

Shape thinned(Dice *dice, const Shape *shape) {
    int dropped = roll(dice, shape->rank + 1);
    Shape thin = {.rank = shape->rank - dropped};
    for (int axis = 0; axis < thin.rank; axis++)
        thin.extents[axis] = chance(dice, 30) ? 1 : shape->extents[dropped + axis];
    return thin;
}

Value pick_partner(Builder *builder, Need need, const Shape *shape) {
    for (int attempt = 0; attempt < 2; attempt++) {
        Value value = builder->values.items[roll(&builder->dice, builder->values.count)];
        Shape both;
        bool fits =
            broadcast_shapes(shape, &value.shape, &both) && bulk(&both) <= larger(bulk(shape), builder->most_elements);
        if (fits && will_do(&value, need) && chance(&builder->dice, 60)) return conform(builder, value, need.class);
    }
    Shape own = chance(&builder->dice, 40) ? *shape : thinned(&builder->dice, shape);
    return new_value(builder, need.class, &own);
}

Value pick_shaped(Builder *builder, Need need, const Shape *shape) {
    for (int i = builder->values.count - 1; i >= 0; i--) {
        Value value = builder->values.items[i];
        if (shape_equal(&value.shape, shape) && will_do(&value, need) && chance(&builder->dice, 60))
            return conform(builder, value, need.class);
    }
    return new_value(builder, need.class, shape);
}

/* ---- Operands that suit any order ---- */

const char *spell_whole(Builder *builder, const Value *x) {
    return FORMAT(builder, "round(clamp(%s, -3, 3))", x->name);
}

const char *spell_factors(Builder *builder, const Value *x, int64_t count) {
    if (!is_float(x->type)) return is_integer(x->type) && count > 8 ? FORMAT(builder, "%s | 1", x->name) : x->name;
    return FORMAT(builder, "clamp(%s, 1 - 1 / %" PRId64 ", 1 + 1 / %" PRId64 ")", x->name, count + 2, count + 2);
}

/* ---- Steps ---- */

void step_elementwise(Builder *builder) {
    Dice *dice = &builder->dice;
    const Form *form = &forms[roll(dice, chance(dice, 45) ? COMMON_FORMS : form_count)];
    Value operands[MAX_ARITY] = {0};
    Shape shape = {0};
    for (int i = 0; i < form_arity(form); i++) {
        Need need = {form->classes[i], !(form->traits & SMOOTH)};
        bool may_be_literal = i > 0 && i == form_arity(form) - 1 && need.class != 'b' && !strstr(form->pattern, "==");
        if (may_be_literal && chance(dice, 25))
            operands[i] = random_literal(dice, need.class, operands[i - 1].type);
        else if (may_be_literal && chance(dice, 10))
            operands[i] = random_size(builder);
        else
            operands[i] = i == 0 ? pick_value(builder, need) : pick_partner(builder, need, &shape);
        broadcast_shapes(&shape, &operands[i].shape, &shape);
    }
    apply_form(builder, form, operands);
}

void step_convert(Builder *builder) {
    Value value = pick_value(builder, (Need){'a', false});
    Type type = random_target_type(builder, value.radius ? 'f' : 'a');
    bool may_bitcast = !value.radius && value.type != TKC_BOOL && type != TKC_BOOL &&
                       type_size(type) == type_size(value.type) && may_convert_to(builder, value.type);
    (may_bitcast && chance(&builder->dice, 60) ? apply_bitcast : apply_cast)(builder, type, &value);
}
