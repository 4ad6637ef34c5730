#include "server/watchdog.h"

#include "server/machine.h"
#include "server/server.h"

enum { PATROL_MS = 5, TIDY_MS = 1000 };

/* Free memory that is kept for the next call, however light the load. */
#define WARM_BYTES (64 * MIB)
/* And what is kept through a pause. Faulting its pages in again makes a call three times as slow.
 */
#define PAUSE_BYTES (8 * MIB)
enum { PAUSE_TIDIES = 30 };

static uint64_t transfer_age(const Rpc *rpc) {
  return uv_now(&rpc->server->loop) - rpc->transfer_since;
}

bool watchdog_evict_stalled(Server *server, const Handler *handler) {
  Rpc *rpc;
  TAILQ_FOREACH(rpc, &server->transfers, transfer_link) {
    if (transfer_age(rpc) < server->config->stall_timeout) break;
    if (rpc->handler != handler) continue;
    rpc_abort(rpc, GRPC_STATUS_RESOURCE_EXHAUSTED,
              "the server is full, and this call's transfer had stalled (--stall-timeout)");
    return true;
  }
  return false;
}

static void end_overdue_transfers(Server *server) {
  for (Rpc *rpc; (rpc = TAILQ_FIRST(&server->transfers));) {
    if (transfer_age(rpc) < server->config->transfer_timeout) return;
    rpc_abort(rpc, GRPC_STATUS_DEADLINE_EXCEEDED,
              rpc->transfer == TRANSFER_RECEIVING
                  ? "the request did not arrive in time (--transfer-timeout)"
                  : "the reply was not read in time (--transfer-timeout)");
  }
}

static size_t trim(void) {
  process_trim();
  return process_resident_bytes();
}

/* gRPC does not say how much of a message it holds, so the upload at fault cannot be told from the
 * others. Those that have only just begun are spared. */
static void enforce_ceiling(Server *server) {
  size_t ceiling = server->budget.ceiling;
  const Rpc *oldest = TAILQ_FIRST(&server->transfers);
  if (!oldest || transfer_age(oldest) < PATROL_MS) return;
  if (process_resident_bytes() <= ceiling || trim() <= ceiling) return;
  for (Rpc *rpc = TAILQ_FIRST(&server->transfers), *next; rpc; rpc = next) {
    next = TAILQ_NEXT(rpc, transfer_link);
    if (rpc->transfer == TRANSFER_RECEIVING && transfer_age(rpc) >= PATROL_MS)
      rpc_abort(rpc, GRPC_STATUS_RESOURCE_EXHAUSTED,
                "the server is busy: uploads have filled its memory (--memory)");
  }
}

static void patrol(uv_timer_t *timer) {
  Server *server = timer->data;
  end_overdue_transfers(server);
  enforce_ceiling(server);
  admission_dispatch(server); /* A reply that held the queue up may count as stalled by now. */
  /* Starting it again would wake the loop, so it outlasts the gaps between calls. */
  if (TAILQ_EMPTY(&server->transfers) && !server->watchdog.saw_transfer) uv_timer_stop(timer);
  server->watchdog.saw_transfer = false;
}

void watchdog_wake(Server *server) {
  uv_timer_t *timer = &server->watchdog.patrol;
  server->watchdog.saw_transfer = true;
  if (!uv_is_active((uv_handle_t *)timer)) uv_timer_start(timer, patrol, PATROL_MS, PATROL_MS);
}

static void tidy_idle(Watchdog *watchdog, size_t resident) {
  uint64_t waited = ++watchdog->idle_tidies;
  size_t allowed = watchdog->idle_resident + (waited < PAUSE_TIDIES ? PAUSE_BYTES : MIB);
  if (resident > allowed || waited % PAUSE_TIDIES == 0) watchdog->idle_resident = trim();
}

/* Gives back all free memory when idle, and otherwise what recent calls have not needed. */
static void tidy(uv_timer_t *timer) {
  Server *server = timer->data;
  Admission *admission = &server->admission;
  size_t resident = process_resident_bytes();
  size_t needed = WARM_BYTES + 2 * admission->peak_use + store_counts(&server->store).bytes;
  if (!admission->peak_use && !server->workers.busy) {
    tidy_idle(&server->watchdog, resident);
  } else {
    server->watchdog.idle_tidies = 0;
    if (resident > needed) trim();
  }
  admission->peak_use = admission->bytes;
}

void watchdog_start(Server *server) {
  Watchdog *watchdog = &server->watchdog;
  uv_timer_init(&server->loop, &watchdog->patrol);
  uv_timer_init(&server->loop, &watchdog->tidy);
  watchdog->patrol.data = watchdog->tidy.data = server;
  uv_timer_start(&watchdog->tidy, tidy, TIDY_MS, TIDY_MS);
}

void watchdog_stop(Server *server) {
  uv_close((uv_handle_t *)&server->watchdog.patrol, NULL);
  uv_close((uv_handle_t *)&server->watchdog.tidy, NULL);
}
