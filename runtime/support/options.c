#include "runtime/support/options.h"

#include <string.h>

#include "runtime/support/error.h"

/* A larger size was surely never set, and reading that far could crash. */
static bool is_plausible(size_t size) { return size >= sizeof size && size <= 1024; }

Status read_options(void *ours, size_t our_size, const void *theirs, Diagnostic *diagnostic) {
    memset(ours, 0, our_size);
    if (!theirs) return TKC_OK;
    size_t size = *(const size_t *)theirs;
    if (!is_plausible(size))
        return BAD_ARGUMENT(diagnostic, "the options' size is %zu; set it to the sizeof their struct", size);
    for (size_t i = our_size; i < size; i++)
        if (((const char *)theirs)[i])
            return UNAVAILABLE(diagnostic, "the options set a field that tkc %s does not have", tkc_version());
    memcpy(ours, theirs, size < our_size ? size : our_size);
    return TKC_OK;
}

Status write_report(void *theirs, const void *ours, size_t our_size, Diagnostic *diagnostic) {
    size_t size = *(const size_t *)theirs;
    if (!is_plausible(size)) return BAD_ARGUMENT(diagnostic, "the struct's size is %zu; set it to its sizeof", size);
    memset(theirs, 0, size);
    memcpy(theirs, ours, size < our_size ? size : our_size);
    *(size_t *)theirs = size;
    return TKC_OK;
}
