/* Reads the small files that the settings name. */
#ifndef SHAPED_SERVER_FILES_H
#define SHAPED_SERVER_FILES_H

#include <jansson.h>

#include "server/problem.h"

/* NUL-terminated text to pass to free, or NULL. */
char *load_text_file(const char *path, Problem *problem);
json_t *load_json_file(const char *path, Problem *problem);

#endif
