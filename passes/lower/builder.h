/* Appends instructions to a kernel. Equal pure instructions become one and constant ones are folded, so the lowering
 * can ask for a value wherever it needs it, without remembering whether it has it. */
#ifndef PASSES_LOWER_BUILDER_H
#define PASSES_LOWER_BUILDER_H

#include "ir/kernel/kernel.h"

/* Start one with the arena, the kernel and the map's arena. */
typedef struct {
    Arena *arena;
    Kernel *kernel;
    Map numbers;
    ARRAY(bool) visible;
    ARRAY(ValueId) regions;
    Origin origin; /* What each new instruction gets. */
} Builder;

static inline const Instruction *value_of(const Builder *builder, ValueId id) {
    return kernel_value(builder->kernel, id);
}
static inline Type type_of(const Builder *builder, ValueId id) { return value_of(builder, id)->type; }

/* The operands are copied, and `lanes` left zero means one. */
ValueId emit(Builder *builder, Instruction instruction);

/* An instruction of one operand, with that operand's type and lanes. */
ValueId emit_like(Builder *builder, InstructionKind kind, ValueId operand, int64_t immediate);

ValueId emit_constant(Builder *builder, Type type, Scalar value);
ValueId emit_integer(Builder *builder, Type type, int64_t value);
void emit_comment(Builder *builder, const char *comment);

/* These emit exactly the one operation. */
ValueId emit_apply(Builder *builder, Op op, Type type, const ValueId *operands);
ValueId emit_unary(Builder *builder, Op op, ValueId operand);
ValueId emit_binary(Builder *builder, Op op, ValueId left, ValueId right);
ValueId emit_where(Builder *builder, ValueId condition, ValueId chosen, ValueId otherwise);
ValueId emit_cast(Builder *builder, Type type, ValueId operand);

/* Any operation of the language, in terms of those that a GPU has. */
ValueId emit_expanded(Builder *builder, Op op, Type type, const ValueId *operands);

/* Whether the value is this constant. */
bool is_constant(const Builder *builder, ValueId id, Scalar value);

/* Drops what no effect needs. Nothing can be emitted afterwards. */
void finish_kernel(Builder *builder);

#endif
