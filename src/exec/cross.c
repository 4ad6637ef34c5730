/* Feature crosses: each row has every choice of one value from each input's row. */
#include "exec/sparse.h"
#include "exec/text.h"

typedef struct {
  const Array *values;
  const int64_t *splits;
  int64_t rows;
} Column;

static Column dense_column(Infer *c, int input) {
  const Array *x = operand_of_rank(c, input, 2);
  int64_t *splits = WORKSPACE(c, int64_t, x->dims[0] + 1);
  for (int64_t row = 0; row <= x->dims[0]; row++) splits[row] = row * x->dims[1];
  return (Column){x, splits, x->dims[0]};
}

/* The `i`-th of the sparse inputs that three arguments hold, from `argument`. */
static Column sparse_column(Infer *c, int argument, int i) {
  supported(c, i < in_ports(c, argument).count && i < in_ports(c, argument + 1).count);
  Sparse x = sparse_of(c, operand(c, in_ports(c, argument).first + i),
                       operand(c, in_ports(c, argument + 1).first + i),
                       operand(c, in_ports(c, argument + 2).first + i));
  require(c, x.rank == 2, "a sparse input must be a matrix");
  int64_t *splits = WORKSPACE(c, int64_t, size_add(x.dims[0], 1)), at = 0;
  for (int64_t row = 0; row < x.dims[0]; splits[++row] = at)
    while (at < x.count && sparse_index(x, at)[0] == row) at++;
  supported(c, at == x.count); /* The rows are in order. */
  return (Column){x.values, splits, x.dims[0]};
}

static Column ragged_column(Infer *c, int i) {
  supported(c, i < in_ports(c, 0).count && i < in_ports(c, 1).count);
  const Array *values = operand(c, i), *splits = operand(c, in_ports(c, 1).first + i);
  return (Column){values, splits->ints, checked_row_count(c, splits, values->count)};
}

static int64_t row_length(const Column *column, int64_t row) {
  return column->splits[row + 1] - column->splits[row];
}

/* The last input changes fastest. */
static void append_cross(Infer *c, Buffer *text, const Column *columns, int count, int64_t row,
                         int64_t choice, int64_t choices) {
  Span separator =
      rule_op(c) == OP_SparseCrossV2 ? operand_string(c, in_count(c) - 1) : SPAN("_X_");
  for (int k = 0; k < count; k++) {
    const Column *column = &columns[k];
    choices /= row_length(column, row);
    int64_t at = column->splits[row] + choice / choices % row_length(column, row);
    if (k) text_append(c, text, separator);
    if (column->values->dtype == DT_STRING)
      text_append(c, text, column->values->strings[at]);
    else
      buffer_append_integer(text, column->values->ints[at]);
  }
}

/* Returns the crosses, which are hollow if they are hashed. */
static Array *cross(Infer *c, const Column *columns, int count, int output, int64_t **splits) {
  supported(c, count > 0);
  int64_t rows = columns[0].rows, *ends = *splits = WORKSPACE(c, int64_t, rows + 1);
  bool has_text = out_tensor(c, output)->dtype == DT_STRING;
  for (int k = 0; k < count; k++) {
    require(c, columns[k].rows == rows, "batch sizes differ");
    has_text &= !array_is_hollow(columns[k].values);
  }
  compute_spend(c, size_mul(rows, count), 0);
  for (int64_t row = 0; row < rows; row++) {
    int64_t choices = 1;
    for (int k = 0; k < count; k++) choices = size_mul(choices, row_length(&columns[k], row));
    ends[row + 1] = size_add(ends[row], choices);
  }
  if (!has_text)
    return result_for(c, output, &(Array){.dtype = out_tensor(c, output)->dtype}, 1, &ends[rows]);

  Array *y = result_vector(c, output, ends[rows]);
  Buffer text = {.job = c->job};
  for (int64_t row = 0; row < rows; row++) {
    for (int64_t i = ends[row]; i < ends[row + 1]; i++) {
      append_cross(c, &text, columns, count, row, i - ends[row], ends[row + 1] - ends[row]);
      y->strings[i] = text_take(c, &text);
    }
  }
  return y;
}

static void cross_sparse(Infer *c) {
  int sparse = in_ports(c, 0).count, count = sparse + in_ports(c, 3).count;
  Column *columns = WORKSPACE(c, Column, count);
  for (int k = 0; k < count; k++)
    columns[k] =
        k < sparse ? sparse_column(c, 0, k) : dense_column(c, in_ports(c, 3).first + k - sparse);
  int64_t *splits;
  const Array *values = cross(c, columns, count, 1, &splits);
  result_sparse(c, sparse_of_rows(c, values, splits, columns[0].rows));
}

static void cross_ragged(Infer *c) {
  Span order = attr_string(c, ATTR_input_order);
  supported(c, order.size <= (size_t)in_count(c));
  Column *columns = WORKSPACE(c, Column, (int64_t)order.size);
  int ragged = 0, sparse = 0, dense = in_ports(c, 5).first;
  for (size_t k = 0; k < order.size; k++) {
    supported(c, order.data[k] == 'R' || order.data[k] == 'S' || dense < in_count(c));
    columns[k] = order.data[k] == 'R'   ? ragged_column(c, ragged++)
                 : order.data[k] == 'S' ? sparse_column(c, 2, sparse++)
                                        : dense_column(c, dense++);
  }
  int64_t *splits;
  cross(c, columns, (int)order.size, 0, &splits);
  result_ints(c, 1, splits, (size_t)columns[0].rows + 1);
}

static const Kernel kernels[] = {
    {OP_SparseCross, .run = cross_sparse, .carried = ARG(1) | ARG(3)},
    {OP_SparseCrossV2, .run = cross_sparse, .carried = ARG(1) | ARG(3)},
    {OP_SparseCrossHashed, .run = cross_sparse, .carried = ARG(1) | ARG(3)},
    {OP_RaggedCross, .run = cross_ragged, .carried = ARG(0) | ARG(3) | ARG(5)},
};

const KernelFamily cross_kernels = {kernels, COUNT_OF(kernels)};
