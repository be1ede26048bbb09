"""The workload of `fairspeed.speedup`: the user's arguments in, and the functions' result out."""

from dataclasses import replace
from types import SimpleNamespace
from typing import ClassVar

import numpy as np

from fairspeed.api.buffers import Buffer, Input, Output, short_name
from fairspeed.api.dense import BFLOAT16, Dense
from fairspeed.api.verdict import Verifier
from fairspeed.api.workload import Basis, Check, Value, Work, Workload

_NAMED_INPUTS = 4


def _type_name(dense: Dense) -> str:
    return "bf16" if dense.element == BFLOAT16 else short_name(dense.stored.dtype)


def case_arithmetic(arrays: list[Dense]) -> str:
    first = next((one for one in arrays if one.epsilon), arrays[0])
    return _type_name(Dense(first.stored.real, first.element))


def _described(arrays: list[Dense]) -> str:
    names = [f"{_type_name(one)}[{'x'.join(map(str, one.stored.shape))}]" for one in arrays]
    if len(names) > _NAMED_INPUTS + 1:
        names[_NAMED_INPUTS:] = [f"{len(names) - _NAMED_INPUTS}more"]
    return "+".join(names) or "none"


def pair_workload(title: str, verifier: Verifier, basis: Basis, flops: float) -> type[Workload]:
    arguments, result = verifier.arguments, verifier.result
    inputs = {f"input{i}": array for i, array in enumerate(arguments.arrays)}
    numbered = len(result.arrays) > 1
    outputs = {"result" + str(i) * numbered: array for i, array in enumerate(result.arrays)}
    declared: dict[str, Buffer] = {name: array.buffer(Input) for name, array in inputs.items()}
    declared |= {name: array.buffer(Output) for name, array in outputs.items()}

    class Pair(Workload):
        name = title
        unit = "FLOP/s" if flops else "B/s"
        parameters: ClassVar[dict[str, Value]] = {"inputs": _described(arguments.arrays)}
        _basis = basis

        def buffers(self) -> dict[str, Buffer]:
            return declared

        def generate(self, buffers: SimpleNamespace, random: np.random.Generator) -> None:
            for name, array in inputs.items():
                getattr(buffers, name)[...] = array.stored

        def work(self) -> Work:
            return replace(super().work(), flops=flops)

        def arithmetic(self) -> str:
            return case_arithmetic(arguments.arrays + result.arrays)

        def verify(self, before: SimpleNamespace, after: SimpleNamespace) -> Check | bool:
            return self.verify_in("", before, after)

        def verify_in(self, arithmetic: str, before: SimpleNamespace, after: SimpleNamespace) -> Check | bool:
            given = arguments.with_arrays([getattr(before, name) for name in inputs])
            got = result.with_arrays([getattr(after, name) for name in outputs])
            return verifier(given, got, "" if arithmetic == self.arithmetic() else arithmetic)

    return Pair
