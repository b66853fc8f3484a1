import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pyproj
import pytest
import rasterio
import shapely
from browser import LAPTOP, opened
from results_helpers import ODD_NAME, START_S
from seabeds import PLANE, flown, kept, lawn, seabed, site_of

from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_smoother.science.samples import Samples
from isurus_smoother.site import s44, write
from isurus_smoother.site.product import product
from isurus_smoother.site.site import Member
from isurus_smoother.site.write import FILES, MapOptions, write_site
from isurus_smoother.solution import BeaconEstimate, Parameter

BED = seabed()
PLANS = lawn(20, 120), lawn(40, 120, 10, across=True), lawn(20, 120, 10)


def dives(*changes):
    return [flown(BED, PLANS[day], day, **change) for day, change in enumerate(changes)]


def written(folder, site, **options):
    write_site(folder, site, MapOptions(**options))
    return json.loads((folder / "summary.json").read_text())


def codes(summary):
    return [finding["code"] for finding in summary["findings"]]


def against_truth(folder):
    """The error, the uncertainty and the count of each cell that has a depth."""
    with rasterio.open(folder / "bathymetry.tif") as grid:
        bands = grid.read()
        rows, columns = np.nonzero(np.isfinite(bands[0]))
        places = pyproj.Transformer.from_crs(grid.crs, 4326, always_xy=True).transform(*grid.xy(rows, columns))
    depth_m, uncertainty_m, count = bands[:, rows, columns]
    return depth_m - BED(*PLANE.to_local(*places[::-1])), uncertainty_m, count


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.fixture(scope="module")
def site():
    """The third dive was 6 m out of place until the seabed of the others placed it."""
    first, second, third = dives({}, {}, {})
    casts = [{"time": START_S + np.arange(3.0), "uncertainty_95": np.ones(3), name: np.ones(3)} for name in "ab"]
    first, second = (
        replace(dive, samples={**dive.samples, "ctd": Samples(cast)})
        for dive, cast in zip((first, second), casts, strict=True)
    )
    made = site_of(
        [replace(first, name=ODD_NAME), second],
        beacons={"B1": BeaconEstimate(-50, 20, 14, np.eye(2), True)},
        calibration={"auv": {"compass_bias": Parameter(1.5, 0.2, "deg", 0, 3, True)}},
    )
    alone = flown(BED, PLANS[2], 2, shift_m=(4.0, 4.5))
    return replace(made, dives=(*made.dives, Member(kept(alone), kept(third), (ODD_NAME, "day1"))))


@pytest.fixture(scope="module")
def folder(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    written(folder, pickle.loads(pickle.dumps(site)), contour_m=0.5)
    return folder


def test_the_grid_holds_the_truth(folder):
    summary = json.loads((folder / "summary.json").read_text())
    assert (summary["verdict"]["state"], codes(summary), summary["map"]["gaps"]) == ("usable", [], [])
    assert {path.relative_to(folder).as_posix() for path in folder.rglob("*.*")} <= set(FILES)
    error_m, uncertainty_m, count = against_truth(folder)
    assert rms(error_m) < 0.12 and np.mean(np.abs(error_m) < uncertainty_m) > 0.95 and np.median(uncertainty_m) < 0.35
    assert 1 < len(count) * 2**2 / 120**2 < 1.4 and np.mean(count == 0) > 0.5
    assert count.sum() == summary["map"]["soundings"] == pd.read_csv(folder / "samples/soundings.csv").in_map.sum()


@pytest.mark.parametrize(
    ("crs", "cell"), [("EPSG:3763", 5), ("EPSG:4326", 5 / 111_195), ("+proj=utm +zone=29 +units=ft", 16.4)]
)
def test_the_grid_is_in_the_crs_and_the_cells_asked_for(tmp_path, site, crs, cell):
    written(tmp_path, site, crs=crs, cell_m=5)
    with rasterio.open(tmp_path / "bathymetry.tif") as grid:
        assert grid.res[1] == pytest.approx(cell, rel=1e-3) and grid.crs == rasterio.CRS.from_user_input(crs)
    assert rms(against_truth(tmp_path)[0]) < 0.15


@pytest.mark.parametrize("options", [{"crs": "UTM"}, {"crs": "EPSG:4978"}, {"cell_m": 0}, {"contour_m": np.nan}])
def test_options_that_no_site_could_have_are_refused_at_once(options):
    with pytest.raises(InputError):
        MapOptions(**options)


@pytest.mark.parametrize("options", [{"cell_m": 0.01}, {"crs": "+proj=ortho +lat_0=-40 +lon_0=170"}])
def test_options_that_this_site_cannot_have_do_not_cost_the_result(tmp_path, options):
    summary = written(tmp_path, site_of([flown(BED, lawn(20, 60))]), **options)
    assert codes(summary) == ["map_option_unused"] and (summary["map"]["crs"], summary["map"]["cell"]) == (
        "EPSG:32629",
        2,
    )


def test_contours_lie_at_their_depths(folder):
    features = json.loads((folder / "contours.geojson").read_text())["features"]
    errors_m = []
    for each in features:
        longitude_deg, latitude_deg = shapely.get_coordinates(shapely.geometry.shape(each["geometry"])).T
        errors_m += list(BED(*PLANE.to_local(latitude_deg, longitude_deg)) - each["properties"]["depth"])
    assert set(np.diff(np.unique([each["properties"]["depth"] for each in features]))) == {0.5} and rms(errors_m) < 0.15


def test_crossings_that_placed_a_dive_are_no_check(folder):
    table = pd.read_csv(folder / "crossings.csv")
    on_lines = table.query("line_1 > 0 and line_2 > 0 and dive_2 == 'day1' and dive_1 != 'day1'")
    assert len(on_lines.drop_duplicates(["line_1", "line_2"])) == 7 * 3
    assert np.abs(table.depth_1 - BED(table.north, table.east)).max() < 0.4
    assert np.allclose(table.difference_after, table.depth_1 - table.depth_2, atol=2e-4)
    assert table.used_in_fit.astype(bool).equals(table.dive_2 == "day2")
    found = json.loads((folder / "summary.json").read_text())["crossings"]
    assert (
        found["checks"]["after"]["count"] == (table.used_in_fit == 0).sum() and found["checks"]["after"]["rms"] < 0.15
    )
    assert found["used_in_fit"]["before"]["rms"] > 3 * found["used_in_fit"]["after"]["rms"]


def test_dives_that_one_chart_placed_do_not_check_each_other(tmp_path):
    summary = written(tmp_path, site_of(dives({}, {}), chart="chart.tif"))
    assert summary["verdict"]["state"] == "unchecked" and summary["crossings"]["checks"]["after"]["count"] == 0


def test_samples_are_merged_by_their_columns(folder):
    table = pd.read_csv(folder / "samples/ctd.csv")
    assert table.dive.tolist() == 3 * ["'" + ODD_NAME] + 3 * ["day1"] and table.columns[-1] == "not_usable"
    assert table.a.isna().tolist() == table.b.notna().tolist() == 3 * [False] + 3 * [True]
    columns = pd.read_csv(folder / "samples/soundings.csv", nrows=0).columns
    types = dict(zip(columns, (folder / "samples/soundings.csvt").read_text().strip().split(","), strict=True))
    assert (types["longitude"], types["latitude"], types["dive"]) == ("CoordX", "CoordY", "String")


def test_the_report_is_drawn_and_links_to_each_dive(folder):
    with opened(folder / "report.html", LAPTOP) as page:
        assert page.locator("figure.map .main-svg").count() >= 3 and page.locator("img").count() == 0
        assert page.get_by_role("link", name="day1", exact=True).get_attribute("href") == "./dives/day1/report.html"
        text = page.inner_text("main")
    assert ODD_NAME in text and "single beam cannot" in text and "+1.50" in text


@pytest.mark.parametrize(
    ("level_m", "code"), [(0.8, "step_like_draft"), (lambda time_s: 0.6 + 4e-4 * time_s, "step_like_tide")]
)
def test_a_step_despite_a_tide_table_is_named_and_allowed_for(tmp_path, level_m, code):
    summary = written(tmp_path, site_of(dives({"level_m": level_m}, {}, {})))
    assert codes(summary) == [code] and "day0 reads 0." in summary["findings"][0]["message"]
    assert summary["verdict"]["headline"].endswith("differ in level")
    assert summary["crossings"]["checks"]["after"]["rms"] > 0.5 > 0.15 > summary["crossings"]["levelled"]["rms"]
    error_m, uncertainty_m, _ = against_truth(tmp_path)
    assert error_m.std() < 0.15 and np.mean(np.abs(error_m) < uncertainty_m) > 0.95


def test_without_a_tide_table_the_map_is_level_and_claims_no_datum(tmp_path):
    summary = written(tmp_path, site_of(dives({"level_m": 1.5}, {"level_m": -0.3}, {"level_m": 0.6}), datum=None))
    assert codes(summary) == ["tide_not_given"] and summary["verdict"]["state"] == "in_part"
    assert summary["s44"]["uncertainty_order"] is None and "no chart datum" in summary["map"]["datum"]
    assert [dive["levelled_by"] for dive in summary["dives"]] == pytest.approx([-0.9, 0.9, 0], abs=0.1)
    assert rms(against_truth(tmp_path)[0] - 0.6) < 0.13


def test_a_dive_that_is_not_believed_is_named_and_kept_out_of_the_map(tmp_path):
    doubt = Finding("check_failed", "warning", "It fails.", "", undermines=True)
    summary = written(tmp_path, site_of(dives({}, {}, {"shift_m": (15, 15), "findings": (doubt,)})))
    assert [dive["why_not_in_map"] for dive in summary["dives"]] == [None, None, "not_believed"]
    assert summary["verdict"]["state"] == "in_part" and "Fly day2 again" in summary["to_do"][0]
    assert rms(against_truth(tmp_path)[0]) < 0.15


def test_the_crossings_find_a_dive_that_is_confidently_out_of_place(tmp_path):
    good, wrong = dives({}, {}), flown(BED, PLANS[2] @ [[0.9, 0.3], [-0.3, 0.9]], 2, shift_m=(15, 15))
    summary = written(tmp_path, site_of([*good, wrong]))
    assert [dive["why_not_in_map"] for dive in summary["dives"]] == [None, None, "disagrees"]
    assert rms(against_truth(tmp_path)[0]) < 0.15

    summary = written(tmp_path, site_of([good[0], wrong]))
    assert summary["verdict"]["state"] == "not_usable" and "crossings_disagree" in codes(summary)
    error_m, uncertainty_m, _ = against_truth(tmp_path)
    assert np.mean(np.abs(error_m) < uncertainty_m) > 0.85


def test_lines_that_were_missed_are_a_gap_with_a_line_to_fill_it(tmp_path):
    corners = np.r_[lawn(20, 200)[:8], lawn(20, 200, 140)]
    summary = written(tmp_path, site_of([flown(BED, corners)]))
    (gap,) = summary["map"]["gaps"]
    assert np.abs(np.array(gap["line"])[:, 0] - 100).max() < 15 and np.ptp(np.array(gap["line"])[:, 1]) > 150
    assert summary["verdict"]["headline"].endswith("the map has gaps") and 70 < summary["s44"]["widest_spacing"] < 90
    (line,) = json.loads((tmp_path / "to_fly.geojson").read_text())["features"]
    assert PLANE.to_local(*line["geometry"]["coordinates"][0][::-1]) == pytest.approx(gap["line"][0], abs=0.01)


def test_the_limits_are_those_of_the_standard():
    assert [float(order.thu_m(40)) for order in s44.ORDERS] == [1, 2, 7, 24]
    assert [float(order.tvu_m(40)) for order in s44.ORDERS] == pytest.approx([0.335, 0.391, 0.721, 1.359], abs=1e-3)
    thu_m, tvu_m = np.array([[0.9, 1.1, 0.9, 7.1, 25], [0.3, 0.3, 0.4, 0.3, 0.3]])
    assert s44.order_of_each(np.full(5, 40), thu_m, tvu_m).tolist() == ["exclusive", "special", "1", "2", "none"]


@pytest.mark.parametrize(("sigma_m", "order"), [(0.2, "exclusive"), (0.6, "special"), (2.0, "1"), (5.0, "2")])
def test_the_order_follows_the_soundings_uncertainty(sigma_m, order):
    shallow = lambda north_m, east_m: 15 + 0 * north_m  # noqa: E731
    assert product(site_of([flown(shallow, lawn(30, 60), sigma_m=sigma_m)])).order.key == order


def test_what_cannot_be_made_is_said_to_be_missing(tmp_path, monkeypatch):
    (dive,) = dives({})
    summary = written(tmp_path, site_of([replace(dive, samples={})], left_out={"day9": "it is empty"}))
    assert summary["map"] is None and codes(summary) == ["dive_not_mapped"] and "day9" in summary["verdict"]["headline"]
    assert "There is no map" in (tmp_path / "report.html").read_text()
    assert "origin" in written(tmp_path, replace(site_of([dive]), plane=None))["findings"][0]["cure"]
    monkeypatch.setattr(write, "find_spec", lambda name: None)
    assert "rasterio" in written(tmp_path, site_of([dive]))["findings"][0]["message"]
    assert (tmp_path / "contours.geojson").exists() and not (tmp_path / "bathymetry.tif").exists()


@pytest.mark.parametrize(("off_m", "found"), [(-6.0, ["shoal_unconfirmed"]), (20.0, [])])
def test_a_run_of_false_echoes_stays_out_of_the_map_and_a_shoal_is_named(tmp_path, off_m, found):
    summary = written(tmp_path, site_of(dives({"level_m": lambda time_s: off_m * (abs(time_s - 365) < 10)}, {})))
    error_m, uncertainty_m, _ = against_truth(tmp_path)
    assert codes(summary) == found and rms(error_m) < 0.15 and (uncertainty_m.max() > 6) == bool(found)
    table = pd.read_csv(tmp_path / "samples/soundings.csv").query("dive == 'day0'")
    assert not table.in_map[abs(table.time - START_S - 365) < 10].any() and table.in_map.mean() > 0.9


def test_a_wreck_that_two_passes_saw_is_in_the_map():
    def bed(north_m, east_m):
        return BED(north_m, east_m) - 5.0 * (abs(north_m - 60) < 6) * (abs(east_m - 50) < 12)

    made = product(site_of([flown(bed, PLANS[day], day) for day in (0, 1)]))
    assert not made.levels.stretches and made.seabed.chart.at(60, 50) == pytest.approx(BED(60.0, 50.0) - 5, abs=0.5)
