/* The reasons that fusion and the tiler give for keeping groups apart, besides the faults of a schedule. Each is one
 * string, so that an explanation can know it by its address. */
#ifndef IR_REASONS_H
#define IR_REASONS_H

/* clang-format off */
#define REASONS(X) \
    X(TOO_LONG,       "one kernel would be too long to compile quickly") \
    X(DETOUR,         "another kernel must run between them") \
    X(SLOWER,         "one kernel is estimated to be slower than two") \
    X(OWN_AXES,       "each runs over an axis that the other lacks") \
    X(OTHER_THREADS,  "the second reads elements that other threads of the first write") \
    X(SCATTER,        "a scatter in place waits for those who read the old value") \
    X(LONG_ROWS,      "rows and columns share a pass only if a block can hold a row") \
    X(CROSSED,        "each reduces over an axis that the other's result varies over") \
    X(MANY_SETS,      "their reductions run over too many different sets of axes") \
    X(TWO_ORDERS,     "batch invariance lets reductions share a kernel only if they have one order") \
    X(MUST_SPLIT,     "batch invariance always splits a reduction so long") \
    X(MUST_NOT_SPLIT, "batch invariance never splits a reduction so short") \
    X(PARTS,          "the second merges the partial results of the first") \
    X(CHAIN,          "the first clears the totals that the second's blocks pass on")
/* clang-format on */

#define DECLARE_REASON(id, text) extern const char REASON_##id[];
REASONS(DECLARE_REASON)

#endif
