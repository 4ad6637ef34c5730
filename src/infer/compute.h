/* Computes a tensor's elements on demand, by running kernels back along the steps that made it. */
#ifndef SHAPED_INFER_COMPUTE_H
#define SHAPED_INFER_COMPUTE_H

#include "infer/inference.h"

/* Called once, before any step. */
void compute_begin(Infer *c);

/* NULL if they cannot be had, and then the tensor's `obstacle` says why. */
const Array *compute_array(Infer *c, Tensor *tensor);

/* Called after the rule of the step in hand, if some output's shape is not constant and nothing
 * stands in the way of its kernel. It may run the kernel and set the shapes. */
void compute_shapes(Infer *c);

/* Called after the rule of the step in hand, while the request has a recorded run. */
void compute_apply_recorded_run(Infer *c);

#endif
