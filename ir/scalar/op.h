/* The operations on elements, and the reductions. The graph, the groups and the kernels all use these two tables.
 *
 * The operands of an operation have one type, which is never narrow and is also the result's. The exceptions are that
 * a comparison gives bool, `where` takes a bool first, and conversions go between any types. The meanings are those of
 * docs/language.md, and scalar_apply is their definition in code. */
#ifndef IR_SCALAR_OP_H
#define IR_SCALAR_OP_H

#include "ir/scalar/type.h"

enum {
    ON_FLOATS = CLASS_FLOAT,
    ON_INTEGERS = CLASS_INTEGER,
    ON_NUMBERS = CLASS_INTEGER | CLASS_FLOAT,
    ON_BITS = CLASS_BOOL | CLASS_INTEGER,
    ON_ANY = CLASS_BOOL | CLASS_INTEGER | CLASS_FLOAT,
};

enum {
    COMMUTES = 1,
    COMPARES = 2,
    CONVERTS = 4,
    JUMPS = 8,         /* The smallest error in an operand can change the result by a lot. */
    APPROXIMATES = 16, /* Only on f32. It errs by under 2^-16, and may flush subnormal numbers. */
    INTERNAL = 32,     /* Passes make it, and source cannot name it. */
    INEXACT = 64,      /* On floats it is as accurate as CUDA's function, which does not round correctly. */
};

/* The cost is roughly the GPU instructions for one f32 or i32 element.
 * `quotient` and `remainder` truncate as C's /, % and fmod do, and an integer divisor is neither 0 nor -1.
 * `multiply_high` is the upper half of the product of its operands' bits, taken as unsigned. `minimum_number` and
 * `maximum_number` pass over a NaN, as C's fmin and fmax do. */
/* clang-format off */
/*    id               text               arity  operands     cost  traits */
#define OPS(X)                                                                            \
    X(CAST,            "cast",            1,     ON_ANY,      1,    CONVERTS)             \
    X(BITCAST,         "bitcast",         1,     ON_NUMBERS,  0,    CONVERTS | JUMPS)     \
    X(NEGATE,          "negate",          1,     ON_NUMBERS,  0,    0)                    \
    X(ADD,             "add",             2,     ON_NUMBERS,  1,    COMMUTES)             \
    X(SUBTRACT,        "subtract",        2,     ON_NUMBERS,  1,    0)                    \
    X(MULTIPLY,        "multiply",        2,     ON_NUMBERS,  1,    COMMUTES)             \
    X(DIVIDE,          "divide",          2,     ON_FLOATS,   9,    0)                    \
    X(FLOOR_DIVIDE,    "floor_divide",    2,     ON_NUMBERS,  30,   JUMPS)                \
    X(MODULO,          "modulo",          2,     ON_NUMBERS,  30,   JUMPS)                \
    X(POW,             "pow",             2,     ON_NUMBERS,  60,   INEXACT)              \
    X(FMA,             "fma",             3,     ON_FLOATS,   1,    0)                    \
    X(LESS,            "less",            2,     ON_ANY,      1,    COMPARES | JUMPS)     \
    X(LESS_EQUAL,      "less_equal",      2,     ON_ANY,      1,    COMPARES | JUMPS)     \
    X(EQUAL,           "equal",           2,     ON_ANY,      1,    COMPARES | JUMPS | COMMUTES) \
    X(NOT_EQUAL,       "not_equal",       2,     ON_ANY,      1,    COMPARES | JUMPS | COMMUTES) \
    X(NOT,             "not",             1,     ON_BITS,     1,    0)                    \
    X(AND,             "and",             2,     ON_BITS,     1,    COMMUTES)             \
    X(OR,              "or",              2,     ON_BITS,     1,    COMMUTES)             \
    X(XOR,             "xor",             2,     ON_BITS,     1,    COMMUTES)             \
    X(SHIFT_LEFT,      "shift_left",      2,     ON_INTEGERS, 1,    0)                    \
    X(SHIFT_RIGHT,     "shift_right",     2,     ON_INTEGERS, 1,    0)                    \
    X(WHERE,           "where",           3,     ON_ANY,      1,    0)                    \
    X(MINIMUM,         "minimum",         2,     ON_ANY,      1,    COMMUTES)             \
    X(MAXIMUM,         "maximum",         2,     ON_ANY,      1,    COMMUTES)             \
    X(ABS,             "abs",             1,     ON_NUMBERS,  0,    0)                    \
    X(COPYSIGN,        "copysign",        2,     ON_FLOATS,   1,    0)                    \
    X(FLOOR,           "floor",           1,     ON_FLOATS,   2,    JUMPS)                \
    X(CEIL,            "ceil",            1,     ON_FLOATS,   2,    JUMPS)                \
    X(TRUNC,           "trunc",           1,     ON_FLOATS,   2,    JUMPS)                \
    X(ROUND,           "round",           1,     ON_FLOATS,   2,    JUMPS)                \
    X(SQRT,            "sqrt",            1,     ON_FLOATS,   9,    0)                    \
    X(RSQRT,           "rsqrt",           1,     ON_FLOATS,   5,    INEXACT)              \
    X(EXP,             "exp",             1,     ON_FLOATS,   9,    INEXACT)              \
    X(EXP2,            "exp2",            1,     ON_FLOATS,   5,    INEXACT)              \
    X(EXPM1,           "expm1",           1,     ON_FLOATS,   25,   INEXACT)              \
    X(LOG,             "log",             1,     ON_FLOATS,   22,   INEXACT)              \
    X(LOG2,            "log2",            1,     ON_FLOATS,   22,   INEXACT)              \
    X(LOG10,           "log10",           1,     ON_FLOATS,   23,   INEXACT)              \
    X(LOG1P,           "log1p",           1,     ON_FLOATS,   25,   INEXACT)              \
    X(SIN,             "sin",             1,     ON_FLOATS,   30,   INEXACT)              \
    X(COS,             "cos",             1,     ON_FLOATS,   30,   INEXACT)              \
    X(TAN,             "tan",             1,     ON_FLOATS,   35,   INEXACT)              \
    X(ASIN,            "asin",            1,     ON_FLOATS,   25,   INEXACT)              \
    X(ACOS,            "acos",            1,     ON_FLOATS,   25,   INEXACT)              \
    X(ATAN,            "atan",            1,     ON_FLOATS,   25,   INEXACT)              \
    X(ATAN2,           "atan2",           2,     ON_FLOATS,   45,   INEXACT)              \
    X(SINH,            "sinh",            1,     ON_FLOATS,   25,   INEXACT)              \
    X(COSH,            "cosh",            1,     ON_FLOATS,   16,   INEXACT)              \
    X(TANH,            "tanh",            1,     ON_FLOATS,   18,   INEXACT)              \
    X(ASINH,           "asinh",           1,     ON_FLOATS,   45,   INEXACT)              \
    X(ACOSH,           "acosh",           1,     ON_FLOATS,   45,   INEXACT)              \
    X(ATANH,           "atanh",           1,     ON_FLOATS,   40,   INEXACT)              \
    X(ERF,             "erf",             1,     ON_FLOATS,   25,   INEXACT)              \
    X(ERFC,            "erfc",            1,     ON_FLOATS,   45,   INEXACT)              \
    X(QUOTIENT,        "quotient",        2,     ON_INTEGERS, 20,   INTERNAL | JUMPS)     \
    X(REMAINDER,       "remainder",       2,     ON_NUMBERS,  20,   INTERNAL | JUMPS)     \
    X(MULTIPLY_HIGH,   "multiply_high",   2,     ON_INTEGERS, 2,    INTERNAL | COMMUTES)  \
    X(MINIMUM_NUMBER,  "minimum_number",  2,     ON_FLOATS,   1,    INTERNAL | COMMUTES)  \
    X(MAXIMUM_NUMBER,  "maximum_number",  2,     ON_FLOATS,   1,    INTERNAL | COMMUTES)  \
    X(FAST_DIVIDE,     "fast_divide",     2,     ON_FLOATS,   4,    INTERNAL | APPROXIMATES) \
    X(FAST_RECIPROCAL, "fast_reciprocal", 1,     ON_FLOATS,   2,    INTERNAL | APPROXIMATES) \
    X(FAST_SQRT,       "fast_sqrt",       1,     ON_FLOATS,   2,    INTERNAL | APPROXIMATES) \
    X(FAST_RSQRT,      "fast_rsqrt",      1,     ON_FLOATS,   2,    INTERNAL | APPROXIMATES) \
    X(FAST_EXP2,       "fast_exp2",       1,     ON_FLOATS,   2,    INTERNAL | APPROXIMATES)

/* A reduction folds its operand with `merge`. `dot` sums the products of two operands, with one rounding a term. Those
 * that find a position give, as i64, the place of the element that `merge` keeps.
 *
 * Some need another reduction of the same operand, their leader, and find both in one pass by carrying a state of
 * several parts. `spread` sums the squares of x - mean(x). `exp_sum` sums exp((x - max(x)) * rate) for a constant rate
 * above 0, taking an infinite maximum for the nearest number; `fast_exp2_sum` does so with fast_exp2.
 * Only a group has `sorting`; see group.h. */
/*    id             text             arity  operands    merge     position  leader   parts */
#define REDUCERS(X)                                                                     \
    X(SUM,           "sum",           1,     ON_NUMBERS, ADD,      false,    SUM,     1) \
    X(DOT,           "dot",           2,     ON_FLOATS,  ADD,      false,    DOT,     1) \
    X(PRODUCT,       "prod",          1,     ON_NUMBERS, MULTIPLY, false,    PRODUCT, 1) \
    X(MAX,           "max",           1,     ON_ANY,     MAXIMUM,  false,    MAX,     1) \
    X(MIN,           "min",           1,     ON_ANY,     MINIMUM,  false,    MIN,     1) \
    X(ARGMAX,        "argmax",        1,     ON_ANY,     MAXIMUM,  true,     MAX,     2) \
    X(ARGMIN,        "argmin",        1,     ON_ANY,     MINIMUM,  true,     MIN,     2) \
    X(SPREAD,        "spread",        1,     ON_FLOATS,  ADD,      false,    SUM,     4) \
    X(EXP_SUM,       "exp_sum",       2,     ON_FLOATS,  ADD,      false,    MAX,     2) \
    X(FAST_EXP2_SUM, "fast_exp2_sum", 2,     ON_FLOATS,  ADD,      false,    MAX,     2) \
    X(SORT,          "sorting",       3,     ON_ANY,     MINIMUM,  false,    SORT,    1)

#define OP_ID(id, ...) OP_##id,
#define REDUCER_ID(id, ...) REDUCE_##id,
#define PLUS_ONE(...) +1 /* NOLINT(bugprone-macro-parentheses) */
typedef enum { OPS(OP_ID) } Op;
typedef enum { REDUCERS(REDUCER_ID) } Reducer;
enum { OP_COUNT = 0 OPS(PLUS_ONE), REDUCER_COUNT = 0 REDUCERS(PLUS_ONE), MAX_ARITY = 3, MAX_STATE = 4 };
/* clang-format on */

typedef struct {
    const char *name;
    int arity, operands, cost, traits;
} OpInfo;

typedef struct {
    const char *name;
    int arity, operands;
    Op merge;
    bool finds_position;
    Reducer leader; /* Itself, if it has none. */
    int parts;
} ReducerInfo;

extern const OpInfo op_table[OP_COUNT];
extern const ReducerInfo reducer_table[REDUCER_COUNT];

static inline bool op_has(Op op, int trait) { return (op_table[op].traits & trait) != 0; }

/* Which operand has the type that the operation works in. */
static inline int op_typed_operand(Op op) { return op == OP_WHERE ? 1 : 0; }

/* Whether the types obey the rule at the top of this file. */
bool op_accepts(Op op, Type result, const Type *operands);

#endif
