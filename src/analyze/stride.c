/* A stride is guessed from samples and then proved by the algebra, one residue at a time. */
#include "analyze/stride.h"

enum { MAX_STEP = 1024, MAX_SAMPLES = 8 * MAX_STEP, SAMPLES_BEFORE_STEADY = 64 };

typedef struct {
  const Space *space;
  size_t variable;
  InputDemands demands;
  int64_t *point;
  size_t latest_refusal; /* An index into `demands`, plus 1. */
} Subject;

static bool admits(Subject *subject, int64_t value) {
  job_poll(subject->space->c->job);
  subject->point[subject->variable] = value;
  for (size_t i = 0; i < subject->demands.count; i++) {
    if (space_satisfies(subject->space, subject->point, &subject->demands.items[i])) continue;
    if (i >= subject->latest_refusal) subject->latest_refusal = i + 1;
    return false;
  }
  return true;
}

/* The first admitted value in [from, most], or -1. */
static int64_t next_admitted(Subject *subject, int64_t from, int64_t most) {
  for (int64_t tried = 0; tried < MAX_SAMPLES && tried <= most - from; tried++)
    if (admits(subject, from + tried)) return from + tried;
  return -1;
}

static Dim replace_all(void *context, Dim symbol) {
  (void)symbol;
  return *(const Dim *)context;
}

static Dim general_form(Infer *c, int64_t first, int64_t step, int64_t most) {
  Range turns = {0, most == INT64_MAX ? INT64_MAX : (most - first) / step};
  if (turns.max == 0) return first;
  return dim_add(c, dim_mul(c, expr_new_symbol(c->algebra, turns, REASON_INPUT), step), first);
}

/* Whether every demand holds of the values first, first + step...; or one fails for them all. */
static Truth decide_all(const Subject *subject, Dim general) {
  Algebra *algebra = subject->space->c->algebra;
  Truth all = TRUTH_TRUE;
  for (size_t i = 0; i < subject->demands.count; i++) {
    Condition condition = subject->demands.items[i].condition;
    condition.a = expr_substitute(algebra, condition.a, replace_all, &general);
    condition.b = expr_substitute(algebra, condition.b, replace_all, &general);
    Truth truth = facts_decide(algebra, condition);
    if (truth == TRUTH_FALSE) return truth;
    if (truth == TRUTH_UNDECIDED) all = truth;
  }
  return all;
}

/* Small sizes are often special, as 1 is to a broadcast, so those are tried one by one. */
static bool residue_is(Subject *subject, int64_t first, const InputStride *stride, Truth wanted) {
  for (int i = 0; i < SAMPLES_BEFORE_STEADY; i++, first += stride->step) {
    if (first > stride->most) return true;
    if (admits(subject, first) != (wanted == TRUTH_TRUE)) return false;
    if (i == 0 && decide_all(subject, general_form(subject->space->c, first, stride->step,
                                                   stride->most)) == wanted)
      return true;
  }
  return first > stride->most ||
         decide_all(subject, general_form(subject->space->c, first, stride->step, stride->most)) ==
             wanted;
}

static InputStride find_stride(Subject *subject) {
  Infer *c = subject->space->c;
  const SizeVariable *variable = &subject->space->variables.items[subject->variable];
  InputStride loose = {.general = variable->symbol};
  if (variable->equals != variable->symbol || variable->range.min > INT32_MAX) return loose;

  /* Demands on several sizes may have raised the least; then the stride starts there. */
  int64_t declared = expr_symbol(c->algebra, variable->symbol)->declared.min;
  if (variable->range.min > declared) admits(subject, variable->range.min - 1);
  InputStride stride = {.least = next_admitted(subject, variable->range.min, variable->range.max),
                        .most = variable->range.max};
  if (stride.least < 0) return loose;
  int64_t second = next_admitted(subject, stride.least + 1, stride.most);
  stride.step = second < 0 ? 1 : second - stride.least;
  if (stride.step > MAX_STEP) return loose;
  for (int64_t offset = 0; offset < stride.step; offset++)
    if (!residue_is(subject, stride.least + offset, &stride, offset ? TRUTH_FALSE : TRUTH_TRUE))
      return loose;

  stride.is_exact = true;
  stride.general = general_form(c, stride.least, stride.step, stride.most);
  if (stride.most != INT64_MAX) {
    admits(subject, stride.most + 1);
    stride.most -= (stride.most - stride.least) % stride.step;
  }
  if (subject->latest_refusal)
    stride.demanded_by = subject->demands.items[subject->latest_refusal - 1].step;
  return stride;
}

const InputStride *strides_of(const Space *space) {
  Job *job = space->c->job;
  size_t count = space->variables.count;
  Subject *subjects = NEW(job, Subject, count);
  for (size_t i = 0; i < space->demands.count; i++) {
    InputDemand demand = space->demands.items[i];
    Mentions mentions = space_mentions(space, demand.condition);
    if (!demand.is_conditional && !mentions.has_others && mentions.first == mentions.last)
      PUSH(job, subjects[mentions.first].demands, demand);
  }

  InputStride *strides = NEW(job, InputStride, count);
  int64_t *point = NEW(job, int64_t, count);
  for (size_t i = 0; i < count; i++) {
    subjects[i] = (Subject){space, i, subjects[i].demands, point};
    strides[i] = find_stride(&subjects[i]);
  }
  return strides;
}

typedef struct {
  const Space *space;
  const InputStride *strides;
} Generalization;

static Dim general_value(void *context, Dim symbol) {
  const Generalization *to = context;
  uint32_t variable = space_variable(to->space, symbol);
  return variable == MAP_MISSING ? symbol : to->strides[variable].general;
}

/* `d`, with each variable in its general form. */
static Dim generalize(const Space *space, const InputStride *strides, Dim d) {
  return expr_substitute(space->c->algebra, d, general_value, &(Generalization){space, strides});
}

Condition stride_generalize_condition(const Space *space, const InputStride *strides,
                                      Condition condition) {
  return (Condition){condition.kind, generalize(space, strides, condition.a),
                     generalize(space, strides, condition.b)};
}
