/* The fixed text of a launcher, which the build embeds from the files named *.in. */
#ifndef CODEGEN_LAUNCHER_TEMPLATE_H
#define CODEGEN_LAUNCHER_TEMPLATE_H

#include "codegen/launcher/interface.h"

extern const unsigned char launcher_header_template[], launcher_source_template[], launcher_rounding_template[];

/* What stands in place of @name@. A list of these ends with a NULL name. */
typedef struct {
    const char *name;
    void (*write)(Text *text, const void *subject);
} Filler;

/* Every template may also use @prefix@, @PREFIX@ and @arch@. */
void write_template(Text *text, const unsigned char *template, const Interface *interface, const Filler *fillers,
                    const void *subject);

#endif
