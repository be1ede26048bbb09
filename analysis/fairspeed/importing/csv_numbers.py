"""Numbers as spreadsheets write them: 1,234.5 or 1.234,5 or 1 234,5."""

import re
from collections.abc import Iterable

_GAPS = re.compile(r"(?<=\d)[\s'’_](?=\d{3}(?!\d))")


def parse_number(text: str, decimal: str) -> float | None:
    """None for what is no number with this decimal mark."""
    group, mark = re.escape("," if decimal == "." else "."), re.escape(decimal)
    plain = _GAPS.sub("", text)
    digits = rf"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[0-9]+"
    if not re.fullmatch(
        rf"[-+]?(?:(?:{digits})(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]{{1,2}})?", plain
    ):
        return None
    return float(re.sub(group, "", plain).replace(decimal, "."))


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks that some of the texts need in order to be numbers."""
    readable = ({mark for mark in ".," if parse_number(text, mark) is not None} for text in texts)
    return {mark for marks in readable if len(marks) == 1 for mark in marks}
