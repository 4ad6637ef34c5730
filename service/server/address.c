#include "server/address.h"

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool address_refuse(const Address *address, const char *cause, Problem *problem) {
  return problem_set(problem, "cannot listen on \"%s\": %s", address->text, cause);
}

static bool resolve_unix(Address *address, const char *path, Problem *problem) {
  if (!strncmp(path, "///", 3)) path += 2;
  struct sockaddr_un *local = &address->sockets[address->socket_count++].local;
  if (!*path || strlen(path) >= sizeof local->sun_path)
    return address_refuse(address, "a socket's path has 1 to 107 bytes", problem);
  local->sun_family = AF_UNIX;
  memcpy(local->sun_path, path, strlen(path));
  snprintf(address->text, sizeof address->text, "unix:%s", local->sun_path);
  return true;
}

static bool is_port(const char *text) {
  size_t digits = strspn(text, "0123456789");
  return digits && digits <= 5 && !text[digits] && atoi(text) <= 65535;
}

static bool resolve_tcp(Address *address, Problem *problem) {
  char copy[sizeof address->text];
  char *host = memcpy(copy, address->text, sizeof copy), *colon = strrchr(host, ':');
  bool bracketed = colon && host[0] == '[' && colon[-1] == ']';
  if (!colon || colon == host || !is_port(colon + 1) || (!bracketed && strchr(host, ':') != colon))
    return address_refuse(address, "expected HOST:PORT, [IPV6]:PORT or unix:PATH", problem);
  colon[-bracketed] = '\0';
  struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
  int error = getaddrinfo(host + bracketed, colon + 1, &hints, &found);
  if (error) return address_refuse(address, gai_strerror(error), problem);
  for (struct addrinfo *each = found; each && address->socket_count < COUNT_OF(address->sockets);
       each = each->ai_next)
    memcpy(&address->sockets[address->socket_count++], each->ai_addr, each->ai_addrlen);
  freeaddrinfo(found);
  return true;
}

bool address_resolve(Address *address, Span text, Problem *problem) {
  memset(address, 0, sizeof *address);
  /* Room is left for a longer port. */
  snprintf(address->text, sizeof address->text - 8, "%.*s", SPAN_ARGS(text));
  if (strlen(address->text) != text.size) return address_refuse(address, "it is too long", problem);
  if (span_starts_with(text, SPAN("unix:")))
    return resolve_unix(address, address->text + strlen("unix:"), problem);
  return resolve_tcp(address, problem);
}

bool address_is_unix(const Address *address) {
  return address->sockets[0].any.sa_family == AF_UNIX;
}

static bool is_local(const SocketAddress *socket) {
  switch (socket->any.sa_family) {
    case AF_INET: return ntohl(socket->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    case AF_INET6: return IN6_IS_ADDR_LOOPBACK(&socket->v6.sin6_addr);
    default: return true;
  }
}

bool address_is_local(const Address *address) {
  for (size_t i = 0; i < address->socket_count; i++)
    if (!is_local(&address->sockets[i])) return false;
  return true;
}

/* The next two return 0 or an errno. A socket file that nothing listens on may be replaced. */
static int probe_unix(int probe, const SocketAddress *socket) {
  struct stat file;
  if (stat(socket->local.sun_path, &file)) {
    if (bind(probe, &socket->any, sizeof socket->local)) return errno;
    unlink(socket->local.sun_path);
    return 0;
  }
  if (!S_ISSOCK(file.st_mode)) return EEXIST;
  if (connect(probe, &socket->any, sizeof socket->local) == 0 || errno == EAGAIN) return EADDRINUSE;
  return errno == ECONNREFUSED ? 0 : errno;
}

static int probe_tcp(int probe, const SocketAddress *socket) {
  setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
  return bind(probe, &socket->any, sizeof socket->v6) ? errno : 0;
}

bool address_check_free(const Address *address, Problem *problem) {
  int error = 0;
  bool any_free = false;
  for (size_t i = 0; i < address->socket_count && error != EADDRINUSE; i++) {
    const SocketAddress *each = &address->sockets[i];
    int probe = socket(each->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    error = probe < 0                  ? errno
            : address_is_unix(address) ? probe_unix(probe, each)
                                       : probe_tcp(probe, each);
    if (probe >= 0) close(probe);
    any_free |= !error; /* "localhost" may name ::1 on a machine without IPv6. */
  }
  return (any_free && error != EADDRINUSE) || address_refuse(address, strerror(error), problem);
}

void address_set_port(Address *address, int port) {
  if (address_is_unix(address)) return;
  char *colon = strrchr(address->text, ':');
  snprintf(colon, sizeof address->text - (size_t)(colon - address->text), ":%d", port);
}

int socket_port(const SocketAddress *socket) {
  return ntohs(socket->any.sa_family == AF_INET ? socket->v4.sin_port : socket->v6.sin6_port);
}
