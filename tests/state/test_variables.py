"""Variables: what a read sees, with writers anywhere."""

import pytest
from support.answers import infer
from support.graphs import Graph, Typed
from support.program import pb


def read(g, variable, dtype="float32", **options):
    return g.ReadVariableOp(variable, dtype=dtype, **options)


def counting_loop(g, body, count, *carried):
    """A While that runs `body`, whose first two arguments are a counter and its limit."""
    condition = g.function("condition", **body.types)
    condition.returns(condition.Less(*condition.args[:2]))
    return g.While([g.const(0), count, *carried], cond=condition, body=body, name="loop")


def test_a_variable_has_its_declared_shape(server):
    g = Graph()
    v = g.variable("v", "float32[3, 7]")
    g.AssignVariableOp(v, g.input("restored", "float32[...]"))
    value = read(g, g.Identity(v, name="alias"))
    answer = infer(server, g)
    assert answer[value] == "float32[3, 7]"
    assert answer.handle("v") == answer.handle("alias") == ["float32[3, 7]"]


def test_each_read_of_an_unknown_size_is_a_new_symbol(server):
    g = Graph()
    v = g.variable("v", "float32[?, 3]")
    g.AssignVariableOp(v, g.input("x", "float32[n, 3]"))
    first, second = read(g, v), read(g, v)
    answer = infer(server, g)
    assert answer[first] == answer[second] == "float32[?, 3]"
    assert answer.dims(first) != answer.dims(second)
    assert answer.size(first, 0).reason == pb.SymbolicSize.MUTABLE_STATE


def test_an_ordered_write_fixes_a_read(server):
    g = Graph()
    v = g.variable("v", "float32[...]")
    first = read(g, v, after=[g.AssignVariableOp(v, g.input("x", "float32[n, 3]"))])
    second = read(g, v, after=[g.AssignVariableOp(v, g.input("y", "float32[m]"), after=[first])])
    answer = infer(server, g)
    assert (answer[first], answer[second]) == ("float32[n, 3]", "float32[m]")


@pytest.mark.parametrize("dynamic", [False, True])
def test_a_later_writer_that_may_come_first_unfixes_it(server, dynamic):
    g = Graph()
    v = g.variable("v", "float32[?]")
    write = g.AssignVariableOp(v, g.zeros("float32[2]"))
    value = read(g, v, after=[write])
    g.AssignVariableOp(v, g.zeros("float32[5]"), after=[write])
    assert infer(server, g, dynamic=dynamic)[value] == "float32[?]"


def test_an_incompatible_writer_in_a_function_widens_earlier_reads(server):
    g = Graph()
    v = g.variable("v", "float32[2, 3]")
    value = read(g, v)
    f = g.function("grow", v="resource")
    f.returns(f.const(0), after=[f.AssignVariableOp(f.args[0], f.zeros("float32[5, 3]"))])
    g.StatefulPartitionedCall([v], f=f)
    answer = infer(server, g)
    assert answer[value] == "float32[?, 3]"
    assert (answer.size(value, 0).min, answer.size(value, 0).max) == (2, 5)


def test_a_writer_through_a_handle_that_was_lost_counts(server):
    g = Graph()
    v, other = g.variable("v", "float32[2]"), g.variable("other", "float32[2]")
    value, untouched = read(g, v), read(g, other)
    lost = g.GatherV2(g.Pack([v, g.variable("w", "float32[5]")]), g.input("i", "int32[]"), 0)
    g.AssignVariableOp(lost, g.zeros("float32[5]"))
    answer = infer(server, g)
    assert (answer[value], answer[untouched]) == ("float32[?]", "float32[2]")


def test_nodes_of_one_name_are_one_variable(server):
    g = Graph()
    g.variable("v", "float32[4, ?]")
    again = g.VarHandleOp(dtype="float32", shape=None, shared_name="v")
    elsewhere = g.VarHandleOp(dtype="float32", shape=None, shared_name="v", container="other")
    values = read(g, again), read(g, elsewhere)
    answer = infer(server, g)
    assert [answer[value] for value in values] == ["float32[4, ?]", "float32[...]"]


def test_a_merge_of_two_handles_joins_them(server):
    g = Graph()
    p = g.input("p", "bool[]")
    v, w = g.variable("v", "float32[2, 3]"), g.variable("w", "float32[5, 3]")
    value = read(g, g.Merge([g.Switch(v, p)[0], g.Switch(w, p)[1]]))
    assert infer(server, g)[value] == "float32[?, 3]"
    assert infer(server, g, {"p": True}, dynamic=True)[value] == "float32[5, 3]"


def test_a_ref_assign_without_validation_resizes(server):
    g = Graph()
    v = g.variable("v", "float32[5, 2]", ref=True)
    anytime = g.Exp(v)
    g.Assign(v, g.input("x", "float32[n, 2]"), validate_shape=False)
    assert infer(server, g)[anytime] == "float32[?, 2]"


def test_a_reference_is_read_when_it_is_used(server):
    g = Graph()
    v = g.variable("v", "float32[...]", ref=True)
    first = g.Assign(v, g.input("x", "float32[n, 6]"), validate_shape=False)
    second = g.Assign(v, g.input("y", "float32[m]"), validate_shape=False, after=[first])
    late = g.Exp(first, after=[second])
    assert infer(server, g)[late] == "float32[m]"


def test_a_snapshot_of_a_reference_shares_its_buffer(server):
    g = Graph()
    v = g.variable("v", "int32[1]", ref=True)
    snapshot = g.Identity(v, after=[g.Assign(v, [2])])
    filled = g.Fill(snapshot, 0.0, after=[g.AssignAdd(v, [3], after=[snapshot])])
    assert infer(server, g, dynamic=True)[filled] == "float32[?]"


def test_a_variable_that_grows_in_a_loop(server):
    g = Graph()
    v, x = g.variable("v", "float32[?, 3]"), g.input("x", "float32[2, 3]")
    before = read(g, v, after=[g.AssignVariableOp(v, x)])
    body = g.function("body", i="int32", n="int32", v="resource", x="float32")
    i, n, handle, rows = body.args
    write = body.AssignVariableOp(handle, body.ConcatV2([read(body, handle, name="r"), rows], 0))
    body.returns(body.AddV2(i, 1), n, handle, rows, after=[write])
    count = g.Identity(g.input("n", "int32[]"), after=[before])
    final = read(g, v, after=[counting_loop(g, body, count, v, x)])
    answer = infer(server, g)
    assert answer[before] == "float32[2, 3]"
    assert answer["loop[body]/r"] == answer[final] == "float32[?, 3]"
    assert infer(server, g, {"n": 4}, dynamic=True)[final] == "float32[10, 3]"


def test_a_counter_is_followed_within_a_run(server):
    g = Graph()
    v = g.variable("v", "int32[1]")
    added = g.AssignAddVariableOp(v, g.const([3]), after=[g.AssignVariableOp(v, [2])])
    filled = g.Fill(read(g, v, "int32", after=[added]), 0.0)
    assert infer(server, g, dynamic=True)[filled] == "float32[5]"


@pytest.mark.parametrize("ref", [False, True])
def test_a_value_may_be_fed(server, ref):
    g = Graph()
    v = g.variable("v", "int32[?]", ref=ref)
    filled = g.Fill(v if ref else read(g, v, "int32"), 0.0)
    assert infer(server, g, dynamic=True)[filled] == "float32[...]"
    assert infer(server, g, {"v": [4, 6]}, dynamic=True)[filled] == "float32[4, 6]"
    assert "is fed float32" in infer(server, g, {"v": [0.5]}, dynamic=True).errors["v"]
    assert "is fed [1, 1]" in infer(server, g, {"v": [[1]]}, dynamic=True).errors["v"]


def test_a_placeholder_may_declare_its_handle(server):
    g = Graph()
    v = g.Placeholder(
        dtype="resource",
        shape=[],
        _handle_dtypes=Typed("list(type)", ["float32"]),
        _handle_shapes=Typed("list(shape)", [[3, 7]]),
    )
    value = read(g, v)
    assert infer(server, g)[value] == "float32[3, 7]"


def test_misuse_is_an_error_on_the_node(server):
    g = Graph()
    v = g.variable("v", "float32[3]")
    read(g, v, "int32", name="read")
    g.AssignAddVariableOp(v, g.zeros("float32[4]"), name="add")
    g.Assign(g.variable("r", "float32[3]", ref=True), g.zeros("float32[4]"), name="assign")
    errors = infer(server, g).errors
    assert errors.keys() == {"read", "add", "assign"}
    assert "it reads int32, but float32 is held" in errors["read"]


@pytest.mark.parametrize("is_joined", [False, True])
@pytest.mark.parametrize("inside", ["read", "write"])
def test_a_data_edge_of_a_call_orders_only_what_is_joined_to_it(server, inside, is_joined):
    g = Graph()
    v = g.variable("v", "float32[?]")
    f = g.function("f", v="resource", token="int32")
    handle, token = f.args
    if inside == "read":
        f.returns(read(f, handle, after=[token] * is_joined))
        token = g.Identity(0, after=[g.AssignVariableOp(v, g.zeros("float32[2]"))])
        value = g.StatefulPartitionedCall([v, token], f=f)
    else:
        write = f.AssignVariableOp(handle, f.zeros("float32[2]"))
        f.returns(f.Identity(token, after=[write] * is_joined), after=[write])
        value = read(g, v, after=[g.Identity(g.StatefulPartitionedCall([v, 0], f=f))])
    assert infer(server, g)[value] == ("float32[2]" if is_joined else "float32[?]")


@pytest.mark.parametrize("v1", [False, True])
def test_a_write_in_a_branch_counts_where_the_branch_runs(server, v1):
    g = Graph()
    v, p = g.variable("v", "float32[?]"), g.input("p", "bool[]")
    first = g.AssignVariableOp(v, g.zeros("float32[2]"))
    if v1:
        skipped, taken = g.Switch(v, p, after=[first])
        write = g.AssignVariableOp(taken, g.zeros("float32[5]"))
        done = g.Merge([skipped, g.Identity(taken, after=[write])])
    else:
        skip, assign = g.function("skip", v="resource"), g.function("assign", v="resource")
        skip.returns(skip.const(0))
        write = assign.AssignVariableOp(assign.args[0], assign.zeros("float32[5]"))
        assign.returns(assign.const(0), after=[write])
        done = g.If(p, [v], then_branch=assign, else_branch=skip, after=[first])
    value = read(g, v, after=[done])
    assert infer(server, g).text(value) == "float32[3 * p + 2]"
