/* Where a thread is: its slots as index expressions over the block, the thread and the loop counters, and those
 * expressions as instructions. */
#include "passes/lower/lowering.h"

/* ---- Positions ---- */

/* The dimensions from the one with neighbouring threads outwards. */
static int dimension_in_thread_order(const Schedule *schedule, int rank) {
    if (rank == 0) return schedule->fastest;
    int number = schedule->count - rank;
    return number > schedule->fastest ? number : number - 1;
}

static Index level_counter(const Lowering *lowering, Level level) {
    const Schedule *schedule = lowering->schedule;
    if (level == LEVEL_GRID)
        return index_variable(lowering->pool, VARIABLE_BLOCK, schedule_factor(schedule, ALL_DIMENSIONS, LEVEL_GRID));
    Index thread = index_variable(lowering->pool, VARIABLE_THREAD, schedule_threads(schedule));
    return (level == LEVEL_WARP ? index_divide : index_modulo)(lowering->pool, thread, WARP_SIZE);
}

Index place_among(const Lowering *lowering, Mask dimensions, Level level) {
    Index rest = level_counter(lowering, level);
    Index place = index_constant(0);
    int64_t scale = 1;
    for (int rank = 0; rank < lowering->schedule->count; rank++) {
        int number = dimension_in_thread_order(lowering->schedule, rank);
        int64_t factor = lowering->schedule->dimensions[number].factors[level];
        if (has_bit(dimensions, number)) {
            place = index_add(lowering->pool, place, scale, index_modulo(lowering->pool, rest, factor));
            scale *= factor;
        }
        rest = index_divide(lowering->pool, rest, factor);
    }
    return place;
}

Mask lane_bits(const Lowering *lowering, Mask dimensions) {
    Mask bits = 0;
    Mask stride = 1;
    for (int rank = 0; rank < lowering->schedule->count; rank++) {
        int number = dimension_in_thread_order(lowering->schedule, rank);
        Mask lanes = (Mask)lowering->schedule->dimensions[number].factors[LEVEL_LANE];
        if (has_bit(dimensions, number)) bits |= (lanes - 1) * stride;
        stride *= lanes;
    }
    return bits;
}

/* How far one step at a level moves along the dimension. */
static int64_t level_stride(const Dimension *dimension, Level level) {
    int64_t stride = 1;
    for (int lower = (int)level + 1; lower < LEVEL_COUNT; lower++) stride *= dimension->factors[lower];
    return stride;
}

static Index first_position(const Lowering *lowering, int number) {
    static const Level levels[] = {LEVEL_GRID, LEVEL_WARP, LEVEL_LANE};
    Index position = index_constant(0);
    for (int i = 0; i < COUNT_OF(levels); i++)
        position = index_add(lowering->pool, position, level_stride(&lowering->schedule->dimensions[number], levels[i]),
                             place_among(lowering, bit(number), levels[i]));
    return position;
}

/* Fills in one dimension of every slot. Its step counts `stride` in a slot's number. */
static void place_dimension(Lowering *lowering, int number, int stride) {
    const Dimension *dimension = &lowering->schedule->dimensions[number];
    lowering->first_positions[number] = first_position(lowering, number);
    Index counter = index_variable(lowering->pool, VARIABLE_LOOP + number, dimension->factors[LEVEL_LOOP]);
    Index start =
        index_add(lowering->pool, lowering->first_positions[number], level_stride(dimension, LEVEL_LOOP), counter);
    int64_t width = dimension->factors[LEVEL_VECTOR];
    for (int i = 0; i < lowering->slot_count; i++) {
        Slot *slot = &lowering->slots[i];
        int step = i / stride % (int)schedule_slots(lowering->schedule, bit(number));
        slot->parts[number] = step * stride;
        slot->positions[number] =
            index_shift(start, step / width * level_stride(dimension, LEVEL_UNROLL) + step % width);
        dimension_coordinates(lowering->group, dimension, slot->positions[number], slot->axes);
    }
}

void place_slots(Lowering *lowering) {
    lowering->slot_count = (int)schedule_slots(lowering->schedule, ALL_DIMENSIONS);
    lowering->slots = NEW(lowering->plan->arena, Slot, lowering->slot_count);
    int stride = 1;
    for (int rank = 0; rank < lowering->schedule->count; rank++) {
        int number = dimension_in_thread_order(lowering->schedule, rank);
        place_dimension(lowering, number, stride);
        stride *= (int)schedule_slots(lowering->schedule, bit(number));
    }
}

int project_slot(const Lowering *lowering, int slot, Mask dimensions) {
    int projected = 0;
    FOR_EACH_BIT (number, dimensions) projected += lowering->slots[slot].parts[number];
    return projected;
}

/* ---- Instructions ---- */

static ValueId emit_variable(Lowering *lowering, int variable) {
    if (variable >= VARIABLE_LOOP) return lowering->loop_counters[variable - VARIABLE_LOOP];
    return emit(lowering->builder, (Instruction){variable == VARIABLE_BLOCK ? DO_BLOCK : DO_THREAD, .type = TKC_U32});
}

static ValueId emit_atom(Lowering *lowering, const Atom *atom) {
    if (atom->kind == ATOM_VARIABLE) return emit_variable(lowering, atom->variable);
    Builder *builder = lowering->builder;
    ValueId dividend = emit_index(lowering, atom->dividend);
    ValueId divisor = emit_integer(builder, type_of(builder, dividend), atom->divisor);
    return emit_binary(builder, atom->kind == ATOM_QUOTIENT ? OP_QUOTIENT : OP_REMAINDER, dividend, divisor);
}

static Type index_type(Index index) {
    if (index_low(index) >= 0 && index_high(index) <= UINT32_MAX) return TKC_U32;
    return index_low(index) >= INT32_MIN && index_high(index) <= INT32_MAX ? TKC_I32 : TKC_I64;
}

/* The parts may wrap on the way, as long as the whole fits. */
ValueId emit_index(Lowering *lowering, Index index) {
    Builder *builder = lowering->builder;
    Type type = index_type(index);
    ValueId total = emit_integer(builder, type, 0);
    for (const Summand *part = index.sum->parts; part < index.sum->parts + index.sum->count; part++) {
        ValueId atom = emit_cast(builder, type, emit_atom(lowering, part->atom));
        ValueId scaled = emit_binary(builder, OP_MULTIPLY, atom, emit_integer(builder, type, part->scale));
        total = emit_binary(builder, OP_ADD, total, scaled);
    }
    return emit_binary(builder, OP_ADD, total, emit_integer(builder, type, index.offset));
}

/* The limit is rounded to a value that the sum can take, so that all the lanes of a vector share one test. */
ValueId emit_is_negative(Lowering *lowering, Index index) {
    Builder *builder = lowering->builder;
    if (index_high(index) < 0 || index_low(index) >= 0) return emit_constant(builder, TKC_BOOL, index_high(index) < 0);
    ValueId sum = emit_index(lowering, (Index){index.sum, 0});
    int64_t limit = round_up(-index.offset, sum_divisor(index.sum));
    return emit_binary(builder, OP_LESS, sum, emit_integer(builder, type_of(builder, sum), limit));
}

ValueId emit_is_inside(Lowering *lowering, int slot, Mask dimensions) {
    ValueId is_inside = emit_constant(lowering->builder, TKC_BOOL, true);
    FOR_EACH_BIT (number, lowering->is_unmasked ? 0 : dimensions) {
        Index excess =
            index_shift(lowering->slots[slot].positions[number], -lowering->schedule->dimensions[number].extent);
        is_inside = emit_binary(lowering->builder, OP_AND, is_inside, emit_is_negative(lowering, excess));
    }
    return is_inside;
}
