"""Whether an executable was built without optimisation. Where that cannot be told, it is not said."""

import mmap
import re
import struct
from pathlib import Path

_ELF_64_LITTLE = b"\x7fELF\x02\x01"
_X86_64 = b"\x3e\x00"
# GCC keeps its flags beside the debugging information.
_FLAGS = re.compile(rb"GNU (?:C|Fortran)[^\0 ]* \d[^\0]* -[^\0]*")
_LEVEL = re.compile(rb" -O(\w*)")
# A load or a store of a variable in the stack frame. Without optimisation, every use of a variable is one.
_FRAME_ACCESS = re.compile(
    rb"(?:[\x89\x8b]|\x0f[\x10\x11])(?:[\x45\x55\x7d][\x80-\xff]|[\x85\x95]..\xff\xff)", re.S
)
_FRAME_ENTRY = b"\x55\x48\x89\xe5"
_LEAST_ACCESSES = 12
_MOST_BYTES_AN_ACCESS = 22
# Of the code that every executable starts with.
_START_UP_BYTES = 230


def evidence(path: Path) -> str | None:
    """What shows that it was; None for an optimised program, a script, and whatever else."""
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if data[:6] != _ELF_64_LITTLE:
                return None
            sections = _sections(data)
            flags = _FLAGS.findall(data[sections.get(b".debug_str", slice(0))])
            if flags and all(_LEVEL.findall(one)[-1:] in ([], [b"0"]) for one in flags):
                return "the compiler flags recorded in it have no -O"
            code = data[sections.get(b".text", slice(0))] if data[18:20] == _X86_64 else b""
    except (OSError, ValueError, IndexError, struct.error):
        return None
    accesses = len(_FRAME_ACCESS.findall(code))
    dense = len(code) - _START_UP_BYTES <= _MOST_BYTES_AN_ACCESS * accesses
    if _FRAME_ENTRY in code and accesses >= _LEAST_ACCESSES and dense:
        return "its code keeps variables in memory, as a compiler does without -O"
    return None


def _sections(data: mmap.mmap) -> dict[bytes, slice]:
    table, size, count, names = struct.unpack_from("<Q10xHHH", data, 0x28)
    headers = [struct.unpack_from("<I20xQQ", data, table + index * size) for index in range(count)]
    start = headers[names][1]
    return {
        data[start + name : data.find(b"\0", start + name)]: slice(offset, offset + length)
        for name, offset, length in headers
    }
