/* Ops that move tensors between devices, or split them into shards and join them again. */
#include "rules/dimension_numbers.h"
#include "rules/external.h"

/* Gives output 0 this shape, for the caller to change; NULL if its rank is unknown. */
static Dim *out_editable(Infer *c, Shape shape) {
  if (shape.rank == RANK_UNKNOWN) return NULL;
  Dim *out = out_dims(c, 0, shape.rank);
  dims_copy(out, shape.dims, shape.rank);
  return out;
}

static void repeat_first_output(Infer *c) {
  for (int output = 1; output < out_count(c); output++)
    out_shape(c, output, out_tensor(c, 0)->shape);
}

static Shape common_shape(Infer *c, int first) {
  Shape shape = UNKNOWN_SHAPE;
  for (int input = first; input < in_count(c); input++)
    shape = shape_unify(c, shape, in_shape(c, input));
  return shape;
}

static void all_to_all(Infer *c) {
  Shape input = in_shape(c, 0);
  Dim count = dim_of(attr_int(c, ATTR_split_count)), *out = out_editable(c, input);
  dim_unify_as(c, in_dims(c, 1, 2)[1], count, "the size of a group and split_count");
  if (!out) return;
  Dim *split = &out[wrap_axis(c, attr_int(c, ATTR_split_dimension), input.rank)];
  *split = dim_divide_exactly(c, *split, count, "the split size");
  Dim *joined = &out[wrap_axis(c, attr_int(c, ATTR_concat_dimension), input.rank)];
  *joined = dim_mul(c, *joined, count);
}

static void reduce_scatter(Infer *c) {
  Shape input = in_shape(c, 0);
  Dim group_size = in_dims(c, 1, 2)[1];
  int axis;
  if (input.rank == RANK_UNKNOWN) return;
  if (in_axis(c, 2, input.rank, &axis))
    out_editable(c, input)[axis] =
        dim_divide_exactly(c, input.dims[axis], group_size, "the scattered size");
  else
    out_dims(c, 0, input.rank);
}

/* Shards. `parts` has an item for each axis, or none where the tensor is replicated. */

static Shape sharded_shape(Infer *c, Shape shape, Ints parts, Ints paddings) {
  require(c, paddings.count == 0 || paddings.count == parts.count, "paddings must have %d items",
          parts.count);
  require(c, parts.count <= MAX_RANK, "an attr lists more than %d axes", MAX_RANK);
  for (int axis = 0; axis < parts.count; axis++)
    require(c, parts.items[axis] >= 1 && (!paddings.count || paddings.items[axis] >= 0),
            "each axis needs at least one part, and padding that is not negative");
  return parts.count ? shape_of_dims(parts.count, shape_dims(c, shape, parts.count)) : shape;
}

static void split_shards(Infer *c, Shape whole, Ints parts) {
  Ints paddings = attr_ints(c, ATTR_paddings);
  whole = sharded_shape(c, whole, parts, paddings);
  out_shape(c, 0, whole);
  Dim *out = parts.count ? out_editable(c, whole) : NULL;
  for (int axis = 0; axis < parts.count; axis++) {
    Dim padded = dim_add(c, out[axis], paddings.count ? paddings.items[axis] : 0);
    out[axis] = dim_divide_exactly(c, padded, parts.items[axis], "a sharded size");
  }
  repeat_first_output(c);
}

static void join_shards(Infer *c, Ints parts) {
  Ints paddings = attr_ints(c, ATTR_paddings);
  Shape shard = sharded_shape(c, common_shape(c, 0), parts, paddings);
  out_shape(c, 0, shard);
  Dim *out = parts.count ? out_editable(c, shard) : NULL;
  for (int axis = 0; axis < parts.count; axis++)
    out[axis] = dim_sub(c, dim_mul(c, out[axis], parts.items[axis]),
                        paddings.count ? paddings.items[axis] : 0);
}

static void split_nd(Infer *c) { split_shards(c, in_shape(c, 0), attr_ints(c, ATTR_num_splits)); }
static void concat_nd(Infer *c) { join_shards(c, attr_ints(c, ATTR_num_concats)); }

/* What a partitioned TPU op's attrs say of `count` shards. A handle is never split. */
static bool read_partitions(Infer *c, int count, Ints *parts) {
  *parts = in_dtype(c, 0) == DT_RESOURCE ? (Ints){0} : attr_ints(c, ATTR_partition_dims);
  int64_t axis = attr_int(c, ATTR_partition_dim);
  if (!attr_exists(c, ATTR_partition_dim) || axis == -1 || in_dtype(c, 0) == DT_RESOURCE)
    return true;
  int rank = in_common_rank(c, 0, in_count(c));
  if (rank == RANK_UNKNOWN) return false;
  int64_t *items = SCRATCH(c, int64_t, rank);
  for (int i = 0; i < rank; i++) items[i] = 1;
  items[wrap_axis(c, axis, rank)] = count;
  *parts = (Ints){items, rank};
  return true;
}

static void partitioned_input(Infer *c) {
  Ints parts;
  if (read_partitions(c, in_count(c), &parts)) join_shards(c, parts);
}

static void partitioned_output(Infer *c) {
  Ints parts;
  if (read_partitions(c, out_count(c), &parts)) split_shards(c, in_shape(c, 0), parts);
}

static void full_to_shard(Infer *c) {
  enum { TYPE_FIELD = 1, TILES_FIELD = 3, TYPE_TILED = 3 }; /* Of xla.OpSharding. */
  Span sharding = attr_string(c, ATTR_manual_sharding);
  Shape input = in_shape(c, 0);
  Dim *out = out_editable(c, input);
  if (!out || wire_find_varint(sharding, TYPE_FIELD) != TYPE_TILED) return;
  Ints tiles = message_ints(c, sharding, TILES_FIELD);
  require(c, tiles.count >= input.rank, "manual_sharding tiles only %d axes", tiles.count);
  int64_t only_axis = attr_int(c, ATTR_dim);
  for (int axis = 0; axis < input.rank; axis++) {
    require(c, tiles.items[axis] >= 1, "each axis needs at least one tile");
    if (only_axis < 0 || only_axis == axis)
      out[axis] = dim_ceil_div(c, out[axis], tiles.items[axis]);
  }
}

static void replicate(Infer *c) {
  state_escape(c, in_tensor(c, 0)->handle);
  for (int output = 0; output < out_count(c); output++) out_like(c, output, 0);
}

static void same_rank(Infer *c) {
  if (in_rank(c, 0) != RANK_UNKNOWN) out_dims(c, 0, in_rank(c, 0));
}

#define PEER_SENDS "the sender, in another partition of the graph, chooses the shape"

static const Rule rules[] = {
    EXTERNAL_BY(AllToAll, all_to_all),
    EXTERNAL_BY(CollectiveAllToAllV2, same_as_input),
    EXTERNAL_BY(CollectiveAllToAllV3, same_as_input),
    EXTERNAL_SCALARS(CollectiveAssignGroupV2),
    EXTERNAL(CollectiveBcastRecv, "-> [@shape...]"),
    EXTERNAL(CollectiveBcastRecvV2, "-> [$3...]"),
    EXTERNAL(CollectiveBcastSend, "[@shape...] -> #0"),
    EXTERNAL_BY(CollectiveBcastSendV2, same_as_input),
    EXTERNAL(CollectiveGather, "[n, ...] -> [n * @group_size, ...]"),
    EXTERNAL(CollectiveGatherV2, "[n, ...], _* -> [n * $1, ...]"),
    EXTERNAL_SCALARS(CollectiveInitializeCommunicator),
    EXTERNAL(CollectivePermute, "_, [?, 2] -> #0"),
    EXTERNAL_BY(CollectiveReduce, same_as_input),
    EXTERNAL(CollectiveReduceScatterV2, "[n, ...], _* -> [n // $1, ...]"),
    EXTERNAL_BY(CollectiveReduceV2, same_as_input),
    EXTERNAL_BY(CollectiveReduceV3, same_as_input),
    EXTERNAL(CrossReplicaSum, "_, [?, ?] -> #0"),
    EXTERNAL_BY(NcclAllReduce, same_as_input),
    EXTERNAL_BY(NcclBroadcast, same_as_input),
    EXTERNAL(NcclReduce, "[shape...] -> [shape...]"),
    EXTERNAL(_NcclBroadcastRecv, "[?] -> [$0...]"),
    EXTERNAL_SCALARS(_NcclBroadcastSend),
    EXTERNAL_BY(_NcclReduceRecv, same_as_input),
    EXTERNAL_SCALARS(_NcclReduceSend),
    EXTERNAL_BY(XlaAllReduce, same_as_input),
    EXTERNAL_BY(XlaReduceScatter, reduce_scatter),
    EXTERNAL_SCALARS(XlaReplicaId),

    {OP_Send, .shape = give_away},
    {OP__Send, .shape = give_away},
    {OP__HostSend, .shape = give_away},
    {OP_Recv, UNKNOWABLE(PEER_SENDS)},
    {OP__Recv, UNKNOWABLE(PEER_SENDS)},
    {OP__HostRecv, UNKNOWABLE(PEER_SENDS)},
    {OP_SyncDevice, .shape = scalar_outputs},
    {OP_CheckPinned, .shape = same_as_input},
    {OP__ScopedAllocator, .pattern = "-> [@shape...]"},
    {OP__ScopedAllocatorConcat, .pattern = "-> [@shape...]"},
    {OP__ScopedAllocatorSplit, DECLARED_BY(shapes)},

    {OP_XlaSharding, .shape = same_as_input},
    {OP_XlaSplitND, .shape = split_nd},
    {OP_XlaConcatND, .shape = concat_nd},
    EXTERNAL_BY(XlaSpmdFullToShardShape, full_to_shard),
    EXTERNAL(XlaSpmdShardToFullShape, "-> [@full_shape...]"),
    EXTERNAL_BY(TPUPartitionedInput, partitioned_input),
    EXTERNAL_BY(TPUPartitionedInputV2, partitioned_input),
    EXTERNAL_BY(TPUPartitionedOutput, partitioned_output),
    EXTERNAL_BY(TPUPartitionedOutputV2, partitioned_output),
    EXTERNAL(TPUReplicatedInput, "[shape...] -> [shape...]"),
    EXTERNAL_BY(TPUReplicatedOutput, replicate),

    {OP_CopyToMesh, .shape = same_as_input},
    {OP_CopyToMeshGrad, .shape = same_as_input},
    {OP_Relayout, .shape = same_as_input},
    {OP_RelayoutLike, .shape = same_as_input},
    EXTERNAL_BY(DTensorAllReduce, same_as_input),
    EXTERNAL_BY(DTensorReduceScatter, reduce_scatter),
    EXTERNAL_BY(DTensorAllGather, same_rank),
    EXTERNAL_BY(DTensorAllScatter, same_rank),
    EXTERNAL_BY(DTensorAllToAll, same_rank),
};

const RuleFamily collectives_rules = {rules, COUNT_OF(rules)};
