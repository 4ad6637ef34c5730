#include "server/inference.h"

#include <grpc/support/alloc.h>

#include "server/machine.h"
#include "server/message.h"
#include "server/server.h"

/* gRPC tells a message's size only once it has all of it. A client may say it here, and is then
 * admitted or refused before it uploads. Others are charged a guess until their message is in. */
#define SIZE_HEADER "shaped-request-bytes"
#define GUESSED_SIZE (32 * KIB)

/* A smaller reply is copied, so that its arena is free at once. */
#define LEAST_BORROWED_REPLY (64 * KIB)

typedef struct Ticket {
  Rpc *rpc;
  Task task;
  size_t charge;
  bool is_admitted, is_large, is_running;
  TicketQueue *queue; /* Where it waits, if it does. */
  uint64_t queued_since;
  TAILQ_ENTRY(Ticket) link;
} Ticket;

void admission_init(Admission *admission) {
  *admission = (Admission){0};
  TAILQ_INIT(&admission->waiting);
  TAILQ_INIT(&admission->waiting_large);
}

static void set_charge(Ticket *ticket, size_t charge) {
  Admission *admission = &ticket->rpc->server->admission;
  admission->bytes += charge - ticket->charge;
  ticket->charge = charge;
  if (admission->bytes > admission->peak_use) admission->peak_use = admission->bytes;
}

static void enqueue(Ticket *ticket, TicketQueue *queue) {
  ticket->queue = queue;
  ticket->queued_since = uv_hrtime();
  ticket->rpc->server->admission.queued++;
  TAILQ_INSERT_TAIL(queue, ticket, link);
}

static void dequeue(Ticket *ticket) {
  TAILQ_REMOVE(ticket->queue, ticket, link);
  ticket->rpc->server->admission.queued--;
  ticket->rpc->queued_ns += uv_hrtime() - ticket->queued_since;
  ticket->queue = NULL;
}

/* Gives up the call's place and its bytes. */
static void leave(Ticket *ticket) {
  if (ticket->queue) dequeue(ticket);
  grpc_byte_buffer_destroy(ticket->task.request);
  ticket->task.request = NULL;
  set_charge(ticket, 0);
  ticket->rpc->server->admission.calls -= ticket->is_admitted;
  ticket->is_admitted = false;
}

static bool make_room_for_bytes(Server *server, size_t bytes) {
  while (server->admission.bytes + bytes > server->budget.messages)
    if (!watchdog_evict_stalled(server, &inference_handler)) return false;
  return true;
}

static bool make_room_for_call(Server *server) {
  while (server->admission.calls >= server->config->workers + server->config->queue)
    if (!watchdog_evict_stalled(server, &inference_handler)) return false;
  return true;
}

/* Charges for a request of this size, or refuses the call. */
static bool charge_request(Ticket *ticket, size_t size) {
  Rpc *rpc = ticket->rpc;
  Server *server = rpc->server;
  set_charge(ticket, 0);
  if (size > server->budget.request) {
    rpc_refuse(rpc, GRPC_STATUS_RESOURCE_EXHAUSTED,
               "the request has %zu bytes, and the limit is %zu (--max-request-bytes)", size,
               server->budget.request);
  } else if (!make_room_for_bytes(server, message_footprint(size))) {
    rpc_refuse_for_now(
        rpc, "the server is busy: other calls hold %zu of its %zu bytes for messages (--memory)",
        server->admission.bytes, server->budget.messages);
  } else {
    set_charge(ticket, message_footprint(size));
    return true;
  }
  leave(ticket);
  return false;
}

static bool read_declared_size(const Rpc *rpc, size_t *size) {
  Span text = rpc_header(rpc, SIZE_HEADER);
  *size = text.data ? 0 : smaller(GUESSED_SIZE, rpc->server->budget.request);
  for (size_t i = 0; i < text.size; i++) {
    if (text.data[i] < '0' || text.data[i] > '9' || i == 18) return false;
    *size = *size * 10 + (size_t)(text.data[i] - '0');
  }
  return true;
}

static void start(Rpc *rpc) {
  Server *server = rpc->server;
  Ticket *ticket = rpc->state = gpr_zalloc(sizeof *ticket);
  ticket->rpc = rpc;
  size_t size;
  if (!read_declared_size(rpc, &size)) {
    rpc_refuse(rpc, GRPC_STATUS_INVALID_ARGUMENT, "the header " SIZE_HEADER " is not a number");
  } else if (!make_room_for_call(server)) {
    rpc_refuse_for_now(rpc, "the server is busy: %zu calls are in progress (--workers, --queue)",
                       server->admission.calls);
  } else if (charge_request(ticket, size)) {
    ticket->is_admitted = true;
    server->admission.calls++;
    rpc_receive(rpc);
  }
}

static void received(Rpc *rpc, grpc_byte_buffer *message) {
  Server *server = rpc->server;
  Ticket *ticket = rpc->state;
  ticket->task.request = message;
  if (!message) {
    rpc_finish(rpc, GRPC_STATUS_INVALID_ARGUMENT, "the call has no request message");
    leave(ticket);
  } else if (charge_request(ticket, grpc_byte_buffer_length(message))) {
    ticket->task.setting = &server->task_setting;
    ticket->task.route = rpc->route;
    enqueue(ticket, &server->admission.waiting);
    admission_dispatch(server);
  }
}

static void send_reply(Ticket *ticket) {
  Arena *arena = ticket->task.arena;
  Span reply = ticket->task.outcome.reply;
  set_charge(ticket, arena->used);
  if (reply.size >= LEAST_BORROWED_REPLY) {
    ticket->task.arena = NULL;
    rpc_reply(ticket->rpc, slice_of_arena(arena, reply));
  } else {
    set_charge(ticket, reply.size);
    rpc_reply(ticket->rpc, grpc_slice_from_copied_buffer(reply.data, reply.size));
  }
}

static void on_worked(void *context) {
  Ticket *ticket = context;
  Task *task = &ticket->task;
  Rpc *rpc = ticket->rpc;
  Server *server = rpc->server;
  ticket->is_running = false;
  if (ticket->is_large) server->admission.large_is_running = false;
  rpc->worked_ns = task->worked_ns;
  if (rpc->cancelled) {
    leave(ticket);
  } else if (task->outgrown) {
    ticket->is_large = true;
    server->metrics.large_calls++;
    enqueue(ticket, &server->admission.waiting_large);
  } else if (task->outcome.status == STATUS_OK) {
    send_reply(ticket);
  } else {
    rpc_finish(rpc, (grpc_status_code)task->outcome.status, task->outcome.message);
    leave(ticket);
  }
  arena_destroy(task->arena);
  task->arena = NULL;
  admission_dispatch(server);
  rpc_release(rpc);
}

static void work(void *ticket) { task_run(&((Ticket *)ticket)->task); }

static Ticket *next_ticket(Admission *admission) {
  Ticket *large = admission->large_is_running ? NULL : TAILQ_FIRST(&admission->waiting_large);
  return large ? large : TAILQ_FIRST(&admission->waiting);
}

void admission_dispatch(Server *server) {
  Admission *admission = &server->admission;
  /* Replies are charged whether they fit or not, and no more are made until they do. */
  while (server->workers.idle && next_ticket(admission) && make_room_for_bytes(server, 0)) {
    Ticket *ticket = next_ticket(admission);
    dequeue(ticket);
    ticket->is_running = true;
    ticket->task.memory = ticket->is_large ? server->budget.large_call : server->budget.share;
    admission->large_is_running |= ticket->is_large;
    rpc_hold(ticket->rpc);
    workers_run(&server->workers, ticket->rpc->call, work, on_worked, ticket);
  }
}

static void cancelled(Rpc *rpc) {
  Ticket *ticket = rpc->state;
  ticket->task.cancelled = true;
  if (!ticket->is_running) leave(ticket);
}

static void destroy(Rpc *rpc) {
  leave(rpc->state);
  gpr_free(rpc->state);
  admission_dispatch(rpc->server);
}

const Handler inference_handler = {
    .start = start, .received = received, .cancelled = cancelled, .destroy = destroy};
