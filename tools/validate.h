/* Refuses a command line whose words do not go together, as far as can be seen without reading a file. */
#ifndef TOOLS_VALIDATE_H
#define TOOLS_VALIDATE_H

#include "tools/options.h"

/* It also settles the stage that the other options imply. */
Outcome options_validate(Options *options);

#endif
