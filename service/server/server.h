/* The running server. Its libuv loop owns all of this, unless a part's header says otherwise:
 *
 *   the poller thread (events.h)   does gRPC's network work, and posts what completes
 *   the loop                       admits, queues and answers calls, health and metrics
 *   workers (workers.h)            run the engine, on tasks (task.h) that the loop hands them
 *
 * The poller may take a sleeping loop's turn; see events.h.
 */
#ifndef SHAPED_SERVER_SERVER_H
#define SHAPED_SERVER_SERVER_H

#include "server/budget.h"
#include "server/health.h"
#include "server/http.h"
#include "server/inference.h"
#include "server/reflection.h"
#include "server/task.h"
#include "server/transport.h"
#include "server/watchdog.h"
#include "server/workers.h"

typedef enum {
  PHASE_SERVING,
  PHASE_DRAINING,   /* NOT_SERVING, but calls are still taken, until balancers have noticed. */
  PHASE_CLOSING,    /* No new calls. Those in flight have the grace period. */
  PHASE_LINGERING,  /* All are answered, and clients have a moment to read and hang up. */
  PHASE_CANCELLING, /* Whatever is left is cut off. */
  PHASE_STOPPED,
} Phase;

struct Server {
  /* Set before server_run. */
  const Config *config;
  Budget budget;
  Transport transports[2]; /* For --listen, and for --health-listen if it is set. */
  size_t transport_count;
  Address metrics_address;
  Span custom_ops;

  uv_loop_t loop;
  Events events;
  Workers workers;
  TaskSetting task_setting;
  Store store;
  Admission admission;
  Watchers watchers;
  Watchdog watchdog;
  Metrics metrics;
  Http http;

  size_t rpc_count; /* Includes those that still wait for a call. */
  size_t open_calls[ROUTE_COUNT];
  RpcList transfers; /* Calls with a message on the wire, the oldest first. */
  uint64_t next_request_id;

  Phase phase;
  uv_timer_t phase_timer;
  uv_signal_t signals[3];
  size_t shut_down_count; /* Of transports. */
};

/* Serves until a signal. False if it could not start. */
bool server_run(Server *server, Problem *problem);
void server_call_ended(Server *server);

#endif
