/* Prepares a kernel for the simulator. Registers are reused as soon as their values die, because a kernel may have
 * 100,000 values for each of 32 warps, and the few that are alive together fit in the host's cache. */
#include "runtime/simulator/program.h"

typedef ARRAY(int) Stack;

static int top(const Stack *stack) { return stack->items[stack->count - 1]; }
static int pop(Stack *stack) { return stack->items[--stack->count]; }

static void match_regions(Arena *arena, const Kernel *kernel, Step *steps) {
    Stack open = {0};
    for (ValueId id = 0; id < kernel->instructions.count; id++) {
        InstructionKind kind = kernel_value(kernel, id)->kind;
        if ((kind == DO_ELSE || kind == DO_END) && open.count) {
            ValueId start = pop(&open);
            steps[start].closer = id;
            steps[id].opener = kernel_value(kernel, start)->kind == DO_ELSE ? steps[start].opener : start;
        }
        if (kind == DO_IF || kind == DO_ELSE || kind == DO_LOOP) PUSH(arena, &open, id);
    }
}

/* A value that comes from outside a loop is needed again in its next round, so that use lasts to the loop's end. */
static ValueId end_of_use(const Step *steps, const Stack *loops, ValueId value, ValueId user) {
    FOR_EACH (const ValueId, loop, *loops)
        if (*loop > value) return steps[*loop].closer;
    return user;
}

/* For each value, the instruction after which its registers are free. */
static ValueId *find_deaths(Arena *arena, const Kernel *kernel, const Step *steps) {
    ValueId *deaths = NEW(arena, ValueId, kernel->instructions.count);
    Stack loops = {0};
    for (ValueId id = 0; id < kernel->instructions.count; id++) {
        const Instruction *instruction = kernel_value(kernel, id);
        deaths[id] = id;
        if (instruction->kind == DO_LOOP) PUSH(arena, &loops, id);
        for (int i = 0; i < instruction->operand_count; i++) {
            ValueId operand = instruction->operands[i];
            deaths[operand] = (ValueId)larger(deaths[operand], end_of_use(steps, &loops, operand, id));
        }
        if (instruction->kind != DO_END) continue;
        deaths[steps[id].opener] = id;
        if (loops.count && top(&loops) == steps[id].opener) pop(&loops);
    }
    return deaths;
}

static int words_needed(const Instruction *instruction) {
    return instruction->kind == DO_IF ? 1 : words_in(type_size(instruction->type) * instruction->lanes);
}

/* A value takes its registers before its operands give theirs back, so it never overlaps them. */
static int assign_registers(Arena *arena, const Kernel *kernel, Step *steps) {
    const ValueId *deaths = find_deaths(arena, kernel, steps);
    Stack *dying = NEW(arena, Stack, kernel->instructions.count);
    Stack unused[MAX_WORDS + 1] = {0};
    int count = 0;
    for (ValueId id = 0; id < kernel->instructions.count; id++) {
        Step *step = &steps[id];
        step->words = words_needed(kernel_value(kernel, id));
        if (unused[step->words].count) {
            step->first_register = pop(&unused[step->words]);
        } else {
            step->first_register = count;
            count += step->words;
        }
        PUSH(arena, &dying[deaths[id]], id);
        FOR_EACH (ValueId, dead, dying[id]) PUSH(arena, &unused[steps[*dead].words], steps[*dead].first_register);
    }
    return count;
}

static Routine *choose_routine(const Kernel *kernel, const Instruction *instruction) {
    if (instruction->kind == DO_PACK) return find_routine(OP_CAST, instruction->type, TKC_F32);
    if (instruction->kind != DO_APPLY) return NULL;
    Type operand = kernel_value(kernel, instruction->operands[op_typed_operand(instruction->op)])->type;
    return find_routine(instruction->op, instruction->type, operand);
}

Program prepare_program(Arena *arena, const Kernel *kernel) {
    Program program = {.steps = NEW(arena, Step, kernel->instructions.count)};
    match_regions(arena, kernel, program.steps);
    program.register_count = assign_registers(arena, kernel, program.steps);
    for (ValueId id = 0; id < kernel->instructions.count; id++) {
        program.steps[id].routine = choose_routine(kernel, kernel_value(kernel, id));
        program.has_meeting |= is_meeting(kernel_value(kernel, id)->kind);
    }
    return program;
}
