"""What --georeference is given comes out as it went in."""

import csv

import numpy as np
import openpyxl
import pytest
from results_helpers import START_S, isurus, write_tables

import isurus_smoother
from isurus_smoother.results.csv_file import write_csv

TIMES = [f"{START_S + second:.0f}" for second in (10, 20, 30)]
COLUMNS = {
    "Sample no.": ["#1", "%2", "!3"],
    "image_id": ["20260528202650", "20260528202651", "20260528202652"],
    "station": ["007", "010", "7"],
    "stamp_ns": ["1780000010123456789", "1780000020123456789", "1780000030123456789"],
    "O2 (mg/l)": ["8.10", "-1.234567890123e-05", ""],
    "range": ["1.23456789", "n.d.", "1,234"],
    "seen": ["True", "NA", "false"],
    "note": ['a "big", slow  fish', "two\nlines", "12_3"],
}


def placed(tmp_path, name):
    log = write_tables(tmp_path / "log")
    assert isurus("smooth", log, "--georeference", tmp_path / name, "--out", tmp_path / "out") == 0
    with (tmp_path / "out/samples/own.csv").open(newline="", encoding="utf-8") as file:
        return {title: cells for title, *cells in zip(*csv.reader(file), strict=True)}


def test_a_tables_titles_and_cells_are_kept(tmp_path):
    with (tmp_path / "own.csv").open("w", newline="") as file:
        csv.writer(file).writerows([[*COLUMNS, "time"], *zip(*COLUMNS.values(), TIMES, strict=True)])
    table = placed(tmp_path, "own.csv")
    assert list(table.items())[7:] == list(COLUMNS.items())
    assert np.allclose(np.array(table["north"], float), [10, 20, 30], atol=0.2)

    data = isurus_smoother.smooth(tmp_path / "log", georeference=tmp_path / "own.csv").to_xarray("own")
    assert data.image_id.values.tolist() == [20260528202650, 20260528202651, 20260528202652]
    assert data.o2_mg_l.values[:2].tolist() == [8.1, -1.234567890123e-05]
    for name in ("station", "stamp_ns", "range"):
        assert data[name].values.tolist() == COLUMNS[name]


def test_decimal_commas_dates_formulas_and_rows_without_a_time(tmp_path):
    rows = "Time;o2;tag;Latitude\n;1.234,5;x;3\n2026-05-28T20:27:00Z;0,120;=1+1;1\n2026-05-28T20:26:50Z;-7;1,2 m;2\n"
    (tmp_path / "own.csv").write_text(rows)
    table = placed(tmp_path, "own.csv")
    assert table["time_raw"] == ["2026-05-28T20:26:50Z", "2026-05-28T20:27:00Z", ""] and table["north"][2] == ""
    assert (table["o2"], table["tag"]) == (["-7", "0.120", "1234.5"], ["1,2 m", "'=1+1", "x"])
    assert table["Latitude_raw"] == ["2", "1", "3"]


def test_a_workbooks_cells_are_kept(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["time", "id", "text", "padded", "value", "note"])
    book.active.append([START_S + 10, 20260528202650, "007", 7, 1.234, "a,  b, c, d, e,\nf"])
    book.active["D2"].number_format = "000"
    book.save(tmp_path / "own.xlsx")
    cells = [values[0] for values in placed(tmp_path, "own.xlsx").values()]
    assert cells[7:] == ["20260528202650", "007", "007", "1.234", "a,  b, c, d, e,\nf"]


def test_a_topics_numbers_keep_every_digit(survey, tmp_path):
    result = isurus_smoother.smooth(survey / "bag", method="paper", georeference="propeller")
    result.write(tmp_path)
    with (tmp_path / "samples/propeller.csv").open() as file:
        assert [float(row["rpm"]) for row in csv.DictReader(file)] == result.to_xarray("propeller").rpm.values.tolist()


@pytest.mark.parametrize("name", ["id", "range"])
def test_an_exact_column_is_not_rounded(tmp_path, name):
    write_csv(tmp_path / "t.csv", {name: np.array([20260528202651.0, 0.123456789012, np.nan])}, exact=[name])
    assert (tmp_path / "t.csv").read_text() == f"{name}\n20260528202651\n0.123456789012\n\n"
