/* Times the engine alone, from request bytes to reply bytes.
 *
 *   engine_bench static|dynamic REQUEST RUNS THREADS
 *
 * Each thread answers the serialized InferRequest RUNS times, after once to warm up, and keeps its
 * arena between calls as a server's worker does. The result is one line of JSON. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "engine/engine.h"

enum { MAX_THREADS = 64 };

typedef struct {
  Method method;
  Span request;
  int runs;
  double median_ms, total_ms;
  size_t reply_bytes, arena_bytes;
} Worker;

static _Noreturn void give_up(const char *message) {
  fprintf(stderr, "engine_bench: %s\n", message);
  exit(2);
}

static double now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void *work(void *context) {
  Worker *worker = context;
  Host host = {.limits = DEFAULT_LIMITS, .hash_seed = 1};
  Arena arena = {0};
  Outcome outcome;
  double *times = calloc((size_t)worker->runs, sizeof *times);
  if (!times) give_up("out of memory");
  for (int run = -1; run < worker->runs; run++) {
    double start = now_ms();
    engine_run(&host, worker->method, worker->request, &arena, &outcome);
    if (outcome.status != STATUS_OK) give_up(outcome.message);
    worker->reply_bytes = outcome.reply.size;
    worker->arena_bytes = arena.used;
    arena_reset(&arena, SIZE_MAX);
    if (run >= 0) worker->total_ms += times[run] = now_ms() - start;
  }
  qsort(times, (size_t)worker->runs, sizeof *times, compare_times);
  worker->median_ms = times[worker->runs / 2];
  arena_reset(&arena, 0);
  free(times);
  return NULL;
}

static Span read_file(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file || fseek(file, 0, SEEK_END) != 0) give_up("cannot open the request");
  size_t size = (size_t)ftell(file);
  char *bytes = malloc(size + 1);
  rewind(file);
  if (!bytes || fread(bytes, 1, size, file) != size) give_up("cannot read the request");
  fclose(file);
  return (Span){bytes, size};
}

int main(int argc, char **argv) {
  int runs = argc == 5 ? atoi(argv[3]) : 0, thread_count = argc == 5 ? atoi(argv[4]) : 0;
  if (runs < 1 || thread_count < 1 || thread_count > MAX_THREADS)
    give_up("usage: engine_bench static|dynamic REQUEST RUNS THREADS");
  Method method = strcmp(argv[1], "dynamic") == 0 ? METHOD_INFER_DYNAMIC : METHOD_INFER_STATIC;
  Span request = read_file(argv[2]);

  Worker workers[MAX_THREADS];
  pthread_t threads[MAX_THREADS];
  for (int i = 0; i < thread_count; i++) {
    workers[i] = (Worker){method, request, runs};
    if (pthread_create(&threads[i], NULL, work, &workers[i]) != 0) give_up("cannot start a thread");
  }
  double calls_a_second = 0;
  for (int i = 0; i < thread_count; i++) {
    pthread_join(threads[i], NULL);
    calls_a_second += 1e3 * runs / workers[i].total_ms;
  }
  printf("{\"ms\": %.4f, \"calls_a_second\": %.2f, \"reply_bytes\": %zu, \"arena_bytes\": %zu}\n",
         workers[0].median_ms, calls_a_second, workers[0].reply_bytes, workers[0].arena_bytes);
  free((void *)request.data);
  return 0;
}
