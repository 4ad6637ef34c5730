#include "server/accept.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "server/log.h"

static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static int spare = -1;

void accept_prepare(void) { spare = open("/", O_RDONLY | O_CLOEXEC); }

static void hang_up_on_waiting(int listener) {
  enum { MOST_AT_ONCE = 4096 };
  int count = 0;
  pthread_mutex_lock(&spare_lock);
  if (spare >= 0) close(spare);
  for (long connection; count < MOST_AT_ONCE; count++) {
    if ((connection = syscall(SYS_accept4, listener, NULL, NULL, SOCK_CLOEXEC)) < 0) break;
    close((int)connection);
  }
  accept_prepare();
  pthread_mutex_unlock(&spare_lock);
  if (count) log_event(LOG_ERROR, "out_of_descriptors", json_pack("{si}", "connections", count));
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
int accept4(int listener, __SOCKADDR_ARG address, socklen_t *restrict size, int flags) {
  long connection = syscall(SYS_accept4, listener, address.__sockaddr__, size, flags);
  if (connection >= 0) return (int)connection;
  if (errno == ECONNABORTED) {
    errno = EINTR; /* The caller goes on to the next connection. */
  } else if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
    hang_up_on_waiting(listener);
    errno = EAGAIN;
  }
  return -1;
}
