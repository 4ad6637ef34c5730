/* Certificates that follow their files. The files are read at each handshake, and a set that does
 * not fit together, as in the middle of a rotation, leaves the last good one in use. */
#ifndef SHAPED_SERVER_TLS_H
#define SHAPED_SERVER_TLS_H

#include <grpc/grpc_security.h>

#include "server/config.h"

typedef struct {
  char *chain, *key, *client_ca; /* In PEM. */
} Certificates;

/* One listener's. gRPC asks it for certificates one handshake at a time. */
typedef struct {
  const Config *config;
  Certificates current;
  bool is_delivered;
  Problem last_problem; /* Each is logged once. */
} Tls;

/* Call tls_destroy whatever the result, once gRPC has shut down. */
bool tls_init(Tls *tls, const Config *config, Problem *problem);
grpc_server_credentials *tls_credentials(Tls *tls);
void tls_destroy(Tls *tls);

#endif
