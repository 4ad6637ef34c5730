/* Watches what admission cannot: clients that stall, uploads of unknown length, and memory that is
 * free but still resident. */
#ifndef SHAPED_SERVER_WATCHDOG_H
#define SHAPED_SERVER_WATCHDOG_H

#include "server/rpc.h"

typedef struct {
  uv_timer_t patrol; /* Runs while messages are on the wire. */
  uv_timer_t tidy;
  size_t idle_resident; /* The resident size after the last trim while idle. */
  uint64_t idle_tidies; /* Since the last call. */
  bool saw_transfer;    /* Since the last patrol. */
} Watchdog;

void watchdog_start(Server *server);
void watchdog_stop(Server *server);
/* Call it when a transfer begins. */
void watchdog_wake(Server *server);
/* Ends this handler's call that has waited longest on its client, if that is long. */
bool watchdog_evict_stalled(Server *server, const Handler *handler);

#endif
