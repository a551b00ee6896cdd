/* Output files that are never seen half written: each is made under another name, and renamed when it is whole. */
#ifndef TOOLS_DATA_WRITER_H
#define TOOLS_DATA_WRITER_H

#include "tools/data/tensor.h"

/* A writer of zeros may be closed. */
typedef struct {
    char *path;
    char *target, *temporary; /* Both are NULL for a device or a pipe, which is written directly. */
    FILE *file;
    int cause; /* The errno of the first write that failed. */
} Writer;

/* The steps in order. A failed write is reported by writer_finish. Close a writer whatever happened: that removes
 * what was not committed. */
Outcome writer_open(Writer *writer, const char *path);
void writer_put(Writer *writer, const void *bytes, size_t count);
Outcome writer_finish(Writer *writer);
Outcome writer_commit(Writer *writer);
void writer_close(Writer *writer);

/* Makes a folder and its parents, where they are missing. */
Outcome make_folder(const char *path);

/* bf16 and the fp8 types are widened to f32, because NumPy lacks them. */
void write_npy(Writer *writer, const tkc_tensor *tensor);
Outcome write_safetensors(Writer *writer, const tkc_tensor *tensors, const char *const *names, size_t count);

#endif
