"""Branches and loops in both of TensorFlow's forms, so that one test can ask about either.

A branch or a body is a Python function of the builder to add to, and then of its tensors.
"""

import itertools

from support.graphs import Graph

_numbers = itertools.count()


def _listed(results):
    return list(results) if isinstance(results, (list, tuple)) else [results]


def function(g, inputs, build):
    types = {f"arg_{i}": tensor.dtype for i, tensor in enumerate(inputs)}
    made = g.function(f"function_{next(_numbers)}", **types)
    return made.returns(*_listed(build(made, *made.args)))


class Functional:
    """If and While. `g` is the graph, and `at` the body that the node goes in."""

    def __init__(self):
        self.g = Graph()

    def cond(self, at, predicate, inputs, if_true, if_false, name=None, **attrs):
        then_branch, else_branch = (function(self.g, inputs, f) for f in (if_true, if_false))
        node = at.If(
            predicate, inputs, then_branch=then_branch, else_branch=else_branch, name=name, **attrs
        )
        return list(node.siblings)

    def loop(self, at, inputs, test, body, name=None, **attrs):
        cond, step = function(self.g, inputs, test), function(self.g, inputs, body)
        return list(at.While(inputs, cond=cond, body=step, name=name, **attrs).siblings)

    @staticmethod
    def inside(caller, attr, node):
        return f"{caller}[{attr}]/{node}"


class _Pivoted:
    """Makes constants wait for a pivot, which puts them in its branch and its frame."""

    def __init__(self, g, pivot):
        self.g, self.pivot, self.outer = g, pivot, None

    def __enter__(self):
        self.outer = vars(self.g).get("const")
        self.g.const = self.const

    def __exit__(self, *_):
        del self.g.const
        if self.outer:
            self.g.const = self.outer

    def const(self, value, dtype=None, shape=None, name=None):
        plain = Graph.op
        self.g.op = lambda *args, **attrs: plain(self.g, *args, after=[self.pivot], **attrs)
        try:
            return Graph.const(self.g, value, dtype, shape, name)
        finally:
            del self.g.op


class Lowered:
    """Switch and Merge, and frames. A loop's name is that of its LoopCond."""

    def __init__(self):
        self.g, self.frame = Graph(), None  # The frame is the latest loop's.

    def cond(self, at, predicate, inputs, if_true, if_false, name=None):
        pivots = at.Switch(predicate, predicate)
        switches = [at.Switch(tensor, predicate) for tensor in inputs]
        arms = []
        for port, build in ((1, if_true), (0, if_false)):
            with _Pivoted(at, at.Identity(pivots[port])):
                arms.append(_listed(build(at, *(switch[port] for switch in switches))))
        return [at.Merge(pair, name=None if i else name) for i, pair in enumerate(zip(*arms))]

    def loop(self, at, inputs, test, body, name=None):
        frame = self.frame = f"frame_{next(_numbers)}"
        merges = [
            at.node(
                "Merge",
                at.Enter(tensor, frame_name=frame),
                f"{frame}/next_{i}",
                T=tensor.dtype,
                N=2,
                outputs=[("output", [tensor.dtype])],
            )
            for i, tensor in enumerate(inputs)
        ]
        with _Pivoted(at, merges[0]):
            goes_on = at.LoopCond(test(at, *merges), name=name)
        switches = [at.Switch(merge, goes_on) for merge in merges]
        arguments = [at.Identity(switch[1]) for switch in switches]
        with _Pivoted(at, arguments[0]):
            results = body(at, *arguments)
        for i, result in enumerate(results):
            at.NextIteration(result, name=f"{frame}/next_{i}")
        return [at.Exit(switch[0]) for switch in switches]

    @staticmethod
    def inside(_caller, _attr, node):
        return node


FORMS = [Functional, Lowered]


def count_to(form, limit, inputs, body, at=None, name="loop", **attrs):
    """`for i in range(limit)`. `body` takes the builder, i and the tensors. Gives i and those."""
    at = at or form.g
    limit = at.const(limit) if isinstance(limit, int) else limit
    counter, _, *results = form.loop(
        at,
        [at.const(0), limit, *inputs],
        lambda b, i, n, *_: b.Less(i, n),
        lambda b, i, n, *rest: [b.AddV2(i, 1), n, *_listed(body(b, i, *rest))],
        name=name,
        **attrs,
    )
    return [counter, *results]


def add_rows(b, x, count=1, name=None):
    return b.Pad(x, [[0, count], [0, 0]], name=name)


def rows(b, x):
    return b.GatherV2(b.Shape(x), 0, 0)


def size_at(answer, tensor, axis, **symbols):
    """The size's value for these inputs, by the reply's own expression."""
    functions = {"__builtins__": {}, "min": min, "max": max}
    return eval(str(answer.dims(tensor)[axis]), functions, symbols)
