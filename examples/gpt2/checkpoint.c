/* A safetensors file is the length of its header in 8 bytes, the header in JSON, and then the tensors' data. */
#include "checkpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "errors.h"

/* ---- model.safetensors ---- */

static void map_file(Checkpoint *checkpoint) {
    const char *path = checkpoint->path;
    struct stat status;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &status) != 0) fail("cannot open %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode) || status.st_size < 8) fail("%s is not a safetensors file", path);
    checkpoint->file_bytes = (size_t)status.st_size;
    checkpoint->file = mmap(NULL, checkpoint->file_bytes, PROT_READ, MAP_PRIVATE, file, 0);
    if (checkpoint->file == MAP_FAILED) fail("cannot map %s: %s", path, strerror(errno));
    close(file);
}

static void read_header(Checkpoint *checkpoint) {
    uint64_t length;
    memcpy(&length, checkpoint->file, sizeof length);
    if (length > checkpoint->file_bytes - sizeof length)
        fail("%s is cut short, or is not a safetensors file", checkpoint->path);
    json_error_t error;
    checkpoint->header = json_loadb(checkpoint->file + sizeof length, length, 0, &error);
    if (!checkpoint->header) fail("%s has a bad header: %s", checkpoint->path, error.text);
    checkpoint->data_start = sizeof length + length;
    checkpoint->prefix = json_object_get(checkpoint->header, "transformer.wte.weight") ? "transformer." : "";
}

/* The highest number counts, so that a layer which lacks a tensor is an error and not the end of the model. */
static int count_layers(const Checkpoint *checkpoint) {
    size_t skipped = strlen(checkpoint->prefix);
    const char *name;
    const json_t *entry;
    int count = 0;
    json_object_foreach(checkpoint->header, name, entry) {
        if (strncmp(name, checkpoint->prefix, skipped) != 0 || strncmp(name + skipped, "h.", 2) != 0) continue;
        long layer = strtol(name + skipped + 2, NULL, 10);
        if (layer >= (long)json_object_size(checkpoint->header))
            fail("%s has the tensor %s, but too few others for that many layers", checkpoint->path, name);
        if (layer >= count) count = (int)layer + 1;
    }
    if (!count) fail("%s has no layers of a GPT-2, such as h.0.ln_1.weight", checkpoint->path);
    return count;
}

/* Checks the entry's shape against the one wanted, and returns the bytes that it implies. */
static int64_t read_shape(const char *name, const json_t *extents, const int64_t *wanted, tkc_tensor *tensor) {
    if (json_array_size(extents) != (size_t)tensor->rank) fail("%s should have rank %d", name, tensor->rank);
    int64_t bytes = sizeof(float);
    for (int axis = 0; axis < tensor->rank; axis++) {
        int64_t extent = tensor->shape[axis] = json_integer_value(json_array_get(extents, (size_t)axis));
        if (extent < 1 || __builtin_mul_overflow(bytes, extent, &bytes)) fail("%s has an impossible shape", name);
        if (wanted[axis] != ANY && extent != wanted[axis])
            fail("axis %d of %s is %" PRId64 " long, and should be %" PRId64, axis, name, extent, wanted[axis]);
    }
    return bytes;
}

tkc_tensor checkpoint_tensor(const Checkpoint *checkpoint, const char *module, const char *part, int rank,
                             const int64_t *shape) {
    char name[128];
    snprintf(name, sizeof name, "%s%s.%s", checkpoint->prefix, module, part);
    json_t *entry = json_object_get(checkpoint->header, name), *extents;
    if (!entry) fail("%s has no tensor named %s", checkpoint->path, name);

    const char *type;
    json_int_t start, end;
    if (json_unpack(entry, "{s:s, s:o, s:[II!]}", "dtype", &type, "shape", &extents, "data_offsets", &start, &end))
        fail("%s has a bad entry for %s", checkpoint->path, name);
    if (strcmp(type, "F32") != 0) fail("%s is %s, and should be F32", name, type);

    tkc_tensor tensor = {.type = TKC_F32, .rank = rank};
    int64_t bytes = read_shape(name, extents, shape, &tensor);
    if (start < 0 || end < start || end - start != bytes) fail("the offsets of %s do not fit its shape", name);
    if ((size_t)end > checkpoint->file_bytes - checkpoint->data_start)
        fail("%s is cut short: it lacks data of %s", checkpoint->path, name);
    tensor.data = checkpoint->file + checkpoint->data_start + start;
    return tensor;
}

/* ---- config.json ---- */

/* With any other value of these, a model would load and give wrong answers. */
static const struct {
    const char *name, *value;
} settings[] = {
    {"activation_function", "\"gelu_new\""},      {"layer_norm_epsilon", "1e-5"},  {"scale_attn_weights", "true"},
    {"scale_attn_by_inverse_layer_idx", "false"}, {"tie_word_embeddings", "true"},
};

static void check_settings(const char *path, const json_t *config) {
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        const json_t *given = json_object_get(config, settings[i].name);
        json_t *usual = json_loads(settings[i].value, JSON_DECODE_ANY, NULL);
        bool is_usual = !given || json_equal(given, usual);
        json_decref(usual);
        if (!is_usual) fail("%s in %s must be %s, as in GPT-2", settings[i].name, path, settings[i].value);
    }
}

static void read_config(Checkpoint *checkpoint) {
    char path[PATH_MAX + sizeof "config.json"];
    const char *slash = strrchr(checkpoint->path, '/');
    snprintf(path, sizeof path, "%.*sconfig.json", slash ? (int)(slash + 1 - checkpoint->path) : 0, checkpoint->path);
    if (access(path, F_OK) == 0) {
        json_error_t error;
        json_t *config = json_load_file(path, 0, &error);
        if (!config) fail("cannot read %s: %s", path, error.text);
        check_settings(path, config);
        if (!checkpoint->head_count) checkpoint->head_count = json_integer_value(json_object_get(config, "n_head"));
        json_decref(config);
    }
    if (checkpoint->head_count < 1) fail("give the number of heads with --heads, or as n_head in %s", path);
}

/* ---- Both ---- */

Checkpoint checkpoint_open(const char *path, int64_t head_count) {
    Checkpoint checkpoint = {.path = path, .head_count = head_count};
    map_file(&checkpoint);
    read_header(&checkpoint);
    checkpoint.layer_count = count_layers(&checkpoint);
    read_config(&checkpoint);
    return checkpoint;
}

void checkpoint_close(Checkpoint *checkpoint) {
    json_decref(checkpoint->header);
    munmap(checkpoint->file, checkpoint->file_bytes);
}
