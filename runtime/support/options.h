/* Option structs, which may be older or newer than this library's. */
#ifndef RUNTIME_SUPPORT_OPTIONS_H
#define RUNTIME_SUPPORT_OPTIONS_H

#include "ir/support/diagnostic.h"

/* Copies the fields that both structs have and zeroes the rest of ours. `theirs` is NULL, or starts with its size. */
Status read_options(void *ours, size_t our_size, const void *theirs, Diagnostic *diagnostic);

#endif
