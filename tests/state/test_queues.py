"""Queues, staging areas, barriers, accumulators and tables."""

import pytest
from support.answers import infer
from support.graphs import Graph

FLOATS = {"component_types": ["float32"]}


def put(g, queue, value, **options):
    value = g.zeros(value) if isinstance(value, str) else value
    return g.QueueEnqueueV2(queue, [value], **options)


def get(g, queue, **options):
    return g.QueueDequeueV2(queue, **FLOATS, **options)


def test_a_dequeue_joins_what_can_be_enqueued(server):
    g = Graph()
    queue = g.FIFOQueueV2(**FLOATS)
    value = get(g, queue)
    put(g, queue, "float32[2, 3]")
    put(g, g.Identity(queue), "float32[5, 3]")
    answer = infer(server, g)
    assert answer[value] == "float32[?, 3]"
    assert (answer.size(value, 0).min, answer.size(value, 0).max) == (2, 5)
    assert answer.handle(queue) == ["float32[?, 3]"]


def test_an_element_may_be_from_an_earlier_run(server):
    g = Graph()
    queue = g.FIFOQueueV2(**FLOATS)
    value = get(g, queue, after=[put(g, queue, g.input("x", "float32[n, 3]"))])
    assert infer(server, g)[value] == "float32[?, 3]"
    assert infer(server, g, {"x": "[4, 3]"}, dynamic=True)[value] == "float32[4, 3]"


def test_an_enqueue_that_does_not_run_had_other_feeds(server):
    g = Graph()
    queue = g.FIFOQueueV2(**FLOATS)
    put(g, queue, g.input("x", "float32[n, 3]"))
    value = get(g, queue)
    answer = infer(server, g, {"x": "[4, 3]"}, dynamic=True, fetches=[value])
    assert answer[value] == "float32[...]"


def test_a_queue_that_nothing_fills_adds_nothing(server):
    g = Graph()
    empty, queue = g.FIFOQueueV2(**FLOATS), g.RandomShuffleQueueV2(**FLOATS)
    put(g, queue, g.Square(get(g, empty)))
    put(g, queue, "float32[3, 7]")
    value = get(g, queue)
    assert infer(server, g)[value] == "float32[3, 7]"


@pytest.mark.parametrize("length, expected", [(40, "float32[3, 7]"), (1500, "float32[...]")])
def test_a_chain_that_is_listed_backwards(server, length, expected):
    g = Graph()
    queues = [g.FIFOQueueV2(**FLOATS) for _ in range(length)]
    value = get(g, queues[0])
    for later, earlier in zip(queues, queues[1:]):
        put(g, later, get(g, earlier))
    put(g, queues[-1], "float32[3, 7]")
    assert infer(server, g)[value] == expected


def test_a_queue_that_feeds_itself_settles(server):
    g = Graph()
    queue = g.FIFOQueueV2(**FLOATS)
    value = get(g, queue)
    put(g, queue, g.Tile(value, [2, 1]))
    put(g, queue, "float32[2, 3]")
    answer = infer(server, g)
    assert answer[value] == "float32[?, 3]"
    assert answer.size(value, 0).max == -1


@pytest.mark.parametrize("way", ["name", "unknown op", "unknown handle"])
def test_a_queue_that_others_can_reach_has_only_its_declaration(server, way):
    g = Graph()
    name = "shared" if way == "name" else ""
    queue = g.PaddingFIFOQueueV2(**FLOATS, shapes=[[None, 3]], shared_name=name)
    put(g, queue, "float32[2, 3]")
    value = get(g, queue)
    if way == "unknown op":
        g.node("Mystery", queue, outputs=())
    if way == "unknown handle":
        put(g, g.input("handle", "resource[]"), "float32[9, 3]")
    assert infer(server, g)[value] == "float32[?, 3]"


def test_batches(server):
    g = Graph()
    queue = g.PaddingFIFOQueueV2(**FLOATS, shapes=[[None]])
    first = g.QueueEnqueueManyV2(queue, [g.zeros("float32[2, 4]")])
    second = put(g, queue, "float32[7]", after=[first])
    third = put(g, queue, "float32[9]", after=[second])
    many = g.QueueDequeueManyV2(queue, 3, **FLOATS, after=[third])
    rest = g.QueueDequeueUpToV2(queue, 3, **FLOATS, after=[many, g.QueueCloseV2(queue)])
    answer = infer(server, g)
    assert answer[many] == "float32[3, ?]"
    assert (answer.size(rest, 0).min, answer.size(rest, 0).max) == (1, 3)
    answer = infer(server, g, dynamic=True)
    assert (answer[many], answer[rest]) == ("float32[3, 7]", "float32[1, 9]")


@pytest.mark.parametrize(
    "op, expected", [("FIFOQueueV2", "float32[2]"), ("RandomShuffleQueueV2", "float32[?]")]
)
def test_order_within_a_run(server, op, expected):
    g = Graph()
    queue = g.op(op, **FLOATS)
    second = put(g, queue, "float32[5]", after=[put(g, queue, "float32[2]")])
    value = get(g, queue, after=[second])
    filled = g.Fill(g.Pack([g.QueueSizeV2(queue, after=[value])]), 0.0)
    answer = infer(server, g, dynamic=True)
    assert (answer[value], answer[filled]) == (expected, "float32[1]")


def test_two_unordered_dequeues_may_get_either(server):
    g = Graph()
    queue = g.FIFOQueueV2(**FLOATS)
    second = put(g, queue, "float32[5]", after=[put(g, queue, "float32[2]")])
    values = get(g, queue, after=[second]), get(g, queue, after=[second])
    answer = infer(server, g, dynamic=True)
    assert [answer[value] for value in values] == ["float32[?]"] * 2


def test_an_enqueue_must_match_the_declaration(server):
    g = Graph()
    queue = g.FIFOQueueV2(**FLOATS, shapes=[[3]])
    put(g, queue, "float32[4]", name="size")
    put(g, queue, "int32[3]", name="dtype")
    g.QueueEnqueueV2(queue, [g.zeros("float32[3]")] * 2, name="count")
    errors = infer(server, g).errors
    assert errors.keys() == {"size", "dtype", "count"}
    assert "it gives 2 components, but the queue has 1" in errors["count"]


def test_staging_areas(server):
    g = Graph()
    area = {"dtypes": ["float32"], "shared_name": "area"}
    g.Stage([g.zeros("float32[2, 3]")], **area)
    value = g.Unstage(**area)
    first = g.MapStage(1, [0], [g.zeros("float32[4]")], **area)
    second = g.MapStage(2, [0], [g.zeros("float32[6]")], **area, after=[first])
    keyed = g.MapUnstage(2, [0], **area, after=[second])
    answer = infer(server, g)
    assert (answer[value], answer[keyed]) == ("float32[2, 3]", "float32[?]")
    assert infer(server, g, dynamic=True)[keyed] == "float32[6]"


def test_barriers_and_accumulators(server):
    g = Graph()
    barrier = g.Barrier(**FLOATS)
    g.BarrierInsertMany(barrier, ["a", "b"], g.zeros("float32[2, 4]"), component_index=0)
    taken = g.BarrierTakeMany(barrier, 2, **FLOATS)
    accumulator = g.ResourceConditionalAccumulator(dtype="float32", shape=None)
    g.ResourceAccumulatorApplyGradient(accumulator, 0, g.zeros("float32[5, 2]"))
    average = g.ResourceAccumulatorTakeGradient(accumulator, 1, dtype="float32")
    answer = infer(server, g)
    assert (answer[taken[2]], answer[average]) == ("float32[2, 4]", "float32[5, 2]")


def test_tables(server):
    g = Graph()
    table = g.MutableHashTableOfTensorsV2(key_dtype="int64", value_dtype="float32", value_shape=[5])
    found = g.LookupTableFindV2(table, g.input("keys", "int64[a, b]"), g.zeros("float32[5]"))
    types = {"Tkeys": "int64", "Tvalues": "float32"}
    before = g.LookupTableExportV2(table, **types)
    keys = g.const([1, 2, 2, 3], "int64")
    inserted = g.LookupTableInsertV2(table, keys, g.zeros("float32[4, 5]"), after=[before])
    removed = g.LookupTableRemoveV2(table, g.const([1, 9], "int64"), after=[inserted])
    after = g.LookupTableExportV2(table, **types, after=[removed])
    answer = infer(server, g)
    assert answer[found] == "float32[a, b, 5]"
    assert answer.dims(after[1]) == [*answer.dims(after[0]), 5] != answer.dims(before[1])
    answer = infer(server, g, dynamic=True, fetches=[after])
    assert (answer[before[1]], answer[after[1]]) == ("float32[0, 5]", "float32[2, 5]")
