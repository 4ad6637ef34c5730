"""Checks that each folder of src/ includes only those before it, and that none does I/O."""

import pathlib
import re
import sys

LAYERS = "base wire dim graph load infer rules exec analyze rewrite reply view engine".split()
OUTSIDE = re.compile(r"grpc|uv\.h|unistd\.h|fcntl\.h|pthread\.h|sys/(socket|stat|mman)\.h")
SOURCES = pathlib.Path(__file__).resolve().parents[2] / "src"


def faults(path):
    layer = path.relative_to(SOURCES).parts[0]
    if layer not in LAYERS:
        yield f"{path}: src/{layer} has no place in the order"
        return
    for included in re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.MULTILINE):
        folder = included.split("/")[0]
        if folder in LAYERS[LAYERS.index(layer) + 1 :] or folder in ("cli", "server"):
            yield f"{path}: {layer} comes before {folder}, but includes {included}"
        elif OUTSIDE.match(included):
            yield f"{path}: the engine has no use for {included}"


if __name__ == "__main__":
    found = [fault for path in sorted(SOURCES.rglob("*.[ch]")) for fault in faults(path)]
    sys.exit("\n".join(found) or None)
