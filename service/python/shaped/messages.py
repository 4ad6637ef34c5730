"""Every message and enum of shaped.v1, by name: `messages.InferRequest`, `messages.DT_FLOAT`."""

from typing import Any

from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper  # type: ignore[import]

from ._protos import FILES, class_of

_NAMES: dict[str, Any] = {}
for _file in FILES:
    _NAMES.update({name: class_of(found) for name, found in _file.message_types_by_name.items()})
    for _enum in _file.enum_types_by_name.values():
        _NAMES[_enum.name] = EnumTypeWrapper(_enum)
        _NAMES.update({value.name: value.number for value in _enum.values})
globals().update(_NAMES)


def __getattr__(name: str) -> Any:
    """Tells a type checker in a checkout, which has no stubs, that the names are made above."""
    raise AttributeError(f"shaped.v1 has no {name!r}")
