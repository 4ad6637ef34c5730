#include "infer/state.h"

void state_begin_pass(Infer *c) { (void)c; }

bool state_is_settled(Infer *c) { return c != NULL; }

Tensor *state_read_reference(Infer *c, Tensor *reference) {
  (void)c;
  return reference;
}

void state_escape(Infer *c, const Handle *handle) { (void)c, (void)handle; }
