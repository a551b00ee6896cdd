/* Gradients. `grad` adds the backward pass to the graph as ordinary nodes while the source is being elaborated, so it
 * sees each evaluation as a value of its own, and a later `grad` can differentiate what it made. */
#ifndef FRONTEND_GRADIENT_GRADIENT_H
#define FRONTEND_GRADIENT_GRADIENT_H

#include "frontend/operations/operations.h"

BuiltinBody builtin_grad, builtin_stop_gradient, builtin_give_ties;

/* Notes that the program can ask for the gradient of what this expression gave. An operation that changed nothing
 * gets a node here, to tell its result from its operand. `first` is the first node that the expression may have made.
 */
void mark_value(Elaborator *elaborator, const Expression *expression, const Value *operands, NodeId first,
                Value *result);

#endif
