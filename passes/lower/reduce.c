/* Reductions. Each is a state, an identity and a merge, and the same merge serves at every level: within a thread,
 * between the turns of a loop, across lanes by shuffles, and across warps through shared memory. The order is fixed by
 * the schedule alone, so every run, and every thread that gets a copy of the result, has the same bits. */
#include "passes/lower/lowering.h"

enum { BEST, POSITION, MAX_STATE };

/* A partial result. Only argmax and argmin have a position. */
typedef struct {
    ValueId parts[MAX_STATE];
} State;

/* One result of a thread. Slots under one guard are folded in unmasked, and then kept or dropped together. */
typedef struct {
    int slot;
    State settled, running;
    ValueId guard;
    State cells; /* What the earlier turns of the loops left. */
} Fold;

struct Reduction {
    TermId id;
    const Term *term;
    Mask reduced; /* Dimensions. */
    bool has_loops;
    int part_count;
    State identity;
    ARRAY(Fold) folds;
    int *fold_of_slot;
};

/* ---- States ---- */

static State identity_of(Lowering *lowering, const Term *term) {
    Type type = group_term(lowering->group, term->operands[0])->type;
    ValueId start = emit_constant(lowering->builder, type, reducer_identity(term->reducer, type));
    bool is_short = index_high(term->index) < UINT32_MAX;
    return (State){
        {start, emit_integer(lowering->builder, is_short ? TKC_U32 : TKC_I64, is_short ? UINT32_MAX : INT64_MAX)}};
}

/* Whether `a` is strictly better than `b`. A NaN is better than any number. */
static ValueId emit_beats(Builder *builder, Op merge, ValueId a, ValueId b) {
    ValueId is_no_better =
        merge == OP_MAXIMUM ? emit_binary(builder, OP_LESS_EQUAL, a, b) : emit_binary(builder, OP_LESS_EQUAL, b, a);
    ValueId beats = emit_unary(builder, OP_NOT, is_no_better);
    return is_float(type_of(builder, a)) ? emit_binary(builder, OP_AND, beats, emit_binary(builder, OP_EQUAL, b, b))
                                         : beats;
}

static State choose(Builder *builder, const Reduction *reduction, ValueId condition, State chosen, State otherwise) {
    for (int i = 0; i < reduction->part_count; i++)
        chosen.parts[i] = emit_where(builder, condition, chosen.parts[i], otherwise.parts[i]);
    return chosen;
}

static State merge(Builder *builder, const Reduction *reduction, State a, State b) {
    const ReducerInfo *reducer = &reducer_table[reduction->term->reducer];
    if (!reducer->finds_position) return (State){{emit_binary(builder, reducer->merge, a.parts[BEST], b.parts[BEST])}};
    ValueId a_beats = emit_beats(builder, reducer->merge, a.parts[BEST], b.parts[BEST]);
    ValueId b_beats = emit_beats(builder, reducer->merge, b.parts[BEST], a.parts[BEST]);
    ValueId b_is_earlier = emit_binary(builder, OP_LESS, b.parts[POSITION], a.parts[POSITION]);
    ValueId b_wins_tie = emit_binary(builder, OP_AND, b_is_earlier, emit_unary(builder, OP_NOT, a_beats));
    return choose(builder, reduction, emit_binary(builder, OP_OR, b_beats, b_wins_tie), b, a);
}

static State emit_each(Builder *builder, const Reduction *reduction, InstructionKind kind, State state,
                       int64_t immediate) {
    for (int i = 0; i < reduction->part_count; i++)
        state.parts[i] = emit_like(builder, kind, state.parts[i], immediate);
    return state;
}

/* ---- Within a thread ---- */

Reduction *begin_reduction(Lowering *lowering, TermId id, bool has_loops) {
    Arena *arena = lowering->plan->arena;
    const Term *term = group_term(lowering->group, id);
    lowering->builder->origin = term->origin;
    Reduction *reduction = NEW(arena, Reduction, 1);
    *reduction = (Reduction){id,
                             term,
                             schedule_dimensions_of(lowering->schedule, term->reduced),
                             has_loops,
                             reducer_table[term->reducer].finds_position ? 2 : 1,
                             identity_of(lowering, term),
                             .fold_of_slot = NEW(arena, int, lowering->slot_count)};
    for (int slot = 0; slot < lowering->slot_count; slot++) {
        if (project_slot(lowering, slot, lowering->terms[id].varies) != slot) continue;
        Fold fold = {slot, reduction->identity, reduction->identity, .guard = NONE};
        if (has_loops) fold.cells = emit_each(lowering->builder, reduction, DO_VARIABLE, reduction->identity, 0);
        reduction->fold_of_slot[slot] = PUSH(arena, &reduction->folds, fold);
    }
    return reduction;
}

static void settle(Builder *builder, const Reduction *reduction, Fold *fold) {
    if (fold->guard != NONE) fold->running = choose(builder, reduction, fold->guard, fold->running, fold->settled);
    fold->settled = fold->running;
}

static State accumulate(Lowering *lowering, const Reduction *reduction, State state, int slot) {
    Builder *builder = lowering->builder;
    const Term *term = reduction->term;
    State element = {{*term_value(lowering, term->operands[0], slot)}};
    if (term->reducer == REDUCE_DOT) {
        ValueId operands[] = {element.parts[BEST], *term_value(lowering, term->operands[1], slot), state.parts[BEST]};
        return (State){{emit_apply(builder, OP_FMA, term->type, operands)}};
    }
    if (reducer_table[term->reducer].finds_position) {
        ValueId position = emit_index(lowering, point_at(lowering, reduction->id, slot));
        element.parts[POSITION] = emit_cast(builder, type_of(builder, state.parts[POSITION]), position);
    }
    return merge(builder, reduction, state, element);
}

void fold_slot(Lowering *lowering, Reduction *reduction, int slot) {
    Mask varies = lowering->terms[reduction->id].varies;
    if (project_slot(lowering, slot, varies | reduction->reduced) != slot) return;
    lowering->builder->origin = reduction->term->origin;
    Fold *fold = &reduction->folds.items[reduction->fold_of_slot[project_slot(lowering, slot, varies)]];
    ValueId guard = emit_is_inside(lowering, slot, reduction->reduced);
    if (guard != fold->guard) settle(lowering->builder, reduction, fold);
    fold->guard = guard;
    fold->running = accumulate(lowering, reduction, fold->running, slot);
}

/* Each turn is added up by itself first, which keeps the rounding error of a long loop small. */
void end_turn(Lowering *lowering, Reduction *reduction) {
    Builder *builder = lowering->builder;
    builder->origin = reduction->term->origin;
    FOR_EACH (Fold, fold, reduction->folds) {
        settle(builder, reduction, fold);
        if (!reduction->has_loops) continue;
        State total = merge(builder, reduction, emit_each(builder, reduction, DO_READ, fold->cells, 0), fold->settled);
        for (int i = 0; i < reduction->part_count; i++)
            emit(builder, (Instruction){DO_WRITE, .operand_count = 2,
                                        .operands = (ValueId[]){fold->cells.parts[i], total.parts[i]}});
    }
}

/* ---- Across lanes ---- */

/* A butterfly: after one exchange for each bit, all the lanes that differ only in those bits have the total. */
static State merge_lanes(Builder *builder, const Reduction *reduction, State state, Mask bits) {
    FOR_EACH_BIT (place, bits)
        state = merge(builder, reduction, state, emit_each(builder, reduction, DO_SHUFFLE, state, bit(place)));
    return state;
}

/* ---- Across warps ---- */

/* Shared memory holds an array [fold][warp][team], where a team is the threads that share a result. */
typedef struct {
    int64_t warps, teams;
    Index team;
} Exchange;

static Exchange plan_exchange(const Lowering *lowering, const Reduction *reduction) {
    const Schedule *schedule = lowering->schedule;
    Mask others = ~reduction->reduced;
    int64_t lanes = schedule_factor(schedule, others, LEVEL_LANE);
    Index team = index_add(lowering->pool, place_among(lowering, others, LEVEL_LANE), lanes,
                           place_among(lowering, others, LEVEL_WARP));
    return (Exchange){schedule_factor(schedule, reduction->reduced, LEVEL_WARP),
                      lanes * schedule_factor(schedule, others, LEVEL_WARP), team};
}

static void add_shared_arrays(Lowering *lowering, const Reduction *reduction, Exchange exchange) {
    Arena *arena = lowering->plan->arena;
    Kernel *kernel = lowering->builder->kernel;
    lowering->terms[reduction->id].memory = kernel->memories.count;
    for (int i = 0; i < reduction->part_count; i++) {
        const char *name =
            arena_format(arena, "partial_%s", i == BEST ? reducer_table[reduction->term->reducer].name : "position");
        PUSH(arena, &kernel->memories,
             (Memory){name, SPACE_SHARED, type_of(lowering->builder, reduction->identity.parts[i]), NONE,
                      reduction->folds.count * exchange.warps * exchange.teams, .is_written = true});
    }
}

static void list_state(Lowering *lowering, const Reduction *reduction, Elements *elements, Element element,
                       State *state) {
    for (int i = 0; i < reduction->part_count; i++) {
        element.memory = lowering->terms[reduction->id].memory + i;
        element.value = &state->parts[i];
        element.origin = reduction->term->origin;
        PUSH(lowering->plan->arena, elements, element);
    }
}

static Point exchange_point(const Lowering *lowering, Exchange exchange, int fold, Index warp) {
    Index index = index_add(lowering->pool, exchange.team, exchange.teams, index_shift(warp, fold * exchange.warps));
    return (Point){index, .is_shared = true};
}

static void publish(Lowering *lowering, Reduction *reduction) {
    Exchange exchange = plan_exchange(lowering, reduction);
    if (lowering->terms[reduction->id].memory == NONE) add_shared_arrays(lowering, reduction, exchange);
    ValueId is_first_lane =
        emit_is_zero(lowering, (Point){.index = place_among(lowering, reduction->reduced, LEVEL_LANE)});
    Index warp = place_among(lowering, reduction->reduced, LEVEL_WARP);
    Elements elements = {0};
    for (int fold = 0; fold < reduction->folds.count; fold++) {
        Element element = {.point = exchange_point(lowering, exchange, fold, warp), .guard = is_first_lane};
        list_state(lowering, reduction, &elements, element, &reduction->folds.items[fold].settled);
    }
    emit_accesses(lowering, DO_STORE, &elements);
}

static Mask lowest_bits(Mask bits, int64_t combinations) {
    Mask rest = bits;
    for (; combinations > 1; combinations /= 2) rest &= rest - 1;
    return bits & ~rest;
}

/* Each thread reads a few partials itself, which is quicker than a shuffle. Lanes share out any more. */
static void collect(Lowering *lowering, Reduction *reduction) {
    enum { READ_ALONE = 8 };
    Builder *builder = lowering->builder;
    Exchange exchange = plan_exchange(lowering, reduction);
    int64_t lanes = schedule_factor(lowering->schedule, reduction->reduced, LEVEL_LANE);
    int64_t readers = exchange.warps <= READ_ALONE ? 1
                                                   : common_divisor(common_divisor(lanes, exchange.warps),
                                                                    power_of_two_at_most(exchange.warps / 4));
    int share = (int)(exchange.warps / readers);
    Index reader = index_modulo(lowering->pool, place_among(lowering, reduction->reduced, LEVEL_LANE), readers);
    State *partials = NEW(lowering->plan->arena, State, share);
    for (int fold = 0; fold < reduction->folds.count; fold++) {
        Elements elements = {0};
        for (int i = 0; i < share; i++) {
            Point point =
                exchange_point(lowering, exchange, fold, index_add(lowering->pool, index_constant(i), share, reader));
            list_state(lowering, reduction, &elements, (Element){.point = point, .guard = ALWAYS}, &partials[i]);
        }
        emit_accesses(lowering, DO_LOAD, &elements);
        for (int step = 1; step < share; step *= 2)
            for (int i = 0; i + step < share; i += 2 * step)
                partials[i] = merge(builder, reduction, partials[i], partials[i + step]);
        Mask bits = lowest_bits(lane_bits(lowering, reduction->reduced), readers);
        reduction->folds.items[fold].settled = merge_lanes(builder, reduction, partials[0], bits);
    }
}

static bool crosses_warps(const Lowering *lowering, const Reduction *reduction) {
    return (reduction->reduced & schedule_dimensions_at(lowering->schedule, LEVEL_WARP)) != 0;
}

/* The reductions share one barrier. In a loop a second one keeps the next turn from overwriting what is still unread.
 */
static void merge_warps(Lowering *lowering, Reduction *const *reductions, int count) {
    emit_comment(lowering->builder, "Merge across warps, through shared memory.");
    for (int i = 0; i < count; i++)
        if (crosses_warps(lowering, reductions[i])) publish(lowering, reductions[i]);
    emit(lowering->builder, (Instruction){.kind = DO_BARRIER});
    for (int i = 0; i < count; i++)
        if (crosses_warps(lowering, reductions[i])) collect(lowering, reductions[i]);
    if (lowering->open_loops) emit(lowering->builder, (Instruction){.kind = DO_BARRIER});
}

static void merge_within_warp(Lowering *lowering, Reduction *reduction) {
    Builder *builder = lowering->builder;
    Mask bits = lane_bits(lowering, reduction->reduced);
    if (bits) emit_comment(builder, "Merge across lanes, by shuffles.");
    builder->origin = reduction->term->origin;
    FOR_EACH (Fold, fold, reduction->folds) {
        if (reduction->has_loops) fold->settled = emit_each(builder, reduction, DO_READ, fold->cells, 0);
        fold->settled = merge_lanes(builder, reduction, fold->settled, bits);
    }
}

void finish_reductions(Lowering *lowering, Reduction *const *reductions, int count) {
    bool needs_barrier = false;
    for (int i = 0; i < count; i++) {
        merge_within_warp(lowering, reductions[i]);
        needs_barrier |= crosses_warps(lowering, reductions[i]);
    }
    if (needs_barrier) merge_warps(lowering, reductions, count);
    for (int i = 0; i < count; i++) {
        const Reduction *reduction = reductions[i];
        TermState *state = &lowering->terms[reduction->id];
        FOR_EACH (const Fold, fold, reduction->folds)
            state->values[fold->slot] =
                emit_cast(lowering->builder, reduction->term->type, fold->settled.parts[reduction->part_count - 1]);
        state->is_finished = true;
    }
}
