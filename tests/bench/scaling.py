"""Prints the CPU time and peak memory of `shaped infer` on very large graphs, at two sizes each."""

import os
import pathlib
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator

ROOT = pathlib.Path(__file__).resolve().parents[2]
BINARY = pathlib.Path(os.environ.get("SHAPED_BUILD", ROOT / "build")) / "shaped"
Parts = Iterator[bytes]


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number: int, *parts: bytes | str) -> bytes:
    data = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return varint(number << 3 | 2) + varint(len(data)) + data


def attr(name: str, value: bytes) -> bytes:
    return field(5, field(1, name), field(2, value))


FLOAT = b"\x30\x01"
T = attr("T", FLOAT)
ROWS = attr("shape", field(7, field(2, b"\x08", varint(2**64 - 1))))


def node(name: str, op: str, *rest: bytes, number: int = 1) -> bytes:
    return field(number, field(1, name), field(2, op), *rest)


def placeholder(name: str) -> bytes:
    return node(name, "Placeholder", attr("dtype", FLOAT), ROWS)


def chain(count: int) -> Parts:
    yield placeholder("n0")
    for i in range(count):
        yield node(f"n{i + 1}", "Relu", field(3, f"n{i}"), T)


def text_chain(count: int) -> Parts:
    yield b'node { name: "n0" op: "Placeholder" attr { key: "dtype" value { type: 1 } } }'
    line = b'node { name: "n%d" op: "Relu" input: "n%d" attr { key: "T" value { type: 1 } } }\n'
    for i in range(count):
        yield line % (i + 1, i)


def wide_node(count: int) -> Parts:
    yield from (placeholder(f"n{i}") for i in range(count))
    inputs = (field(3, f"n{i}") for i in range(count))
    yield node("sum", "AddN", *inputs, T, attr("N", b"\x18" + varint(count)))


def functions(count: int) -> Parts:
    arguments = field(2, field(1, "a"), b"\x18\x01") + field(3, field(1, "b"), b"\x18\x01")
    body = node("r", "Relu", field(3, "a"), T, number=3)
    result = field(4, field(1, "b"), field(2, "r:activations:0"))
    yield placeholder("n0")
    for i in range(count):
        yield node(f"n{i + 1}", f"f{i}", field(3, f"n{i}"))
        yield field(2, field(1, field(1, field(1, f"f{i}"), arguments), body, result))


def weights(mebibytes: int) -> Parts:
    shape = field(2, field(2, b"\x08", varint(1 << 18)))
    value = attr("value", field(8, b"\x08\x01", shape, field(4, bytes(1 << 20))))
    for i in range(mebibytes):
        yield node(f"w{i}", "Const", attr("dtype", FLOAT), value)


CASES: dict[str, tuple[Callable[[int], Parts], int]] = {
    "a chain of {:,} nodes": (chain, 1_000_000),
    "a chain of {:,} nodes, as text": (text_chain, 1_000_000),
    "a node with {:,} inputs": (wide_node, 100_000),
    "{:,} functions, each called once": (functions, 100_000),
    "{:,} MiB of weights": (weights, 1024),
}


def measure(parts: Parts, heap_limit: int) -> tuple[float, float]:
    """Seconds of CPU, and MiB resident at the peak, the mapped file included."""
    with tempfile.NamedTemporaryFile() as file:
        file.writelines(parts)
        file.flush()
        process = subprocess.Popen(
            [BINARY, "infer", file.name],
            stdout=subprocess.DEVNULL,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (heap_limit, heap_limit)),
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("shaped infer failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    print("| Graph | CPU | Peak memory |\n|---|---|---|")
    for title, (make, size) in CASES.items():
        for count in size // 4, size:
            seconds, mebibytes = measure(make(count), 100_000_000 if make is weights else 2 << 30)
            print(f"| {title.format(count)} | {seconds:.2f} s | {mebibytes:.0f} MiB |", flush=True)


if __name__ == "__main__":
    main()
