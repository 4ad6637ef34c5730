#!/usr/bin/python3
"""Three replicas behind HAProxy, with deploy/haproxy/haproxy.cfg, through a rolling restart and a
kill -9. The Python client must lose no call, whether it sends graphs or their ids."""

import argparse
import contextlib
import os
import shutil
import subprocess
import time

import harness
import shaped
from support import serving
from support.program import free_address


class Replica:
    """A server that comes back on the same ports, with an empty cache."""

    def __init__(self):
        self.address, self.metrics_address = free_address(), free_address()
        self.start()

    def start(self):
        ports = ["--listen", self.address, "--metrics-listen", self.metrics_address]
        self.server = serving.ObservedServer(*ports, "--drain-delay", "2s")

    def count(self, name):
        return self.server.metrics()[name]

    def wait_for_traffic(self):
        serving.wait_until(lambda: self.count("shaped_cache_hits_total") > 0)

    def kill_during_a_call(self):
        serving.wait_until(lambda: self.count("shaped_admitted_calls") > 0)
        self.server.process.kill()
        self.server.process.wait()


@contextlib.contextmanager
def haproxy(replicas):
    settings = {"SHAPED_FRONTEND": free_address()}
    for number, replica in enumerate(replicas, 1):
        settings[f"SHAPED_REPLICA_{number}"] = replica.address
        settings[f"SHAPED_CHECK_PORT_{number}"] = replica.metrics_address.rpartition(":")[2]
    program = shutil.which("haproxy") or "/usr/sbin/haproxy"
    command = [program, "-q", "-db", "-f", harness.ROOT / "deploy/haproxy/haproxy.cfg"]
    with subprocess.Popen(command, env={**os.environ, **settings}) as process:
        try:
            yield settings["SHAPED_FRONTEND"]
        finally:
            process.terminate()


def disturb(replicas, pause):
    for replica in replicas:
        replica.wait_for_traffic()
    for replica in replicas:
        time.sleep(pause)
        replica.server.stop()
        replica.start()
        replica.wait_for_traffic()
    replicas[0].kill_during_a_call()
    time.sleep(pause)
    replicas[0].start()
    replicas[0].wait_for_traffic()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--pause", type=float, default=3, help="seconds between disturbances")
    args = parser.parse_args()

    with contextlib.ExitStack() as stack:
        replicas = []
        for _ in range(3):
            replicas.append(Replica())
            stack.callback(lambda replica=replicas[-1]: replica.server.process.kill())
        address = stack.enter_context(haproxy(replicas))
        clients = [stack.enter_context(shaped.Client(address)) for _ in range(args.clients)]
        graphs = {width: serving.chain(200 * width, width) for width in range(1, 9)}
        registered = {width: clients[0].register_graph(data) for width, data in graphs.items()}

        def step(index, rng):
            width, batch = rng.choice(list(graphs)), rng.randint(1, 1000)
            kind, source = rng.choice([("by id", registered), ("with the graph", graphs)])
            result = clients[index].infer_static(source[width], {"x": [batch, width]})
            assert list(result["n199"].shape) == [batch, width], "a wrong reply"
            return kind

        with harness.Load(step, range(args.clients)) as load:
            disturb(replicas, args.pause)
        refilled = sum(replica.count("shaped_cache_graphs") for replica in replicas)

    verdict = harness.Verdict()
    for kind in ("by id", "with the graph"):
        verdict.show(f"calls {kind}", load.counts[kind], load.counts[kind])
    verdict.show("graphs in the restarted caches", f"{refilled:.0f} of {3 * len(graphs)}", refilled)
    verdict.show("calls lost", load.failures.total(), not load.failures)
    verdict.exit()


if __name__ == "__main__":
    main()
