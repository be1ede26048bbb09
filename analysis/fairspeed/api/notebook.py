"""Results for a notebook or a script: frames, figures and a display."""

import os
from functools import partial
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from fairspeed.errors import InputError
from fairspeed.model import results

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


class Results(results.Results):
    """What `run`, `speedup` and `load` return. It prints as `fairspeed show` does."""

    def frame(
        self, table: Literal["measurements", "speedups", "samples", "transfers"] = "measurements"
    ) -> "DataFrame":
        """One of the tables that `fairspeed export` writes as CSV. Needs pandas."""
        import pandas

        from fairspeed.report.tidy import TIDY_TABLES

        if table not in TIDY_TABLES:
            raise InputError(f"there is no table {table!r}; choose from: {', '.join(TIDY_TABLES)}")
        columns, *lines = TIDY_TABLES[table](self)
        return pandas.DataFrame(lines, columns=columns)

    def plot(self, figure: str = "ladder", *, style: str = "ieee", **settings: Any) -> "Figure":
        """One of the figures of `fairspeed plot`, with the settings of its table in a settings file.

        Raises InputError where these results have no data for it.
        """
        from fairspeed.plots.figures import plots
        from fairspeed.plots.options import Options
        from fairspeed.plots.plot import LeftOut

        options = Options.of({"style": style, "figures": [figure], figure: settings})
        drawn = next(plots(self, options))
        if isinstance(drawn, LeftOut):
            raise InputError(f"there is no {figure} figure: {drawn.reason}")
        # A notebook shows a figure by itself only once pyplot has been used.
        vars(drawn.figure)["_repr_png_"] = partial(drawn.render, "png")
        return drawn.figure

    def __repr__(self) -> str:
        return self.render().rstrip()

    def _repr_html_(self) -> str:
        from fairspeed.report.page import answer_fragment

        rows = f"<summary>Rows and audit</summary><pre>{escape(self.render())}</pre>"
        return f'{answer_fragment(self)}<details id="audit">{rows}</details>'


def load(path: str | os.PathLike[str]) -> Results:
    """Reads a results file. Raises InputError."""
    return Results.read(Path(path))
