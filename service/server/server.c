#include "server/server.h"

#include <stdlib.h>
#include <unistd.h>

/* Calls that gRPC can hand over before the loop has asked for more. */
enum { ACCEPT_AHEAD = 64 };
enum { LINGER_MS = 1000 };

static void enter_phase(Server *server, Phase phase);

static void on_phase_timeout(uv_timer_t *timer) {
  Server *server = timer->data;
  enter_phase(server, server->phase == PHASE_DRAINING ? PHASE_CLOSING : PHASE_CANCELLING);
}

static void limit_phase(Server *server, uint64_t milliseconds) {
  uv_timer_start(&server->phase_timer, on_phase_timeout, milliseconds, 0);
}

/* Closes every handle, so that the loop ends. */
static void stop(Server *server) {
  for (size_t i = 0; i < server->transport_count; i++)
    grpc_server_destroy(server->transports[i].grpc);
  workers_stop(&server->workers);
  events_stop(&server->events);
  watchdog_stop(server);
  http_stop(server);
  uv_close((uv_handle_t *)&server->phase_timer, NULL);
  for (size_t i = 0; i < COUNT_OF(server->signals); i++) {
    int number = server->signals[i].signum;
    uv_close((uv_handle_t *)&server->signals[i], NULL);
    signal(number, SIG_IGN); /* A late signal must not spoil the exit status. */
  }
}

static void enter_phase(Server *server, Phase phase) {
  server->phase = phase;
  if (phase >= PHASE_CLOSING) events_keep_turn(&server->events);
  switch (phase) {
    case PHASE_SERVING: break;
    case PHASE_DRAINING:
      health_announce(server);
      limit_phase(server, server->config->drain_delay);
      break;
    case PHASE_CLOSING:
      health_announce(server);
      for (size_t i = 0; i < server->transport_count; i++)
        grpc_server_shutdown_and_notify(server->transports[i].grpc, server->events.queue,
                                        events_tag(&server->transports[i].shut_down));
      limit_phase(server, server->config->grace_period);
      break;
    case PHASE_LINGERING: limit_phase(server, LINGER_MS); break;
    case PHASE_CANCELLING:
      /* Also with no call open: gRPC waits for idle clients, which may never answer. */
      uv_timer_stop(&server->phase_timer);
      for (size_t i = 0; i < server->transport_count; i++)
        grpc_server_cancel_all_calls(server->transports[i].grpc);
      break;
    case PHASE_STOPPED: stop(server); break;
  }
}

void server_call_ended(Server *server) {
  if (server->phase < PHASE_CLOSING) return;
  /* An idle reflection stream, such as a GUI keeps, is not worth waiting for. */
  if (server->shut_down_count == server->transport_count && !server->rpc_count)
    enter_phase(server, PHASE_STOPPED);
  else if (server->phase == PHASE_CLOSING &&
           server->rpc_count == server->open_calls[ROUTE_REFLECTION])
    enter_phase(server, PHASE_LINGERING);
}

static void on_shut_down(void *owner, bool ok) {
  (void)ok;
  Server *server = owner;
  server->shut_down_count++;
  server_call_ended(server);
}

static void on_signal(uv_signal_t *handle, int number) {
  Server *server = handle->data;
  /* Tools that rotate certificates send SIGHUP, but the next handshake reads them anyway. */
  if (number == SIGHUP || server->phase >= PHASE_CANCELLING) return;
  bool first = server->phase == PHASE_SERVING;
  log_event(LOG_INFO, first ? "draining" : "cancelling",
            json_pack("{sI}", "calls", (json_int_t)server->admission.calls));
  if (server->phase == PHASE_DRAINING) enter_phase(server, PHASE_CLOSING);
  enter_phase(server, first ? PHASE_DRAINING : PHASE_CANCELLING);
}

static uint64_t random_number(void) {
  uint64_t number;
  return getentropy(&number, sizeof number) ? uv_hrtime() : number;
}

static void init_state(Server *server) {
  server->next_request_id = random_number();
  TAILQ_INIT(&server->transfers);
  LIST_INIT(&server->watchers);
  admission_init(&server->admission);
  metrics_init(&server->metrics);
  store_init(&server->store, server->config->cache);
  server->task_setting = (TaskSetting){.host = {.limits = server->config->limits,
                                                .hash_seed = random_number(),
                                                .custom_ops = server->custom_ops},
                                       .max_request = server->budget.request,
                                       .store = &server->store,
                                       .metrics = &server->metrics};
  server->task_setting.host.limits.memory_bytes = server->budget.large_call;
}

static void init_handles(Server *server) {
  static const int numbers[COUNT_OF(server->signals)] = {SIGTERM, SIGINT, SIGHUP};
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    uv_signal_init(&server->loop, &server->signals[i]);
    server->signals[i].data = server;
    uv_signal_start(&server->signals[i], on_signal, numbers[i]);
  }
  uv_timer_init(&server->loop, &server->phase_timer);
  server->phase_timer.data = server;
  events_start(&server->events, &server->loop);
  watchdog_start(server);
}

static void log_start(const Server *server) {
  const Config *config = server->config;
  const Transport *service = &server->transports[0], *health = &server->transports[1];
  json_t *addresses = json_array();
  for (size_t i = 0; i < service->listener_count; i++)
    json_array_append_new(addresses, log_text(service->listeners[i].address.text));
  log_event(LOG_INFO, "listening",
            json_pack("{ss so so* so* ss sI sI sI sI}", "version", SHAPED_VERSION, "addresses",
                      addresses, "health_address",
                      config->health_listen ? log_text(health->listeners[0].address.text) : NULL,
                      "metrics_address",
                      config->metrics_listen ? log_text(server->metrics_address.text) : NULL, "tls",
                      config->tls_client_ca ? "mutual"
                      : config->tls_cert    ? "server"
                                            : "none",
                      "workers", (json_int_t)config->workers, "memory", (json_int_t)config->memory,
                      "max_request", (json_int_t)server->budget.request, "max_call_memory",
                      (json_int_t)server->budget.large_call));
}

static bool start(Server *server, Problem *problem) {
  const Config *config = server->config;
  bool ok = workers_start(&server->workers, config->workers, problem) &&
            (!config->metrics_listen || http_start(server, &server->metrics_address, problem));
  for (size_t i = 0; i < server->transport_count; i++) {
    Transport *transport = &server->transports[i];
    transport->shut_down = (Event){on_shut_down, server};
    transport_create(transport, config, server->events.queue);
    ok = ok && transport_bind(transport, problem);
    /* Even after a failure: only a server that has started can be shut down. */
    grpc_server_start(transport->grpc);
    for (int call = 0; ok && call < ACCEPT_AHEAD; call++) rpc_accept(server, transport);
  }
  if (ok) log_start(server);
  return ok;
}

bool server_run(Server *server, Problem *problem) {
  int error = uv_loop_init(&server->loop);
  if (error) return problem_set(problem, "cannot start the event loop: %s", uv_strerror(error));
  grpc_init();
  init_state(server);
  init_handles(server);
  bool started = start(server, problem);
  if (!started) {
    enter_phase(server, PHASE_CLOSING);
    enter_phase(server, PHASE_CANCELLING);
  }
  events_run(&server->events);
  uv_loop_close(&server->loop);
  grpc_shutdown_blocking();
  store_destroy(&server->store);
  metrics_destroy(&server->metrics);
  if (started) log_event(LOG_INFO, "stopped", NULL);
  return started;
}
