/* Parses a command's arguments, and describes them. */
#ifndef SHAPED_CLI_OPTIONS_H
#define SHAPED_CLI_OPTIONS_H

#include "cli/command.h"

/* Takes the arguments after the command's name. False if it printed --help instead. */
bool options_parse(Cli *cli, int count, char **words);

/* Whether `typed` looks like a slip of the fingers for `name`. */
bool looks_like(const char *typed, const char *name);

#endif
