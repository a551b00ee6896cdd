/* A context: a device, the GPU that plans are made for, and a compiler. */
#ifndef RUNTIME_CONTEXT_H
#define RUNTIME_CONTEXT_H

#include "runtime/device.h"

struct tkc_context {
    Device *device;
    Target target; /* The device's, unless the options named another architecture. */
    struct Compiler *compiler;
};

#endif
