#include "cli/tensor_value.h"

#include <inttypes.h>

enum { SHOWN_ELEMENTS = 8, SHOWN_STRING_BYTES = 40 };

static const Element elements[] = {
    {DT(BOOL), 'b', 1},      {DT(INT8), 'i', 1},        {DT(INT16), 'i', 2},  {DT(INT32), 'i', 4},
    {DT(INT64), 'i', 8},     {DT(UINT8), 'u', 1},       {DT(UINT16), 'u', 2}, {DT(UINT32), 'u', 4},
    {DT(UINT64), 'u', 8},    {DT(HALF), 'f', 2},        {DT(FLOAT), 'f', 4},  {DT(DOUBLE), 'f', 8},
    {DT(COMPLEX64), 'c', 8}, {DT(COMPLEX128), 'c', 16},
};

const Element *element_of(Shaped__V1__DataType dtype) {
  for (size_t i = 0; i < COUNT_OF(elements); i++)
    if (elements[i].dtype == dtype) return &elements[i];
  return NULL;
}

const Element *element_of_kind(char kind, size_t size) {
  for (size_t i = 0; i < COUNT_OF(elements); i++)
    if (elements[i].kind == kind && elements[i].size == size) return &elements[i];
  return NULL;
}

Shaped__V1__TensorShape *new_shape(Cli *cli, const int64_t *sizes, size_t rank) {
  Shaped__V1__TensorShape *shape = NEW_MESSAGE(cli, shaped__v1__tensor_shape);
  shape->dim = NEW(cli->job, Shaped__V1__TensorShape__Dim *, shape->n_dim = rank);
  for (size_t i = 0; i < rank; i++) {
    shape->dim[i] = NEW_MESSAGE(cli, shaped__v1__tensor_shape__dim);
    shape->dim[i]->size = sizes[i];
  }
  return shape;
}

/* A list that is too short repeats its last value, and an empty one is zeros. */
#define LISTED(tensor, list, i) \
  ((tensor)->n_##list ? (tensor)->list[(i) < (tensor)->n_##list ? (i) : (tensor)->n_##list - 1] : 0)

/* An element's bytes, in the low bits. */
static uint64_t element_bits(const Shaped__V1__Tensor *tensor, size_t size, size_t i) {
  union {
    uint64_t bits;
    float narrow;
    double wide;
  } value = {0};
  if (tensor->tensor_content.len >= (i + 1) * size) {
    memcpy(&value, tensor->tensor_content.data + i * size, size);
    return value.bits;
  }
  switch (tensor->dtype) {
    case DT(FLOAT): value.narrow = LISTED(tensor, float_val, i); return value.bits;
    case DT(DOUBLE): value.wide = LISTED(tensor, double_val, i); return value.bits;
    case DT(BOOL): return (uint64_t)LISTED(tensor, bool_val, i);
    case DT(INT64): return (uint64_t)LISTED(tensor, int64_val, i);
    case DT(UINT32): return LISTED(tensor, uint32_val, i);
    case DT(UINT64): return LISTED(tensor, uint64_val, i);
    default: return (uint64_t)LISTED(tensor, int_val, i);
  }
}

static void append_number(Buffer *text, const Element *element, uint64_t bits) {
  float narrow;
  double wide;
  memcpy(&narrow, &bits, sizeof narrow);
  memcpy(&wide, &bits, sizeof wide);
  size_t unused = 64 - 8 * element->size;
  switch (element->kind) {
    case 'b': buffer_append_text(text, bits ? "true" : "false"); break;
    case 'i': buffer_append_integer(text, (int64_t)(bits << unused) >> unused); break;
    case 'u': buffer_printf(text, "%" PRIu64, bits); break;
    default: buffer_printf(text, "%g", element->size == sizeof narrow ? narrow : wide);
  }
}

static void append_string(Buffer *text, const Shaped__V1__Tensor *tensor, size_t i) {
  size_t count = tensor->n_string_val;
  ProtobufCBinaryData string = {0};
  if (count) string = tensor->string_val[i < count ? i : count - 1];
  buffer_append_byte(text, '"');
  for (size_t k = 0; k < string.len && k < SHOWN_STRING_BYTES; k++) {
    uint8_t byte = string.data[k];
    buffer_printf(text, !byte || byte == '"' || byte == '\\' ? "\\x%02x" : "%c", byte);
  }
  buffer_append_text(text, string.len > SHOWN_STRING_BYTES ? "\"..." : "\"");
}

void append_tensor_value(Buffer *text, const char *prefix, const Shaped__V1__Tensor *tensor) {
  const Element *element = element_of(tensor->dtype);
  bool is_number = element && element->kind != 'c' && tensor->dtype != DT(HALF);
  if (!is_number && tensor->dtype != DT(STRING)) return;
  size_t rank = tensor->tensor_shape ? tensor->tensor_shape->n_dim : 0;
  double count = 1;
  for (size_t i = 0; i < rank; i++) count *= (double)tensor->tensor_shape->dim[i]->size;

  buffer_printf(text, "%s%s", prefix, rank ? "[" : "");
  for (size_t i = 0; (double)i < count && i < SHOWN_ELEMENTS; i++) {
    if (i) buffer_append_text(text, ", ");
    if (is_number)
      append_number(text, element, element_bits(tensor, element->size, i));
    else
      append_string(text, tensor, i);
  }
  buffer_append_text(text, count > SHOWN_ELEMENTS ? ", ...]" : rank ? "]" : "");
}
