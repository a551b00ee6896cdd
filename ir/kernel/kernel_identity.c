/* What tells one kernel's machine code from another's. */
#include <string.h>

#include "ir/kernel/kernel.h"

#define APPEND(bytes, ...) text_append(bytes, (const char *)(int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}))

int64_t instruction_detail(const Instruction *instruction) {
    if (instruction->kind == DO_CONSTANT) return (int64_t)instruction->constant;
    if (instruction->kind == DO_APPLY) return instruction->op;
    if (instruction->kind == DO_COPY) return (int64_t)instruction->target << 32 | instruction->memory;
    return accesses_memory(instruction->kind) ? instruction->memory : 0;
}

static const Memory *last_dynamic(const Kernel *kernel) {
    const Memory *last = NULL;
    FOR_EACH (const Memory, memory, kernel->memories)
        if (memory->is_dynamic) last = memory;
    return last;
}

void kernel_identity(Text *bytes, const Kernel *kernel) {
    text_append(bytes, kernel->name, strlen(kernel->name) + 1);
    const Memory *open_ended = last_dynamic(kernel);
    APPEND(bytes, kernel->threads, cluster_size(kernel), kernel->resident, kernel->memories.count,
           kernel->arguments.count);
    FOR_EACH (const Memory, memory, kernel->memories)
        APPEND(bytes, memory->space, memory->type, memory == open_ended ? 0 : memory->count, memory->is_written,
               memory->is_aliased, memory->is_dynamic, memory->is_streamed);
    FOR_EACH (const Argument, argument, kernel->arguments) APPEND(bytes, argument->type, argument->memory);
    FOR_EACH (const Instruction, it, kernel->instructions) {
        APPEND(bytes, it->kind | it->type << 8 | it->lanes << 16 | it->operand_count << 24, it->immediate,
               instruction_detail(it));
        if (it->operand_count)
            text_append(bytes, (const char *)it->operands, (size_t)it->operand_count * sizeof(ValueId));
    }
}
