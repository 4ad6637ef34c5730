#include "generated_values.h"

#include <math.h>

#include "../support/write_fixed.h"

enum { TENSOR_DTYPE = 1, TENSOR_SHAPE, TENSOR_FLOATS = 5, TENSOR_INTS = 7, TENSOR_STRINGS };
enum { TENSOR_INT64S = 10, TENSOR_BOOLS };
enum { SHAPE_DIM = 2, SHAPE_UNKNOWN_RANK };

#define CHOOSE_FROM(choices, array) (array)[choose(choices, COUNT_OF(array))]

unsigned choose(Choices *choices, unsigned bound) {
  unsigned value = 0;
  for (unsigned reach = 1; reach < bound && choices->bytes.size; reach <<= 8) {
    value = value << 8 | (unsigned char)choices->bytes.data[0];
    choices->bytes = span_after(choices->bytes, 1);
  }
  return value % bound;
}

int64_t choose_integer(Choices *choices) {
  static const int64_t usual[] = {1, 2, 0, -1, 3, 1, 4, 2};
  static const int64_t extreme[] = {-2,
                                    -3,
                                    5,
                                    6,
                                    8,
                                    12,
                                    64,
                                    254,
                                    255,
                                    256,
                                    257,
                                    65536,
                                    1 << 20,
                                    1 << 30,
                                    INT32_MAX,
                                    INT32_MIN,
                                    1LL << 31,
                                    1LL << 32,
                                    1LL << 40,
                                    3037000500,
                                    1LL << 62,
                                    INT64_MAX,
                                    INT64_MIN,
                                    INT64_MAX - 1,
                                    INT64_MIN + 1,
                                    INT64_MIN + (1LL << 32)};
  unsigned pick = choose(choices, 256);
  return pick < 256 - COUNT_OF(extreme) ? usual[pick % COUNT_OF(usual)] : extreme[255 - pick];
}

static uint32_t choose_float_bits(Choices *choices) {
  static const float values[] = {1, 0, 0.5F, -1, 2, 1e-30F, 3e9F, 1e30F, -1e30F, INFINITY, NAN};
  uint32_t bits;
  memcpy(&bits, &CHOOSE_FROM(choices, values), sizeof bits);
  return bits;
}

static Span choose_string(Choices *choices) {
  static const char *const values[] = {"",
                                       "a",
                                       "NHWC",
                                       "NCHW",
                                       "NDHWC",
                                       "VALID",
                                       "SAME",
                                       "1",
                                       "a b c",
                                       "-5",
                                       "ab,bc->ac",
                                       "...ii->i",
                                       "a...,...b",
                                       "BiasAdd",
                                       "UTF-8",
                                       "4 0,2",
                                       "\xFF",
                                       "3 4 -:1,2",
                                       "sum",
                                       "ROW_SPLITS",
                                       "VALUE_ROWIDS",
                                       "FIRST_DIM_SIZE"};
  return span_of(CHOOSE_FROM(choices, values));
}

DType choose_dtype(Choices *choices, const AttrDef *definition) {
  static const DType usual[] = {DT_INT32, DT_FLOAT, DT_INT64, DT_FLOAT, DT_BOOL, DT_STRING};
  unsigned pick = choose(choices, 256);
  DType dtype = pick < 192 ? usual[pick % COUNT_OF(usual)] : (DType)(1 + pick % (DT_COUNT - 1));
  uint32_t allowed = definition ? definition->allowed_types : 0;
  while (allowed && !dtype_in(dtype, allowed)) dtype = (DType)((dtype + 1) % DT_COUNT);
  return dtype;
}

/* Returns the element count, if it is small. */
static unsigned write_dims(Choices *choices, Buffer *out, unsigned rank, int64_t least) {
  unsigned count = 1;
  for (unsigned axis = 0; axis < rank; axis++) {
    int64_t size = choose_integer(choices);
    if (size < least) size = least < 0 ? -1 : 2;
    size_t dim = write_begin(out, SHAPE_DIM);
    write_integer(out, 1, size);
    write_end(out, dim);
    count = size > 16 || size < 0 || count > 16 ? 16 : count * (unsigned)size;
  }
  return count;
}

void write_chosen_shape(Choices *choices, Buffer *out, uint32_t number, bool is_partial) {
  static const unsigned ranks[] = {2, 1, 0, 4, 3, 2, 1, 4, 5, 6, 0, 1, 2, 3, 4, MAX_RANK};
  size_t start = write_begin(out, number);
  unsigned pick = choose(choices, 256), rank = ranks[pick % 16];
  if (rank == MAX_RANK && pick < 240) rank = 7;
  if (is_partial && pick / 16 < 2)
    write_integer(out, SHAPE_UNKNOWN_RANK, true);
  else
    write_dims(choices, out, rank, is_partial ? -1 : 0);
  write_end(out, start);
}

void write_chosen_tensor(Choices *choices, Buffer *out, uint32_t number, DType dtype) {
  static const unsigned ranks[] = {0, 1, 1, 0, 1, 2, 0, 1, 2, 3, 4};
  size_t start = write_begin(out, number);
  write_integer(out, TENSOR_DTYPE, dtype);
  size_t shape = write_begin(out, TENSOR_SHAPE);
  unsigned count = write_dims(choices, out, CHOOSE_FROM(choices, ranks), 0);
  write_end(out, shape);
  for (unsigned i = 0; i < count && i < 8; i++) {
    if (dtype == DT_FLOAT)
      write_fixed(out, FIXED32_FIELD(TENSOR_FLOATS), choose_float_bits(choices));
    if (dtype == DT_STRING) write_bytes(out, TENSOR_STRINGS, choose_string(choices));
    if (dtype == DT_BOOL) write_varint(out, TENSOR_BOOLS, choose(choices, 2));
    if (dtype == DT_INT64) write_varint(out, TENSOR_INT64S, (uint64_t)choose_integer(choices));
    if (dtype >= DT_INT32 && dtype <= DT_INT8)
      write_varint(out, TENSOR_INTS, (uint64_t)(int32_t)choose_integer(choices));
  }
  write_end(out, start);
}

static void write_item(Choices *choices, Buffer *out, const AttrDef *definition) {
  AttrKind kind = definition->kind;
  if (kind == KIND_STRING) {
    Spans allowed = attr_value_spans(choices->job, definition->allowed_strings, kind);
    write_bytes(out, kind,
                allowed.count ? allowed.items[choose(choices, (unsigned)allowed.count)]
                              : choose_string(choices));
  } else if (kind == KIND_INT) {
    int64_t value = choose_integer(choices);
    if (definition->has_minimum && !definition->is_list && value < definition->minimum)
      value = definition->minimum;
    write_varint(out, kind, (uint64_t)value);
  } else if (kind == KIND_FLOAT) {
    write_fixed(out, FIXED32_FIELD(kind), choose_float_bits(choices));
  } else if (kind == KIND_BOOL) {
    write_varint(out, kind, choose(choices, 2));
  } else if (kind == KIND_SHAPE) {
    write_chosen_shape(choices, out, kind, true);
  } else if (kind == KIND_TENSOR) {
    write_chosen_tensor(choices, out, kind, choose_dtype(choices, NULL));
  }
}

Span choose_attr(Choices *choices, const AttrDef *definition, unsigned length) {
  Buffer out = {.job = choices->job};
  if (!definition->is_list) {
    write_item(choices, &out, definition);
    return buffer_span(&out);
  }
  size_t start = write_begin(&out, ATTR_VALUE_LIST);
  for (unsigned i = 0; i < length; i++) write_item(choices, &out, definition);
  write_end(&out, start);
  return buffer_span(&out);
}
