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
