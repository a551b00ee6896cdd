/* Checks that a kernel obeys the rules of kernel.h. A failure is a fault in the lowering. */
#include "ir/kernel/kernel.h"

enum { MOST_OPERANDS = VECTOR_BYTES };

static bool is_scalar_of(const Instruction *value, Type type) { return value->type == type && value->lanes == 1; }
static bool is_like(const Instruction *a, const Instruction *b) { return a->type == b->type && a->lanes == b->lanes; }

static bool is_index(const Instruction *value) {
    return value->lanes == 1 && is_integer(value->type) && !is_narrow(value->type);
}

static bool is_application(const Instruction *it, const Instruction **operands) {
    Type types[MAX_ARITY] = {0};
    if (it->operand_count != op_table[it->op].arity) return false;
    for (int i = 0; i < it->operand_count; i++) {
        if (operands[i]->lanes != 1) return false;
        types[i] = operands[i]->type;
    }
    return it->lanes == 1 && op_accepts(it->op, it->type, types);
}

/* Whether the kernel has such an array, with elements of the instruction's type. */
static bool has_array(const Kernel *kernel, const Instruction *it, int number) {
    return number >= 0 && number < kernel->memories.count && kernel->memories.items[number].type == it->type;
}

static bool is_access(const Kernel *kernel, const Instruction *it, const Instruction **operands, int count) {
    return has_array(kernel, it, it->memory) && it->operand_count == count && is_index(operands[ACCESS_INDEX]) &&
           is_scalar_of(operands[ACCESS_GUARD], TKC_BOOL);
}

static bool is_store(const Kernel *kernel, const Instruction *it, const Instruction **operands, int count) {
    return is_access(kernel, it, operands, count) && kernel->memories.items[it->memory].is_written &&
           is_like(it, operands[ACCESS_VALUE]);
}

static bool is_shared(const Kernel *kernel, int number) { return kernel->memories.items[number].space == SPACE_SHARED; }

static bool is_copy(const Kernel *kernel, const Instruction *it, const Instruction **operands) {
    int bytes = it->lanes * type_size(it->type);
    return is_access(kernel, it, operands, ACCESS_VALUE + 1) && !is_shared(kernel, it->memory) &&
           has_array(kernel, it, it->target) && is_shared(kernel, it->target) &&
           is_scalar_of(operands[ACCESS_VALUE], TKC_U32) && (bytes == 4 || bytes == 8 || bytes == 16);
}

static bool is_send(const Kernel *kernel, const Instruction *it, const Instruction **operands) {
    return is_store(kernel, it, operands, ACCESS_PEER + 1) && is_shared(kernel, it->memory) &&
           is_scalar_of(operands[ACCESS_PEER], TKC_U32);
}

static bool is_accumulation(const Kernel *kernel, const Instruction *it, const Instruction **operands) {
    return is_store(kernel, it, operands, ACCESS_VALUE + 1) && it->lanes == 1 && type_size(it->type) >= 4;
}

/* A post or a poll. */
static bool is_message(const Kernel *kernel, const Instruction *it, const Instruction **operands) {
    bool is_formed = it->kind == DO_POST ? is_store(kernel, it, operands, ACCESS_VALUE + 1)
                                         : is_access(kernel, it, operands, ACCESS_GUARD + 1);
    return is_formed && is_scalar_of(it, TKC_I64) && !is_shared(kernel, it->memory) &&
           kernel->memories.items[it->memory].is_written;
}

static bool is_vector(const Instruction *it, const Instruction **operands) {
    for (int i = 0; i < it->operand_count; i++)
        if (operands[i]->type != it->type || operands[i]->lanes * it->operand_count != it->lanes) return false;
    return it->operand_count > 1;
}

static bool is_splice(const Instruction *it, const Instruction **operands) {
    return it->operand_count == 3 && is_like(it, operands[0]) && is_like(it, operands[1]) &&
           is_scalar_of(operands[2], TKC_U32) && it->lanes > 1 && it->lanes * type_size(it->type) >= 8;
}

static bool is_argument(const Kernel *kernel, const Instruction *it) {
    if (it->immediate < 0 || it->immediate >= kernel->arguments.count) return false;
    const Argument *argument = &kernel->arguments.items[it->immediate];
    return argument->memory == NONE && is_scalar_of(it, argument->type);
}

static bool is_well_typed(const Kernel *kernel, const Instruction *it, const Instruction **operands) {
    int count = it->operand_count;
    switch (it->kind) {
    case DO_CONSTANT: return count == 0 && it->lanes == 1;
    case DO_ARGUMENT: return count == 0 && is_argument(kernel, it);
    case DO_THREAD:
    case DO_BLOCK: return count == 0 && is_scalar_of(it, TKC_U32);
    case DO_APPLY: return is_application(it, operands);
    case DO_LOAD: return is_access(kernel, it, operands, ACCESS_GUARD + 1);
    case DO_STORE: return is_store(kernel, it, operands, ACCESS_VALUE + 1);
    case DO_COPY: return is_copy(kernel, it, operands);
    case DO_SEND: return is_send(kernel, it, operands);
    case DO_PREFETCH: return is_access(kernel, it, operands, ACCESS_GUARD + 1) && !is_shared(kernel, it->memory);
    case DO_ACCUMULATE: return is_accumulation(kernel, it, operands);
    case DO_POST:
    case DO_POLL: return is_message(kernel, it, operands);
    case DO_EXTRACT: return count == 1 && is_scalar_of(it, operands[0]->type) && it->immediate < operands[0]->lanes;
    case DO_VECTOR: return is_vector(it, operands);
    case DO_SPLICE: return is_splice(it, operands);
    case DO_PACK:
        return count == 2 && is_scalar_of(operands[0], TKC_F32) && is_scalar_of(operands[1], TKC_F32) &&
               it->lanes == 2 && is_float(it->type) && is_narrow(it->type);
    case DO_PIN:
    case DO_VARIABLE: return count == 1 && is_like(it, operands[0]);
    case DO_SHUFFLE: return count == 1 && is_like(it, operands[0]) && !is_narrow(it->type) && it->immediate < WARP_SIZE;
    case DO_READ: return count == 1 && is_like(it, operands[0]) && operands[0]->kind == DO_VARIABLE;
    case DO_WRITE: return count == 2 && is_like(operands[0], operands[1]) && operands[0]->kind == DO_VARIABLE;
    case DO_LOOP: return count == 1 && is_index(it) && is_like(it, operands[0]);
    case DO_IF: return count == 1 && is_scalar_of(operands[0], TKC_BOOL);
    case DO_ARRIVE: return count == 0 && (it->immediate == 0 || it->immediate == 1);
    case DO_AWAIT:
    case DO_DRAIN:
    case DO_BARRIER:
    case DO_ELSE:
    case DO_END:
    case DO_COMMENT: return count == 0;
    }
    return false;
}

static const char *instruction_fault(const Kernel *kernel, ValueId id, const bool *visible) {
    const Instruction *it = kernel_value(kernel, id);
    if (it->operand_count > MOST_OPERANDS) return "has too many operands";
    const Instruction *operands[MOST_OPERANDS] = {0};
    for (int i = 0; i < it->operand_count; i++) {
        if (it->operands[i] < 0 || it->operands[i] >= id || !visible[it->operands[i]])
            return "uses a value that it cannot see";
        operands[i] = kernel_value(kernel, it->operands[i]);
    }
    bool fits = is_power_of_two(it->lanes) && it->lanes * type_size(it->type) <= VECTOR_BYTES;
    if (instruction_table[it->kind].gives_value && !fits) return "has a bad number of lanes";
    bool needs_cluster = it->kind == DO_SEND || it->kind == DO_ARRIVE || it->kind == DO_AWAIT;
    if (needs_cluster && cluster_size(kernel) == 1) return "needs a cluster";
    return is_well_typed(kernel, it, operands) ? NULL : "has operands that do not suit it";
}

static bool fits_hardware(const Kernel *kernel) {
    return kernel->threads > 0 && kernel->threads <= MAX_THREADS && kernel->threads % WARP_SIZE == 0 &&
           kernel->blocks > 0 && kernel->blocks <= INT32_MAX && kernel_static_bytes(kernel) <= MAX_SHARED_BYTES &&
           kernel->cluster <= MAX_CLUSTER && kernel->blocks % cluster_size(kernel) == 0 && kernel->resident >= 0;
}

Status kernel_verify(Arena *arena, const Kernel *kernel, Diagnostic *diagnostic) {
    bool *visible = NEW(arena, bool, kernel->instructions.count);
    ValueId *regions = NEW(arena, ValueId, kernel->instructions.count);
    int depth = 0;
    for (ValueId id = 0; id < kernel->instructions.count; id++) {
        const Instruction *it = kernel_value(kernel, id);
        const char *fault = instruction_fault(kernel, id, visible);
        if (closes_region(it->kind) && depth == 0) fault = "closes no region";
        if (fault)
            return REPORT(diagnostic, TKC_ERROR_INTERNAL, it->origin.span, "%%%d of %s %s", id, kernel->name, fault);
        if (closes_region(it->kind))
            for (ValueId inside = regions[--depth]; inside < id; inside++) visible[inside] = false;
        if (opens_region(it->kind)) regions[depth++] = id;
        visible[id] = instruction_table[it->kind].gives_value;
    }
    if (depth) return REPORT(diagnostic, TKC_ERROR_INTERNAL, NO_SPAN, "%s leaves a region open", kernel->name);
    if (!fits_hardware(kernel)) return REPORT(diagnostic, TKC_ERROR_INTERNAL, NO_SPAN, "%s fits no GPU", kernel->name);
    return TKC_OK;
}
