#include "runtime/support/options.h"

#include <string.h>

#include "runtime/support/error.h"

/* A larger size was surely never set, and reading that far could crash. */
enum { LARGEST_OPTIONS = 1024 };

Status read_options(void *ours, size_t our_size, const void *theirs, Diagnostic *diagnostic) {
    memset(ours, 0, our_size);
    if (!theirs) return TKC_OK;
    size_t size = *(const size_t *)theirs;
    if (size < sizeof size || size > LARGEST_OPTIONS)
        return BAD_ARGUMENT(diagnostic, "the options' size is %zu; set it to the sizeof their struct", size);
    for (size_t i = our_size; i < size; i++)
        if (((const char *)theirs)[i])
            return UNAVAILABLE(diagnostic, "the options set a field that tkc %s does not have", tkc_version());
    memcpy(ours, theirs, size < our_size ? size : our_size);
    return TKC_OK;
}
