/* Plain HTTP on the loop: /metrics for Prometheus, and /healthz for probes that cannot do TLS. */
#ifndef SHAPED_SERVER_HTTP_H
#define SHAPED_SERVER_HTTP_H

#include "server/address.h"
#include "server/rpc.h"

typedef struct {
  uv_tcp_t listener;
  bool is_open;
  TAILQ_HEAD(, HttpConnection) connections; /* The oldest first. */
  size_t connection_count;
} Http;

/* Call http_stop whatever the result, or without having started. */
bool http_start(Server *server, Address *address, Problem *problem);
void http_stop(Server *server);

#endif
