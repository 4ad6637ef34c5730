"""Measures shaped beside Grappler, in one run. `./dev bench [GRAPH.pb...]` runs it."""

import argparse
import json
import os
import pathlib
import re
import statistics
import subprocess
import sys
import tempfile
import time
import uuid

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1]))

from support import program, wire  # noqa: E402
from support.graphs import Graph  # noqa: E402
from support.program import pb  # noqa: E402

MODELS = program.ROOT / "tests/models"
RUNS = 11


def request_for(graph, feeds=()):
    return pb.InferRequest(graph=pb.Graph(data=graph), feeds=feeds).SerializeToString()


def engine(request, method="static", runs=RUNS, threads=1):
    with tempfile.NamedTemporaryFile() as file:
        file.write(request)
        file.flush()
        command = [program.BUILD / "engine_bench", method, file.name, str(runs), str(threads)]
        return json.loads(subprocess.check_output(command))


def median_ms(action, runs=RUNS):
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        action()
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times[1:])


def round_trip_ms(server, graph):
    """Each request ends in a node of its own, so that no cache could answer it."""
    nodes = [b"\x0a\x20" + uuid.uuid4().hex.encode() + b"\x12\x04NoOp" for _ in range(RUNS + 1)]
    requests = [request_for(graph + b"\x0a" + wire.varint(len(node)) + node) for node in nodes]
    return median_ms(lambda: server.call_bytes("InferStatic", requests.pop()))


def best_of(rounds, measure):
    """Each figure's least over several rounds, since a shared machine's speed comes and goes."""
    results = [measure() for _ in range(rounds)]
    return {name: min(figures[name] for figures in results) for name in results[0]}


def time_with_grappler(peer, path):
    timed = subprocess.run([peer / "bin/grappler_peer", "time", path, "5"], capture_output=True)
    return None if timed.returncode else json.loads(timed.stdout)


def compare_with_grappler(rounds, peer, paths):
    node_counts = {}

    def measure():
        times = {}
        for path in paths:
            if theirs := time_with_grappler(peer, path):
                graph, node_counts[path] = path.read_bytes(), theirs["nodes"]
                times[path, "Grappler"] = theirs["total_ms"]
                times[path, "RPC"] = round_trip_ms(server, graph)
                times[path, "engine"] = engine(request_for(graph))["ms"]
        return times

    with program.Server() as server:
        times = best_of(rounds, measure)

    print(
        f"{'':30}{'nodes':>7}{'Grappler ms':>13}"
        f"{'RPC ms':>9}{'ratio':>7}{'engine ms':>11}{'ratio':>7}"
    )
    rpc_ratios, engine_ratios = [], []
    for path in paths:
        if path not in node_counts:
            print(f"{path.stem[:29]:30}Grappler fails on it")
            continue
        theirs, rpc, alone = (times[path, side] for side in ("Grappler", "RPC", "engine"))
        rpc_ratios.append(theirs / rpc)
        engine_ratios.append(theirs / alone)
        print(
            f"{path.stem[:29]:30}{node_counts[path]:7}{theirs:13.2f}{rpc:9.2f}"
            f"{rpc_ratios[-1]:7.1f}{alone:11.3f}{engine_ratios[-1]:7.1f}"
        )
    print()
    for label, ratios in ("A whole RPC", rpc_ratios), ("The engine alone", engine_ratios):
        if ratios:
            figure = f"{statistics.geometric_mean(ratios):.1f}x, lowest {min(ratios):.1f}x"
            report(f"{label} against Grappler, geometric mean", figure)


def report(what, figure):
    print(f"{what:66}{figure}", flush=True)


def dense_chain(node_count):
    g = Graph()
    x = g.input("x", "float32[?, 64]")
    for _ in range(node_count // 5):
        x = g.Relu(g.BiasAdd(g.MatMul(x, g.zeros("float32[64, 64]")), g.zeros("float32[64]")))
    return g.serialize()


def scaling(rounds):
    requests = {n: request_for(dense_chain(n)) for n in (50_000, 500_000)}
    times = best_of(rounds, lambda: {n: engine(requests[n])["ms"] / n for n in requests})
    small, large = times.values()
    figure = f"{large / small:.2f}x ({1000 * large:.2f} and {1000 * small:.2f} µs)"
    report("Time a node at 500,000 nodes against 50,000", figure)


def peak_megabytes(command):
    """By way of `time`: a child of this large process would start with its peak."""
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], capture_output=True, text=True)
    return int(done.stderr.split()[-1]) / 1024


def memory(peer, path):
    with program.Server() as server:
        server.call_bytes("InferStatic", request_for(path.read_bytes()))
        status = pathlib.Path(f"/proc/{server.process.pid}/status").read_text()
    ours = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024
    theirs = peak_megabytes([peer / "bin/grappler_peer", "time", path, "1"])
    report(f"The server's peak RSS on {path.stem}", f"{ours:.0f} MB (Grappler: {theirs:.0f} MB)")


def two_workers(rounds, path):
    request = request_for(path.read_bytes())
    runs = max(RUNS, int(500 / engine(request)["ms"]))
    seconds_a_call = best_of(
        rounds,
        lambda: {n: 1 / engine(request, runs=runs, threads=n)["calls_a_second"] for n in (1, 2)},
    )
    figure = f"{seconds_a_call[1] / seconds_a_call[2]:.2f}x"
    report(f"Two workers against one, on {path.stem}", figure)


def command_line(peer):
    def timed(command, runs):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return median_ms(lambda: subprocess.run(command, check=True, **quiet), runs)

    model = MODELS / "classifier"
    ours = timed([program.BINARY, "infer", model], RUNS)
    show = ["show", "--dir", model, "--tag_set", "serve", "--signature_def", "serving_default"]
    theirs = timed([peer / "bin/saved_model_cli", *show], 3)
    report("shaped infer against saved_model_cli show", f"{theirs / ours:.0f}x ({ours:.1f} ms)")


def dynamic_against_static(rounds, name, other_size):
    graph = (MODELS / f"{name}.pb").read_bytes()
    with program.Server() as server:
        reply = pb.InferResponse.FromString(server.call_bytes("InferStatic", request_for(graph)))
    for batch in 1, 1024:
        feeds = []
        for entry in reply.signatures[0].inputs:
            sizes = [
                dim.size if dim.size >= 0 else other_size for dim in entry.properties.shape.dim
            ]
            dims = [{"size": size} for size in [batch, *sizes[1:]][: len(sizes)]]
            feeds.append(pb.Feed(tensor=entry.tensor, shape=pb.TensorShape(dim=dims)))
        requests = {"static": request_for(graph), "dynamic": request_for(graph, feeds)}
        times = best_of(
            rounds,
            lambda requests=requests: {way: engine(requests[way], way)["ms"] for way in requests},
        )
        figure = f"{times['dynamic'] / times['static']:.2f}x"
        report(f"InferDynamic against InferStatic, {name} at batch {batch}", figure)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=pathlib.Path, help="the prefix that tests/peer/install prints")
    parser.add_argument("graphs", nargs="*", type=pathlib.Path, help="binary GraphDefs")
    parser.add_argument("--rounds", type=int, default=5, help="more for a noisy machine")
    arguments = parser.parse_intermixed_args()
    rounds = max(arguments.rounds, 1)
    paths = arguments.graphs or sorted(MODELS.glob("*.pb"))
    largest = max(paths, key=os.path.getsize)

    compare_with_grappler(rounds, arguments.peer, paths)
    scaling(rounds)
    memory(arguments.peer, largest)
    two_workers(rounds, MODELS / "bert.pb")
    command_line(arguments.peer)
    dynamic_against_static(rounds, "resnet50", 224)
    dynamic_against_static(rounds, "bert", 32)


if __name__ == "__main__":
    main()
