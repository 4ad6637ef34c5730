"""InferReshape. tests/verify/test_reshape_against_xla.py holds it against XLA itself."""

import grpc
import pytest
from support import program
from support.graphs import Graph
from support.program import pb


@pytest.mark.parametrize(
    ("arguments", "result"),
    [
        ("f32[<=4,6] 24", "f32[<=24]"),
        ("f32[<=4,6]{1,0} 4 2 3", "f32[<=4,2,3]"),
        ("s8[2,<=12] 2,3,4 --inferred-dimension 2", "s8[2,3,<=4]"),
        ("pred[<=5] [1,5]", "pred[1,<=5]"),
        ("f32[<=1,6] 2,3,1", "f32[<=2,3,1]"),
        ("f32[<=1] 1,1", "f32[1,<=1]"),
        ("f32[<=3,0] 0", "f32[<=0]"),
        ("f32[<=2,3] 6 --dimensions 1,0", "f32[<=6]"),
        ("bf16[1,1] []", "bf16[]"),
    ],
)
def test_dynamic_dimensions_are_followed(arguments, result):
    done = program.run("reshape", *arguments.split())
    assert (done.returncode, done.stdout, done.stderr) == (0, result + "\n", "")


def test_a_lost_dimension_gets_a_warning():
    done = program.run("reshape", "f32[<=12]", "3,4")
    assert (done.returncode, done.stdout) == (0, "f32[3,4]\n")
    assert "dynamic dimension 0 of f32[<=12] is lost" in done.stderr


@pytest.mark.parametrize(
    ("operand", "rest", "message"),
    [
        ({}, {"new_sizes": [5, 5]}, "f32[<=4,6] to f32[5,5]: they have 24 and 25 elements"),
        ({}, {"new_sizes": [3, 8]}, "f32[<=4,6] to f32[3,8]: dynamic dimension 0 would be both"),
        ({}, {"new_sizes": [-1, 6]}, "to f32[-1,6]: the size -1 is negative"),
        ({}, {"new_sizes": [2**62, 4]}, "overflows"),
        ({}, {"dimensions": [0, 0]}, "not a permutation"),
        ({}, {"dimensions": [0]}, "not a permutation"),
        ({}, {"inferred_dimension": 1}, "the inferred dimension 1 is not an axis"),
        ({}, {"inferred_dimension": -2}, "the inferred dimension -2 is not an axis"),
        ({}, {"new_sizes": [1] * 255}, "the limit on rank, 254"),
        ({"element_type": 13}, {}, "tuple[<=4,6] to tuple[24]: the operand is not an array"),
        ({"is_dynamic_dimension": [True]}, {}, "is_dynamic_dimension has 1 entries"),
    ],
)
def test_refusals(server, operand, rest, message):
    shape = {"element_type": 11, "dimensions": [4, 6], "is_dynamic_dimension": [True, False]}
    fields = {"operand": shape | operand, "dimensions": [0, 1], "new_sizes": [24]} | rest
    with pytest.raises(grpc.RpcError) as caught:
        server.call("InferReshape", pb.InferReshapeRequest(**fields))
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert message in caught.value.details()


@pytest.mark.parametrize(
    ("shape", "status"), [("f32[5]", 1), ("f33[4]", 2), ("f32[4", 2), ("f32[?]", 2), ("4", 2)]
)
def test_a_refusal_is_not_bad_usage(shape, status):
    assert program.run("reshape", shape, 4).returncode == status


def test_a_bound_survives_a_reshape_in_a_graph():
    g = Graph()
    x = g.input("x", "bool[2, 2]")
    g.Reshape(g.Where(x), [-1], name="flat")
    done = program.run("infer", "-", "--xla", stdin=g.serialize())
    (row,) = [line for line in done.stdout.splitlines() if "Reshape" in line]
    assert "s64" in row
    assert "[<=8]" in row
