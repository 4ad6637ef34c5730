#include "server/http.h"

#include <grpc/support/alloc.h>
#include <http_parser.h>
#include <stdlib.h>

#include "server/machine.h"
#include "server/server.h"

enum { MAX_CONNECTIONS = 64, MAX_REQUEST = 16 << 10, TIMEOUT_MS = 10000 };

/* It carries one request. */
typedef struct HttpConnection {
  Server *server;
  uv_tcp_t socket;
  uv_timer_t timeout;
  uv_write_t write;
  int open_handles;
  http_parser parser;
  size_t bytes_read, url_size;
  bool is_complete;
  char url[256], head[256], input[2048];
  char *body;
  TAILQ_ENTRY(HttpConnection) link;
} HttpConnection;

static void on_handle_closed(uv_handle_t *handle) {
  HttpConnection *connection = handle->data;
  if (--connection->open_handles) return;
  free(connection->body);
  gpr_free(connection);
}

static void close_connection(HttpConnection *connection) {
  if (uv_is_closing((uv_handle_t *)&connection->socket)) return;
  TAILQ_REMOVE(&connection->server->http.connections, connection, link);
  connection->server->http.connection_count--;
  uv_close((uv_handle_t *)&connection->socket, on_handle_closed);
  uv_close((uv_handle_t *)&connection->timeout, on_handle_closed);
}

static void on_timeout(uv_timer_t *timer) { close_connection(timer->data); }

static void on_written(uv_write_t *write, int status) {
  (void)status;
  close_connection(write->handle->data);
}

static enum http_status write_body(const HttpConnection *connection, FILE *body) {
  if (!connection->is_complete) return HTTP_STATUS_BAD_REQUEST;
  if (connection->parser.method != HTTP_GET && connection->parser.method != HTTP_HEAD)
    return HTTP_STATUS_METHOD_NOT_ALLOWED;
  Span path = {connection->url, strcspn(connection->url, "?")};
  if (span_is(path, "/metrics")) {
    metrics_write(connection->server, body);
    return HTTP_STATUS_OK;
  }
  if (!span_is(path, "/healthz")) return HTTP_STATUS_NOT_FOUND;
  bool serving = connection->server->phase == PHASE_SERVING;
  fputs(serving ? "SERVING\n" : "NOT_SERVING\n", body);
  return serving ? HTTP_STATUS_OK : HTTP_STATUS_SERVICE_UNAVAILABLE;
}

static bool respond(HttpConnection *connection) {
  size_t size;
  FILE *body = open_memstream(&connection->body, &size);
  if (!body) return false;
  enum http_status status = write_body(connection, body);
  if (!ftell(body)) fprintf(body, "%s\n", http_status_str(status));
  if (fclose(body)) return false;
  int head_size = snprintf(connection->head, sizeof connection->head,
                           "HTTP/1.1 %d %s\r\n"
                           "Content-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
                           "Content-Length: %zu\r\nAllow: GET, HEAD\r\nConnection: close\r\n\r\n",
                           status, http_status_str(status), size);
  uv_buf_t parts[] = {{connection->head, (size_t)head_size}, {connection->body, size}};
  bool head_only = connection->is_complete && connection->parser.method == HTTP_HEAD;
  return !uv_write(&connection->write, (uv_stream_t *)&connection->socket, parts, head_only ? 1 : 2,
                   on_written);
}

static int on_url(http_parser *parser, const char *part, size_t size) {
  HttpConnection *connection = parser->data;
  size = smaller(size, sizeof connection->url - 1 - connection->url_size);
  memcpy(connection->url + connection->url_size, part, size);
  connection->url_size += size;
  return 0;
}

static int on_message_complete(http_parser *parser) {
  ((HttpConnection *)parser->data)->is_complete = true;
  http_parser_pause(parser, true);
  return 0;
}

static void lend_buffer(uv_handle_t *socket, size_t suggested, uv_buf_t *buffer) {
  (void)suggested;
  HttpConnection *connection = socket->data;
  *buffer = uv_buf_init(connection->input, sizeof connection->input);
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer) {
  static const http_parser_settings callbacks = {.on_url = on_url,
                                                 .on_message_complete = on_message_complete};
  HttpConnection *connection = socket->data;
  if (size < 0) close_connection(connection);
  if (size <= 0) return;
  connection->bytes_read += (size_t)size;
  http_parser_execute(&connection->parser, &callbacks, buffer->base, (size_t)size);
  if (connection->is_complete || connection->parser.http_errno ||
      connection->bytes_read > MAX_REQUEST) {
    uv_read_stop(socket);
    if (!respond(connection)) close_connection(connection);
  }
}

static void on_connection(uv_stream_t *listener, int status) {
  if (status) return;
  Server *server = listener->data;
  Http *http = &server->http;
  /* The oldest gives way, so that silent clients cannot lock a probe out. */
  if (http->connection_count == MAX_CONNECTIONS) close_connection(TAILQ_FIRST(&http->connections));
  HttpConnection *connection = gpr_zalloc(sizeof *connection);
  connection->server = server;
  connection->open_handles = 2;
  uv_tcp_init(&server->loop, &connection->socket);
  uv_timer_init(&server->loop, &connection->timeout);
  http_parser_init(&connection->parser, HTTP_REQUEST);
  connection->socket.data = connection->timeout.data = connection->parser.data = connection;
  TAILQ_INSERT_TAIL(&http->connections, connection, link);
  http->connection_count++;
  uv_timer_start(&connection->timeout, on_timeout, TIMEOUT_MS, 0);
  uv_stream_t *socket = (uv_stream_t *)&connection->socket;
  if (uv_accept(listener, socket) || uv_read_start(socket, lend_buffer, on_read))
    close_connection(connection);
}

bool http_start(Server *server, Address *address, Problem *problem) {
  Http *http = &server->http;
  TAILQ_INIT(&http->connections);
  uv_tcp_init(&server->loop, &http->listener);
  http->listener.data = server;
  http->is_open = true;
  SocketAddress bound;
  int size = sizeof bound;
  int error = uv_tcp_bind(&http->listener, &address->sockets[0].any, 0);
  if (!error) error = uv_listen((uv_stream_t *)&http->listener, SOMAXCONN, on_connection);
  if (!error) error = uv_tcp_getsockname(&http->listener, &bound.any, &size);
  if (error) return address_refuse(address, uv_strerror(error), problem);
  address_set_port(address, socket_port(&bound));
  return true;
}

void http_stop(Server *server) {
  Http *http = &server->http;
  if (!http->is_open) return;
  while (http->connection_count) close_connection(TAILQ_FIRST(&http->connections));
  uv_close((uv_handle_t *)&http->listener, NULL);
}
