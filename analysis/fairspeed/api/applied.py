"""One of the functions of `fairspeed.speedup`, together with its arguments."""

import copy
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from fairspeed.api.arrays import Library
from fairspeed.api.dense import Array, Dense, is_a, library_holding
from fairspeed.api.nesting import mapped, paired
from fairspeed.api.packing import Packed


def _moved(value: Any, move: Callable[[Any], Any]) -> Any:
    """With `move` applied to a PyTorch module, be it the value, its owner or an argument bound to it."""
    if is_a(value, "torch.nn", "Module"):
        return move(copy.deepcopy(value))
    if inspect.ismethod(value) and is_a(value.__self__, "torch.nn", "Module"):
        return partial(value.__func__, _moved(value.__self__, move))
    if isinstance(value, partial):
        function, arguments, keywords = mapped(
            (value.func, value.args, value.keywords), lambda one, _: _moved(one, move)
        )
        return partial(function, *arguments, **keywords)
    return value


@dataclass(frozen=True)
class Applied:
    """`result` says how its result is nested. With `without_tf32`, its library may not round to TF32."""

    function: Callable[..., Any]
    arguments: Packed
    result: Packed | None = None
    without_tf32: bool = False

    @property
    def may_hold_modules(self) -> bool:
        owner = getattr(self.function, "__self__", self.function)
        return isinstance(self.function, partial) or is_a(owner, "torch.nn", "Module")

    def with_modules(self, move: Callable[[Any], Any]) -> Self:
        """With copies of its PyTorch modules, so that the user's stay as they are."""
        pattern = mapped(self.arguments.pattern, lambda one, _: _moved(one, move))
        arguments = replace(self.arguments, pattern=pattern)
        return replace(self, function=_moved(self.function, move), arguments=arguments)

    def placed(self, library: Library) -> Self:
        return self.with_modules(lambda module: module.to(library.place))

    def bound(self, library: Library, arrays: Sequence[Array]) -> Callable[[], Any]:
        arguments = self.arguments.unpacked(library, arrays)
        call = partial(self.function, *arguments)
        leaves = (leaf for leaf, _ in paired(arguments, arguments))
        tracked = [leaf for leaf in leaves if library_holding(leaf) == "torch" and leaf.requires_grad]
        if not tracked:
            return call

        def with_fresh_gradients() -> Any:
            for tensor in tracked:
                tensor.grad = None
            return call()

        return with_fresh_gradients

    def __call__(self, library: Library, arrays: Sequence[Dense], source: str) -> Packed:
        """One call outside the harness. It is made on copies, since a function may change its input."""
        call = self.placed(library).bound(library, [library.from_host(one) for one in arrays])
        return Packed.of_result(library.awaited(call)(), source)
