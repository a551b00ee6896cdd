/* The passes. Each file's opening comment says what its pass needs and what it leaves. */
#ifndef PASSES_PASSES_H
#define PASSES_PASSES_H

#include "ir/plan.h"

typedef Status PassFunction(Plan *plan, Diagnostic *diagnostic);

PassFunction simplify_graph, split_reductions, contract_products, relax_precision;
PassFunction fuse_graph, place_temporaries, tile_groups, lower_groups, emulate_instructions;

/* The kernel of one group, under the schedule that it has now. */
Kernel lower_group(const Plan *plan, int number);

/* Whether there is anything to emulate. */
bool lacks_instructions(const Target *target);

#endif
