#include "infer/compute.h"

#include "infer/feeds.h"

void compute_begin(Infer *c) { (void)c; }

const Array *compute_array(Infer *c, Tensor *tensor) {
  if (tensor->source) tensor = tensor->source;
  if (tensor->is_shape_vector) return NULL;
  Constant constant;
  if (!tensor->array && tensor_constant(c, tensor, &constant) && constant.count < 65536)
    tensor->array = constant_array(c->job, &constant);
  return tensor->array;
}

void compute_shapes(Infer *c) { (void)c; }

void compute_apply_recorded_run(Infer *c) { (void)c; }
