/* Any error ends the program, with a message and status 1. */
#ifndef GPT2_ERRORS_H
#define GPT2_ERRORS_H

#include <tkc/tkc.h>

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void check(tkc_error *error);

/* As calloc, but never NULL. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

#endif
