/* TensorProperties. They are most of a reply, so the common case is stored without checks. */
#include "infer/feeds.h"
#include "infer/state/handle.h"
#include "infer/tensor.h"
#include "reply/writer.h"

enum { OUTPUTS = 5 }; /* Of NodeProperties. */
enum { DTYPE = 1, SHAPE, VALUE, HANDLE_DATA, HANDLE_LENGTH, SYMBOLIC_VALUE };
enum { MAX_DIM_BYTES = 3 + MAX_VARINT_SIZE, MAX_SHORT_RANK = 9, MAX_VALUE_BYTES = 1 << 16 };

/* `shown_by` is noted as a place where a symbol can be read, unless it is NULL. */
static int64_t wire_size(ReplyWriter *writer, Dim size, const Tensor *shown_by, int axis) {
  if (dim_is_constant(size)) return size < 0 ? -1 : size;
  if (size == DIM_UNKNOWN || writer->options->plain_unknowns) return -1;
  uint32_t index = size_entry(writer, size);
  SizeEntry *entry = &writer->sizes.items[index];
  if (!entry->first_shown_by) *entry = (SizeEntry){size, shown_by, axis};
  return -2 - (int64_t)index;
}

/* Stores the fields of a TensorShape. */
static inline char *store_shape(ReplyWriter *writer, char *at, Shape shape,
                                const Tensor *shown_by) {
  if (shape.rank == RANK_UNKNOWN) {
    *at++ = VARINT_FIELD(3);
    *at++ = 1;
  }
  for (int axis = 0; axis < shape.rank; axis++) {
    char *end = store_varint(at + 3, (uint64_t)wire_size(writer, shape.dims[axis], shown_by, axis));
    at[0] = BYTES_FIELD(2);
    at[1] = (char)(end - at - 2);
    at[2] = VARINT_FIELD(1);
    at = end;
  }
  return at;
}

static void write_shape(ReplyWriter *writer, uint32_t number, Shape shape, const Tensor *shown_by) {
  Buffer *out = writer->out;
  size_t start = write_begin(out, number);
  char *at = buffer_reserve(out, (size_t)(shape.rank + 2) * MAX_DIM_BYTES);
  out->size += (size_t)(store_shape(writer, at, shape, shown_by) - at);
  write_end(out, start);
}

static void write_handle(ReplyWriter *writer, const Handle *handle) {
  Infer *c = writer->c;
  HandleView view = handle_view(c, handle);
  for (int i = 0; i < view.part_count; i++) {
    size_t start = write_begin(writer->out, HANDLE_DATA);
    write_integer(writer->out, DTYPE, view.parts[i].dtype);
    write_shape(writer, SHAPE, shape_resolve(c, view.parts[i].shape), NULL);
    write_end(writer->out, start);
  }
  if (view.has_length)
    write_shape(writer, HANDLE_LENGTH, shape_resolve(c, shape_of_dims(1, &view.length)), NULL);
}

static void write_integers(ReplyWriter *writer, const Tensor *tensor) {
  Buffer *out = writer->out;
  size_t start = write_begin(out, VALUE);
  write_integer(out, 1, dtype_base(tensor->dtype));
  write_shape(writer, 2, tensor->shape, NULL);
  size_t content = write_begin(out, 4);
  for (int i = 0; i < tensor->value_count; i++)
    for (int byte = 0; byte < dtype_size(tensor->dtype); byte++)
      buffer_append_byte(out, (char)((uint64_t)tensor->values[i] >> (8 * byte)));
  write_end(out, content);
  write_end(out, start);
}

/* A client could not parse a reply whose axis names were not UTF-8. */
static bool axis_names_are_text(Span tensor_proto) {
  Span shape = wire_find_bytes(tensor_proto, 2);
  Reader reader = reader_of(shape);
  for (Field field; reader_next(&reader, &field);) {
    Span name = wire_find_bytes(field.bytes, 2);
    if (span_utf8_prefix(name) != name.size) return false;
  }
  return true;
}

static void write_value(ReplyWriter *writer, const Tensor *tensor) {
  Infer *c = writer->c;
  Constant constant;
  if (tensor->values && dtype_is_integral(tensor->dtype)) {
    bool is_constant = dims_are_constant(tensor->values, tensor->value_count);
    if (is_constant) write_integers(writer, tensor);
    for (int i = 0; !is_constant && i < tensor->value_count; i++) {
      size_t start = write_begin(writer->out, SYMBOLIC_VALUE);
      expr_print(c->algebra, tensor->values[i], name_and_list_symbol, writer, writer->out);
      write_end(writer->out, start);
    }
  } else if (tensor_constant(c, tensor_original(tensor), &constant) &&
             constant.bytes.size <= MAX_VALUE_BYTES && axis_names_are_text(constant.bytes)) {
    write_bytes(writer->out, VALUE, constant.bytes);
  }
}

static void encode_properties(ReplyWriter *writer, uint32_t number, const Tensor *tensor) {
  Buffer *out = writer->out;
  const Tensor *shown_by = number == OUTPUTS ? tensor : NULL;
  if (tensor->shape.rank <= MAX_SHORT_RANK && !tensor->handle && !writer->options->include_values &&
      tensor->dtype < 0x80) {
    /* Every length fits one byte. */
    char *at = buffer_reserve(out, 6 + MAX_SHORT_RANK * MAX_DIM_BYTES);
    char *end = store_shape(writer, at + 6, tensor->shape, shown_by);
    const char head[] = {(char)BYTES_FIELD(number), (char)(end - at - 2), VARINT_FIELD(DTYPE),
                         (char)tensor->dtype,       BYTES_FIELD(SHAPE),   (char)(end - at - 6)};
    memcpy(at, head, sizeof head);
    out->size += (size_t)(end - at);
    return;
  }
  size_t start = write_begin(out, number);
  write_integer(out, DTYPE, tensor->dtype);
  write_shape(writer, SHAPE, tensor->shape, shown_by);
  if (writer->options->include_values) write_value(writer, tensor);
  if (tensor->handle) write_handle(writer, tensor->handle);
  write_end(out, start);
}

void write_properties(ReplyWriter *writer, uint32_t number, Tensor *tensor) {
  Buffer *out = writer->out;
  if (writer->options->include_values) {
    encode_properties(writer, number, tensor);
    return;
  }
  int rank = tensor->shape.rank;
  const void *dims = rank > 0 ? tensor->shape.dims : NULL;
  uint64_t key = ((uintptr_t)dims ^ (uintptr_t)tensor->handle) + tensor->dtype;
  RecentProperties *recent =
      &writer->recent[(key * UINT64_C(0x9E3779B97F4A7C15) >> 32) % RECENT_PROPERTIES];
  char *at = buffer_reserve(out, sizeof recent->bytes);
  if (recent->size && recent->dims == dims && recent->handle == tensor->handle &&
      recent->rank == rank && recent->dtype == tensor->dtype) {
    memcpy(at, recent->bytes, sizeof recent->bytes);
    at[0] = (char)BYTES_FIELD(number);
    out->size += recent->size;
    return;
  }

  size_t start = out->size;
  encode_properties(writer, number, tensor);
  /* Only an output notes where its symbols can be read, so only an output may stand for others. */
  if (number != OUTPUTS || out->size - start > sizeof recent->bytes) return;
  recent->dims = dims;
  recent->handle = tensor->handle;
  recent->rank = rank;
  recent->dtype = tensor->dtype;
  recent->size = (uint8_t)(out->size - start);
  memcpy(recent->bytes, out->data + start, sizeof recent->bytes);
}
