"""One case's advice, and one sweep's, in plain sentences."""

from fairspeed import _core
from fairspeed.advice.break_even import BreakEven
from fairspeed.advice.model import seconds_of
from fairspeed.advice.worth import Outcome, Questions, Worth
from fairspeed.model.records import OVERLAPPED, PAGEABLE, PINNED, RESIDENT, STAGED
from fairspeed.model.sweeps import setting
from fairspeed.text.wording import joules, sentence, series

_MEMORY = {
    PINNED: "from pinned memory",
    STAGED: "through pinned chunks on several threads",
    OVERLAPPED: "from pinned memory while it computes",
}


def _how(transfer: str) -> str:
    return "with copies excluded" if transfer == RESIDENT else f"with {transfer} copies"


def _with_interval(value: float, low: float | None, high: float | None) -> str:
    return _core.factor(value) + (f" {_core.interval(low, high)}" if low and high else "")


def _speedup(outcome: Outcome) -> str:
    marks = [] if outcome.qualified else ["unqualified"]
    marks += ["undecided"] * (outcome.verdict == "undecided")
    marks += ["if it can be sliced"] * (outcome.modelled and outcome.transfer == OVERLAPPED)
    text = _with_interval(outcome.ratio, outcome.low, outcome.high)
    return f"{text} {_how(outcome.transfer)}" + (f" ({', '.join(marks)})" if marks else "")


def _leading(worth: Worth) -> tuple[Outcome | None, Outcome | None]:
    """Of the measured modes, the resident one and the fastest with copies."""
    measured = [one for one in worth.modes if not one.modelled]
    copying = [one for one in measured if one.transfer != RESIDENT]
    resident = next((one for one in measured if one.transfer == RESIDENT), None)
    return resident, max(copying, key=lambda one: one.ratio, default=None)


def verdict(worth: Worth) -> str:
    unqualified = any(one and not one.qualified for one in _leading(worth))
    return _winner(worth) + " This rests on an unqualified speedup." * unqualified


def _wins_with_copies(worth: Worth, fastest: Outcome) -> str:
    """Most programs keep their data in ordinary memory, so the answer says which memory it assumes."""
    ordinary = next((one for one in worth.modes if one.transfer == PAGEABLE and not one.modelled), None)
    if ordinary and ordinary.verdict == "gpu":
        return "The GPU wins, even if every call copies its data from ordinary memory."
    rest = "was not measured"
    if ordinary:
        rest = "loses" if ordinary.verdict == "cpu" else "is undecided"
    how = _MEMORY.get(fastest.transfer, _how(fastest.transfer))
    return f"The GPU wins if every call copies its data {how}; a plain copy of ordinary memory {rest}."


def _winner(worth: Worth) -> str:
    resident, copying = _leading(worth)
    kernel, included = resident and resident.verdict, copying and copying.verdict
    if copying and included == "gpu":
        return _wins_with_copies(worth, copying)
    if kernel == "gpu":
        if included == "cpu":
            return "The GPU wins only if the data stays on it."
        rest = "the samples do not decide" if copying else "nothing was measured"
        return f"The GPU wins if the data stays on it; with copies, {rest}."
    if kernel == "cpu":
        return "The CPU wins, even with copies excluded."
    return (
        "The CPU wins if every call copies its data." if included == "cpu" else "The samples do not decide."
    )


def speedups(worth: Worth) -> str:
    measured = series(_speedup(one) for one in worth.modes if not one.modelled)
    modelled = series(_speedup(one) for one in worth.modes if one.modelled)
    against = f"{worth.cpu.contender} ({_core.duration(seconds_of(worth.cpu))})"
    return f"Against {against}, {measured}." + f" Modelled: {modelled}." * bool(modelled)


def _uses(outcome: Outcome) -> str:
    assert outcome.reuse and outcome.reuse.uses
    uses, with_setup = outcome.reuse.uses, outcome.reuse.uses_with_setup
    setup = f" ({with_setup} counting set-up)" * (with_setup != uses)
    return f"{_core.counted(uses, 'use')} {_how(outcome.transfer)}{setup}"


def reuse(worth: Worth) -> str:
    reused = {one: one.reuse.uses for one in worth.modes if one.reuse}
    if not reused:
        return "Unknown; run with --transfer resident,pinned."
    if not any(reused.values()):
        return "No number of uses pays, since the kernel alone is no faster than the CPU."
    uses = series(_uses(one) for one, count in reused.items() if count)
    return f"Data that stays on the GPU pays from {uses}."


def application(worth: Worth, fraction: float) -> str:
    gains = series(
        f"{_with_interval(gain.gain, gain.low, gain.high)} {_how(one.transfer)}"
        for one in _leading(worth)
        if one and (gain := one.application)
    )
    limit = f" No kernel could make it more than {_core.factor(1 / (1 - fraction))}." if fraction < 1 else ""
    return f"If the kernel is {100 * fraction:g}% of its time, the whole speeds up {gains}.{limit}"


def other_links(worth: Worth) -> str:
    if not worth.links:
        return "Unknown without a resident time and the bytes copied; run with --transfer resident,pinned."
    figures = []
    for one in worth.links:
        assert one.link
        rate = f"{one.link.bandwidth / 1e9:.3g} GB/s"
        figures.append(
            f"{_core.factor(one.ratio)} "
            + (f"on {one.link.name} ({rate})" if one.link.name else f"at {rate}")
        )
    return f"With pinned copies, {series(figures)}."


def cost(worth: Worth) -> str:
    def runs(count: float) -> str:
        return _core.with_prefix(count).replace(" ", "")

    costs = [(one, one.cost) for one in _leading(worth) if one and one.cost]
    sentences = [
        f"A dollar buys {runs(first.cpu_runs_per_dollar)} runs on the CPU." for _, first in costs[:1]
    ]
    for one, priced in costs:
        whole = priced.application_ratio
        sentences.append(
            f"On the GPU {_how(one.transfer)} it buys {runs(priced.gpu_runs_per_dollar)}, "
            f"or {_core.factor(priced.ratio)} the work"
            + (f" ({_core.factor(whole)} for the application)" if whole else "")
            + f"; that pays below ${priced.even_gpu_price:,.2f} an hour."
        )
    return " ".join(sentences)


def energy(worth: Worth) -> str:
    """Empty unless the run measured it."""
    used = [(_how(one.transfer), one.joules) for one in _leading(worth) if one and one.joules]
    if not used:
        return ""
    first = used[0][1]
    parts = [f"{joules(first.cpu)} on the CPU"] * (first.cpu is not None)
    for how, one in used:
        if one.gpu is not None:
            ratio = f" ({_core.factor(one.ratio)} the work a joule)" if one.ratio else ""
            parts.append(f"{joules(one.gpu)} on the GPU and its host {how}{ratio}")
        elif one.card is not None:
            parts.append(f"{joules(one.card)} on the card alone {how}")
    sentences = [f"A call takes {series(parts)}."] * bool(parts)
    if not any(one.ratio for _, one in used):
        sentences.append("With a part unknown, there is no ratio.")
    return " ".join(sentences + [sentence(first.note)] * bool(first.note)).replace("µ", "u")


def topics(worth: Worth, questions: Questions) -> dict[str, str]:
    """By heading."""
    found = {"Speedup": speedups(worth), "Reuse (modelled)": reuse(worth)}
    if questions.fraction:
        found["Application (modelled)"] = application(worth, questions.fraction)
    if questions.links:
        found["Another link (modelled)"] = other_links(worth)
    if questions.prices:
        found["Cost (modelled)"] = cost(worth)
    if text := energy(worth):
        estimated = any(one.joules.estimated for one in worth.modes if one.joules)
        found["Energy (estimate)" if estimated else "Energy"] = text
    if worth.warnings:
        found["Audit"] = f"{', '.join(worth.warnings)}."
    return found


def size(even: BreakEven) -> str:
    def at(value: float) -> str:
        return setting(even.parameter, int(value) if value.is_integer() else value)

    how = _how(even.transfer).capitalize() + " (unqualified)" * (not even.qualified)
    winner, other = ("GPU", "CPU") if even.winner == "gpu" else ("CPU", "GPU")
    close = "the samples do not decide at the largest size"
    if even.size is None:
        if even.high != even.sizes[0]:
            sure = f"beyond doubt from {at(even.high)} up" if even.high else f"but {close}"
            return f"{how}, the {winner} leads at every size measured, {sure}."
        hint = "; any break-even is at a smaller one" * (even.winner == "gpu")
        return f"{how}, the {winner} wins at every size measured{hint}."
    rounded = float(f"{even.size:.2g}")
    about = f"{even.parameter}={rounded:,.0f}" if rounded >= 10 else f"{even.parameter}={rounded:g}"
    loses = f"the {other} wins at {at(even.low)}" if even.low else f"the {other} wins at no size beyond doubt"
    wins = f"the {winner} from {at(even.high)} up" if even.high else close
    return f"{how}, the {winner} leads from about {about} (modelled): {loses}, and {wins}."
