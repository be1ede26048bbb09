"""The schema, the dataclasses and the docs follow the results model that C++ declares."""

import json
import re
from pathlib import Path

from docs.model import generated
from fairspeed import _core

ROOT = Path(__file__).parents[2]


def test_the_committed_schema_and_dataclasses_are_current():
    stale = [name for name, text in generated().items() if (ROOT / name).read_text() != text]
    assert not stale, "run paper-data/regenerate"


def test_the_docs_name_every_field():
    schema = json.loads(_core.schema())
    quoted = re.findall(r"`([\w.\[\]]+)`", (ROOT / "docs/results-format.md").read_text())
    named = {word for text in quoted for word in re.findall(r"\w+", text)}
    records = {"the file": schema} | schema["$defs"]
    fields = [(name, field) for name, record in records.items() for field in record["properties"]]
    assert len(fields) > 100 and [(name, field) for name, field in fields if field not in named] == []
