#include "infer/frames.h"

void frames_run(Infer *c, const Run *run) {
  const Body *body = run->scope->body;
  for (uint32_t i = 0; i < body->node_count; i++) run_node(c, run, body->order[i], false, NULL, NULL);
}

const bool *frames_conditional_nodes(Infer *c, const Body *body) { return NEW(c->job, bool, body->node_count); }
