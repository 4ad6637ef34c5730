/* fuzz --target=NAME [libFuzzer's arguments]. Without a target it lists them. */
#include <stdio.h>
#include <stdlib.h>

#include "mutator.h"
#include "targets.h"

static const FuzzTarget *chosen;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  Span flag = SPAN("--target="), first = span_of(*argc > 1 ? (*argv)[1] : "");
  bool is_given = span_starts_with(first, flag);
  for (chosen = fuzz_targets; chosen->name; chosen++)
    if (is_given && span_is(span_after(first, flag.size), chosen->name)) return 0;
  for (chosen = fuzz_targets; chosen->name; chosen++) puts(chosen->name);
  exit(is_given ? 2 : 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_run(chosen, (Span){(const char *)data, size});
  return 0;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

typedef struct {
  Span message;
  unsigned seed;
} Mutation;

static void mutate(Job *job, void *context) {
  Mutation *mutation = context;
  mutation->message = mutate_message(job, mutation->message, mutation->seed);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
  size_t prefix = chosen->prefix_size;
  if (!chosen->is_protobuf || size <= prefix || seed % 5 == 0)
    return LLVMFuzzerMutate(data, size, max_size);
  Arena arena = {.limit = SIZE_MAX};
  Mutation mutation = {{(const char *)data + prefix, size - prefix}, seed};
  bool fits = job_try(&(Job){.arena = &arena}, mutate, &mutation) == STATUS_OK &&
              mutation.message.size && prefix + mutation.message.size <= max_size;
  if (fits) memcpy(data + prefix, mutation.message.data, mutation.message.size);
  arena_reset(&arena, 0);
  return fits ? prefix + mutation.message.size : LLVMFuzzerMutate(data, size, max_size);
}
