/* Any protobuf-c message as proto3's JSON. */
#ifndef SHAPED_CLI_MESSAGE_JSON_H
#define SHAPED_CLI_MESSAGE_JSON_H

#include <jansson.h>
#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>
#include <stdio.h>

/* Fields keep the proto's names. Numbers, bools and enums are always present, and an integer is a
 * string only where a double could not hold it. NULL if out of memory. */
json_t *message_to_json(const ProtobufCMessage *message);

/* The same as text, with a line for each item of the message's own lists. It never holds more than
 * one item's JSON. */
bool message_print_json(FILE *stream, const ProtobufCMessage *message);

#endif
