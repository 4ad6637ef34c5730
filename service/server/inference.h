/* The calls that need a worker: their admission, their queue and their replies. */
#ifndef SHAPED_SERVER_INFERENCE_H
#define SHAPED_SERVER_INFERENCE_H

#include "server/rpc.h"

typedef TAILQ_HEAD(, Ticket) TicketQueue;

typedef struct {
  size_t calls, bytes; /* Admitted, and charged to Budget.messages. */
  size_t queued;
  TicketQueue waiting, waiting_large;
  bool large_is_running;
  size_t peak_use; /* The most that calls have held, since the watchdog last looked. */
} Admission;

extern const Handler inference_handler;

void admission_init(Admission *admission);
/* Gives waiting calls to idle workers. */
void admission_dispatch(Server *server);

#endif
