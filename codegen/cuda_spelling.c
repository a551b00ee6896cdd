#include "codegen/cuda_spelling.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* clang-format off */
#define ONE_INSTRUCTION(result, name, parameters, instruction, operands) \
    result " " name "(" parameters ") { " result " r; asm(\"" instruction "\" : " operands "); return r; }"
#define FLOAT_1(name, instruction) \
    {name, ONE_INSTRUCTION("float", name, "float a", instruction " %0, %1;", "\"=f\"(r) : \"f\"(a)"), 0}
#define FLOAT_2(name, instruction, arch) \
    {name, ONE_INSTRUCTION("float", name, "float a, float b", instruction " %0, %1, %2;", \
                           "\"=f\"(r) : \"f\"(a), \"f\"(b)"), arch}
#define PACK(name, result, constraint, instruction, arch) \
    {name, ONE_INSTRUCTION(result, name, "float low, float high", instruction " %0, %2, %1;", \
                           "\"=" constraint "\"(r) : \"f\"(low), \"f\"(high)"), arch}
#define WIDEN_FP8(name, format) \
    {name, ONE_INSTRUCTION("float", name, "unsigned short a", \
                           "{ .reg .b32 p; .reg .b16 l, h; cvt.rn.f16x2." format "x2 p, %1; mov.b32 {l, h}, p; " \
                           "cvt.f32.f16 %0, l; }", "\"=f\"(r) : \"h\"(a)"), 89}

const Helper cuda_helpers[] = {
    FLOAT_1("fast_exp2", "ex2.approx.ftz.f32"),
    FLOAT_1("fast_reciprocal", "rcp.approx.ftz.f32"),
    FLOAT_1("fast_sqrt", "sqrt.approx.ftz.f32"),
    FLOAT_1("fast_rsqrt", "rsqrt.approx.ftz.f32"),
    FLOAT_2("fast_divide", "div.full.f32", 0),
    FLOAT_2("minimum_f32", "min.NaN.f32", 80),
    FLOAT_2("maximum_f32", "max.NaN.f32", 80),
    PACK("pack_f16", "unsigned", "r", "cvt.rn.f16x2.f32", 80),
    PACK("pack_bf16", "unsigned", "r", "cvt.rn.bf16x2.f32", 80),
    PACK("pack_f8e4m3", "unsigned short", "h", "cvt.rn.satfinite.e4m3x2.f32", 89),
    PACK("pack_f8e5m2", "unsigned short", "h", "cvt.rn.satfinite.e5m2x2.f32", 89),
    {"widen_bf16", "float widen_bf16(unsigned a) { return __uint_as_float(a << 16); }", 0},
    {"widen_f16", ONE_INSTRUCTION("float", "widen_f16", "unsigned short a", "cvt.f32.f16 %0, %1;",
                                  "\"=f\"(r) : \"h\"(a)"), 0},
    WIDEN_FP8("widen_f8e4m3", "e4m3"),
    WIDEN_FP8("widen_f8e5m2", "e5m2"),
    {"pin_word", "unsigned pin_word(unsigned a) { asm volatile(\"\" : \"+r\"(a)); return a; }", 0},
};

const int cuda_helper_count = COUNT_OF(cuda_helpers);

static const struct {
    const char *name, *to_bits, *from_bits;
    const char *truncation[2]; /* From f32 and from f64. A C cast is undefined out of range, where these saturate. */
} types[TYPE_COUNT] = {
    [TKC_BOOL]   = {"bool",           "(unsigned)$0",                 "(bool)(($0) & 0xff)",  {0}},
    [TKC_I8]     = {"signed char",    "(unsigned)(unsigned char)$0",  "(signed char)($0)",    {0}},
    [TKC_U8]     = {"unsigned char",  "(unsigned)$0",                 "(unsigned char)($0)",  {0}},
    [TKC_I16]    = {"short",          "(unsigned)(unsigned short)$0", "(short)($0)",          {0}},
    [TKC_I32]    = {"int",            "(unsigned)$0",                 "(int)($0)",
                    {"__float2int_rz($0)", "__double2int_rz($0)"}},
    [TKC_U32]    = {"unsigned",       "$0",                           "$0",
                    {"__float2uint_rz($0)", "__double2uint_rz($0)"}},
    [TKC_I64]    = {"long long",      "(unsigned long long)$0",       "(long long)($0)",
                    {"__float2ll_rz($0)", "__double2ll_rz($0)"}},
    [TKC_F8E4M3] = {"unsigned char",  "(unsigned)$0",                 "(unsigned char)($0)",  {0}},
    [TKC_F8E5M2] = {"unsigned char",  "(unsigned)$0",                 "(unsigned char)($0)",  {0}},
    [TKC_F16]    = {"unsigned short", "(unsigned)$0",                 "(unsigned short)($0)", {0}},
    [TKC_BF16]   = {"unsigned short", "(unsigned)$0",                 "(unsigned short)($0)", {0}},
    [TKC_F32]    = {"float",          "__float_as_uint($0)",          "__uint_as_float($0)",  {0}},
    [TKC_F64]    = {"double",         "(unsigned long long)__double_as_longlong($0)", "__longlong_as_double($0)", {0}},
};

typedef struct {
    const char *for_bool, *for_u32, *for_i32, *for_i64, *for_f32, *for_f64;
} Spelling;

#define ANY(pattern) {pattern, pattern, pattern, pattern, pattern, pattern}
#define MATH_1(name) {.for_f32 = name "f($0)", .for_f64 = name "($0)"}
#define MATH_2(name) {.for_f32 = name "f($0, $1)", .for_f64 = name "($0, $1)"}
/* Signed overflow is undefined in C, and wraps in the language. */
#define WRAPPING(sign) {NULL, "$0 " sign " $1", "(int)((unsigned)$0 " sign " $1)", \
                        "(long long)((unsigned long long)$0 " sign " $1)", "$0 " sign " $1", "$0 " sign " $1"}
#define EXTREME(name, logic) {"$0 " logic " $1", name "($0, $1)", name "($0, $1)", name "($0, $1)", \
                              name "imum_f32($0, $1)", "$0 != $0 || $1 != $1 ? $0 + $1 : f" name "($0, $1)"}

static const Spelling spellings[OP_COUNT] = {
    [OP_NEGATE] = {NULL, "0u - $0", "(int)(0u - $0)", "(long long)(0ull - $0)", "-$0", "-$0"},
    [OP_ADD] = WRAPPING("+"),
    [OP_SUBTRACT] = WRAPPING("-"),
    [OP_MULTIPLY] = WRAPPING("*"),
    [OP_MULTIPLY_HIGH] = {.for_u32 = "__umulhi($0, $1)", .for_i64 = "(long long)__umul64hi($0, $1)"},
    [OP_MINIMUM_NUMBER] = MATH_2("fmin"),
    [OP_MAXIMUM_NUMBER] = MATH_2("fmax"),
    [OP_DIVIDE] = ANY("$0 / $1"),
    [OP_QUOTIENT] = ANY("$0 / $1"),
    [OP_REMAINDER] = {NULL, "$0 % $1", "$0 % $1", "$0 % $1", "fmodf($0, $1)", "fmod($0, $1)"},
    [OP_FMA] = {.for_f32 = "fmaf($0, $1, $2)", .for_f64 = "fma($0, $1, $2)"},
    [OP_LESS] = ANY("$0 < $1"),
    [OP_LESS_EQUAL] = ANY("$0 <= $1"),
    [OP_EQUAL] = ANY("$0 == $1"),
    [OP_NOT_EQUAL] = ANY("$0 != $1"),
    [OP_NOT] = {"!$0", "~$0", "~$0", "~$0", NULL, NULL},
    [OP_AND] = ANY("$0 & $1"),
    [OP_OR] = ANY("$0 | $1"),
    [OP_XOR] = ANY("$0 ^ $1"),
    [OP_SHIFT_LEFT] = {.for_u32 = "$1 < 32 ? $0 << $1 : 0",
                       .for_i32 = "(unsigned)$1 < 32 ? (int)((unsigned)$0 << $1) : 0",
                       .for_i64 = "(unsigned long long)$1 < 64 ? (long long)((unsigned long long)$0 << $1) : 0"},
    [OP_SHIFT_RIGHT] = {.for_u32 = "$1 < 32 ? $0 >> $1 : 0",
                        .for_i32 = "$0 >> min((unsigned)$1, 31u)",
                        .for_i64 = "$0 >> min((unsigned long long)$1, 63ull)"},
    [OP_MINIMUM] = EXTREME("min", "&"),
    [OP_MAXIMUM] = EXTREME("max", "|"),
    [OP_ABS] = {NULL, "$0", "$0 < 0 ? (int)(0u - $0) : $0", "$0 < 0 ? (long long)(0ull - $0) : $0",
                "fabsf($0)", "fabs($0)"},
    [OP_POW] = MATH_2("pow"),     [OP_ATAN2] = MATH_2("atan2"), [OP_COPYSIGN] = MATH_2("copysign"),
    [OP_FLOOR] = MATH_1("floor"), [OP_CEIL] = MATH_1("ceil"),   [OP_TRUNC] = MATH_1("trunc"),
    [OP_ROUND] = MATH_1("rint"),  [OP_SQRT] = MATH_1("sqrt"),   [OP_RSQRT] = MATH_1("rsqrt"),
    [OP_EXP] = MATH_1("exp"),     [OP_EXP2] = MATH_1("exp2"),   [OP_EXPM1] = MATH_1("expm1"),
    [OP_LOG] = MATH_1("log"),     [OP_LOG2] = MATH_1("log2"),   [OP_LOG10] = MATH_1("log10"),
    [OP_LOG1P] = MATH_1("log1p"), [OP_ERF] = MATH_1("erf"),     [OP_ERFC] = MATH_1("erfc"),
    [OP_SIN] = MATH_1("sin"),     [OP_COS] = MATH_1("cos"),     [OP_TAN] = MATH_1("tan"),
    [OP_ASIN] = MATH_1("asin"),   [OP_ACOS] = MATH_1("acos"),   [OP_ATAN] = MATH_1("atan"),
    [OP_SINH] = MATH_1("sinh"),   [OP_COSH] = MATH_1("cosh"),   [OP_TANH] = MATH_1("tanh"),
    [OP_ASINH] = MATH_1("asinh"), [OP_ACOSH] = MATH_1("acosh"), [OP_ATANH] = MATH_1("atanh"),
    [OP_FAST_DIVIDE] = {.for_f32 = "fast_divide($0, $1)"},
    [OP_FAST_RECIPROCAL] = {.for_f32 = "fast_reciprocal($0)"},
    [OP_FAST_SQRT] = {.for_f32 = "fast_sqrt($0)"},
    [OP_FAST_RSQRT] = {.for_f32 = "fast_rsqrt($0)"},
    [OP_FAST_EXP2] = {.for_f32 = "fast_exp2($0)"},
};
/* clang-format on */

const char *cuda_type(Type type, int lanes) {
    static const char *const words[] = {[2] = "unsigned short", [4] = "unsigned", [8] = "uint2", [16] = "uint4"};
    return lanes == 1 ? types[type].name : words[(size_t)lanes * (size_t)type_size(type)];
}

const char *cuda_to_bits(Type type) { return types[type].to_bits; }
const char *cuda_from_bits(Type type) { return types[type].from_bits; }

/* A negative number gets brackets, so that it can follow any operator. */
void cuda_constant(Text *text, Type type, Scalar value) {
    static const char *const suffixes[TYPE_COUNT] = {[TKC_U32] = "u", [TKC_I64] = "ll", [TKC_F32] = "f"};
    double number = scalar_to_double(type, value);
    bool is_lowest = type_table[type].is_signed && is_integer(type) && value == (Scalar)1 << (8 * type_size(type) - 1);
    if (type == TKC_BOOL) {
        text_print(text, value ? "true" : "false");
    } else if (is_narrow(type) || is_lowest) {
        text_print(text, "(%s)0x%" PRIx64, types[type].name, value);
    } else if (is_float(type) && number != 0 && !(type == TKC_F32 ? isnormal((float)number) : isnormal(number))) {
        text_print(text, type == TKC_F32 ? "__uint_as_float(0x%" PRIx64 ")" : "__longlong_as_double(0x%" PRIx64 ")",
                   value);
    } else {
        text_print(text, "%s", signbit(number) ? "(" : "");
        scalar_print(text, type, value);
        text_print(text, "%s%s", suffixes[type] ? suffixes[type] : "", signbit(number) ? ")" : "");
    }
}

static const char *spell_cast(Arena *arena, Type to, Type from) {
    if (is_float(from) && is_narrow(from)) return arena_format(arena, "widen_%s($0)", type_name(from));
    if (is_float(to) && is_narrow(to))
        return arena_format(arena, "(%s)pack_%s($0, 0.0f)", types[to].name, type_name(to));
    if (is_float(from) && is_integer(to)) return types[to].truncation[from == TKC_F64];
    return to == TKC_BOOL ? "$0 != 0" : arena_format(arena, "(%s)$0", types[to].name);
}

/* The pattern that takes bits back, with the pattern that gives them in place of its operand. */
static const char *spell_bitcast(Arena *arena, Type to, Type from) {
    Text text = {.arena = arena};
    cuda_fill(&text, cuda_from_bits(to), (const char *[]){cuda_to_bits(from)});
    return text_string(&text);
}

const char *cuda_operation(Arena *arena, Op op, Type result, Type operand) {
    if (op == OP_CAST) return spell_cast(arena, result, operand);
    if (op == OP_BITCAST) return spell_bitcast(arena, result, operand);
    if (op == OP_WHERE) return "$0 ? $1 : $2";
    const Spelling *spelling = &spellings[op];
    const char *by_type[TYPE_COUNT] = {
        [TKC_BOOL] = spelling->for_bool, [TKC_U32] = spelling->for_u32, [TKC_I32] = spelling->for_i32,
        [TKC_I64] = spelling->for_i64,   [TKC_F32] = spelling->for_f32, [TKC_F64] = spelling->for_f64};
    return by_type[operand];
}

void cuda_fill(Text *text, const char *pattern, const char *const *operands) {
    for (const char *hole; (hole = strchr(pattern, '$')); pattern = hole + 2) {
        text_append(text, pattern, (size_t)(hole - pattern));
        text_append(text, operands[hole[1] - '0'], strlen(operands[hole[1] - '0']));
    }
    text_append(text, pattern, strlen(pattern));
}
