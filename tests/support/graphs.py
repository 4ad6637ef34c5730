"""Builds binary GraphDefs without TensorFlow. support.answers asks the server about them.

    g = Graph()
    x = g.input("x", "float32[b, h, 3]")        # names become the symbols of a feed
    y = g.Reshape(x, [-1, 3], name="y")         # any registered op; plain values become Consts
    left, right = g.Split(0, y, num_split=2)    # a node unpacks, or indexes, into its outputs
    g.ConcatV2([left, right], 0, after=[y])     # a list argument; control inputs

    double = g.function("double", x="float32")
    double.returns(double.AddV2(*double.args, *double.args))
    g.PartitionedCall([x], f=double)            # Tin and Tout are filled in
    g.call(double, x)                           # the function's name as an op

Type and length attrs follow from the inputs unless they are given, and defaults are left out, as
in a SavedModel. A dtype is its name, a shape a list with None for an unknown size, or None.
"""

import collections
import functools
import re

from support import wire
from support.signatures import REF, REQUIRED, dtype_name, dtype_number, rows, signature

OMIT = object()  # As an attr's value: leave it out, although the inputs imply it.
Typed = collections.namedtuple("Typed", "kind value")  # Typed("shape", [2]), Typed("list(int)", [])
Forwarded = collections.namedtuple(
    "Forwarded", "name"
)  # In a body: the caller's attr of that name.
Bound = collections.namedtuple("Bound", "function attrs")  # A function, with attrs for its body.


class Output:
    """A tensor. One that a node returns is its first, and gives the others by index."""

    def __init__(self, node, port=0, dtype=0, reference=None, siblings=()):
        self.node, self.port, self.dtype = node, port, dtype_number(dtype)
        self.reference = reference or (f"{node}:{port}" if port else node)
        self.siblings = siblings

    def __getitem__(self, port):
        return self.siblings[port]

    def __str__(self):
        return f"{self.node}:{self.port}"


def parse_type(text):
    """ "float32[b, ?, 3]" gives ("float32", ["b", None, 3]), and "int32[...]" ("int32", None)."""
    dtype, sizes = re.fullmatch(r"(\w*)\[(.*)\]", text).groups()
    words = [word.strip() for word in sizes.split(",") if word.strip()]
    dims = [None if word == "?" else int(word) if word.isdigit() else word for word in words]
    return dtype or "float32", None if words == ["..."] else dims


def natural_dtype(elements):
    kinds = {type(element) for element in elements}
    names = {str: "string", bytes: "string", complex: "complex64", float: "float32", bool: "bool"}
    return dtype_number(next((name for kind, name in names.items() if kind in kinds), "int32"))


def _kind_of(value):
    kinds = {bool: "bool", int: "int", float: "float", str: "string", bytes: "string"}
    return kinds.get(type(value), "func")


def _function_bytes(value):
    function, attrs = value if isinstance(value, Bound) else (value, {})
    encoded = {name: attr_value(item) for name, item in attrs.items()}
    return wire.field(1, getattr(function, "name", function)) + wire.entries(2, encoded)


def attr_value(value, definition=None):
    """A serialized AttrValue, of the kind that the op declares, or else that the value suggests."""
    if isinstance(value, Forwarded):
        return wire.field(9, value.name)
    if isinstance(value, Typed):
        is_list, kind = value.kind.startswith("list("), value.kind.removeprefix("list(").strip(")")
        value = value.value
    elif definition:
        is_list, kind = definition.is_list, definition.kind
    else:
        is_list = isinstance(value, list)
        kind = _kind_of((value or [0])[0] if is_list else value)
    items = value if is_list else [value]
    items = map(_function_bytes, items) if kind == "func" else items
    data = b"".join(wire.attr_item(kind, item, is_list) for item in items)
    return wire.field(1, data) if is_list else data


class Body:
    """What a graph and a function share: nodes."""

    def __init__(self):
        self.nodes, self._uses = [], collections.Counter()

    def __getattr__(self, op):
        if op not in rows():
            raise AttributeError(op)
        return functools.partial(self.op, op)

    def _new_name(self, stem):
        self._uses[stem] += 1
        return stem if self._uses[stem] == 1 else f"{stem}_{self._uses[stem] - 1}"

    def node(self, op, *inputs, name=None, after=(), outputs=(("output", [0]),), **attrs):
        """Any node, exactly as it is given. An input may be text, such as "later:1".

        `outputs` has each output argument's name and dtypes."""
        name = name or self._new_name(op.lstrip("_"))
        definitions = signature(op).attrs if op in rows() else {}
        encoded = {
            key: attr_value(value, definitions.get(key))
            for key, value in attrs.items()
            if value is not OMIT
        }
        references = [getattr(item, "reference", item) for item in inputs]
        references += ["^" + getattr(item, "node", item) for item in after]
        head = wire.field(1, name) + wire.field(2, op)
        self.nodes.append(head + wire.fields(3, references) + wire.entries(5, encoded))
        tensors = []
        for argument, dtypes in outputs:
            for index, dtype in enumerate(dtypes):
                reference = f"{name}:{argument}:{index}" if isinstance(self, Function) else None
                tensors.append(Output(name, len(tensors), dtype, reference, tensors))
        return tensors[0] if tensors else Output(name)

    def const(self, value, dtype=None, shape=None, name=None):
        """Of a number, text or nested lists. With `shape`, the elements are laid out in it."""
        dims, elements = wire.flatten(value)
        dtype = dtype or natural_dtype(elements)
        data = wire.tensor(dtype, dims if shape is None else shape, elements)
        return self.op("Const", name=name, dtype=dtype, value=data)

    def zeros(self, spec, name=None):
        """A Const such as "float32[3, 3, 8, 16]", which takes no room."""
        return self.const([], *parse_type(spec), name=name)

    def op(self, op, *arguments, name=None, after=(), **attrs):
        """A registered op, with one value for each input argument."""
        declared = signature(op)
        groups = [
            list(value) if argument.count_attr or argument.is_type_list else [value]
            for argument, value in zip(declared.inputs, arguments)
        ]
        # Tensors settle the type attrs first, so that plain values can follow them.
        for argument, group in zip(declared.inputs, groups):
            tensors = [item for item in group if isinstance(item, Output)]
            if tensors and not argument.is_type_list and isinstance(argument.type, str):
                attrs.setdefault(argument.type, tensors[0].dtype % REF)
        inputs = []
        for argument, group in zip(declared.inputs, groups):
            group = [self._tensor(item, argument, declared, attrs) for item in group]
            if argument.count_attr:
                attrs.setdefault(argument.count_attr, len(group))
            if argument.is_type_list:
                attrs.setdefault(argument.type, [item.dtype % REF for item in group])
            inputs += group
        inputs += arguments[len(groups) :]
        outputs = [(out.name, _output_dtypes(out, declared, attrs)) for out in declared.outputs]
        return self.node(op, *inputs, name=name, after=after, outputs=outputs, **attrs)

    def _tensor(self, value, argument, declared, attrs):
        if isinstance(value, Output):
            return value
        if argument.is_type_list:
            return self.const(value)
        if isinstance(argument.type, int):
            return self.const(value, argument.type)
        natural = natural_dtype(wire.flatten(value)[1])
        allowed = declared.attrs[argument.type].allowed or [natural]
        dtype = attrs.setdefault(argument.type, natural if natural in allowed else min(allowed))
        return self.const(value, dtype if isinstance(dtype, (int, str)) else natural)

    def call(self, function, *inputs, **options):
        outputs = [(name, [result.dtype]) for name, result in function.results.items()]
        return self.node(function.name, *inputs, outputs=outputs, **options)


def _output_dtypes(argument, declared, attrs):
    def value(name, fallback):
        found = attrs.get(name, declared.attrs[name].default)
        return found if isinstance(found, (int, str, list)) else fallback

    if argument.is_type_list:
        values = [v[0] if isinstance(v, list) and v else v for v in attrs.values()]
        callee = next((v for v in values if isinstance(v, Function)), None)
        if callee and declared.attrs[argument.type].default is REQUIRED:
            attrs.setdefault(argument.type, [result.dtype for result in callee.results.values()])
        return value(argument.type, [])
    dtype = argument.type if isinstance(argument.type, int) else value(argument.type, 0)
    count = value(argument.count_attr, 1) if argument.count_attr else 1
    return [dtype_number(dtype) % REF + REF * argument.is_ref] * min(count, 10000)


class Function(Body):
    """A body, with `args`. An argument's type is a dtype, or Forwarded("T")."""

    def __init__(self, name, arguments):
        super().__init__()
        self.name, self.types, self.results, self.control_results = name, arguments, {}, []
        self.attrs = {}  # Of the FunctionDef itself, such as _input_shapes.
        self.attr_types = {t.name: "type" for t in arguments.values() if isinstance(t, Forwarded)}
        self.args = [
            Output(key, 0, 0 if isinstance(kind, Forwarded) else kind)
            for key, kind in arguments.items()
        ]

    def returns(self, *results, after=()):
        self.results = {f"result_{i}": result for i, result in enumerate(results)}
        self.control_results = [item.node for item in after]
        return self

    def serialize(self):
        def argument(name, kind):
            typed = (4, kind.name) if isinstance(kind, Forwarded) else (3, dtype_number(kind))
            return wire.field(1, name) + wire.field(*typed)

        generic = next((t for t in self.types.values() if isinstance(t, Forwarded)), 0)
        results = {name: result.dtype % REF or generic for name, result in self.results.items()}
        definition = (
            wire.field(1, self.name)
            + wire.fields(2, map(argument, self.types, self.types.values()))
            + wire.fields(3, map(argument, results, results.values()))
            + wire.fields(
                4, (wire.field(1, k) + wire.field(2, v) for k, v in self.attr_types.items())
            )
            + wire.fields(20, self.control_results)
        )
        return (
            wire.field(1, definition)
            + wire.fields(3, self.nodes)
            + wire.entries(4, {name: result.reference for name, result in self.results.items()})
            + wire.entries(5, {name: attr_value(value) for name, value in self.attrs.items()})
            + wire.entries(6, {name: name for name in self.control_results})
        )


class Graph(Body):
    def __init__(self, producer=2129):
        super().__init__()
        self.producer, self.functions = producer, []
        self.feeds = {}  # The inputs that name a size, and their shapes.

    def input(self, name, spec):
        """A Placeholder such as "float32[b, ?, 3]" or "int32[...]"."""
        dtype, dims = parse_type(spec)
        if any(isinstance(size, str) for size in dims or ()):
            self.feeds[name] = dims
        return self.op("Placeholder", name=name, dtype=dtype, shape=dims)

    def variable(self, name, spec, ref=False):
        """A resource variable's handle, or a reference variable."""
        dtype, dims = parse_type(spec)
        op = "VariableV2" if ref else "VarHandleOp"
        return self.op(op, name=name, dtype=dtype, shape=dims, shared_name=name)

    def function(self, name, /, **arguments):
        self.functions.append(Function(name, arguments))
        return self.functions[-1]

    def serialize(self):
        library = wire.fields(1, (function.serialize() for function in self.functions))
        versions = wire.field(4, wire.field(1, self.producer))
        return wire.fields(1, self.nodes) + (library and wire.field(2, library)) + versions


def type_text(dtype, dims):
    """The inverse of parse_type, from a dtype's number."""
    sizes = ["..."] if dims is None else ["?" if size is None else str(size) for size in dims]
    return f"{dtype_name(dtype)}[{', '.join(sizes)}]"
