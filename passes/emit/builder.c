#include "passes/emit/builder.h"

Builder start_kernel(Arena *arena, Kernel *kernel, bool is_static) {
    Builder builder = {
        arena, kernel, is_static, .numbers.arena = arena, .sizes.arena = arena, .divisions.arena = arena};
    emit_constant(&builder, TKC_BOOL, true);
    return builder;
}

static ValueId append(Builder *builder, Instruction instruction) {
    instruction.operands =
        arena_copy(builder->arena, instruction.operands, (size_t)instruction.operand_count * sizeof(ValueId));
    if (instruction.kind != DO_CONSTANT) instruction.origin.span = builder->span;
    if (closes_region(instruction.kind))
        for (ValueId id = builder->regions.items[--builder->regions.count]; id < builder->visible.count; id++)
            builder->visible.items[id] = false;
    if (opens_region(instruction.kind)) PUSH(builder->arena, &builder->regions, builder->visible.count);
    PUSH(builder->arena, &builder->visible, true);
    return PUSH(builder->arena, &builder->kernel->instructions, instruction);
}

/* A kernel never loads a global element after storing to it, so those loads depend on nothing but their operands. */
static bool is_pure(const Builder *builder, const Instruction *instruction) {
    InstructionKind kind = instruction->kind;
    if (kind == DO_LOAD) return builder->kernel->memories.items[instruction->memory].space == SPACE_GLOBAL;
    return !instruction_table[kind].has_effect && kind != DO_VARIABLE && kind != DO_READ;
}

ValueId emit(Builder *builder, Instruction instruction) {
    if (instruction.lanes == 0) instruction.lanes = 1;
    if (!is_pure(builder, &instruction)) return append(builder, instruction);
    struct {
        int64_t detail, immediate;
        int16_t kind, type;
        int32_t lanes, operands[VECTOR_BYTES];
    } key = {instruction_detail(&instruction),
             instruction.immediate,
             instruction.kind,
             instruction.type,
             instruction.lanes,
             {0}};
    for (int i = 0; i < instruction.operand_count; i++) key.operands[i] = instruction.operands[i];
    size_t unused =
        (size_t)(VECTOR_BYTES - instruction.operand_count) / 2 * sizeof(int64_t); /* Whole words hash fastest. */
    int *id = map_slot(&builder->numbers, &key, sizeof key - unused);
    if (!is_visible(builder, *id)) *id = append(builder, instruction);
    return *id;
}

ValueId emit_like(Builder *builder, InstructionKind kind, ValueId operand, int64_t immediate) {
    const Instruction *like = value_of(builder, operand);
    return emit(builder, (Instruction){kind, like->type, like->lanes, 1, &operand, .immediate = immediate});
}

ValueId named(Builder *builder, const char *name, ValueId id) {
    Instruction *value = &builder->kernel->instructions.items[id];
    if (!value->origin.name && value->kind != DO_CONSTANT) value->origin.name = name;
    return id;
}

ValueId emit_constant(Builder *builder, Type type, Scalar value) {
    return emit(builder, (Instruction){DO_CONSTANT, type, .constant = value});
}

ValueId emit_integer(Builder *builder, Type type, int64_t value) {
    return emit_constant(builder, type, scalar_from_integer(type, value));
}

ValueId emit_number(Builder *builder, Type type, double value) {
    return emit_constant(builder, type, scalar_from_double(type, value));
}

void emit_comment(Builder *builder, const char *comment) {
    builder->span = NO_SPAN;
    emit(builder, (Instruction){DO_COMMENT, .comment = comment});
}

void emit_barrier(Builder *builder) { emit(builder, (Instruction){.kind = DO_BARRIER}); }

void emit_write(Builder *builder, ValueId variable, ValueId value) {
    emit(builder, (Instruction){DO_WRITE, .operand_count = 2, .operands = (ValueId[]){variable, value}});
}

ValueId emit_thread(Builder *builder) { return emit(builder, (Instruction){DO_THREAD, .type = TKC_U32}); }
ValueId emit_block(Builder *builder) { return emit(builder, (Instruction){DO_BLOCK, .type = TKC_U32}); }

void emit_if(Builder *builder, ValueId condition) {
    emit(builder, (Instruction){DO_IF, .operand_count = 1, .operands = &condition});
}

void emit_else(Builder *builder) { emit(builder, (Instruction){.kind = DO_ELSE}); }
void emit_end(Builder *builder) { emit(builder, (Instruction){.kind = DO_END}); }

bool is_constant(const Builder *builder, ValueId id, Scalar value) {
    return value_of(builder, id)->kind == DO_CONSTANT && value_of(builder, id)->constant == value;
}

/* The host's math functions differ from the GPU's in the last place, and a value must be the same in every kernel
 * that computes it. So among float operations only the cheap ones, which are exact, are folded. */
static ValueId fold_constants(Builder *builder, Op op, Type type, const ValueId *operands) {
    if (is_float(type) && op_table[op].cost > 1) return NONE;
    Scalar values[MAX_ARITY] = {0};
    for (int i = 0; i < op_table[op].arity; i++) {
        if (value_of(builder, operands[i])->kind != DO_CONSTANT) return NONE;
        values[i] = value_of(builder, operands[i])->constant;
    }
    return emit_constant(builder, type,
                         scalar_apply(op, type, type_of(builder, operands[op_typed_operand(op)]), values));
}

/* The operand that a constant beside it leaves unchanged, or that decides the result alone. */
static ValueId fold_identity(const Builder *builder, Op op, Type type, const ValueId *operands) {
    if (op == OP_CAST && type_of(builder, operands[0]) == type) return operands[0];
    if (op == OP_WHERE && (is_constant(builder, operands[0], true) || operands[1] == operands[2])) return operands[1];
    if (op == OP_WHERE && is_constant(builder, operands[0], false)) return operands[2];
    for (int side = 0; side < 2 && op_has(op, COMMUTES) && !is_float(type); side++) {
        ValueId it = operands[side];
        if ((op == OP_ADD || op == OP_OR) && is_constant(builder, it, 0)) return operands[1 - side];
        if (op == OP_AND && is_constant(builder, it, 0)) return it;
        bool one_is_identity = op == OP_MULTIPLY || (op == OP_AND && type == TKC_BOOL);
        if (one_is_identity && is_constant(builder, it, 1)) return operands[1 - side];
    }
    return NONE;
}

ValueId emit_apply(Builder *builder, Op op, Type type, const ValueId *operands) {
    ValueId value = fold_identity(builder, op, type, operands);
    if (value == NONE) value = fold_constants(builder, op, type, operands);
    return value != NONE ? value
                         : emit(builder, (Instruction){DO_APPLY, type, 1, op_table[op].arity, operands, .op = op});
}

ValueId emit_unary(Builder *builder, Op op, ValueId operand) {
    return emit_apply(builder, op, type_of(builder, operand), (ValueId[MAX_ARITY]){operand});
}

ValueId emit_binary(Builder *builder, Op op, ValueId left, ValueId right) {
    Type type = op_has(op, COMPARES) ? TKC_BOOL : type_of(builder, left);
    return emit_apply(builder, op, type, (ValueId[MAX_ARITY]){left, right});
}

ValueId emit_where(Builder *builder, ValueId condition, ValueId chosen, ValueId otherwise) {
    return emit_apply(builder, OP_WHERE, type_of(builder, chosen), (ValueId[]){condition, chosen, otherwise});
}

ValueId emit_cast(Builder *builder, Type type, ValueId operand) {
    return emit_apply(builder, OP_CAST, type, (ValueId[MAX_ARITY]){operand});
}

ValueId emit_bitcast(Builder *builder, Type type, ValueId operand) {
    return emit_apply(builder, OP_BITCAST, type, (ValueId[MAX_ARITY]){operand});
}

ValueId emit_step(Builder *builder, ValueId base, ValueId count, ValueId stride) {
    Type type = type_of(builder, base);
    ValueId steps = emit_cast(builder, type, count);
    ValueId distance = emit_binary(builder, OP_MULTIPLY, steps, emit_cast(builder, type, stride));
    return emit_binary(builder, OP_ADD, base, distance);
}

static bool *find_live(const Builder *builder) {
    const Kernel *kernel = builder->kernel;
    bool *live = NEW(builder->arena, bool, kernel->instructions.count);
    for (ValueId id = kernel->instructions.count - 1; id >= 0; id--) {
        const Instruction *instruction = kernel_value(kernel, id);
        live[id] |= instruction_table[instruction->kind].has_effect;
        for (int i = 0; live[id] && i < instruction->operand_count; i++) live[instruction->operands[i]] = true;
    }
    return live;
}

void finish_kernel(Builder *builder) {
    Kernel *kernel = builder->kernel;
    const bool *live = find_live(builder);
    ValueId *moved = NEW(builder->arena, ValueId, kernel->instructions.count);
    int count = 0;
    for (ValueId id = 0; id < kernel->instructions.count; id++) {
        if (!live[id]) continue;
        Instruction instruction = *kernel_value(kernel, id);
        ValueId *operands = (ValueId *)instruction.operands; /* append made this copy. */
        for (int i = 0; i < instruction.operand_count; i++) operands[i] = moved[operands[i]];
        moved[id] = count;
        kernel->instructions.items[count++] = instruction;
    }
    kernel->instructions.count = count;
    drop_unused_sizes(builder);
}
