"""Writes the results file's JSON Schema and its Python dataclasses, from the records that C++ declares."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Nothing else of the package is imported, since that needs the dataclasses.
from fairspeed import _core

_HEAD = '''"""The records of a results file, which docs/results-format.md explains.

paper-data/regenerate writes this module from the C++ declarations. Do not edit it.
"""

from dataclasses import dataclass
from typing import Literal
'''
_PLAIN = {"boolean": "bool", "integer": "int", "number": "float", "string": "str", "null": "None"}
# Python has a `Warning` of its own.
_RENAMED = {"Warning": "AuditWarning"}


def _hint(schema: dict[str, Any]) -> str:
    match schema:
        case {"$ref": str(reference)}:
            name = reference.rpartition("/")[2]
            return _RENAMED.get(name, name)
        case {"anyOf": list(choices)}:
            return " | ".join(map(_hint, choices))
        case {"enum": list(names)}:
            return f"Literal{json.dumps(names)}"
        case {"items": dict(item)}:
            return f"list[{_hint(item)}]"
        case {"additionalProperties": dict(value)}:
            return f"dict[str, {_hint(value)}]"
        case {"type": list(kinds)}:
            # Where a number may be one of several things, a whole one stays whole.
            return " | ".join("int | float" if kind == "number" else _PLAIN[kind] for kind in kinds)
    return _PLAIN[schema["type"]]


def _classes(records: dict[str, Any]) -> Iterator[str]:
    for name, record in records.items():
        fields = "".join(f"    {field}: {_hint(one)}\n" for field, one in record["properties"].items())
        yield f"@dataclass(frozen=True)\nclass {_RENAMED.get(name, name)}:\n{fields}"


def generated() -> dict[str, str]:
    """Each file's text, by its path in a checkout."""
    schema = _core.schema()
    module = "\n\n".join([_HEAD, *_classes(json.loads(schema)["$defs"])])
    return {"docs/results.schema.json": schema, "analysis/fairspeed/model/fields.py": module}


def main(root: Path) -> None:
    for name, text in generated().items():
        if not (root / name).exists() or (root / name).read_text("utf-8") != text:
            (root / name).write_text(text, "utf-8")
            print(f"wrote {name}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
