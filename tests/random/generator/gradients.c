/* Gradients that only move and add the elements of `dy`. Those are small whole numbers, so the result is exact. */
#include "tests/random/generator/gradients.h"

#include "tests/random/generator/indexing.h"
#include "tests/random/generator/lines.h"

void step_gradient(Builder *builder) {
    static Value (*const movers[])(Builder *, Value) = {gather_somehow, gather_somehow, scatter_into, scatter_add_into,
                                                        scan_sum,       scan_extreme,   sort_values,  pick_best};
    Value x = pick_lines(builder, (Need){'f', true});

    /* No earlier value depends on a new one, so the mover is the only way from it. */
    x = define(builder, x, FORMAT(builder, "stop_gradient(%s)", x.name));
    Value y = ONE_OF(&builder->dice, movers)(builder, x);
    Value dy = add_parameter(builder, lay_out(builder, TKC_F32, &y.shape, false), DATA_TIED);
    define(builder, (Value){.type = computed_type(x.type), .shape = x.shape},
           FORMAT(builder, "grad(%s, %s, %s)", y.name, x.name, dy.name));
}
