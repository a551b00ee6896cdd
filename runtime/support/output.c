#include "runtime/support/output.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/support/error.h"

char *output_allocate(size_t length, tkc_output **output) {
    *output = malloc(sizeof **output + length + 1);
    if (!*output) return NULL;
    char *data = (char *)(*output + 1);
    data[length] = '\0';
    **output = (tkc_output){data, length};
    return data;
}

Status output_from_text(const Text *text, Diagnostic *diagnostic, tkc_output **output) {
    char *data = output_allocate(text->length, output);
    if (!data) return OUT_OF_MEMORY(diagnostic);
    memcpy(data, text_string(text), text->length);
    return TKC_OK;
}

void tkc_output_free(tkc_output *output) { free(output); }
