/* A kernel made ready to run: each value has registers, each region knows where it ends, and each common operation
 * has its routine. */
#ifndef RUNTIME_SIMULATOR_PROGRAM_H
#define RUNTIME_SIMULATOR_PROGRAM_H

#include "runtime/simulator/registers.h"

/* What the simulator adds to the instruction of the same index. */
typedef struct {
    int first_register, words; /* Where its value lies. An `if` has one register, to keep its masks in. */
    ValueId opener;            /* For an `else` or an `end`, the `if` or `loop` that it belongs to. */
    ValueId closer;            /* For an `if`, an `else` or a `loop`, the `else` or `end` that closes its region. */
    Routine *routine;          /* For an `apply` or each half of a `pack`. It may be NULL. */
} Step;

typedef struct {
    Step *steps;
    int register_count; /* For one warp. */
    bool has_meeting;
} Program;

/* Whether all of a block's threads must reach it. The simulator stops each warp there until the rest have. */
static inline bool is_meeting(InstructionKind kind) {
    return kind == DO_BARRIER || kind == DO_ARRIVE || kind == DO_AWAIT;
}

/* The kernel must pass kernel_verify. */
Program prepare_program(Arena *arena, const Kernel *kernel);

#endif
