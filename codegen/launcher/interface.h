/* What a launcher's header and source agree on: its names, and the parameters of the function that launches. */
#ifndef CODEGEN_LAUNCHER_INTERFACE_H
#define CODEGEN_LAUNCHER_INTERFACE_H

#include "ir/plan.h"

/* One of the graph's parameters, or a result that updates none. */
typedef struct {
    const char *name; /* For macros and messages. Its own, unless that is taken or starts with an underscore. */
    Type type;
    const Shape *shape;
    Layout layout;
    const Parameter *parameter; /* Or NULL. */
    const Result *result;       /* The one that is written to it, or NULL. */
} Operand;

typedef struct {
    Arena *arena;
    const Plan *plan;
    const char *prefix;
    ARRAY(Operand) operands;
    int *parameter_operands, *result_operands; /* For each of the graph's, the number of its operand. */
} Interface;

Interface describe_interface(Arena *arena, const Plan *plan, const char *name);

static inline bool is_by_value(const Operand *operand) { return operand->parameter && operand->parameter->is_scalar; }

/* Whether the caller passes a float, which the launcher rounds to the parameter's type. */
static inline bool is_rounded(const Operand *operand) {
    return is_by_value(operand) && is_float(operand->type) && is_narrow(operand->type);
}

/* Such as "x_", and "const float *x_". */
const char *operand_identifier(Arena *arena, const Operand *operand);
const char *operand_declaration(Arena *arena, const Operand *operand);

/* The bytes from its lowest address to its highest, as a Reach. */
Reach operand_bytes(const Operand *operand);

/* Whether its strides may leave room for another tensor between its elements. */
bool has_gaps(const Operand *operand);

const char *in_capitals(Arena *arena, const char *name);

#endif
