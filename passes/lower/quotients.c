/* Exact quotients of a vector's lanes by one divisor, from its reciprocal.
 *
 * With r = 1 / d and q = x * r, both rounded to nearest, q - (q * d - x) * r in two fmas is x / d rounded to nearest,
 * so long as nothing overflows or underflows (Brisebarre, Muller and Raina, 2004). That and its check take about half
 * the instructions of the GPU's own division, which is kept for a vector with a lane out of range. */
#include <float.h>
#include <math.h>

#include "passes/lower/lowering.h"

enum { FEWEST_LANES = 4 }; /* Fewer would not repay the reciprocal. */

#define LEAST_SAFE 0x1p-100 /* What is left over from a dividend this large cannot underflow. */

typedef struct {
    ValueId value, reciprocal;
    ValueId least; /* Any quotient above this is right. An overflow leaves a NaN, which is not above it. */
    ValueId zero;  /* A NaN instead, if the quotient of a zero might be wrong. */
} Divisor;

static ValueId emit_fma(Builder *builder, ValueId a, ValueId b, ValueId c) {
    return emit_apply(builder, OP_FMA, TKC_F32, (ValueId[]){a, b, c});
}

/* A subnormal reciprocal has too few bits, and a negative one would lose the sign of a zero. */
static Divisor prepare_divisor(Builder *builder, ValueId value) {
    ValueId one = REAL(1), smallest = REAL(FLT_MIN);
    ValueId reciprocal = named(builder, "reciprocal", BINARY(DIVIDE, one, value));
    ValueId size = UNARY(ABS, reciprocal);
    ValueId bound = BINARY(MULTIPLY, BINARY(MAXIMUM_NUMBER, size, one), REAL(LEAST_SAFE));
    ValueId is_normal = BINARY(LESS_EQUAL, smallest, size);
    ValueId least = named(builder, "least_safe", WHERE(is_normal, bound, REAL(INFINITY)));
    ValueId is_positive = BINARY(LESS_EQUAL, smallest, reciprocal);
    ValueId is_finite = BINARY(LESS_EQUAL, reciprocal, REAL(FLT_MAX));
    ValueId zero = WHERE(BINARY(AND, is_positive, is_finite), REAL(0), REAL(NAN));
    return (Divisor){value, reciprocal, least, named(builder, "safe_zero", zero)};
}

static ValueId multiply_and_correct(Builder *builder, ValueId dividend, Divisor divisor) {
    ValueId guess = named(builder, "guess", BINARY(MULTIPLY, dividend, divisor.reciprocal));
    ValueId excess = emit_fma(builder, guess, divisor.value, UNARY(NEGATE, dividend));
    return named(builder, "corrected", emit_fma(builder, UNARY(NEGATE, excess), divisor.reciprocal, guess));
}

static ValueId emit_is_right(Builder *builder, ValueId dividend, Divisor divisor, ValueId quotient) {
    ValueId is_large = BINARY(LESS, divisor.least, UNARY(ABS, quotient));
    return BINARY(OR, is_large, BINARY(EQUAL, dividend, divisor.zero));
}

/* Whether it is computed for each element of some narrow tensor. Wider data leaves time for the GPU's own division,
 * which is easier to read. */
static bool keeps_pace_with_narrow_data(const Lowering *lowering, TermId id, int axis) {
    for (TermId other = 0; other < id; other++) {
        const Term *load = group_term(lowering->group, other);
        if (load->kind == TERM_LOAD && has_bit(load->axes, axis) && type_size(load->type) < 4 &&
            is_subset(lowering->terms[other].varies, lowering->terms[id].varies))
            return true;
    }
    return false;
}

bool shares_divisor(const Lowering *lowering, TermId id) {
    const Term *term = group_term(lowering->group, id);
    const Dimension *fastest = dimension_at(lowering, lowering->schedule->fastest);
    if (term->kind != TERM_APPLY || term->op != OP_DIVIDE || term->type != TKC_F32) return false;
    if (!fastest->axis_count || fastest->factors[LEVEL_VECTOR] < FEWEST_LANES) return false;
    int axis = fastest->axes[fastest->axis_count - 1];
    return has_bit(term->axes, axis) && !has_bit(group_term(lowering->group, term->operands[1])->axes, axis) &&
           keeps_pace_with_narrow_data(lowering, id, axis);
}

bool try_dividing_together(Lowering *lowering, TermId id, int first, int end) {
    Builder *builder = lowering->builder;
    const Term *term = group_term(lowering->group, id);
    ValueId shared = *term_value(lowering, term->operands[1], first);
    if (end - first < FEWEST_LANES) return false;
    for (int slot = first; slot < end; slot++)
        if (*term_value(lowering, term->operands[1], slot) != shared) return false;
    builder->span = lowering->terms[id].span;
    Divisor divisor = prepare_divisor(builder, shared);
    ValueId *cells = NEW(builder->arena, ValueId, end - first);
    ValueId is_safe = named(builder, "is_safe", emit_like(builder, DO_VARIABLE, ALWAYS, 0));
    for (int slot = first; slot < end; slot++) {
        ValueId dividend = *term_value(lowering, term->operands[0], slot);
        ValueId quotient = multiply_and_correct(builder, dividend, divisor);
        ValueId is_right = emit_is_right(builder, dividend, divisor, quotient);
        emit_write(builder, is_safe, BINARY(AND, emit_like(builder, DO_READ, is_safe, 0), is_right));
        cells[slot - first] = named(builder, "quotient", emit_like(builder, DO_VARIABLE, quotient, 0));
    }
    emit_if(builder, UNARY(NOT, emit_like(builder, DO_READ, is_safe, 0)));
    for (int slot = first; slot < end; slot++)
        emit_write(builder, cells[slot - first],
                   BINARY(DIVIDE, *term_value(lowering, term->operands[0], slot), shared));
    emit_end(builder);
    for (int slot = first; slot < end; slot++)
        *term_value(lowering, id, slot) =
            named(builder, term->origin.name, emit_like(builder, DO_READ, cells[slot - first], 0));
    return true;
}
