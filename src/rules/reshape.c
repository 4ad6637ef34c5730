/* Ops that give the same elements another shape. */
#include "rules/arrays.h"
#include "rules/axes.h"
#include "rules/elements.h"

/* The sizes that a Reshape must match, less those that both sides share. Cancelling them before
 * they are multiplied out is quick, and keeps expressions as the graph wrote them. */
typedef struct {
  Dim have[MAX_RANK], want[MAX_RANK];
  int have_count, want_count;
  Dim shared_zero; /* The product of the shared sizes that may be 0. */
} Factors;

static void factor(Infer *c, Factors *f, Shape input, const Dim *target, int rank, int skipped) {
  f->have_count = input.rank;
  f->want_count = 0;
  f->shared_zero = 1;
  if (input.rank == RANK_UNKNOWN)
    f->have[0] = shape_element_count(c, input), f->have_count = 1;
  else
    dims_copy(f->have, input.dims, input.rank);
  for (int d = 0; d < rank; d++) {
    if (d == skipped) continue;
    int at = 0;
    while (at < f->have_count && f->have[at] != target[d]) at++;
    if (at == f->have_count) {
      f->want[f->want_count++] = target[d];
      continue;
    }
    f->have[at] = f->have[--f->have_count];
    if (!dim_is_positive(c, target[d])) f->shared_zero = dim_mul(c, f->shared_zero, target[d]);
  }
}

static Dim nonzero_product(Infer *c, const Dim *dims, int count) {
  Dim product = 1;
  for (int i = 0; i < count; i++) product = dim_mul(c, product, dim_max(c, dims[i], 1));
  return product;
}

static _Noreturn void refuse_target(Infer *c, Shape input, const Dim *target, int rank) {
  const char *sizes = "";
  for (int d = 0; d < rank; d++)
    sizes = job_format(c->job, "%s%s%s", sizes, d ? ", " : "", dim_text(c, target[d]));
  violate(c, "%s elements do not fill the shape [%s]", dim_text(c, shape_element_count(c, input)),
          sizes);
}

/* The size that -1 stands for at `wildcard`. If another size of the target is 0, the runtime leaves
 * the zeros out of both products. */
static Dim wildcard_size(Infer *c, Shape input, const Dim *target, int rank, int wildcard) {
  Factors f;
  factor(c, &f, input, target, rank, wildcard);
  Dim have = dims_product(c, f.have, f.have_count), want = dims_product(c, f.want, f.want_count);
  if (want == 1 && f.shared_zero == 1) return have;
  if (f.shared_zero == 1 && (dim_is_positive(c, want) || dim_is_positive(c, have))) {
    if (!assume(c, (Condition){CONDITION_AT_LEAST, want, 1}) ||
        !assume(c, (Condition){CONDITION_EQUAL, dim_mod(c, have, want), 0}))
      refuse_target(c, input, target, rank);
    return dim_floor_div(c, have, want);
  }
  if (want == 0 && !assume(c, (Condition){CONDITION_EQUAL, dim_mul(c, have, f.shared_zero), 0}))
    refuse_target(c, input, target, rank);

  Dim divisor = nonzero_product(c, f.want, f.want_count);
  Dim plain = dim_floor_div(c, have, divisor);
  Dim without_zeros = dim_floor_div(c, nonzero_product(c, f.have, f.have_count), divisor);
  if (plain == without_zeros) return plain;
  return dim_select(c, dim_less(c, dim_mul(c, want, f.shared_zero), 1), without_zeros, plain);
}

static void require_same_count(Infer *c, Shape input, const Dim *target, int rank) {
  if (input.rank == RANK_UNKNOWN) return;
  Factors f;
  factor(c, &f, input, target, rank, -1);
  Dim have = dims_product(c, f.have, f.have_count), want = dims_product(c, f.want, f.want_count);
  if (have == want) return;
  Condition same = {CONDITION_EQUAL, dim_mul(c, have, f.shared_zero),
                    dim_mul(c, want, f.shared_zero)};
  if (!assume(c, same)) refuse_target(c, input, target, rank);
}

/* Sets the sizes where the target has computed entries, any one of which may turn out to be -1. */
static void settle_doubtful(Infer *c, Shape input, const Dim *target, int rank, Dim *out) {
  Dim count = shape_element_count(c, input);
  for (int d = 0; d < rank; d++) {
    if (dim_is_natural(c, target[d])) continue;
    Dim others = 1;
    for (int e = 0; e < rank; e++)
      if (e != d) others = dim_mul(c, others, target[e]);
    if (dim_is_natural(c, others) && dim_is_positive(c, count)) {
      out[d] = wildcard_size(c, input, target, rank, d);
    } else if (rank > MAX_CHOICES) {
      out[d] = DIM_UNKNOWN;
    } else if (dim_is_positive(c, count)) {
      /* No entry is 0, and the quotient is negative if another entry is the -1. */
      out[d] = dim_max(c, target[d], dim_floor_div(c, count, others));
    } else if (dim_is_positive(c, others)) {
      out[d] = dim_floor_div(c, count, others);
    } else if (input.rank == RANK_UNKNOWN) {
      out[d] = DIM_UNKNOWN;
    } else {
      Dim sizes[MAX_CHOICES];
      for (int e = 0; e < rank; e++) sizes[e] = e == d ? 1 : target[e];
      Dim have =
          dim_select(c, dim_less(c, others, 1), nonzero_product(c, input.dims, input.rank), count);
      Dim missing = dim_floor_div(c, have, nonzero_product(c, sizes, rank));
      out[d] = dim_select(c, dim_less(c, target[d], 0), missing, target[d]);
    }
  }
}

static void reshape_to(Infer *c, Shape input, const Dim *target, int rank) {
  int wildcard = -1, doubtful = 0;
  for (int d = 0; d < rank; d++) {
    if (target[d] == -1) {
      require(c, wildcard < 0, "only one size may be -1, but those on axes %d and %d are", wildcard,
              d);
      wildcard = d;
    } else if (!dim_is_natural(c, target[d])) {
      doubtful++;
    }
  }
  for (int d = 0; d < rank && doubtful; d++)
    if (d != wildcard) require_at_least(c, target[d], wildcard < 0 ? -1 : 0, "a size of the shape");

  Dim *out = out_dims(c, 0, rank);
  dims_copy(out, target, rank);
  if (wildcard >= 0) {
    out[wildcard] = wildcard_size(c, input, target, rank, wildcard);
    /* The zeros of a shape of unknown rank cannot be left out of its product. */
    for (int d = 0; d < rank && input.rank == RANK_UNKNOWN; d++)
      if (d != wildcard && !dim_is_positive(c, target[d])) out[wildcard] = DIM_UNKNOWN;
  } else if (doubtful) {
    settle_doubtful(c, input, target, rank, out);
  } else {
    require_same_count(c, input, target, rank);
  }
}

void reshape(Infer *c) {
  Shape list = in_shape_of_rank(c, 1, 0, 1);
  if (in_tensor(c, 1)->is_shape_vector && !shape_is_constant(list)) {
    out_shape(c, 0, in_as_shape(c, 1));
    return;
  }
  if (list.rank == RANK_UNKNOWN) return;
  int rank = list.rank == 0 ? 1 : in_axis_count(c, 1);
  if (rank == RANK_UNKNOWN) return;
  reshape_to(c, in_shape(c, 0), in_elements(c, 1, rank), rank);
  out_same_elements(c, 0, 0);
}

static void expand_dims(Infer *c) {
  static const Dim one = 1;
  Dim axis = in_value(c, 1);
  Shape input = in_shape(c, 0);
  if (input.rank == RANK_UNKNOWN) return;
  axis = axis_wrap(c, axis, input.rank + 1);
  out_shape(c, 0, shape_splice(c, input, axis, 0, shape_of_dims(1, &one)));
  out_same_elements(c, 0, 0);
}

/* Marks each axis of size 1. False if some size may or may not be. */
static bool find_ones(Infer *c, Shape input, bool *dropped) {
  for (int d = 0; d < input.rank; d++) {
    dropped[d] = input.dims[d] == 1;
    if (dropped[d] || dim_known_different(c, input.dims[d], 1)) continue;
    warn(c, "Squeeze without axes also drops axis %d of %s when %s is 1, so the rank varies", d,
         shape_text(c, input), dim_text(c, input.dims[d]));
    return false;
  }
  return true;
}

static void squeeze(Infer *c) {
  Shape input = in_shape(c, 0);
  if (input.rank == RANK_UNKNOWN) return;
  Ints axes = attr_ints(c, ATTR_squeeze_dims);
  bool dropped[MAX_RANK] = {0};
  if (axes.count == 0 && !find_ones(c, input, dropped)) return;
  for (int i = 0; i < axes.count; i++) {
    int d = wrap_axis(c, axes.items[i], input.rank);
    require(c, assume(c, (Condition){CONDITION_EQUAL, input.dims[d], 1}),
            "axis %d cannot be squeezed: its size is %s, not 1", d, dim_text(c, input.dims[d]));
    dropped[d] = true;
  }
  Dim *dims = dims_new(c, input.rank);
  int rank = 0;
  for (int d = 0; d < input.rank; d++)
    if (!dropped[d]) dims[rank++] = input.dims[d];
  out_shape(c, 0, shape_of_dims(rank, dims));
  out_same_elements(c, 0, 0);
}

/* The last axis holds the narrow elements that make up one wide element. */
static void bitcast(Infer *c) {
  int from = dtype_size(in_dtype(c, 0)), to = dtype_size(out_tensor(c, 0)->dtype);
  if (from == 0 || to == 0) return;
  if (from == to) {
    out_like(c, 0, 0);
  } else if (from > to) {
    Dim *parts = dims_new(c, 1);
    parts[0] = from / to;
    out_shape(c, 0, shape_concat(c, in_shape(c, 0), shape_of_dims(1, parts)));
  } else {
    Shape input = in_shape_at_least(c, 0, 1);
    if (input.rank == RANK_UNKNOWN) return;
    require(c, assume(c, (Condition){CONDITION_EQUAL, input.dims[input.rank - 1], to / from}),
            "a %s takes %d elements of %s, but the last size is %s",
            dtype_name(out_tensor(c, 0)->dtype), to / from, dtype_name(in_dtype(c, 0)),
            dim_text(c, input.dims[input.rank - 1]));
    out_shape(c, 0, shape_slice(input, 0, input.rank - 1));
  }
}

static const Rule rules[] = {
    {OP_Reshape, .shape = reshape},
    {OP_ExpandDims, .shape = expand_dims},
    {OP_Squeeze, .shape = squeeze},
    {OP_Bitcast, .shape = bitcast},
};

const RuleFamily reshape_rules = {rules, COUNT_OF(rules)};
