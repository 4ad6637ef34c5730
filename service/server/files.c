#include "server/files.h"

#include <errno.h>
#include <stdlib.h>

enum { MAX_FILE_MIB = 16 };

static bool copy_file(FILE *from, FILE *to, const char *path, Problem *problem) {
  char chunk[4096];
  for (size_t size, total = 0; (size = fread(chunk, 1, sizeof chunk, from));) {
    total += size;
    if (total > (size_t)MAX_FILE_MIB << 20)
      return problem_set(problem, "%s: larger than %d MiB", path, MAX_FILE_MIB);
    fwrite(chunk, 1, size, to);
  }
  return !(ferror(from) || ferror(to)) || problem_set(problem, "%s: %s", path, strerror(errno));
}

char *load_file(const char *path, size_t *size, Problem *problem) {
  char *text = NULL;
  FILE *file = fopen(path, "re");
  FILE *copy = file ? open_memstream(&text, size) : NULL;
  bool ok = copy ? copy_file(file, copy, path, problem)
                 : problem_set(problem, "%s: %s", path, strerror(errno));
  if (file) fclose(file);
  if (copy) fclose(copy);
  if (ok) return text;
  free(text);
  return NULL;
}

json_t *load_json_file(const char *path, Problem *problem) {
  size_t size;
  char *text = load_file(path, &size, problem);
  if (!text) return NULL;
  json_error_t error;
  json_t *json = json_loadb(text, size, JSON_REJECT_DUPLICATES, &error);
  free(text);
  if (!json) problem_set(problem, "%s:%d:%d: %s", path, error.line, error.column, error.text);
  return json;
}
