/* Lowering: write out what one thread of each group does.
 * Needs the schedules. Leaves one kernel for each group.
 *
 * The reductions and stores are done in order of depth, and those of one depth that need the same loops share a sweep
 * over the data. Outside loops a sweep finds the values of the earlier ones, so a row waits in registers; inside a loop
 * it cannot, so a long row is read again. */
#include "ir/schedule/traffic.h"
#include "ir/schedule/update.h"
#include "passes/lower/lowering.h"
#include "passes/passes.h"

/* ---- Sweeps and their loops ---- */

static void complete_sinks(Lowering *lowering, TermList *pending);

static Mask unopened_loops(const Lowering *lowering, Mask axes) {
    const Schedule *schedule = lowering->schedule;
    return schedule_dimensions_of(schedule, axes) & schedule_dimensions_at(schedule, LEVEL_LOOP) &
           ~lowering->open_loops;
}

/* The reductions that the sweep needs and that can be finished without opening another loop. */
static TermList find_ready_reductions(const Lowering *lowering, const Sweep *sweep) {
    TermList needed = find_needed_terms(lowering, sweep, true);
    TermList ready = {0};
    FOR_EACH (const TermId, id, needed) {
        const Term *term = group_term(lowering->group, *id);
        if (term->kind == TERM_REDUCE && !unopened_loops(lowering, term->axes))
            PUSH(lowering->plan->arena, &ready, *id);
    }
    return ready;
}

static void open_loop(Lowering *lowering, int dimension) {
    int64_t turns = lowering->schedule->dimensions[dimension].factors[LEVEL_LOOP];
    ValueId count = emit_integer_size(lowering->builder, (Role){"turns", bit(dimension)},
                                      turns <= UINT32_MAX ? TKC_U32 : TKC_I64, turns);
    lowering->loop_counters[dimension] = emit_like(lowering->builder, DO_LOOP, count, 0);
    lowering->open_loops |= bit(dimension);
}

static void close_loop(Lowering *lowering, int dimension) {
    lowering->builder->origin = (Origin){0};
    emit(lowering->builder, (Instruction){.kind = DO_END});
    lowering->open_loops &= ~bit(dimension);
    for (TermId id = 0; id < lowering->group->terms.count; id++)
        if (has_bit(lowering->terms[id].varies, dimension)) lowering->terms[id].is_finished = false;
}

static void nest_loops(Lowering *lowering, const Sweep *sweep, Mask loops) {
    if (!loops) {
        lowering->sweep_start = lowering->builder->kernel->instructions.count;
        visit_points(lowering, sweep);
        return;
    }
    int outermost = next_bit(loops, 0);
    open_loop(lowering, outermost);
    TermList inner = find_ready_reductions(lowering, sweep);
    complete_sinks(lowering, &inner);
    nest_loops(lowering, sweep, loops & ~bit(outermost));
    close_loop(lowering, outermost);
}

static const char *describe_sweep(const Lowering *lowering, const Sweep *sweep) {
    Text text = {.arena = lowering->plan->arena};
    for (int i = 0; i < sweep->sinks.count && i < 8; i++) {
        const Term *term = group_term(lowering->group, sweep->sinks.items[i]);
        if (term->kind == TERM_STORE)
            text_print(&text, "%stores %s", i ? ", and s" : "S", lowering->plan->buffers.items[term->buffer].name);
        else
            text_print(&text, "%sakes its share of the %s", i ? ", and t" : "T", reducer_table[term->reducer].name);
    }
    return arena_format(text.arena, "%s.", text_string(&text));
}

static void run_sweep(Lowering *lowering, Sweep *sweep, Mask loops) {
    emit_comment(lowering->builder, describe_sweep(lowering, sweep));
    FOR_EACH (const TermId, id, sweep->sinks)
        if (group_term(lowering->group, *id)->kind == TERM_REDUCE)
            PUSH(lowering->plan->arena, &sweep->reductions, begin_reduction(lowering, *id, loops != 0));
    nest_loops(lowering, sweep, loops);
    finish_reductions(lowering, sweep->reductions.items, sweep->reductions.count);
}

/* A store over an input comes last of all, when nothing needs the old value any more. Only one that spans the domain
 * can have its old value loaded here, and all those share a sweep: a second would compute from the new values. */
static int turn_of(const Lowering *lowering, TermId id) {
    const Term *term = group_term(lowering->group, id);
    bool overwrites = overwrites_input(lowering->plan, term);
    return overwrites && term->axes == first_bits(lowering->group->domain.count) ? lowering->group->terms.count
                                                                                 : lowering->depths[id];
}

static void complete_sinks(Lowering *lowering, TermList *pending) {
    while (pending->count) {
        TermId first = pending->items[0];
        FOR_EACH (const TermId, id, *pending)
            if (turn_of(lowering, *id) < turn_of(lowering, first)) first = *id;
        Mask loops = unopened_loops(lowering, term_span(group_term(lowering->group, first)));
        Sweep sweep = {0};
        int left = 0;
        FOR_EACH (const TermId, id, *pending) {
            if (turn_of(lowering, *id) == turn_of(lowering, first) &&
                unopened_loops(lowering, term_span(group_term(lowering->group, *id))) == loops)
                PUSH(lowering->plan->arena, &sweep.sinks, *id);
            else
                pending->items[left++] = *id;
        }
        pending->count = left;
        run_sweep(lowering, &sweep, loops);
    }
}

/* ---- The kernel's arguments ---- */

static bool is_overwritten(const Plan *plan, const Buffer *buffer) {
    return buffer->kind == BUFFER_PARAMETER && plan->parameters[buffer->position].overwritten_by != NONE;
}

static int add_global_array(Lowering *lowering, const Term *access) {
    const Plan *plan = lowering->plan;
    Kernel *kernel = lowering->builder->kernel;
    const Buffer *buffer = &plan->buffers.items[access->buffer];
    bool stores = access->kind == TERM_STORE;
    Memory memory = {
        buffer->name,         SPACE_GLOBAL,
        buffer->type,         access->buffer,
        .is_written = stores, .is_aliased = stores ? buffer->overwrites_input : is_overwritten(plan, buffer)};
    PUSH(plan->arena, &kernel->arguments,
         (Argument){buffer->name, buffer->type, kernel->memories.count, .parameter = NONE});
    return PUSH(plan->arena, &kernel->memories, memory);
}

static void declare_arrays(Lowering *lowering, TermKind kind) {
    Map memories = {.arena = lowering->plan->arena};
    for (TermId id = 0; id < lowering->group->terms.count; id++) {
        const Term *term = group_term(lowering->group, id);
        if (term->kind != kind) continue;
        int *memory = map_slot(&memories, &term->buffer, sizeof term->buffer);
        if (*memory == NONE) *memory = add_global_array(lowering, term);
        lowering->terms[id].memory = *memory;
    }
}

static void declare_scalars(Lowering *lowering) {
    const Plan *plan = lowering->plan;
    for (TermId id = 0; id < lowering->group->terms.count; id++) {
        const Term *term = group_term(lowering->group, id);
        if (term->kind != TERM_ARGUMENT) continue;
        Argument argument = {plan->graph->parameters.items[term->parameter].name, term->type, NONE,
                             .parameter = term->parameter};
        lowering->terms[id].argument = PUSH(plan->arena, &lowering->builder->kernel->arguments, argument);
    }
}

/* ---- The pass ---- */

static void lower_terms(Lowering *lowering) {
    Arena *arena = lowering->plan->arena;
    Sweep stores = {0};
    place_slots(lowering);
    for (TermId id = 0; id < lowering->group->terms.count; id++) {
        const Term *term = group_term(lowering->group, id);
        lowering->terms[id] = (TermState){schedule_dimensions_of(lowering->schedule, term->axes),
                                          NEW(arena, ValueId, lowering->slot_count), .memory = NONE};
        if (term->kind == TERM_STORE) PUSH(arena, &stores.sinks, id);
    }
    declare_arrays(lowering, TERM_LOAD);
    declare_arrays(lowering, TERM_STORE);
    declare_scalars(lowering);
    TermList pending = find_ready_reductions(lowering, &stores);
    FOR_EACH (const TermId, id, stores.sinks) PUSH(arena, &pending, *id);
    complete_sinks(lowering, &pending);
    finish_kernel(lowering->builder);
}

Kernel lower_group(const Plan *plan, int number) {
    const Group *group = plan->groups.items[number];
    const Schedule *schedule = &plan->schedules[number];
    Kernel kernel = {arena_format(plan->arena, "tkc_%s_%d", plan->graph->name, number),
                     schedule_factor(schedule, ALL_DIMENSIONS, LEVEL_GRID), .threads = schedule_threads(schedule)};
    Builder builder = start_kernel(plan->arena, &kernel, plan->options.is_static);
    Lowering lowering = {plan,
                         group,
                         schedule,
                         index_pool(plan->arena),
                         &builder,
                         NEW(plan->arena, TermState, group->terms.count),
                         .depths = group_depths(group)};
    lower_terms(&lowering);
    return kernel;
}

Status lower_groups(Plan *plan, Diagnostic *diagnostic) {
    (void)diagnostic;
    for (int number = 0; number < plan->groups.count; number++)
        PUSH(plan->arena, &plan->kernels, lower_group(plan, number));
    return TKC_OK;
}
