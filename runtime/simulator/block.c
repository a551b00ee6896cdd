/* Blocks: their warps take turns, each running as far as the next barrier. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "runtime/simulator/sanitizer.h"

Status thread_fault(const Block *block, int thread, const Instruction *instruction, const char *format, ...) {
    char deed[sizeof block->diagnostic->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(deed, sizeof deed, format, arguments);
    va_end(arguments);
    return REPORT(block->diagnostic, TKC_ERROR_DEVICE, instruction->origin.span,
                  "in kernel %s, thread %d of block %" PRId64 " %s", block->launch->kernel->name, thread, block->number,
                  deed);
}

static int warp_count(const Block *block) { return block->launch->kernel->threads / WARP_SIZE; }

static Array place_array(Arena *arena, const Launch *launch, const Memory *memory) {
    if (memory->space == SPACE_SHARED) {
        char *elements = arena_allocate(arena, (size_t)memory->count, (size_t)type_size(memory->type));
        return (Array){memory, elements, {0, memory->count}};
    }
    const Buffer *buffer = &launch->plan->buffers.items[memory->buffer];
    return (Array){memory, launch->addresses[memory->buffer], layout_reach(buffer->shape, &buffer->layout)};
}

Block *make_block(Arena *arena, const Launch *launch) {
    const Kernel *kernel = launch->kernel;
    Block *block = NEW(arena, Block, 1);
    block->launch = launch;
    block->diagnostic = NEW(arena, Diagnostic, 1);
    block->arrays = NEW(arena, Array, kernel->memories.count);
    for (int i = 0; i < kernel->memories.count; i++)
        block->arrays[i] = place_array(arena, launch, &kernel->memories.items[i]);
    block->warps = NEW(arena, Warp, warp_count(block));
    Register *registers = NULL;
    for (int i = 0; i < warp_count(block); i++) {
        /* With no barrier each warp ends before the next starts, so all can use the same registers. */
        if (i == 0 || launch->program.has_barrier) registers = NEW(arena, Register, launch->program.register_count);
        block->warps[i] = (Warp){.block = block, .first_thread = i * WARP_SIZE, .registers = registers};
    }
    return block;
}

/* A warp that waits at a barrier, or NULL when all have ended. */
static const Warp *find_waiting(const Block *block) {
    for (int i = 0; i < warp_count(block); i++)
        if (block->warps[i].next < block->launch->kernel->instructions.count) return &block->warps[i];
    return NULL;
}

static Status pass_barrier(Block *block, const Warp *waiting) {
    ValueId barrier = waiting->next;
    for (int i = 0; i < warp_count(block); i++) {
        Warp *warp = &block->warps[i];
        Mask missing = warp->next == barrier ? ~warp->active : ALL_LANES;
        if (missing)
            return thread_fault(block, waiting->first_thread + next_bit(waiting->active, 0),
                                kernel_value(block->launch->kernel, barrier), "reaches a barrier without thread %d",
                                warp->first_thread + next_bit(missing, 0));
        warp->next++;
    }
    if (block->launch->sanitizer) sanitizer_pass_barrier(block->launch->sanitizer);
    return TKC_OK;
}

Status run_block(Block *block, int64_t number) {
    block->number = number;
    if (block->launch->sanitizer) sanitizer_begin_block(block->launch->sanitizer, number);
    for (int i = 0; i < warp_count(block); i++) {
        block->warps[i].next = 0;
        block->warps[i].active = ALL_LANES;
    }
    for (;;) {
        for (int i = 0; i < warp_count(block); i++) TRY(run_warp(&block->warps[i]));
        const Warp *waiting = find_waiting(block);
        if (!waiting) return TKC_OK;
        TRY(pass_barrier(block, waiting));
    }
}
