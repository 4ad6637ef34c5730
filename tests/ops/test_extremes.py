"""Sends each case of tests/ops/*.txt with extreme numbers in place of its own.

Any answer will do, as long as it comes, and has only sizes that can be. Under the sanitizers this
also finds a rule that overflows or reads out of bounds. SHAPED_EXTREME_ROUNDS asks for more rounds.
"""

import collections
import os
import random
import re
import struct

import pytest
from support.answers import request
from support.op_cases import Case, read_cases

ROUNDS = int(os.environ.get("SHAPED_EXTREME_ROUNDS", 2))
EXTREMES = [0, 0, 1, -1, -2, 255, 2**31 - 1, -(2**31), 2**32, 2**62, 2**63 - 1, -(2**63)]
# An integer that is no part of a name, a real or an escape, and no count of repeats or port.
NUMBER = re.compile(r"(?<![\w.])(?<!\* )(?<!\)\[)-?\d+(?![\w.])")

FAMILIES = collections.defaultdict(list)
for each in read_cases():
    FAMILIES[each.place.split(":")[0]].append(each)


def extreme_request(case, chance):
    """None where the numbers chosen do not fit their dtypes."""
    call = case.parse().call
    share = 1.5 / max(len(NUMBER.findall(call)), 1)
    call = NUMBER.sub(
        lambda m: str(chance.choice(EXTREMES)) if chance.random() < share else m[0], call
    )
    try:
        graph = Case(case.place, call + " ->").parse().build().graph
        return call, request(graph, allow_empty_feeds=chance.random() < 0.5)
    except (struct.error, IndexError, OverflowError):
        return call, None


@pytest.mark.parametrize("family", FAMILIES)
def test_extreme_numbers_get_an_answer(server, family):
    chance, answered = random.Random(family), 0
    for case in FAMILIES[family] * ROUNDS:
        call, asked = extreme_request(case, chance)
        if not asked:
            continue
        print(call)  # The last one is the culprit.
        reply = server.call("InferStatic", asked, timeout=20)
        (node,) = (node for node in reply.nodes if node.name == "op")
        sizes = [dim.size for output in node.outputs for dim in output.shape.dim]
        assert all(size >= 0 or 0 <= -2 - size < len(reply.sizes) for size in sizes)
        answered += 1
    assert answered
