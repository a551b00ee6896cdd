/* Diagnostics as the errors that the API returns. */
#ifndef RUNTIME_SUPPORT_ERROR_H
#define RUNTIME_SUPPORT_ERROR_H

#include "ir/support/diagnostic.h"

/* NULL if `status` is TKC_OK, and otherwise the diagnostic's error. `source` may be NULL. It cannot fail. */
tkc_error *error_from(Status status, const Diagnostic *diagnostic, const Source *source);

#define OUT_OF_MEMORY(diagnostic) REPORT(diagnostic, TKC_ERROR_MEMORY, NO_SPAN, "out of host memory")
#define BAD_ARGUMENT(diagnostic, ...) REPORT(diagnostic, TKC_ERROR_ARGUMENT, NO_SPAN, __VA_ARGS__)
#define UNAVAILABLE(diagnostic, ...) REPORT(diagnostic, TKC_ERROR_UNAVAILABLE, NO_SPAN, __VA_ARGS__)

/* Returns an error from the function around it if the API's argument of this name is NULL. */
#define REQUIRE(diagnostic, argument)                                                         \
    do {                                                                                      \
        if (!(argument)) return BAD_ARGUMENT(diagnostic, "argument '%s' is NULL", #argument); \
    } while (0)

#endif
