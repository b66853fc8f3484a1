"""The seabed as an aid, on dives that share no model with the estimator."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import rasterio
from kinematic import codes, message
from pyproj import Transformer

from benchmarks.sites.charts import CASES
from benchmarks.sites.dives import PLANE, Seabed, Site, fly
from isurus_core.chart import read_chart
from isurus_core.errors import InputError
from isurus_nav.models import sources
from isurus_nav.models.layout import Layout
from isurus_nav.models.prior import Prior
from isurus_smoother.estimate import estimate
from isurus_smoother.full.linearise import Chain
from isurus_smoother.full.prepared import prepare
from isurus_smoother.results.accuracy import true_error

SEED, BOUNDS_M = 40, (-150.0, 150.0, -150.0, 150.0)


@cache
def flown_over(kind):
    flown = fly(Site.drawn(SEED, kind), 0, 900.0, beacons=False)
    return flown, estimate(flown.log, flown.mission)


def charted(case):
    kind, chart_of = CASES[case]
    flown, without = flown_over(kind)
    chart = replace(chart_of(Seabed(SEED, kind)), place_sigma_m=0.3)
    solution = estimate(replace(flown.log, chart=chart), flown.mission)
    return solution, true_error(solution.smoothed, flown.truth), true_error(without.smoothed, flown.truth)


@pytest.mark.parametrize("case", ["good", "upside_down"])
def test_a_chart_places_a_dive_without_beacons(case):
    solution, error, without = charted(case)
    assert error.rms_m < 0.8 < 2 < without.rms_m and error.coverage > 0.9
    assert ("upside down" in message(solution, "chart_matched")) == (case == "upside_down")
    places_m = np.array([[-50.0, 0.0], [20.0, 60.0]])
    assert solution.chart.at(*places_m) == pytest.approx(Seabed(SEED)(*places_m), abs=0.4)


@pytest.mark.parametrize("case", ["flat", "dimples", "dunes", "elsewhere"])
def test_a_chart_that_cannot_help_changes_nothing_and_says_so(case):
    solution, error, without = charted(case)
    assert "chart_unused" in codes(solution) and solution.chart is None
    assert error.rms_m == pytest.approx(without.rms_m, rel=0.05)


@pytest.mark.parametrize("case", ["half_flat", "outdated"])
def test_a_chart_that_helps_in_part_is_believed_only_so_far(case):
    _, error, without = charted(case)
    assert error.rms_m < 1.05 * without.rms_m and error.coverage > 0.8


def test_a_shifted_chart_gives_the_shape_and_not_the_place():
    solution, error, without = charted("shifted_30")
    shifted = next(finding for finding in solution.findings if finding.code == "chart_shifted")
    assert shifted.size == pytest.approx(30, abs=3) and "towards 05" in shifted.message
    assert error.rms_m < without.rms_m and error.distance_m.std() < 0.7  # what is left is the GNSS's own bias


def test_the_jacobians_of_a_sounding_and_a_spot():
    flown = fly(Site.drawn(SEED), 0, 200.0)
    log = replace(flown.log, chart=Seabed(SEED).chart(), same_spots=np.array([[101.2, 103.2, 1.0]]))
    prepared = prepare(log, flown.mission)[3]
    epochs = prepared.epochs[(prepared.time_s > 100) & (prepared.time_s < 105)]
    waiting = np.isin(epochs["source"], [sources.SOURCE_NUMBER["sounding"], sources.SOURCE_NUMBER["spot"]])
    epochs["sigma"][waiting], epochs["slope"], epochs["pivot_m"] = 0.1, 0.1 - 0.05j, 3 + 4j
    layout = Layout(replace(prepared, epochs=epochs).setup)
    chain, x = Chain(layout, epochs, prepared.paths_m), Prior.of(layout).mean
    x = x + np.random.default_rng(1).normal(0, 0.01, layout.size)
    x[layout["position"]] = 40.0, -70.0

    def line(at):
        return chain.linearise(np.tile(at, (len(epochs), 1)), np.zeros(len(epochs), int))

    rows = np.isin(chain.row_kinds, [sources.SOUNDING, sources.SPOT])
    numeric = np.array([line(x - nudge).residuals - line(x + nudge).residuals for nudge in 1e-6 * np.eye(len(x))]).T
    assert set(chain.row_kinds[rows]) == {sources.SOUNDING, sources.SPOT}
    np.testing.assert_allclose(line(x).jacobians[rows], numeric[rows] / 2e-6, atol=1e-3)


def _same_spot_s(flown):
    """The two times, at least 200 s apart, at which it was closest to itself."""
    place_m = (flown.truth.north_m + 1j * flown.truth.east_m)[::4]
    apart_m = np.abs(place_m[:, None] - place_m) + 1e6 * np.tri(len(place_m), k=200)
    return np.array(np.unravel_index(apart_m.argmin(), apart_m.shape), float)


def test_a_spot_passed_twice_closes_the_loop_unless_it_is_mistyped():
    flown = fly(Site.drawn(SEED), 0, 2100.0, beacons=False)
    log = replace(flown.log, gnss=flown.log.gnss.take(flown.log.gnss.time_s < 100))
    times_s = _same_spot_s(flown)

    def gap_m(*spots):
        solution = estimate(replace(log, same_spots=np.reshape(spots, (-1, 3))), flown.mission)
        track = solution.smoothed
        return abs(np.diff(np.interp(times_s, track.time_s, track.north_m + 1j * track.east_m))[0]), codes(solution)

    assert gap_m()[0] > 5
    closed_m, said = gap_m([*times_s, 0.5])
    assert closed_m < 0.5 and "spot_contradicted" not in said
    closed_m, said = gap_m([*times_s, 0.5], [300.0, 380.0, 0.5])
    assert closed_m < 0.5 and "spot_contradicted" in said


def _raster(path, crs, cell, value_of, dtype="float32", nodata=None, unit=None, count=1):
    x, y = Transformer.from_crs(4326, crs, always_xy=True).transform(PLANE.longitude_deg, PLANE.latitude_deg)
    transform = rasterio.transform.from_origin(x - 100 * cell, y + 100 * cell, cell, cell)
    x, y = np.meshgrid(x + cell * (np.arange(200) - 99.5), y - cell * (np.arange(200) - 99.5))
    north_m, east_m = PLANE.to_local(*Transformer.from_crs(crs, 4326, always_xy=True).transform(x, y)[::-1])
    values = value_of(Seabed(SEED)(north_m, east_m))
    if nodata is not None:
        values[np.hypot(north_m - 80, east_m) < 15] = nodata
    keys = {"width": 200, "height": 200, "count": count, "dtype": dtype, "nodata": nodata}
    with rasterio.open(path, "w", "GTiff", crs=crs, transform=transform, **keys) as file:
        file.write(np.tile(values.astype(dtype), (count, 1, 1)))
        file.units = [unit] * count
    return path


@pytest.mark.parametrize(
    "keys",
    [
        {"crs": "EPSG:32629", "cell": 2.0, "value_of": np.negative, "nodata": -32767},
        {"crs": "EPSG:4326", "cell": 2e-5, "value_of": np.positive, "nodata": np.nan},
        {"crs": "EPSG:3763", "cell": 2.0, "value_of": lambda m: m / 0.3048, "unit": "ft", "nodata": 3.4e38},
        {"crs": "EPSG:3857", "cell": 3.0, "value_of": lambda m: -100 * m, "unit": "cm", "dtype": "int16", "nodata": 0},
    ],
)
def test_any_raster_gives_the_same_chart(tmp_path, keys):
    chart = read_chart(_raster(tmp_path / "chart.tif", **keys), PLANE, BOUNDS_M)
    places_m = np.random.default_rng(0).uniform(-140, 50, (2, 200))
    assert chart.at(*places_m) == pytest.approx(Seabed(SEED)(*places_m), abs=0.06)
    assert np.isnan(chart.at(80.0, 0.0)) and np.isnan(chart.at(400.0, 0.0))


def test_what_is_no_chart_is_refused_and_one_of_other_waters_is_empty(tmp_path):
    (tmp_path / "notes.tif").write_text("not a raster")
    picture = _raster(tmp_path / "picture.tif", "EPSG:32629", 2.0, np.positive, "uint8", count=3)
    for path, words in (
        (picture, "a picture"),
        (tmp_path / "notes.tif", "cannot be read"),
        (tmp_path / "no", "no chart"),
    ):
        with pytest.raises(InputError, match=words):
            read_chart(path, PLANE, BOUNDS_M)
    far = read_chart(_raster(tmp_path / "far.tif", "EPSG:32629", 2.0, np.positive), PLANE, (9e3, 1e4, 0.0, 1e3))
    assert np.isnan(far.depth_m).all()
    flown, _ = flown_over("hills")
    assert "no depths where" in message(estimate(replace(flown.log, chart=far), flown.mission), "chart_unused")
