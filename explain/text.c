/* A plan in words, and as a Graphviz drawing. */
#include <inttypes.h>

#include "explain/explain.h"
#include "explain/facts.h"

static const char *plural(int64_t count) { return count == 1 ? "" : "s"; }

static void print_arrays(Text *text, const Plan *plan, const Kernel *kernel, bool written) {
    int count = 0;
    FOR_EACH (const Memory, memory, kernel->memories) {
        if (memory->space != SPACE_GLOBAL || memory->is_written != written) continue;
        text_print(text, "%s%s: %s%s",
                   count++   ? ", "
                   : written ? "  writes    "
                             : "  reads     ",
                   memory->name, type_name(memory->type),
                   shape_text(text->arena, plan->buffers.items[memory->buffer].shape));
    }
    if (count) text_print(text, "\n");
}

static void print_lines(Text *text, const Numbers *lines) {
    for (int i = 0; i < lines->count; i++) text_print(text, "%s%d", i ? ", " : "", lines->items[i]);
}

static void explain_group(Text *text, const GroupFacts *group) {
    text_print(text, "  group %-3d %" PRId64 " block%s from %" PRId64 ", for line%s ", group->number, group->blocks,
               plural(group->blocks), group->first_block, plural(group->lines.count));
    print_lines(text, &group->lines);
    text_print(text, ": %s\n", group->schedule);
}

static void explain_launch(Text *text, const Kernel *kernel) {
    text_print(text, "  launch    %" PRId64 " block%s of %d threads", kernel->blocks, plural(kernel->blocks),
               kernel->threads);
    if (cluster_size(kernel) > 1) text_print(text, " in clusters of %d", cluster_size(kernel));
    text_print(text, ", with %" PRId64 " bytes of shared memory%s\n", kernel_shared_bytes(kernel),
               kernel->blocks > 1 ? " each" : "");
}

static void explain_kernel(Text *text, const Plan *plan, int number) {
    KernelFacts facts = kernel_facts(plan, number);
    text_print(text, "\nkernel %d: %s\n  lines     ", number, facts.kernel->name);
    print_lines(text, &facts.lines);
    text_print(text, "\n");
    print_arrays(text, plan, facts.kernel, false);
    print_arrays(text, plan, facts.kernel, true);
    explain_launch(text, facts.kernel);
    if (facts.groups.count == 1 && facts.groups.items[0].number == number)
        text_print(text, "  schedule  %s\n", facts.schedule);
    else
        FOR_EACH (const GroupFacts, group, facts.groups) explain_group(text, group);
    text_print(text, "  moves     %" PRId64 " bytes\n", facts.bytes_moved);
}

/* Where launches are shared, the numbers of two kernels would not say which of their groups are meant. */
static void explain_boundary(Text *text, const Plan *plan, const Boundary *it) {
    if (plan->kernels.count == plan->groups.count)
        text_print(text, "kernels %d and %d stay apart", it->kernels[0], it->kernels[1]);
    else if (it->kernels[0] == it->kernels[1])
        text_print(text, "groups %d and %d share only the launch of kernel %d", it->groups[0], it->groups[1],
                   it->kernels[0]);
    else
        text_print(text, "groups %d and %d, in kernels %d and %d, stay apart", it->groups[0], it->groups[1],
                   it->kernels[0], it->kernels[1]);
    text_print(text, ": %s\n", it->reason);
}

void explain_text(Text *text, const Plan *plan) {
    text_print(text, "graph %s for sm_%d: %d kernel%s, moving %" PRId64 " bytes where the minimum is %" PRId64 "\n",
               plan->graph->name, plan->target.arch, plan->kernels.count, plural(plan->kernels.count),
               plan_bytes_moved(plan), plan_bytes_minimum(plan));
    if (plan->workspace_bytes) text_print(text, "workspace: %" PRId64 " bytes\n", plan->workspace_bytes);
    for (int number = 0; number < plan->kernels.count; number++) explain_kernel(text, plan, number);
    Boundaries boundaries = find_boundaries(plan);
    if (boundaries.count) text_print(text, "\n");
    FOR_EACH (const Boundary, boundary, boundaries) explain_boundary(text, plan, boundary);
}

static void draw_array(Text *text, const Plan *plan, int kernel, const Memory *memory, bool *is_drawn) {
    const Buffer *buffer = &plan->buffers.items[memory->buffer];
    if (!is_drawn[memory->buffer])
        text_print(text, "    b%d [label=\"%s: %s%s\"%s];\n", memory->buffer, buffer->name, type_name(buffer->type),
                   shape_text(text->arena, buffer->shape), buffer->kind == BUFFER_TEMPORARY ? ", style=dashed" : "");
    is_drawn[memory->buffer] = true;
    if (memory->is_written)
        text_print(text, "    k%d -> b%d;\n", kernel, memory->buffer);
    else
        text_print(text, "    b%d -> k%d;\n", memory->buffer, kernel);
}

void explain_dot(Text *text, const Plan *plan) {
    bool *is_drawn = NEW(text->arena, bool, plan->buffers.count);
    text_print(text, "digraph \"%s\" {\n", plan->graph->name);
    for (int number = 0; number < plan->kernels.count; number++) {
        KernelFacts facts = kernel_facts(plan, number);
        text_print(text, "    k%d [shape=box, label=\"%s\\nlines ", number, facts.kernel->name);
        print_lines(text, &facts.lines);
        if (facts.groups.count > 1) text_print(text, "\\n%d independent groups", facts.groups.count);
        text_print(text, "\"];\n");
        FOR_EACH (const Memory, memory, facts.kernel->memories)
            if (memory->space == SPACE_GLOBAL) draw_array(text, plan, number, memory, is_drawn);
    }
    text_print(text, "}\n");
}
