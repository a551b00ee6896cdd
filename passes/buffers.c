/* Buffer planning: give each temporary that fusion left a place in the launch's workspace.
 * Needs the groups. Leaves the temporaries' offsets and the workspace's size. */
#include "ir/group/group.h"
#include "passes/passes.h"

Status place_temporaries(Plan *plan, Diagnostic *diagnostic) {
    for (int number = 0; number < plan->groups.count; number++) {
        FOR_EACH (const Term, term, plan->groups.items[number]->terms) {
            if (term->kind != TERM_STORE) continue;
            Buffer *buffer = &plan->buffers.items[term->buffer];
            if (buffer->kind != BUFFER_TEMPORARY) continue;
            buffer->offset = plan->workspace_bytes;
            plan->workspace_bytes += round_up(shape_size(buffer->shape) * type_size(buffer->type), WORKSPACE_ALIGNMENT);
            if (plan->workspace_bytes > INT64_MAX / 2)
                return REPORT(diagnostic, TKC_ERROR_MEMORY, term->origin.span, "the workspace would exceed 2^62 bytes");
        }
    }
    return TKC_OK;
}
