/* Machine code for kernels: from the disk cache if it is there, and otherwise from a compiler and into that cache. */
#ifndef RUNTIME_CACHE_CODE_H
#define RUNTIME_CACHE_CODE_H

#include "runtime/cache/residents.h"
#include "runtime/compile/compiler.h"

/* What tells these kernels' code from any other's, short of who compiles it and for what. It leaves `scratch` with
 * anything in it, and allocates from its arena. */
Digest digest_kernels(Text *scratch, const Kernel *kernels, int count);

/* Puts one kernel on the context's device, as a MakeResident does. */
Status make_kernel(tkc_context *context, tkc_backend backend, const Kernel *kernel, Digest digest, Resident *resident,
                   Diagnostic *diagnostic);

/* As compile_kernels, but a cubin goes through the disk cache, where a run finds it if it holds one kernel. */
Status compile_through_cache(tkc_context *context, const Order *order, Arena *arena, Diagnostic *diagnostic,
                             tkc_output **code);

#endif
