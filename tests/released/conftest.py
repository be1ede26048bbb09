import shutil
from pathlib import Path

import pytest


@pytest.fixture
def released(tmp_path):
    """Copies tests/data/released into the test's own folder."""
    shutil.copytree(Path(__file__).parents[1] / "data/released", tmp_path, dirs_exist_ok=True)
    return tmp_path
