/* grpc.health.v1: SERVING for the server and each of its services, until it drains. */
#ifndef SHAPED_SERVER_HEALTH_H
#define SHAPED_SERVER_HEALTH_H

#include "server/rpc.h"

typedef LIST_HEAD(, Watcher) Watchers;

extern const Handler health_check_handler, health_watch_handler;

/* Tells watchers of the server's new phase, and ends their streams once it is closing. */
void health_announce(Server *server);

#endif
