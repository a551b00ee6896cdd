/* The ways into any work that computes with floats. */
#ifndef RUNTIME_SUPPORT_WORK_H
#define RUNTIME_SUPPORT_WORK_H

#include "ir/scalar/scalar.h"
#include "ir/support/arena.h"

/* As arena_guard, with IEEE arithmetic for the duration. A host may flush subnormals, round upwards or trap on a NaN,
 * and none of that may reach a kernel's constants or an answer. */
Status do_work(Arena *arena, Diagnostic *diagnostic, Status (*work)(void *state), void *state);

/* scalar_convert, likewise. It is cheap enough for a warm run. */
Scalar convert_for_caller(Type to, Type from, Scalar value);

#endif
