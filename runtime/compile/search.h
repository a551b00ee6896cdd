/* Finding the tools' files. Nothing is loaded, so that a kernel from the cache costs no compiler. */
#ifndef RUNTIME_COMPILE_SEARCH_H
#define RUNTIME_COMPILE_SEARCH_H

#include <limits.h>
#include <stdbool.h>

/* Each leaves the path of the first file of this name that it finds. docs/backends.md gives the order. */
typedef bool Search(const char *name, char path[PATH_MAX]);
Search find_plugin, find_cuda_library, find_cuda_bitcode, find_cuda_program;

#endif
