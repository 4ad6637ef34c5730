#include "server/machine.h"

#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <uv.h>

/* Leaves as 0 the numbers that the file does not start with. */
static void read_numbers(const char *path, size_t *first, size_t *second) {
  *first = *second = 0;
  FILE *file = fopen(path, "re");
  if (!file) return;
  if (fscanf(file, "%zu %zu", first, second) < 1) *first = 0;
  fclose(file);
}

size_t machine_cpus(void) {
  size_t cpus = uv_available_parallelism(), quota, period;
  read_numbers("/sys/fs/cgroup/cpu.max", &quota, &period);
  return quota && period ? smaller(cpus, (quota + period - 1) / period) : cpus;
}

size_t machine_memory(void) {
  size_t memory = uv_get_total_memory(), limit, unused;
  read_numbers("/sys/fs/cgroup/memory.max", &limit, &unused);
  if (!limit) limit = uv_get_constrained_memory(); /* libuv 1.44 reads only cgroup v1. */
  return limit ? smaller(memory, limit) : memory;
}

void process_prepare(void) {
  /* One heap that keeps what a call frees, so that the next call faults no pages in. That serves
   * gRPC's read buffers as well as our arenas, and process_trim can empty it, as it cannot empty
   * the heaps of other threads. */
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, 32 * MIB);
  mallopt(M_TRIM_THRESHOLD, 256 * MIB);

  struct rlimit files;
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  signal(SIGPIPE, SIG_IGN);
}

size_t process_resident_bytes(void) {
  size_t bytes;
  return uv_resident_set_memory(&bytes) ? 0 : bytes;
}

void process_trim(void) { malloc_trim(0); }
