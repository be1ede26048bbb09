"""Nested tuples, lists and dicts."""

import copy
from collections.abc import Callable
from typing import Any


def mapped(value: Any, visit: Callable[[Any, str], Any], path: str = "") -> Any:
    """The same nest, with what `visit` makes of each thing in it and of its path, such as "[0]['q']".

    A container is visited first, and opened only if `visit` leaves it as it is. One in which nothing changes
    is not copied.
    """
    visited = visit(value, path)
    if visited is not value or not isinstance(value, tuple | list | dict):
        return visited
    old = dict(value.items() if isinstance(value, dict) else enumerate(value))
    new = {key: mapped(item, visit, f"{path}[{key!r}]") for key, item in old.items()}
    if all(new[key] is item for key, item in old.items()):
        return value
    if isinstance(value, tuple):
        named = hasattr(value, "_fields")
        return tuple.__new__(type(value), new.values()) if named else type(value)(tuple(new.values()))
    made = copy.copy(value)
    for key, item in new.items():
        made[key] = item
    return made


def paired(pattern: Any, value: Any, path: str = "") -> list[tuple[Any, Any]]:
    """Each leaf of `pattern`, with what stands at its place in `value`.

    Tuples and lists stand for each other, and the order of a dict's keys does not matter.
    """
    if not isinstance(pattern, tuple | list | dict):
        return [(pattern, value)]
    keys: list[Any] = list(pattern if isinstance(pattern, dict) else range(len(pattern)))
    if isinstance(pattern, dict):
        if not isinstance(value, dict) or set(value) != set(keys):
            raise ValueError(f"result{path} must be a dict with the keys {keys}")
    elif not isinstance(value, tuple | list) or len(value) != len(keys):
        raise ValueError(f"result{path} must be a tuple or list of {len(keys)} values")
    return [pair for key in keys for pair in paired(pattern[key], value[key], f"{path}[{key!r}]")]
