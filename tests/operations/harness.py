"""What the scripts here share. Importing it puts tests/support and the Python client in reach."""

import collections
import pathlib
import random
import sys
import threading

ROOT = pathlib.Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "tests"), str(ROOT / "service/python")]


def percentile(values, fraction):
    return sorted(values)[min(int(len(values) * fraction), len(values) - 1)]


class Verdict:
    """Prints each figure beside what it is, and remembers whether any missed its target."""

    def __init__(self):
        self.passed = True

    def show(self, name, figure, is_met=True):
        print(f"{name:44}{figure}{'' if is_met else '   FAILED'}", flush=True)
        self.passed &= bool(is_met)

    def exit(self):
        print("passed" if self.passed else "FAILED")
        sys.exit(0 if self.passed else 1)


class Load:
    """Threads that each repeat `step(index, rng)` while the block lasts.

    `counts` tallies what the steps return, and `failures` what they raise."""

    def __init__(self, step, indices):
        self.counts, self.failures = collections.Counter(), collections.Counter()
        self._step, self._lock, self._stop = step, threading.Lock(), threading.Event()
        self._threads = [threading.Thread(target=self._repeat, args=[i]) for i in indices]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        for thread in self._threads:
            thread.join()
        for failure, count in self.failures.most_common(10):
            print(f"{count} x {failure}", file=sys.stderr)

    def _repeat(self, index):
        rng = random.Random(index)
        while not self._stop.is_set():
            try:
                tally, key = self.counts, self._step(index, rng)
            except Exception as error:
                tally, key = self.failures, repr(error)[:300]
            with self._lock:
                tally[key] += 1
