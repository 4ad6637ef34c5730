"""The engine takes shortcuts through usual bytes and repeated nodes. None may change an answer."""

import random

import pytest
from support import program, wire
from support.answers import infer, request
from support.graphs import Graph
from support.program import pb

MODELS = ["keras_lstm", "unet", "v1_bidirectional_lstm"]


def model(name):
    return (program.ROOT / "tests/models" / f"{name}.pb").read_bytes()


def read_varint(data, at):
    value = shift = 0
    while data[at] & 128:
        value, shift, at = value | (data[at] & 127) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def split(message):
    """Its fields' numbers and contents. They are all length-delimited."""
    at, found = 0, []
    while at < len(message):
        tag, at = read_varint(message, at)
        size, at = read_varint(message, at)
        found.append((tag >> 3, message[at : at + size]))
        at += size
    return found


def padded_field(number, content, rng):
    """A varint may end in needless zeros."""
    size = wire.varint(len(content))
    for _ in range(rng.choice([0, 0, 1, 2])):
        size = size[:-1] + bytes([size[-1] | 128, 0])
    return wire.varint(number << 3 | 2) + size + content


def scrambled_node(node, rng):
    fields = [
        (number, b"".join(padded_field(*part, rng) for part in rng.sample(split(content), 2)))
        if number == 5
        else (number, content)
        for number, content in split(node)
    ]
    inputs = iter([item for item in fields if item[0] == 3])
    fields += [(4, b"/cpu:0"), (99, b"unknown")]
    rng.shuffle(fields)
    fields = [next(inputs) if item[0] == 3 else item for item in fields]
    overridden = wire.field(2, "NoOp") if rng.random() < 0.2 else b""
    return overridden + b"".join(padded_field(*item, rng) for item in fields)


@pytest.mark.parametrize("name", MODELS)
def test_the_order_and_the_padding_of_fields_do_not_matter(server, name):
    rng, plain = random.Random(name), model(name)
    scrambled = b"".join(
        padded_field(number, scrambled_node(content, rng) if number == 1 else content, rng)
        for number, content in split(plain)
    )
    expected = server.call("InferStatic", request(plain))
    assert expected.nodes and server.call("InferStatic", request(scrambled)) == expected


@pytest.mark.parametrize("name", MODELS)
def test_values_are_all_that_include_values_adds(server, name):
    full = server.call("InferStatic", request(model(name)))
    plain = server.call("InferStatic", request(model(name), include_values=False))

    def shapes(reply):
        def sizes(shape):
            return [
                d.size if d.size >= -1 else reply.sizes[-2 - d.size].expression for d in shape.dim
            ]

        return [
            (node.name, item.dtype, sizes(item.shape), [sizes(h.shape) for h in item.handle_data])
            for node in reply.nodes
            for item in [*node.inputs, *node.outputs]
        ]

    assert shapes(plain) and shapes(plain) == shapes(full)


def test_names_of_any_length_and_script_come_back(server):
    g = Graph()
    x = g.input("x", "float32[3]")
    names = ["n" * size for size in (*range(1, 50), 127, 128, 300)]
    names += ["a" * at + "é" + "b" * (38 - at) for at in range(39)] + ["é", "aéb", "abcdefgé"]
    for name in names:
        g.Relu(x, name=name)
    reply = server.call("InferStatic", pb.InferRequest(graph=pb.Graph(data=g.serialize())))
    assert [node.name for node in reply.nodes] == ["x", *names]
    assert {node.op for node in reply.nodes[1:]} == {"Relu"}


@pytest.mark.parametrize("fed", ["first", "second"])
def test_feeding_one_of_equal_constants_leaves_the_others(server, fed):
    g = Graph()
    names = ["first", "second", "third"]
    for name in names:
        g.const([1, 2], name=name)
    answer = infer(server, g, {fed: "[5]"})
    assert {name: answer[name] for name in names} == {
        name: "int32[5]" if name == fed else "int32[2]" for name in names
    }


def test_a_node_does_not_inherit_the_fault_of_one_with_its_attrs(server):
    g = Graph()
    x = g.input("x", "float32[3]")
    g.Relu(x, name="twin")
    g.Relu(x, name="twin")
    g.node("Relu", x, x, name="crowded", T="float32")
    g.node("Relu", "later", name="early", T="float32")
    g.Relu(x, name="later")
    answer = infer(server, g)
    assert set(answer.errors) == {"twin", "crowded"} and answer["early"] == "float32[3]"
