#include "infer/inference.h"

#include "infer/compute.h"
#include "infer/hints.h"
#include "infer/interface.h"
#include "infer/scope.h"
#include "infer/state.h"
#include "infer/step.h"

void scope_walk(Scope *scope, void (*visit)(void *context, Scope *scope), void *context) {
  visit(context, scope);
  for (uint32_t node = 0; node < scope->body->node_count; node++)
    for (Scope *body = scope->steps[node]->bodies; body; body = body->next)
      scope_walk(body, visit, context);
}

/* Facts flow backwards too, so a tensor is final only once every node has had its say. */
static void settle_scope(void *context, Scope *scope) {
  Infer *c = context;
  bool checks_hints = !c->request->options.ignore_annotations;
  for (uint32_t node = 0; node < scope->body->node_count; node++) {
    job_poll(c->job);
    Step *step = scope->steps[node];
    step_resolve(c, step);
    if (checks_hints && step->node->has_shape_hints) hints_check_outputs(c, step);
  }
  if (checks_hints && scope->binding) hints_check_arguments(c, scope);
}

Infer *infer(Job *job, const Program *program, const Request *request, bool dynamic) {
  Infer *c = NEW(job, Infer, 1);
  *c = (Infer){.job = job,
               .algebra = algebra_new(job),
               .program = program,
               .request = request,
               .dynamic = dynamic};
  interface_bind(c);
  compute_begin(c);

  FactMark no_facts = facts_mark(c->algebra);
  do {
    facts_roll_back(c->algebra, no_facts);
    c->named_sizes = c->symbol_names = (NameMap){0};
    c->steps_taken = 0;
    state_begin_pass(c);
    scope_infer_root(c);
  } while (!state_is_settled(c));

  scope_walk(c->root, settle_scope, c);
  return c;
}
