"""scripts/check-layers, on this checkout and on a small one with a fault planted."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/check-layers"
SOUND = {
    "common/CMakeLists.txt": "fairspeed_add_layer(core)\nfairspeed_add_layer(stats PUBLIC fmt)",
    "common/core/a.hpp": "#include <vector>",
    "common/stats/b.hpp": '#include "common/core/a.hpp"',
    "common/cli/c.hpp": '#include "common/stats/b.hpp"',
    "common/bench/main.cpp": '#include "common/cli/c.hpp"',
    "workloads/sort/sort.hpp": '#include "common/core/a.hpp"',
    "workloads/sort/kernels/radix.hpp": '#include "workloads/sort/sort.hpp"',
    "cpu/runtime/pool.hpp": "",
    "cpu/sort/keys.hpp": "",
    "cpu/sort/tuned.cpp": '#include "workloads/sort/kernels/radix.hpp"\n#include "cpu/runtime/pool.hpp"',
    "analysis/fairspeed/__init__.py": "from fairspeed.report import page",
    "analysis/fairspeed/model/records.py": "import json",
    "analysis/fairspeed/plots/style.py": "",
    "analysis/fairspeed/plots/plot.py": "from fairspeed.model.records import Json\nfrom . import style",
    "analysis/fairspeed/report/table.py": "",
    "analysis/fairspeed/report/page.py": "import fairspeed.plots.plot",
}


def check(*root):
    done = subprocess.run([sys.executable, SCRIPT, *root], capture_output=True, text=True)
    assert done.returncode == bool(done.stderr) and "Traceback" not in done.stderr, done.stderr
    return done.stderr


def check_files(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return check(root)


def test_this_checkout_and_the_small_one_are_sound(tmp_path):
    assert check() == ""
    assert check_files(tmp_path, SOUND) == ""


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("common/core/x.cpp", '#include "common/stats/b.hpp"', "common/core includes only itself"),
        ("common/core/x.cpp", '\n#include "../stats/b.hpp"', "x.cpp:2: uses common/stats/b.hpp"),
        ("common/worker/x.cpp", '#include "common/cli/c.hpp"', "common/worker includes only core, stats"),
        ("common/new/x.cpp", '#include "common/core/a.hpp"', "declares no layer 'new'"),
        ("common/stats/x.cpp", '#include "workloads/sort/sort.hpp"', "common/stats includes only core"),
        ("workloads/sort/x.cpp", "#include <common/stats/b.hpp>", "workloads/ includes only common/core"),
        ("workloads/sort/x.cpp", '#include "workloads/sort/kernels/radix.hpp"', "share no code"),
        ("gpu/sort/x.cu", '#include "cpu/sort/keys.hpp"', "gpu/ includes only workloads/ and common/core"),
        ("cpu/runtime/x.cpp", '#include "cpu/sort/keys.hpp"', "a cycle: cpu/"),
        ("workloads/sort/sort.hpp", '#include "kernels/radix.hpp"', "a cycle: workloads/sort/"),
        ("analysis/fairspeed/model/x.py", "from fairspeed.plots import style", "model is below plots"),
        ("analysis/fairspeed/plots/x.py", "from fairspeed import run", "plots is below __init__"),
        ("analysis/fairspeed/plots/x.py", "def f():\n from fairspeed.report import table", "a cycle"),
        ("analysis/fairspeed/plots/style.py", "from .plot import Plot", "a cycle"),
    ],
)
def test_a_planted_fault_is_named(tmp_path, name, text, message):
    problems = check_files(tmp_path, SOUND | {name: text})
    assert message in problems and name in problems
