/* The elementwise expressions that graphs are made of, and what is known of the accuracy of each. */
#ifndef TESTS_RANDOM_GENERATOR_FORMS_H
#define TESTS_RANDOM_GENERATOR_FORMS_H

#include <string.h>

#include "tests/random/generator/builder.h"

enum {
    SMOOTH = 1 << 0,     /* It may be given inexact operands. */
    ERRS = 1 << 1,       /* It is not correctly rounded. */
    CHEAPENS = 1 << 2,   /* It may have a cheaper form. */
    ADDS = 1 << 3,       /* It may fuse with an operand that is a product. */
    MULTIPLIES = 1 << 4, /* It may become a product. */
    DIVIDES = 1 << 5,    /* It has a pole where its second operand is 0. */
    WAVES = 1 << 6,      /* It is monotonic only over short stretches. */
    RESCALES = 1 << 7,   /* A sum of it may be computed online. */
    USES_ERF = 1 << 8,   /* Its cheaper form may err absolutely. */
    COMPOSITE = 1 << 9,  /* It is several operations of the library. */
};

typedef enum { GIVES_PROMOTED, GIVES_FLOAT, GIVES_BOOL, GIVES_LEFT } Typing;

typedef struct {
    const char *pattern;
    const char *classes; /* For each operand: `b`ool, `i`nteger, `f`loat, or `n`umber for either of those two. */
    Typing typing;
    int traits;
    int ulps; /* How far apart the device and the reference may be on the same operands, if either is inexact. */
} Form;

extern const Form forms[];
extern const int form_count;

static inline int form_arity(const Form *form) { return (int)strlen(form->classes); }
bool is_of_class(Type type, char class);

/* The computed type in which two numbers meet. */
Type promote(Type a, Type b);

/* Whether the shapes broadcast, and to what. */
bool broadcast_shapes(const Shape *a, const Shape *b, Shape *both);

/* The operands are of the form's classes, they broadcast, and the first that is no bool is no literal. */
Value apply_form(Builder *builder, const Form *form, const Value *operands);
Value apply_pattern(Builder *builder, const char *pattern, const Value *operands);

static inline Value unary(Builder *builder, const char *pattern, Value x) {
    return apply_pattern(builder, pattern, &x);
}
static inline Value binary(Builder *builder, const char *pattern, Value a, Value b) {
    return apply_pattern(builder, pattern, (Value[]){a, b});
}

/* Only an exact value may be converted to a type that is no float. */
Value apply_cast(Builder *builder, Type type, const Value *operand);

/* The operand is exact, and the types have one width. */
Value apply_bitcast(Builder *builder, Type type, const Value *operand);

#endif
