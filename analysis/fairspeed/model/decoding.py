"""Turns JSON values into dataclasses, as their type hints say."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import cache
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

_Value = TypeVar("_Value")


def decode(kind: type[_Value], value: object) -> _Value:
    """`kind` is a dataclass, or a list or dict of them. The C++ library has checked the value."""
    hint: Any = kind
    decoded: _Value = _decoder(hint)(value)
    return decoded


def _unchanged(value: object) -> object:
    return value


@cache
def _decoder(hint: Any) -> Callable[[Any], Any]:
    if isinstance(hint, type) and is_dataclass(hint):
        fields = {name: _decoder(one) for name, one in get_type_hints(hint).items()}
        return lambda value: hint(**{name: field(value[name]) for name, field in fields.items()})
    inner = next((found for found in map(_decoder, get_args(hint)) if found is not _unchanged), _unchanged)
    if inner is _unchanged:
        return _unchanged
    if isinstance(hint, UnionType):
        return lambda value: None if value is None else inner(value)
    if get_origin(hint) is list:
        return lambda value: list(map(inner, value))
    return lambda value: {name: inner(one) for name, one in value.items()}
