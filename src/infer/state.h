/* Mutable state: what variables, queues and other resources may hold, over the whole program. */
#ifndef SHAPED_INFER_STATE_H
#define SHAPED_INFER_STATE_H

#include "infer/inference.h"

/* The whole program is inferred again, from no facts, until state_is_settled. */
void state_begin_pass(Infer *c);
bool state_is_settled(Infer *c);

/* What the step in hand sees through `reference`, a ref tensor with a handle: a tensor with the
 * same step, dtype and handle, and the shape that the variable has at this reading. */
Tensor *state_read_reference(Infer *c, Tensor *reference);

/* The step in hand passes `handle` to code that inference cannot see into. */
void state_escape(Infer *c, const Handle *handle);

#endif
