/* Brings gRPC's events to the loop. gRPC has no libuv backend, so one thread, the poller, waits on
 * the completion queue, does the network's work there, and posts each tag as an event.
 *
 * Waking a thread costs as much as inferring a hundred nodes. So while the loop sleeps, the poller
 * takes its turn and handles the event itself. "On the loop" means while having the turn. */
#ifndef SHAPED_SERVER_EVENTS_H
#define SHAPED_SERVER_EVENTS_H

#include <grpc/grpc.h>
#include <stdbool.h>
#include <sys/queue.h>
#include <uv.h>

/* Every tag of the completion queue is one of these. */
typedef struct Event {
  void (*handle)(void *owner, bool ok); /* Runs on the loop, and may free the event. */
  void *owner;
  bool ok;
  STAILQ_ENTRY(Event) link;
} Event;

typedef struct {
  grpc_completion_queue *queue;
  uv_thread_t poller;
  uv_async_t wakeup;
  uv_mutex_t lock; /* Guards `posted`. */
  STAILQ_HEAD(, Event) posted;

  uv_mutex_t turn; /* Guards the loop, all that it owns, and what follows. Taken before `lock`. */
  bool lends_turn;
  uint64_t wakes_at; /* When the loop's sleep ends, as uv_now. */
} Events;

/* The caller has the turn from here on, and goes on to events_run. */
void events_start(Events *events, uv_loop_t *loop);
/* Runs the loop until events_stop has been called and every handle is closed. */
void events_run(Events *events);
/* What to give gRPC, for the event to be posted when the operation completes. */
void *events_tag(Event *event);
/* From any thread. It goes by way of an open call's completion queue, which wakes the poller. */
void events_post(grpc_call *call, Event *event);
/* From now on only the loop's own thread handles events, as it must before it joins the others. */
static inline void events_keep_turn(Events *events) { events->lends_turn = false; }
/* Once no tag is outstanding, and no other thread will post. */
void events_stop(Events *events);

#endif
