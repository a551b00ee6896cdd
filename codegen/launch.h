/* What someone who reads a kernel needs in order to launch it. */
#ifndef CODEGEN_LAUNCH_H
#define CODEGEN_LAUNCH_H

#include "ir/kernel/kernel.h"

/* Writes comment lines, each after `marker`, with the grid, its clusters and dynamic shared memory, and the value of
 * each argument that the plan worked out. */
void write_launch_note(Text *text, const char *marker, const Kernel *kernel);

#endif
