/* The .safetensors format: the length of a header, that header as JSON, and the tensors' bytes end to end. */
#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "tools/data/reader.h"
#include "tools/data/writer.h"

#define METADATA_KEY "__metadata__"

enum { LONGEST_HEADER = 100000000, HEADER_ALIGNMENT = 8 };

static Outcome read_header_length(Reader *reader, uint64_t *length) {
    REQUIRE(reader_take(reader, length, sizeof *length, "header"));
    int64_t held = reader_remaining(reader);
    if (held < 0) return REJECT(reader, "a .safetensors file cannot be a pipe");
    if (*length <= (uint64_t)held && *length <= LONGEST_HEADER) return DONE;
    if (*length <= LONGEST_HEADER)
        return REJECT(reader, "the file is cut short: its header claims %" PRIu64 " bytes, and %" PRId64 " follow",
                      *length, held);
    const char *format = foreign_format((const unsigned char *)length);
    return REJECT(reader, "%s", format ? format : "it is not a .safetensors file");
}

static Outcome parse_header(Reader *reader, char *text, size_t length, json_t **header) {
    REQUIRE(reader_take(reader, text, length, "header"));
    json_error_t error;
    *header = json_loadb(text, length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    if (!*header) return REJECT(reader, "its header is not valid JSON: %s", error.text);
    if (!json_is_object(*header)) return REJECT(reader, "its header is not a JSON object");
    json_object_del(*header, METADATA_KEY);
    return DONE;
}

static Outcome reject_key(const Reader *reader, json_t *header, const char *key) {
    if (!json_object_size(header)) return REJECT(reader, "it holds no tensors");
    Suggestion suggestion = {.wanted = *key ? key : reader->parameter};
    for (void *entry = json_object_iter(header); entry; entry = json_object_iter_next(header, entry))
        suggestion_consider(&suggestion, json_object_iter_key(entry));
    if (!suggestion.text[0])
        snprintf(suggestion.text, sizeof suggestion.text, "; it holds %zu, such as '%s'", json_object_size(header),
                 json_object_iter_key(json_object_iter(header)));
    if (!*key) return REJECT(reader, "name one of its tensors, as FILE.safetensors:KEY%s", suggestion.text);
    return REJECT(reader, "it has no tensor '%s'%s", key, suggestion.text);
}

static Outcome read_shape(Reader *reader, const json_t *shape) {
    if (!json_is_array(shape)) return REJECT(reader, "its shape is not a list");
    for (size_t axis = 0; axis < json_array_size(shape); axis++) {
        const json_t *extent = json_array_get(shape, axis);
        if (!json_is_integer(extent) || json_integer_value(extent) < 0)
            return REJECT(reader, "its shape holds something other than a size");
        REQUIRE(reader_add_axis(reader, json_integer_value(extent)));
    }
    return DONE;
}

static Outcome seek_data(Reader *reader, int64_t begin, int64_t end) {
    if (begin < 0 || end < begin || end - begin != reader_data_bytes(reader))
        return REJECT(reader, "its shape and dtype take %" PRId64 " bytes, but its offsets are %" PRId64 " to %" PRId64,
                      reader_data_bytes(reader), begin, end);
    if (end > reader_remaining(reader))
        return REJECT(reader, "the file is cut short: the tensor ends at byte %" PRId64 " of %" PRId64 " of data", end,
                      reader_remaining(reader));
    return fseeko(reader->file, begin, SEEK_CUR) == 0 ? DONE : REJECT(reader, "%s", strerror(errno));
}

static Outcome find_tensor(Reader *reader, json_t *header, const char *key) {
    json_t *entry = json_object_get(header, key), *shape;
    if (!entry) return reject_key(reader, header, key);
    const char *dtype;
    json_int_t begin, end;
    json_error_t error;
    if (json_unpack_ex(entry, &error, 0, "{s:s, s:o, s:[II!]}", "dtype", &dtype, "shape", &shape, "data_offsets",
                       &begin, &end) != 0)
        return REJECT(reader, "its entry in the header is malformed: %s", error.text);
    reader->encoding = encoding_of_safetensors(dtype);
    if (!reader->encoding)
        return REJECT(reader, "its dtype is %s, and tkc reads only real numbers of 8 to 64 bits", dtype);
    REQUIRE(read_shape(reader, shape));
    return seek_data(reader, begin, end);
}

Outcome read_safetensors_header(Reader *reader, const char *key) {
    uint64_t length;
    REQUIRE(read_header_length(reader, &length));
    char *text = allocate(length, 1);
    json_t *header = NULL;
    Outcome outcome = parse_header(reader, text, length, &header);
    if (outcome == DONE) outcome = find_tensor(reader, header, key);
    json_decref(header);
    free(text);
    return outcome;
}

/* Wider types go first, which aligns every tensor for a reader that maps the file. */
static size_t *order_by_width(const tkc_tensor *tensors, size_t count) {
    size_t *order = allocate(count, sizeof *order), placed = 0;
    for (size_t size = sizeof(int64_t); size; size /= 2)
        for (size_t i = 0; i < count; i++)
            if (tkc_type_size(tensors[i].type) == size) order[placed++] = i;
    return order;
}

static json_t *describe(const tkc_tensor *tensor, size_t offset) {
    json_t *shape = json_array();
    for (int axis = 0; axis < tensor->rank; axis++) json_array_append_new(shape, json_integer(tensor->shape[axis]));
    return json_pack("{s:s, s:o, s:[II]}", "dtype", encoding_of_type(tensor->type)->safetensors_name, "shape", shape,
                     "data_offsets", (json_int_t)offset, (json_int_t)offset + (json_int_t)tensor_bytes(tensor));
}

static void write_header(Writer *writer, const json_t *header) {
    char *text = json_dumps(header, JSON_COMPACT);
    uint64_t length = strlen(text), padded = (length + HEADER_ALIGNMENT - 1) / HEADER_ALIGNMENT * HEADER_ALIGNMENT;
    writer_put(writer, &padded, sizeof padded);
    writer_put(writer, text, length);
    writer_put(writer, "        ", padded - length);
    free(text);
}

Outcome write_safetensors(Writer *writer, const tkc_tensor *tensors, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(names[i], METADATA_KEY) == 0)
            return FAIL("cannot write %s: the format reserves the name '%s'", writer->path, names[i]);
    size_t *order = order_by_width(tensors, count);
    json_t *header = json_object();
    for (size_t i = 0, offset = 0; i < count; offset += tensor_bytes(&tensors[order[i++]]))
        json_object_set_new(header, names[order[i]], describe(&tensors[order[i]], offset));
    write_header(writer, header);
    for (size_t i = 0; i < count; i++) writer_put(writer, tensors[order[i]].data, tensor_bytes(&tensors[order[i]]));
    json_decref(header);
    free(order);
    return DONE;
}
