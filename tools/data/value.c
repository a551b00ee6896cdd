/* Tells the kinds of value apart, and hands each to its reader. */
#include "tools/data/value.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tools/data/reader.h"

/* Where the path ends if the value is FILE:KEY or lacks only its key, and otherwise NULL. A key may hold any character.
 * The files of other formats that hold named tensors are opened too, so that the error can say what they are. */
static const char *end_of_keyed_path(const char *value) {
    static const char *const endings[] = {".safetensors:", ".npz:", ".pt:", ".pth:", ".bin:", ".npy:"};
    for (size_t i = 0; i < LENGTH_OF(endings); i++) {
        const char *ending = strstr(value, endings[i]);
        if (ending) return strchr(ending, ':');
    }
    return has_suffix(value, ".safetensors") ? value + strlen(value) : NULL;
}

static Outcome open_file(Reader *reader, const char *path_end) {
    char *path = format_string("%.*s", path_end ? (int)(path_end - reader->value) : -1, reader->value);
    reader->file = fopen(path, "rb");
    int cause = errno;
    free(path);
    if (reader->file) return DONE;
    if (cause != ENOENT || path_end || has_suffix(reader->value, ".npy")) return REJECT(reader, "%s", strerror(cause));
    return REJECT(reader, "it is not a number, a literal such as [1,2], a .npy file or FILE.safetensors:KEY");
}

static Outcome read_shape(Reader *reader) {
    if (is_literal(reader->value)) return read_literal(reader);
    const char *path_end = end_of_keyed_path(reader->value);
    REQUIRE(open_file(reader, path_end));
    if (!path_end) return read_npy_header(reader);
    return read_safetensors_header(reader, *path_end ? path_end + 1 : "");
}

static Outcome read_value(Reader *reader, const tkc_parameter *parameter, bool with_elements) {
    REQUIRE(read_shape(reader));
    if (parameter->is_scalar && reader->tensor->rank)
        return REJECT(reader, "the parameter is a scalar, and this would be %s", tensor_label(reader->tensor).text);
    if (!with_elements) return DONE;
    REQUIRE(tensor_allocate(reader->tensor, parameter->name));
    return reader->file ? reader_take_elements(reader) : read_literal(reader);
}

Outcome load_value(const tkc_parameter *parameter, const char *value, bool with_elements, tkc_tensor *tensor) {
    *tensor = (tkc_tensor){.type = parameter->type};
    Reader reader = {.parameter = parameter->name, .value = value, .tensor = tensor};
    Outcome outcome = read_value(&reader, parameter, with_elements);
    if (reader.file) fclose(reader.file);
    return outcome;
}
