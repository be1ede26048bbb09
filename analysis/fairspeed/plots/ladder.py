"""The ladder: from the factor against one naive thread, down to the fair one.

Without a GPU it has the CPU's own rungs: what cores and tuning gain over one naive thread.
"""

from fairspeed import _core
from fairspeed.model.records import PAGEABLE, RESIDENT, STAGED
from fairspeed.model.results import Case, Rung
from fairspeed.plots import program_ladder
from fairspeed.plots.factor import Entry, Factor, factor_table, speedups_of
from fairspeed.plots.plot import NoDataError, Plot
from fairspeed.plots.sheet import Sheet, patch_key
from fairspeed.plots.staircase import Series, Staircase
from fairspeed.plots.style import BLUE, GREEN, MUTED, NAVY, ORANGE, RUST, SAND
from fairspeed.plots.view import MOST_ROWS, View

NAIVE, THREADED, TUNED = "naive", "threaded", "tuned"
_COLOURS = {PAGEABLE: GREEN, STAGED: RUST}


def draw(view: View) -> Plot:
    if view.results.programs:
        return program_ladder.draw(view)
    factors = {case: found for case in view.cases if (found := _factors(view, case))}
    cases = list(factors)
    known = [NAIVE, THREADED, *view.modes] if view.device else [THREADED, TUNED]
    present = [key for key in known if any(key in found for found in factors.values())]
    if len(present) < (2 if view.device else 1):
        raise NoDataError("no case has a naive CPU contender and another to set against it")
    usual = [NAIVE, THREADED, *view.usual_modes] if view.device else known
    keys = view.series(present, [key for key in present if key in usual])
    series = [(_gpu_series if view.device else _cpu_series)(view, key, cases) for key in keys]
    view.not_drawn("No ladder", cases)

    entries = [Entry(view.label(case), case, factors[case]) for case in cases]
    if len(cases) == 1:
        top: Entry | None = Entry(view.title(cases[0]), cases[0], factors[cases[0]])
        lines = []
    else:
        shown = set(view.at_most(MOST_ROWS, cases))
        lines = [entry for entry in entries if entry.case in shown]
        top = _mean(view, cases) if view.device else None
        entries += [top] if top else []

    view.note_first_call(cases)
    sheet = Sheet(view)
    causes = {(NAIVE, THREADED): "all cores", (THREADED, RESIDENT): "tuning", (THREADED, TUNED): "tuning"}
    causes |= {(NAIVE, RESIDENT): "cores, tuning"} | {(RESIDENT, key): "copies" for key in known[2:]}
    Staircase(sheet, series, causes, top, lines).draw()
    # The staircase is the legend of the rungs that it has.
    legend = [one for one in series if not top or one.key not in top.factors]
    patches = [patch_key(one.colour, f"{one.name}, {one.detail}") for one in legend]
    return sheet.finish(view.hardware, patches, _caption(view), factor_table(entries, keys))


def _caption(view: View) -> str:
    if not view.device:
        return f"What cores and tuning gain over one naive thread on {view.hardware}."
    return (
        f"From the naive factor to the fair one, for {view.hardware}. Each step divides the speedup by "
        "what one piece of method was worth: using every core, tuning the CPU code, and counting the "
        "copies. Error bars are 95% intervals."
    )


def _naive_factors(naive: Rung | None, cores: Rung | None, cases: list[Case]) -> dict[str, Factor]:
    if not naive:
        return {}
    factors = {NAIVE: Factor.of_rung(naive, cases)}
    if cores:
        # The naive row cancels out, and the tuning rung is the one that has the threaded row.
        tunings = [ladder.tuning for case in cases for ladder in case.ladders if ladder.tuning]
        sliced, ran_once = any(rung.sliced for rung in tunings), any(rung.ran_once for rung in tunings)
        threaded = Rung(naive.factor / cores.factor, sliced, ran_once, naive.qualified)
        factors[THREADED] = Factor.of_rung(threaded, cases)
    return factors


def _factors(view: View, case: Case) -> dict[str, Factor]:
    ladder = case.ladder(view.device)
    if not ladder:
        return {}
    if view.device:
        return _naive_factors(ladder.naive, ladder.cores, [case]) | speedups_of(case, view.device)
    rungs = {THREADED: ladder.cores, TUNED: ladder.cpu_gain}
    return {key: Factor.of_rung(rung, [case]) for key, rung in rungs.items() if rung}


def _mean(view: View, cases: list[Case]) -> Entry | None:
    means = view.means(cases)
    if not means:
        return None
    left_out = {case for case, _ in means.left_out}
    factors = _naive_factors(means.naive, means.cores, [case for case in cases if case not in left_out])
    factors |= {mode: Factor(value) for mode, value in means.by_transfer.items()}
    workloads = means.workloads
    over = (
        f"{len(workloads)} workloads" if workloads[1:] else f"{means.cases} {view.name(workloads[0])} cases"
    )
    return Entry(f"geometric mean of {over}", None, factors)


def _threads(cases: list[Case]) -> str:
    counts = {ladder.threads for case in cases for ladder in case.ladders if ladder.cores}
    return _core.counted(counts.pop(), "naive thread") if len(counts) == 1 else "naive threads"


def _cpu_series(view: View, key: str, cases: list[Case]) -> Series:
    if key == THREADED:
        return Series(key, view.name(key, _threads(cases)), "cores alone", ORANGE, ("cores",))
    return Series(key, view.name(key, "best CPU"), "cores and tuning", BLUE, ("best",))


def _gpu_series(view: View, key: str, cases: list[Case]) -> Series:
    if key in (NAIVE, THREADED):
        name, colour = ("one naive thread", SAND) if key == NAIVE else (_threads(cases), ORANGE)
        return Series(key, view.name(key, name), view.mode_name(RESIDENT), colour)
    heading: tuple[str, ...]
    if key == RESIDENT:
        detail, heading, colour = "copies excluded", ("copies", "excl."), BLUE
    elif key == view.usual_modes[-1]:
        detail, heading, colour = f"with {key} copies", ("copies", "incl."), NAVY
    else:
        detail, heading, colour = f"with {key} copies", (key,), _COLOURS.get(key, MUTED)
    if key in view.settings.rename:
        detail, heading = view.name(key), tuple(view.name(key).split(maxsplit=1))
    fair = any(one.qualified for case in cases if (one := case.speedup(view.device, key)))
    return Series(key, view.name(TUNED, "fair: tuned CPU" if fair else "best CPU"), detail, colour, heading)
