#include "engine/program.h"
#include "view/view.h"
#include "wire/reader.h"

enum { REQUEST_INFER = 1, REQUEST_FORM = 2, REQUEST_TITLE = 3 };

void answer_view(Call *call) {
  Job *job = call->job;
  uint64_t form = wire_find_varint(call->request, REQUEST_FORM);
  if (form > SHAPED__V1__VIEW_REQUEST__FORM__PICTURE)
    job_fail(job, STATUS_INVALID_ARGUMENT, "the form must be HTML, DOT or PICTURE");
  Request request = request_read(job, wire_find_bytes(call->request, REQUEST_INFER));
  Infer *c = infer(job, program_open(call, &request), &request, false);
  program_report_unknown_ops(call, c->program);
  Picture *picture = picture_of(c, wire_find_bytes(call->request, REQUEST_TITLE));

  Shaped__V1__ViewResponse reply = SHAPED__V1__VIEW_RESPONSE__INIT;
  reply.node_count = (uint32_t)picture->n_nodes;
  for (size_t i = 0; i < picture->n_nodes; i++)
    reply.error_count += (uint32_t)picture->nodes[i]->n_errors;
  Buffer document = {.job = job};
  switch (form) {
    case SHAPED__V1__VIEW_REQUEST__FORM__HTML: write_page(&document, picture); break;
    case SHAPED__V1__VIEW_REQUEST__FORM__DOT: write_dot(&document, picture); break;
    default: reply.picture = picture;
  }
  reply.document = buffer_text(&document);
  call_reply_with(call, &reply.base);
}
