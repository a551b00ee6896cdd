#include "codegen/launch.h"

#include <inttypes.h>

void write_launch_note(Text *text, const char *marker, const Kernel *kernel) {
    text_print(text, "%s Launch %s as %" PRId64 " block%s of %d threads.\n", marker, kernel->name, kernel->blocks,
               kernel->blocks == 1 ? "" : "s", kernel->threads);
    if (kernel->cluster > 1)
        text_print(text, "%s Give it clusters of %d blocks%s.\n", marker, kernel->cluster,
                   kernel->cluster > PORTABLE_CLUSTER ? ", which needs the non-portable attribute" : "");
    if (kernel_dynamic_bytes(kernel))
        text_print(text, "%s Give it %" PRId64 " bytes of dynamic shared memory%s.\n", marker,
                   kernel_dynamic_bytes(kernel),
                   kernel_shared_bytes(kernel) > MAX_SHARED_BYTES ? ", after raising its limit" : "");
    for (int position = 0; position < kernel->arguments.count; position++) {
        const Argument *argument = &kernel->arguments.items[position];
        if (argument->memory != NONE || argument->parameter != NONE) continue;
        text_print(text, "%s For these sizes, argument %d (%s) is ", marker, position, argument->name);
        scalar_print(text, argument->type, argument->planned);
        text_print(text, ".\n");
    }
}
