/* The table of forms, and the language's rules for their types and shapes. */
#include "tests/random/generator/forms.h"

#include <assert.h>

#include "tests/random/generator/bounds.h"

enum {
    ROUGH = ERRS | CHEAPENS,
    MATH = SMOOTH | ROUGH,
    LIBRARY = MATH | COMPOSITE | ADDS | MULTIPLIES,
};

/* The units of a math function are the most that CUDA documents for it, and one for the reference's own rounding. The
 * sign of a NaN is not defined, so copysign is kept from seeing one. */
/* clang-format off */
const Form forms[] = {
    {"$0 + $1",                "nn",  GIVES_PROMOTED, SMOOTH | ADDS,                            1},
    {"$0 - $1",                "nn",  GIVES_PROMOTED, SMOOTH | ADDS,                            1},
    {"$0 * $1",                "nn",  GIVES_PROMOTED, SMOOTH | MULTIPLIES,                      1},
    {"$0 / $1",                "nn",  GIVES_FLOAT,    SMOOTH | MULTIPLIES | CHEAPENS | DIVIDES, 1},
    {"where($0, $1, $2)",      "bnn", GIVES_PROMOTED, SMOOTH,                                   0},
    {"maximum($0, $1)",        "nn",  GIVES_PROMOTED, SMOOTH,                                   0},
    {"minimum($0, $1)",        "nn",  GIVES_PROMOTED, SMOOTH,                                   0},
    {"exp($0)",                "n",   GIVES_FLOAT,    MATH | RESCALES,                          3},
    {"-$0",                    "n",   GIVES_PROMOTED, SMOOTH,                                   0},
    {"abs($0)",                "n",   GIVES_PROMOTED, SMOOTH,                                   0},
    {"relu($0)",               "f",   GIVES_PROMOTED, SMOOTH,                                   0},
    {"clamp($0, $1, $2)",      "fff", GIVES_PROMOTED, SMOOTH,                                   0},
    {"clamp($0, -3, 5)",       "f",   GIVES_PROMOTED, SMOOTH,                                   0},
    {"clamp($0, hi=$1)",       "nn",  GIVES_PROMOTED, SMOOTH,                                   0},
    {"fma($0, $1, $2)",        "fff", GIVES_FLOAT,    SMOOTH,                                   1},
    {"$0 * $1",                "fb",  GIVES_PROMOTED, SMOOTH | MULTIPLIES,                      1},
    {"$0 + $1",                "bb",  GIVES_PROMOTED, 0,                                        0},
    {"$0 // $1",               "nn",  GIVES_PROMOTED, 0,                                        0},
    {"$0 % $1",                "nn",  GIVES_PROMOTED, 0,                                        0},
    {"$0 // $1",               "ii",  GIVES_PROMOTED, 0,                                        0},
    {"$0 % $1",                "ii",  GIVES_PROMOTED, 0,                                        0},
    {"$0 ** $1",               "nn",  GIVES_PROMOTED, ROUGH | MULTIPLIES,                       5},
    {"pow($0, $1)",            "ii",  GIVES_PROMOTED, 0,                                        0},
    {"$0 < $1",                "nn",  GIVES_BOOL,     0,                                        0},
    {"$0 <= $1",               "nn",  GIVES_BOOL,     0,                                        0},
    {"$0 > $1",                "nn",  GIVES_BOOL,     0,                                        0},
    {"$0 >= $1",               "nn",  GIVES_BOOL,     0,                                        0},
    {"$0 == $1",               "nn",  GIVES_BOOL,     0,                                        0},
    {"$0 != $1",               "nn",  GIVES_BOOL,     0,                                        0},
    {"$0 < $1",                "bb",  GIVES_BOOL,     0,                                        0},
    {"$0 == $1",               "bb",  GIVES_BOOL,     0,                                        0},
    {"$0 & $1",                "bb",  GIVES_BOOL,     0,                                        0},
    {"$0 | $1",                "bb",  GIVES_BOOL,     0,                                        0},
    {"$0 ^ $1",                "bb",  GIVES_BOOL,     0,                                        0},
    {"~$0",                    "b",   GIVES_BOOL,     0,                                        0},
    {"where($0, $1, $2)",      "bbb", GIVES_BOOL,     0,                                        0},
    {"$0 & $1",                "ii",  GIVES_PROMOTED, 0,                                        0},
    {"$0 | $1",                "ii",  GIVES_PROMOTED, 0,                                        0},
    {"$0 ^ $1",                "ii",  GIVES_PROMOTED, 0,                                        0},
    {"~$0",                    "i",   GIVES_PROMOTED, 0,                                        0},
    {"$0 << $1",               "ii",  GIVES_LEFT,     0,                                        0},
    {"$0 >> $1",               "ii",  GIVES_LEFT,     0,                                        0},
    {"sign($0)",               "n",   GIVES_PROMOTED, 0,                                        0},
    {"floor($0)",              "n",   GIVES_PROMOTED, 0,                                        0},
    {"ceil($0)",               "n",   GIVES_PROMOTED, 0,                                        0},
    {"trunc($0)",              "n",   GIVES_PROMOTED, 0,                                        0},
    {"round($0)",              "n",   GIVES_PROMOTED, 0,                                        0},
    {"isnan($0)",              "n",   GIVES_BOOL,     0,                                        0},
    {"isinf($0)",              "n",   GIVES_BOOL,     0,                                        0},
    {"isfinite($0)",           "n",   GIVES_BOOL,     0,                                        0},
    {"copysign($0, where($1 == $1, $1, 1))", "ff", GIVES_FLOAT, 0,                              0},
    {"sqrt($0)",               "n",   GIVES_FLOAT,    SMOOTH | CHEAPENS,                        1},
    {"rsqrt($0)",              "n",   GIVES_FLOAT,    MATH,                                     3},
    {"exp2($0)",               "n",   GIVES_FLOAT,    MATH | RESCALES,                          3},
    {"expm1($0)",              "n",   GIVES_FLOAT,    MATH,                                     2},
    {"log($0)",                "n",   GIVES_FLOAT,    MATH,                                     2},
    {"log2($0)",               "n",   GIVES_FLOAT,    MATH,                                     2},
    {"log10($0)",              "n",   GIVES_FLOAT,    MATH,                                     3},
    {"log1p($0)",              "n",   GIVES_FLOAT,    MATH,                                     2},
    {"sin($0)",                "n",   GIVES_FLOAT,    MATH | WAVES,                             3},
    {"cos($0)",                "n",   GIVES_FLOAT,    MATH | WAVES,                             3},
    {"tan($0)",                "n",   GIVES_FLOAT,    ROUGH,                                    5},
    {"asin($0)",               "n",   GIVES_FLOAT,    MATH,                                     3},
    {"acos($0)",               "n",   GIVES_FLOAT,    MATH,                                     3},
    {"atan($0)",               "n",   GIVES_FLOAT,    MATH,                                     3},
    {"atan2($0, $1)",          "nn",  GIVES_FLOAT,    ROUGH,                                    4},
    {"sinh($0)",               "n",   GIVES_FLOAT,    MATH,                                     4},
    {"cosh($0)",               "n",   GIVES_FLOAT,    MATH,                                     3},
    {"tanh($0)",               "n",   GIVES_FLOAT,    MATH,                                     3},
    {"asinh($0)",              "n",   GIVES_FLOAT,    MATH,                                     4},
    {"acosh($0)",              "n",   GIVES_FLOAT,    MATH,                                     5},
    {"atanh($0)",              "n",   GIVES_FLOAT,    MATH,                                     4},
    {"erf($0)",                "n",   GIVES_FLOAT,    MATH | USES_ERF,                          3},
    {"erfc($0)",               "n",   GIVES_FLOAT,    MATH | USES_ERF,                          6},
    {"leaky_relu($0, 0.25)",   "f",   GIVES_FLOAT,    MULTIPLIES,                               0},
    {"sigmoid($0)",            "f",   GIVES_FLOAT,    LIBRARY,                                  8},
    {"softplus($0)",           "f",   GIVES_FLOAT,    LIBRARY,                                  8},
    {"silu($0)",               "f",   GIVES_FLOAT,    LIBRARY | WAVES,                          8},
    {"gelu($0)",               "f",   GIVES_FLOAT,    LIBRARY | WAVES | USES_ERF,               8},
    {"gelu_tanh($0)",          "f",   GIVES_FLOAT,    LIBRARY | WAVES,                          1024},
};
/* clang-format on */

const int form_count = COUNT_OF(forms);

bool is_of_class(Type type, char class) {
    if (type == TKC_BOOL) return class == 'b';
    return class == 'n' || class == (is_float(type) ? 'f' : 'i');
}

Type promote(Type a, Type b) {
    a = computed_type(a), b = computed_type(b);
    if (is_integer(a) && is_integer(b) && a != b) return TKC_I64;
    return a > b ? a : b;
}

bool broadcast_shapes(const Shape *a, const Shape *b, Shape *both) {
    Shape longer = a->rank > b->rank ? *a : *b, shorter = a->rank > b->rank ? *b : *a;
    for (int axis = 0; axis < shorter.rank; axis++) {
        int64_t *extent = &longer.extents[longer.rank - shorter.rank + axis], other = shorter.extents[axis];
        if (*extent != 1 && other != 1 && *extent != other) return false;
        if (other != 1) *extent = other;
    }
    *both = longer;
    return true;
}

static Type working_type(const Form *form, const Value *operands) {
    if (form->typing == GIVES_LEFT) return computed_type(operands[0].type);
    Type type = TKC_BOOL;
    for (int i = 0; i < form_arity(form); i++) {
        bool takes_other_type = operands[i].is_literal && (is_float(type) || !is_float(operands[i].type));
        if (!takes_other_type) type = promote(type, operands[i].type);
    }
    if (form->typing == GIVES_FLOAT && !is_float(type)) return TKC_F32;
    return type == TKC_BOOL ? TKC_I32 : type;
}

static Value define_form(Builder *builder, const Form *form, const Value *operands, Type working, Type result) {
    Value value = {.type = result, .may_be_product = form->traits & MULTIPLIES};
    const char *names[MAX_ARITY] = {0};
    for (int i = 0; i < form_arity(form); i++) {
        names[i] = operands[i].name;
        broadcast_shapes(&value.shape, &operands[i].shape, &value.shape);
        /* The simplifier may take an operation away, so a product is assumed to show through any. */
        value.may_be_product = is_float(result) && (value.may_be_product || operands[i].may_be_product);
    }
    value.radius = bound_form(builder, form, operands, working, result);
    return define(builder, value, substitute(builder, form->pattern, names));
}

Value apply_form(Builder *builder, const Form *form, const Value *operands) {
    Type working = working_type(form, operands);
    return define_form(builder, form, operands, working, form->typing == GIVES_BOOL ? TKC_BOOL : working);
}

Value apply_pattern(Builder *builder, const char *pattern, const Value *operands) {
    int found = 0;
    while (found < form_count - 1 && strcmp(forms[found].pattern, pattern) != 0) found++;
    assert(strcmp(forms[found].pattern, pattern) == 0);
    return apply_form(builder, &forms[found], operands);
}

/* Rounding is monotonic, so the corners of the operand's ball bound it with nothing to add. */
Value apply_cast(Builder *builder, Type type, const Value *operand) {
    Form form = {FORMAT(builder, "%s($0)", type_name(type)), "n", GIVES_PROMOTED, SMOOTH, 0};
    return define_form(builder, &form, operand, computed_type(operand->type), type);
}

/* The bits of a NaN are not defined, so it becomes 0 first. */
Value apply_bitcast(Builder *builder, Type type, const Value *operand) {
    const char *bits =
        is_float(operand->type) ? FORMAT(builder, "%s(where($0 == $0, $0, 0))", type_name(operand->type)) : "$0";
    Form form = {FORMAT(builder, "bitcast(%s, %s)", bits, type_name(type)), "n", GIVES_PROMOTED, 0, 0};
    return define_form(builder, &form, operand, operand->type, type);
}
