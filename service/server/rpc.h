/* One gRPC call, from its arrival to its log line. Only the loop touches it. */
#ifndef SHAPED_SERVER_RPC_H
#define SHAPED_SERVER_RPC_H

#include <grpc/byte_buffer.h>

#include "server/events.h"
#include "server/routes.h"
#include "server/transport.h"

typedef struct Server Server;
typedef struct Rpc Rpc;

/* What a method does at each step of a call. All but `start` may be NULL. */
typedef struct {
  void (*start)(Rpc *rpc);
  /* Owns the message, which is NULL once the client has sent its last. */
  void (*received)(Rpc *rpc, grpc_byte_buffer *message);
  void (*sent)(Rpc *rpc);
  /* The call ended early. Only `destroy` follows. */
  void (*cancelled)(Rpc *rpc);
  void (*destroy)(Rpc *rpc);
} Handler;

typedef enum { TRANSFER_NONE, TRANSFER_RECEIVING, TRANSFER_SENDING } Transfer;

enum { MAX_REQUEST_ID = 64, MAX_REASON = 200 };

struct Rpc {
  Server *server;
  Transport *transport;
  Route route;
  const Handler *handler;
  void *state; /* The handler's. */
  char id[MAX_REQUEST_ID + 1];

  grpc_call *call;
  grpc_call_details details;
  grpc_metadata_array headers;
  grpc_metadata id_header, retry_trailer;
  grpc_byte_buffer *incoming, *outgoing;
  Event accepted, received, sent, finished, closed;
  int holds; /* Operations that are outstanding. The call is freed with the last. */
  int closed_early;
  bool headers_sent, finishing, cancelled, may_retry;

  Transfer transfer; /* A call has at most one message on the wire. */
  uint64_t transfer_since;
  TAILQ_ENTRY(Rpc) transfer_link;

  grpc_status_code code;
  char reason[MAX_REASON]; /* Why the server refused it. Never holds a client's text. */
  uint64_t arrived_ns, queued_ns, worked_ns;
  size_t bytes_in, bytes_out;
};

typedef TAILQ_HEAD(, Rpc) RpcList;

/* Asks gRPC for the next call. Each call that arrives asks for another, until shutdown. */
void rpc_accept(Server *server, Transport *transport);

/* `data` is NULL if the client sent no such header. */
Span rpc_header(const Rpc *rpc, const char *name);

void rpc_receive(Rpc *rpc);
/* These take over the message. */
void rpc_send(Rpc *rpc, grpc_slice message);
void rpc_reply(Rpc *rpc, grpc_slice message);
/* Ends the call in order. The text goes only to the client, since it may quote the request. */
void rpc_finish(Rpc *rpc, grpc_status_code code, const char *text);
/* The same, for a reason that is also logged. */
void rpc_refuse(Rpc *rpc, grpc_status_code code, const char *format, ...) PRINTF_LIKE(3, 4);
/* The same, as RESOURCE_EXHAUSTED with a trailer that tells the client to try again. */
void rpc_refuse_for_now(Rpc *rpc, const char *format, ...) PRINTF_LIKE(2, 3);
/* Ends the call whatever it is doing. During an upload, RESOURCE_EXHAUSTED invites a retry. */
void rpc_abort(Rpc *rpc, grpc_status_code code, const char *reason);

void rpc_hold(Rpc *rpc);
void rpc_release(Rpc *rpc);

#endif
