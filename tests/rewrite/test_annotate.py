"""What Annotate writes, and where the rewriting commands put it."""

import pytest
from support import program, wire
from support.answers import infer, request
from support.containers import mapping, meta_graph, saved_model, value, values
from support.graphs import Graph, Typed, attr_value
from support.program import pb


def annotate(server, graph, **options):
    return server.call("Annotate", pb.AnnotateRequest(infer=request(graph, **options)))


def attr_of(message, name, key="_output_shapes", number=1):
    (node,) = [node for node in values(message, number) if value(node, 1) == name.encode()]
    assert [value(entry, 1) for entry in values(node, 5)].count(key.encode()) <= 1
    return mapping(node, 5).get(key)


def shapes(*dims):
    return attr_value(Typed("list(shape)", list(dims)))


def test_every_node_gets_plain_shapes(server):
    g = Graph()
    x = g.input("x", "float32[b, 6]")
    g.Split(1, x, num_split=2, name="halves", _output_shapes=Typed("list(shape)", [[1], [1]]))
    g.input("any", "int32[...]")
    g.NoOp()
    reply = annotate(server, g)
    assert attr_of(reply.graph, "halves") == shapes([-1, 3], [-1, 3])
    assert attr_of(reply.graph, "any") == shapes(None)
    assert attr_of(reply.graph, "NoOp") == shapes()
    assert reply.annotated_nodes == len(g.nodes)
    assert annotate(server, reply.graph).graph == annotate(server, g.serialize()).graph


def test_feeds_set_placeholders(server):
    g = Graph()
    g.Relu(g.input("x", "float32[1, ?]"), name="y")
    g.input("other", "float32[?]")
    graph = annotate(server, g, feeds={"x": "[n, 4]"}).graph
    assert attr_of(graph, "x", "shape") == attr_value(Typed("shape", [-1, 4]))
    assert attr_of(graph, "y") == shapes([-1, 4])
    answer = infer(server, graph)
    assert (answer["y"], answer["other"], answer.warnings) == ("float32[?, 4]", "float32[?]", {})


def test_one_signature_does_not_narrow_anothers_input(server):
    g = Graph()
    x = g.input("x", "float32[?, ?]")
    g.MatMul(x, g.zeros("float32[3, 4]"), name="product")
    g.Relu(x, name="any")
    signatures = {"serving_default": ({"x": "x:0"}, {"y": "product:0"})}

    def shape_of_x():
        meta = meta_graph(g.serialize(), signatures=signatures)
        return attr_of(value(annotate(server, meta).graph, 2), "x")

    assert shape_of_x() == shapes([-1, 3])
    signatures["other"] = ({"x": "x:0"}, {"y": "any:0"})
    assert shape_of_x() == shapes([-1, -1])


def test_only_a_variables_handle_is_given_a_shape(server):
    g = Graph()
    g.variable("v", "float32[3]")
    g.TensorArrayV3(2, dtype="float32", name="array")
    graph = annotate(server, g).graph
    assert (attr_of(graph, "v"), attr_of(graph, "array")) == (shapes([]), shapes(None, []))


def test_a_body_gets_what_its_calls_share(server):
    g = Graph()
    f = g.function("f", a="float32")
    f.returns(f.Relu(*f.args))
    g.call(f, g.zeros("float32[2, 3]"))
    g.call(f, g.zeros("float32[5, 3]"))
    assert attr_of(value(annotate(server, g).graph, 2, 1), "Relu", number=3) == shapes([-1, 3])


def test_an_unknown_op_keeps_its_own_shapes(server):
    g = Graph()
    g.Relu(g.node("Mystery", name="told", _output_shapes=Typed("list(shape)", [[4]])), T="float32")
    g.node("Mystery", name="untold")
    graph = annotate(server, g).graph
    assert attr_of(graph, "told") == attr_of(graph, "Relu") == shapes([4])
    assert attr_of(graph, "untold") is None  # A list of the wrong length would not import.


def test_other_bytes_survive(server):
    def file(**attrs):
        g = Graph()
        g.nodes.append(wire.field(1, "a") + wire.field(900, 1) + wire.field(2, "NoOp"))
        g.nodes[0] += wire.entries(5, attrs)
        return saved_model(meta_graph(g.serialize(), extra=wire.field(901, "meta")))

    assert annotate(server, file()).graph == file(_output_shapes=shapes())


@pytest.fixture
def model(tmp_path):
    g = Graph()
    g.Relu(g.Reshape(g.input("x", "float32[2]"), [2]))
    folder = tmp_path / "model"
    (folder / "variables").mkdir(parents=True)
    (folder / "variables/variables.index").write_text("weights")
    (folder / "fingerprint.pb").write_text("stale")
    (folder / "saved_model.pb").write_bytes(saved_model(meta_graph(g.serialize())))
    return folder


@pytest.mark.parametrize("command", ["annotate", "simplify"])
def test_the_input_is_replaced_only_when_asked(model, command):
    file = model / "saved_model.pb"
    original = file.read_bytes()
    (model / "link.pb").symlink_to(file)
    for arguments in (
        [file],
        [file, "-o", file],
        [file, "-o", model / "link.pb"],
        [model, "-o", model],
    ):
        assert program.run(command, *arguments).returncode == 2
    assert program.run(command, file, "--dry-run").returncode == 0
    assert file.read_bytes() == original
    assert program.run(command, model, "-o", model.parent / "out.pb").returncode == 0
    assert program.run(command, model, "--in-place").returncode == 0
    assert file.read_bytes() == (model.parent / "out.pb").read_bytes() != original


@pytest.mark.parametrize("name", ["copy", "model/copy"])
def test_a_folder_is_copied_with_its_variables(model, name):
    copy = model.parent / name
    assert program.run("annotate", model, "-o", copy).returncode == 0
    files = sorted(str(path.relative_to(copy)) for path in copy.rglob("*"))
    assert files == ["saved_model.pb", "variables", "variables/variables.index"]
    assert (copy / "variables/variables.index").read_text() == "weights"
    assert b"_output_shapes" in (copy / "saved_model.pb").read_bytes()


def test_a_failure_leaves_nothing(model):
    (model / "saved_model.pb").write_bytes(b"\x08\x01\x12\x7f")
    assert program.run("annotate", model, "-o", model.parent / "copy").returncode == 2
    assert [path.name for path in model.parent.iterdir()] == ["model"]


def test_a_shape_error_is_a_finding(tmp_path):
    g = Graph()
    g.Reshape(g.zeros("float32[5]"), [2, 3], name="bad")
    done = program.run("annotate", "-", "-o", tmp_path / "out.pb", stdin=g.serialize())
    assert done.returncode == 1
    assert attr_of((tmp_path / "out.pb").read_bytes(), "bad") == shapes(None)
