/* A group: the work of one kernel, as scalar terms over one domain of axes.
 *
 * Views are gone: they have become the index expressions of loads and stores, whose variables are the axes. Each term
 * is a function of the axes that it varies over, and comes after its operands. Equal terms are one term. */
#ifndef IR_GROUP_GROUP_H
#define IR_GROUP_GROUP_H

#include "ir/group/index.h"
#include "ir/plan.h"

enum { MAX_AXES = MAX_VARIABLES };

typedef int TermId;

typedef enum {
    TERM_CONSTANT,
    TERM_SIZE,     /* A constant that was computed from a size, and so changes with the shapes. */
    TERM_ARGUMENT, /* A scalar parameter. */
    TERM_POSITION, /* The index, as i64. */
    TERM_TEST,     /* Whether the index is negative. */
    TERM_LOAD,     /* A buffer's element at the index. Its operand, if it has one, says where that element exists. */
    TERM_APPLY,
    TERM_REDUCE, /* Its operands folded over some axes. The index, where it matters, is each element's position. */
    TERM_SCAN,   /* Its operand folded over the positions up to the index. A second is a load from its chain. */
    TERM_SORTED, /* The value or the rank that its operand, a sorting, has at the index. */
    TERM_STORE,  /* Writes its operand to a buffer at the index, which reaches each element once. */
} TermKind;

/* A sorting is a reduction of (value, rank, place) to a table of values and ranks, in that order of precedence. Each
 * element has a place of its own, from 0 up. */
typedef struct {
    int count; /* How much of the table is read. */
    int8_t rank_bits;
    bool descending, is_bitonic;
} Sorting;

typedef struct {
    TermKind kind;
    Type type;
    int operand_count;
    TermId operands[MAX_ARITY];
    Index index;
    union {
        Scalar constant;
        int parameter;
        Op op;
        bool gives_rank;
        struct {
            int buffer;

            /* An indirect access has two more operands: a guard, and an offset that is a multiple of `step`. A store
             * then changes a buffer that an earlier group has filled, once for each point of the axes `over`. */
            int step;
            Mask over;
            bool adds;
        };
        struct {
            Reducer reducer;
            Mask reduced;
            bool is_along_rows; /* Under batch invariance, whether the graph reduced its operand's last axis. */
            Sorting sorting;
        };
    };
    Mask axes; /* What it varies over. group_add works this out. */
    Origin origin;
} Term;

typedef struct {
    int count;
    int64_t extents[MAX_AXES]; /* Each is at least 2. */
} Domain;

typedef struct Group {
    IndexPool *pool;
    Domain domain;
    ARRAY(Term) terms;
    Map numbers;

    /* Blocks may share out some reduced axes. A reduction over them then covers only its block's part, and can only be
     * stored: each part goes to a copy of its own, and the copies lie end to end in the buffer. A scan over them learns
     * of the earlier parts through its chain, a buffer of zeros. */
    Mask shared_out;
    int64_t parts; /* It is 0 while the tiler is still free to choose. */
} Group;

static inline const Term *group_term(const Group *group, TermId id) { return &group->terms.items[id]; }
static inline bool is_access(const Term *term) { return term->kind == TERM_LOAD || term->kind == TERM_STORE; }

static inline bool is_indirect(const Term *term) { return is_access(term) && term->step; }
static inline bool is_scatter(const Term *term) { return term->kind == TERM_STORE && term->step; }
static inline TermId indirect_guard(const Term *term) { return term->operands[term->operand_count - 2]; }
static inline TermId indirect_offset(const Term *term) { return term->operands[term->operand_count - 1]; }
static inline bool is_sorting(const Term *term) { return term->kind == TERM_REDUCE && term->reducer == REDUCE_SORT; }

/* The axes along which a term needs other points than its own, and which must so stay within a block or a cluster. */
static inline Mask term_folded_axes(const Term *term) {
    if (term->kind == TERM_SORTED) return term->index.sum->variables;
    return term->kind == TERM_REDUCE || term->kind == TERM_SCAN ? term->reduced : 0;
}

/* Reductions and stores are what a kernel runs loops for; the other terms are computed where these need them. */
static inline bool is_sink(const Term *term) { return term->kind == TERM_REDUCE || term->kind == TERM_STORE; }

/* The axes that computing the term runs over. */
static inline Mask term_span(const Term *term) { return term->axes | (term->kind == TERM_REDUCE ? term->reduced : 0); }

static inline bool is_partial(const Group *group, const Term *term) {
    return term->kind == TERM_REDUCE && (term->reduced & group->shared_out);
}

/* How many copies a store writes. */
static inline int64_t store_copies(const Group *group, const Term *store) {
    return is_partial(group, group_term(group, store->operands[0])) ? group->parts : 1;
}

Group *group_create(IndexPool *pool, const Domain *domain);

/* Gives the equal term if there is one. A term without an index may leave it zero. */
TermId group_add(Group *group, Term term);

/* A term of another group, with that group's terms and axes replaced by `terms` and `axes`. */
Term term_translate(IndexPool *pool, Term term, const TermId *terms, const Index *axes);

/* A copy over another domain, with each axis a replaced by axes[a]. */
Group *group_rewrite(const Group *group, const Domain *domain, const Index *axes);

/* Each axis as an index. */
void domain_variables(IndexPool *pool, const Domain *domain, Index *axes);

/* The number of points over some of the axes. */
int64_t domain_size(const Domain *domain, Mask axes);

/* Whether `width` elements from the index are sure to start at a multiple of their size. */
static inline bool is_aligned(const Layout *layout, Type type, Index index, int width) {
    return sum_divisor(index.sum) % width == 0 && (index.offset + layout->misalignment / type_size(type)) % width == 0;
}

/* The union of its terms' folded axes. */
Mask group_reduced_axes(const Group *group);
bool group_reduces_alike(const Group *group); /* Whether each reduction removes all of those. */

bool group_has_scan(const Group *group);
bool group_has_sorting(const Group *group);

void group_print(Text *text, const Plan *plan, int number);
Status group_verify(const Plan *plan, int number, Diagnostic *diagnostic);

#endif
