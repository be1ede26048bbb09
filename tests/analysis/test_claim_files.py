import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from fairspeed import InputError
from fairspeed.claims.claim import read_claim, select_claims, shipped_claims
from fairspeed.claims.own_method import MethodError, run_method
from fairspeed.claims.roofs import check_roofs
from fairspeed.model.published import lee2010

WORKLOADS = {page.stem for page in (Path(__file__).parents[2] / "docs/workloads").glob("*.md")}


def claim_from(tmp_path, content):
    path = tmp_path / "mine.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_claim(path)


def test_lee_et_als_claims_agree_with_their_table():
    claims = {claim.workload: claim for claim in select_claims(["lee2010"])}
    assert len(claims) == 14
    for kernel in lee2010():
        claim = claims[kernel.workload]
        assert claim.factor == pytest.approx((kernel.ratio, kernel.ratio), rel=0.005)
        assert claim.cpu.rate == f"{kernel.cpu:g} {kernel.unit}"
        assert claim.gpu.rate == f"{kernel.gpu:g} {kernel.unit}"


def test_every_shipped_claim_says_what_was_read_and_how_our_workload_differs():
    for claim in shipped_claims():
        assert claim.source and claim.url and claim.read and claim.differences, claim.name
        assert claim.workload in WORKLOADS
        assert claim.method or claim.match != "same", "none of the papers' problems was seen in full"


def test_every_shipped_method_has_its_files_and_a_case_of_its_workload(cli):
    claims = [claim for claim in shipped_claims() if claim.method]
    assert len(claims) > 10
    for claim in claims:
        (source,) = (word for word in claim.method.split() if word.startswith("methods/"))
        assert claim.shipped and claim.factor and Path(claim.folder, source).is_file()
        settings = [f"--set={name}={value}" for name, value in claim.case.items()]
        assert len(json.loads(cli("run", "--list", claim.workload, *settings).stdout)["cases"]) == 1


@pytest.mark.parametrize("claim", [one for one in shipped_claims() if one.method], ids=lambda one: one.name)
def test_a_shipped_method_runs_on_a_real_gpu(gpu, claim):
    small = {name: min(value, 256) if isinstance(value, int) else value for name, value in claim.case.items()}
    try:
        run = run_method(replace(claim, case=small), sys.executable)
    except MethodError as error:
        if "method needs" not in str(error):
            raise
        pytest.skip(str(error))
    assert run.libraries and (run.waited_seconds is not None) == claim.name.endswith("no-wait")


def test_only_gjk_passes_the_ratio_of_lee_et_als_roofs():
    checks = {claim.workload: check_roofs(claim, None) for claim in select_claims(["lee2010"])}
    assert [name for name, check in checks.items() if check.verdict != "within"] == ["gjk"]
    assert checks["gjk"].verdict == "past-ratio"
    assert "60% of its roof" in checks["gjk"].message


def test_claims_are_chosen_by_name_paper_or_workload_and_each_only_once():
    chosen = select_claims(["lee2010-sort", "sort", "bell2008"])
    assert [claim.name for claim in chosen] == [
        "lee2010-sort",
        "carpentries2023-sort",
        "sintorn2008-sort",
        "bell2008-spmv",
    ]
    with pytest.raises(InputError, match="did you mean 'lee2010-sort'"):
        select_claims(["lee2010-srot"])


def test_anything_may_be_not_stated(tmp_path):
    keys = ("source", "workload", "factor", "copies", "precision", "plugin", "gpu", "case.n", "cpu.threads")
    text = "".join(f'{key} = "Not stated"\n' for key in (*keys, "cpu.tier", "cpu.seconds"))
    assert claim_from(tmp_path, text) == claim_from(tmp_path, "# nothing\n")


def test_a_file_from_notepad_reads_like_a_clean_one(tmp_path):
    text = 'factor = [40, 8]\ncopies = "Included"\nprecision = "double"\n[case]\nn = "8Mi"\n'
    claim = claim_from(tmp_path, b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert (claim.factor, claim.copies, claim.precision) == ((8, 40), "included", "f64")
    assert claim.case == {"n": 2**23}


def test_two_times_give_the_factor(tmp_path):
    assert claim_from(tmp_path, "cpu.seconds = 3\ngpu.seconds = 0.5").factor == (6, 6)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("facter = 3", "facter is not a known key; did you mean 'factor'"),
        ("[cpu]\nthread = 1", "cpu.thread is not a known key; did you mean 'threads'"),
        ("[gpu]\nthreads = 1", "gpu.threads is not a known key"),
        ("[case]\nn = 4\nfactor = 3", "case.factor belongs above"),
        ("[cpu]\nfactor = 3", "cpu.factor is not a known key"),
        ('copies = "exluded"', "did you mean 'excluded'"),
        ("copies = true", "choose from included, excluded"),
        ('factor = "100x"', "without quotes or a unit"),
        ("factor = 0", "must be positive"),
        ("factor = nan", "must be positive"),
        ("factor = [1, 2, 3]", "a range of two"),
        ("cpu.threads = 0", "from 1 to 1024"),
        ('cpu = {tier = "naive", threads = 4}', 'write "threaded"'),
        ('cpu.contender = "mkl"', "such as cpu/mkl"),
        ('plugin = "lib.so"', "needs cpu.contender or gpu.contender"),
        ('case.n = "12 cells"', "is not a number"),
        ("case.n = inf", "past the limit"),
        ("cpu = 4", "must be a table"),
        ('source = "cut sho', "not valid TOML"),
        ("", "is empty"),
        ("factor = 3".encode("utf-16"), "save it as UTF-8"),
        pytest.param("#" * (2 << 20), "limit of 1 MiB", id="too large"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, content, message):
    with pytest.raises(InputError) as error:
        claim_from(tmp_path, content)
    assert str(error.value).startswith(str(tmp_path / "mine.toml"))
    assert message in str(error.value)
