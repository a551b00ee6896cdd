/* Loops over a warp for the operations that kernels spend their time in, plain enough for the C compiler to vectorise.
 * They also run in lanes that are switched off, so each must be defined for any bits. */
#include "runtime/simulator/registers.h"

#include <math.h>

/* ---- Each type as C computes with it. The signed types wrap by way of their unsigned bits. ---- */

typedef uint32_t BOOL, U32, BF16;
typedef int32_t I32;
typedef int64_t I64;
typedef float F32;

#define LANE_BOOL(value) ((value)->words[lane])
#define LANE_U32(value) ((value)->words[lane])
#define LANE_BF16(value) ((value)->words[lane])
#define LANE_I32(value) ((I32)(value)->words[lane])
#define LANE_F32(value) ((value)->floats[lane])
#define LANE_I64(value) ((I64)((value)->words[lane] | (uint64_t)(value)[1].words[lane] << WORD_BITS))

static inline void set_word(Register *value, int lane, uint32_t word) { value->words[lane] = word; }
static inline void set_float(Register *value, int lane, float number) { value->floats[lane] = number; }

static inline void set_pair(Register *value, int lane, uint64_t pair) {
    value[0].words[lane] = (uint32_t)pair;
    value[1].words[lane] = (uint32_t)(pair >> WORD_BITS);
}

static inline uint32_t bits_of(float number) {
    return (union {
               float number;
               uint32_t bits;
           }){number}
        .bits;
}

/* Equal numbers differ at most in the sign of zero, which one operation on their bits then settles. */
static inline uint32_t minimum_bits(float a, float b) {
    return a == b ? bits_of(a) | bits_of(b) : bits_of(a < b || isnan(a) ? a : b);
}
static inline uint32_t maximum_bits(float a, float b) {
    return a == b ? bits_of(a) & bits_of(b) : bits_of(a > b || isnan(a) ? a : b);
}

/* A bf16 is the top half of an f32. Adding just under half a unit, and one more if it is odd, rounds ties to even. */
static inline uint32_t round_to_bf16(float number) {
    uint32_t bits = bits_of(number);
    return isnan(number) ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/* clang-format off */
#define WORD_OPERATIONS(X, T)                       \
    X(ADD,         T, set_word, (U32)a + (U32)b)    \
    X(SUBTRACT,    T, set_word, (U32)a - (U32)b)    \
    X(MULTIPLY,    T, set_word, (U32)a * (U32)b)    \
    X(SHIFT_LEFT,  T, set_word, (U32)b < WORD_BITS ? (U32)a << b : 0)

#define ORDERED_OPERATIONS(X, T, set)               \
    X(AND,         T, set, a & b)                   \
    X(OR,          T, set, a | b)                   \
    X(XOR,         T, set, a ^ b)                   \
    X(MINIMUM,     T, set, a < b ? a : b)           \
    X(MAXIMUM,     T, set, a > b ? a : b)

#define COMPARISONS(X, T)                           \
    X(LESS,        T, set_word, a < b)              \
    X(LESS_EQUAL,  T, set_word, a <= b)             \
    X(EQUAL,       T, set_word, a == b)             \
    X(NOT_EQUAL,   T, set_word, a != b)

/*    op           type  how to store, and what */
#define OPERATIONS(X)                                                                 \
    WORD_OPERATIONS(X, U32) ORDERED_OPERATIONS(X, U32, set_word) COMPARISONS(X, U32)  \
    WORD_OPERATIONS(X, I32) ORDERED_OPERATIONS(X, I32, set_word) COMPARISONS(X, I32)  \
    ORDERED_OPERATIONS(X, I64, set_pair) COMPARISONS(X, I64)                          \
    ORDERED_OPERATIONS(X, BOOL, set_word) COMPARISONS(X, F32)                         \
    X(NOT,         BOOL, set_word,  !a)                                               \
    X(SHIFT_RIGHT, U32,  set_word,  b < WORD_BITS ? a >> b : 0)                       \
    X(MULTIPLY_HIGH, U32, set_word, (U32)((uint64_t)a * b >> WORD_BITS))              \
    X(QUOTIENT,    U32,  set_word,  b ? a / b : 0)                                    \
    X(REMAINDER,   U32,  set_word,  b ? a % b : 0)                                    \
    X(SHIFT_RIGHT, I32,  set_word,  a >> ((U32)b < WORD_BITS ? b : WORD_BITS - 1))    \
    X(ADD,         I64,  set_pair,  (uint64_t)a + (uint64_t)b)                        \
    X(SUBTRACT,    I64,  set_pair,  (uint64_t)a - (uint64_t)b)                        \
    X(MULTIPLY,    I64,  set_pair,  (uint64_t)a * (uint64_t)b)                        \
    X(SHIFT_LEFT,  I64,  set_pair,  (uint64_t)b < 64 ? (uint64_t)a << b : 0)          \
    X(SHIFT_RIGHT, I64,  set_pair,  (uint64_t)(a >> ((uint64_t)b < 64 ? b : 63)))     \
    X(NOT,         U32,  set_word,  ~a)                                               \
    X(NOT,         I64,  set_pair,  ~(uint64_t)a)                                     \
    X(EQUAL,       BOOL, set_word,  a == b)                                           \
    X(NOT_EQUAL,   BOOL, set_word,  a != b)                                           \
    X(NEGATE,      F32,  set_float, -a)                                               \
    X(ABS,         F32,  set_float, fabsf(a))                                         \
    X(ADD,         F32,  set_float, a + b)                                            \
    X(SUBTRACT,    F32,  set_float, a - b)                                            \
    X(MULTIPLY,    F32,  set_float, a * b)                                            \
    X(DIVIDE,      F32,  set_float, a / b)                                            \
    X(FAST_DIVIDE, F32,  set_float, a / b)                                            \
    X(FMA,         F32,  set_float, fmaf(a, b, c))                                    \
    X(MINIMUM,     F32,  set_word,  minimum_bits(a, b))                               \
    X(MAXIMUM,     F32,  set_word,  maximum_bits(a, b))                               \
    X(EXP,         F32,  set_float, (float)exp((double)a))

/*    to    from  how to store, and what */
#define CASTS(X)                                    \
    X(F32,  BF16, set_word,  a << 16)               \
    X(BF16, F32,  set_word,  round_to_bf16(a))      \
    X(F32,  I32,  set_float, (float)a)              \
    X(F32,  U32,  set_float, (float)a)              \
    X(I32,  BOOL, set_word,  a)                     \
    X(U32,  BOOL, set_word,  a)                     \
    X(I32,  U32,  set_word,  a)                     \
    X(U32,  I32,  set_word,  (U32)a)                \
    X(I32,  I64,  set_word,  (U32)a)                \
    X(U32,  I64,  set_word,  (U32)a)                \
    X(I64,  I32,  set_pair,  (uint64_t)(I64)a)      \
    X(I64,  U32,  set_pair,  a)
/* clang-format on */

/* The name comes from the op, or from the type that a cast gives. */
#define DEFINE_ROUTINE(name, T, set, expression)                                                      \
    static void name##_##T(Register *restrict result, const Register *first, const Register *second,  \
                           const Register *third) {                                                   \
        FOR_EACH_LANE (lane) {                                                                        \
            __attribute__((unused)) T a = LANE_##T(first), b = LANE_##T(second), c = LANE_##T(third); \
            set(result, lane, expression);                                                            \
        }                                                                                             \
    }

OPERATIONS(DEFINE_ROUTINE)
CASTS(DEFINE_ROUTINE)

#define OPERATION_ROW(op, T, ...) [OP_##op][TKC_##T] = op##_##T,
static Routine *const operations[OP_COUNT][TYPE_COUNT] = {OPERATIONS(OPERATION_ROW)};

#define CAST_ROW(to, T, ...) [TKC_##to][TKC_##T] = to##_##T,
static Routine *const casts[TYPE_COUNT][TYPE_COUNT] = {CASTS(CAST_ROW)};

/* ---- Operations that only move bits, whatever their type ---- */

static void choose_word(Register *restrict result, const Register *guard, const Register *yes, const Register *no) {
    FOR_EACH_LANE (lane) {
        uint32_t taken = yes->words[lane], other = no->words[lane];
        result->words[lane] = guard->words[lane] ? taken : other;
    }
}

static void choose_pair(Register *restrict result, const Register *guard, const Register *yes, const Register *no) {
    for (int word = 0; word < 2; word++) choose_word(result + word, guard, yes + word, no + word);
}

static void keep_word(Register *restrict result, const Register *value, const Register *second, const Register *third) {
    (void)second, (void)third;
    *result = *value;
}

Routine *find_routine(Op op, Type result, Type operand) {
    if (op == OP_BITCAST && type_size(operand) <= WORD_BYTES) return keep_word;
    if (op == OP_WHERE) return type_size(operand) > WORD_BYTES ? choose_pair : choose_word;
    return op == OP_CAST ? casts[result][operand] : operations[op][operand];
}
