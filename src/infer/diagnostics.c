#include "infer/diagnostics.h"

#include "infer/provenance.h"
#include "infer/rule.h"

enum { MAX_OPERANDS_SHOWN = 8, MAX_VALUES_SHOWN = 8 };

Note *note_add(Infer *c, NoteKind kind) {
  Note *note = NEW_UNSET(c->job, Note, 1);
  *note = (Note){.next = c->step->notes, .kind = kind};
  return c->step->notes = note;
}

void warn(Infer *c, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  note_add(c, NOTE_WARNING)->text = job_vformat(c->job, format, arguments);
  va_end(arguments);
}

void report_error(Infer *c, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  note_add(c, NOTE_ERROR)->text = job_vformat(c->job, format, arguments);
  va_end(arguments);
}

/* A short vector of integers says more by its elements than by its shape. */
static void append_operand(Infer *c, int input, Buffer *out) {
  const Tensor *tensor = in_tensor(c, input);
  buffer_append_text(out, input_name(c, c->step, input));
  if (!tensor->values || !dtype_is_integral(tensor->dtype) || tensor->shape.rank > 1 ||
      tensor->value_count > MAX_VALUES_SHOWN) {
    buffer_printf(out, " is %s", shape_text(c, tensor->shape));
  } else if (tensor->shape.rank == 0) {
    buffer_printf(out, " = %s", dim_text(c, dims_resolve(c, tensor->values, 1)[0]));
  } else {
    buffer_printf(out, " = %s", shape_text(c, shape_of_dims(tensor->value_count, tensor->values)));
  }
}

static void append_operands(Infer *c, Buffer *out) {
  int shown = 0;
  for (int i = 0; i < in_count(c) && shown < MAX_OPERANDS_SHOWN; i++) {
    if (!in_tensor(c, i)) continue;
    buffer_append_text(out, shown++ ? ", " : ": ");
    append_operand(c, i, out);
  }
  if (in_count(c) > MAX_OPERANDS_SHOWN) buffer_printf(out, ", and %d more", in_count(c) - shown);
}

/* The source of the first input, other than `taken`, that has this size. */
static const Tensor *find_source(Infer *c, Dim size, int *taken) {
  for (int pass = 0; size != DIM_UNKNOWN && pass < 2; pass++) {
    for (int i = 0; i < in_count(c); i++) {
      const Tensor *input = in_tensor(c, i);
      if (!input || (i == *taken) != (pass == 1)) continue;
      if (!tensor_has_size(c, input, size) && !tensor_has_value(c, input, size)) continue;
      *taken = i;
      return size_source(c, input, size);
    }
  }
  return NULL;
}

static _Noreturn void fail_step(Infer *c, const char *cause, Dim a, Dim b) {
  Buffer text = {.job = c->job};
  buffer_append_text(&text, cause);
  append_operands(c, &text);

  int taken = -1;
  const Tensor *first = find_source(c, a, &taken), *second = find_source(c, b, &taken);
  if (first)
    buffer_printf(&text, "; %s comes from %.*s", dim_text(c, a),
                  SPAN_ARGS(first->step->node->name));
  if (second)
    buffer_printf(&text, "%s %s%s from %.*s", first ? "," : ";", dim_text(c, b),
                  first ? "" : " comes", SPAN_ARGS(second->step->node->name));
  note_add(c, NOTE_ERROR)->text = buffer_text(&text);
  longjmp(*c->violation, 1);
}

void violate(Infer *c, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *cause = job_vformat(c->job, format, arguments);
  va_end(arguments);
  fail_step(c, cause, DIM_UNKNOWN, DIM_UNKNOWN);
}

void violate_sizes(Infer *c, Dim a, Dim b, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *cause = job_vformat(c->job, format, arguments);
  va_end(arguments);
  fail_step(c, cause, a, b);
}
