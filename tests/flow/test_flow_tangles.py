"""Seeded random wirings of v1 control flow, nearly all malformed: each must still be answered."""

import random

import pytest
from flow_builders import Lowered, add_rows, count_to, rows
from support import wire
from support.answers import infer

NODE_NAME, NODE_INPUT = 1, 3


def sound_graph():
    form = Lowered()
    g = form.g

    def inner(b, i, x):
        return form.cond(b, b.Less(i, rows(b, x)), [x], add_rows, lambda b, x: b.Neg(x))

    def outer(b, i, x):
        b.ControlTrigger(after=[x])
        return count_to(form, i, [x], inner, at=b, name=None)[1]

    x = g.input("x", "float32[n, 3]")
    form.cond(g, g.input("p", "bool[]"), [count_to(form, 3, [x], outer)[1]], add_rows, add_rows)
    return g


def texts(node, number):
    """The leading name, op and input fields of a serialized node, which are all short."""
    found, at = [], 0
    while at < len(node) and node[at] >> 3 <= NODE_INPUT:
        if node[at] >> 3 == number:
            found.append(node[at + 2 : at + 2 + node[at + 1]].decode())
        at += 2 + node[at + 1]
    return found


def rewire(g, chance):
    names = [texts(node, NODE_NAME)[0] for node in g.nodes]
    for _ in range(chance.randint(1, 4)):
        index = chance.randrange(len(g.nodes))
        inputs, other = texts(g.nodes[index], NODE_INPUT), chance.choice([*names, "absent"])
        if not inputs or chance.random() < 0.3:
            g.nodes[index] += wire.field(NODE_INPUT, "^" + other)
            continue
        old = wire.field(NODE_INPUT, chance.choice(inputs))
        new = wire.field(NODE_INPUT, other + chance.choice(["", "", ":1"]))
        g.nodes[index] = g.nodes[index].replace(old, chance.choice([new, new, new, b""]), 1)
    if chance.random() < 0.3:
        chance.shuffle(g.nodes)
    return names


@pytest.mark.parametrize("seed", range(6))
def test_every_node_is_answered(server, seed):
    chance = random.Random(seed)
    g = sound_graph()
    nodes = g.nodes
    for _ in range(25):
        g.nodes = list(nodes)
        names = rewire(g, chance)
        fetches = chance.choice([[], [chance.choice(names)]])
        for feeds in (None, {"x": "[2, 3]", "p": True}):
            answer = infer(server, g, feeds, dynamic=bool(feeds), fetches=fetches, max_steps=3000)
            assert sorted(answer.nodes) == sorted(names)
