"""Holds `shaped reshape` against XLA's own InferReshapeShape, on seeded random queries."""

import json
import os
import pathlib
import random
import subprocess
import sys
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
BINARY = pathlib.Path(os.environ.get("SHAPED_BUILD", ROOT / "build")).resolve() / "shaped"
PEER = pathlib.Path(sys.executable).parent / "xla_reshape_peer"
QUERIES = 500


def random_query(chance):
    sizes = chance.choices([1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 6, 6, 0], k=chance.randint(0, 5))
    factors = [f for size in sizes for f in {4: [2, 2], 6: [2, 3], 1: []}.get(size, [size])]
    if chance.random() < 0.3:
        chance.shuffle(factors)
    new_sizes = []
    for factor in factors:
        new_sizes.append(factor * (new_sizes.pop() if new_sizes and chance.random() < 0.4 else 1))
    for _ in range(chance.choice([0, 0, 1, 2])):
        new_sizes.insert(chance.randint(0, len(new_sizes)), chance.choice([1] * 9 + [2]))
    dynamic = [int(chance.random() < 0.35) for _ in sizes]
    inferred = chance.choice([-1, chance.randint(-1, len(new_sizes) - 1)])
    return sizes, dynamic, chance.sample(range(len(sizes)), len(sizes)), new_sizes, [inferred]


def notation(sizes, dynamic):
    return "f32[" + ",".join("<=" * flag + str(size) for size, flag in zip(sizes, dynamic)) + "]"


class Reshape(unittest.TestCase):
    def test_random_queries(self):
        chance = random.Random(0)
        queries = [random_query(chance) for _ in range(QUERIES)]
        lines = ["|".join(" ".join(map(str, part)) for part in query) for query in queries]
        peer = subprocess.run([PEER], input="\n".join(lines), capture_output=True, text=True)
        answers = [json.loads(line) for line in peer.stdout.splitlines()]
        self.assertEqual(len(answers), QUERIES)
        for (sizes, dynamic, order, new_sizes, (inferred,)), flags in zip(queries, answers):
            command = [BINARY, "reshape", notation(sizes, dynamic), str(new_sizes)]
            command += [f"--dimensions={order}", f"--inferred-dimension={inferred}"]
            done = subprocess.run(command, capture_output=True, text=True)
            expected = (1, "") if flags is None else (0, notation(new_sizes, flags))
            self.assertEqual((done.returncode, done.stdout.strip()), expected, command)


if __name__ == "__main__":
    unittest.main()
