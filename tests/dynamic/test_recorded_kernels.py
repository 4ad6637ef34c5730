"""Replays graphs whose results TensorFlow computed. tests/verify/test_kernels_against_runtime.py
records them, and explains their probes."""

import gzip
import os
import pathlib
import random

import pytest
from support import wire
from support.answers import infer
from support.program import pb

GRAPHS = sorted((pathlib.Path(__file__).parent / "recorded/kernels").glob("*.pb.gz"))
each_graph = pytest.mark.parametrize("path", GRAPHS, ids=lambda path: path.name.split(".")[0])
EXTREMES = [0, 1, -1, 2, -2, 7, 255, 2**20, 2**31 - 1, -(2**31), 2**62, 2**63 - 1, -(2**63)]


@each_graph
def test_kernels_compute_what_tensorflow_did(server, path):
    answer = infer(server, gzip.decompress(path.read_bytes()), dynamic=True)
    rows = {
        name: answer.dims(name)[0] for name in answer.nodes if name.startswith(("same.", "exact."))
    }
    assert answer.errors == {} and len(rows) > 4
    assert [name for name in rows if rows[name] != 0 and name.startswith("same.")] == []
    assert [name for name in rows if rows[name] != 0 and isinstance(rows[name], int)] == []


def read_varint(data, at):
    end = next(i for i in range(at, len(data)) if data[i] < 128) + 1
    return sum((byte & 127) << 7 * i for i, byte in enumerate(data[at:end])), end


def rewrite(message, change):
    """Replaces each varint or length-delimited field's value by change(number, value)."""
    at, parts = 0, []
    while at < len(message):
        start, (tag, at) = at, read_varint(message, at)
        if tag & 7 in (1, 5):
            at += 8 if tag & 7 == 1 else 4
            parts.append(message[start:at])
            continue
        value, at = read_varint(message, at)
        if tag & 7 == 2:
            value, at = message[at : at + value], at + value
        parts.append(wire.field(tag >> 3, change(tag >> 3, value)))
    return b"".join(parts)


def spoiled(graph, chance):
    """The graph, with extreme numbers in a few constants and attrs, and a few bytes changed."""

    def in_tensor(number, value):
        if number in (7, 10) and isinstance(value, bytes):  # One int32 or int64.
            return wire.varint(chance.choice(EXTREMES))
        if number not in (4, 8) or not value:
            return value
        width = min(chance.choice([1, 4, 8]), len(value))
        at = chance.randrange(len(value) // width) * width
        bits = (chance.choice(EXTREMES) % 2**64).to_bytes(8, "little")
        return value[:at] + bits[:width] + value[at + width :]

    def in_attr(number, value):
        if number == 8:
            return rewrite(value, in_tensor)
        return chance.choice(EXTREMES[:8]) if number == 3 else value

    def in_node(number, entry):
        if number != 5 or entry.startswith(b"\n\x01N") or chance.random() > 0.15:
            return entry
        return rewrite(entry, lambda part, attr: rewrite(attr, in_attr) if part == 2 else attr)

    return rewrite(graph, lambda number, node: rewrite(node, in_node) if number == 1 else node)


@each_graph
def test_extreme_data_still_gets_a_whole_answer(server, path):
    graph = gzip.decompress(path.read_bytes())

    def root_nodes(data):
        options = pb.Options(max_computed_bytes=1 << 22, omit_bodies=True, omit_inputs=True)
        request = pb.InferRequest(graph=pb.Graph(data=data), options=options)
        return len(server.call("InferDynamic", request).nodes)

    expected = root_nodes(graph)
    for seed in range(int(os.environ.get("SEEDS", "4"))):
        assert root_nodes(spoiled(graph, random.Random(seed))) == expected, seed
