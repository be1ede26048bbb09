import csv

from fairspeed import _core
from fairspeed.model.published import lee2010, lee2010_mean


def test_lee_et_als_rows_give_their_mean():
    assert len({kernel.workload for kernel in lee2010()}) == 14
    assert round(lee2010_mean(), 1) == 2.5


def test_the_rates_agree_with_the_ratios_that_the_textbook_prints():
    table = (_core.data_directory() / "paper-data/published/lee2010.csv").read_text(encoding="utf-8")
    printed = {row["kernel"]: row["textbook_ratio"] for row in csv.DictReader(table.splitlines())}
    checked = [kernel for kernel in lee2010() if printed[kernel.kernel]]
    assert len(checked) == 10
    for kernel in checked:
        assert abs(kernel.ratio - float(printed[kernel.kernel])) < 0.0501, kernel
