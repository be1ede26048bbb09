"""The docs name every option that C++ declares."""

from pathlib import Path

import pytest

from fairspeed.api.running import KEYWORDS
from fairspeed.harness.options import taken_by
from fairspeed.plans.part import PART_KEYS

DOCS = Path(__file__).parents[2] / "docs"
FLAGS = [option.flag for command in ("run", "transfer") for option in taken_by(command)]


@pytest.mark.parametrize(("page", "names"), [("cli", FLAGS), ("python", KEYWORDS), ("plans", PART_KEYS)])
def test_a_page_names_the_options_that_it_takes(page, names):
    text = (DOCS / f"{page}.md").read_text()
    assert len(names) > 15 and [name for name in names if name not in text] == []
