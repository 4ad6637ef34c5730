/* Ops that enlarge a tensor, by repeating it or by padding it. */
#include "infer/diagnostics.h"
#include "rules/arrays.h"
#include "rules/axes.h"
#include "rules/elements.h"

static void tile(Infer *c) {
  int rank = in_rank_or_length(c, 0, 1);
  if (rank == RANK_UNKNOWN) return;
  const Dim *multiples = in_entry_per_axis(c, 1, rank), *dims = in_dims(c, 0, rank);
  Dim *out = out_dims(c, 0, rank);
  for (int d = 0; d < rank; d++) {
    require_at_least(c, multiples[d], 0, "a multiple");
    out[d] = dim_mul(c, dims[d], multiples[d]);
  }
  warn_if_emptied(c, 0);
  if (in_may_have_elements(c, 0)) out_walked(c, 0, 0, walks_over(c, shape_of_dims(rank, out)));
}

static void tile_grad(Infer *c) {
  int rank = in_rank_or_length(c, 0, 1);
  if (rank == RANK_UNKNOWN) return;
  const Dim *multiples = in_entry_per_axis(c, 1, rank), *dims = in_dims(c, 0, rank);
  Dim *out = out_dims(c, 0, rank);
  for (int d = 0; d < rank; d++)
    out[d] = dim_divide_exactly(c, dims[d], multiples[d], "a tiled size");
}

void require_stretches(Infer *c, Dim size, Dim target) {
  if (size == target || size == 1) return;
  bool is_decided = target == 1 || dim_known_different(c, size, 1);
  Condition stretches = {is_decided ? CONDITION_EQUAL : CONDITION_BROADCASTS, size, target};
  if (!assume(c, stretches))
    violate_sizes(c, size, target, "a size of %s cannot be broadcast to %s", dim_text(c, size),
                  dim_text(c, target));
}

static void broadcast_to(Infer *c) {
  in_dims(c, 1, 1);
  Shape target = in_as_shape(c, 1);
  out_shape(c, 0, target);
  if (target.rank == RANK_UNKNOWN) return;
  Shape input = in_shape_of_rank(c, 0, 0, target.rank);

  for (int back = 1; back <= input.rank; back++)
    require_stretches(c, input.dims[input.rank - back], target.dims[target.rank - back]);
  if (in_may_have_elements(c, 0) && out_followed_count(c, 0))
    out_followed(c, 0, in_followed_as(c, 0, target));
}

/* Gives a pair of widths for each axis of input 0, or NULL if its rank is not known. */
static const Dim *in_paddings(Infer *c, int *rank) {
  const Dim *table = in_dims(c, 1, 2);
  require_size(c, table[1], 2, "the number of paddings for an axis");
  *rank = in_rank(c, 0);
  if (*rank == RANK_UNKNOWN) {
    if (table[0] < 0 || table[0] > MAX_RANK) {
      out_rank_like(c, 0, 0, 0);
      return NULL;
    }
    *rank = (int)table[0];
  }
  require_size(c, table[0], *rank, "the number of padded axes");
  const Dim *widths = in_elements(c, 1, 2 * *rank);
  for (int i = 0; i < 2 * *rank; i++) require_at_least(c, widths[i], 0, "a padding");
  return *rank ? widths : dims_new(c, 1);
}

static void pad_vector_elements(Infer *c, Dim before) {
  int count = out_followed_count(c, 0);
  if (count == 0 || !dim_is_constant(before)) return;
  Elements inner = in_followed(c, 0);
  if (!inner.dims) return;
  Dim padded[MAX_VALUES], filler = rule_op(c) == OP_PadV2 ? in_value(c, 2) : 0;
  for (int i = 0; i < count; i++)
    padded[i] = i >= before && i - before < inner.count ? inner.dims[i - before] : filler;
  out_followed(c, 0, (Elements){padded, count, 1});
}

static void pad(Infer *c) {
  int rank;
  const Dim *widths = in_paddings(c, &rank);
  if (!widths) return;
  const Dim *dims = in_dims(c, 0, rank);
  Dim *out = out_dims(c, 0, rank);
  for (int d = 0; d < rank; d++)
    out[d] = dim_add(c, dims[d], dim_add(c, widths[2 * d], widths[2 * d + 1]));
  if (rank == 1 && rule_op(c) != OP_MirrorPad && dtype_is_integral(in_dtype(c, 0)))
    pad_vector_elements(c, widths[0]);
}

static void pad_v2(Infer *c) {
  in_dims(c, 2, 0);
  pad(c);
}

/* A mirror shows no more than there is; REFLECT leaves out the edge as well. */
static void require_mirrored(Infer *c, const Dim *widths, const Dim *dims, int rank) {
  int edge = attr_is(c, ATTR_mode, "REFLECT");
  for (int i = 0; i < 2 * rank; i++)
    require_at_least(c, dims[i / 2], dim_add(c, widths[i], edge), "the size of a mirrored axis");
}

static void mirror_pad(Infer *c) {
  int rank;
  const Dim *widths = in_paddings(c, &rank);
  if (widths) require_mirrored(c, widths, in_dims(c, 0, rank), rank);
  pad(c);
}

static void mirror_pad_grad(Infer *c) {
  int rank;
  const Dim *widths = in_paddings(c, &rank);
  if (!widths) return;
  const Dim *dims = in_dims(c, 0, rank);
  Dim *out = out_dims(c, 0, rank);
  for (int d = 0; d < rank; d++)
    out[d] = dim_sub(c, dims[d], dim_add(c, widths[2 * d], widths[2 * d + 1]));
  require_mirrored(c, widths, out, rank);
}

static const Rule rules[] = {
    {OP_Tile, .shape = tile},
    {OP_TileGrad, .shape = tile_grad},
    {OP_BroadcastTo, .shape = broadcast_to},
    {OP_Pad, .shape = pad},
    {OP_PadV2, .shape = pad_v2},
    {OP_MirrorPad, .shape = mirror_pad},
    {OP_MirrorPadGrad, .shape = mirror_pad_grad},
};

const RuleFamily tile_rules = {rules, COUNT_OF(rules)};
