"""Lee et al.'s ratios of 2010 beside today's."""

from fairspeed import _core
from fairspeed.model import published
from fairspeed.plots.dots import dot_chart
from fairspeed.plots.factor import MEAN, Entry, Factor, factor_table, speedups_of, times
from fairspeed.plots.plot import NoDataError, Plot
from fairspeed.plots.sheet import Sheet, marker_key
from fairspeed.plots.style import RUST, Look
from fairspeed.plots.view import MOST_ROWS, View

_THEN = "2010"


def draw(view: View) -> Plot:
    series = view.series([_THEN, *view.modes], [_THEN, *view.usual_modes])
    ratios = {kernel.workload: kernel.ratio for kernel in published.lee2010()}
    cases = [case for case in view.cases if case.workload in ratios and speedups_of(case, view.device)]
    if not cases:
        raise NoDataError("none of Lee et al.'s fourteen workloads has a speedup")
    shown = {None, *view.at_most(MOST_ROWS, cases)}
    entries = [
        Entry(view.label(case), case, speedups_of(case, view.device) | {_THEN: Factor(ratios[case.workload])})
        for case in cases
    ]
    view.notes.append(
        f"2010: Lee et al., ISCA 2010, {published.LEE_2010_GPU} against {published.LEE_2010_CPU}, "
        "from a reprint of their table. Their problem sizes and inputs are not ours."
    )
    if means := view.means(cases):
        then = _core.geometric_mean([ratios[workload] for workload in means.workloads])
        values = means.by_transfer | {_THEN: then}
        entries.append(Entry(MEAN, None, {name: Factor(value) for name, value in values.items()}))
        if len(means.workloads) < len(ratios):
            view.notes.append(
                f"The means cover the same {_core.counted(len(means.workloads), 'workload')}; "
                f"all fourteen of theirs give {times(published.lee2010_mean())}."
            )

    sheet = Sheet(view)
    looks = {name: Look(RUST, "D", "") if name == _THEN else view.mode_look(name) for name in series}
    dot_chart(sheet, [entry for entry in entries if entry.case in shown], looks)
    names = {name: view.name(name, f"today, {view.mode_name(name)}") for name in series}
    names[_THEN] = view.name(_THEN, "2010, copies excluded")
    return sheet.finish(
        view.hardware,
        [marker_key(look, names[name]) for name, look in looks.items()],
        f"Speedups with both sides tuned, in 2010 and on {view.hardware}. Error bars are 95% intervals.",
        factor_table(entries, series),
    )
