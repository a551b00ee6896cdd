/* A plan as C that launches it with nothing but the driver. The plan must be static. */
#ifndef CODEGEN_LAUNCHER_LAUNCHER_H
#define CODEGEN_LAUNCHER_LAUNCHER_H

#include "ir/plan.h"

/* The launcher's identifiers start with `name`, less whatever cannot stand in one. */
void write_launcher_header(Text *text, const Plan *plan, const char *name);

/* The source holds the header's text too, and so compiles alone. Each of the two modules has all the plan's kernels. */
Status write_launcher(Text *text, const Plan *plan, const char *name, tkc_output cubin, tkc_output ptx,
                      Diagnostic *diagnostic);

#endif
