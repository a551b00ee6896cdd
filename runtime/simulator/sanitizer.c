/* The sanitizer keeps a shadow cell for each element that a kernel may write, saying who last wrote and read it.
 *
 * Two accesses race if neither comes before the other by the rules of order.h, so one run finds every race.
 *
 * Cells are found by address, so buffers that are the same memory share them. They are made a page at a time, so a
 * small tensor with huge strides needs few. */
#include "runtime/simulator/sanitizer.h"

#include <inttypes.h>
#include <stdio.h>

#include "runtime/simulator/order.h"

enum { PAGE_CELLS = 256, THREAD_BITS = 10 };

_Static_assert(MAX_THREADS <= 1 << THREAD_BITS, "a cell can name every thread");

/* Atomic accesses of one manner do not race with each other. With any other access, they race as writes do. */
typedef enum { MANNER_PLAIN, MANNER_SCATTER, MANNER_ACCUMULATE, MANNER_MESSAGE } Manner;

/* Two of many accesses that do not race with each other. Whatever races with any of them races with one of these. */
typedef struct {
    Phase latest, other;
    uint16_t thread, other_thread;
} Witnesses;

typedef struct {
    Phase written; /* By a plain write. */
    Witnesses reads, atomics;
    unsigned writer : THREAD_BITS;
    unsigned manner : 2;          /* Of the atomics. */
    unsigned is_being_copied : 1; /* To, if it is shared, and from, if it is global. */
    unsigned is_claimed : 1;
    int owner; /* If it is claimed: the result that it is an element of, or the temporary that last wrote it. */
} Cell;

typedef struct {
    uint64_t number, element_size;
} PageKey;

/* Halves of copies, each with the lanes that have not drained it. */
typedef ARRAY(Access) Flights;

struct Sanitizer {
    Arena *arena;
    const Plan *plan;
    void *const *addresses;
    Map page_numbers;
    ARRAY(Cell *) pages;
    PageKey recent_key;
    Cell *recent_page;
    Clock clock;
    Flights flights[MAX_CLUSTER][MAX_THREADS / WARP_SIZE]; /* For each warp of the cluster. */
};

static Cell *cell_at(Sanitizer *sanitizer, const void *base, Type type, int64_t element) {
    uint64_t size = (uint64_t)type_size(type), position = (uintptr_t)base / size + (uint64_t)element;
    PageKey key = {position / PAGE_CELLS, size};
    if (key.number != sanitizer->recent_key.number || size != sanitizer->recent_key.element_size) {
        int *page = map_slot(&sanitizer->page_numbers, &key, sizeof key);
        if (*page == NONE) *page = PUSH(sanitizer->arena, &sanitizer->pages, NEW(sanitizer->arena, Cell, PAGE_CELLS));
        sanitizer->recent_key = key;
        sanitizer->recent_page = sanitizer->pages.items[*page];
    }
    return &sanitizer->recent_page[position % PAGE_CELLS];
}

/* ---- Time ---- */

void sanitizer_begin_cluster(Sanitizer *sanitizer, const Cluster *cluster) {
    clock_begin_cluster(&sanitizer->clock, cluster);
}
void sanitizer_pass_barrier(Sanitizer *sanitizer, const Block *block) { clock_pass_barrier(&sanitizer->clock, block); }
void sanitizer_release(Sanitizer *sanitizer, const Block *block) { clock_release(&sanitizer->clock, block); }
void sanitizer_pass_await(Sanitizer *sanitizer) { clock_pass_await(&sanitizer->clock); }

/* ---- One thread's access to one element ---- */

typedef struct {
    const Access *access;
    const Block *block;
    int lane;
    unsigned thread;
    Phase now;
    int64_t element;
    Space space;
    Manner manner;
    Cell *cell;
} Touch;

static Status touch_fault(const Touch *touch, const char *problem) {
    return access_fault(touch->access, touch->lane, touch->element, problem);
}

static Status check_order(const Sanitizer *sanitizer, const Touch *touch, Phase phase, unsigned thread,
                          const char *deed) {
    if (comes_before(&sanitizer->clock, touch->space, phase, touch->block, thread == touch->thread)) return TKC_OK;
    char problem[96];
    snprintf(problem, sizeof problem, "in a race with a %s by thread %u of block %d", deed, thread,
             block_of(&sanitizer->clock, phase));
    return touch_fault(touch, problem);
}

static Status check_witnesses(const Sanitizer *sanitizer, const Touch *touch, const Witnesses *seen, const char *deed) {
    if (seen->latest == NEVER) return TKC_OK;
    TRY(check_order(sanitizer, touch, seen->latest, seen->thread, deed));
    return check_order(sanitizer, touch, seen->other, seen->other_thread, deed);
}

static bool is_plain_read(const Touch *touch) { return touch->manner == MANNER_PLAIN && !touch->access->writes; }

static Status check_races(const Sanitizer *sanitizer, const Touch *touch) {
    static const char *const deeds[] = {
        [MANNER_SCATTER] = "scattered write", [MANNER_ACCUMULATE] = "sum", [MANNER_MESSAGE] = "post or poll"};
    const Cell *cell = touch->cell;
    TRY(check_order(sanitizer, touch, cell->written, cell->writer, "write"));
    if (cell->manner != touch->manner) TRY(check_witnesses(sanitizer, touch, &cell->atomics, deeds[cell->manner]));
    return is_plain_read(touch) ? TKC_OK : check_witnesses(sanitizer, touch, &cell->reads, "read");
}

/* On record are the latest access and the latest by another thread. But a global one by another block stays, since
 * every later write in this kernel races with it or with the latest. */
static void add_witness(const Clock *clock, const Touch *touch, Witnesses *seen) {
    bool is_repeat = seen->thread == touch->thread && block_of(clock, seen->latest) == touch->block->number;
    if (!is_repeat && !(touch->space == SPACE_GLOBAL && is_from_other_block(clock, seen->other, touch->block))) {
        seen->other = seen->latest;
        seen->other_thread = seen->thread;
    }
    seen->latest = touch->now;
    seen->thread = (uint16_t)touch->thread;
}

/* Atomics of another manner all come before this one, so from here on the latest stands for them as a plain write. */
static void record_atomic(const Clock *clock, const Touch *touch) {
    Cell *cell = touch->cell;
    if (cell->manner != touch->manner && cell->atomics.latest > cell->written) {
        cell->written = cell->atomics.latest;
        cell->writer = cell->atomics.thread;
    }
    if (cell->manner != touch->manner) cell->atomics = (Witnesses){0};
    cell->manner = touch->manner;
    add_witness(clock, touch, &cell->atomics);
}

static void record(const Clock *clock, const Touch *touch) {
    if (touch->manner != MANNER_PLAIN) {
        record_atomic(clock, touch);
    } else if (touch->access->writes) {
        touch->cell->written = touch->now;
        touch->cell->writer = touch->thread;
    } else {
        add_witness(clock, touch, &touch->cell->reads);
    }
}

/* ---- What each kind of array allows ---- */

static bool is_updated_in_place(const Plan *plan, const Buffer *buffer) {
    if (buffer->kind == BUFFER_PARAMETER) return plan->parameters[buffer->position].overwritten_by != NONE;
    for (int i = 0; buffer->kind == BUFFER_RESULT && i < plan->graph->parameters.count; i++)
        if (plan->parameters[i].overwritten_by == buffer->position) return true;
    return false;
}

static bool is_read_only(const Plan *plan, const Memory *memory) {
    if (memory->space == SPACE_SHARED) return false;
    const Buffer *buffer = &plan->buffers.items[memory->buffer];
    return buffer->kind == BUFFER_TABLE || (buffer->kind == BUFFER_PARAMETER && !is_updated_in_place(plan, buffer));
}

static void claim(Cell *cell, int buffer) {
    cell->is_claimed = true;
    cell->owner = buffer;
}

static bool belongs_to(const Cell *cell, int buffer) { return cell->is_claimed && cell->owner == buffer; }

static bool is_ever_written(const Cell *cell) { return cell->written != NEVER || cell->atomics.latest != NEVER; }

static bool holds_value(const Sanitizer *sanitizer, const Memory *memory, const Cell *cell) {
    if (memory->space == SPACE_SHARED) return cell->written >= sanitizer->clock.cluster_start;
    const Buffer *buffer = &sanitizer->plan->buffers.items[memory->buffer];
    if (buffer->kind == BUFFER_TEMPORARY) return belongs_to(cell, memory->buffer);
    return is_ever_written(cell) || is_updated_in_place(sanitizer->plan, buffer);
}

static bool is_buffer_of_kind(const Plan *plan, const Memory *memory, BufferKind kind) {
    return memory->space == SPACE_GLOBAL && plan->buffers.items[memory->buffer].kind == kind;
}

/* A post needs the zero that a poll may see before it. */
static bool needs_value(const Touch *touch) {
    return is_plain_read(touch) || touch->manner == MANNER_ACCUMULATE || touch->manner == MANNER_MESSAGE;
}

static Status check_touch(const Sanitizer *sanitizer, const Touch *touch) {
    const Memory *memory = touch->access->array->memory;
    Cell *cell = touch->cell;
    if (is_buffer_of_kind(sanitizer->plan, memory, BUFFER_RESULT) && !belongs_to(cell, memory->buffer))
        return touch_fault(touch, "which is a gap between its elements");
    if (cell->is_being_copied && (touch->space == SPACE_SHARED || touch->access->writes))
        return touch_fault(touch, "while a copy of it is undrained");
    TRY(check_races(sanitizer, touch));
    if (needs_value(touch) && !memory->is_padded && !holds_value(sanitizer, memory, cell))
        return touch_fault(touch, "which is unwritten");
    if (is_buffer_of_kind(sanitizer->plan, memory, BUFFER_TEMPORARY)) claim(cell, memory->buffer);
    record(&sanitizer->clock, touch);
    return TKC_OK;
}

static Manner manner_of(const Access *access) {
    InstructionKind kind = access->instruction->kind;
    if (!is_atomic(access)) return MANNER_PLAIN;
    if (kind == DO_STORE) return MANNER_SCATTER;
    return kind == DO_ACCUMULATE ? MANNER_ACCUMULATE : MANNER_MESSAGE;
}

static Status check_alignment(const Access *access, int lane) {
    int bytes = access_bytes(access);
    if ((uintptr_t)element_address(access->array, access->elements[lane]) % (uintptr_t)bytes == 0) return TKC_OK;
    char problem[64];
    snprintf(problem, sizeof problem, "which is not aligned to %d bytes", bytes);
    return access_fault(access, lane, access->elements[lane], problem);
}

static Status check_lane(Sanitizer *sanitizer, const Access *access, int lane) {
    const Array *array = access->array;
    TRY(check_alignment(access, lane));
    if (is_read_only(sanitizer->plan, array->memory))
        return access->writes ? access_fault(access, lane, access->elements[lane], "which is read-only") : TKC_OK;
    Touch touch = {.access = access,
                   .block = access->warp->block,
                   .now = sanitizer->clock.ranks[access->warp->block->rank].now,
                   .lane = lane,
                   .thread = (unsigned)(access->warp->first_thread + lane),
                   .space = array->memory->space,
                   .manner = manner_of(access)};
    for (int i = 0; i < access->instruction->lanes; i++) {
        touch.element = access->elements[lane] + i;
        touch.cell = cell_at(sanitizer, array->base, array->memory->type, touch.element);
        TRY(check_touch(sanitizer, &touch));
    }
    return TKC_OK;
}

Status sanitizer_check_access(Sanitizer *sanitizer, const Access *access) {
    FOR_EACH_BIT (lane, access->lanes) TRY(check_lane(sanitizer, access, lane));
    return TKC_OK;
}

/* ---- Copies ---- */

static Flights *flights_of(Sanitizer *sanitizer, const Warp *warp) {
    return &sanitizer->flights[warp->block->rank][warp->first_thread / WARP_SIZE];
}

static void mark_copied(Sanitizer *sanitizer, const Access *half, bool is_being_copied) {
    const Array *array = half->array;
    FOR_EACH_BIT (lane, half->lanes)
        for (int i = 0; i < half->instruction->lanes; i++)
            cell_at(sanitizer, array->base, array->memory->type, half->elements[lane] + i)->is_being_copied =
                is_being_copied;
}

static void start_half(Sanitizer *sanitizer, const Access *half) {
    if (!half->lanes || is_read_only(sanitizer->plan, half->array->memory)) return;
    mark_copied(sanitizer, half, true);
    PUSH(sanitizer->arena, flights_of(sanitizer, half->warp), *half);
}

void sanitizer_start_copy(Sanitizer *sanitizer, const Access *source, const Access *target) {
    start_half(sanitizer, target);
    start_half(sanitizer, source);
}

/* A copy may happen as late as its drain, so it is put on record again: a barrier before the drain orders nothing. */
Status sanitizer_drain(Sanitizer *sanitizer, const Warp *warp) {
    Flights *flights = flights_of(sanitizer, warp);
    int kept = 0;
    FOR_EACH (Access, half, *flights) {
        Access landed = *half;
        landed.lanes &= warp->active;
        mark_copied(sanitizer, &landed, false);
        TRY(sanitizer_check_access(sanitizer, &landed));
        half->lanes &= ~warp->active;
        if (half->lanes) flights->items[kept++] = *half;
    }
    flights->count = kept;
    return TKC_OK;
}

Status sanitizer_end_block(Sanitizer *sanitizer, const Block *block) {
    for (int warp = 0; warp < block->launch->kernel->threads / WARP_SIZE; warp++) {
        const Flights *flights = flights_of(sanitizer, &block->warps[warp]);
        if (!flights->count) continue;
        int lane = next_bit(flights->items->lanes, 0);
        return access_fault(flights->items, lane, flights->items->elements[lane], "by a copy that it never drains");
    }
    return TKC_OK;
}

/* ---- Results ---- */

/* Where the element at a row-major position lies. */
static int64_t offset_of(const Buffer *buffer, int64_t position) {
    int64_t offset = 0;
    for (int axis = buffer->shape->rank - 1; axis >= 0; axis--) {
        offset += position % buffer->shape->extents[axis] * buffer->layout.strides[axis];
        position /= buffer->shape->extents[axis];
    }
    return offset;
}

static Cell *result_cell(Sanitizer *sanitizer, int id, int64_t position) {
    const Buffer *buffer = &sanitizer->plan->buffers.items[id];
    return cell_at(sanitizer, sanitizer->addresses[id], buffer->type, offset_of(buffer, position));
}

Sanitizer *make_sanitizer(Arena *arena, const Plan *plan, void *const *addresses) {
    Sanitizer *sanitizer = NEW(arena, Sanitizer, 1);
    *sanitizer = (Sanitizer){
        .arena = arena, .plan = plan, .addresses = addresses, .page_numbers.arena = arena, .clock.arena = arena};
    for (int id = 0; id < plan->buffers.count; id++) {
        const Buffer *buffer = &plan->buffers.items[id];
        if (buffer->kind != BUFFER_RESULT) continue;
        for (int64_t i = 0, size = shape_size(buffer->shape); i < size; i++) claim(result_cell(sanitizer, id, i), id);
    }
    return sanitizer;
}

/* An update in place need not write the elements that it leaves as they were. */
Status sanitizer_check_results(Sanitizer *sanitizer, Diagnostic *diagnostic) {
    const Plan *plan = sanitizer->plan;
    for (int id = 0; id < plan->buffers.count; id++) {
        const Buffer *buffer = &plan->buffers.items[id];
        if (buffer->kind != BUFFER_RESULT || is_updated_in_place(plan, buffer)) continue;
        for (int64_t i = 0, size = shape_size(buffer->shape); i < size; i++)
            if (!is_ever_written(result_cell(sanitizer, id, i)))
                return REPORT(diagnostic, TKC_ERROR_DEVICE, plan->graph->results.items[buffer->position].span,
                              "no kernel writes %s[%" PRId64 "]", buffer->name, offset_of(buffer, i));
    }
    return TKC_OK;
}
