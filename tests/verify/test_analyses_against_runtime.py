"""Holds the analyses' answers against the TensorFlow runtime."""

import json
import os
import pathlib
import subprocess
import sys
import unittest

import numpy as np
import tensorflow.compat.v1 as tf

ROOT = pathlib.Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))

from support.batching import APART, MIXED, REAL_MODELS, model  # noqa: E402

BINARY = pathlib.Path(os.environ.get("SHAPED_BUILD", ROOT / "build")) / "shaped"
MODELS = ROOT / "tests/models"


def ask(*arguments, stdin=None):
    command = [BINARY, *arguments, "--json"]
    return json.loads(subprocess.run(command, input=stdin, capture_output=True).stdout)


def shapes_of(reply):
    return {
        item["name"]: [int(dim.get("size", 0)) for dim in item["shape"].get("dim", ())]
        for item in reply["inputs"]
    }


class Runtime:
    """A session in which each variable holds small random numbers."""

    def __init__(self, data):
        with tf.Graph().as_default() as self.graph:
            tf.import_graph_def(tf.GraphDef.FromString(data), name="")
            handles = [op for op in self.graph.get_operations() if op.type == "VarHandleOp"]
            self.session = tf.Session()
            self.session.run([self._fill(op) for op in handles])

    @staticmethod
    def _fill(handle):
        shape = tf.TensorShape(handle.get_attr("shape"))
        value = tf.cast(tf.random.uniform(shape, 0, 0.1, seed=1), handle.get_attr("dtype"))
        return tf.raw_ops.AssignVariableOp(resource=handle.outputs[0], value=value)

    def random(self, name, shape):
        dtype = self.graph.get_tensor_by_name(name + ":0").dtype.as_numpy_dtype
        return np.random.default_rng(1).uniform(0, 2, shape).astype(dtype)

    def run(self, outputs, feeds):
        return self.session.run(
            [name if ":" in name else name + ":0" for name in outputs],
            {name + ":0": value for name, value in feeds.items()},
        )

    def accepts(self, outputs, shapes):
        try:
            self.run(
                outputs, {name: 0 * self.random(name, shape) for name, shape in shapes.items()}
            )
        except (tf.errors.InvalidArgumentError, ValueError):
            return False
        return True


def outputs_of(path):
    return [entry["tensor"] for entry in ask("infer", path)["signatures"][0]["outputs"]]


class ValidInputs(unittest.TestCase):
    def test_the_smallest_sizes_run_and_the_next_smaller_fail(self):
        for name in "unet_depth2", "unet_depth3", "unet", "bert", "resnet50":
            path = MODELS / f"{name}.pb"
            runtime, outputs = Runtime(path.read_bytes()), outputs_of(path)
            smallest = shapes_of(ask("inputs", path)["smallest"])
            self.assertTrue(runtime.accepts(outputs, smallest), (name, smallest))
            for tensor, shape in smallest.items():
                for axis in (axis for axis, size in enumerate(shape) if size > 1):
                    smaller = {**smallest, tensor: [s - (i == axis) for i, s in enumerate(shape)]}
                    self.assertFalse(runtime.accepts(outputs, smaller), (name, smaller))


class Diff(unittest.TestCase):
    def test_a_counterexample_runs_on_the_old_graph_alone(self):
        old, new = MODELS / "unet_depth2.pb", MODELS / "unet_depth3.pb"
        shapes = shapes_of(ask("diff", old, new)["counterexample"])
        self.assertTrue(Runtime(old.read_bytes()).accepts(outputs_of(old), shapes))
        self.assertFalse(Runtime(new.read_bytes()).accepts(outputs_of(new), shapes))


class Batchable(unittest.TestCase):
    def gives_same_rows(self, data, *options):
        reply, runtime = ask("batchable", "-", *options, stdin=data), Runtime(data)
        outputs = [item["name"] for item in reply["outputs"]["inputs"]]
        feeds = {
            name: runtime.random(name, [3] + [8 if size < 0 else size for size in shape[1:]])
            for name, shape in shapes_of(reply["inputs"]).items()
        }
        alone = [
            runtime.run(outputs, {n: v[i : i + 1] for n, v in feeds.items()}) for i in range(3)
        ]
        return reply["verdict"], all(
            together.shape[0] == 3
            and all(part.shape == together[:1].shape for part in parts)
            and np.allclose(together, np.concatenate(parts), rtol=1e-4, atol=1e-5)
            for together, parts in zip(runtime.run(outputs, feeds), zip(*alone))
        )

    def test_batchable_models_give_the_same_rows_alone_and_batched(self):
        for name, body in APART.items():
            self.assertEqual(self.gives_same_rows(model(body).serialize()), ("YES", True), name)
        for name in (name for name in REAL_MODELS if name.endswith(".pb")):
            found = self.gives_same_rows((MODELS / name).read_bytes(), *REAL_MODELS[name])
            self.assertEqual(found, ("YES", True), name)

    def test_the_others_do_not(self):
        for name, body in MIXED.items():
            self.assertEqual(self.gives_same_rows(model(body).serialize()), ("NO", False), name)


if __name__ == "__main__":
    unittest.main()
