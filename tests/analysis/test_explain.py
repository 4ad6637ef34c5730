"""Where a size comes from, and where it was lost."""

import grpc
import pytest
from support.answers import request
from support.graphs import Graph
from support.program import pb


def explain(server, graph, tensor):
    return server.call("Explain", pb.ExplainRequest(infer=request(graph), tensor=tensor))


def chain(size):
    return [(link.size, link.node, link.passed_by) for link in size.chain]


def test_the_chain_lists_each_node_that_changed_a_size(server):
    g = Graph()
    x = g.input("x", "float32[h]")
    padded = g.Pad(g.Relu(x), [[1, 2]], name="pad")
    g.Tanh(g.Tanh(g.Tile(padded, [2], name="tile")), name="out")
    (size,) = explain(server, g, "out").sizes
    assert chain(size) == [("2 * h + 6", "tile", 2), ("h + 3", "pad", 0), ("h", "x", 1)]
    assert not size.losses


def test_a_size_is_followed_through_shape_values(server):
    g = Graph()
    doubled = g.Mul(g.Shape(g.input("x", "float32[n]")), 2, name="double")
    g.Fill(doubled, 0.0, name="out")
    assert [node for _, node, _ in chain(explain(server, g, "out").sizes[0])] == ["double", "x"]


def test_a_constant_comes_from_its_variable(server):
    g = Graph()
    kernel = g.ReadVariableOp(g.variable("kernel", "float32[3, 64]"), dtype="float32")
    g.MatMul(g.input("x", "float32[b, 3]"), kernel, name="out")
    assert chain(explain(server, g, "out:0").sizes[1]) == [("64", "kernel", 2)]


def test_a_lost_size_has_a_node_a_reason_and_a_fix(server):
    g = Graph()
    g.Neg(g.Unique(g.input("x", "int32[n]"), name="unique")[0], name="out")
    (loss,) = explain(server, g, "out").sizes[0].losses
    assert (loss.node, loss.reason) == ("unique", pb.SymbolicSize.DATA_DEPENDENT)
    assert "--hint unique:0=" in loss.fix


def test_an_unknown_rank_is_traced_to_its_input(server):
    g = Graph()
    g.Sum(g.input("x", "float32[...]"), 0, name="out")
    (size,) = explain(server, g, "out").sizes
    assert size.axis == -1 and "--feed x:0=" in size.losses[0].fix


def test_a_tensor_in_a_body_is_named_by_its_path(server):
    g = Graph()
    f = g.function("f", x="float32")
    f.returns(f.Tile(f.args[0], [3], name="tile"))
    g.PartitionedCall([g.input("x", "float32[n]")], f=f, name="call")
    reply = explain(server, g, "call[f]/tile:0")
    assert reply.shape == "[3 * n]"
    assert [node for _, node, _ in chain(reply.sizes[0])] == ["call[f]/tile", "x"]
    with pytest.raises(grpc.RpcError, match="names no tensor"):
        explain(server, g, "call[f]/missing")
