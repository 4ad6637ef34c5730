#include "infer/scope.h"

#include "infer/step.h"

void scope_infer_root(Infer *c) {
  const Body *body = &c->program->graph->root;
  c->root = NEW(c->job, Scope, 1);
  *c->root = (Scope){.body = body, .steps = NEW(c->job, Step *, body->node_count)};
  for (uint32_t i = 0; i < body->node_count; i++)
    step_run(c, step_new(c, c->root, body->order[i], !c->fetches.count && !body->has_v1_control));
}

void call_by_op_name(Infer *c) { (void)c; }
