#include "codegen/launcher/template.h"

#include <assert.h>
#include <string.h>

static void write_prefix(Text *text, const void *subject) {
    text_print(text, "%s", ((const Interface *)subject)->prefix);
}

static void write_capital_prefix(Text *text, const void *subject) {
    text_print(text, "%s", in_capitals(text->arena, ((const Interface *)subject)->prefix));
}

static void write_arch(Text *text, const void *subject) {
    text_print(text, "sm_%d", ((const Interface *)subject)->plan->target.arch);
}

static bool fill(Text *text, const char *name, const Filler *fillers, const void *subject) {
    while (fillers->name && strcmp(fillers->name, name) != 0) fillers++;
    if (fillers->name) fillers->write(text, subject);
    return fillers->name;
}

void write_template(Text *text, const unsigned char *template, const Interface *interface, const Filler *fillers,
                    const void *subject) {
    static const Filler common[] = {
        {"prefix", write_prefix}, {"PREFIX", write_capital_prefix}, {"arch", write_arch}, {0}};
    const char *rest = (const char *)template;
    for (const char *mark; (mark = strchr(rest, '@'));) {
        text_append(text, rest, (size_t)(mark - rest));
        const char *name = arena_string(text->arena, mark + 1, strcspn(mark + 1, "@"));
        size_t length = text->length;
        if (!fill(text, name, common, interface) && !fill(text, name, fillers, subject)) assert(!"an unknown hole");
        rest = mark + strlen(name) + 2;
        /* A hole on a line of its own is filled with whole lines, or with none. */
        if (*rest == '\n' && (text->length == length || text->data[text->length - 1] == '\n')) rest++;
    }
    text_append(text, rest, strlen(rest));
}
