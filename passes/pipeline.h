/* The passes that take a plan from its graph to its kernels. */
#ifndef PASSES_PIPELINE_H
#define PASSES_PIPELINE_H

#include "ir/plan.h"

/* Runs and verifies each pass up to the one named `last`, or all of them if that is NULL. If `dump` is not NULL, it
 * gets the program as that pass left it. An unknown name is an error that lists the known ones. */
Status run_pipeline(Plan *plan, const char *last, Text *dump, Diagnostic *diagnostic);

#endif
