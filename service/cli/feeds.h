/* --feed, --value and --hint. */
#ifndef SHAPED_CLI_FEEDS_H
#define SHAPED_CLI_FEEDS_H

#include "cli/command.h"

/* The rest of the request is set already: --value asks the graph for a tensor's dtype. */
void add_feeds_and_hints(Cli *cli, Shaped__V1__InferRequest *request);

/* Returns the NAME of an option's "NAME=VALUE". */
char *split_assignment(Cli *cli, const char *option, const char *text, char **value);

#endif
