/* A gRPC server object: its options and its ports. */
#ifndef SHAPED_SERVER_TRANSPORT_H
#define SHAPED_SERVER_TRANSPORT_H

#include "server/address.h"
#include "server/events.h"
#include "server/tls.h"

typedef struct {
  Address address;
  Tls tls;
} Listener;

typedef struct {
  Listener listeners[8];
  size_t listener_count;
  bool health_only;
  grpc_server *grpc;
  Event shut_down;
} Transport;

/* These check the addresses and the certificates, and bind nothing. Call transport_destroy
 * whatever the result, once gRPC has shut down. */
bool transport_prepare(Transport *transport, const Config *config, Problem *problem);
bool transport_prepare_health(Transport *transport, const Config *config, Problem *problem);
void transport_destroy(Transport *transport);

void transport_create(Transport *transport, const Config *config, grpc_completion_queue *queue);
bool transport_bind(Transport *transport, Problem *problem);

#endif
