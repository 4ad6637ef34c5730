/* Reads a body's NodeDefs. */
#include "graph/body_reader.h"

void body_begin(BodyReader *reader, size_t node_count) {
  Job *job = reader->job;
  if (node_count > job->limits.nodes)
    job_fail(job, STATUS_RESOURCE_EXHAUSTED, "the graph has %zu nodes; the limit is %zu",
             node_count, job->limits.nodes);
  reader->body->nodes = NEW_UNSET(job, Node, node_count);
  name_map_reserve(job, &reader->body->names, node_count);
}

/* Widens `run` to take in the field from `start` to `end`. */
static void extend(Span *run, const char *start, const char *end) {
  if (!run->data) run->data = start;
  run->size = (size_t)(end - run->data);
}

void body_read_node(BodyReader *reader, Span bytes) {
  Job *job = reader->job;
  Body *body = reader->body;
  job_poll(job);
  Span name = {NULL, 0}, op_name = {NULL, 0}, inputs = {NULL, 0}, attrs = {NULL, 0};
  Reader fields = reader_of(bytes);
  const char *start = fields.at;
  for (Field field; reader_next(&fields, &field); start = fields.at) {
    if (field.tag == BYTES_FIELD(NODE_ATTR))
      extend(&attrs, start, fields.at);
    else if (field.tag == BYTES_FIELD(NODE_INPUT))
      extend(&inputs, start, fields.at);
    else if (field.tag == BYTES_FIELD(NODE_NAME))
      name = field.bytes;
    else if (field.tag == BYTES_FIELD(NODE_OP))
      op_name = field.bytes;
  }
  reader_finish(job, &fields, reader->graph->whole, "NodeDef");
  uint32_t name_hash = name_map_prepare(job, &body->names, name);

  uint32_t index = body->node_count;
  Node *node = &body->nodes[index];
  node_take_form(reader, node, op_name, attrs);
  node->name = name;
  node->bytes = bytes;
  OpId id = node->op->id;
  body->has_v1_control |= op_is_switch(id) || op_is_merge(id) || op_is_enter(id) ||
                          op_is_exit(id) || op_is_next_iteration(id);

  /* Most files list inputs first, and linking now finds them still in the cache. */
  if (!link_node(reader, node, reader_of(inputs), false)) PUSH(job, reader->unlinked, index);
  if (!node->name.size) node_set_fault(job, node, "node number %u has no name", index + 1);
  if (name_map_add_prepared(job, &body->names, name, name_hash, index) != index)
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
