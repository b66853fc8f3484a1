"""What keeps the usual dive quick, and the largest one within memory."""

import subprocess
import sys

import numpy as np
import pytest

from benchmarks.speed.dives import write_dive
from isurus_core.formats.tables import table
from isurus_core.ingest import thinning
from isurus_core.readers import read_log
from isurus_smoother import NoResultError, api, pipeline
from isurus_smoother.results.csv_file import write_csv
from isurus_tools import cli

IMPORTED = """
import atexit, sys
from isurus_tools.cli import main
atexit.register(lambda: print(*sys.modules))
main()
"""
NOT_NEEDED = (
    *("isurus_sim", "isurus_nav.control", "isurus_smoother.site", "isurus_smoother.joint", "isurus_tools.survey_in"),
    *("scipy.ndimage", "scipy.special", "scipy.linalg"),
    *("scipy.spatial", "scipy.sparse", "scipy.optimize", "scipy.signal", "scipy.stats", "scipy.interpolate"),
    *("pandas", "xarray", "netCDF4", "rasterio", "pyproj", "shapely", "openpyxl", "pymavlink", "plotly.graph_objs"),
)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    folder = tmp_path_factory.mktemp("costs") / "log"
    write_dive(folder, hours=0.1, attitude_hz=50)
    return folder


def test_a_plain_dive_imports_nothing_that_only_other_work_needs(log, tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", IMPORTED, "smooth", log, "--out", tmp_path], text=True)
    imported = printed.splitlines()[-1].split()
    assert "isurus_smoother.report" in imported
    assert not set(NOT_NEEDED) & set(imported)


def test_a_stream_with_too_many_samples_is_thinned_and_gives_the_same_track(log, monkeypatch):
    whole = api.smooth(log)
    monkeypatch.setattr(thinning, "MAX_USED_SAMPLES", 10_000)
    thinned = api.smooth(log)
    track, same_rows = thinned.to_pandas(), whole.to_pandas()[::5]
    assert len(track) == 3600
    assert np.hypot(track.north.to_numpy() - same_rows.north, track.east.to_numpy() - same_rows.east).max() < 0.05
    assert thinned.summary["dropped"] == {"attitude": {"thinned": 14_400}}
    assert [finding["code"] for finding in thinned.summary["findings"]].count("thinned") == 1
    assert thinned.summary["verdict"]["reasons"] == whole.summary["verdict"]["reasons"]


def test_a_table_reads_the_same_in_many_pieces(log, monkeypatch):
    whole = read_log(log)[0].attitude
    monkeypatch.setattr(table, "_PLAIN_BYTES_AT_ONCE", 10_000)
    monkeypatch.delattr(table.Table, "_read_cells")
    read = table.Table(log / "attitude.csv", ["time", "heading_deg"])
    heading_deg = read.read({read.columns[1]: "number"})[read.columns[1]]
    np.testing.assert_allclose(np.radians(heading_deg), whole.heading_rad, atol=1e-12)


def test_want_of_memory_is_told_in_words(log, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(pipeline, "estimate", lambda *_: np.empty(2**58))
    with pytest.raises(NoResultError, match="memory is too small"):
        api.smooth(log)
    monkeypatch.setattr(sys, "argv", ["isurus", "smooth", str(log), "--out", str(tmp_path / "out")])
    monkeypatch.setattr(cli, "_tune_this_process", lambda: None)
    with pytest.raises(SystemExit, match="1"):
        cli.main()
    assert "memory is too small" in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_numbers_read_back_as_if_python_had_printed_them(tmp_path):
    rng = np.random.default_rng(1)
    any_size = rng.uniform(-9, 9, 30_000) * 10.0 ** rng.integers(-8, 10, 30_000)
    any_size[:8] = 0.0, -0.0, 1, 0.99999999999, 9.99999999996, 9.99999999999e-5, 9999999999.7, 1e300
    columns = {
        "time": (1.78e9 + rng.uniform(0, 1e5, 30_000), "%.6f"),
        "north": (rng.normal(0, 1e3, 30_000), "%.4f"),
        "longitude": (rng.uniform(-180, 180, 30_000), "%.9f"),
        "count": (rng.integers(-(2**40), 2**40, 30_000), "%d"),
        "variance": (any_size, "%.10g"),
        "single": (rng.normal(size=30_000).astype(np.float32), "%.6g"),
        "kept": (any_size, "%r"),
    }
    write_csv(tmp_path / "table.csv", {name: values for name, (values, _) in columns.items()}, exact=["kept"])
    read = np.loadtxt(tmp_path / "table.csv", delimiter=",", skiprows=1)
    for cells, (values, form) in zip(read.T, columns.values(), strict=True):
        assert cells.tolist() == [float(form % value) for value in values.tolist()]


def test_gaps_counts_and_words_lie_between_the_decimals(tmp_path):
    columns = {
        "north": np.array([1.0, np.nan, -1e-9]),
        "value": np.array([np.inf, 0.25, 1e300]),
        "dive": np.array([3.0, np.nan, 12.0]),
        "name": np.array(["null", "],[", "=é"]),
        "mark": np.array([True, False, True]),
    }
    write_csv(tmp_path / "table.csv", columns)
    lines = (tmp_path / "table.csv").read_text(encoding="utf-8").replace("e+", "e").splitlines()
    assert lines[1:] == ["1.0,,3,null,1", ',0.25,,"],[",0', "0.0,1e300,12,'=é,1"]
