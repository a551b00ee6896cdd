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

static void print_lines(Text *text, const KernelFacts *facts) {
    for (int i = 0; i < facts->lines.count; i++) text_print(text, "%s%d", i ? ", " : "", facts->lines.items[i]);
}

static void explain_kernel(Text *text, const Plan *plan, int number) {
    KernelFacts facts = kernel_facts(plan, number);
    text_print(text, "\nkernel %d: %s\n  lines     ", number, facts.kernel->name);
    print_lines(text, &facts);
    text_print(text, "\n");
    print_arrays(text, plan, facts.kernel, false);
    print_arrays(text, plan, facts.kernel, true);
    text_print(text, "  launch    %" PRId64 " block%s of %d threads, with %" PRId64 " bytes of shared memory\n",
               facts.kernel->blocks, plural(facts.kernel->blocks), facts.kernel->threads,
               kernel_shared_bytes(facts.kernel));
    text_print(text, "  schedule  %s\n  moves     %" PRId64 " bytes\n", facts.schedule, facts.bytes_moved);
}

void explain_text(Text *text, const Plan *plan) {
    text_print(text, "graph %s for sm_%d: %d kernel%s, moving %" PRId64 " bytes where the minimum is %" PRId64 "\n",
               plan->graph->name, plan->target.arch, plan->kernels.count, plural(plan->kernels.count),
               plan_bytes_moved(plan), plan_bytes_minimum(plan));
    if (plan->workspace_bytes) text_print(text, "workspace: %" PRId64 " bytes\n", plan->workspace_bytes);
    for (int number = 0; number < plan->kernels.count; number++) explain_kernel(text, plan, number);
    if (plan->refusals.count) text_print(text, "\n");
    FOR_EACH (const Refusal, refusal, plan->refusals)
        text_print(text, "kernels %d and %d stay apart: %s\n", group_number(plan, refusal->first),
                   group_number(plan, refusal->second), refusal->reason);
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
        print_lines(text, &facts);
        text_print(text, "\"];\n");
        FOR_EACH (const Memory, memory, facts.kernel->memories)
            if (memory->space == SPACE_GLOBAL) draw_array(text, plan, number, memory, is_drawn);
    }
    text_print(text, "}\n");
}
