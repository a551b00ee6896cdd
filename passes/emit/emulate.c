/* Emulation: write what an older GPU lacks in instructions that it has.
 * Needs the kernels. Leaves only what the target can run, with the same results bit for bit, NaNs' payloads apart. */
#include <math.h>

#include "passes/emit/builder.h"
#include "passes/passes.h"

enum { F32_FRACTION_BITS = 23, F32_BIAS = 127, F32_INFINITY = 0x7f800000 };

#define BITS(value) emit_integer(builder, TKC_U32, (int64_t)(value))

/* ---- Narrow floats, by way of their bits ---- */

static Type carrier_of(Type type) { return type_size(type) == 1 ? TKC_U8 : TKC_I16; }

static ValueId bits_of_narrow(Builder *builder, ValueId value) {
    ValueId carried = emit_bitcast(builder, carrier_of(type_of(builder, value)), value);
    return emit_cast(builder, TKC_U32, emit_cast(builder, TKC_I32, carried));
}

static ValueId narrow_of_bits(Builder *builder, Type type, ValueId bits) {
    return emit_bitcast(builder, type, emit_cast(builder, carrier_of(type), emit_cast(builder, TKC_I32, bits)));
}

/* Adding just under half a unit, and one more if the last bit kept is odd, rounds ties to even. */
static ValueId drop_bits(Builder *builder, ValueId bits, int count) {
    ValueId is_odd = BINARY(AND, BINARY(SHIFT_RIGHT, bits, BITS(count)), BITS(1));
    ValueId nudged = BINARY(ADD, bits, BITS((1 << (count - 1)) - 1));
    return BINARY(SHIFT_RIGHT, BINARY(ADD, nudged, is_odd), BITS(count));
}

static ValueId nan_or(Builder *builder, Type type, ValueId value, ValueId bits) {
    ValueId is_nan = BINARY(NOT_EQUAL, value, value);
    return narrow_of_bits(builder, type, WHERE(is_nan, BITS(float_formats[type].nan), bits));
}

/* A bf16 is the top half of an f32. */
static ValueId round_to_bf16(Builder *builder, ValueId value) {
    return nan_or(builder, TKC_BF16, value, drop_bits(builder, emit_bitcast(builder, TKC_U32, value), 16));
}

static ValueId widen_bf16(Builder *builder, ValueId value) {
    ValueId bits = bits_of_narrow(builder, value);
    return emit_bitcast(builder, TKC_F32, BINARY(SHIFT_LEFT, bits, BITS(16)));
}

/* Adding a number whose last place is the format's least step rounds to a subnormal, and leaves it in the low bits. */
static ValueId round_to_subnormal(Builder *builder, const FloatFormat *format, ValueId size) {
    double lever = ldexp(1, F32_FRACTION_BITS + 1 - format->bias - format->fraction_bits);
    ValueId sum = emit_bitcast(builder, TKC_U32, BINARY(ADD, size, REAL(lever)));
    return BINARY(SUBTRACT, sum, BITS(scalar_from_double(TKC_F32, lever)));
}

static ValueId round_to_fp8(Builder *builder, Type type, ValueId value) {
    const FloatFormat *format = &float_formats[type];
    ValueId absolute = UNARY(ABS, value);
    ValueId size = BINARY(MINIMUM_NUMBER, absolute, REAL(scalar_to_double(type, format->largest)));
    ValueId rounded =
        drop_bits(builder, emit_bitcast(builder, TKC_U32, size), F32_FRACTION_BITS - format->fraction_bits);
    ValueId normal = BINARY(SUBTRACT, rounded, BITS((F32_BIAS - format->bias) << format->fraction_bits));
    ValueId subnormal = round_to_subnormal(builder, format, size);
    ValueId is_subnormal = BINARY(LESS, size, REAL(ldexp(1, 1 - format->bias)));
    ValueId unsigned_bits = WHERE(is_subnormal, subnormal, normal);
    ValueId bits = emit_bitcast(builder, TKC_U32, value);
    ValueId top_byte = BINARY(SHIFT_RIGHT, bits, BITS(24));
    return nan_or(builder, type, value, BINARY(OR, unsigned_bits, BINARY(AND, top_byte, BITS(0x80))));
}

/* With the fractions lined up, a product corrects the bias, for subnormal numbers too. */
static ValueId widen_fp8(Builder *builder, ValueId value) {
    const FloatFormat *format = &float_formats[type_of(builder, value)];
    ValueId bits = bits_of_narrow(builder, value);
    ValueId size = BINARY(AND, bits, BITS(0x7f));
    ValueId lined_up = BINARY(SHIFT_LEFT, size, BITS(F32_FRACTION_BITS - format->fraction_bits));
    ValueId tiny = emit_bitcast(builder, TKC_F32, lined_up);
    ValueId finite = BINARY(MULTIPLY, tiny, REAL(ldexp(1, F32_BIAS - format->bias)));
    ValueId special = emit_bitcast(builder, TKC_F32, BINARY(OR, lined_up, BITS(F32_INFINITY)));
    ValueId is_finite = BINARY(LESS_EQUAL, size, BITS(format->largest));
    ValueId absolute = WHERE(is_finite, finite, special);
    return BINARY(COPYSIGN, absolute, emit_bitcast(builder, TKC_F32, BINARY(SHIFT_LEFT, bits, BITS(24))));
}

/* ---- The replacements. Each gives NONE for an instruction that is not its business. ---- */

static bool is_cast(const Instruction *it) { return it->kind == DO_APPLY && it->op == OP_CAST; }
static bool is_fp8(Type type) { return is_float(type) && type_size(type) == 1; }

static ValueId cast_bf16(Builder *builder, const Instruction *it) {
    if (!is_cast(it)) return NONE;
    if (it->type == TKC_BF16) return round_to_bf16(builder, it->operands[0]);
    return type_of(builder, it->operands[0]) == TKC_BF16 ? widen_bf16(builder, it->operands[0]) : NONE;
}

static ValueId cast_fp8(Builder *builder, const Instruction *it) {
    if (!is_cast(it)) return NONE;
    if (is_fp8(it->type)) return round_to_fp8(builder, it->type, it->operands[0]);
    return is_fp8(type_of(builder, it->operands[0])) ? widen_fp8(builder, it->operands[0]) : NONE;
}

static ValueId extreme_with_nan(Builder *builder, const Instruction *it) {
    if (it->kind != DO_APPLY || it->type != TKC_F32 || (it->op != OP_MINIMUM && it->op != OP_MAXIMUM)) return NONE;
    ValueId a = it->operands[0];
    ValueId b = it->operands[1];
    ValueId number = it->op == OP_MINIMUM ? BINARY(MINIMUM_NUMBER, a, b) : BINARY(MAXIMUM_NUMBER, a, b);
    ValueId a_is_nan = BINARY(NOT_EQUAL, a, a);
    ValueId has_nan = BINARY(OR, a_is_nan, BINARY(NOT_EQUAL, b, b));
    return WHERE(has_nan, REAL(NAN), number);
}

/* One lane at a time. */
static ValueId pack_by(Builder *builder, const Instruction *it, ValueId (*narrow)(Builder *, Type, ValueId)) {
    ValueId lanes[2];
    for (int lane = 0; lane < 2; lane++) lanes[lane] = narrow(builder, it->type, it->operands[lane]);
    return emit(builder, (Instruction){DO_VECTOR, it->type, 2, 2, .operands = lanes});
}

static ValueId round_to_half(Builder *builder, Type type, ValueId value) {
    return type == TKC_BF16 ? round_to_bf16(builder, value) : emit_cast(builder, type, value);
}

static ValueId pack_halves(Builder *builder, const Instruction *it) {
    return it->kind == DO_PACK && !is_fp8(it->type) ? pack_by(builder, it, round_to_half) : NONE;
}

static ValueId pack_fp8(Builder *builder, const Instruction *it) {
    return it->kind == DO_PACK && is_fp8(it->type) ? pack_by(builder, it, round_to_fp8) : NONE;
}

/* The first architecture that has the real thing, latest first. */
static const struct {
    int arch;
    ValueId (*replace)(Builder *builder, const Instruction *it);
} replacements[] = {
    {89, cast_fp8}, {89, pack_fp8}, {80, cast_bf16}, {80, pack_halves}, {80, extreme_with_nan},
};

/* ---- The pass ---- */

static ValueId emit_for(Builder *builder, int arch, Instruction it) {
    for (int i = 0; i < COUNT_OF(replacements) && arch < replacements[i].arch; i++) {
        ValueId value = replacements[i].replace(builder, &it);
        if (value != NONE) return value;
    }
    return emit(builder, it);
}

static void emulate_kernel(const Plan *plan, Kernel *kernel) {
    Kernel old = *kernel;
    kernel->instructions.items = NULL;
    kernel->instructions.count = kernel->instructions.capacity = 0;
    Builder builder = start_kernel(plan->arena, kernel, plan->options.is_static);
    ValueId *moved = NEW(plan->arena, ValueId, old.instructions.count);
    for (ValueId id = 0; id < old.instructions.count; id++) {
        Instruction it = *kernel_value(&old, id);
        ValueId operands[VECTOR_BYTES] = {0};
        for (int i = 0; i < it.operand_count; i++) operands[i] = moved[it.operands[i]];
        it.operands = operands;
        builder.span = it.origin.span;
        moved[id] = named(&builder, it.origin.name, emit_for(&builder, plan->target.arch, it));
    }
    finish_kernel(&builder);
}

bool lacks_instructions(const Target *target) { return target->arch < replacements[0].arch; }

Status emulate_instructions(Plan *plan, Diagnostic *diagnostic) {
    (void)diagnostic;
    FOR_EACH (Kernel, kernel, plan->kernels) emulate_kernel(plan, kernel);
    return TKC_OK;
}
