/* The sanitizer keeps a shadow cell for each element that a kernel may write, saying who last wrote and read it.
 *
 * Time is counted in phases: a new one begins with each block and after each barrier. An earlier access is ordered
 * before the current one if it was made by an earlier kernel, by this block in an earlier phase, or by this thread.
 * That does not depend on the order in which the simulator happens to run warps, so one run finds every race.
 *
 * Cells are found by address, so buffers that are the same memory share them. They are made a page at a time, so a
 * small tensor with huge strides needs few. */
#include "runtime/simulator/sanitizer.h"

#include <inttypes.h>
#include <stdio.h>

enum { PAGE_CELLS = 256, THREAD_BITS = 10, NEVER = 0 };

_Static_assert(MAX_THREADS <= 1 << THREAD_BITS, "a cell can name every thread");

typedef uint32_t Phase;

typedef struct {
    Phase written, read;
    unsigned writer : THREAD_BITS;
    unsigned reader : THREAD_BITS, other_reader : THREAD_BITS; /* Of two different ones, a write races with one. */
    unsigned is_claimed : 1;
    int owner; /* If it is claimed: the result that it is an element of, or the temporary that last wrote it. */
} Cell;

typedef struct {
    uint64_t number, element_size;
} PageKey;

struct Sanitizer {
    Arena *arena;
    const Plan *plan;
    void *const *addresses;
    Map page_numbers;
    ARRAY(Cell *) pages;
    PageKey recent_key;
    Cell *recent_page;
    Phase now;
    ARRAY(Phase) block_starts; /* For the blocks of this kernel so far. */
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

void sanitizer_begin_block(Sanitizer *sanitizer, int64_t number) {
    if (number == 0) sanitizer->block_starts.count = 0;
    sanitizer->now++;
    PUSH(sanitizer->arena, &sanitizer->block_starts, sanitizer->now);
}

void sanitizer_pass_barrier(Sanitizer *sanitizer) { sanitizer->now++; }

static Phase block_start(const Sanitizer *sanitizer) {
    return sanitizer->block_starts.items[sanitizer->block_starts.count - 1];
}

/* Earlier blocks had shared memory of their own, so only their global accesses count. */
static bool is_from_other_block(const Sanitizer *sanitizer, Space space, Phase phase) {
    return space == SPACE_GLOBAL && phase >= sanitizer->block_starts.items[0] && phase < block_start(sanitizer);
}

static int block_of(const Sanitizer *sanitizer, Phase phase) {
    int block = sanitizer->block_starts.count - 1;
    while (sanitizer->block_starts.items[block] > phase) block--;
    return block;
}

/* ---- One thread's access to one element ---- */

typedef struct {
    const Access *access;
    int lane;
    unsigned thread;
    int64_t element;
    Space space;
    Cell *cell;
} Touch;

static Status touch_fault(const Touch *touch, const char *problem) {
    return access_fault(touch->access, touch->lane, touch->element, problem);
}

static Status check_order(const Sanitizer *sanitizer, const Touch *touch, Phase phase, unsigned thread,
                          const char *deed) {
    bool races =
        phase == sanitizer->now ? thread != touch->thread : is_from_other_block(sanitizer, touch->space, phase);
    if (!races) return TKC_OK;
    char problem[96];
    snprintf(problem, sizeof problem, "in a race with a %s by thread %u of block %d", deed, thread,
             block_of(sanitizer, phase));
    return touch_fault(touch, problem);
}

static Status record_write(const Sanitizer *sanitizer, const Touch *touch) {
    Cell *cell = touch->cell;
    TRY(check_order(sanitizer, touch, cell->read, cell->reader, "read"));
    TRY(check_order(sanitizer, touch, cell->read, cell->other_reader, "read"));
    cell->written = sanitizer->now;
    cell->writer = touch->thread;
    return TKC_OK;
}

/* A read by another block stays on record, since every later write in this kernel races with it. */
static void record_read(const Sanitizer *sanitizer, const Touch *touch) {
    Cell *cell = touch->cell;
    if (cell->read == sanitizer->now) {
        if (cell->reader != touch->thread) cell->other_reader = touch->thread;
    } else if (!is_from_other_block(sanitizer, touch->space, cell->read)) {
        cell->read = sanitizer->now;
        cell->reader = cell->other_reader = touch->thread;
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

static bool holds_value(const Sanitizer *sanitizer, const Memory *memory, const Cell *cell) {
    if (memory->space == SPACE_SHARED) return cell->written >= block_start(sanitizer);
    const Buffer *buffer = &sanitizer->plan->buffers.items[memory->buffer];
    if (buffer->kind == BUFFER_TEMPORARY) return belongs_to(cell, memory->buffer);
    return cell->written != NEVER || is_updated_in_place(sanitizer->plan, buffer);
}

static bool is_buffer_of_kind(const Plan *plan, const Memory *memory, BufferKind kind) {
    return memory->space == SPACE_GLOBAL && plan->buffers.items[memory->buffer].kind == kind;
}

static Status check_touch(const Sanitizer *sanitizer, const Touch *touch) {
    const Memory *memory = touch->access->array->memory;
    Cell *cell = touch->cell;
    if (is_buffer_of_kind(sanitizer->plan, memory, BUFFER_RESULT) && !belongs_to(cell, memory->buffer))
        return touch_fault(touch, "which is a gap between its elements");
    TRY(check_order(sanitizer, touch, cell->written, cell->writer, "write"));
    if (is_store(touch->access)) {
        if (is_buffer_of_kind(sanitizer->plan, memory, BUFFER_TEMPORARY)) claim(cell, memory->buffer);
        return record_write(sanitizer, touch);
    }
    if (!holds_value(sanitizer, memory, cell)) return touch_fault(touch, "which is unwritten");
    record_read(sanitizer, touch);
    return TKC_OK;
}

static Status check_alignment(const Access *access, int lane) {
    int bytes = type_size(access->instruction->type) * access->instruction->lanes;
    if ((uintptr_t)element_address(access->array, access->elements[lane]) % (uintptr_t)bytes == 0) return TKC_OK;
    char problem[64];
    snprintf(problem, sizeof problem, "which is not aligned to %d bytes", bytes);
    return access_fault(access, lane, access->elements[lane], problem);
}

static Status check_lane(Sanitizer *sanitizer, const Access *access, int lane) {
    const Array *array = access->array;
    TRY(check_alignment(access, lane));
    if (is_read_only(sanitizer->plan, array->memory))
        return is_store(access) ? access_fault(access, lane, access->elements[lane], "which is read-only") : TKC_OK;
    Touch touch = {.access = access,
                   .lane = lane,
                   .thread = (unsigned)(access->warp->first_thread + lane),
                   .space = array->memory->space};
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
    *sanitizer = (Sanitizer){.arena = arena, .plan = plan, .addresses = addresses, .page_numbers = {.arena = arena}};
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
            if (result_cell(sanitizer, id, i)->written == NEVER)
                return REPORT(diagnostic, TKC_ERROR_DEVICE, plan->graph->results.items[buffer->position].span,
                              "no kernel writes %s[%" PRId64 "]", buffer->name, offset_of(buffer, i));
    }
    return TKC_OK;
}
