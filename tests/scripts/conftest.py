"""These tests are of scripts/, which only a checkout has."""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
sys.path += [str(ROOT / "scripts"), str(ROOT / "tests/analysis")]
collect_ignore_glob = [] if (ROOT / "scripts/docs").exists() else ["test_*.py"]
