"""Archives as NumPy, SciPy and tar write them, and compressed results in a folder."""

import gzip
import tarfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from fairspeed.model.results import results_files

EXAMPLE = Path(__file__).parent.parent / "data" / "results-format-1.json"
MATRIX = scipy.sparse.random(9, 14, density=0.15, random_state=5)


@pytest.fixture
def saved(run, tmp_path):
    """The buffers that a workload makes of a file."""

    def call(workload, name):
        run(workload, "--input", name, "--save=data", "--once", contenders=["cpu/naive"])
        return {file.stem: np.load(file) for file in tmp_path.glob("data/*/*.npy")}

    return call


def dense(buffers):
    parts = buffers["values"], buffers["indices"], buffers["starts"]
    return scipy.sparse.csr_matrix(parts, shape=(len(buffers["y"]), len(buffers["x"]))).toarray()


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_keys_in_an_npz(saved, tmp_path, save):
    save(tmp_path / "keys.npz", ages=np.array([40, 7, 19], np.longdouble))
    assert saved("sort", "keys.npz")["sorted"].tolist() == [7, 19, 40]


def test_long_doubles_that_f64_would_round_are_refused(cli, tmp_path):
    np.save(tmp_path / "keys.npy", 1 + np.array([2**-60, 0], np.longdouble))
    assert "--set dtype=f64" in cli("run", "sort", "--input=keys.npy", status=2).stderr


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_a_scipy_matrix(saved, tmp_path, layout):
    scipy.sparse.save_npz(tmp_path / "a.npz", MATRIX.asformat(layout))
    assert np.array_equal(dense(saved("spmv", "a.npz")), MATRIX.toarray())


def test_duplicates_in_a_scipy_matrix_are_summed(saved, tmp_path):
    scipy.sparse.save_npz(tmp_path / "a.npz", scipy.sparse.coo_matrix(([1, 2, 4], ([1, 0, 1], [0, 1, 0]))))
    assert dense(saved("spmv", "a.npz")).tolist() == [[0, 2], [5, 0]]


def test_a_suitesparse_archive(saved, tmp_path):
    (tmp_path / "web").mkdir()
    scipy.io.mmwrite(tmp_path / "web/web.mtx", MATRIX, precision=17)
    scipy.io.mmwrite(tmp_path / "web/web_b.mtx", np.ones((9, 1)))
    with tarfile.open(tmp_path / "web.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "web", "web")
    assert np.array_equal(dense(saved("spmv", "web.tar.gz")), MATRIX.toarray())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": b"dia"}, "tocsr()"),
        ({"format": b"table"}, "no sparse matrix"),
        ({"format": None}, "none ends in format.npy"),
        ({"shape": [2, 2, 2]}, "'shape' has 3 values"),
        ({"shape": [2**31 - 1, 2]}, "'indptr' has 3 values"),
        ({"indices": [0, 2]}, "'indices' must hold whole numbers from 0 to 1, not 2"),
        ({"indices": [0, -1]}, "not -1"),
        ({"indptr": [0, 2, 1]}, "'indptr' must rise"),
        ({"data": [1j, 1]}, "complex"),
        ({"data": None, "metadata": [1, 2]}, "no array 'data'"),
    ],
)
def test_a_bad_scipy_matrix_is_named(refused, tmp_path, change, cause):
    arrays = {"format": b"csr", "shape": [2, 2], "data": [1, 2], "indices": [0, 1], "indptr": [0, 1, 2]}
    np.savez(tmp_path / "a.npz", **{name: one for name, one in (arrays | change).items() if one is not None})
    message = refused("run", "spmv", "--input=a.npz")
    assert "a.npz: " in message and cause in message


def test_a_folders_compressed_results_count_once(cli, tmp_path):
    study = tmp_path / "study"
    study.mkdir()
    (study / "b.json").write_bytes(EXAMPLE.read_bytes())
    for name in ("a.json.gz", "b.json.gz", "log.txt.gz"):
        (study / name).write_bytes(gzip.compress(EXAMPLE.read_bytes()))
    assert results_files([study]) == [study / "a.json.gz", study / "b.json"]
    assert cli("show", "study").stdout == cli("show", "study/a.json.gz", "study/b.json").stdout
