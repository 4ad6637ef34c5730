/* Reads NodeDefs, and answers what a node's attrs make of its op's signature. */
#include "graph/body_reader.h"

enum { NODE_NAME = 1, NODE_OP, NODE_INPUT, NODE_ATTR = 5 };

void node_set_fault(Job *job, Node *node, const char *format, ...) {
  if (node->fault) return;
  va_list arguments;
  va_start(arguments, format);
  node->fault = job_vformat(job, format, arguments);
  va_end(arguments);
}

Span node_attr_named(const Node *node, Span name) {
  return attr_map_find(node->bytes, NODE_ATTR, name);
}

int node_arg_length(const Node *node, const ArgDef *arg) {
  int64_t length = 1;
  if (arg->count_slot != NO_SLOT)
    length = attr_value_int(node->attrs[arg->count_slot]);
  else if (arg->type_list_slot != NO_SLOT)
    length = (int64_t)attr_value_length(node->attrs[arg->type_list_slot], KIND_TYPE);
  return length < 0 ? 0 : length > INT32_MAX ? INT32_MAX : (int)length;
}

int64_t node_args_length(const Node *node, const ArgDef *args, int count) {
  int64_t length = 0;
  for (int i = 0; i < count; i++) length += node_arg_length(node, &args[i]);
  return length;
}

static DType as_declared(const ArgDef *arg, DType dtype) {
  return arg->is_ref && dtype ? dtype_base(dtype) + DT_REF : dtype;
}

void node_arg_dtypes(const Node *node, const ArgDef *args, int arg_count, DType *dtypes,
                     int count) {
  int done = 0;
  for (const ArgDef *arg = args; arg_count-- > 0; arg++) {
    if (arg->type_list_slot != NO_SLOT) {
      Scalars list =
          scalars_of(attr_value_bytes(node->attrs[arg->type_list_slot]), KIND_TYPE, WIRE_VARINT);
      for (uint64_t number; done < count && scalars_next(&list, &number);)
        dtypes[done++] = as_declared(arg, dtype_of(number));
      continue;
    }
    DType dtype = arg->type_slot == NO_SLOT
                      ? arg->dtype
                      : dtype_of((uint64_t)attr_value_int(node->attrs[arg->type_slot]));
    for (int left = node_arg_length(node, arg); left > 0 && done < count; left--)
      dtypes[done++] = as_declared(arg, dtype);
  }
  while (done < count) dtypes[done++] = DT_INVALID;
}

static const OpDef *find_op(Graph *graph, Span name) {
  const OpDef *op = op_find(name);
  if (op) return op;
  const Function *function = graph_function(graph, name);
  if (function) return &function->signature;

  uint32_t next = (uint32_t)graph->other_ops.count;
  uint32_t index = name_map_add(graph->job, &graph->other_op_names, name, next);
  if (index == next) {
    OpDef *undeclared = NEW(graph->job, OpDef, 1);
    *undeclared = (OpDef){.name = name, .is_stateful = true, .is_undeclared = true};
    PUSH(graph->job, graph->other_ops, undeclared);
  }
  return graph->other_ops.items[index];
}

static bool is_placeholder(Span value) {
  return value.size && value.data[0] == (char)BYTES_FIELD(ATTR_VALUE_PLACEHOLDER);
}

Span binding_attr(const Binding *binding, Span name) {
  for (; binding; binding = binding->ref.outer) {
    Span value = attr_map_find(binding->ref.attr_holder, binding->ref.attr_field, name);
    if (!value.data) {
      int slot = op_attr_slot_named(&binding->function->signature, name);
      return slot == NO_SLOT ? value : binding->function->signature.attrs[slot].default_value;
    }
    if (!is_placeholder(value)) return value;
    name = attr_value_bytes(value);
  }
  return (Span){NULL, 0};
}

static AttrEntry read_attr_entry(BodyReader *reader, Span bytes) {
  AttrEntry entry = {SPAN(""), SPAN("")};
  Reader fields = reader_of(bytes);
  for (Field field; reader_next(&fields, &field);) {
    if (field.tag == BYTES_FIELD(1)) entry.key = field.bytes;
    if (field.tag == BYTES_FIELD(2)) entry.value = field.bytes;
  }
  reader_finish(reader->job, &fields, reader->graph->whole, "attr");
  bool is_one_small_number = entry.value.size == 2 && (entry.value.data[0] & 0x87) == 0 &&
                             entry.value.data[0] && (entry.value.data[1] & 0x80) == 0;
  if (!is_one_small_number) attr_value_check(reader->job, entry.value, reader->graph->whole);
  return entry;
}

static void bind_attrs(BodyReader *reader, Node *node) {
  const OpDef *op = node->op;
  node->attrs = NEW_UNSET(reader->job, Span, op->attr_count);
  for (int slot = 0; slot < op->attr_count; slot++)
    node->attrs[slot] = op->attrs[slot].default_value;

  for (size_t i = 0; i < reader->attrs.count; i++) {
    AttrEntry entry = reader->attrs.items[i];
    int slot = op_attr_slot_named(op, entry.key);
    if (slot == NO_SLOT) {
      node->has_shape_hints |= span_equal(entry.key, SPAN("_output_shapes"));
      continue;
    }
    if (is_placeholder(entry.value)) {
      reader->used_binding = true;
      entry.value = binding_attr(reader->binding, attr_value_bytes(entry.value));
      if (!entry.value.data) continue;
    }
    const char *fault = attr_value_fault(reader->job, &op->attrs[slot], entry.value);
    if (fault) node_set_fault(reader->job, node, "the attr %.*s %s", SPAN_ARGS(entry.key), fault);
    node->attrs[slot] = entry.value;
  }

  for (int slot = 0; slot < op->attr_count; slot++)
    if (!node->attrs[slot].data) node_lacks_attr(reader->job, node, slot);
}

static void count_outputs(Job *job, Node *node) {
  int64_t count = node_args_length(node, node->op->outputs, node->op->output_count);
  if (node->op->is_undeclared) {
    size_t hinted = attr_value_length(node_attr_named(node, SPAN("_output_shapes")), KIND_SHAPE);
    count = hinted ? (int64_t)hinted : !node->has_shape_hints;
    if (node->op->shaped_outputs) count = node->op->shaped_outputs;
  }
  if (count > MAX_OUTPUTS)
    node_set_fault(job, node, "it has more than %d outputs", MAX_OUTPUTS);
  else
    node->output_count = (int)count;
}

void body_begin(BodyReader *reader, size_t node_count) {
  Job *job = reader->job;
  if (node_count > job->limits.nodes)
    job_fail(job, STATUS_RESOURCE_EXHAUSTED, "the graph has %zu nodes; the limit is %zu",
             node_count, job->limits.nodes);
  reader->body->nodes = NEW_UNSET(job, Node, node_count);
  name_map_reserve(job, &reader->body->names, node_count);
}

void body_read_node(BodyReader *reader, Span bytes) {
  Job *job = reader->job;
  Body *body = reader->body;
  job_poll(job);
  uint32_t index = body->node_count;
  Node *node = &body->nodes[index];
  *node = (Node){.bytes = bytes};

  Span op_name = {NULL, 0};
  Reader fields = reader_of(bytes), inputs = {0}; /* From the first input to the last. */
  reader->attrs.count = 0;
  const char *start = fields.at;
  for (Field field; reader_next(&fields, &field); start = fields.at) {
    switch (field.tag) {
      case BYTES_FIELD(NODE_NAME): node->name = field.bytes; break;
      case BYTES_FIELD(NODE_OP): op_name = field.bytes; break;
      case BYTES_FIELD(NODE_INPUT):
        inputs = (Reader){inputs.at ? inputs.at : start, fields.at};
        break;
      case BYTES_FIELD(NODE_ATTR):
        PUSH(job, reader->attrs, read_attr_entry(reader, field.bytes));
        break;
      default: break;
    }
  }
  reader_finish(job, &fields, reader->graph->whole, "NodeDef");

  node->op = find_op(reader->graph, op_name);
  bind_attrs(reader, node);
  count_outputs(job, node);
  OpId id = node->op->id;
  body->has_v1_control |= op_is_switch(id) || op_is_merge(id) || op_is_enter(id) ||
                          op_is_exit(id) || op_is_next_iteration(id);

  /* Most files list inputs first, and linking now finds them still in the cache. */
  if (!link_node(reader, node, inputs, false)) PUSH(job, reader->unlinked, index);
  if (!node->name.size) node_set_fault(job, node, "node number %u has no name", index + 1);
  if (name_map_add(job, &body->names, node->name, index) != index)
    node_set_fault(job, node, "an earlier node has the same name");
  body->node_count++;
}

void body_finish(BodyReader *reader) {
  for (size_t i = 0; i < reader->unlinked.count; i++) {
    job_poll(reader->job);
    Node *node = &reader->body->nodes[reader->unlinked.items[i]];
    link_node(reader, node, reader_of(node->bytes), true);
  }
  order_nodes(reader->job, reader->body, reader->unlinked.count == 0);
}
