/* Ops that write into a tensor at listed indices, and that deal out rows and collect them again. */
#include "rules/arrays.h"
#include "rules/axes.h"
#include "rules/elements.h"

/* With more parts than this, their sum is too long to be worth stating. */
enum { MAX_SUMMED_PARTS = 16 };

/* A vector of indices lists single numbers. The kernels match the sizes that count the updates one
 * by one, and those of one update too. */
void check_scatter_nd(Infer *c, Shape target, Shape indices, Shape updates) {
  require(c, target.rank != 0 && indices.rank != 0,
          "neither the target nor indices may be a scalar");
  if (indices.rank == RANK_UNKNOWN) return;
  int outer = indices.rank > 1 ? indices.rank - 1 : 1;
  Dim depth = indices.rank > 1 ? indices.dims[outer] : 1;
  if (target.rank != RANK_UNKNOWN) require_at_most(c, depth, target.rank, "the length of an index");
  if (target.rank != RANK_UNKNOWN && updates.rank != RANK_UNKNOWN) {
    require(c, assume(c, (Condition){CONDITION_EQUAL, depth, target.rank - updates.rank + outer}),
            "updates must have the axes of indices but the last, then the target's that are not "
            "indexed");
    depth = target.rank - updates.rank + outer;
  }
  Shape batch = shape_slice(indices, 0, outer);
  if (target.rank != RANK_UNKNOWN && depth >= 0) {
    shape_unify(c, shape_concat(c, batch, shape_slice(target, (int)depth, target.rank)), updates);
  } else if (updates.rank != RANK_UNKNOWN) {
    require(c, updates.rank >= outer, "updates must have rank %d or more", outer);
    shape_unify(c, batch, shape_slice(updates, 0, outer));
  }
}

/* Only the ops that update in place read a vector of indices as single numbers. */
static Shape in_indices(Infer *c, int input) {
  Shape indices = in_shape_at_least(c, input, 1);
  if (indices.rank == 1 && rule_op(c) != OP_ScatterNdNonAliasingAdd)
    require(c, !dim_is_positive(c, indices.dims[0]), "indices must have rank 2 or more");
  return indices;
}

static void scatter_nd(Infer *c) {
  in_dims(c, 2, 1);
  Shape shape = in_as_shape(c, 2);
  check_scatter_nd(c, shape, in_indices(c, 0), in_shape_at_least(c, 1, 1));
  out_shape(c, 0, shape);
}

/* Changes some entries of a list of sizes. */
static void scatter_vector_elements(Infer *c) {
  Elements old = in_followed(c, 0), updates = in_followed(c, 2), indices = in_followed(c, 1);
  if (!old.dims || !updates.dims || !indices.dims || indices.count != updates.count) return;
  Dim values[MAX_VALUES];
  bool written[MAX_VALUES] = {0};
  dims_copy(values, old.dims, old.count);
  for (int i = 0; i < indices.count; i++) {
    Dim at = indices.dims[i];
    if (at < 0 || at >= old.count || (written[at] && !c->rule->fold)) return;
    written[at] = true;
    values[at] = c->rule->fold
                     ? dim_wrap(c, in_dtype(c, 0), c->rule->fold(c, values[at], updates.dims[i]))
                     : updates.dims[i];
  }
  out_followed(c, 0, (Elements){values, old.count, 1});
}

static void tensor_scatter(Infer *c) {
  Shape target = in_shape_at_least(c, 0, 1);
  check_scatter_nd(c, target, in_indices(c, 1), in_shape(c, 2));
  out_like(c, 0, 0);
  if (target.rank == 1 && dtype_is_integral(in_dtype(c, 0)) && in_dtype(c, 0) != DT_BOOL)
    scatter_vector_elements(c);
}

static void inplace(Infer *c) {
  Dim count = in_dims(c, 1, 1)[0];
  int rank = in_rank(c, 0) == RANK_UNKNOWN ? in_rank(c, 2) : in_rank(c, 0);
  /* The kernel lets scalars through. */
  if (rank != RANK_UNKNOWN)
    shape_unify(c, shape_with_size(c, shape_of_dims(rank, in_dims(c, 0, rank)), 0, count),
                in_shape(c, 2));
  out_like(c, 0, 0);
}

/* The parts share out the rows, so the last has what the others leave. */
static void dynamic_partition(Infer *c) {
  Shape row = in_shape_after(c, 0, in_shape(c, 1));
  if (row.rank == RANK_UNKNOWN) return;
  Dim rows = in_element_count(c, 1), rest = rows;
  for (int i = 0; i < out_count(c); i++) {
    bool is_summed = out_count(c) <= MAX_SUMMED_PARTS;
    Dim length = is_summed && i + 1 == out_count(c) ? rest : dim_fresh(c, 0, rows);
    if (is_summed) rest = dim_sub(c, rest, length);
    out_shape(c, i, shape_splice(c, row, 0, 0, shape_of_dims(1, &length)));
  }
}

static bool is_constant_scalar(const Tensor *tensor, Dim value) {
  return tensor->value_count == 1 && dtype_is_integral(tensor->dtype) && tensor->values[0] == value;
}

/* The length of `indices`, if it is 0, 1, 2 and so on. */
static Dim counted_length(Infer *c, const Tensor *indices) {
  const Step *range = producer_of(indices, OP_Range);
  if (!range || !is_constant_scalar(range->inputs[0], 0) ||
      !is_constant_scalar(range->inputs[2], 1))
    return DIM_UNKNOWN;
  return shape_element_count(c, indices->shape);
}

/* If the indices are all the parts of a partitioned range, the stitch undoes the partition. */
static Dim unpartitioned_length(Infer *c, int count) {
  const Step *partition = producer_of(in_tensor(c, 0), OP_DynamicPartition);
  if (!partition || partition->node->output_count != count) return DIM_UNKNOWN;
  for (int i = 0; i < count; i++)
    if (tensor_original(in_tensor(c, i)) != &partition->outputs[i] || partition->outputs[i].is_fed)
      return DIM_UNKNOWN;
  return counted_length(c, partition->inputs[0]);
}

/* One more than the largest index. */
static Dim stitched_length(Infer *c, int count) {
  Dim length = unpartitioned_length(c, count);
  if (length != DIM_UNKNOWN) return length;
  length = 0;
  for (int i = 0; i < count && length != DIM_UNKNOWN; i++) {
    Elements indices = in_followed(c, i);
    if (!indices.dims) length = dim_max(c, length, counted_length(c, in_tensor(c, i)));
    for (int k = 0; k < indices.count; k++) {
      require_at_least(c, indices.dims[k], 0, "an index");
      length = dim_max(c, length, dim_add(c, indices.dims[k], 1));
    }
  }
  return length;
}

/* A later index overwrites an earlier one, unless the op is parallel. */
static void stitch_elements(Infer *c, int count, int length) {
  int total = out_followed_count(c, 0);
  if (total == 0) return;
  Dim *values = dims_new(c, total);
  int row = total / length;
  for (int i = 0; i < count; i++) {
    Elements indices = in_followed(c, i), data = in_followed(c, count + i);
    if (!indices.dims || !data.dims || data.count != indices.count * row) return;
    for (int k = 0; k < indices.count; k++) {
      if (indices.dims[k] < 0 || indices.dims[k] >= length) return;
      Dim *slots = values + indices.dims[k] * row;
      if (*slots != DIM_UNKNOWN && rule_op(c) == OP_ParallelDynamicStitch) return;
      dims_copy(slots, data.dims + k * row, row);
    }
  }
  out_followed(c, 0, (Elements){values, total, 1});
}

/* With the shape of a row, the rank of either the indices or their data gives the other. */
static void require_rows(Infer *c, int indices, int data, Shape row) {
  Shape shape = in_shape_at_least(c, data, row.rank);
  if (shape.rank != RANK_UNKNOWN) in_dims(c, indices, shape.rank - row.rank);
  shape_unify(c, shape, shape_concat(c, in_shape(c, indices), row));
}

static void dynamic_stitch(Infer *c) {
  int count = in_count(c) / 2;
  Shape row = UNKNOWN_SHAPE;
  for (int i = 0; i < count; i++)
    row = shape_unify(c, row, in_shape_after(c, count + i, in_shape(c, i)));
  if (row.rank == RANK_UNKNOWN) return;
  for (int i = 0; i < count; i++)
    if (in_rank(c, count + i) == RANK_UNKNOWN || in_rank(c, i) == RANK_UNKNOWN)
      require_rows(c, i, count + i, row);
  Dim length = stitched_length(c, count);
  out_shape(c, 0, shape_splice(c, row, 0, 0, shape_of_dims(1, &length)));
  if (dtype_is_integral(in_dtype(c, count)) && length > 0 && length <= MAX_VALUES)
    stitch_elements(c, count, (int)length);
}

static const Rule rules[] = {
    {OP_ScatterNd, .shape = scatter_nd},
    {OP_TensorScatterUpdate, .shape = tensor_scatter},
    {OP_TensorScatterAdd, .shape = tensor_scatter, .fold = dim_add},
    {OP_TensorScatterSub, .shape = tensor_scatter, .fold = dim_sub},
    {OP_TensorScatterMax, .shape = tensor_scatter, .fold = dim_max},
    {OP_TensorScatterMin, .shape = tensor_scatter, .fold = dim_min},
    {OP_ScatterNdNonAliasingAdd, .shape = tensor_scatter, .fold = dim_add},
    {OP_InplaceAdd, .shape = inplace},
    {OP_InplaceSub, .shape = inplace},
    {OP_InplaceUpdate, .shape = inplace},
    {OP_DynamicPartition, .shape = dynamic_partition},
    {OP_DynamicStitch, .shape = dynamic_stitch},
    {OP_ParallelDynamicStitch, .shape = dynamic_stitch},
};

const RuleFamily scatter_rules = {rules, COUNT_OF(rules)};
