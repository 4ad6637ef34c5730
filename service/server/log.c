#include "server/log.h"

#include <errno.h>
#include <grpc/support/log.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { BUFFER_SIZE = 256 << 10, MAX_LINE = 8 << 10, MAX_TEXT = 1024 };

/* The pause after each write, in which lines gather without each waking the writer. */
enum { GATHER_MICROSECONDS = 5000 };

static const char *const level_names[] = {"debug", "info", "warning", "error"};

/* There is one log a process, since gRPC's hook has no context. */
static LogLevel least_level;
static pthread_t writer;
static char buffers[2][BUFFER_SIZE];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards all that follows. */
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static char *pending = buffers[0];
static size_t pending_size;
static uint64_t dropped;
static bool is_open;

bool log_level_named(const char *name, LogLevel *level) {
  for (*level = LOG_DEBUG; *level <= LOG_ERROR; ++*level)
    if (!strcmp(name, level_names[*level])) return true;
  return false;
}

static void write_all(const char *data, size_t size) {
  while (size) {
    ssize_t written = write(STDERR_FILENO, data, size);
    if (written >= 0) {
      data += written;
      size -= (size_t)written;
    } else if (errno == EAGAIN) {
      poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, -1);
    } else if (errno != EINTR) {
      return;
    }
  }
}

static void *write_lines(void *unused) {
  pthread_mutex_lock(&lock);
  while (is_open || pending_size) {
    if (!pending_size) {
      pthread_cond_wait(&changed, &lock);
      continue;
    }
    char *lines = pending;
    size_t size = pending_size;
    pending = buffers[lines == buffers[0]];
    pending_size = 0;
    pthread_mutex_unlock(&lock);
    write_all(lines, size);
    usleep(GATHER_MICROSECONDS);
    pthread_mutex_lock(&lock);
  }
  pthread_mutex_unlock(&lock);
  return unused;
}

static void log_from_grpc(gpr_log_func_args *entry) {
  /* What gRPC calls an error is mostly a client's: a failed handshake, a broken frame. */
  LogLevel level = entry->severity == GPR_LOG_SEVERITY_ERROR ? LOG_WARNING : LOG_DEBUG;
  log_event(level, "grpc", json_pack("{so}", "message", log_text(entry->message)));
}

void log_open(LogLevel least) {
  least_level = least;
  is_open = true;
  if (pthread_create(&writer, NULL, write_lines, NULL)) abort();
  gpr_set_log_function(log_from_grpc);
}

void log_close(void) {
  pthread_mutex_lock(&lock);
  is_open = false;
  pthread_cond_signal(&changed);
  pthread_mutex_unlock(&lock);
  /* A reader that has stopped must not keep the process alive. */
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += 2;
  if (pthread_timedjoin_np(writer, NULL, &deadline)) pthread_detach(writer);
}

bool log_wants(LogLevel level) { return level >= least_level; }

static json_t *timestamp(void) {
  struct timespec now;
  struct tm parts;
  char seconds[32];
  clock_gettime(CLOCK_REALTIME, &now);
  strftime(seconds, sizeof seconds, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
  return json_sprintf("%s.%03ldZ", seconds, now.tv_nsec / 1000000);
}

static void append_line(const json_t *entry) {
  char line[MAX_LINE];
  size_t size = json_dumpb(entry, line, sizeof line - 1,
                           JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));
  pthread_mutex_lock(&lock);
  if (size && size < sizeof line && size < BUFFER_SIZE - pending_size) {
    line[size++] = '\n';
    memcpy(pending + pending_size, line, size);
    pending_size += size;
  } else {
    dropped++;
  }
  pthread_mutex_unlock(&lock);
  pthread_cond_signal(&changed);
}

void log_event(LogLevel level, const char *event, json_t *fields) {
  if (log_wants(level)) {
    json_t *entry =
        json_pack("{so ss ss}", "time", timestamp(), "level", level_names[level], "event", event);
    json_object_update(entry, fields);
    append_line(entry);
    json_decref(entry);
  }
  json_decref(fields);
}

json_t *log_text(const char *text) {
  char copy[MAX_TEXT];
  size_t size = strnlen(text, sizeof copy);
  memcpy(copy, text, size);
  for (size_t at = 0; (at += span_utf8_prefix((Span){copy + at, size - at})) < size;)
    copy[at] = '?';
  return json_stringn(copy, size);
}

uint64_t log_dropped_lines(void) {
  pthread_mutex_lock(&lock);
  uint64_t count = dropped;
  pthread_mutex_unlock(&lock);
  return count;
}
