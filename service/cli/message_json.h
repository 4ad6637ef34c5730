/* Any protobuf-c message as proto3's JSON. */
#ifndef SHAPED_CLI_MESSAGE_JSON_H
#define SHAPED_CLI_MESSAGE_JSON_H

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>
#include <stdio.h>

/* Fields keep the proto's names. Numbers, bools and enums are always present, and an integer is a
 * string only where a double could not hold it. Each item of the message's own lists is a line, and
 * only one item's JSON is held at a time. */
bool message_print_json(FILE *stream, const ProtobufCMessage *message);

#endif
