/* Structs that carry their size, and may be older or newer than this library's. */
#ifndef RUNTIME_SUPPORT_OPTIONS_H
#define RUNTIME_SUPPORT_OPTIONS_H

#include "ir/support/diagnostic.h"

/* Copies the fields that both structs have and zeroes the rest of ours. `theirs` is NULL, or starts with its size. */
Status read_options(void *ours, size_t our_size, const void *theirs, Diagnostic *diagnostic);

/* The other way: fills the fields that both have and zeroes the rest of theirs, which keeps its size. */
Status write_report(void *theirs, const void *ours, size_t our_size, Diagnostic *diagnostic);

#endif
