/* `tkc run --check`: holds a job's results to those of the reference evaluator. */
#ifndef TOOLS_CHECK_CHECK_H
#define TOOLS_CHECK_CHECK_H

#include "tools/commands/job.h"

/* Each array has a tensor for every slot of the job. A check of zeros may be closed. */
typedef struct {
    const Job *job;
    tkc_tensor *originals; /* Of these, only the parameters that the run updates have memory. */
    tkc_tensor *expected, *perturbed;
} Check;

/* Call it before the run, which may overwrite the inputs. Close the check whether or not this succeeds. */
Outcome check_open(Check *check, const Job *job);
Outcome check_results(Check *check);
void check_close(Check *check);

#endif
