#include "infer/guards.h"

#include "infer/rule.h"

static Holding weaker(Holding a, Holding b) { return a < b ? a : b; }

static void set_holding(Walk *walk, uint32_t id, Holding locally) {
  uint32_t parent = walk->plan->guards.items[id].parent;
  walk->guards[id].locally = locally;
  walk->guards[id].holding = weaker(locally, walk->guards[parent].holding);
}

void guards_decide(Walk *walk, const Step *step, uint32_t first_arm) {
  Infer *c = walk->c;
  int count = step->node->output_count;
  Choice choice = {.value = DIM_UNKNOWN, .arm_count = count};
  bool is_followed = !step->failed && walk->plan->guards.items[first_arm].kind == GUARD_ARM;
  if (is_followed)
    choice = step->node->op->id == OP__SwitchN ? choice_of_index(c, step->inputs[1], count)
                                               : choice_of_predicate(c, step->inputs[1]);
  bool *is_possible = NEW(c->job, bool, count);
  Holding if_possible =
      choice_possible_arms(c, &choice, is_possible) == 1 && is_followed ? ALWAYS_HOLDS : MAY_HOLD;
  for (int arm = 0; arm < count; arm++) {
    uint32_t id = first_arm + (uint32_t)arm;
    walk->guards[id] = (GuardState){.choice = choice, .outcome.truth = DIM_UNKNOWN};
    set_holding(walk, id, is_possible[arm] ? if_possible : NEVER_HOLDS);
  }
}

static Holding strongest_input(const Walk *walk, uint32_t merge) {
  Holding holding = NEVER_HOLDS;
  for (int i = 0; i < walk->plan->body->nodes[merge].input_count; i++) {
    Holding input = walk->guards[plan_input_guard(walk->c, walk->plan, merge, i)].holding;
    if (input > holding) holding = input;
  }
  return holding;
}

void guard_open(Walk *walk, uint32_t id, uint32_t at) {
  static const Timing timings[] = {RUNS_NEVER, RUNS_MAYBE, RUNS_ONCE};
  const Guard *guard = &walk->plan->guards.items[id];
  GuardState *state = &walk->guards[id];
  if (guard->kind == GUARD_BOTH) set_holding(walk, id, walk->guards[guard->other].holding);
  if (guard->kind == GUARD_ANY) set_holding(walk, id, strongest_input(walk, guard->other));
  if (guard->kind == GUARD_UNKNOWN) set_holding(walk, id, MAY_HOLD);

  state->opened_at = at;
  state->aside = aside_enter(walk->c, timings[state->locally]);
  if (guard->kind == GUARD_ARM && state->locally != NEVER_HOLDS &&
      walk->plan->frames.items[guard->frame].is_anchored)
    choice_assume(walk->c, &state->choice, (int)(id - guard->first_arm));
}

void walk_resolve(const Walk *walk, uint32_t begin, uint32_t end) {
  for (uint32_t at = begin; at < end; at++) {
    Action action = walk->plan->actions.items[at];
    /* An Enter may pass a constant on although the loop around it has nothing else to do. */
    if (action.verb == RUN_NODE && walk->plan->places[action.id].role != ROLE_ENTER)
      step_resolve_deeply(walk->c, walk->run->scope->steps[action.id]);
  }
}

static void learn_from_arm(Walk *walk, uint32_t id) {
  uint32_t first_arm = walk->plan->guards.items[id].first_arm;
  outcome_learn(walk->c, &walk->guards[id].outcome, walk->guards[id].aside.mark);
  const GuardState *first = &walk->guards[first_arm];
  for (size_t i = 0; i < first->switches.count; i++) {
    Tensor *output = &first->switches.items[i]->outputs[id - first_arm];
    if (!output->is_fed) tensor_resolve(walk->c, output);
  }
}

void guard_close(Walk *walk, uint32_t id, uint32_t at) {
  Infer *c = walk->c;
  bool is_arm = walk->plan->guards.items[id].kind == GUARD_ARM;
  GuardState *state = &walk->guards[id];
  if (state->locally == ALWAYS_HOLDS) {
    aside_merge(c, state->aside);
    return;
  }
  if (aside_has_facts(c, state->aside)) {
    walk_resolve(walk, state->opened_at, at);
    if (is_arm) learn_from_arm(walk, id);
  }
  if (is_arm) state->has_failed |= aside_has_failed(c, state->aside);
  aside_leave(c, state->aside);
}

/* A Merge gives an input of the highest standing that any has. The lower ones matter only where
 * it fails, or is itself dead. */
static int standing(const Tensor *input, const GuardState *state) {
  if (!input) return 0;
  if (state->locally == NEVER_HOLDS) return 1;
  if (state->holding == NEVER_HOLDS) return 2;
  return state->has_failed ? 3 : 4;
}

/* Whether exactly one input is live whenever the Merge is, by the choice of one predicate. */
static bool joins_arms(const Walk *walk, uint32_t merge, int count) {
  const Plan *plan = walk->plan;
  const Guard *first = &plan->guards.items[plan_input_guard(walk->c, plan, merge, 0)];
  if (first->kind != GUARD_ARM || first->arm_count != (uint32_t)count ||
      first->parent != plan->places[merge].guard)
    return false;
  for (int i = 1; i < count; i++)
    if (plan->guards.items[plan_input_guard(walk->c, plan, merge, i)].first_arm != first->first_arm)
      return false;
  return true;
}

void guards_merge(Infer *c, void *context) {
  static const Outcome nothing_learned = {.truth = DIM_UNKNOWN};
  Walk *walk = context;
  const Plan *plan = walk->plan;
  uint32_t merge = (uint32_t)(c->step->node - plan->body->nodes);
  int best = 1, count = in_count(c);
  uint32_t *guards = SCRATCH(c, uint32_t, count);
  for (int i = 0; i < count; i++) {
    guards[i] = plan_input_guard(c, plan, merge, i);
    int found = standing(in_tensor(c, i), &walk->guards[guards[i]]);
    if (found > best) best = found;
  }

  bool is_choice = joins_arms(walk, merge, count);
  c->reason = choice_reason(c, &walk->guards[guards[0]].choice, REASON_BRANCH);
  const Outcome **outcomes = SCRATCH(c, const Outcome *, count);
  Tensor **sources = SCRATCH(c, Tensor *, count);
  Dim *indices = SCRATCH(c, Dim, count);
  Join join = {.c = c, .outcomes = outcomes, .reason = c->reason};
  for (int i = 0; i < count; i++) {
    GuardState *state = &walk->guards[guards[i]];
    if (standing(in_tensor(c, i), state) != best) continue;
    if (is_choice)
      state->outcome.truth = choice_truth(
          c, &state->choice, (int)(guards[i] - plan->guards.items[guards[i]].first_arm));
    outcomes[join.count] = is_choice ? &state->outcome : &nothing_learned;
    sources[join.count] = in_tensor(c, i);
    indices[join.count++] = i;
  }
  if (!join.count) return;
  join_tensors(&join, out_tensor(c, 0), sources);
  if (out_count(c) > 1) join_numbers(&join, out_tensor(c, 1), indices);
  if (is_choice) join_facts(&join);
}
