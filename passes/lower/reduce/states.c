/* The states that the reducers carry. */
#include "passes/lower/reduce/reduction.h"

enum { LEADER, FOLLOWER };

/* ---- argmax and argmin: the best value, and the least position that has it ---- */

static void describe_position(Lowering *lowering, Reduction *reduction) {
    bool is_short = index_high(reduction->term->index) < UINT32_MAX;
    reduction->merges[FOLLOWER] = OP_MINIMUM;
    reduction->identity.parts[FOLLOWER] =
        emit_integer(lowering->builder, is_short ? TKC_U32 : TKC_I64, is_short ? UINT32_MAX : INT64_MAX);
}

static void start_position(Lowering *lowering, const Reduction *reduction, Item *item, int slot) {
    ValueId position = emit_index(lowering, point_at(lowering, reduction->id, slot));
    Type type = type_of(lowering->builder, reduction->identity.parts[FOLLOWER]);
    item->state.parts[FOLLOWER] = emit_cast(lowering->builder, type, position);
}

/* A NaN is better than any number, though unequal to all. An `and` would say so too, but LLVM makes it two choices. */
static void rebase_position(Builder *builder, const Reduction *reduction, Item *item, const State *leaders) {
    ValueId value = item->state.parts[LEADER];
    ValueId is_worse = BINARY(NOT_EQUAL, value, leaders->parts[LEADER]);
    if (is_float(type_of(builder, value))) is_worse = BINARY(XOR, is_worse, BINARY(NOT_EQUAL, value, value));
    item->state.parts[FOLLOWER] = WHERE(is_worse, reduction->identity.parts[FOLLOWER], item->state.parts[FOLLOWER]);
}

/* ---- Sums of exponentials: the maximum, and the sum of exp(x - maximum) ---- */

static void describe_exponentials(Lowering *lowering, Reduction *reduction) {
    reduction->rate = emit_leaf(lowering, reduction->term->operands[1]);
}

static void start_exponentials(Lowering *lowering, const Reduction *reduction, Item *item, int slot) {
    (void)slot;
    item->state.parts[FOLLOWER] = emit_number(lowering->builder, reduction->term->type, 1);
}

/* A finite peak keeps a run of -inf, and an empty state, from making a NaN. */
static void rebase_exponentials(Builder *builder, const Reduction *reduction, Item *item, const State *leaders) {
    Type type = reduction->term->type;
    ValueId peak = BINARY(MAXIMUM, leaders->parts[LEADER], emit_number(builder, type, -largest_float(type)));
    peak = named(builder, "peak", BINARY(MINIMUM, peak, emit_number(builder, type, largest_float(type))));
    ValueId power = BINARY(SUBTRACT, item->state.parts[LEADER], peak);
    if (!is_constant(builder, reduction->rate, scalar_from_double(type, 1)))
        power = BINARY(MULTIPLY, power, reduction->rate);
    item->weight = emit_unary(builder, reduction->term->reducer == REDUCE_EXP_SUM ? OP_EXP : OP_FAST_EXP2, power);
}

/* ---- Spread: sums of the distances from a centre, and of their squares ----
 * The centre is only near the mean, but the distances record how near, so its rounding costs no accuracy. */

enum { TOTAL, COUNT, DISTANCES, SQUARES };

static ValueId divide_by_count(Builder *builder, const State *state, int part) {
    Type type = type_of(builder, state->parts[part]);
    ValueId one = emit_number(builder, type, 1);
    ValueId count = BINARY(MAXIMUM, state->parts[COUNT], one);
    return BINARY(MULTIPLY, state->parts[part],
                  type == TKC_F32 ? UNARY(FAST_RECIPROCAL, count) : BINARY(DIVIDE, one, count));
}

static void describe_spread(Lowering *lowering, Reduction *reduction) {
    (void)lowering;
    reduction->leader_count = DISTANCES;
}

static void start_spread(Lowering *lowering, const Reduction *reduction, Item *item, int slot) {
    (void)slot;
    item->state.parts[COUNT] = emit_number(lowering->builder, reduction->term->type, 1);
    item->state.parts[DISTANCES] = item->state.parts[SQUARES] = NONE;
}

/* A single element is its own centre. */
static void rebase_spread(Builder *builder, const Reduction *reduction, Item *item, const State *leaders) {
    ValueId *parts = item->state.parts;
    ValueId centre = divide_by_count(builder, leaders, TOTAL);
    if (parts[DISTANCES] == NONE) {
        item->weight = parts[DISTANCES] = parts[SQUARES] = BINARY(SUBTRACT, parts[TOTAL], centre);
        return;
    }
    Type type = reduction->term->type;
    ValueId move = BINARY(SUBTRACT, divide_by_count(builder, &item->state, TOTAL), centre);
    ValueId moved = emit_apply(builder, OP_FMA, type, (ValueId[]){parts[COUNT], move, parts[DISTANCES]});
    ValueId both = BINARY(ADD, parts[DISTANCES], moved);
    parts[SQUARES] = emit_apply(builder, OP_FMA, type, (ValueId[]){move, both, parts[SQUARES]});
    parts[DISTANCES] = moved;
}

/* Squares that have overflowed stay infinite. */
static ValueId finish_spread(Builder *builder, const State *state) {
    Type type = type_of(builder, state->parts[SQUARES]);
    ValueId excess = BINARY(MULTIPLY, state->parts[DISTANCES], divide_by_count(builder, state, DISTANCES));
    excess = BINARY(MINIMUM, excess, emit_number(builder, type, largest_float(type)));
    return BINARY(MAXIMUM, BINARY(SUBTRACT, state->parts[SQUARES], excess), emit_number(builder, type, 0));
}

/* ---- All of them ---- */

static void start_product(Lowering *lowering, const Reduction *reduction, Item *item, int slot) {
    item->weight = *term_value(lowering, reduction->term->operands[1], slot);
}

/* What is NULL is as for a plain fold, whose result is the last part. */
static const struct {
    void (*describe)(Lowering *lowering, Reduction *reduction);
    void (*start)(Lowering *lowering, const Reduction *reduction, Item *item, int slot);
    void (*rebase)(Builder *builder, const Reduction *reduction, Item *item, const State *leaders);
    ValueId (*finish)(Builder *builder, const State *state);
} kinds[REDUCER_COUNT] = {
    [REDUCE_DOT] = {.start = start_product},
    [REDUCE_ARGMAX] = {describe_position, start_position, rebase_position, NULL},
    [REDUCE_ARGMIN] = {describe_position, start_position, rebase_position, NULL},
    [REDUCE_SPREAD] = {describe_spread, start_spread, rebase_spread, finish_spread},
    [REDUCE_EXP_SUM] = {describe_exponentials, start_exponentials, rebase_exponentials, NULL},
    [REDUCE_FAST_EXP2_SUM] = {describe_exponentials, start_exponentials, rebase_exponentials, NULL},
};

/* clang-format off */
static const struct {
    const char *noun, *parts[MAX_STATE];
} words[REDUCER_COUNT] = {
    [REDUCE_SUM]           = {"sum",                          {"sum"}},
    [REDUCE_DOT]           = {"sum of products",              {"sum"}},
    [REDUCE_PRODUCT]       = {"product",                      {"product"}},
    [REDUCE_MAX]           = {"maximum",                      {"greatest"}},
    [REDUCE_MIN]           = {"minimum",                      {"least"}},
    [REDUCE_ARGMAX]        = {"position of the maximum",      {"greatest", "position"}},
    [REDUCE_ARGMIN]        = {"position of the minimum",      {"least", "position"}},
    [REDUCE_SPREAD]        = {"spread about the mean",        {"sum", "count", "distances", "squares"}},
    [REDUCE_EXP_SUM]       = {"sum of the exponentials",      {"greatest", "sum"}},
    [REDUCE_FAST_EXP2_SUM] = {"sum of the exponentials",      {"greatest", "sum"}},
    [REDUCE_SORT]          = {"sort keys",                    {"key"}},
};
/* clang-format on */

const char *reducer_noun(Reducer reducer) { return words[reducer].noun; }

void describe_state(Lowering *lowering, Reduction *reduction) {
    Reducer reducer = reduction->term->reducer;
    Type type = group_term(lowering->group, reduction->term->operands[0])->type;
    reduction->leader_count = 1;
    reduction->part_count = reducer_table[reducer].parts;
    for (int i = 0; i < reduction->part_count; i++) {
        Reducer own = i == LEADER ? reducer_table[reducer].leader : reducer;
        reduction->names[i] = words[reducer].parts[i];
        reduction->merges[i] = reducer_table[own].merge;
        reduction->identity.parts[i] = emit_constant(lowering->builder, type, reducer_identity(own, type));
    }
    if (reduction->part_count == 1 && reduction->term->origin.name) reduction->names[0] = reduction->term->origin.name;
    if (kinds[reducer].describe) kinds[reducer].describe(lowering, reduction);
}

Item element_item(Lowering *lowering, const Reduction *reduction, int slot) {
    const Term *term = reduction->term;
    Item item = {
        {{*term_value(lowering, term->operands[0], slot)}}, NONE, emit_is_inside(lowering, slot, reduction->reduced)};
    if (kinds[term->reducer].start) kinds[term->reducer].start(lowering, reduction, &item, slot);
    return item;
}

void rebase(Builder *builder, const Reduction *reduction, Item *item, const State *leaders) {
    if (kinds[reduction->term->reducer].rebase)
        kinds[reduction->term->reducer].rebase(builder, reduction, item, leaders);
}

ValueId state_result(Builder *builder, const Reduction *reduction, const State *state) {
    if (kinds[reduction->term->reducer].finish) return kinds[reduction->term->reducer].finish(builder, state);
    return emit_cast(builder, reduction->term->type, state->parts[reduction->part_count - 1]);
}
