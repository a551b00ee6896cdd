/* The element types, as callers see them. */
#include "ir/scalar/scalar.h"
#include "runtime/private.h"

static bool is_type(tkc_type type) { return (unsigned)type < TYPE_COUNT; }

const char *tkc_type_name(tkc_type type) { return is_type(type) ? type_name(type) : NULL; }
size_t tkc_type_size(tkc_type type) { return is_type(type) ? (size_t)type_size(type) : 0; }

void tkc_convert(void *to, tkc_type to_type, const void *from, tkc_type from_type, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Scalar value = scalar_load(from_type, (const char *)from + i * tkc_type_size(from_type));
        scalar_store(to_type, (char *)to + i * tkc_type_size(to_type), scalar_convert(to_type, from_type, value));
    }
}
