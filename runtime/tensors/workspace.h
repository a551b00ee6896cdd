/* Checking workspace that comes from the caller. */
#ifndef RUNTIME_TENSORS_WORKSPACE_H
#define RUNTIME_TENSORS_WORKSPACE_H

#include "runtime/tensors/precedent.h"

/* The call fits the precedents, and will use the first `needed` bytes. */
Status check_workspace(const Call *call, const Precedent *precedents, const tkc_run_options *options, size_t needed,
                       Diagnostic *diagnostic);

#endif
