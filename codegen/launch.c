#include "codegen/launch.h"

#include <inttypes.h>

void write_launch_note(Text *text, const char *marker, const Kernel *kernel) {
    text_print(text, "%s Launch %s as %" PRId64 " block%s of %d threads.\n", marker, kernel->name, kernel->blocks,
               kernel->blocks == 1 ? "" : "s", kernel->threads);
    for (int position = 0; position < kernel->arguments.count; position++) {
        const Argument *argument = &kernel->arguments.items[position];
        if (argument->memory != NONE || argument->parameter != NONE) continue;
        text_print(text, "%s For these sizes, argument %d (%s) is ", marker, position, argument->name);
        scalar_print(text, argument->type, argument->planned);
        text_print(text, ".\n");
    }
}
