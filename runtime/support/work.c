#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for fegetmode. */
#include "runtime/support/work.h"

#include <fenv.h>

Status do_work(Arena *arena, Diagnostic *diagnostic, Status (*work)(void *state), void *state) {
    fenv_t hosts;
    fegetenv(&hosts);
    fesetenv(FE_DFL_ENV);
    Status status = arena_guard(arena, diagnostic, work, state);
    fesetenv(&hosts);
    return status;
}

/* It swaps only the modes, which costs far less than the whole environment with its flags. */
Scalar convert_for_caller(Type to, Type from, Scalar value) {
    if (to == from) return value;
    femode_t hosts;
    fegetmode(&hosts);
    fesetmode(FE_DFL_MODE);
    Scalar converted = scalar_convert(to, from, value);
    fesetmode(&hosts);
    return converted;
}
