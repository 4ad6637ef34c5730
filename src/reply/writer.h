/* What the parts of a reply's writer share. */
#ifndef SHAPED_REPLY_WRITER_H
#define SHAPED_REPLY_WRITER_H

#include "infer/inference.h"
#include "wire/writer.h"

typedef struct {
  Dim size;
  const Tensor *first_shown_by; /* With `axis`; NULL if no node's output has this size. */
  int axis;
} SizeEntry;

/* The bytes of a TensorProperties that was written lately. A node's inputs mostly repeat those. */
typedef struct {
  char bytes[64];
  const void *dims, *handle;
  uint32_t rank_and_dtype; /* 0 while the entry is empty. */
  uint8_t size;
  bool was_output; /* Only an output notes where its symbols can be read. */
} RecentProperties;

enum { NODE_INPUTS = 4, NODE_OUTPUTS }; /* Of NodeProperties. */

typedef struct {
  Infer *c;
  const Options *options;
  Buffer *out;
  VECTOR(Scope *) scopes;
  size_t node_count; /* Of those scopes. */
  VECTOR(SizeEntry) sizes;
  VECTOR(uint32_t) entry_of_expression; /* An index into `sizes`, plus 1. */
  RecentProperties *recent;
  int recent_bits;
} ReplyWriter;

/* The index in `sizes` of an expression, which is added on first use. */
uint32_t size_entry_slow(ReplyWriter *writer, Dim size);

static inline uint32_t size_entry(ReplyWriter *writer, Dim size) {
  uint32_t index = expr_index(size);
  if (index < writer->entry_of_expression.count && writer->entry_of_expression.items[index])
    return writer->entry_of_expression.items[index] - 1;
  return size_entry_slow(writer, size);
}

/* A SymbolNamer that gives each symbol it names an entry. */
Span name_and_list_symbol(void *context, Dim symbol);

/* Comes last, when everything that has a size has been written. */
void write_sizes(ReplyWriter *writer);

void properties_begin(ReplyWriter *writer, size_t node_count);
void write_new_properties(ReplyWriter *writer, uint32_t number, const Tensor *tensor,
                          RecentProperties *recent);

static inline const void *dims_key(const Tensor *tensor) {
  return tensor->shape.rank > 0 ? tensor->shape.dims : NULL;
}

static inline uint32_t rank_and_dtype(const Tensor *tensor) {
  return (uint32_t)(tensor->shape.rank - RANK_UNKNOWN + 1) << 8 | tensor->dtype;
}

/* A TensorProperties. The tensor is resolved. */
static ALWAYS_INLINE void write_properties(ReplyWriter *writer, uint32_t number,
                                           const Tensor *tensor) {
  const void *dims = dims_key(tensor);
  uint64_t key = ((uintptr_t)dims ^ (uintptr_t)tensor->handle) + tensor->dtype;
  RecentProperties *recent = &writer->recent[hash_to_bits(key, writer->recent_bits)];
  if (recent->dims != dims || recent->handle != tensor->handle ||
      recent->rank_and_dtype != rank_and_dtype(tensor) ||
      (number == NODE_OUTPUTS && !recent->was_output)) {
    write_new_properties(writer, number, tensor, recent);
    return;
  }
  char *at = buffer_reserve(writer->out, sizeof recent->bytes);
  writer->out->size += recent->size;
  memcpy(at, recent->bytes, sizeof recent->bytes);
  at[0] = (char)BYTES_FIELD(number);
}

/* The text "node:port". */
void write_tensor_name(Buffer *out, uint32_t number, const Tensor *tensor);

#endif
