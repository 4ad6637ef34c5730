#include "server/events.h"

#include <poll.h>
#include <stdlib.h>

#include "server/handoff.h"

static void handle_posted(uv_async_t *wakeup) {
  Events *events = wakeup->data;
  uv_mutex_lock(&events->lock);
  Event *event = STAILQ_FIRST(&events->posted);
  STAILQ_INIT(&events->posted);
  uv_mutex_unlock(&events->lock);
  for (Event *next; event; event = next) {
    next = STAILQ_NEXT(event, link);
    event->handle(event->owner, event->ok);
  }
}

static uint64_t next_timer(const uv_loop_t *loop) {
  int timeout = uv_backend_timeout(loop);
  return timeout < 0 ? UINT64_MAX : uv_now(loop) + (uint64_t)timeout;
}

/* False if the loop must still be woken, for the events or for a timer that they have set. */
static bool handle_in_place(Events *events) {
  uv_loop_t *loop = events->wakeup.loop;
  uv_update_time(loop);
  handle_posted(&events->wakeup);
  if (next_timer(loop) >= events->wakes_at) return true;
  events->wakes_at = 0;
  return false;
}

static void deliver(Events *events, Event *event) {
  uv_mutex_lock(&events->lock);
  STAILQ_INSERT_TAIL(&events->posted, event, link);
  uv_mutex_unlock(&events->lock);
  bool is_done = false;
  if (uv_mutex_trylock(&events->turn) == 0) {
    is_done = events->lends_turn && handle_in_place(events);
    uv_mutex_unlock(&events->turn);
  }
  if (!is_done) uv_async_send(&events->wakeup);
}

static void poll_queue(void *context) {
  Events *events = context;
  for (;;) {
    grpc_event done =
        grpc_completion_queue_next(events->queue, gpr_inf_future(GPR_CLOCK_MONOTONIC), NULL);
    if (done.type == GRPC_QUEUE_SHUTDOWN) return;
    if (done.type != GRPC_OP_COMPLETE) continue;
    TAKE_FROM_GRPC(done.tag);
    Event *event = done.tag;
    event->ok = done.success;
    deliver(events, event);
  }
}

void events_start(Events *events, uv_loop_t *loop) {
  events->queue = grpc_completion_queue_create_for_next(NULL);
  events->wakeup.data = events;
  STAILQ_INIT(&events->posted);
  events->lends_turn = true;
  if (uv_mutex_init(&events->lock) || uv_mutex_init(&events->turn) ||
      uv_async_init(loop, &events->wakeup, handle_posted))
    abort();
  uv_mutex_lock(&events->turn);
  if (uv_thread_create(&events->poller, poll_queue, events)) abort();
}

void events_run(Events *events) {
  uv_loop_t *loop = events->wakeup.loop;
  while (uv_run(loop, UV_RUN_NOWAIT)) {
    int timeout = uv_backend_timeout(loop);
    events->wakes_at = next_timer(loop);
    uv_mutex_unlock(&events->turn);
    poll(&(struct pollfd){.fd = uv_backend_fd(loop), .events = POLLIN}, 1, timeout);
    uv_mutex_lock(&events->turn);
  }
  uv_mutex_unlock(&events->turn);
  uv_mutex_destroy(&events->turn);
}

void *events_tag(Event *event) {
  HAND_TO_GRPC(event);
  return event;
}

void events_post(grpc_call *call, Event *event) {
  if (grpc_call_start_batch(call, NULL, 0, events_tag(event), NULL) != GRPC_CALL_OK) abort();
}

void events_stop(Events *events) {
  grpc_completion_queue_shutdown(events->queue);
  uv_thread_join(&events->poller);
  grpc_completion_queue_destroy(events->queue);
  uv_mutex_destroy(&events->lock);
  uv_close((uv_handle_t *)&events->wakeup, NULL);
}
