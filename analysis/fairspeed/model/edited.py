"""Results from an edited document, with the speedups that it stores."""

import json
import tempfile
from pathlib import Path

from fairspeed.model.records import Json
from fairspeed.model.results import Results


def as_stored(document: Json) -> Results:
    """Unlike `Results.analyse`, this leaves every interval, verdict and warning as it was recorded."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results.json")
        path.write_text(json.dumps(document), encoding="utf-8")
        return Results.read(path)
