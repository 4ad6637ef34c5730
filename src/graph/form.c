/* A node's form is all that its op and its attrs decide. Most nodes repeat an earlier node's op and
 * attrs byte for byte, so a small cache saves decoding and checking them again. */
#include "graph/body_reader.h"

enum { MAX_CACHED_ATTR_BYTES = 256, MAX_LISTED_DTYPES = 64 };

typedef struct {
  Span key, value;
} AttrEntry;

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

/* False if the result holds for this call of a function alone. */
static bool bind_attrs(BodyReader *reader, Node *node) {
  bool is_general = true;
  const OpDef *op = node->op;
  node->attrs = NEW_UNSET(reader->job, Span, op->attr_count);
  for (int slot = 0; slot < op->attr_count; slot++)
    node->attrs[slot] = op->attrs[slot].default_value;

  Reader fields = reader_of(node->bytes);
  for (Field field; reader_next(&fields, &field);) {
    if (field.tag != BYTES_FIELD(NODE_ATTR)) continue;
    AttrEntry entry = read_attr_entry(reader, field.bytes);
    int slot = op_attr_slot_named(op, entry.key);
    if (slot == NO_SLOT) {
      node->has_shape_hints |= span_equal(entry.key, SPAN("_output_shapes"));
      continue;
    }
    if (is_placeholder(entry.value)) {
      reader->used_binding = true;
      is_general = false;
      entry.value = binding_attr(reader->binding, attr_value_bytes(entry.value));
      if (!entry.value.data) continue;
    }
    const char *fault = attr_value_fault(reader->job, &op->attrs[slot], entry.value);
    if (fault) node_set_fault(reader->job, node, "the attr %.*s %s", SPAN_ARGS(entry.key), fault);
    node->attrs[slot] = entry.value;
  }

  for (int slot = 0; slot < op->attr_count; slot++)
    if (!node->attrs[slot].data) node_lacks_attr(reader->job, node, slot);
  return is_general;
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

/* Inputs' and then outputs', where the signature alone says how many there are. */
static void list_dtypes(Job *job, Node *node) {
  const OpDef *op = node->op;
  int64_t inputs = node_args_length(node, op->inputs, op->input_count);
  if (node->fault || node->missing_attr || op->is_undeclared || op->id == OP__FusedConv2D ||
      inputs + node->output_count > MAX_LISTED_DTYPES)
    return;
  DType *dtypes = NEW_UNSET(job, DType, inputs + node->output_count);
  node_arg_dtypes(node, op->inputs, op->input_count, dtypes, (int)inputs);
  node_arg_dtypes(node, op->outputs, op->output_count, dtypes + inputs, node->output_count);
  node->dtypes = dtypes;
  node->input_count = (int)inputs;
}

/* A form is a node whose `bytes` are its attrs alone. Returns whether other nodes may share it. */
static bool read_form(BodyReader *reader, Node *form, Span op_name, Span attrs) {
  *form = (Node){.bytes = attrs, .op = find_op(reader->graph, op_name)};
  bool is_general = bind_attrs(reader, form);
  count_outputs(reader->job, form);
  list_dtypes(reader->job, form);
  return is_general && form->dtypes;
}

void node_take_form(BodyReader *reader, Node *node, Span op_name, Span attrs) {
  if (attrs.size > MAX_CACHED_ATTR_BYTES || !op_name.size) {
    read_form(reader, node, op_name, attrs);
    return;
  }
  /* Unseeded, since a collision costs only a miss. */
  uint64_t op_hash = op_name.size * 65599 + (unsigned char)op_name.data[0] * 257U +
                     (unsigned char)op_name.data[op_name.size - 1];
  uint64_t hash = hash_integer(hash_bytes(0, attrs), op_hash);
  CachedForm *cached = &reader->graph->forms[hash % FORM_CACHE_SIZE];
  const Node *form = cached->form;
  if (cached->tag == (uint32_t)(hash >> 32) && form && span_equal(form->bytes, attrs) &&
      span_equal(form->op->name, op_name)) {
    *node = *form;
    return;
  }
  /* A form is kept once it has been seen twice: many, such as variables', never come again. */
  bool is_repeated = cached->tag == (uint32_t)(hash >> 32);
  *cached = (CachedForm){NULL, (uint32_t)(hash >> 32)};
  if (!read_form(reader, node, op_name, attrs) || !is_repeated) return;
  Node *kept = NEW_UNSET(reader->job, Node, 1);
  *kept = *node;
  cached->form = kept;
}
