"""Units of time, as people and programs write them."""

_SECONDS = {
    **dict.fromkeys(("s", "sec", "second"), 1.0),
    **dict.fromkeys(("ms", "msec", "millisec", "millisecond"), 1e-3),
    **dict.fromkeys(("us", "µs", "μs", "usec", "microsec", "microsecond"), 1e-6),
    **dict.fromkeys(("ns", "nsec", "nanosec", "nanosecond"), 1e-9),
    **dict.fromkeys(("min", "minute"), 60.0),
}


def seconds_in(unit: str) -> float | None:
    """None for a word that is no unit of time."""
    word = unit.lower()
    return _SECONDS.get(word) or (_SECONDS.get(word.removesuffix("s")) if len(word) > 3 else None)
