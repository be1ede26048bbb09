"""Figures from papers. paper-data/published/README.md says where they were read."""

import csv
from dataclasses import dataclass

from fairspeed import _core

LEE_2010_CPU = "Core i7-960"
LEE_2010_GPU = "GeForce GTX 280"


@dataclass(frozen=True)
class PublishedKernel:
    """A paper's two rates for one kernel. `workload` is our nearest one, which a build may lack."""

    kernel: str
    workload: str
    unit: str
    cpu: float
    gpu: float

    @property
    def ratio(self) -> float:
        return self.gpu / self.cpu


def lee2010() -> list[PublishedKernel]:
    """Lee et al.'s fourteen kernels (ISCA 2010), tuned on both sides, copies excluded, in their order."""
    path = _core.data_directory() / "paper-data" / "published" / "lee2010.csv"
    with path.open(encoding="utf-8", newline="") as file:
        return [
            PublishedKernel(row["kernel"], row["workload"], row["unit"], float(row["cpu"]), float(row["gpu"]))
            for row in csv.DictReader(file)
        ]


def lee2010_mean() -> float:
    """The geometric mean of all fourteen ratios."""
    return _core.geometric_mean([kernel.ratio for kernel in lee2010()])
