"""Wraps a GraphDef in a MetaGraphDef or a SavedModel, and takes messages apart again."""

from support import wire


def tensor_info(tensor):
    """From a tensor's name, or from bytes that are a TensorInfo already."""
    return tensor if isinstance(tensor, bytes) else wire.field(1, tensor)


def meta_graph(graph_def, tags=("serve",), signatures=None, op_list=b"", extra=b""):
    """`signatures` maps a key to its inputs and its outputs, each by name."""
    encoded = {
        key: b"".join(
            wire.entries(number, {name: tensor_info(tensor) for name, tensor in side.items()})
            for number, side in enumerate(sides, 1)
        )
        for key, sides in (signatures or {}).items()
    }
    info = (op_list and wire.field(2, op_list)) + wire.fields(4, tags)
    return wire.field(1, info) + wire.field(2, graph_def) + wire.entries(5, encoded) + extra


def saved_model(*meta_graphs):
    return wire.field(1, 1) + wire.fields(2, meta_graphs)


def _varint(data, at):
    value = shift = 0
    while data[at] & 128:
        value, shift, at = value | (data[at] & 127) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def values(message, number):
    """Every value of a field: an int for a varint, else bytes."""
    found, at = [], 0
    while at < len(message):
        tag, at = _varint(message, at)
        if tag & 7 == 0:
            value, at = _varint(message, at)
        else:
            size, at = _varint(message, at) if tag & 7 == 2 else ({1: 8, 5: 4}[tag & 7], at)
            value, at = message[at : at + size], at + size
        if tag >> 3 == number:
            found.append(value)
    return found


def value(message, *path):
    """The only value at the end of a path of field numbers."""
    for number in path:
        (message,) = values(message, number)
    return message


def mapping(message, number):
    return {value(entry, 1).decode(): value(entry, 2) for entry in values(message, number)}
