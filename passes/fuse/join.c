/* Joining: put two groups on one domain.
 *
 * Two axes are the same axis if they step through some buffer alike, in either direction. Any one-to-one pairing of
 * axes gives the right answer, provided that each load of what the other group stores then has exactly that store's
 * index; a good pairing also makes their loads of a common input equal, so that it is read once. */
#include "passes/fuse/fuse.h"

enum { MOST_INTERLEAVED = 8 };

typedef struct {
    const Group *groups[2];
    int partners[2][MAX_AXES];
    Mask opposed[2]; /* The axes that run the other way from their partners. */
} Pairing;

static int64_t extent_of(const Pairing *pairing, int side, int axis) {
    return pairing->groups[side]->domain.extents[axis];
}

static Mask unpaired(const Pairing *pairing, int side) {
    Mask axes = 0;
    for (int axis = 0; axis < pairing->groups[side]->domain.count; axis++)
        if (pairing->partners[side][axis] == NONE) axes |= bit(axis);
    return axes;
}

static bool are_free(const Pairing *pairing, const int axes[2]) {
    return pairing->partners[0][axes[0]] == NONE && pairing->partners[1][axes[1]] == NONE;
}

static bool try_splitting(Pairing *pairing, int side, int axis, int64_t inner) {
    if (pairing->groups[side]->domain.count == MAX_AXES) return false;
    pairing->groups[side] = split_axis(pairing->groups[side], axis, inner);
    return true;
}

/* Pairs two free axes of one extent. If instead one is a multiple of the other, splits it and returns false. */
static bool pair(Pairing *pairing, const int axes[2], bool is_opposed) {
    if (!are_free(pairing, axes)) return true;
    int64_t extents[] = {extent_of(pairing, 0, axes[0]), extent_of(pairing, 1, axes[1])};
    if (extents[0] == extents[1]) {
        for (int side = 0; side < 2; side++) {
            pairing->partners[side][axes[side]] = axes[1 - side];
            if (is_opposed) pairing->opposed[side] |= bit(axes[side]);
        }
        return true;
    }
    int longer = extents[1] > extents[0];
    return extents[longer] % extents[1 - longer] || !try_splitting(pairing, longer, axes[longer], extents[1 - longer]);
}

/* Where one axis takes every few of the elements that the other runs over, as when pairs are packed, splits the other
 * and returns false. */
static bool match_steps(Pairing *pairing, const int axes[2], const int64_t steps[2]) {
    if (!are_free(pairing, axes)) return true;
    int64_t extents[] = {extent_of(pairing, 0, axes[0]), extent_of(pairing, 1, axes[1])};
    int fine = extents[1] > extents[0];
    int64_t ratio = extents[fine] / larger(extents[1 - fine], 1);
    if (ratio < 2 || ratio > MOST_INTERLEAVED || ratio * extents[1 - fine] != extents[fine]) return true;
    if (wrapping_step(0, ratio, steps[fine]) != steps[1 - fine]) return true;
    return !try_splitting(pairing, fine, axes[fine], ratio);
}

static bool pair_strides(Pairing *pairing, const Sum *first, const Sum *second) {
    for (const Summand *a = first->parts; a < first->parts + first->count; a++)
        for (const Summand *b = second->parts; b < second->parts + second->count; b++) {
            if (a->atom->kind != ATOM_VARIABLE || b->atom->kind != ATOM_VARIABLE) continue;
            int axes[] = {a->atom->variable, b->atom->variable};
            bool is_opposed = wrapping_step(a->scale, 1, b->scale) == 0;
            if (!match_steps(pairing, axes, (int64_t[]){a->scale, b->scale})) return false;
            if ((a->scale == b->scale || is_opposed) && !pair(pairing, axes, is_opposed)) return false;
        }
    return true;
}

/* For each buffer, the group's first term of this kind that touches it. */
static Map map_accesses(const Group *group, TermKind kind) {
    Map accesses = {.arena = group->pool->arena};
    for (TermId id = group->terms.count - 1; id >= 0; id--) {
        const Term *term = group_term(group, id);
        if (term->kind == kind) *map_slot(&accesses, &term->buffer, sizeof term->buffer) = id;
    }
    return accesses;
}

/* What a map by buffer has for the buffer that this term loads, or NONE. */
static TermId find_counterpart(const Map *accesses, const Term *term) {
    return term->kind == TERM_LOAD ? map_find(accesses, &term->buffer, sizeof term->buffer) : NONE;
}

static bool pair_accesses(Pairing *pairing, TermKind kind) {
    const Group *first = pairing->groups[0];
    const Group *second = pairing->groups[1];
    Map accesses = map_accesses(first, kind);
    FOR_EACH (const Term, term, second->terms) {
        TermId other = find_counterpart(&accesses, term);
        if (other != NONE && !pair_strides(pairing, group_term(first, other)->index.sum, term->index.sum)) return false;
    }
    return true;
}

/* Axes that no buffer relates are independent counters, and can share threads whenever they count as far. They keep
 * their order, or else one group would be transposed for nothing. */
static void pair_leftovers(Pairing *pairing) {
    Mask later = unpaired(pairing, 1);
    FOR_EACH_BIT (first, unpaired(pairing, 0))
        FOR_EACH_BIT (second, later) {
            if (extent_of(pairing, 0, first) != extent_of(pairing, 1, second)) continue;
            pair(pairing, (int[]){first, second}, false);
            later &= ~first_bits(second + 1);
            break;
        }
}

/* A split renumbers the axes, so the pairing starts again after each. */
static Pairing pair_axes(const Group *first, const Group *second) {
    Pairing pairing = {.groups = {first, second}};
    do {
        for (int axis = 0; axis < MAX_AXES; axis++) pairing.partners[0][axis] = pairing.partners[1][axis] = NONE;
        pairing.opposed[0] = pairing.opposed[1] = 0;
    } while (!pair_accesses(&pairing, TERM_STORE) || !pair_accesses(&pairing, TERM_LOAD));
    pair_leftovers(&pairing);
    return pairing;
}

typedef struct {
    Group *joined;
    IsPrivate *is_private;
    void *state;
    ARRAY(Term) stores; /* Those so far, private ones included. */
    Map store_numbers;  /* By buffer. */
} Joiner;

static void add_store(Joiner *joiner, Term store) {
    *map_slot(&joiner->store_numbers, &store.buffer, sizeof store.buffer) =
        PUSH(joiner->store_numbers.arena, &joiner->stores, store);
    if (!joiner->is_private(joiner->state, store.buffer)) group_add(joiner->joined, store);
}

/* Adds a group's terms, with each load of what the other stores replaced by the stored value. */
static bool append(Joiner *joiner, const Group *group, const Index *axes) {
    TermId *terms = NEW(group->pool->arena, TermId, group->terms.count);
    for (TermId id = 0; id < group->terms.count; id++) {
        Term term = term_translate(group->pool, *group_term(group, id), terms, axes);
        int store = joiner->stores.items && is_access(&term)
                        ? map_find(&joiner->store_numbers, &term.buffer, sizeof term.buffer)
                        : NONE;
        if (store != NONE && (is_indirect(&term) || is_indirect(&joiner->stores.items[store]))) return false;
        if (term.kind == TERM_STORE)
            add_store(joiner, term);
        else if (store == NONE)
            terms[id] = group_add(joiner->joined, term);
        else if (index_equal(joiner->stores.items[store].index, term.index))
            terms[id] = joiner->stores.items[store].operands[0];
        else
            return false;
    }
    return true;
}

/* The axes of a sort's best few. They take no threads, so any domain has room for them. */
static Mask picking_axes(const Group *group) {
    Mask axes = 0;
    FOR_EACH (const Term, term, group->terms)
        if (term->kind == TERM_SORTED) axes |= term_folded_axes(term) & ~group_term(group, term->operands[0])->reduced;
    return axes;
}

/* A scan runs forwards, so an axis that the pairing has reversed under one is turned round again. */
static Group *straighten(Group *group) {
    Index axes[MAX_AXES];
    Mask backwards = 0;
    FOR_EACH (const Term, term, group->terms)
        FOR_EACH_BIT (axis, term->kind == TERM_SCAN ? term->reduced : 0)
            if (index_stride(term->index, axis) < 0) backwards |= bit(axis);
    if (!backwards) return group;
    domain_variables(group->pool, &group->domain, axes);
    FOR_EACH_BIT (axis, backwards)
        axes[axis] = index_add(group->pool, index_constant(group->domain.extents[axis] - 1), -1, axes[axis]);
    return group_rewrite(group, &group->domain, axes);
}

Group *join_groups(const Group *first, const Group *second, IsPrivate *is_private, void *state, const char **reason) {
    Pairing pairing = pair_axes(first, second);
    int host = (unpaired(&pairing, 1) & ~picking_axes(pairing.groups[1])) != 0;
    int guest = 1 - host;
    Domain domain = pairing.groups[host]->domain;
    FOR_EACH_BIT (axis, unpaired(&pairing, guest) & picking_axes(pairing.groups[guest])) {
        if (domain.count == MAX_AXES) break;
        pairing.partners[guest][axis] = domain.count;
        domain.extents[domain.count++] = extent_of(&pairing, guest, axis);
    }
    if (unpaired(&pairing, guest)) {
        *reason = REASON_OWN_AXES;
        return NULL;
    }
    Group *joined = group_create(first->pool, &domain);
    Index axes[2][MAX_AXES];
    domain_variables(first->pool, &joined->domain, axes[host]);
    for (int axis = 0; axis < pairing.groups[guest]->domain.count; axis++) {
        Index partner = axes[host][pairing.partners[guest][axis]];
        Index last = index_constant(extent_of(&pairing, guest, axis) - 1);
        axes[guest][axis] = has_bit(pairing.opposed[guest], axis) ? index_add(first->pool, last, -1, partner) : partner;
    }
    Joiner joiner = {joined, is_private, state, .store_numbers.arena = first->pool->arena};
    if (append(&joiner, pairing.groups[0], axes[0]) && append(&joiner, pairing.groups[1], axes[1]))
        return straighten(joined);
    *reason = REASON_OTHER_THREADS;
    return NULL;
}
