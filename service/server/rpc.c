#include "server/rpc.h"

#include <grpc/support/alloc.h>
#include <grpc/support/log.h>
#include <inttypes.h>

#include "server/message.h"
#include "server/server.h"

#define ID_HEADER "x-request-id"
#define RETRY_TRAILER "grpc-retry-pushback-ms"
#define RETRY_DELAY_MS "50"

Span rpc_header(const Rpc *rpc, const char *name) {
  for (size_t i = 0; i < rpc->headers.count; i++) {
    const grpc_metadata *header = &rpc->headers.metadata[i];
    if (span_is(slice_span(&header->key), name)) return slice_span(&header->value);
  }
  return (Span){0};
}

static void choose_id(Rpc *rpc) {
  Span given = rpc_header(rpc, ID_HEADER);
  bool usable = given.size && given.size <= MAX_REQUEST_ID;
  for (size_t i = 0; usable && i < given.size; i++)
    usable = given.data[i] >= ' ' && given.data[i] <= '~';
  if (usable)
    memcpy(rpc->id, given.data, given.size);
  else
    snprintf(rpc->id, sizeof rpc->id, "%016" PRIx64, rpc->server->next_request_id++);
}

static void end_transfer(Rpc *rpc) {
  if (rpc->transfer) TAILQ_REMOVE(&rpc->server->transfers, rpc, transfer_link);
  rpc->transfer = TRANSFER_NONE;
}

static void begin_transfer(Rpc *rpc, Transfer transfer) {
  end_transfer(rpc);
  rpc->transfer = transfer;
  rpc->transfer_since = uv_now(&rpc->server->loop);
  TAILQ_INSERT_TAIL(&rpc->server->transfers, rpc, transfer_link);
  watchdog_wake(rpc->server);
}

static double milliseconds(uint64_t nanoseconds) {
  uint64_t whole_microseconds = nanoseconds / 1000;
  return (double)whole_microseconds / 1e3;
}

static void log_call(const Rpc *rpc, uint64_t total_ns) {
  bool routine = !route_needs_worker(rpc->route) && !rpc->reason[0];
  LogLevel level = routine ? LOG_DEBUG : rpc->reason[0] ? LOG_WARNING : LOG_INFO;
  if (!log_wants(level)) return;
  char *peer = grpc_call_get_peer(rpc->call);
  log_event(level, "call",
            json_pack("{ss ss ss ss* so sI sI sf sf sf}", "request_id", rpc->id, "method",
                      route_name(rpc->route), "code", status_code_name(rpc->code), "reason",
                      rpc->reason[0] ? rpc->reason : NULL, "peer", log_text(peer), "request_bytes",
                      (json_int_t)rpc->bytes_in, "reply_bytes", (json_int_t)rpc->bytes_out,
                      "queue_ms", milliseconds(rpc->queued_ns), "work_ms",
                      milliseconds(rpc->worked_ns), "total_ms", milliseconds(total_ns)));
  gpr_free(peer);
}

static void destroy(Rpc *rpc) {
  Server *server = rpc->server;
  if (rpc->call) {
    uint64_t total_ns = uv_hrtime() - rpc->arrived_ns;
    metrics_count_call(&server->metrics, rpc, total_ns);
    log_call(rpc, total_ns);
    if (rpc->handler->destroy) rpc->handler->destroy(rpc);
    server->open_calls[rpc->route]--;
    grpc_call_unref(rpc->call);
  }
  grpc_slice_unref(rpc->id_header.value);
  grpc_call_details_destroy(&rpc->details);
  grpc_metadata_array_destroy(&rpc->headers);
  gpr_free(rpc);
  server->rpc_count--;
  server_call_ended(server);
}

void rpc_hold(Rpc *rpc) { rpc->holds++; }

void rpc_release(Rpc *rpc) {
  if (--rpc->holds == 0) destroy(rpc);
}

static void start_batch(Rpc *rpc, const grpc_op *ops, size_t count, Event *event) {
  rpc_hold(rpc);
  GPR_ASSERT(grpc_call_start_batch(rpc->call, ops, count, events_tag(event), NULL) == GRPC_CALL_OK);
}

static void cancel(Rpc *rpc, grpc_status_code code) {
  if (rpc->cancelled) return;
  rpc->cancelled = true;
  rpc->code = code;
  if (rpc->handler->cancelled) rpc->handler->cancelled(rpc);
}

static void on_closed(void *owner, bool ok) {
  Rpc *rpc = owner;
  if (!ok || rpc->closed_early) {
    end_transfer(rpc);
    /* A client gives up at its own deadline, a little before ours. */
    gpr_timespec soon = gpr_time_add(gpr_now(rpc->details.deadline.clock_type),
                                     gpr_time_from_millis(20, GPR_TIMESPAN));
    bool late = gpr_time_cmp(soon, rpc->details.deadline) >= 0;
    cancel(rpc, late ? GRPC_STATUS_DEADLINE_EXCEEDED : GRPC_STATUS_CANCELLED);
  }
  rpc_release(rpc);
}

static void on_received(void *owner, bool ok) {
  Rpc *rpc = owner;
  grpc_byte_buffer *message = rpc->incoming;
  rpc->incoming = NULL;
  if (rpc->transfer == TRANSFER_RECEIVING) end_transfer(rpc);
  if (message) rpc->bytes_in += grpc_byte_buffer_length(message);
  if (rpc->cancelled || rpc->finishing || !ok) {
    grpc_byte_buffer_destroy(message);
    if (!rpc->cancelled && !rpc->finishing) grpc_call_cancel(rpc->call, NULL);
  } else {
    rpc->handler->received(rpc, message);
  }
  rpc_release(rpc);
}

static void drop_outgoing(Rpc *rpc) {
  if (rpc->transfer == TRANSFER_SENDING) end_transfer(rpc);
  grpc_byte_buffer_destroy(rpc->outgoing);
  rpc->outgoing = NULL;
}

static void on_sent(void *owner, bool ok) {
  Rpc *rpc = owner;
  drop_outgoing(rpc);
  if (ok && !rpc->cancelled && !rpc->finishing && rpc->handler->sent) rpc->handler->sent(rpc);
  rpc_release(rpc);
}

static void on_finished(void *owner, bool ok) {
  (void)ok;
  drop_outgoing(owner);
  rpc_release(owner);
}

static void start_unknown(Rpc *rpc) {
  char text[SPAN_QUOTE_LIMIT + 64];
  snprintf(text, sizeof text, "this port has no method %.*s",
           SPAN_ARGS(slice_span(&rpc->details.method)));
  rpc_finish(rpc, GRPC_STATUS_UNIMPLEMENTED, text);
}

static const Handler *handler_of(Route route) {
  static const Handler unknown_handler = {.start = start_unknown};
  switch (route) {
    case ROUTE_HEALTH_CHECK: return &health_check_handler;
    case ROUTE_HEALTH_WATCH: return &health_watch_handler;
    case ROUTE_REFLECTION: return &reflection_handler;
    case ROUTE_UNKNOWN: return &unknown_handler;
    default: return &inference_handler;
  }
}

static void on_accepted(void *owner, bool ok) {
  Rpc *rpc = owner;
  if (ok) {
    rpc->arrived_ns = uv_hrtime();
    rpc->route = route_find(slice_span(&rpc->details.method));
    bool is_health = rpc->route == ROUTE_HEALTH_CHECK || rpc->route == ROUTE_HEALTH_WATCH;
    if (rpc->transport->health_only && !is_health) rpc->route = ROUTE_UNKNOWN;
    rpc->handler = handler_of(rpc->route);
    rpc->server->open_calls[rpc->route]++;
    choose_id(rpc);
    grpc_op close = {.op = GRPC_OP_RECV_CLOSE_ON_SERVER,
                     .data.recv_close_on_server.cancelled = &rpc->closed_early};
    start_batch(rpc, &close, 1, &rpc->closed);
    rpc->handler->start(rpc);
    if (rpc->server->phase < PHASE_CLOSING) rpc_accept(rpc->server, rpc->transport);
  }
  rpc_release(rpc);
}

void rpc_accept(Server *server, Transport *transport) {
  Rpc *rpc = gpr_malloc(sizeof *rpc);
  *rpc = (Rpc){.server = server,
               .transport = transport,
               .holds = 1,
               .accepted = {on_accepted, rpc},
               .received = {on_received, rpc},
               .sent = {on_sent, rpc},
               .finished = {on_finished, rpc},
               .closed = {on_closed, rpc}};
  grpc_call_details_init(&rpc->details);
  grpc_metadata_array_init(&rpc->headers);
  server->rpc_count++;
  grpc_completion_queue *queue = server->events.queue;
  GPR_ASSERT(grpc_server_request_call(transport->grpc, &rpc->call, &rpc->details, &rpc->headers,
                                      queue, queue, events_tag(&rpc->accepted)) == GRPC_CALL_OK);
}

void rpc_receive(Rpc *rpc) {
  begin_transfer(rpc, TRANSFER_RECEIVING);
  grpc_op op = {.op = GRPC_OP_RECV_MESSAGE, .data.recv_message.recv_message = &rpc->incoming};
  start_batch(rpc, &op, 1, &rpc->received);
}

/* Sends the headers if they are still due, then a message, a status or both. */
static void send_batch(Rpc *rpc, grpc_slice *message, const char *status_text) {
  grpc_op ops[3], *op = ops;
  if (!rpc->headers_sent) {
    rpc->headers_sent = true;
    rpc->id_header = (grpc_metadata){.key = grpc_slice_from_static_string(ID_HEADER),
                                     .value = grpc_slice_from_copied_string(rpc->id)};
    *op++ = (grpc_op){.op = GRPC_OP_SEND_INITIAL_METADATA,
                      .data.send_initial_metadata = {.count = 1, .metadata = &rpc->id_header}};
  }
  if (message) {
    rpc->bytes_out += GRPC_SLICE_LENGTH(*message);
    rpc->outgoing = grpc_raw_byte_buffer_create(message, 1);
    grpc_slice_unref(*message);
    *op++ = (grpc_op){.op = GRPC_OP_SEND_MESSAGE, .data.send_message.send_message = rpc->outgoing};
  }
  grpc_slice text = grpc_slice_from_copied_string(status_text ? status_text : "");
  if (status_text) {
    rpc->finishing = true;
    rpc->retry_trailer = (grpc_metadata){.key = grpc_slice_from_static_string(RETRY_TRAILER),
                                         .value = grpc_slice_from_static_string(RETRY_DELAY_MS)};
    *op++ =
        (grpc_op){.op = GRPC_OP_SEND_STATUS_FROM_SERVER,
                  .data.send_status_from_server = {.trailing_metadata_count = rpc->may_retry,
                                                   .trailing_metadata = &rpc->retry_trailer,
                                                   .status = rpc->code,
                                                   .status_details = *status_text ? &text : NULL}};
  }
  begin_transfer(rpc, TRANSFER_SENDING);
  start_batch(rpc, ops, (size_t)(op - ops), status_text ? &rpc->finished : &rpc->sent);
  grpc_slice_unref(text);
}

void rpc_send(Rpc *rpc, grpc_slice message) { send_batch(rpc, &message, NULL); }

void rpc_reply(Rpc *rpc, grpc_slice message) { send_batch(rpc, &message, ""); }

void rpc_finish(Rpc *rpc, grpc_status_code code, const char *text) {
  rpc->code = code;
  send_batch(rpc, NULL, text);
}

void rpc_refuse(Rpc *rpc, grpc_status_code code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(rpc->reason, sizeof rpc->reason, format, arguments);
  va_end(arguments);
  rpc_finish(rpc, code, rpc->reason);
}

void rpc_refuse_for_now(Rpc *rpc, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(rpc->reason, sizeof rpc->reason, format, arguments);
  va_end(arguments);
  rpc->may_retry = true;
  rpc_finish(rpc, GRPC_STATUS_RESOURCE_EXHAUSTED, rpc->reason);
}

void rpc_abort(Rpc *rpc, grpc_status_code code, const char *reason) {
  snprintf(rpc->reason, sizeof rpc->reason, "%s", reason);
  if (rpc->transfer == TRANSFER_RECEIVING) {
    /* Only an orderly status can carry a trailer. */
    rpc->may_retry = code == GRPC_STATUS_RESOURCE_EXHAUSTED;
    rpc_finish(rpc, code, reason);
  } else {
    end_transfer(rpc);
    grpc_call_cancel_with_status(rpc->call, code, reason, NULL);
  }
  cancel(rpc, code);
}
