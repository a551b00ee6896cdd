/* Scans. Each level learns what lies before it: a vector within the thread, then lanes by shuffles, warps and unrolled
 * steps through shared memory, turns through a carry, and blocks through the chain. What lies past the end of a line
 * reaches only what lies past it too, so nothing needs a mask. */
#include "ir/schedule/lines.h"
#include "passes/lower/lowering.h"

/* One of a thread's lines. */
typedef struct {
    int slot;
    ValueId *before; /* For each unrolled step, what the block has ahead of this thread's vector. */
    ValueId *totals; /* For each step, what the warp has. */
    ValueId total;   /* What the block has. */
} Line;

typedef struct {
    Lowering *lowering;
    TermId id;
    const Term *term;
    Op op;
    ValueId identity;
    int number; /* The dimension. */
    int steps, width, warps;
    int stride; /* Between the slots of neighbouring elements. */
    ARRAY(Line) lines;
    int64_t block_lines;
    Index first_line; /* This thread's, among the block's. */
} Scan;

/* Only -0.0 leaves every float as it is. */
ValueId scan_identity(Builder *builder, const Term *scan) {
    if (scan->reducer == REDUCE_SUM) return emit_number(builder, scan->type, -0.0);
    return emit_constant(builder, scan->type, reducer_identity(scan->reducer, scan->type));
}

static ValueId join(const Scan *scan, ValueId earlier, ValueId later) {
    if (earlier == scan->identity || later == scan->identity) return earlier == scan->identity ? later : earlier;
    return emit_binary(scan->lowering->builder, scan->op, earlier, later);
}

static Scan plan_scan(Lowering *lowering, TermId id) {
    const Schedule *schedule = lowering->schedule;
    const Term *term = group_term(lowering->group, id);
    int number = schedule->count - 1;
    const int64_t *factors = schedule->dimensions[number].factors;
    Scan scan = {lowering,
                 id,
                 term,
                 reducer_table[term->reducer].merge,
                 scan_identity(lowering->builder, term),
                 number,
                 (int)factors[LEVEL_UNROLL],
                 (int)factors[LEVEL_VECTOR],
                 .warps = (int)factors[LEVEL_WARP]};
    for (int slot = lowering->slot_count - 1; slot > 0; slot--)
        if (lowering->slots[slot].steps[number].part == slot) scan.stride = slot;
    for (int slot = 0; slot < lowering->slot_count; slot++)
        if (project_slot(lowering, slot, lowering->terms[id].varies & ~bit(number)) == slot)
            PUSH(lowering->plan->arena, &scan.lines,
                 (Line){slot, NEW(lowering->plan->arena, ValueId, scan.steps),
                        NEW(lowering->plan->arena, ValueId, scan.steps), NONE});
    scan.block_lines =
        (int64_t)scan.lines.count * schedule_threads(schedule) / (factors[LEVEL_WARP] * factors[LEVEL_LANE]);
    scan.first_line =
        index_add(lowering->pool, index_constant(0), scan.lines.count, place_in_team(lowering, ~bit(number)));
    return scan;
}

void begin_scan(Lowering *lowering, TermId id) {
    Scan scan = plan_scan(lowering, id);
    ValueId *carries = lowering->terms[id].carries = NEW(lowering->plan->arena, ValueId, lowering->slot_count);
    FOR_EACH (const Line, line, scan.lines)
        carries[line->slot] =
            named(lowering->builder, "carry", emit_like(lowering->builder, DO_VARIABLE, scan.identity, 0));
}

static int slot_of(const Scan *scan, const Line *line, int step, int lane) {
    return line->slot + (step * scan->width + lane) * scan->stride;
}

/* ---- Within a warp ---- */

/* A butterfly, in which the upper half of each exchange also learns of the lower. */
static void scan_step(const Scan *scan, Line *line, int step) {
    Lowering *lowering = scan->lowering;
    Builder *builder = lowering->builder;
    ValueId total = scan->identity;
    for (int lane = 0; lane < scan->width; lane++) {
        int slot = slot_of(scan, line, step, lane);
        total = *term_value(lowering, scan->id, slot) =
            named(builder, "running", join(scan, total, *term_value(lowering, scan->term->operands[0], slot)));
    }
    ValueId thread = emit_thread(builder);
    ValueId before = scan->identity;
    FOR_EACH_BIT (place, lane_bits(lowering, bit(scan->number))) {
        ValueId other = named(builder, "other", emit_like(builder, DO_SHUFFLE, total, bit(place)));
        ValueId is_upper = BINARY(NOT_EQUAL, BINARY(AND, thread, emit_integer(builder, TKC_U32, bit(place))),
                                  emit_integer(builder, TKC_U32, 0));
        before =
            named(builder, "before", WHERE(named(builder, "is_upper", is_upper), join(scan, other, before), before));
        total = named(builder, "total", join(scan, total, other));
    }
    line->before[step] = before;
    line->totals[step] = total;
}

/* ---- Within a block ---- */

static Element shared_element(const Scan *scan, Index index, ValueId guard, ValueId *value) {
    return (Element){scan->lowering->terms[scan->id].memory,
                     {index, .is_shared = true},
                     guard,
                     value,
                     .origin = {scan->term->origin.span, NULL}};
}

/* The array is [step][line][warp]. */
static Index total_index(const Scan *scan, int line, int step, Index warp) {
    return index_add(scan->lowering->pool, warp, scan->warps,
                     index_shift(scan->first_line, line + step * scan->block_lines));
}

static void publish_totals(const Scan *scan) {
    Lowering *lowering = scan->lowering;
    ValueId is_first = emit_is_zero(lowering, (Point){.index = place_among(lowering, bit(scan->number), LEVEL_LANE)});
    Index warp = place_among(lowering, bit(scan->number), LEVEL_WARP);
    Elements elements = {0};
    for (int line = 0; line < scan->lines.count; line++)
        for (int step = 0; step < scan->steps; step++)
            PUSH(lowering->plan->arena, &elements,
                 shared_element(scan, total_index(scan, line, step, warp), is_first,
                                &scan->lines.items[line].totals[step]));
    emit_accesses(lowering, DO_STORE, &elements);
    emit_barrier(lowering->builder);
}

/* Widens a step's `before` and its total from the warp to the block. */
static void collect_totals(const Scan *scan, int number, int step) {
    Lowering *lowering = scan->lowering;
    Builder *builder = lowering->builder;
    Line *line = &scan->lines.items[number];
    ValueId *totals = NEW(builder->arena, ValueId, scan->warps);
    Elements elements = {0};
    for (int warp = 0; warp < scan->warps; warp++)
        PUSH(builder->arena, &elements,
             shared_element(scan, total_index(scan, number, step, index_constant(warp)), ALWAYS, &totals[warp]));
    emit_accesses(lowering, DO_LOAD, &elements);
    ValueId own = emit_index(lowering, (Point){.index = place_among(lowering, bit(scan->number), LEVEL_WARP)});
    ValueId before = scan->identity;
    line->totals[step] = totals[0];
    for (int warp = 1; warp < scan->warps; warp++) {
        before = WHERE(BINARY(EQUAL, own, emit_integer(builder, TKC_U32, warp)), line->totals[step], before);
        line->totals[step] = join(scan, line->totals[step], totals[warp]);
    }
    line->before[step] = join(scan, before, line->before[step]);
}

static void scan_block(const Scan *scan) {
    if (scan->warps > 1) publish_totals(scan);
    for (int number = 0; number < scan->lines.count; number++) {
        Line *line = &scan->lines.items[number];
        line->total = scan->identity;
        for (int step = 0; step < scan->steps; step++) {
            if (scan->warps > 1) collect_totals(scan, number, step);
            line->before[step] = join(scan, line->total, line->before[step]);
            line->total = join(scan, line->total, line->totals[step]);
        }
    }
    if (scan->warps > 1 && scan->lowering->open_loops) emit_barrier(scan->lowering->builder);
}

/* ---- Beyond it. These give what each line has before this block's turn. ---- */

static void carry_over(const Scan *scan, ValueId *earlier) {
    Builder *builder = scan->lowering->builder;
    for (int number = 0; number < scan->lines.count; number++) {
        ValueId carry = scan->lowering->terms[scan->id].carries[scan->lines.items[number].slot];
        earlier[number] = emit_like(builder, DO_READ, carry, 0);
        emit_write(builder, carry, join(scan, earlier[number], scan->lines.items[number].total));
    }
}

static void ask_chain(const Scan *scan, ValueId *earlier) {
    Lowering *lowering = scan->lowering;
    Arena *arena = lowering->plan->arena;
    int64_t first = scan->warps > 1 ? scan->block_lines * scan->steps * scan->warps : 0;
    int levels = chain_levels(lowering->group->parts);
    ValueId is_first = emit_is_first_along(lowering, bit(scan->number));
    ChainLine *lines = NEW(arena, ChainLine, scan->lines.count);
    Elements totals = {0};
    Elements answers = {0};
    for (int number = 0; number < scan->lines.count; number++) {
        Index line = index_shift(scan->first_line, number);
        lines[number] = (ChainLine){emit_index(lowering, (Point){line, .is_shared = true}), scan->block_lines,
                                    scan->lines.items[number].total, NEW(arena, ValueId, levels), is_first};
        PUSH(arena, &totals, shared_element(scan, index_shift(line, first), is_first, &lines[number].total));
        for (int level = 0; level < levels; level++)
            PUSH(arena, &answers,
                 shared_element(scan, index_shift(line, first + (1 + level) * scan->block_lines), ALWAYS,
                                &lines[number].levels[level]));
    }
    emit_accesses(lowering, DO_STORE, &totals);
    emit_barrier(lowering->builder);
    poll_chain(lowering, scan->id, first, scan->block_lines);
    emit_barrier(lowering->builder);
    emit_accesses(lowering, DO_LOAD, &answers);
    for (int number = 0; number < scan->lines.count; number++)
        earlier[number] = finish_chain_line(lowering, scan->id, lines[number]);
}

static void declare_totals(Lowering *lowering, TermId id) {
    const Term *term = group_term(lowering->group, id);
    int64_t count = scan_shared_elements(lowering->schedule, lowering->group, term);
    if (count && lowering->terms[id].memory == NONE)
        lowering->terms[id].memory =
            PUSH(lowering->plan->arena, &lowering->builder->kernel->memories,
                 (Memory){"totals", SPACE_SHARED, term->type, NONE, count, .is_written = true});
}

void emit_scan(Lowering *lowering, TermId id) {
    emit_comment(lowering->builder, "Scan each vector, and add what lies before it.");
    Scan scan = plan_scan(lowering, id);
    lowering->builder->span = scan.term->origin.span;
    declare_totals(lowering, id);
    FOR_EACH (Line, line, scan.lines)
        for (int step = 0; step < scan.steps; step++) scan_step(&scan, line, step);
    if (prefetches_chain(lowering)) prefetch_part(lowering, id);
    scan_block(&scan);
    ValueId *earlier = NEW(lowering->plan->arena, ValueId, scan.lines.count);
    for (int number = 0; number < scan.lines.count; number++) earlier[number] = scan.identity;
    if (has_bit(lowering->open_loops, scan.number)) carry_over(&scan, earlier);
    if (lowering->group->shared_out) ask_chain(&scan, earlier);
    for (int number = 0; number < scan.lines.count; number++)
        for (int i = 0; i < scan.steps * scan.width; i++) {
            const Line *line = &scan.lines.items[number];
            ValueId *value = term_value(lowering, id, slot_of(&scan, line, 0, i));
            *value = join(&scan, join(&scan, earlier[number], line->before[i / scan.width]), *value);
            named(lowering->builder, scan.term->origin.name, *value);
        }
}
