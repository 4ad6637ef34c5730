/* fuzz --target=NAME [libFuzzer's arguments]. Without a target it lists them. */
#include <stdio.h>
#include <stdlib.h>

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
