/* A caller's source and options, as the front end takes them. These run under the arena's guard. */
#ifndef RUNTIME_SOURCE_H
#define RUNTIME_SOURCE_H

#include "frontend/frontend.h"

Status copy_source(Arena *arena, const char *text, const tkc_compile_options *options, Diagnostic *diagnostic,
                   Source *source);

/* The options' defines, then their constants spelled as defines, and then NULL. */
Status gather_defines(Arena *arena, const tkc_compile_options *options, Diagnostic *diagnostic,
                      const char *const **defines);

#endif
