"""The records in recorded/ are TensorFlow's own, of one run of traced.pb."""

import json
import pathlib

import grpc
import pytest
from support.answers import Answer, request
from support.graphs import Graph

FOLDER = pathlib.Path(__file__).parent / "recorded"
TRACED = (FOLDER / "traced.pb").read_bytes()
SHAPES = json.loads((FOLDER / "traced.json").read_text())
FORMS = ["run_metadata", "cost_graph", "step_stats"]


def ask(server, form, graph=TRACED, feeds=None, data=None, method="InferDynamic"):
    asked = request(graph, {"x": "[50, 3]"} if feeds is None else feeds)
    setattr(asked.recorded_run, form, data or (FOLDER / f"{form}.pb").read_bytes())
    return Answer(server.call(method, asked))


@pytest.mark.parametrize("form", FORMS)
def test_it_fills_in_what_cannot_be_computed(server, form):
    answer = ask(server, form)
    assert {name: answer.dims(name) for name in SHAPES} == SHAPES
    (inner,) = [path for path in answer.nodes if path.endswith("/picked/Where")]
    assert answer.dims(inner) == [SHAPES["called"][0], 1]
    assert answer.warnings == answer.errors == {}


@pytest.mark.parametrize("form", FORMS)
def test_a_disagreement_is_a_warning(server, form):
    g = Graph()
    g.zeros("float32[99, 3]", name="rows")
    answer = ask(server, form, g, {})
    assert answer["rows"] == "float32[99, 3]"
    assert f"the recorded run has float32{SHAPES['rows']}" in answer.warnings["rows"]


def test_a_run_of_another_graph_is_a_warning(server):
    g = Graph()
    g.const(1, name="other")
    assert "no shape for any node" in ask(server, "step_stats", g, {}).warnings["other"]


def test_static_inference_does_not_use_it(server):
    assert ask(server, "run_metadata", method="InferStatic")["rows"] == "float32[?, 3]"


def test_a_cut_record_is_refused(server):
    with pytest.raises(grpc.RpcError) as refusal:
        ask(server, "cost_graph", data=(FOLDER / "cost_graph.pb").read_bytes()[:40])
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert "recorded run" in refusal.value.details()
