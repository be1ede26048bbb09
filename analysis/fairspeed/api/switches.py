"""The process-wide settings of PyTorch and JAX that decide what a function computes."""

import importlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from typing import Any, TypeAlias

Switches: TypeAlias = Mapping[str, Any]

# Each of PyTorch's switches for TF32, with the one that replaces it from version 2.9 on.
_TF32 = {
    "torch.backends.cuda.matmul.allow_tf32": "torch.backends.cuda.matmul.fp32_precision",
    "torch.backends.cudnn.allow_tf32": "torch.backends.cudnn.conv.fp32_precision",
}
_JAX_PRECISION = "jax.config.jax_default_matmul_precision"
JAX_X64 = "jax.config.jax_enable_x64"
_OTHERS = ("torch.backends.cudnn.benchmark", "torch.backends.cudnn.deterministic", _JAX_PRECISION, JAX_X64)
# Those that are read and set by functions.
_FUNCTIONS = {
    "torch.is_grad_enabled": "set_grad_enabled",
    "torch.get_default_dtype": "set_default_dtype",
    "torch.are_deterministic_algorithms_enabled": "use_deterministic_algorithms",
}


def _owner(switch: str) -> tuple[Any, str]:
    library, *path, name = switch.split(".")
    return reduce(getattr, path, importlib.import_module(library)), name


def _read(switch: str) -> Any:
    value = getattr(*_owner(switch))
    return value() if switch in _FUNCTIONS else value


def _tf32_switches() -> dict[str, Any]:
    found = {}
    for old, new in _TF32.items():
        try:
            found[old] = _read(old)
        except RuntimeError:  # PyTorch refuses the old switch once the new one has been used.
            found[new] = _read(new)
    return found


def current() -> Switches:
    """Of the libraries that are imported."""
    found = {one: _read(one) for one in (*_OTHERS, *_FUNCTIONS) if one.partition(".")[0] in sys.modules}
    return found | (_tf32_switches() if "torch" in sys.modules else {})


def apply(switches: Switches) -> None:
    for switch, value in switches.items():
        owner, name = _owner(switch)
        if switch in _FUNCTIONS:
            getattr(owner, _FUNCTIONS[switch])(value)
        elif switch.startswith("jax."):
            owner.update(name, value)
        else:
            setattr(owner, name, value)


@contextmanager
def changed(switches: Switches) -> Iterator[None]:
    before = {switch: _read(switch) for switch in switches}
    apply(switches)
    try:
        yield
    finally:
        apply(before)


def against_tf32(library: str) -> Switches:
    """What must change so that the library does not round to TF32 on a GPU."""
    if library == "jax":
        return {} if _read(_JAX_PRECISION) in ("highest", "float32") else {_JAX_PRECISION: "highest"}
    if library == "torch":
        allowed = {switch: value for switch, value in _tf32_switches().items() if value in (True, "tf32")}
        return {switch: False if value is True else "ieee" for switch, value in allowed.items()}
    return {}
