"""shaped's kernels compute what TensorFlow's do. Run it with the peer's Python:

    python tests/verify/test_kernels_against_runtime.py [-k strings]
    python tests/verify/test_kernels_against_runtime.py --record   # for tests/dynamic

Each result gets probes: Where nodes over its differences from what TensorFlow computed. Their
shapes need every element, and must have no rows. SEEDS in the environment sets how many are tried.
"""

import gzip
import json
import os
import pathlib
import subprocess
import sys
import tempfile
import unittest

os.environ.update(TF_CPP_MIN_LOG_LEVEL="3", TF_ENABLE_ONEDNN_OPTS="0", CUDA_VISIBLE_DEVICES="")

import numpy as np
import tensorflow as tf
from kernel_cases import CASES, Data

v1, raw = tf.compat.v1, tf.raw_ops
ROOT = pathlib.Path(__file__).resolve().parents[2]
BINARY = pathlib.Path(os.environ.get("SHAPED_BUILD", ROOT / "build")).resolve() / "shaped"
RECORDED = ROOT / "tests/dynamic/recorded"


def session():
    config = v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    return v1.Session(config=config)


def add_probes(tensor, value):
    """A `same` probe must be decided. An `exact` one may be left open, but never be wrong."""

    def probe(kind, differences):
        raw.Where(condition=tf.reshape(differences, [-1]), name=f"{kind}.{tensor.op.name}")

    expected = tf.constant(value, tensor.dtype)
    probe("same", raw.NotEqual(x=raw.Shape(input=tensor), y=np.int32(np.shape(value))))
    probe("exact" if tensor.dtype.is_floating else "same", raw.NotEqual(x=tensor, y=expected))
    if tensor.dtype.is_floating:
        margin = np.nan_to_num(1e-3 * (1 + np.abs(np.float64(value))), posinf=1)
        probe("same", tf.abs(tf.cast(tensor, tf.float64) - np.float64(value)) > margin)


def probed(case, seed):
    with tf.Graph().as_default() as graph, session() as running:
        tensors = tf.nest.flatten(case(Data(seed)), expand_composites=True)
        for tensor, value in zip(tensors, running.run(tensors)):
            add_probes(tensor, value)
    return graph.as_graph_def().SerializeToString(deterministic=True)


def infer(graph, *flags):
    arguments = [BINARY, "infer", "-", "--dynamic", "--json", *flags]
    done = subprocess.run(arguments, input=graph, capture_output=True)
    assert done.returncode == 0, done.stderr or json.loads(done.stdout)["diagnostics"]
    return json.loads(done.stdout)


def sizes(node):
    return [int(dim["size"]) for dim in node["outputs"][0]["shape"].get("dim", ())]


def traced_run():
    """A graph whose sizes only a run can tell, what a run recorded of it, and those sizes."""

    @tf.function(autograph=False)
    def pick(x):
        return tf.boolean_mask(x, tf.random.uniform([50], seed=2) < 0.5, name="picked")

    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [None, 3], name="x")
        kept = tf.where(tf.random.uniform([50], seed=1) < 0.5, name="kept")
        fetches = [tf.gather_nd(x, kept, name="rows"), tf.identity(pick(x), name="called")]
        options = v1.RunOptions(trace_level=v1.RunOptions.FULL_TRACE)
        config = v1.ConfigProto(graph_options={"build_cost_model": 1})
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        metadata = v1.RunMetadata()
        with v1.Session(config=config) as running:
            results = running.run(fetches, {x: np.ones([50, 3])}, options, metadata)
    shapes = {"rows": list(results[0].shape), "called": list(results[1].shape)}
    return graph.as_graph_def().SerializeToString(), metadata, shapes


class KernelsAgainstRuntime(unittest.TestCase):
    def verify(self, case):
        faults = []
        for seed in range(int(os.environ.get("SEEDS", "4"))):
            for node in infer(probed(case, seed))["nodes"]:
                kind = node["name"].partition(".")[0]
                rows = sizes(node)[0] if kind in ("same", "exact") else 0
                if rows > 0 or (rows < 0 and kind == "same"):
                    faults.append(
                        f"seed {seed}: {node['name']} {'differs' if rows > 0 else 'is open'}"
                    )
        self.assertFalse(faults, "\n".join(faults))

    def test_a_real_run_fills_in_shapes(self):
        graph, metadata, shapes = traced_run()
        forms = {"run-metadata": metadata, "cost-graph": metadata.cost_graph}
        for flag, message in {**forms, "step-stats": metadata.step_stats}.items():
            with tempfile.NamedTemporaryFile() as file:
                pathlib.Path(file.name).write_bytes(message.SerializeToString())
                reply = infer(graph, "--feed", "x=50,3", f"--{flag}", file.name)
            self.assertFalse(reply.get("diagnostics"))
            found = {node["name"]: sizes(node) for node in reply["nodes"] if node["name"] in shapes}
            self.assertEqual(found, shapes)


for each in CASES:
    setattr(
        KernelsAgainstRuntime, f"test_{each.__name__}", lambda self, case=each: self.verify(case)
    )


def record():
    (RECORDED / "kernels").mkdir(parents=True, exist_ok=True)
    for case in CASES:
        data = gzip.compress(probed(case, seed=0), mtime=0)
        (RECORDED / f"kernels/{case.__name__}.pb.gz").write_bytes(data)
    graph, metadata, shapes = traced_run()
    (RECORDED / "traced.pb").write_bytes(graph)
    (RECORDED / "traced.json").write_text(json.dumps(shapes) + "\n")
    (RECORDED / "run_metadata.pb").write_bytes(metadata.SerializeToString())
    (RECORDED / "cost_graph.pb").write_bytes(metadata.cost_graph.SerializeToString())
    (RECORDED / "step_stats.pb").write_bytes(metadata.step_stats.SerializeToString())


if __name__ == "__main__":
    record() if "--record" in sys.argv else unittest.main()
