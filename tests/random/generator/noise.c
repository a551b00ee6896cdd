/* Random numbers, which depend on nothing but their seed, their stream and their position. */
#include "tests/random/generator/noise.h"

#include "tests/random/generator/bounds.h"
#include "tests/random/generator/operands.h"

static const char *random_keys(Builder *builder) {
    static const char *const constants[] = {"0", "42, 7", "-1, stream=3", "0x123456789abcdef"};
    if (chance(&builder->dice, 50)) return ONE_OF(&builder->dice, constants);
    Value seed = typed_parameter(builder, TKC_I64, &(Shape){0});
    if (chance(&builder->dice, 60)) return seed.name;
    return FORMAT(builder, "%s, %s", seed.name, typed_parameter(builder, TKC_I32, &(Shape){0}).name);
}

/* Each chance is exact in f32, and so is what it leaves of 1. */
static void drop_out(Builder *builder, Value x, const char *keys) {
    static const char *const chances[] = {"0.0", "0.125", "0.25", "0.5"};
    Form form = {FORMAT(builder, "dropout($0, %s, %s)", ONE_OF(&builder->dice, chances), keys), "f", GIVES_FLOAT,
                 SMOOTH | MULTIPLIES | CHEAPENS, 1};
    apply_form(builder, &form, &x);
}

static Value draw(Builder *builder, const Shape *shape, const char *keys) {
    bool is_normal = chance(&builder->dice, 40);
    const char *call =
        FORMAT(builder, "%s(%s, %s)", is_normal ? "normal" : "uniform", shape_text(builder->arena, shape), keys);
    return define(builder,
                  (Value){.type = TKC_F32,
                          .shape = *shape,
                          .radius = is_normal ? bound_normal(builder, call) : NULL,
                          .may_be_product = is_normal},
                  call);
}

void step_noise(Builder *builder) {
    Dice *dice = &builder->dice;
    Value x = pick_value(builder, (Need){'f', false});
    const char *keys = random_keys(builder);
    if (chance(dice, 40)) {
        drop_out(builder, x, keys);
        return;
    }
    Value noise = draw(builder, &x.shape, keys);
    if (chance(dice, 60)) binary(builder, "$0 + $1", x, noise);
}
