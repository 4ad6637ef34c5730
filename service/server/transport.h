/* The gRPC server object: its options and its ports. */
#ifndef SHAPED_SERVER_TRANSPORT_H
#define SHAPED_SERVER_TRANSPORT_H

#include "server/address.h"
#include "server/tls.h"

typedef struct {
  Address address;
  Tls tls;
} Listener;

typedef struct {
  Listener items[8];
  size_t count;
} Listeners;

/* Checks the addresses and the certificates, and binds nothing. Call listeners_destroy whatever
 * the result, once gRPC has shut down. */
bool listeners_prepare(Listeners *listeners, const Config *config, Problem *problem);
bool listeners_bind(Listeners *listeners, grpc_server *server, Problem *problem);
void listeners_destroy(Listeners *listeners);

grpc_server *transport_create(const Config *config);

#endif
