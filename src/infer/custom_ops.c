#include "infer/custom_ops.h"

#include "infer/pattern.h"

static void declare_op(Job *job, CustomOps *ops, Span bytes) {
  Span name = wire_find_bytes(bytes, 1), op_def = wire_find_bytes(bytes, 2);
  Span pattern = wire_find_bytes(bytes, 3);
  if (op_def.size) {
    OpDef op = op_read(job, op_def, op_def);
    if (name.size) op.name = name;
    name = op.name;
    PUSH(job, ops->signatures, op);
  }
  if (!name.size) job_fail(job, STATUS_INVALID_ARGUMENT, "a custom op has no name");
  if (!pattern.size) return;

  const char *fault = op_find(name) ? "TensorFlow registers that op, so it has a rule already"
                                    : pattern_fault(job, pattern);
  if (fault)
    job_fail(job, STATUS_INVALID_ARGUMENT, "the shape of the custom op %.*s: %s", SPAN_ARGS(name),
             fault);
  name_map_add(job, &ops->pattern_of_op, name, (uint32_t)ops->patterns.count);
  PUSH(job, ops->patterns, pattern);
}

void custom_ops_declare(Job *job, CustomOps *ops, Span bytes) {
  Reader reader = reader_of(bytes);
  for (Field field; reader_next(&reader, &field);)
    if (field.tag == BYTES_FIELD(1)) declare_op(job, ops, field.bytes);
  reader_finish(job, &reader, bytes, "CustomOps");
}

void custom_ops_add_list(Job *job, CustomOps *ops, Span op_list, Span whole) {
  Reader reader = reader_of(op_list);
  for (Field field; reader_next(&reader, &field);)
    if (field.tag == BYTES_FIELD(1) && !op_find(wire_find_bytes(field.bytes, 1)))
      PUSH(job, ops->signatures, op_read(job, field.bytes, whole));
  reader_finish(job, &reader, whole, "OpList");
}

Span custom_op_pattern(const Job *job, const CustomOps *ops, Span name) {
  uint32_t index = name_map_get(job, &ops->pattern_of_op, name);
  return index == MAP_MISSING ? (Span){NULL, 0} : ops->patterns.items[index];
}
