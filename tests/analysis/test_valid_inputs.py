"""The input sizes that a graph accepts."""

import json

from support import program
from support.answers import request
from support.graphs import Graph
from support.program import pb

MODELS = program.ROOT / "tests/models"


def ask(server, graph, feeds=None, **options):
    return server.call("ValidInputs", pb.ValidInputsRequest(infer=request(graph, feeds, **options)))


def sizes(shapes):
    return {item.name: [dim.size for dim in item.shape.dim] for item in shapes.inputs}


def requirements(reply):
    return [(item.expression, item.node) for item in reply.requirements]


def pool(g, x, window, stride):
    window, stride = [1, window, window, 1], [1, stride, stride, 1]
    return g.MaxPool(x, ksize=window, strides=stride, padding="VALID")


def test_a_unet_accepts_multiples_of_its_depth(server):
    for name, step in ("unet_depth2", 4), ("unet_depth3", 8):
        reply = ask(server, (MODELS / f"{name}.pb").read_bytes(), {"x": "[b, h, w, 2]"})
        assert reply.verdict == pb.YES
        assert [text for text, _ in requirements(reply)] == [
            f"{size} % {step} == 0 and {size} >= {step}" for size in "hw"
        ]
        assert reply.requirements[0].node.startswith("concat")
        assert sizes(reply.smallest) == {"x": [1, step, step, 2]}


def test_a_rejected_feed_gets_the_nearest_valid_ones(server):
    reply = ask(server, (MODELS / "unet_depth2.pb").read_bytes(), {"x": "[3, 30, 16, 2]"})
    assert reply.verdict == pb.NO and "concat" in reply.reason
    assert [sizes(item)["x"] for item in reply.nearest] == [[3, 28, 16, 2], [3, 32, 16, 2]]


def test_an_accepted_feed_still_shows_the_requirements(server):
    reply = ask(server, (MODELS / "unet_depth2.pb").read_bytes(), {"x": "[3, 32, 16, 2]"})
    assert reply.verdict == pb.YES and len(reply.requirements) == 2 and not reply.nearest


def test_the_smallest_sizes_may_leave_an_output_empty(server):
    g = Graph()
    pool(g, g.input("x", "float32[b, h, 9, 1]"), 5, 2)
    reply = ask(server, g)
    assert sizes(reply.smallest)["x"][1] < 5
    assert sizes(reply.smallest_nonempty) == {"x": [1, 5, 9, 1]}


def test_sizes_of_different_inputs_are_related(server):
    g = Graph()
    a, b = g.input("a", "float32[n, k]"), g.input("b", "float32[m, 4]")
    g.MatMul(g.ConcatV2([a, a], 1), b, name="product")
    reply = ask(server, g)
    ((text, node),) = requirements(reply)
    assert node == "product" and text in ("2 * k == m", "m == 2 * k")
    assert sizes(reply.smallest) == {"a": [1, 1], "b": [2, 4]}


def test_a_product_of_sizes_is_solved(server):
    g = Graph()
    g.Reshape(g.input("x", "float32[h, w]"), [7, 7])
    assert sizes(ask(server, g).smallest) == {"x": [7, 7]}


def test_a_large_fixed_size_is_found(server):
    g = Graph()
    g.MatMul(g.input("x", "float32[b, k]"), g.zeros("float32[1000000, 2]"), name="dense")
    reply = ask(server, g)
    assert requirements(reply) == [("k == 1000000", "dense")]
    assert sizes(reply.smallest) == {"x": [1, 1000000]}


def test_a_demand_inside_a_call_names_its_path(server):
    g = Graph()
    halve = g.function("halve", x="float32")
    halve.returns(halve.Split(0, halve.args[0], num_split=2, name="split")[0])
    g.PartitionedCall([g.input("x", "float32[n]")], f=halve, name="call")
    assert requirements(ask(server, g)) == [("n % 2 == 0 and n >= 2", "call[f]/split")]


def test_a_demand_inside_a_branch_is_conditional(server):
    g = Graph()
    halve, keep = g.function("halve", x="float32"), g.function("keep", x="float32")
    halve.returns(halve.Split(0, halve.args[0], num_split=2)[0])
    keep.returns(keep.Identity(keep.args[0]))
    g.If(g.input("p", "bool[]"), [g.input("x", "float32[n]")], then_branch=halve, else_branch=keep)
    reply = ask(server, g)
    assert [(r.expression, r.conditional) for r in reply.requirements] == [("n % 2 == 0", True)]
    assert sizes(reply.smallest)["x"] == [2]


def test_an_unknown_op_may_demand_more(server):
    g = Graph()
    g.node("Mystery", g.input("x", "float32[n]"), name="mystery")
    reply = ask(server, g)
    assert reply.verdict == pb.CANNOT_TELL and "mystery" in reply.reason


def test_a_graph_that_never_runs_accepts_nothing(server):
    g = Graph()
    g.MatMul(g.input("x", "float32[b, 3]"), g.zeros("float32[4, 2]"))
    reply = ask(server, g)
    assert reply.verdict == pb.NO and not reply.HasField("smallest")


def test_the_commands_exit_one_on_an_invalid_size():
    unet = MODELS / "unet_depth2.pb"
    for command in "infer", "inputs":
        assert program.run(command, unet, "--feed", "x=1,30,30,2").returncode == 1
        assert program.run(command, unet, "--feed", "x=1,32,32,2").returncode == 0
    assert json.loads(program.run("inputs", unet, "--json").stdout)["verdict"] == "YES"
