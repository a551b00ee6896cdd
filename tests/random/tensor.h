/* Test tensors: how they lie in memory, and what they hold. */
#ifndef TESTS_RANDOM_TENSOR_H
#define TESTS_RANDOM_TENSOR_H

#include "ir/graph/graph.h"
#include "tests/random/dice.h"

typedef enum {
    DATA_PLAIN,     /* Of moderate size. */
    DATA_TIED,      /* A few small whole numbers. */
    DATA_SPRINKLED, /* Plain, with special values here and there. */
    DATA_FAR,       /* Plain, but around a number far from zero. */
    DATA_RISING,    /* Plain, on a slope, so that a running maximum keeps changing. */
    DATA_STEEP,     /* So far apart that most exponentials underflow or overflow. */
    DATA_MASKED,    /* Plain, with long runs of -inf. */
    DATA_WILD,      /* Any bits. */
    DATA_SPECIAL,   /* The special values in turn. */
    DATA_EDGES,     /* The special values, then every value of a short type or those on which a conversion turns. */
} Data;

enum { SPECIAL_COUNT = 44 };

/* A tensor lies in a block of memory that has junk in its gaps and at both ends. */
typedef struct {
    Type type;
    Shape shape;
    int64_t strides[MAX_RANK];
    size_t origin, bytes; /* Where element 0 is in the block, and the block's size. */
    char *block;
    bool is_scalar;
    int updates; /* For a result, the input whose block it is. Otherwise NONE. */
} Tensor;

Tensor dense_tensor(Arena *arena, Type type, const Shape *shape);

/* Often dense, and otherwise permuted, padded, reversed or off alignment. Only a read-only one repeats elements. */
Tensor random_tensor(Arena *arena, Dice *dice, Type type, const Shape *shape, bool is_written);

/* How the rows of several tensors lie, so that all start equally far off alignment. Both count elements. */
typedef struct {
    int shift, gap;
} Rows;

Tensor tensor_of_rows(Arena *arena, Type type, const Shape *shape, Rows rows);

void fill_tensor(const Tensor *tensor, Dice *dice, Data data);

/* Where in the block the element at a row-major position is, in bytes. */
size_t element_place(const Tensor *tensor, int64_t position);

void print_tensor(Text *text, const Tensor *tensor);

#endif
