/* Gives every find and every seed to its target, and then some seeded random bytes. */
#include <glob.h>
#include <stdio.h>

#include "../unit/fixture.h"
#include "targets.h"

enum { RANDOM_INPUTS = 200, RANDOM_SIZE = 600, MAX_FILE_SIZE = 1 << 20 };

/* The memory ends where the input does, so that a sanitizer sees a read past it. */
static void run_exactly(const FuzzTarget *target, const char *bytes, size_t size) {
  char *copy = malloc(size);
  if (size) memcpy(copy, bytes, size);
  fuzz_run(target, (Span){copy, size});
  free(copy);
}

static size_t replay_folder(Job *job, const FuzzTarget *target, const char *folder) {
  glob_t found = {0};
  glob(job_format(job, "%s/%s/*", FUZZ_FOLDER, folder), 0, NULL, &found);
  char *bytes = NEW_UNSET(job, char, MAX_FILE_SIZE);
  size_t count = found.gl_pathc;
  for (size_t i = 0; i < count; i++) {
    FILE *file = fopen(found.gl_pathv[i], "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, MAX_FILE_SIZE, file);
    fclose(file);
    print_message("%s: %s\n", target->name, found.gl_pathv[i]);
    run_exactly(target, bytes, size);
  }
  globfree(&found);
  return count;
}

static void finds_and_seeds_pass(void **state) {
  for (const FuzzTarget *target = fuzz_targets; target->name; target++) {
    replay_folder(*state, target, job_format(*state, "finds/%s", target->name));
    assert_true(replay_folder(*state, target, "seeds") > 0);
  }
}

static void random_bytes_pass(void **state) {
  char *bytes = NEW(*state, char, RANDOM_SIZE);
  uint64_t seed = 0;
  for (const FuzzTarget *target = fuzz_targets; target->name; target++)
    for (int i = 0; i < RANDOM_INPUTS; i++) {
      size_t size = random_below(&seed, RANDOM_SIZE);
      for (size_t k = 0; k < size; k++) bytes[k] = (char)random_below(&seed, 256);
      run_exactly(target, bytes, size);
    }
}

/* A target whose every call is refused would pass whatever the engine did. */
static void targets_reach_inference(void **state) {
  assert_true(fuzz_infers(*state, SPAN("node { name: 'a' op: 'NoOp' }")));
}

int main(void) {
  const struct CMUnitTest tests[] = {JOB_TEST(finds_and_seeds_pass), JOB_TEST(random_bytes_pass),
                                     JOB_TEST(targets_reach_inference)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
