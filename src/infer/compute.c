#include "infer/compute.h"

void compute_begin(Infer *c) { (void)c; }

const Array *compute_array(Infer *c, Tensor *tensor) {
  (void)c;
  if (tensor->source) tensor = tensor->source;
  return tensor->is_shape_vector ? NULL : tensor->array;
}

void compute_shapes(Infer *c) { (void)c; }

void compute_apply_recorded_run(Infer *c) { (void)c; }
