/* Loads and stores that go through shared memory, by the routes of route.h. The loads all move before the first sweep
 * and the stores after the last, so the sweeps see only another array and another index. */
#include "passes/lower/lowering.h"

static const Dimension *dimension_at(const Lowering *lowering, int number) {
    return &lowering->schedule->dimensions[number];
}

static Index thread_index(const Lowering *lowering) {
    return index_variable(lowering->pool, VARIABLE_THREAD, schedule_threads(lowering->schedule));
}

/* The two sides of a move. */
typedef struct {
    Elements global, shared;
} Move;

static void add_element(Lowering *lowering, Move *move, TermId id, Element global, Point shared) {
    PUSH(lowering->plan->arena, &move->global, global);
    PUSH(lowering->plan->arena, &move->shared,
         (Element){lowering->terms[id].staging, shared, global.guard, .origin = global.origin});
}

static void emit_move(Lowering *lowering, TermId id, Move *move) {
    if (group_term(lowering->group, id)->kind == TERM_LOAD)
        emit_transfer(lowering, &move->global, &move->shared);
    else
        emit_transfer(lowering, &move->shared, &move->global);
}

static void move_slots(Lowering *lowering, TermId id, Point (*place)(Lowering *lowering, TermId id, int slot)) {
    Move move = {0};
    for (int slot = 0; slot < lowering->slot_count - (lowering->peeled != NONE); slot++) {
        Element global = global_element(lowering, id, slot);
        add_element(lowering, &move, id, global, place(lowering, id, slot));
    }
    emit_move(lowering, id, &move);
}

/* ---- Parked rows ---- */

static Point parked_point(Lowering *lowering, TermId id, int slot) {
    Builder *builder = lowering->builder;
    int looped = lowering->routes[id].inner;
    int64_t width = common_divisor(dimension_at(lowering, lowering->schedule->fastest)->factors[LEVEL_VECTOR],
                                   VECTOR_BYTES / type_size(group_term(lowering->group, id)->type));
    int64_t turn = lowering->routes[id].count / dimension_at(lowering, looped)->factors[LEVEL_LOOP];
    int64_t first = slot / width * width * schedule_threads(lowering->schedule) + slot % width;
    return (Point){index_add(lowering->pool, index_constant(first), width, thread_index(lowering)), .is_shared = true,
                   .base = BINARY(MULTIPLY, lowering->loop_counters[looped], emit_integer(builder, TKC_U32, turn)),
                   .base_divisor = turn};
}

/* The ends of a peeled row are asked for now as well, so that they too are on their way. */
static void park(Lowering *lowering, const TermList *loads) {
    int looped = lowering->routes[loads->items[0]].inner;
    emit_comment(lowering->builder, "Park this thread's share in shared memory, for every pass to read.");
    open_loop(lowering, looped);
    FOR_EACH (const TermId, id, *loads) move_slots(lowering, *id, parked_point);
    close_loop(lowering, looped);
    lowering->first_slot = lowering->slot_count - (lowering->peeled != NONE);
    access_all(lowering, loads, TERM_LOAD);
    lowering->first_slot = 0;
    load_ahead(lowering, looped);
}

/* ---- Runs of rows ---- */

/* The block's part of an access. It starts as far off alignment in shared memory as it does in global. */
typedef struct {
    int width;
    ValueId start, skew;
    ValueId length, head, body;
    ValueId row_length;
} RowRun;

static RowRun find_run(Lowering *lowering, TermId id) {
    Builder *builder = lowering->builder;
    const Term *term = group_term(lowering->group, id);
    const Route *route = &lowering->routes[id];
    const Dimension *rows = dimension_at(lowering, route->outer);
    const Dimension *row = dimension_at(lowering, route->inner);
    int64_t first;
    is_one_run(lowering->group, rows, row, term, &first);
    bool is_short = first >= 0 && first + dimension_coverage(rows) * dimension_coverage(row) < INT32_MAX;
    Type type = is_short ? TKC_I32 : TKC_I64;
    RowRun run = {VECTOR_BYTES / type_size(term->type), .row_length = emit_extent(lowering, route->inner)};

    ValueId tile = emit_integer(builder, type, dimension_tile(rows));
    ValueId first_row = BINARY(MULTIPLY, emit_cast(builder, type, emit_block_place(lowering, route->outer)), tile);
    ValueId rows_left = BINARY(SUBTRACT, emit_cast(builder, type, emit_extent(lowering, route->outer)), first_row);
    ValueId own_rows = BINARY(MAXIMUM, BINARY(MINIMUM, rows_left, tile), emit_integer(builder, type, 0));
    run.length = BINARY(MULTIPLY, emit_cast(builder, TKC_U32, own_rows), run.row_length);
    ValueId offset =
        first ? emit_integer_size(builder, (Role){"offset", (Mask)id}, type, first) : emit_integer(builder, type, 0);
    run.start = emit_step(builder, offset, run.row_length, first_row);

    int64_t misalignment = lowering->plan->buffers.items[term->buffer].layout.misalignment / type_size(term->type);
    ValueId low_bits = emit_integer(builder, TKC_U32, run.width - 1);
    bool blocks_keep_step = dimension_tile(rows) % run.width == 0;
    ValueId lead = blocks_keep_step ? emit_integer(builder, TKC_U32, first) : emit_cast(builder, TKC_U32, run.start);
    run.skew = BINARY(AND, BINARY(ADD, lead, emit_integer(builder, TKC_U32, misalignment)), low_bits);
    run.head = BINARY(AND, UNARY(NEGATE, run.skew), low_bits);
    if (!is_constant(builder, run.head, 0)) run.head = BINARY(MINIMUM, run.head, run.length);
    run.body = BINARY(AND, BINARY(SUBTRACT, run.length, run.head), UNARY(NOT, low_bits));
    return run;
}

static Point run_point(Lowering *lowering, TermId id, int slot) {
    const Route *route = &lowering->routes[id];
    RowRun run = find_run(lowering, id);
    ValueId row = emit_index(lowering, (Point){.index = position_in_tile(lowering, slot, route->outer)});
    return (Point){position_in_tile(lowering, slot, route->inner), .is_shared = true,
                   .base = emit_step(lowering->builder, run.skew, row, run.row_length), .base_divisor = 1};
}

/* Adds the element that lies `index` past `base` in the run. The divisor is that of its base in both memories. */
static void add_from_run(Lowering *lowering, Move *move, TermId id, const RowRun *run, Point at, ValueId guard) {
    Builder *builder = lowering->builder;
    const Term *term = group_term(lowering->group, id);
    int misalignment = lowering->plan->buffers.items[term->buffer].layout.misalignment / type_size(term->type);
    Type type = type_of(builder, run->start);
    Point global = at;
    global.index.offset -= misalignment;
    global.base = BINARY(ADD, BINARY(ADD, run->start, emit_cast(builder, type, at.base)),
                         emit_integer(builder, type, misalignment));
    at.base = BINARY(ADD, run->skew, at.base);
    add_element(lowering, move, id, (Element){lowering->terms[id].memory, global, guard, .origin = term->origin}, at);
}

static void move_run(Lowering *lowering, TermId id) {
    Builder *builder = lowering->builder;
    RowRun run = find_run(lowering, id);
    int64_t step = (int64_t)run.width * schedule_threads(lowering->schedule);
    Move body = {0};
    for (int64_t first = 0; first < lowering->routes[id].count - run.width; first += step) {
        Index vector = index_add(lowering->pool, index_constant(first), run.width, thread_index(lowering));
        ValueId guard = BINARY(LESS, emit_index(lowering, (Point){.index = vector}), run.body);
        for (int lane = 0; lane < run.width; lane++)
            add_from_run(lowering, &body, id, &run,
                         (Point){index_shift(vector, lane), .base = run.head, .base_divisor = run.width}, guard);
    }
    emit_move(lowering, id, &body);

    Move ends = {0};
    ValueId thread = emit_index(lowering, (Point){.index = thread_index(lowering)});
    ValueId position = WHERE(BINARY(LESS, thread, run.head), thread, BINARY(ADD, thread, run.body));
    add_from_run(lowering, &ends, id, &run,
                 (Point){index_constant(0), .is_shared = true, .base = position, .base_divisor = 1},
                 BINARY(LESS, position, run.length));
    emit_move(lowering, id, &ends);
}

/* ---- Transposed tiles ---- */

/* The rows that one thread's vector crosses make a band, and the padding lies between the bands. */
static Point tile_point(Lowering *lowering, TermId id, int slot) {
    IndexPool *pool = lowering->pool;
    const Route *route = &lowering->routes[id];
    Index row = position_in_tile(lowering, slot, route->outer);
    int64_t rows = dimension_tile(dimension_at(lowering, route->outer));
    for (int number = 0; number < lowering->schedule->count; number++) {
        if (number == route->outer || number == route->inner) continue;
        row = index_add(pool, row, rows, position_in_tile(lowering, slot, number));
        rows *= dimension_tile(dimension_at(lowering, number));
    }
    int64_t band = lowering->grid->dimensions[route->outer].factors[LEVEL_VECTOR];
    Index index = index_add(pool, position_in_tile(lowering, slot, route->inner),
                            dimension_tile(dimension_at(lowering, route->inner)), index_modulo(pool, row, band));
    return (Point){index_add(pool, index, route->pitch, index_divide(pool, row, band)), .is_shared = true};
}

static void deal_threads(Dimension *dimension, int64_t *lanes, int64_t *warps) {
    int64_t vectors = dimension_tile(dimension) / dimension->factors[LEVEL_VECTOR];
    *lanes /= dimension->factors[LEVEL_LANE] = common_divisor(vectors, *lanes);
    vectors /= dimension->factors[LEVEL_LANE];
    *warps /= dimension->factors[LEVEL_WARP] = common_divisor(vectors, *warps);
    dimension->factors[LEVEL_UNROLL] = vectors / dimension->factors[LEVEL_WARP];
}

/* The same tile, with the threads given first to another dimension. */
static Schedule turned_schedule(const Schedule *schedule, int inner) {
    Schedule turned = *schedule;
    int64_t lanes = WARP_SIZE;
    int64_t warps = schedule_threads(schedule) / WARP_SIZE;
    turned.fastest = inner;
    deal_threads(&turned.dimensions[inner], &lanes, &warps);
    for (int number = schedule->count - 1; number >= 0; number--)
        if (number != inner) deal_threads(&turned.dimensions[number], &lanes, &warps);
    return turned;
}

static void move_tile(Lowering *lowering, TermId id) {
    Schedule schedule = turned_schedule(lowering->schedule, lowering->routes[id].inner);
    Lowering turned = *lowering;
    turned.schedule = &schedule;
    place_slots(&turned);
    Index *indices = lowering->terms[id].indices;
    lowering->terms[id].indices = NULL;
    move_slots(&turned, id, tile_point);
    lowering->terms[id].indices = indices;
}

/* ---- All of them ---- */

Point staged_point(Lowering *lowering, TermId id, int slot) {
    RouteKind kind = lowering->routes[id].kind;
    return (kind == ROUTE_PARKED ? parked_point : kind == ROUTE_RUN ? run_point : tile_point)(lowering, id, slot);
}

static TermList routed_terms(const Lowering *lowering, TermKind kind) {
    TermList terms = {0};
    for (TermId id = 0; id < lowering->group->terms.count; id++)
        if (group_term(lowering->group, id)->kind == kind && lowering->routes[id].kind != ROUTE_DIRECT &&
            lowering->routes[id].kind != ROUTE_TALLY)
            PUSH(lowering->plan->arena, &terms, id);
    return terms;
}

static void declare_arrays(Lowering *lowering, const TermList *terms) {
    FOR_EACH (const TermId, id, *terms) {
        const Term *term = group_term(lowering->group, *id);
        const Buffer *buffer = &lowering->plan->buffers.items[term->buffer];
        const char *form = lowering->schedule->is_staged ? "staged" : "parked";
        Memory memory = {arena_format(lowering->plan->arena, "%s_%s", form, buffer->name),
                         SPACE_SHARED,
                         buffer->type,
                         NONE,
                         lowering->routes[*id].count,
                         .is_written = true,
                         .is_dynamic = true,
                         .is_padded = lowering->routes[*id].kind == ROUTE_RUN && term->kind == TERM_LOAD};
        lowering->terms[*id].staging = PUSH(lowering->plan->arena, &lowering->builder->kernel->memories, memory);
    }
}

static void move_tiles(Lowering *lowering, const TermList *terms, const char *comment) {
    emit_comment(lowering->builder, comment);
    FOR_EACH (const TermId, id, *terms) (lowering->routes[*id].kind == ROUTE_RUN ? move_run : move_tile)(lowering, *id);
}

void stage_in(Lowering *lowering) {
    TermList loads = routed_terms(lowering, TERM_LOAD);
    TermList stores = routed_terms(lowering, TERM_STORE);
    declare_arrays(lowering, &loads);
    declare_arrays(lowering, &stores);
    if (loads.count == 0) return;
    if (lowering->schedule->is_staged)
        move_tiles(lowering, &loads, "The block brings its tile into shared memory, in the order of global memory.");
    else
        park(lowering, &loads);
    if (lowering->plan->target.arch >= 80) emit(lowering->builder, (Instruction){.kind = DO_DRAIN});
    if (lowering->schedule->is_staged) emit_barrier(lowering->builder);
}

void stage_out(Lowering *lowering) {
    TermList stores = routed_terms(lowering, TERM_STORE);
    if (stores.count == 0) return;
    emit_barrier(lowering->builder);
    move_tiles(lowering, &stores, "The block writes its tile out, in the order of global memory.");
}
