"""Draws the figures that are chosen, each with its own module."""

from collections.abc import Callable, Iterator

from fairspeed.model.results import Results
from fairspeed.plots import (
    energy,
    ladder,
    lee2010,
    machines,
    peers,
    phases,
    roofline,
    scaling,
    size,
    speedup,
    steps,
    transfer,
)
from fairspeed.plots.options import FIGURES, Options
from fairspeed.plots.plot import LeftOut, NoDataError, Plot
from fairspeed.plots.style import drawing
from fairspeed.plots.view import View

_DRAW: dict[str, Callable[[View], Plot]] = {
    "ladder": ladder.draw,
    "speedup": speedup.draw,
    "phases": phases.draw,
    "size": size.draw,
    "scaling": scaling.draw,
    "roofline": roofline.draw,
    "steps": steps.draw,
    "peers": peers.draw,
    "energy": energy.draw,
    "lee2010": lee2010.draw,
    "transfer": transfer.draw,
}


def _expected(results: Results) -> list[str]:
    """A run is not missing the link's figure, nor one of energy, nor a survey of the link those of a run."""
    asked = {"transfer": results.transfers, "energy": any(row.energy for row in results.measurements)}
    return [kind for kind in FIGURES if asked.get(kind, not results.only_transfers)]


def plots(results: Results, options: Options | None = None) -> Iterator[Plot | LeftOut]:
    """Each chosen figure, or why the file has no data for it. Raises InputError for options that do not fit.

    A file with several GPU devices gets each figure once for each, named as "ladder" and "ladder-opencl".
    """
    options = options or Options()
    devices = results.gpu_devices() or [""]
    for kind in _expected(results) if options.figures == FIGURES else options.figures:
        if kind == machines.KIND:
            continue
        for device in devices[:1] if kind in ("scaling", "transfer") else devices:
            view = View(results, options, kind, device)
            try:
                with drawing(view.style):
                    outcome: Plot | LeftOut = _DRAW[kind](view)
            except NoDataError as reason:
                outcome = LeftOut(view.file_name, str(reason))
            yield outcome


def plots_across(files: list[Results], options: Options | None = None) -> Iterator[Plot | LeftOut]:
    """The figures that set machines side by side. Unless they are chosen by name, they need two machines."""
    options = options or Options()
    found = machines.machines_of(files)
    several = len(files) > 1 and len(found) > 1
    if machines.KIND not in options.figures or (options.figures == FIGURES and not several):
        return
    try:
        for view in machines.views(found, options):
            with drawing(view.style):
                plot = machines.draw(view)
            yield plot
    except NoDataError as reason:
        yield LeftOut(machines.KIND, str(reason))
