/* Buffer planning: give each temporary that fusion left a place in the workspace.
 * Needs the bundles. Leaves the temporaries' offsets and the workspace's size.
 *
 * A temporary lives from the launch that writes it to the last that reads it, and those whose lives do not meet share
 * memory. They are stacked one at a time, each on the highest that is already there during its life. The largest go
 * first. Those of about one size are first dealt into as few layers as there can be, each of lives that do not meet,
 * and go a layer at a time: in the order of their launches, the links of a chain would make a staircase. */
#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

#include "ir/group/group.h"
#include "passes/passes.h"

enum { SIZE_CLASSES = 64 };

typedef struct {
    Buffer *buffer;
    Span span;
    int64_t bytes;
    int first, last; /* Launches. */
    int layer;
} Life;

typedef ARRAY(Life) Lives;

/* In the order in which they start. */
static Lives find_lives(const Plan *plan) {
    Lives lives = {0};
    Map numbers = {.arena = plan->arena};
    for (int launch = 0; launch < plan->bundles.count; launch++) {
        FOR_EACH (const int, group, plan->bundles.items[launch]) {
            FOR_EACH (const Term, term, plan->groups.items[*group]->terms) {
                Buffer *buffer = is_access(term) ? &plan->buffers.items[term->buffer] : NULL;
                if (!buffer || buffer->kind != BUFFER_TEMPORARY) continue;
                int64_t bytes = round_up(shape_size(buffer->shape) * type_size(buffer->type), WORKSPACE_ALIGNMENT);
                int *number = map_slot(&numbers, &term->buffer, sizeof term->buffer);
                if (*number == NONE)
                    *number = PUSH(plan->arena, &lives, (Life){buffer, term->origin.span, bytes, .first = launch});
                assert(lives.items);
                lives.items[*number].last = launch;
            }
        }
    }
    return lives;
}

static void sort_lives(Lives *lives, int (*compare)(const void *, const void *)) {
    if (lives->count > 1) qsort(lives->items, (size_t)lives->count, sizeof(Life), compare);
}

/* ---- The skyline: how high the workspace is stacked in each launch ---- */

/* A node of a binary tree over the launches, with heights that all of its launches reach and that one of them does. */
typedef struct {
    int64_t everywhere, somewhere;
} Height;

/* A subtree. Its nodes lie in the order of a walk from the root. */
typedef struct {
    Height *root;
    int first, last;
} Skyline;

static Skyline flat_skyline(const Plan *plan) {
    return (Skyline){NEW(plan->arena, Height, 2 * plan->bundles.count), 0, plan->bundles.count - 1};
}

static Skyline earlier_half(Skyline all) { return (Skyline){all.root + 1, all.first, (all.first + all.last) / 2}; }

static Skyline later_half(Skyline all) {
    int first = earlier_half(all).last + 1;
    return (Skyline){all.root + (ptrdiff_t)2 * (first - all.first), first, all.last};
}

static bool meets(const Life *life, Skyline skyline) {
    return life->first <= skyline.last && skyline.first <= life->last;
}
static bool spans(const Life *life, Skyline skyline) {
    return life->first <= skyline.first && skyline.last <= life->last;
}

static int64_t height_during(Skyline skyline, const Life *life) {
    if (!meets(life, skyline)) return 0;
    if (spans(life, skyline)) return skyline.root->somewhere;
    return larger(skyline.root->everywhere,
                  larger(height_during(earlier_half(skyline), life), height_during(later_half(skyline), life)));
}

static int64_t top_of(const Life *life) { return life->buffer->offset + life->bytes; }

static void stack(Skyline skyline, const Life *life) {
    if (!meets(life, skyline)) return;
    skyline.root->somewhere = larger(skyline.root->somewhere, top_of(life));
    if (spans(life, skyline)) {
        skyline.root->everywhere = larger(skyline.root->everywhere, top_of(life));
        return;
    }
    stack(earlier_half(skyline), life);
    stack(later_half(skyline), life);
}

/* ---- Layers ---- */

/* The sizes of one class are within a factor of two. */
static int size_class(const Life *life) { return SIZE_CLASSES - 1 - __builtin_clzll((uint64_t)life->bytes | 1); }

typedef struct {
    int count;
    ARRAY(int) vacant;
} Layers;

static void deal_layers(const Plan *plan, Lives *lives) {
    typedef ARRAY(const Life *) Ending;
    Ending *endings = NEW(plan->arena, Ending, plan->bundles.count);
    Layers classes[SIZE_CLASSES] = {0};
    int launch = 0;
    FOR_EACH (Life, life, *lives) {
        for (; launch < life->first; launch++)
            FOR_EACH (const Life *, ended, endings[launch])
                PUSH(plan->arena, &classes[size_class(*ended)].vacant, (*ended)->layer);
        Layers *layers = &classes[size_class(life)];
        life->layer = layers->vacant.count ? layers->vacant.items[--layers->vacant.count] : layers->count++;
        PUSH(plan->arena, &endings[life->last], life);
    }
}

static int compare_layers(const void *left, const void *right) {
    const Life *a = left;
    const Life *b = right;
    if (size_class(a) != size_class(b)) return size_class(b) - size_class(a);
    return a->layer != b->layer ? a->layer - b->layer : a->first - b->first;
}

/* ---- The pass ---- */

Status place_temporaries(Plan *plan, Diagnostic *diagnostic) {
    Lives lives = find_lives(plan);
    if (!lives.count) return TKC_OK;
    deal_layers(plan, &lives);
    sort_lives(&lives, compare_layers);
    Skyline skyline = flat_skyline(plan);
    FOR_EACH (const Life, life, lives) {
        life->buffer->offset = height_during(skyline, life);
        plan->workspace_bytes = larger(plan->workspace_bytes, top_of(life));
        if (plan->workspace_bytes > INT64_MAX / 2)
            return REPORT(diagnostic, TKC_ERROR_MEMORY, life->span, "the workspace would exceed 2^62 bytes");
        stack(skyline, life);
    }
    return TKC_OK;
}

static int compare_offsets(const void *left, const void *right) {
    int64_t a = ((const Life *)left)->buffer->offset;
    int64_t b = ((const Life *)right)->buffer->offset;
    return (a > b) - (a < b);
}

/* From the bottom up, each must lie above all that it meets. */
Status verify_workspace(const Plan *plan, Diagnostic *diagnostic) {
    Lives lives = find_lives(plan);
    sort_lives(&lives, compare_offsets);
    Skyline skyline = flat_skyline(plan);
    FOR_EACH (const Life, life, lives) {
        const Buffer *buffer = life->buffer;
        if (buffer->offset < 0 || buffer->offset % WORKSPACE_ALIGNMENT || top_of(life) > plan->workspace_bytes)
            return REPORT(diagnostic, TKC_ERROR_INTERNAL, life->span, "%s has no aligned place in the workspace",
                          buffer->name);
        if (life->bytes && buffer->offset < height_during(skyline, life))
            return REPORT(diagnostic, TKC_ERROR_INTERNAL, life->span, "%s overlaps a temporary that is live with it",
                          buffer->name);
        stack(skyline, life);
    }
    return TKC_OK;
}

void print_workspace(Text *text, const Plan *plan) {
    text_print(text, "workspace of %" PRId64 " bytes {\n", plan->workspace_bytes);
    Lives lives = find_lives(plan);
    FOR_EACH (const Life, life, lives)
        text_print(text, "    %s: %" PRId64 " bytes at %" PRId64 ", for kernels %d to %d\n", life->buffer->name,
                   life->bytes, life->buffer->offset, life->first, life->last);
    text_print(text, "}\n");
}
