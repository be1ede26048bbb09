"""A copy of a function that keeps its state to itself."""

import copy
import inspect
from collections.abc import Callable
from contextlib import suppress
from types import CellType, FunctionType
from typing import Any


def _own(value: Any) -> Any:
    return copy.copy(value) if isinstance(value, list | dict | set) else value


def _own_cell(cell: CellType) -> CellType:
    with suppress(ValueError):  # An empty cell.
        return CellType(_own(cell.cell_contents))
    return cell


def _snapshot(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function as it is now. What either of the two later puts into a variable, a default argument or
    an attribute of its own, or into a container there, is hidden from the other. Deeper state is shared."""
    if not inspect.isfunction(function):
        if not inspect.isfunction(type(function).__call__) or not hasattr(function, "__dict__"):
            return function
        with suppress(TypeError):  # It cannot be copied.
            twin = copy.copy(function)
            if twin is not function:
                vars(twin).update({name: _own(value) for name, value in vars(function).items()})
            return twin
        return function
    named = function.__code__.co_names
    variables = {
        name: _own(value) if name in named else value for name, value in function.__globals__.items()
    }
    defaults = tuple(map(_own, function.__defaults__ or ()))
    cells = tuple(map(_own_cell, function.__closure__ or ()))
    made = FunctionType(function.__code__, variables, function.__name__, defaults, cells)
    made.__kwdefaults__ = {name: _own(value) for name, value in (function.__kwdefaults__ or {}).items()}
    vars(made).update({name: _own(value) for name, value in vars(function).items()})
    if variables.get(function.__name__) is function:
        variables[function.__name__] = made
    return made


class Forgetful:
    """Makes each call on a new copy of the function as it was when this was made, or reached this process."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._original = function
        self._untouched = _snapshot(function)

    def __call__(self, *arguments: object) -> Any:
        return _snapshot(self._untouched)(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return Forgetful, (self._original,)
