#include "tests/launcher/compiled.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static Outcome write_stage(const Job *job, const char *stage, const char *path) {
    tkc_output *output;
    REQUIRE(outcome_of(tkc_emit_named(CALL_WITH(job, job->tensors), stage, "subject", &output)));
    FILE *file = fopen(path, "w");
    if (file) fputs(output->data, file);
    tkc_output_free(output);
    return file && fclose(file) == 0 ? DONE : FAIL("cannot write %s", path);
}

/* A scalar goes through the launcher's prototype as a number, with every digit, so a wrong C type there shows. */
static void print_argument(FILE *file, const Job *job, size_t slot) {
    const tkc_tensor *tensor = &job->tensors[slot];
    double number;
    long long integer;
    if (!job->slots[slot].is_scalar) {
        fprintf(file, "tensors[%zu].data, ", slot);
    } else if (is_float_type(tensor->type)) {
        tkc_convert(&number, TKC_F64, tensor->data, tensor->type, 1);
        fprintf(file, "%a, ", number);
    } else {
        tkc_convert(&integer, TKC_I64, tensor->data, tensor->type, 1);
        fprintf(file, "%lldLL, ", integer);
    }
}

static Outcome write_adapter(const Job *job) {
    FILE *file = fopen("adapter.c", "w");
    if (!file) return FAIL("cannot write adapter.c");
    fprintf(file,
            "#include \"subject.h\"\n"
            "typedef struct { void *data; char rest[%zu]; } Tensor;\n"
            "const size_t workspace_bytes = SUBJECT_WORKSPACE_BYTES;\n"
            "CUresult adapter(const void *launcher, const Tensor *tensors, void *workspace, CUstream stream) {\n"
            "    (void)tensors;\n"
            "    return subject_launch(launcher, ",
            sizeof(tkc_tensor) - sizeof(void *));
    for (size_t i = 0; i < job->count; i++)
        if (job->slots[i].owner == i) print_argument(file, job, i);
    fputs("workspace, stream);\n}\n", file);
    return fclose(file) == 0 ? DONE : FAIL("cannot write adapter.c");
}

static Outcome find(const Compiled *compiled, const char *name, void *place) {
    void *symbol = dlsym(compiled->library, name);
    memcpy(place, &symbol, sizeof symbol);
    return symbol ? DONE : FAIL("%s", dlerror());
}

/* A closed library may stay loaded, and another of its name would then be taken for it. */
static void *open_afresh(const char *path) {
    static int count;
    char *fresh = format_string("./%d-%s", count++, path);
    void *library = dlopen(rename(path, fresh) == 0 ? fresh : path, RTLD_NOW);
    free(fresh);
    return library;
}

Outcome compiled_open(Compiled *compiled, const Job *job) {
    *compiled = (Compiled){0};
    REQUIRE(write_stage(job, "c", "subject.c"));
    REQUIRE(write_stage(job, "h", "subject.h"));
    REQUIRE(write_adapter(job));
    if (system("${CC:-cc} -std=c11 -Wall -Wextra -pedantic -Werror -shared -fPIC subject.c adapter.c -o subject.so"))
        return FAIL("the launcher does not compile");
    compiled->library = open_afresh("subject.so");
    if (!compiled->library) return FAIL("%s", dlerror());
    const size_t *bytes;
    REQUIRE(find(compiled, "workspace_bytes", &bytes));
    compiled->workspace_bytes = *bytes;
    REQUIRE(find(compiled, "subject_load", &compiled->load));
    REQUIRE(find(compiled, "adapter", &compiled->launch));
    REQUIRE(find(compiled, "subject_unload", &compiled->unload));
    return find(compiled, "subject_last_error", &compiled->last_error);
}

void compiled_close(Compiled *compiled) {
    if (compiled->library) dlclose(compiled->library);
    *compiled = (Compiled){0};
}
