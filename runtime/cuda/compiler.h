/* Kernel source to code that the driver can load. Any thread may use a compiler, and several may at once. */
#ifndef RUNTIME_CUDA_COMPILER_H
#define RUNTIME_CUDA_COMPILER_H

#include "ir/support/diagnostic.h"

typedef struct Compiler Compiler;

typedef enum {
    CODE_PTX,
    CODE_CUBIN,
    CODE_LOADABLE, /* A cubin, or PTX for the driver to finish if the GPU is newer than the compiler. */
} CodeFormat;

/* It opens no library until it first compiles. */
Status compiler_create(Diagnostic *diagnostic, Compiler **compiler);
void compiler_free(Compiler *compiler);

Status compile_cuda(Compiler *compiler, const char *source, int arch, CodeFormat format, Diagnostic *diagnostic,
                    tkc_output **code);

#endif
