/* A model as Hugging Face saves it: model.safetensors, and config.json beside it. */
#ifndef GPT2_CHECKPOINT_H
#define GPT2_CHECKPOINT_H

#include <jansson.h>
#include <tkc/tkc.h>

/* The extent to ask for where any will do. */
#define ANY (-1)

typedef struct {
    const char *path;
    int layer_count;
    int64_t head_count;

    char *file; /* All of it, mapped. */
    size_t file_bytes, data_start;
    json_t *header;
    const char *prefix; /* Of every tensor's name. */
} Checkpoint;

/* With a head count of 0, config.json gives it. */
Checkpoint checkpoint_open(const char *path, int64_t head_count);
void checkpoint_close(Checkpoint *checkpoint);

/* The tensor named MODULE.PART, which must have this shape. Its data is in the mapped file. */
tkc_tensor checkpoint_tensor(const Checkpoint *checkpoint, const char *module, const char *part, int rank,
                             const int64_t *shape);

#endif
