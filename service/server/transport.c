#include "server/transport.h"

#include <limits.h>

#include "server/machine.h"

enum { HEALTH_ONLY_MEMORY = 16 << 20 };

static bool prepare(Listener *listener, Span text, const Config *config, Problem *problem) {
  if (!address_resolve(&listener->address, text, problem)) return false;
  if (config->tls_cert) return tls_init(&listener->tls, config, problem);
  return config->allow_plaintext || address_is_local(&listener->address) ||
         address_refuse(&listener->address,
                        "other machines can reach it, so give --tls-cert and --tls-key, or "
                        "--allow-plaintext",
                        problem);
}

bool transport_prepare(Transport *transport, const Config *config, Problem *problem) {
  for (const char *rest = config->listen;; rest++) {
    if (transport->listener_count == COUNT_OF(transport->listeners))
      return problem_set(problem, "--listen: more than %zu addresses", transport->listener_count);
    Span text = {rest, strcspn(rest, ",")};
    if (!prepare(&transport->listeners[transport->listener_count++], text, config, problem))
      return false;
    rest += text.size;
    if (!*rest) return true;
  }
}

bool transport_prepare_health(Transport *transport, const Config *config, Problem *problem) {
  transport->health_only = true;
  transport->listener_count = 1;
  return address_resolve(&transport->listeners[0].address, span_of(config->health_listen), problem);
}

static bool bind_listener(Listener *listener, grpc_server *server, Problem *problem) {
  if (!address_check_free(&listener->address, problem)) return false;
  grpc_server_credentials *credentials = listener->tls.config
                                             ? tls_credentials(&listener->tls)
                                             : grpc_insecure_server_credentials_create();
  int port = grpc_server_add_http2_port(server, listener->address.text, credentials);
  grpc_server_credentials_release(credentials);
  if (!port) return address_refuse(&listener->address, "gRPC refused; its log says why", problem);
  address_set_port(&listener->address, port);
  return true;
}

bool transport_bind(Transport *transport, Problem *problem) {
  for (size_t i = 0; i < transport->listener_count; i++)
    if (!bind_listener(&transport->listeners[i], transport->grpc, problem)) return false;
  return true;
}

void transport_destroy(Transport *transport) {
  for (size_t i = 0; i < transport->listener_count; i++) tls_destroy(&transport->listeners[i].tls);
}

static grpc_arg integer(const char *name, int value) {
  return (grpc_arg){.type = GRPC_ARG_INTEGER, .key = (char *)name, .value.integer = value};
}

void transport_create(Transport *transport, const Config *config, grpc_completion_queue *queue) {
  /* A backstop behind admission, since it cancels calls without regard to who is at fault. */
  grpc_resource_quota *quota = grpc_resource_quota_create(NULL);
  grpc_resource_quota_resize(quota, transport->health_only ? HEALTH_ONLY_MEMORY : config->memory);
  grpc_arg options[] = {
      {.type = GRPC_ARG_POINTER,
       .key = GRPC_ARG_RESOURCE_QUOTA,
       .value.pointer = {quota, grpc_resource_quota_arg_vtable()}},
      /* Without the probe, a connection's window stays at 64 KiB whatever its streams' are, and an
       * upload waits a round trip for each. The quota narrows the windows as memory fills. */
      integer(GRPC_ARG_HTTP2_BDP_PROBE, !transport->health_only),
      /* Two servers would share a port in silence. */
      integer(GRPC_ARG_ALLOW_REUSEPORT, false),
      /* gRPC checks a size only after buffering and inflating, so both are left to us. */
      integer(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, -1),
      integer(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, false),
      integer(GRPC_ARG_ENABLE_CHANNELZ, false),
      /* Clients may ping as often as they like, and ours find the connections that have died. */
      integer(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0),
      integer(GRPC_ARG_KEEPALIVE_TIME_MS, 300000),
      integer(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, true),
      integer(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 20000),
      integer(GRPC_ARG_MAX_CONNECTION_AGE_MS,
              config->max_connection_age ? (int)config->max_connection_age : INT_MAX),
  };
  transport->grpc = grpc_server_create(&(grpc_channel_args){COUNT_OF(options), options}, NULL);
  grpc_resource_quota_unref(quota);
  grpc_server_register_completion_queue(transport->grpc, queue, NULL);
}
