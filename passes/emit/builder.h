/* Appends instructions to a kernel. Equal pure instructions become one and constant ones are folded, so the lowering
 * can ask for a value wherever it needs it, without remembering whether it has it. */
#ifndef PASSES_EMIT_BUILDER_H
#define PASSES_EMIT_BUILDER_H

#include "ir/kernel/kernel.h"

/* Start one with start_kernel. */
typedef struct {
    Arena *arena;
    Kernel *kernel;
    bool is_static;
    Map numbers, sizes, divisions;
    ARRAY(bool) visible;
    ARRAY(ValueId) regions;
    Span span; /* What each new instruction serves. */
} Builder;

/* The constant True, which every kernel starts with. */
enum { ALWAYS = 0 };

Builder start_kernel(Arena *arena, Kernel *kernel, bool is_static);

static inline const Instruction *value_of(const Builder *builder, ValueId id) {
    return kernel_value(builder->kernel, id);
}
static inline Type type_of(const Builder *builder, ValueId id) { return value_of(builder, id)->type; }

/* Whether the next instruction may use the value, which may be NONE. */
static inline bool is_visible(const Builder *builder, ValueId id) { return id != NONE && builder->visible.items[id]; }

/* The operands are copied, and `lanes` left zero means one. */
ValueId emit(Builder *builder, Instruction instruction);

/* An instruction of one operand, with that operand's type and lanes. */
ValueId emit_like(Builder *builder, InstructionKind kind, ValueId operand, int64_t immediate);

/* Gives the value, which a reader now knows by this name unless it had one. The name may be NULL. */
ValueId named(Builder *builder, const char *name, ValueId id);

ValueId emit_constant(Builder *builder, Type type, Scalar value);
ValueId emit_integer(Builder *builder, Type type, int64_t value);
ValueId emit_number(Builder *builder, Type type, double value);
void emit_comment(Builder *builder, const char *comment);
void emit_barrier(Builder *builder);
void emit_write(Builder *builder, ValueId variable, ValueId value);

/* The numbers of this thread and of its block. */
ValueId emit_thread(Builder *builder);
ValueId emit_block(Builder *builder);

void emit_if(Builder *builder, ValueId condition);
void emit_else(Builder *builder);
void emit_end(Builder *builder);

/* These emit exactly the one operation. */
ValueId emit_apply(Builder *builder, Op op, Type type, const ValueId *operands);
ValueId emit_unary(Builder *builder, Op op, ValueId operand);
ValueId emit_binary(Builder *builder, Op op, ValueId left, ValueId right);
ValueId emit_where(Builder *builder, ValueId condition, ValueId chosen, ValueId otherwise);
ValueId emit_cast(Builder *builder, Type type, ValueId operand);
ValueId emit_bitcast(Builder *builder, Type type, ValueId operand);

/* For formulas, in a function that has a `builder`. */
#define UNARY(op, operand) emit_unary(builder, OP_##op, operand)
#define BINARY(op, left, right) emit_binary(builder, OP_##op, left, right)
#define REAL(value) emit_number(builder, TKC_F32, value)
#define WHERE(condition, chosen, otherwise) emit_where(builder, condition, chosen, otherwise)

/* base + count * stride, in the type of `base`. */
ValueId emit_step(Builder *builder, ValueId base, ValueId count, ValueId stride);

/* Whether the value is this constant. */
bool is_constant(const Builder *builder, ValueId id, Scalar value);

/* Drops what no effect needs. Nothing can be emitted afterwards. */
void finish_kernel(Builder *builder);

/* ---- expand.c ---- */

/* Any operation of the language, in terms of those that a GPU has. */
ValueId emit_expanded(Builder *builder, Op op, Type type, const ValueId *operands);

/* ---- sizes.c: numbers that are arguments, unless the kernel is static ---- */

/* What a size is for. Equal sizes share an argument only if they have one role, because a kernel that counted on a
 * coincidence, such as a matrix being square, would serve no other shape. */
typedef struct {
    const char *name; /* Compared by address. */
    Mask owners;
    const char *meaning;
} Role;

ValueId emit_size(Builder *builder, Role role, Type type, Scalar value);
ValueId emit_integer_size(Builder *builder, Role role, Type type, int64_t value);

/* The size that a value is, or NULL. */
const Argument *size_behind(const Builder *builder, ValueId id);

typedef struct {
    ValueId divisor, quotient, remainder;
} Division;

/* The divisor is at least 2. The dividend is a u32 or an i64, and neither has its top bit set. */
Division emit_division(Builder *builder, Mask owners, ValueId dividend, int64_t divisor);

void drop_unused_sizes(Builder *builder);

#endif
