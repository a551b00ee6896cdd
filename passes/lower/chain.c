/* A scan across blocks, in one pass. The totals form a tree with 32 branches at each level. A block posts its own, and
 * adds up those of its earlier siblings at each level; the last of 32 siblings also posts their parent's. So no block
 * waits for more than a few hops, and the order of the additions owes nothing to timing.
 *
 * A block waits only for blocks of lower numbers, which a GPU starts first. A word carries its own flag, so no fence is
 * needed. */
#include "ir/schedule/lines.h"
#include "passes/lower/lowering.h"

enum { DIGIT_BITS = 5, HALF_BITS = 32 };

typedef struct {
    Builder *builder;
    Type type;
    Op op;
    ValueId identity;
    int memory, words, levels;
    ValueId part, parts, lane;
} Chain;

static ValueId word_of(const Chain *chain, ValueId value, int word) {
    Builder *builder = chain->builder;
    if (is_float(chain->type)) value = emit_bitcast(builder, chain->words == 1 ? TKC_U32 : TKC_I64, value);
    if (word) value = BINARY(SHIFT_RIGHT, value, emit_integer(builder, TKC_I64, HALF_BITS));
    ValueId half = emit_cast(builder, TKC_I64, emit_cast(builder, TKC_U32, value));
    return BINARY(OR, half, emit_integer(builder, TKC_I64, (int64_t)1 << HALF_BITS));
}

static ValueId value_of_words(const Chain *chain, const ValueId *words) {
    Builder *builder = chain->builder;
    ValueId bits = emit_cast(builder, TKC_U32, words[0]);
    if (chain->words > 1)
        bits = BINARY(OR, emit_cast(builder, TKC_I64, bits),
                      BINARY(SHIFT_LEFT, words[1], emit_integer(builder, TKC_I64, HALF_BITS)));
    return is_float(chain->type) ? emit_bitcast(builder, chain->type, bits) : emit_cast(builder, chain->type, bits);
}

static ValueId entry_index(const Chain *chain, ValueId line, int level, ValueId entry) {
    Builder *builder = chain->builder;
    ValueId row =
        emit_step(builder, emit_integer(builder, TKC_I64, level), line, emit_integer(builder, TKC_I64, chain->levels));
    ValueId index = emit_step(builder, emit_cast(builder, TKC_I64, entry), chain->parts, row);
    return BINARY(MULTIPLY, index, emit_integer(builder, TKC_I64, chain->words));
}

static void post(const Chain *chain, ValueId index, ValueId guard, ValueId total) {
    for (int word = 0; word < chain->words; word++)
        emit(chain->builder,
             (Instruction){DO_POST, TKC_I64, 1, 3, (ValueId[]){index, guard, word_of(chain, total, word)}, word,
                           .memory = chain->memory});
}

/* The lanes wait for an entry each, and all get the total. */
static ValueId poll_siblings(const Chain *chain, ValueId index, ValueId guard) {
    Builder *builder = chain->builder;
    ValueId words[2] = {0};
    for (int word = 0; word < chain->words; word++)
        words[word] = emit(
            builder, (Instruction){DO_POLL, TKC_I64, 1, 2, (ValueId[]){index, guard}, word, .memory = chain->memory});
    ValueId total = WHERE(guard, value_of_words(chain, words), chain->identity);
    for (int place = 0; place < DIGIT_BITS; place++)
        total = emit_binary(builder, chain->op, total, emit_like(builder, DO_SHUFFLE, total, bit(place)));
    return total;
}

static ValueId follow_line(const Chain *chain, ValueId line, ValueId own) {
    Builder *builder = chain->builder;
    ValueId last = emit_integer(builder, TKC_U32, WARP_SIZE - 1);
    ValueId posts = BINARY(EQUAL, chain->lane, emit_integer(builder, TKC_U32, 0));
    ValueId before = chain->identity;
    for (int level = 0; level < chain->levels; level++) {
        ValueId entry = BINARY(SHIFT_RIGHT, chain->part, emit_integer(builder, TKC_U32, (int64_t)level * DIGIT_BITS));
        ValueId digit = BINARY(AND, entry, last);
        post(chain, entry_index(chain, line, level, entry), posts, emit_binary(builder, chain->op, before, own));
        ValueId sibling = BINARY(ADD, BINARY(SUBTRACT, entry, digit), chain->lane);
        ValueId siblings =
            poll_siblings(chain, entry_index(chain, line, level, sibling), BINARY(LESS, chain->lane, digit));
        before = emit_binary(builder, chain->op, siblings, before);
        posts = BINARY(AND, posts, BINARY(EQUAL, digit, last));
    }
    return before;
}

/* Among the blocks that have the same part of other lines. */
static ValueId emit_block_number(Lowering *lowering) {
    Builder *builder = lowering->builder;
    ValueId number = emit_integer(builder, TKC_U32, 0);
    for (int other = 0; other < lowering->schedule->count - 1; other++) {
        int64_t blocks = lowering->schedule->dimensions[other].factors[LEVEL_GRID];
        number = emit_step(builder, emit_grid_place(lowering, other), number,
                           emit_integer_size(builder, (Role){"blocks", bit(other)}, TKC_U32, blocks));
    }
    return number;
}

/* The warps take the lines in turn. */
void pass_along_chain(Lowering *lowering, TermId id, int64_t first, int64_t lines) {
    Builder *builder = lowering->builder;
    const Term *scan = group_term(lowering->group, id);
    int64_t parts = lowering->group->parts;
    int warps = schedule_threads(lowering->schedule) / WARP_SIZE;
    ValueId thread = emit(builder, (Instruction){DO_THREAD, .type = TKC_U32});
    Chain chain = {builder,
                   scan->type,
                   reducer_table[scan->reducer].merge,
                   scan_identity(builder, scan),
                   lowering->terms[scan->operands[1]].memory,
                   chain_words(scan->type),
                   chain_levels(parts),
                   emit_grid_place(lowering, lowering->schedule->count - 1),
                   emit_integer_size(builder, (Role){"parts", 0}, TKC_U32, parts),
                   BINARY(AND, thread, emit_integer(builder, TKC_U32, WARP_SIZE - 1))};
    ValueId block = emit_block_number(lowering);
    ValueId line = BINARY(SHIFT_RIGHT, thread, emit_integer(builder, TKC_U32, DIGIT_BITS));
    if (lines > warps) {
        ValueId turn = emit_like(builder, DO_LOOP, emit_integer(builder, TKC_U32, ceiling_divide(lines, warps)), 0);
        line = emit_step(builder, line, turn, emit_integer(builder, TKC_U32, warps));
    }
    emit_if(builder, BINARY(LESS, line, emit_integer(builder, TKC_U32, lines)));
    ValueId place = BINARY(ADD, line, emit_integer(builder, TKC_U32, first));
    ValueId own = load_shared(builder, lowering->terms[id].memory, place);
    ValueId before = follow_line(
        &chain, emit_step(builder, emit_cast(builder, TKC_I64, line), block, emit_integer(builder, TKC_I64, lines)),
        own);
    store_shared(builder, lowering->terms[id].memory, BINARY(ADD, place, emit_integer(builder, TKC_U32, lines)),
                 BINARY(EQUAL, chain.lane, emit_integer(builder, TKC_U32, 0)), before);
    emit_end(builder);
    if (lines > warps) emit_end(builder);
}
