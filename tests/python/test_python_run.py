import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure

import fairspeed
from fairspeed import Contender, InputError


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    out = tmp_path_factory.mktemp("run") / "swept.json"
    options = {"only": "cpu/tuned", "threads": [1, 2], "budget": 0.02, "out": out}
    return fairspeed.run("search", n=np.array([1000, 4000]), queries="2^10", **options), out


def test_a_sweep_is_measured_written_and_loaded(swept, cli):
    results, out = swept
    rest = {"queries": 1024, "dist": "uniform", "dtype": "u32"}
    assert [case.params for case in results.cases] == [{"n": n, **rest} for n in (1000, 4000)]
    assert all(row.status == "ok" and len(row.seconds) >= 3 for row in results.measurements)
    assert fairspeed.load(out).to_dict() == results.to_dict()
    assert cli("show", out).stdout.strip() == str(results)


def test_a_file_is_not_overwritten_unasked(swept):
    before = swept[1].read_bytes()
    with pytest.raises(InputError, match="overwrite=True"):
        fairspeed.run("search", out=swept[1])
    assert swept[1].read_bytes() == before


def test_frames(swept):
    pytest.importorskip("pandas")
    results = swept[0]
    frame = results.frame()
    assert list(frame["param_n"]) == [1000, 1000, 4000, 4000]
    assert list(frame["median_seconds"]) == [row.median_seconds for row in results.measurements]
    assert len(results.frame("samples")) == sum(len(row.seconds) for row in results.measurements)
    assert "ratio" in results.frame("speedups")


def test_plots(swept):
    figure = swept[0].plot("scaling", width=5)
    assert isinstance(figure, Figure)
    assert figure.get_figwidth() == pytest.approx(5)
    assert figure._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="there is no phases figure"):
        swept[0].plot("phases")
    with pytest.raises(InputError, match="did you mean 'size'"):
        swept[0].plot("sizes")


def test_the_notebook_display_keeps_text_as_text():
    named = Contender("cpu/<script>", np.searchsorted)
    html = fairspeed.run("search", n=9, queries=9, contenders=named, only=named.name, once=True)._repr_html_()
    assert "cpu/&lt;script&gt;" in html
    assert "<script>" not in html


def test_input_files(tmp_path):
    np.save(tmp_path / "keys.npy", np.arange(77, dtype=np.uint32))
    results = fairspeed.run("search", inputs=tmp_path / "keys.npy", queries=5, only="cpu/std", once=True)
    assert results.measurements[0].params["n"] == 77


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 5}, "^parameter: 'size' is not one of: dist, dtype, n, queries"),
        ({"n": "abc"}, "not a number"),
        ({"n": []}, "not a number"),
        ({"n": -1}, "outside the limits"),
        ({"only": "tpu/*"}, "^only 'tpu/.' matches none"),
        ({"transfer": "teleport"}, "^transfer: 'teleport' is not one of"),
        ({"threads": 2**40}, "threads must be"),
        ({"budget": "long"}, "^budget: 'long' is not a number"),
        ({"plugins": ""}, "^plugins needs a value"),
        ({"cache": "hot"}, "^cache: 'hot' is not one of"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        fairspeed.run("search", **options)


def test_names_load_on_first_use(build):
    code = "import fairspeed, sys; assert 'numpy' not in sys.modules; from fairspeed import *; "
    code += "assert not {'pandas', 'matplotlib'} & set(sys.modules); assert Results.frame"
    subprocess.run([sys.executable, "-c", code], cwd=build / "python", check=True)


def test_a_power_figure_turns_energy_on():
    results = fairspeed.run("saxpy", n=4096, only="cpu/tuned", once=True, cpu_watts=50, progress=False)
    (row,) = results.measurements
    assert row.energy.estimated and row.joules == pytest.approx(50 * row.median_seconds)
    with pytest.raises(fairspeed.InputError, match="gpu_watts must be above 0"):
        fairspeed.run("saxpy", gpu_watts=-1)
