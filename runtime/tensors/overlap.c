/* Whether strided views share memory.
 *
 * Both questions come down to one: can a sum of steps, each taken a bounded number of times, land in a given range?
 * The search takes the largest step first, and prunes by what the smaller ones can add and by common divisors.
 * Views cut from one dense tensor leave it a choice or two at each step. */
#include "runtime/tensors/overlap.h"

enum { SEARCH_BUDGET = 1 << 16 };

/* Adds 0, step, 2 * step and so on up to limit * step. */
typedef struct {
    int64_t step, limit;
} Term;

/* The largest step comes first. */
typedef struct {
    int count;
    Term terms[2 * MAX_RANK];
} Sum;

static void add_term(Sum *sum, Term term) {
    int place = sum->count++;
    for (; place > 0 && sum->terms[place - 1].step < term.step; place--) sum->terms[place] = sum->terms[place - 1];
    sum->terms[place] = term;
}

/* The sum's values are then the offsets of the view's elements from its lowest, and equally from its highest. */
static void add_axes(Sum *sum, const View *view, int unit) {
    for (int axis = 0; axis < view->shape.rank; axis++) {
        int64_t extent = view->shape.extents[axis];
        int64_t stride = view->layout.strides[axis];
        if (extent > 1 && stride) add_term(sum, (Term){magnitude(stride) * unit, extent - 1});
    }
}

/* A term joins a smaller one that fills every gap between its steps. */
static bool absorb(Term *small, Term large) {
    int64_t ratio = large.step / small->step;
    if (large.step % small->step || small->limit < ratio - 1) return false;
    small->limit += ratio * large.limit;
    return true;
}

static Sum merge_terms(Sum sum) {
    Sum merged = {0};
    for (int large = 0; large < sum.count; large++) {
        int small = large + 1;
        while (small < sum.count && !absorb(&sum.terms[small], sum.terms[large])) small++;
        if (small == sum.count) add_term(&merged, sum.terms[large]);
    }
    return merged;
}

typedef struct {
    Sum sum;
    int64_t most[2 * MAX_RANK + 1]; /* What the terms from this one on can add. */
    int budget;
} Search;

/* However many terms lead, they add up to a multiple of their common divisor, which the rest must bring into range. */
static bool divisors_allow(const Search *search, int first, int64_t low, int64_t high) {
    int64_t divisor = 0;
    for (int last = first; last < search->sum.count; last++) {
        divisor = common_divisor(divisor, search->sum.terms[last].step);
        if (round_up(low - search->most[last + 1], divisor) > high) return false;
    }
    return true;
}

static Overlap search_from(Search *search, int first, int64_t low, int64_t high) {
    if (first == search->sum.count) return low <= 0 && high >= 0 ? OVERLAP_SOME : OVERLAP_NONE;
    if (--search->budget < 0) return OVERLAP_UNKNOWN;
    if (!divisors_allow(search, first, low, high)) return OVERLAP_NONE;
    Term term = search->sum.terms[first];
    int64_t fewest = larger(ceiling_divide(low - search->most[first + 1], term.step), 0);
    for (int64_t times = smaller(floor_divide(high, term.step), term.limit); times >= fewest; times--) {
        Overlap found = search_from(search, first + 1, low - times * term.step, high - times * term.step);
        if (found != OVERLAP_NONE) return found;
    }
    return OVERLAP_NONE;
}

/* Whether the sum has a value from `low` to `high`. */
static Overlap lands_within(const Sum *sum, int64_t low, int64_t high) {
    if (high < 0) return OVERLAP_NONE;
    Search search = {.sum = merge_terms(*sum), .budget = SEARCH_BUDGET};
    for (int i = search.sum.count - 1; i >= 0; i--)
        search.most[i] = search.most[i + 1] + search.sum.terms[i].step * search.sum.terms[i].limit;
    return search_from(&search, 0, low, high);
}

Footprint view_footprint(const View *view) {
    Reach reach = layout_reach(&view->shape, &view->layout);
    if (!reach.count) return (Footprint){0, 0};
    uintptr_t start = (uintptr_t)view->data + (uintptr_t)(reach.first * type_size(view->type));
    return (Footprint){start, start + (uintptr_t)(reach.count * type_size(view->type))};
}

static int skip_unit_axes(const View *view, int axis) {
    while (axis < view->shape.rank && view->shape.extents[axis] == 1) axis++;
    return axis;
}

bool views_coincide(const View *a, const View *b) {
    if (a->data != b->data || type_size(a->type) != type_size(b->type)) return false;
    for (int i = 0, j = 0;; i++, j++) {
        i = skip_unit_axes(a, i);
        j = skip_unit_axes(b, j);
        if (i == a->shape.rank || j == b->shape.rank) return i == a->shape.rank && j == b->shape.rank;
        if (a->shape.extents[i] != b->shape.extents[j] || a->layout.strides[i] != b->layout.strides[j]) return false;
    }
}

/* Count up from a's lowest byte and down from b's highest. They share a byte if the two counts can add up to the
 * distance between those, where the bytes inside the two elements make up any small shortfall. */
Overlap views_overlap(const View *a, const View *b) {
    Footprint of_a = view_footprint(a);
    Footprint of_b = view_footprint(b);
    if (!footprints_meet(of_a, of_b)) return OVERLAP_NONE;
    Sum sum = {0};
    add_axes(&sum, a, type_size(a->type));
    add_axes(&sum, b, type_size(b->type));
    int64_t distance = (int64_t)(of_b.end - 1 - of_a.start);
    return lands_within(&sum, distance - (type_size(a->type) - 1) - (type_size(b->type) - 1), distance);
}

/* Whether one or more steps along `axis` can be undone along the axes of smaller strides, in either direction. */
static Overlap can_be_undone(const Sum *axes, int axis) {
    Term lead = axes->terms[axis];
    Sum sum = {1, {{lead.step, lead.limit - 1}}};
    int64_t backwards = 0;
    for (int i = axis + 1; i < axes->count; i++) {
        backwards += axes->terms[i].step * axes->terms[i].limit;
        add_term(&sum, (Term){axes->terms[i].step, 2 * axes->terms[i].limit});
    }
    return lands_within(&sum, backwards - lead.step, backwards - lead.step);
}

Overlap view_overlaps_itself(const View *view) {
    if (shape_size(&view->shape) == 0) return OVERLAP_NONE;
    for (int axis = 0; axis < view->shape.rank; axis++)
        if (view->shape.extents[axis] > 1 && view->layout.strides[axis] == 0) return OVERLAP_SOME;
    Sum axes = {0};
    add_axes(&axes, view, 1);
    for (int axis = 0; axis < axes.count; axis++) {
        Overlap found = can_be_undone(&axes, axis);
        if (found != OVERLAP_NONE) return found;
    }
    return OVERLAP_NONE;
}
