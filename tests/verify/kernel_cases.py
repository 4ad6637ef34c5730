"""Small TensorFlow computations on random data, which between them use every kernel.

A case takes a Data and returns tensors. Where shaped computes no elements, it returns a shape.
"""

import numpy as np
import tensorflow as tf

raw = tf.raw_ops
CASES = []
WORDS = ["", "a", "b c", " Hi, you! ", "x,,y,", "naïve 日本", "<b>12</b> a\tb", "a  b c d"]


def case(function):
    CASES.append(function)
    return function


def hidden(value, dtype=None):
    """TensorFlow's Python cannot fold it, and dynamic inference takes the default."""
    constant = tf.constant(value, dtype)
    return tf.compat.v1.placeholder_with_default(constant, constant.shape)


class Data:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def number(self, low=1, high=4):
        return int(self.random.integers(low, high + 1))

    def pick(self, *choices):
        return choices[self.number(0, len(choices) - 1)]

    def flag(self):
        return self.pick(False, True)

    def shape(self, rank):
        return [self.number() for _ in range(rank)]

    def ints(self, shape, low=0, high=5, dtype=tf.int32):
        return hidden(self.random.integers(low, high + 1, shape).astype(dtype.as_numpy_dtype))

    def floats(self, shape, dtype=tf.float32):
        return hidden(self.random.normal(size=shape), dtype)

    def whole(self, shape):
        return self.ints(shape, -4, 4, tf.float32)

    def words(self, shape):
        return hidden(self.random.choice(np.array(WORDS, object), shape))

    def sparse(self, shape, values=None):
        indices = np.argwhere(self.random.random(shape) < 0.5)
        parts = hidden(indices), (values or self.whole)([len(indices)]), hidden(shape, tf.int64)
        return tf.SparseTensor(*parts)

    def ragged(self, rows, values=None, inner=()):
        splits = np.cumsum([0, *self.random.integers(0, 4, rows)])
        flat = (values or self.whole)([splits[-1], *inner])
        return tf.RaggedTensor.from_row_splits(flat, hidden(splits), validate=False)

    def nested(self):
        outer = self.ragged(self.number())
        return outer.with_values(self.ragged(outer.values.shape[0], inner=[2]))


@case
def integer_arithmetic(d):
    dtype = d.pick(tf.int8, tf.uint8, tf.int32, tf.int64)
    x, y = d.ints([3, 90], -120, 120, dtype), d.ints([90], 1, 9, dtype) * d.pick(1, 3)
    binary = "AddV2 Sub Mul Div FloorDiv FloorMod Maximum Minimum BitwiseAnd BitwiseOr BitwiseXor"
    binary += " LeftShift RightShift Less LessEqual Greater GreaterEqual Equal NotEqual"
    wide, small = d.ints([300], -9, 9), d.ints([300], 0, 12)
    unary = "Neg Abs Sign Square Invert PopulationCount"
    return [
        [getattr(raw, op)(x=x, y=y) for op in binary.split()],
        [getattr(raw, op)(x=wide) for op in unary.split()],
        [wide**small, raw.TruncateMod(x=wide, y=-1 - small), wide // (-1 - small)],
        [tf.cast(x, to) for to in (tf.bool, tf.int8, tf.uint16, tf.float16, tf.float32)],
    ]


@case
def float_arithmetic(d):
    dtype = d.pick(tf.float16, tf.bfloat16, tf.float32, tf.float64)
    x, y = d.floats([2, 1, 5], dtype), d.floats([3, 1], dtype)
    binary = "AddV2 Sub Mul RealDiv Maximum Minimum Less GreaterEqual NotEqual"
    a, b = d.floats([4, 3]), d.floats([3])
    wide = "FloorDiv FloorMod TruncateMod DivNoNan MulNoNan SquaredDifference"
    return [
        [getattr(raw, op)(x=x, y=y) for op in binary.split()],
        [getattr(raw, op)(x=a, y=b) for op in wide.split()],
        [tf.abs(a) ** b, tf.atan2(a, b), tf.add_n([a, a * b, a]), tf.nn.bias_add(a, b)],
        [tf.clip_by_value(a, -0.5, 0.5), tf.where(a > 0, a, b), tf.math.real(tf.complex(a, b))],
        [raw.Select(condition=a[:, 0] > 0, x=a, y=-a), raw.Bucketize(input=a, boundaries=[0, 1])],
        [tf.cast(a * 9, to) for to in (tf.int32, tf.bool, tf.float16, tf.bfloat16, tf.float64)],
    ]


@case
def float_functions(d):
    x = d.floats([40]) * d.pick(0.01, 1.0, 3.0)
    anywhere = "Neg Abs Sign Square Floor Ceil Round Exp Expm1 Sin Cos Atan Sinh Cosh Tanh Erf Erfc"
    anywhere += " Sigmoid IsNan IsFinite"
    activations = "Relu Relu6 LeakyRelu Elu Selu Softplus Softsign"
    return [
        [getattr(raw, op)(x=x) for op in anywhere.split()],
        [getattr(raw, op)(x=tf.abs(x)) for op in "Sqrt Rsqrt Log Log1p Reciprocal".split()],
        [getattr(raw, op)(features=x) for op in activations.split()],
        [tf.nn.softmax(x), tf.nn.log_softmax(x), tf.asin(x / 16), tf.acos(x / 16), tf.tan(x / 16)],
    ]


@case
def reductions(d):
    x = d.pick(d.floats, d.whole)(d.shape(3))
    axes, axis = d.pick([], [0], [-1], [0, 2], [1, 2], [0, 1, 2]), d.number(-3, 2)
    ops = "Sum Prod Max Min Mean".split()
    a, b = d.floats([2, 1, 3, 9]), d.floats([3, 4, 9])
    return [
        [getattr(raw, op)(input=x, axis=axes, keep_dims=d.flag()) for op in ops],
        [getattr(raw, op)(input=d.ints([300, 2], -3), axis=1) for op in ops],
        [tf.reduce_any(x > 0, axes), tf.reduce_all(x > 0, axes), tf.reduce_max(x[:0], 0)],
        [tf.argmax(x, axis), tf.argmin(x, axis), tf.math.cumprod(x, axis)],
        tf.cumsum(x, axis, exclusive=d.flag(), reverse=d.flag()),
        [tf.matmul(a, b, transpose_b=True), tf.matmul(b[0], b[1], transpose_a=True)],
        tf.matmul(d.ints([2, 3]), d.ints([3, 4])),
    ]


@case
def moves(d):
    x, axis = d.pick(d.floats, d.words)([d.number(2), d.number(2), 4]), d.number(-3, 2)
    step, pads = d.pick(-2, -1, 1, 3), [[1, 0], [0, 1], [2, 3]]
    y, lengths = d.floats([3, 4]), d.ints([3], 0, 4)
    return [
        [tf.transpose(x, d.random.permutation(3)), tf.tile(x, d.shape(3)), tf.reverse(x, [axis])],
        [tf.concat([x, x], axis), tf.stack([x, x], axis), tf.unstack(x, axis=axis)],
        [tf.split(x, 2, 2), tf.split(x, [1, -1], 1), tf.slice(x, [1, 0, 1], [-1, 1, 2])],
        [
            x[d.number(-5, 5) : d.number(-5, 5) : step],
            x[-1, None, ::step],
            x[..., 1],
            x[:, ..., None],
        ],
        [tf.pad(x, pads, mode) for mode in ("CONSTANT", "REFLECT", "SYMMETRIC")],
        [tf.roll(x, d.number(-5, 5), axis), tf.broadcast_to(x[:, :1], [2, *x.shape])],
        [tf.reverse_sequence(y, lengths, 1, 0), tf.linalg.band_part(y, d.number(-1, 1), 1)],
        [tf.linalg.diag(y), tf.pad(y, pads[1:], constant_values=7), tf.gradients(y[1:, ::2], y)],
    ]


@case
def fills(d):
    x = d.floats([2, 3])
    return [
        [tf.fill(d.ints([2]), d.floats([])), raw.ZerosLike(x=x), raw.OnesLike(x=x)],
        [tf.range(d.ints([]), 900, 3), tf.range(d.floats([]), 5, 0.3), tf.range(3.0, -2, -0.5)],
        raw.LinSpace(start=d.floats([]), stop=4.0, num=d.number()),
        tf.one_hot(d.ints([2, 3], -1), 5, 2.0, 0.5, d.number(-1, 2)),
    ]


@case
def gathers(d):
    x, places = d.floats([3, 4, 5]), d.ints([4, 2], 0, 2)
    updates, ids = d.whole([4, 5]), d.ints([3, 4], 0, 2)
    scatters = "Update Add Sub Max Min".split()
    return [
        [tf.gather(x, places, axis=d.number(0, 2)), tf.gather_nd(x, places)],
        tf.gather(x, d.ints([3, 2], 0, 3), axis=d.number(1, 2), batch_dims=1),
        tf.scatter_nd(places, updates, x.shape),
        [
            getattr(raw, "TensorScatter" + op)(tensor=x, indices=places, updates=updates)
            for op in scatters
        ],
        tf.dynamic_partition(x, ids, 3),
        tf.dynamic_stitch([d.random.permutation(3).astype("int32"), 3], [x, x[0]]),
        tf.math.invert_permutation(hidden(d.random.permutation(300))),
        tf.unravel_index(d.ints([4], 0, 11), [3, 4]),
    ]


@case
def searches(d):
    x, vector = d.whole([4, 6]), d.pick(d.whole, d.words)([9])
    return [
        [tf.where(x), tf.unique_with_counts(vector), raw.ListDiff(x=vector, y=vector[:2])],
        raw.UniqueWithCountsV2(x=d.ints([5, 2, 2], 0, 1), axis=[d.number(0, 2)]),
        [tf.math.top_k(x, d.number()), raw.NthElement(input=x, n=2, reverse=d.flag())],
        tf.searchsorted(tf.sort(x), x, d.pick("left", "right")),
    ]


@case
def segments(d):
    x, ids, picks = d.floats([6, 2]), tf.sort(d.ints([6])), d.ints([6])
    weights, binary = d.pick(d.whole([6]), tf.zeros([0])), d.flag()
    return [
        [getattr(tf.math, "segment_" + op)(x, ids) for op in "sum prod max min mean".split()],
        [
            getattr(tf.math, "unsorted_segment_" + op)(x, picks - 1, 6)
            for op in "sum prod max min".split()
        ],
        [
            getattr(tf.sparse, "segment_" + op)(x, picks, ids, d.pick(None, 7))
            for op in "sum mean sqrt_n".split()
        ],
        raw.SparseSegmentSumGradV2(grad=x, indices=picks, segment_ids=ids, dense_output_dim0=6)[1],
        raw.Bincount(arr=picks, size=4, weights=weights),
        tf.math.bincount(d.ints([3, 4]), axis=-1, binary_output=binary),
        tf.math.bincount(d.ragged(3, d.ints), axis=-1, binary_output=binary),
        tf.math.bincount(d.sparse([3, 4], d.ints), axis=-1),
    ]


@case
def sparse_tensors(d):
    shape, axis = [d.number(2), d.number(2), d.number(2)], d.number(0, 2)
    x, y, axes = d.sparse(shape), d.sparse(shape), d.pick([0], [-1], [0, 2], [0, 1, 2])
    return [
        [tf.sparse.to_dense(x, 9), tf.sparse.add(x, y, d.pick(0, 2)), tf.sparse.transpose(x)],
        [tf.sparse.maximum(x, y), tf.sparse.minimum(x, y), tf.sparse.concat(axis, [x, y])],
        [tf.sparse.reduce_sum(x, axes, d.flag()), tf.sparse.reduce_max(x, axes, d.flag())],
        tf.sparse.reduce_sum(x, axes, d.flag(), output_is_sparse=True),
        [tf.sparse.split(x, 2, axis), tf.sparse.slice(x, [0, 1, d.number()], d.shape(3))],
        tf.sparse.reshape(x, hidden([-1, shape[1]])),
        tf.sparse.fill_empty_rows(d.sparse([5, 2]), 7),
        raw.RaggedFillEmptyRows(
            value_rowids=d.ints([3], dtype=tf.int64), values=d.whole([3]), nrows=6, default_value=7
        ),
    ]


@case
def sets(d):
    def operand():
        return d.sparse([2, 3, 4], d.ints)

    counted = d.pick(d.ints([7]), d.ints([3, 4]), d.ragged(3, d.ints), d.sparse([3, 4], d.ints))
    limits = d.pick({}, {"maxlength": 3}, {"minlength": 9}, {"maxlength": 9}, {"maxlength": 0})
    a, b = d.pick(d.ints([2, 3, 2]), operand()), operand()
    return [
        [tf.sets.union(a, b), tf.sets.intersection(a, b), tf.sets.difference(a, b, d.flag())],
        [tf.sets.union(d.words([2, 3]), d.words([2, 1])), tf.sets.size(b)],
        tf.sparse.bincount(counted, axis=-1, binary_output=d.flag(), **limits),
    ]


@case
def crosses(d):
    inputs = [d.sparse([3, 3], d.words), d.ints([3, 2], dtype=tf.int64)]
    ragged = [d.ragged(3, d.words), *inputs]
    return [
        [tf.sparse.cross(inputs), tf.sparse.cross_hashed(inputs, d.pick(0, 50))],
        [tf.ragged.cross(ragged), tf.ragged.cross_hashed(ragged, d.pick(0, 50))],
    ]


@case
def ragged_tensors(d):
    x = d.nested()
    rows, by_ids = x.shape[0], tf.RaggedTensor.from_value_rowids(d.whole([5]), tf.sort(d.ints([5])))
    encoded = x._to_variant(batched_input=True)
    return [
        [x.to_tensor(7), x.to_sparse(), x.to_tensor(shape=[2, None, 2, 2]), by_ids.to_tensor()],
        [tf.gather(x, d.ints(shape, 0, rows - 1)) for shape in ([3], [2, 2])],
        [tf.ragged.range(d.ints([4]), 4, d.pick(-1, 2)), tf.ragged.range(d.floats([3]), 2.0, 0.3)],
        tf.RaggedTensor._from_variant(encoded, tf.float32, 2),
        tf.map_fn(lambda row: tf.concat([row, row], 0), d.ragged(3)),
    ]


@case
def strings(d):
    x, rows, unit = d.words([2, 3]), d.words([6]), d.pick("BYTE", "UTF8_CHAR")
    s, limit = tf.strings, d.pick(-1, 1, 2)
    grams = {"pad_values": d.pick(None, ("<", ">")), "preserve_short_sequences": d.flag()}
    grams["padding_width"] = grams["pad_values"] and d.number(1, 2)
    return [
        [s.strip(x), s.lower(x), s.upper(x), s.length(x, unit), s.join([x, "-", x], "+")],
        [s.substr(x + "ab", d.number(-2, 2), d.number(0, 5), unit), s.to_hash_bucket_fast(x, 99)],
        s.reduce_join(x, d.pick([0], [1], [0, 1], [1, 0]), d.flag(), "/"),
        s.unsorted_segment_join(x, d.ints([2], 0, 1), 3, "/"),
        [raw.StringSplitV2(input=rows, sep=sep, maxsplit=limit) for sep in ("", ",", " c")],
        [raw.StringSplit(input=rows, delimiter=sep, skip_empty=d.flag()) for sep in ("", ", ")],
        s.ngrams(d.ragged(4, d.words), d.pick([1], [2, 3], [4]), **grams),
        [s.as_string(d.ints([3], -9)), s.to_number(s.as_string(d.floats([3]), d.pick(-1, 2)))],
    ]


@case
def patterns(d):
    x = d.words([12])
    listed = [
        r"[[:punct:]]",
        r"\s+",
        r"<[^>]*>",
        r"[^a-z ]",
        r"[!\"#$%&()\*\+,-\./\]]",
        "b c",
        r"\W",
    ]
    return [
        [tf.strings.regex_replace(x, pattern, "_", d.flag()) for pattern in listed],
        [tf.strings.regex_full_match(x, pattern) for pattern in (".*", r"\w+ ?", "[a-c ]*")],
    ]


@case
def encodings(d):
    x = d.words([5])
    records = hidden(['1,"a ""b"", c",2.5', ",x,", "-3,,1e2"])
    dtype, order = d.pick(tf.uint8, tf.int16, tf.int32, tf.int64), d.flag()
    return [
        tf.strings.unicode_decode_with_offsets(x, "UTF-8"),
        [tf.strings.unicode_split(x, "UTF-8"), tf.strings.unicode_transcode(x, "UTF-8", "UTF-8")],
        [tf.io.encode_base64(x, d.flag()), tf.io.decode_base64(tf.io.encode_base64(x, d.flag()))],
        tf.io.decode_raw(hidden([d.random.bytes(16) for _ in range(2)]), dtype, order),
        tf.io.decode_raw(hidden([d.random.bytes(8), d.random.bytes(24)]), dtype, order, 16),
        tf.io.decode_csv(records, [[7], ["none"], [0.5]]),
        tf.io.decode_csv(records, [["none"]], select_cols=[1]),
    ]


def feature(d, kind, count=None):
    count = d.number(0, 3) if count is None else count
    values = {"int64": [d.number(-9, 9)], "float": [d.number() / 3], "bytes": [b"ab"]}[kind] * count
    return tf.train.Feature(**{kind + "_list": {"value": values}})


def features(d):
    made = {"i": feature(d, "int64"), "b": feature(d, "bytes"), "f": feature(d, "float", 2)}
    made["open"], made["r"] = feature(d, "int64", 2 * d.number(0, 2)), feature(d, "float")
    return {"feature": {key: value for key, value in made.items() if d.number() > 1}}


SPEC = {
    "i": tf.io.VarLenFeature(tf.int64),
    "b": tf.io.VarLenFeature(tf.string),
    "f": tf.io.FixedLenFeature([2], tf.float32, [1, 2]),
    "r": tf.io.RaggedFeature(tf.float32),
}


@case
def examples(d):
    records = hidden([tf.train.Example(features=features(d)).SerializeToString() for _ in range(3)])
    spec = {**SPEC, "open": tf.io.FixedLenSequenceFeature([2], tf.int64, True, 5)}
    return [tf.io.parse_example(records, spec), tf.io.parse_single_example(records[0], spec)]


@case
def sequence_examples(d):
    def record():
        kinds = {"s": ("int64", None), "d": ("float", 2), "g": ("bytes", None)}
        lists = {
            key: {"feature": [feature(d, *kind) for _ in range(d.number(0, 3))]}
            for key, kind in kinds.items()
            if d.number() > 1
        }
        message = tf.train.SequenceExample(
            context=features(d), feature_lists={"feature_list": lists}
        )
        return message.SerializeToString()

    records = hidden([record() for _ in range(3)])
    lists = {
        "s": tf.io.VarLenFeature(tf.int64),
        "d": tf.io.FixedLenSequenceFeature([2], tf.float32, True),
        "g": tf.io.RaggedFeature(tf.string),
    }
    return [
        tf.io.parse_sequence_example(records, SPEC, lists),
        tf.io.parse_single_sequence_example(records[0], SPEC, lists),
    ]


def evaluated(tensor):
    with tf.compat.v1.Session() as session:
        return hidden(session.run(tensor))


@case
def serialized(d):
    stored = tf.stack([tf.io.serialize_sparse(d.sparse(d.shape(2))) for _ in range(2)])
    packed = tf.stack([tf.io.serialize_sparse(d.sparse(d.shape(2)), tf.variant) for _ in range(2)])
    return [
        raw.DeserializeSparse(serialized_sparse=packed, dtype=tf.float32),
        tf.io.parse_tensor(evaluated(tf.io.serialize_tensor(d.words(d.shape(2)))), tf.string),
        tf.io.deserialize_many_sparse(evaluated(stored), tf.float32),
        raw.DeserializeSparse(serialized_sparse=evaluated(stored[0]), dtype=tf.float32),
    ]


def gif(screen, frames):
    """Each frame is (left, top, width, height), and all its pixels are of the first color."""

    def frame(box):
        codes = "".join(f"{code:03b}"[::-1] for code in [4, 0] * (box[2] * box[3]) + [5])
        data = int(codes[::-1], 2).to_bytes((len(codes) + 7) // 8, "little")
        return b"," + np.uint16(box).tobytes() + bytes([0, 2, len(data)]) + data + b"\0"

    head = b"GIF89a" + np.uint16(screen).tobytes() + b"\x80\0\0" + bytes(6)
    return head + b"".join(map(frame, frames)) + b";"


@case
def media(d):
    def pixels(*channels):
        return d.ints([d.number(1, 20), d.number(1, 20), d.pick(*channels)], dtype=tf.uint8)

    png, jpeg = (
        evaluated(tf.io.encode_png(pixels(1, 2, 3, 4))),
        evaluated(tf.io.encode_jpeg(pixels(1, 3))),
    )
    frames = hidden(gif([9, 9], [[d.number(0, 2), 0, *d.shape(2)] for _ in range(d.number())]))
    sound = evaluated(tf.audio.encode_wav(d.floats(d.shape(2)) / 4, 8000))
    images = [
        [tf.io.decode_png(png), tf.io.decode_png(png, 3), raw.DecodeImage(contents=png)],
        [tf.io.decode_jpeg(jpeg, ratio=d.pick(1, 2, 8)), tf.io.decode_png(jpeg)],
        [tf.io.decode_gif(frames), raw.DecodeImage(contents=frames, expand_animations=d.flag())],
    ]
    return [
        [raw.Shape(input=image) for image in tf.nest.flatten(images)],
        [
            tf.image.extract_jpeg_shape(jpeg),
            tf.audio.decode_wav(sound, d.pick(-1, 3), d.pick(-1, 3)),
        ],
    ]


@case
def suppression(d):
    boxes, scores = d.floats([30, 4]), d.pick(d.floats, d.whole)([30])
    limit, overlap = d.pick(3, 40), d.pick(0.0, 0.2, 0.5)
    shared = {"boxes": boxes, "scores": scores, "max_output_size": limit, "iou_threshold": overlap}
    return [
        [raw.NonMaxSuppression(**shared), raw.NonMaxSuppressionV3(**shared, score_threshold=0.0)],
        raw.NonMaxSuppressionV4(**shared, score_threshold=-1.0, pad_to_max_output_size=d.flag()),
        tf.image.non_max_suppression_with_scores(boxes, d.floats([30]), limit, overlap, 0.1, 0.5),
        tf.image.non_max_suppression_overlaps(d.floats([30, 30]), scores, limit, overlap),
    ]


@case
def labels(d):
    given = {"inputs": d.floats([8, 3, 4]) * 2, "sequence_length": d.ints([3], 2, 8)}
    beam = {"beam_width": d.pick(2, 5, 20), "top_paths": 2, "merge_repeated": d.flag()}
    classes, sampled = d.ints([4, 2], dtype=tf.int64), d.ints([3], dtype=tf.int64)
    return [
        raw.CTCGreedyDecoder(**given, merge_repeated=d.flag(), blank_index=d.pick(-1, 0))[:3],
        raw.CTCBeamSearchDecoder(**given, **beam)[:3],
        tf.nn.compute_accidental_hits(classes, sampled, 2)[:2],
    ]
