/* The state of the simulated GPU, which the parts of the simulator share. */
#ifndef RUNTIME_SIMULATOR_MACHINE_H
#define RUNTIME_SIMULATOR_MACHINE_H

#include "ir/plan.h"
#include "runtime/simulator/program.h"

#define ALL_LANES (~(Mask)0)

/* One kernel with its arguments. Nothing in it changes while its blocks run, except the sanitizer's own state. */
typedef struct {
    const Plan *plan;
    void *const *addresses;
    const Scalar *scalars;
    struct Sanitizer *sanitizer; /* Or NULL. */
    const Kernel *kernel;
    Program program;
} Launch;

/* Where one of the kernel's memories is, as a block sees it. */
typedef struct {
    const Memory *memory;
    char *base; /* Element 0. */
    Reach reach;
} Array;

/* Room for one block at a time. Each host thread has its own. */
typedef struct {
    const Launch *launch;
    int64_t number;
    Array *arrays;
    struct Warp *warps;
    int64_t steps_run; /* By all the blocks that have had this room. */
    Diagnostic *diagnostic;
} Block;

typedef struct Warp {
    Block *block;
    int first_thread;
    Register *registers;
    ValueId next; /* The instruction to run. */
    Mask active;  /* The lanes that took every enclosing branch. It is empty only at an `else` or an `end`. */
} Warp;

/* One load or store of a whole warp. Whatever checks or counts memory traffic sees it in this form. */
typedef struct {
    const Warp *warp;
    const Instruction *instruction;
    const Array *array;
    Mask lanes;                  /* Those that are active and whose guard holds. */
    int64_t elements[WARP_SIZE]; /* The first that each of those lanes touches. */
} Access;

static inline Register *warp_value(const Warp *warp, ValueId id) {
    return warp->registers + warp->block->launch->program.steps[id].first_register;
}

/* The active lanes in which a bool holds. */
static inline Mask lanes_where(const Warp *warp, const Register *guard) {
    Mask lanes = 0;
    FOR_EACH_LANE (lane) lanes |= (Mask)(guard->words[lane] != 0) << lane;
    return lanes & warp->active;
}

static inline bool is_store(const Access *access) { return access->instruction->kind == DO_STORE; }

static inline char *element_address(const Array *array, int64_t element) {
    return array->base + element * type_size(array->memory->type);
}

/* ---- block.c ---- */

Block *make_block(Arena *arena, const Launch *launch);
Status run_block(Block *block, int64_t number);

/* Reports "in kernel K, thread T of block B " and the rest, at the instruction's place in the source. */
Status thread_fault(const Block *block, int thread, const Instruction *instruction, const char *format, ...)
    PRINTF_LIKE(4);

/* ---- warp.c ---- */

/* Runs until `next` is a barrier or the end of the kernel. */
Status run_warp(Warp *warp);

/* ---- access.c ---- */

Status run_access(const Warp *warp, ValueId id);

/* Reports that a lane "reads x[7]" or "writes x[7]", and then the problem. */
Status access_fault(const Access *access, int lane, int64_t element, const char *problem);

#endif
