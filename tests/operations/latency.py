#!/usr/bin/python3
"""What the transport costs, and how soon a cancelled call gives its worker back."""

import argparse
import statistics
import time

import harness
from support import serving
from support.serving import INFER, SLOW

SMALL = serving.request_for(serving.chain(1))


def milliseconds(action):
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def round_trip(server, request, runs):
    times = [milliseconds(lambda: server.call(INFER, request)) for _ in range(runs + 1)]
    return statistics.median(times[1:])


def after_cancel(server):
    """From the cancel to the reply of a call that waits for the only worker."""
    busy = server.start_call(SLOW, serving.slow_request())
    time.sleep(0.2)
    assert not busy.done()
    return milliseconds(lambda: (busy.cancel(), server.call(INFER, SMALL)))


def after_deadline(server):
    request = serving.slow_request()
    both = milliseconds(
        lambda: (server.refusal(SLOW, request, timeout=0.2), server.call(INFER, SMALL))
    )
    return both - 200


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    runs = parser.parse_args().runs
    verdict = harness.Verdict()
    with serving.ObservedServer("--workers", 1) as server:
        for size in (0, 10**5, 10**6, 10**7, 5 * 10**8):
            request = serving.request_for(serving.with_weights(serving.chain(1), size))
            median = round_trip(server, request, runs if size < 10**8 else 3)
            verdict.show(f"round trip with {size / 1e6:g} MB of weights", f"{median:.2f} ms")
        verdict.show("peak RSS", f"{server.memory('VmHWM') / 1e6:.0f} MB")
        for name, measure in (("cancel", after_cancel), ("deadline", after_deadline)):
            slowest = max(measure(server) for _ in range(runs))
            verdict.show(
                f"slowest stop after a {name} (under 50)", f"{slowest:.1f} ms", slowest < 50
            )
    verdict.exit()


if __name__ == "__main__":
    main()
