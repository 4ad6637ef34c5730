#include "server/transport.h"

#include <limits.h>

#include "server/machine.h"

static bool prepare(Listener *listener, Span text, const Config *config, Problem *problem) {
  if (!address_resolve(&listener->address, text, problem)) return false;
  if (config->tls_cert) return tls_init(&listener->tls, config, problem);
  return config->allow_plaintext || address_is_local(&listener->address) ||
         address_refuse(&listener->address,
                        "other machines can reach it, so give --tls-cert and --tls-key, or "
                        "--allow-plaintext",
                        problem);
}

bool listeners_prepare(Listeners *listeners, const Config *config, Problem *problem) {
  for (const char *rest = config->listen;; rest++) {
    if (listeners->count == COUNT_OF(listeners->items))
      return problem_set(problem, "--listen: more than %zu addresses", listeners->count);
    Span text = {rest, strcspn(rest, ",")};
    if (!prepare(&listeners->items[listeners->count++], text, config, problem)) return false;
    rest += text.size;
    if (!*rest) return true;
  }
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

bool listeners_bind(Listeners *listeners, grpc_server *server, Problem *problem) {
  for (size_t i = 0; i < listeners->count; i++)
    if (!bind_listener(&listeners->items[i], server, problem)) return false;
  return true;
}

void listeners_destroy(Listeners *listeners) {
  for (size_t i = 0; i < listeners->count; i++) tls_destroy(&listeners->items[i].tls);
}

static grpc_arg integer(const char *name, int value) {
  return (grpc_arg){.type = GRPC_ARG_INTEGER, .key = (char *)name, .value.integer = value};
}

grpc_server *transport_create(const Config *config) {
  grpc_arg options[] = {
      /* Two servers would share a port in silence. */
      integer(GRPC_ARG_ALLOW_REUSEPORT, false),
      /* gRPC checks a size only after buffering and inflating, so both are left to us. */
      integer(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, -1),
      integer(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, false),
      integer(GRPC_ARG_ENABLE_CHANNELZ, false),
      /* Clients may ping as often as they like, and ours find the connections that have died. */
      integer(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0),
      integer(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, true),
      integer(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 20000),
      integer(GRPC_ARG_MAX_CONNECTION_AGE_MS,
              config->max_connection_age ? (int)config->max_connection_age : INT_MAX),
  };
  return grpc_server_create(&(grpc_channel_args){COUNT_OF(options), options}, NULL);
}
