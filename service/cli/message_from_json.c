#include <ctype.h>
#include <errno.h>
#include <openssl/evp.h>
#include <stdlib.h>

#include "cli/message_json.h"
#include "wire/writer.h"

typedef struct {
  const char *source;
  const ProtobufCMessageDescriptor *type;
  json_t *root;
  Buffer out;
  int depth;
} Conversion;

static void write_message(Conversion *c, const ProtobufCMessageDescriptor *type, json_t *object,
                          const char *place);

static void expect(Conversion *c, bool holds, const char *place, const char *what) {
  if (!holds)
    job_fail(c->out.job, STATUS_INVALID_ARGUMENT, "%s: %s must be %s", c->source,
             *place ? place : "the file", what);
}

/* proto3's JSON allows an integer to be quoted. */
static int64_t integer_of(Conversion *c, json_t *value, const char *place, int64_t min,
                          int64_t max) {
  int64_t number = json_integer_value(value);
  bool valid = json_is_integer(value);
  if (json_is_string(value)) {
    char *end;
    errno = 0;
    number = strtoll(json_string_value(value), &end, 10);
    valid = !errno && !*end && end != json_string_value(value);
  }
  expect(c, valid && number >= min && number <= max, place, "an integer in its type's range");
  return number;
}

static Span bytes_of(Conversion *c, json_t *value, const char *place) {
  size_t length = json_string_length(value);
  expect(c, json_is_string(value) && length < INT32_MAX, place, "a string in base64");
  const char *text = json_string_value(value);
  unsigned char *bytes = NEW(c->out.job, unsigned char, length + 3);
  int size = EVP_DecodeBlock(bytes, (const unsigned char *)text, (int)length);
  for (int i = 1; i <= 2 && size > 0 && text[length - i] == '='; i++) size--;
  expect(c, size >= 0, place, "a string in base64");
  return (Span){(char *)bytes, (size_t)size};
}

static int64_t enum_of(Conversion *c, const ProtobufCEnumDescriptor *type, json_t *value,
                       const char *place) {
  if (!json_is_string(value)) return integer_of(c, value, place, INT32_MIN, INT32_MAX);
  const ProtobufCEnumValue *found =
      protobuf_c_enum_descriptor_get_value_by_name(type, json_string_value(value));
  expect(c, found != NULL, place, job_format(c->out.job, "a value of %s", type->name));
  return found->value;
}

static void write_real(Conversion *c, const ProtobufCFieldDescriptor *field, double number) {
  union {
    double wide;
    float narrow;
    uint64_t bits;
  } value = {number};
  if (field->type == PROTOBUF_C_TYPE_DOUBLE) {
    write_fixed64(&c->out, field->id, value.bits);
  } else {
    value.narrow = (float)number;
    write_fixed32(&c->out, field->id, (uint32_t)value.bits);
  }
}

static int64_t varint_of(Conversion *c, const ProtobufCFieldDescriptor *field, json_t *value,
                         const char *place) {
  switch (field->type) {
    case PROTOBUF_C_TYPE_INT32: return integer_of(c, value, place, INT32_MIN, INT32_MAX);
    case PROTOBUF_C_TYPE_UINT32: return integer_of(c, value, place, 0, UINT32_MAX);
    case PROTOBUF_C_TYPE_INT64: return integer_of(c, value, place, INT64_MIN, INT64_MAX);
    case PROTOBUF_C_TYPE_UINT64: return integer_of(c, value, place, 0, INT64_MAX);
    case PROTOBUF_C_TYPE_ENUM: return enum_of(c, field->descriptor, value, place);
    case PROTOBUF_C_TYPE_BOOL:
      expect(c, json_is_boolean(value), place, "true or false");
      return json_is_true(value);
    default: job_fail(c->out.job, STATUS_UNIMPLEMENTED, "%s has a type that no API uses", place);
  }
}

static void write_item(Conversion *c, const ProtobufCFieldDescriptor *field, json_t *value,
                       const char *place) {
  switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE: {
      size_t start = write_begin(&c->out, field->id);
      write_message(c, field->descriptor, value, place);
      write_end(&c->out, start);
      break;
    }
    case PROTOBUF_C_TYPE_STRING:
      expect(c, json_is_string(value), place, "a string");
      write_bytes(&c->out, field->id, span_of(json_string_value(value)));
      break;
    case PROTOBUF_C_TYPE_BYTES: write_bytes(&c->out, field->id, bytes_of(c, value, place)); break;
    case PROTOBUF_C_TYPE_FLOAT:
    case PROTOBUF_C_TYPE_DOUBLE:
      expect(c, json_is_number(value), place, "a number");
      write_real(c, field, json_number_value(value));
      break;
    default: write_varint(&c->out, field->id, (uint64_t)varint_of(c, field, value, place));
  }
}

/* By the proto's name, or in camel case. */
static const ProtobufCFieldDescriptor *find_field(Conversion *c,
                                                  const ProtobufCMessageDescriptor *type,
                                                  const char *key, const char *place) {
  Buffer text = {.job = c->out.job};
  for (; *key; key++) {
    if (isupper((unsigned char)*key)) buffer_append_byte(&text, '_');
    buffer_append_byte(&text, (char)tolower((unsigned char)*key));
  }
  const ProtobufCFieldDescriptor *field =
      protobuf_c_message_descriptor_get_field_by_name(type, buffer_text(&text));
  if (field) return field;
  text.size = 0;
  for (unsigned i = 0; i < type->n_fields; i++)
    buffer_printf(&text, "%s%s", i ? ", " : "", type->fields[i].name);
  job_fail(c->out.job, STATUS_INVALID_ARGUMENT, "%s: unknown field %s; the fields there are: %s",
           c->source, place, buffer_text(&text));
}

static void write_message(Conversion *c, const ProtobufCMessageDescriptor *type, json_t *object,
                          const char *place) {
  expect(c, json_is_object(object), place, "an object");
  expect(c, ++c->depth <= MAX_NESTING, "the file", "less deeply nested");
  const char *key;
  json_t *value;
  json_object_foreach(object, key, value) {
    const char *inner = job_format(c->out.job, "%s%s%s", place, *place ? "." : "", key);
    const ProtobufCFieldDescriptor *field = find_field(c, type, key, inner);
    if (json_is_null(value)) continue;
    if (field->label != PROTOBUF_C_LABEL_REPEATED) {
      write_item(c, field, value, inner);
      continue;
    }
    expect(c, json_is_array(value), inner, "a list");
    for (size_t i = 0; i < json_array_size(value); i++)
      write_item(c, field, json_array_get(value, i), job_format(c->out.job, "%s[%zu]", inner, i));
  }
  c->depth--;
}

static void convert(Job *job, void *context) {
  Conversion *c = context;
  c->out.job = job;
  write_message(c, c->type, c->root, "");
}

Span message_from_json(Job *job, const ProtobufCMessageDescriptor *type, const char *source,
                       Span text) {
  if (span_starts_with(text, SPAN("\xef\xbb\xbf"))) text = span_after(text, 3);
  json_error_t error;
  json_t *root = json_loadb(text.size ? text.data : "", text.size, JSON_REJECT_DUPLICATES, &error);
  if (!root)
    job_fail(job, STATUS_INVALID_ARGUMENT, "%s: line %d, column %d: %s", source, error.line,
             error.column, error.text);
  Conversion conversion = {source, type, root};
  Status status = job_try(job, convert, &conversion);
  json_decref(root);
  if (status != STATUS_OK) job_fail_again(job);
  return buffer_span(&conversion.out);
}
