/* The passes. Each file's opening comment says what its pass needs and what it leaves. */
#ifndef PASSES_PASSES_H
#define PASSES_PASSES_H

#include "ir/plan.h"

typedef Status PassFunction(Plan *plan, Diagnostic *diagnostic);

PassFunction simplify_graph, find_online_reductions, shorten_sorts, contract_products, relax_precision;
PassFunction fuse_graph, tile_groups, lower_groups;
PassFunction bundle_groups, place_temporaries, splice_kernels, emulate_instructions;

/* The kernel of one group, under the schedule that it has now. */
Kernel lower_group(const Plan *plan, int number);

/* That each group runs after those that it must wait for, and that no two live temporaries overlap. */
Status verify_launches(const Plan *plan, Diagnostic *diagnostic);
Status verify_workspace(const Plan *plan, Diagnostic *diagnostic);

void print_workspace(Text *text, const Plan *plan);

/* Whether there is anything to splice. */
bool shares_launches(const Plan *plan);

/* Whether there is anything to emulate. */
bool lacks_instructions(const Target *target);

#endif
