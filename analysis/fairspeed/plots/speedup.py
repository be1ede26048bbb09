"""The fair speedup of each case, copies excluded and included, with the geometric mean."""

from fairspeed.plots.dots import dot_chart
from fairspeed.plots.factor import MEAN, Entry, Factor, factor_table, speedups_of
from fairspeed.plots.plot import Plot
from fairspeed.plots.sheet import Sheet, marker_key
from fairspeed.plots.view import MOST_ROWS, View


def draw(view: View) -> Plot:
    modes = view.series(view.modes)
    cases = [case for case in view.cases if speedups_of(case, view.device).keys() & modes]
    view.not_drawn("No speedup", cases)
    shown = {None, *view.at_most(MOST_ROWS, cases)}
    entries = [Entry(view.label(case), case, speedups_of(case, view.device)) for case in cases]
    caption = f"The best GPU contender's speedup over the best CPU contender, for {view.hardware}."
    if means := view.means(cases):
        entries.append(Entry(MEAN, None, {mode: Factor(value) for mode, value in means.by_transfer.items()}))
        caption += f" The geometric mean weighs its {len(means.workloads)} workloads equally." * (
            len(means.workloads) > 1
        )

    view.note_first_call(cases)
    sheet = Sheet(view)
    looks = {mode: view.mode_look(mode) for mode in modes}
    dot_chart(sheet, [entry for entry in entries if entry.case in shown], looks)
    keys = [marker_key(look, view.mode_name(mode)) for mode, look in looks.items()]
    return sheet.finish(
        view.hardware, keys, f"{caption} Error bars are 95% intervals.", factor_table(entries, modes)
    )
