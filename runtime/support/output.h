/* Bytes that outlive every arena. tkc_output_free frees them. */
#ifndef RUNTIME_SUPPORT_OUTPUT_H
#define RUNTIME_SUPPORT_OUTPUT_H

#include "ir/support/text.h"

/* Gives the `length` bytes for the caller to fill, or NULL if memory has run out. */
char *output_allocate(size_t length, tkc_output **output);

Status output_from_text(const Text *text, Diagnostic *diagnostic, tkc_output **output);

#endif
