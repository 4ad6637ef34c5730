/* Reads the small files that the settings name. */
#ifndef SHAPED_SERVER_FILES_H
#define SHAPED_SERVER_FILES_H

#include <jansson.h>

#include "server/problem.h"

/* The file's bytes and a NUL, to pass to free; or NULL. */
char *load_file(const char *path, size_t *size, Problem *problem);
json_t *load_json_file(const char *path, Problem *problem);

#endif
