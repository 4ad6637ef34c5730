/* The parts of cli_call that other files of the command line share. */
#ifndef SHAPED_CLI_CALL_H
#define SHAPED_CLI_CALL_H

#include "cli/command.h"

/* Opens a file, and returns a Graph that stands for it in cli_call. */
Shaped__V1__Graph *cli_open_graph(Cli *cli, const char *path);

Span cli_pack(Cli *cli, const void *message);
/* NULL if the bytes are not such a message. */
void *cli_unpack(Cli *cli, const ProtobufCMessageDescriptor *type, Span bytes);

/* --timeout in milliseconds; 0 for none. */
int64_t cli_timeout(Cli *cli);

#endif
