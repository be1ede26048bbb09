"""`fairspeed report`: the page, the folder and the refusals."""

import base64
import json
import re
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

import hostile
import made_up
from fairspeed.cli import main
from fairspeed.report.methods import methods
from fairspeed.report.page import Run, page


class Page(HTMLParser):
    """`rows` has the text of each table row's cells."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.rows, self.text, self._in_cell = [], [], "", False
        self.feed(html[html.index("<body>") :])
        self.text = " ".join(self.text.split())
        self.rows = [[" ".join(cell.split()) for cell in row] for row in self.rows]

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self.rows[-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("td", "th")
        self.text += " " * (tag in ("td", "th", "dt", "dd"))

    def handle_data(self, data):
        self.text += data
        if self._in_cell:
            self.rows[-1][-1] += data

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]


def page_of(source=None):
    """Without figures, which are slow to draw."""
    return Page(page([Run(made_up.results(source), "", "reported.json", [])]))


@pytest.fixture
def report(tmp_path, monkeypatch, capsys):
    """Calls the subcommand in this process, and returns its standard error. empty.json has no figures."""
    monkeypatch.chdir(tmp_path)
    made_up.write("empty.json", [])

    def call(*args, status=0):
        assert main(["report", *args]) == status
        return capsys.readouterr().err

    return call


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A whole report on two workloads."""
    path = tmp_path_factory.mktemp("report")
    results = made_up.write(path / "run.json", made_up.case() + made_up.case("fft", resident=5, pinned=1.25))
    assert main(["report", str(results), "--out", str(path)]) == 0
    return path


def test_the_page_starts_with_the_answer_and_ends_with_the_command(folder):
    shown = Page((folder / "index.html").read_text())
    answer = "against one naive thread 800× fair, copies excluded 10.0× fair, copies included (pinned) 2.50×"
    assert shown.text.index("Example GPU against Example CPU (16 threads)") < shown.text.index(answer) < 120
    sections = ["figures", "ladder", "times", "limits", "audit", "failures", "machine", "method", "reproduce"]
    assert shown.values("id") == sections
    assert "fairspeed run gemm" in shown.text[-200:]
    assert shown.text.endswith("fairspeed reproduce reported.json")
    assert json.loads((folder / "reported.json").read_text()) == json.loads((folder / "run.json").read_text())


def test_the_page_needs_no_other_file(folder):
    html = (folder / "index.html").read_text()
    shown = Page(html)
    assert {link.removeprefix("#") for link in shown.values("href")} == set(shown.values("id"))
    assert not re.search(r"<script|<link|@import|url\(", html)
    assert (
        len(shown.values("src")) == len(shown.values("alt")) == len(list(folder.glob("figures/*.pdf"))) >= 4
    )
    for source in shown.values("src"):
        svg = base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"), validate=True)
        assert ElementTree.fromstring(svg).tag.endswith("svg")


def test_a_browser_draws_every_figure_and_a_phone_need_not_scroll_sideways(browser, folder, tmp_path):
    (tmp_path / "frame.html").write_text(f"""<iframe width=360 src="{(folder / "index.html").as_uri()}"
        onload="const page = this.contentDocument, root = page.documentElement;
        document.body.textContent = [[...page.images].filter(image => image.naturalWidth).length,
                                     root.scrollWidth - root.clientWidth]"></iframe>""")
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--allow-file-access-from-files",
    ]
    flags += [f"--user-data-dir={tmp_path}", "--dump-dom", (tmp_path / "frame.html").as_uri()]
    seen = subprocess.run([browser, *flags], capture_output=True, text=True, check=True).stdout
    assert f"<body>{len(list(folder.glob('figures/*.pdf')))},0" in seen


def test_every_ratio_has_its_times_beside_it():
    rows = made_up.case()
    rows[-1]["setup_seconds"] = 0.03
    speedups, ladder = (
        row[1:] for row in page_of(rows).rows if row[0] == "gemm n=1000 dtype=f32" and row[1:]
    )
    assert [re.sub(r" \[.*\]", "", cell) for cell in speedups] == [
        "20.0 ms cpu/tuned",
        "1600× 1.60 s",
        "20.0× 1.00 ms, cuda/tuned",
        "5.00× 4.00 ms, cuda/tuned",
        "2.00× 10.0 ms, cuda/tuned",
        "0.500× 20.0 ms / 40.0 ms",
    ]
    assert ladder == [
        "1600× 1.60 s / 1.00 ms",
        "10.0× 1.60 s / 160 ms",
        "8.00× 160 ms / 20.0 ms",
        "20.0× 20.0 ms / 1.00 ms",
        "4.00× 4.00 ms / 1.00 ms",
        "5.00× 20.0 ms / 4.00 ms",
        "0.500× 20.0 ms / 40.0 ms",
    ]


def untuned(workload):
    return [row for row in made_up.case(workload) if row["contender"] != "cpu/tuned"]


def test_an_unqualified_speedup_is_marked_and_stays_out_of_the_mean():
    shown = page_of(made_up.case() + made_up.case("fft", resident=5) + untuned("sort"))
    assert "fair, copies excluded 10.0×" in shown.text
    assert "The mean leaves out sort n=1000 dtype=f32 (unqualified)." in shown.text
    assert shown.text.count("160×*") == shown.text.count("* unqualified: ") == 2
    assert "no-tuned-contender" in [row[0] for row in shown.rows]
    assert "fair, copies" not in page_of(untuned("sort")).text
    assert "there is no mean" in page_of(untuned("sort") + untuned("fft")).text


def test_a_failure_is_in_the_answer_and_has_its_reason_but_no_time():
    broken = made_up.row("cuda/fast", 1, status="wrong", reason="element 7 differs", seconds=[])
    document = made_up.document([*made_up.case(), broken])
    document["provenance"]["complete"] = False
    shown = page_of(document)
    answer = shown.text[: shown.text.index("Ladder")]
    assert "gemm cuda/fast (wrong)" in answer and "interrupted" in answer and "failed-contender" in answer
    assert ["cuda/fast", "wrong", "On gemm n=1000 dtype=f32: element 7 differs"] in shown.rows
    assert ["cuda/fast", "resident", "–", "", "", "", "wrong"] in shown.rows
    assert "No contender failed" not in shown.text


def test_a_faster_row_in_another_arithmetic_is_shown_but_sets_no_speedup():
    shown = page_of([*made_up.case(), made_up.row("cuda/tf32", 0.0001, arithmetic="tf32")])
    assert "fair, copies excluded 20.0×" in shown.text and "(tf32) set no speedup" in shown.text
    (row,) = (row for row in shown.rows if row[0] == "cuda/tf32")
    assert (row[2], row[-1]) == ("100 µs", "in tf32: not compared")


def test_a_file_without_a_gpu_says_why_and_shows_the_cpu_side():
    shown = page_of(made_up.cpu_only(made_up.case()))
    assert "no GPU contender ran: no card was found." in shown.text
    assert ["gemm n=1000 dtype=f32", "20.0 ms cpu/tuned", "80.0× 1.60 s"] in shown.rows


def test_times_from_another_tool_are_marked_and_get_no_empty_columns():
    shown = page_of([made_up.row("cpu/x", 1, verified=False), made_up.row("cuda/x", 0.5, verified=False)])
    assert shown.rows[0] == ["Case", "Best CPU", "Speedup, copies excluded"]
    assert re.fullmatch(r"2\.00×\* \[.*\] 500 ms†, cuda/x", shown.rows[1][2])
    assert "† unverified" in shown.text and "ladder" not in shown.values("id")


def test_each_gpu_device_has_its_own_answer():
    text = page_of([*made_up.case(), made_up.row("opencl/tuned", 0.005)]).text
    assert text.index("(cuda) against") < text.index("20.0×") < text.index("(opencl) against")
    assert "fair, copies excluded 4.00×" in text[text.index("(opencl) against") :]


def test_users_text_stays_text_in_the_page():
    shown = page_of(hostile.document())
    assert not {"script", "b"} & {tag for tag, _ in shown.tags}
    assert ["Host", f"{hostile.TEXT}, {hostile.TEXT}"] in shown.rows
    assert f"These results came from: {hostile.TEXT}" in shown.text


def test_the_methods_paragraph_follows_the_provenance():
    text = methods(made_up.results())
    facts = ("0.1.0 (commit 0123456789ab)", "Example CPU", "Example GPU", "GNU 12.2.0 (-O3)", "oneTBB 2021.8")
    facts += (
        "seed 1",
        "16 threads",
        "median of 11 samples",
        "were flushed",
        "pinned",
        "describe one process",
    )
    assert [fact for fact in facts if fact not in text] == []
    assert "slice" not in text and "pilot" not in text

    rows = made_up.case(pinned=None, pageable=None, cache="warm", process_samples=[5, 6])
    rows[0]["sliced"] = True
    text = methods(made_up.results(rows))
    assert "not flushed" in text and "cpu/naive were scaled up" in text and "between 2 processes" in text
    assert "copies included" not in text


def test_the_methods_paragraph_claims_no_protocol_for_another_tools_times():
    text = methods(made_up.results(made_up.case(verified=False)))
    assert "answers were not checked" in text
    assert not re.search("We measured|verifier|shuffled|flushed|paired", text)


def test_several_files_share_a_page_and_get_a_folder_each(report, tmp_path):
    report("empty.json", "empty.json", "--out", "out")
    ids = Page((tmp_path / "out/index.html").read_text()).values("id")
    assert ids[:2] == ["a-answer", "b-answer"] and len(set(ids)) == len(ids)
    assert r"\newcommand{\fsResidentB}" in (tmp_path / "out/b/macros.tex").read_text()


def test_a_report_replaces_the_last_one_and_nothing_else(report, tmp_path):
    report("empty.json", "--out", ".")
    (tmp_path / "paper.tex").write_text("mine")
    report("empty.json", "empty.json", "--out", ".")
    assert [path.name for path in tmp_path.glob("*.tex")] == ["paper.tex"]

    (tmp_path / "methods.tex").write_text("mine")
    before = (tmp_path / "index.html").read_text()
    assert "methods.tex is not from an earlier report" in report("empty.json", "--out", ".", status=2)
    assert (tmp_path / "methods.tex").read_text() == "mine" and (
        tmp_path / "index.html"
    ).read_text() == before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short|truncated|ends"),
        (lambda text: '{"context": {}, "benchmarks": []}', "not a fairspeed results file"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "update fairspeed"),
    ],
)
def test_a_bad_file_gets_one_line_and_no_folder(report, tmp_path, spoil, message):
    (tmp_path / "bad.json").write_text(spoil((tmp_path / "empty.json").read_text()))
    assert re.fullmatch(f"fairspeed: bad.json.*({message}).*\n", report("bad.json", "--out", "out", status=2))
    assert not (tmp_path / "out").exists()


def test_out_must_be_a_folder(report):
    assert re.fullmatch("fairspeed: .*empty.json.*\n", report("empty.json", "--out", "empty.json", status=2))


def test_run_writes_a_report_of_what_it_measured(cli, tmp_path):
    small = ("--set", "n=1000", "--set", "queries=1000", "--budget", "0.02", "--cache", "warm")
    cli("run", "search", *small, "--contender", "cpu/*", "--out", "out/results.json", "--report", "out")
    assert "cpu/tuned" in [row[0] for row in Page((tmp_path / "out/index.html").read_text()).rows]
