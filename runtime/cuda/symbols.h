/* Tables of functions from libraries that are opened at run time.
 *
 * A list such as `#define FUNCTIONS(X) X(cuInit) X(cuMemAlloc)` makes both the struct and the names to look up. Each
 * name goes through the vendor's macros, so cuMemAlloc is cuMemAlloc_v2 everywhere and has that function's type. */
#ifndef RUNTIME_CUDA_SYMBOLS_H
#define RUNTIME_CUDA_SYMBOLS_H

#include <dlfcn.h>
#include <string.h>

#define QUOTED(text) #text
#define SYMBOL_FIELD(name) __typeof__(name) *(name);
#define SYMBOL_NAME(name) QUOTED(name),

/* Fills a struct of SYMBOL_FIELDs from the SYMBOL_NAMEs of the same list. Gives the first that is missing, or NULL. */
static inline const char *bind_symbols(void *library, const char *const *names, int count, void *fields) {
    for (int i = 0; i < count; i++) {
        void *function = dlsym(library, names[i]);
        if (!function) return names[i];
        memcpy((char *)fields + (size_t)i * sizeof function, &function, sizeof function);
    }
    return NULL;
}

#endif
