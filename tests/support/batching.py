"""Small models of a float32[batch, 4, 6] input, in which the rows stay apart or do not."""

from support.graphs import Graph

CULPRIT = {"name": "culprit"}


def model(body):
    g = Graph()
    g.Identity(body(g, g.input("x", "float32[?, 4, 6]")), name="out")
    return g


def weights(g, rows, columns):
    return g.const([[float(r - c) for c in range(columns)] for r in range(rows)])


def batch_size(g, x):
    return g.StridedSlice(g.Shape(x), [0], [1], [1], shrink_axis_mask=1)


def time_major(g, x):
    return g.Transpose(x, [1, 0, 2])


def flatten(g, x):
    return g.Reshape(x, [-1, 24])


APART = {
    "elementwise": lambda g, x: g.Mul(g.Tanh(x), x),
    "contrast of each image": lambda g, x: g.AdjustContrastv2(g.ExpandDims(x, 3), 2.0),
    "softmax within a row": lambda g, x: g.Softmax(x),
    "mean within a row": lambda g, x: g.Sub(x, g.Mean(x, [1], keep_dims=True)),
    "flatten and restore": lambda g, x: g.Reshape(
        g.MatMul(g.Reshape(x, [-1, 6]), weights(g, 6, 3)), [-1, 4, 3]
    ),
    "time major and back": lambda g, x: time_major(g, g.Cumsum(time_major(g, x), 0)),
    "time major, flattened": lambda g, x: time_major(
        g, g.Reshape(g.MatMul(g.Reshape(time_major(g, x), [-1, 6]), weights(g, 6, 3)), [4, -1, 3])
    ),
    "attention": lambda g, x: g.BatchMatMulV2(g.Softmax(g.BatchMatMulV2(x, x, adj_y=True)), x),
    "einsum": lambda g, x: g.Einsum([x, x], equation="bik,bjk->bij"),
    "zeros for each row": lambda g, x: g.ConcatV2(
        [x, g.Fill(g.Pack([batch_size(g, x), 4, 2]), 0.0)], 2
    ),
    "reversed within a row": lambda g, x: g.ReverseV2(x, [1]),
    "gathered within a row": lambda g, x: g.GatherV2(x, [3, 0], 1),
}

MIXED = {
    "mean": lambda g, x: g.Sub(x, g.Mean(x, [0], **CULPRIT)),
    "maximum of all": lambda g, x: g.Sub(x, g.Max(x, [0, 1, 2], **CULPRIT)),
    "softmax": lambda g, x: g.Transpose(
        g.Softmax(g.Transpose(flatten(g, x), [1, 0]), **CULPRIT), [1, 0]
    ),
    "cumulative sum": lambda g, x: g.Cumsum(x, 0, **CULPRIT),
    "reversed": lambda g, x: g.ReverseV2(x, [-3], **CULPRIT),
    "negative stride": lambda g, x: g.StridedSlice(
        x, [0], [0], [-1], begin_mask=1, end_mask=1, **CULPRIT
    ),
    "first row": lambda g, x: g.AddV2(x, g.GatherV2(x, 0, 0, **CULPRIT)),
    "all pairs": lambda g, x: g.Sum(
        g.MatMul(flatten(g, x), flatten(g, x), transpose_b=True, **CULPRIT), 1
    ),
    "einsum": lambda g, x: g.Einsum([x, x], equation="aik,bjk->aij", **CULPRIT),
    "reshape for transpose": lambda g, x: time_major(g, g.Reshape(x, [4, -1, 6], **CULPRIT)),
    "divided by the batch size": lambda g, x: g.RealDiv(
        x, g.Cast(batch_size(g, x), DstT="float32"), **CULPRIT
    ),
    "training batch norm": lambda g, x: g.FusedBatchNormV3(
        g.ExpandDims(x, 3), [1.0], [0.0], g.zeros("float32[0]"), g.zeros("float32[0]"), **CULPRIT
    )[0],
    "contrast of one image": lambda g, x: g.AdjustContrastv2(x, 2.0, **CULPRIT),
    "doubled": lambda g, x: g.ConcatV2([x, x], 0, **CULPRIT),
    "time major": lambda g, x: g.Transpose(x, [1, 0, 2], **CULPRIT),
}

# Batchable files of tests/models, and the options that choose their outputs.
REAL_MODELS = {
    "classifier": [],
    "unet_depth2.pb": [],
    "keras_lstm.pb": ["--fetch", "functional_2/dense_1/BiasAdd"],
    "bert.pb": ["--fetch=dense_1/BiasAdd", "--feed=tokens=b,t", "--feed=segments=b,t"],
}
