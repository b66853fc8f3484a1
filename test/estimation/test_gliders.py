"""Gliders as they really log: sparsely, with nothing but fixes afloat, for weeks, and far from where they began."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from deployments import deployment

from benchmarks.surfacings import every_other, left_out
from isurus_core.declination import declination_deg
from isurus_core.geodesy import TangentPlane
from isurus_core.ingest.surfacings import zeroed_afloat
from isurus_core.log import Attitude
from isurus_core.mission.schema import Origin
from isurus_core.readers import read_log
from isurus_smoother.estimate import estimate
from isurus_smoother.glider import pieces
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.verdict import judge


def warnings(solution):
    return [finding.code for finding in solution.findings if finding.severity != "info"]


def currents_mps(solution):
    return np.array([complex(one.north_mps, one.east_mps) for one in solution.dive_currents])


def sigmas_mps(solution):
    return np.array([one.sigma_mps for one in solution.dive_currents])


def solved(flown, within_m, within_mps):
    solution = estimate(flown.dive.log, flown.dive.mission)
    error, off_mps = flown.dive.error(solution.smoothed), np.abs(currents_mps(solution) - flown.currents_mps)
    assert error.rms_m < within_m and error.coverage > 0.85
    assert off_mps.max() < within_mps and np.all(off_mps < 2.5 * sigmas_mps(solution))
    assert not warnings(solution)
    return solution


@cache
def usual():
    flown = deployment()
    return flown, solved(flown, 30, 0.03)


def with_log(flown, **changed):
    return replace(flown, dive=flown.dive.with_log(**changed))


def test_fixes_count_though_nothing_else_is_logged_afloat():
    flown, solution = usual()
    track, gnss = solution.smoothed, flown.dive.log.gnss
    north_m, east_m = solution.plane.to_local(gnss.latitude_deg, gnss.longitude_deg)
    miss_m = np.interp(gnss.time_s, track.time_s, track.north_m + 1j * track.east_m) - north_m - 1j * east_m
    assert np.abs(miss_m).max() < 6 and sigmas_mps(solution).max() < 0.04
    assert solution.dive_currents[1].start_s == pytest.approx(3870, abs=40)
    assert solution.dive_currents[1].end_s == pytest.approx(6540, abs=40)


def test_the_time_afloat_is_no_gap_in_the_log():
    flown, solution = usual()
    assert judge(Dive("usual", flown.dive.log, flown.dive.mission, solution), None).headline == "Usable at 200 m"


def test_dives_to_1000_m_with_a_heading_each_five_minutes():
    flown = deployment(2, dives=4, deepest_m=1000, heading_every_s=300, fixes=2, tide_mps=0.04)
    verdict = judge(Dive("deep", flown.dive.log, flown.dive.mission, solved(flown, 150, 0.04)), None)
    assert verdict.passed and verdict.accuracy_m == 1000


def test_a_tidal_stream_is_followed_within_each_dive():
    solved(deployment(dives=8, deepest_m=40, yos=14, tide_mps=0.6, depth_every_s=20), 70, 0.04)


def test_sparse_depths_lose_no_flight_in_the_turns():
    solved(deployment(deepest_m=26, yos=10, depth_every_s=60), 40, 0.035)


def test_a_sound_cell_that_is_not_logged_afloat_is_left_alone():
    flown = deployment(dives=3, depth_every_s=10).dive
    depth = flown.log.depth
    time_s = np.unique(depth.time_s[:, None] + [0.0, 4.0])
    log = replace(
        flown.log, depth=replace(depth, time_s=time_s, depth_m=np.interp(time_s, depth.time_s, depth.depth_m))
    )
    findings = []
    assert zeroed_afloat(log, flown.mission, "depth", findings) is log and not findings


def test_drift_afloat_is_not_the_current_below():
    solved(deployment(wind_mps=0.5), 40, 0.03)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_without_the_fixes_after_a_dive_the_ellipse_holds_the_surfacing(seed):
    flown = deployment(seed, dives=1, deepest_m=60, yos=8, wind_mps=0.35, tide_mps=0.3, fixes=20).dive
    misses = left_out(flown.log, flown.mission, np.array([1]))
    assert misses.inside.all() and misses.ours > 200


def test_surfacings_that_are_left_out_are_missed_by_less_than_by_a_line():
    flown = deployment(dives=10).dive
    misses = every_other(flown.log, flown.mission)
    assert np.median(misses.ours) < 0.3 * np.median(misses.line) and misses.inside.mean() > 0.85


def test_a_fix_that_is_stamped_under_water_counts():
    flown = deployment(fixes=1)
    gnss = flown.dive.log.gnss
    late = with_log(flown, gnss=replace(gnss, time_s=gnss.time_s + 120 * (gnss.time_s < gnss.time_s[-1])))
    solution = estimate(late.dive.log, late.dive.mission)
    assert flown.dive.error(solution.smoothed).rms_m < 100
    assert not {"gnss_under_water", "gnss_implausible"} & {finding.code for finding in solution.findings}


def test_a_fix_that_is_held_until_the_next_is_not_believed():
    flown, clean = usual()
    gnss = flown.dive.log.gnss
    at_s = np.union1d(gnss.time_s, np.arange(gnss.time_s[0], gnss.time_s[-1], 10.0))
    held = replace(gnss.take(np.searchsorted(gnss.time_s, at_s, "right") - 1), time_s=at_s)
    assert currents_mps(solved(with_log(flown, gnss=held), 30, 0.03)) == pytest.approx(currents_mps(clean), abs=1e-3)


@pytest.mark.parametrize("wild", [4, 9, 15])
def test_a_wild_fix_is_outvoted_by_its_surfacing(wild):
    flown, _ = usual()
    gnss = flown.dive.log.gnss
    off_deg = 0.004 * (np.arange(len(gnss)) == wild)
    solved(with_log(flown, gnss=replace(gnss, latitude_deg=gnss.latitude_deg + off_deg)), 35, 0.035)


def test_a_log_that_begins_with_a_dive_has_its_start_in_the_ellipse():
    flown = deployment(tide_mps=0.4)
    dive = with_log(flown, gnss=flown.dive.log.gnss.take(flown.surfacing > 0)).dive
    solution = estimate(dive.log, dive.mission)
    assert dive.error(solution.smoothed).coverage > 0.9 and not warnings(solution)
    assert sigmas_mps(solution)[0] > 1.5 * sigmas_mps(solution)[2]
    assert np.isnan(solution.realtime.north_m[0]) and np.isfinite(solution.realtime.north_m[-1])


def test_a_missing_dive_spoils_neither_of_its_neighbours():
    flown, _ = usual()
    log = flown.dive.log
    streams = {name: getattr(log, name) for name in ("attitude", "depth")}
    dive = flown.dive.with_log(**{name: its.take(its.time_s // 3270 != 2) for name, its in streams.items()})
    solution = estimate(dive.log, dive.mission)
    assert np.abs(currents_mps(solution) - np.delete(flown.currents_mps, 2)).max() < 0.03
    assert not warnings(solution)


def test_the_way_out_on_a_boat_is_no_drift():
    flown, _ = usual()
    gnss, before_s = flown.dive.log.gnss, np.arange(-1500.0, 0, 20)
    boat = gnss.take(np.r_[np.zeros(len(before_s), int), np.arange(len(gnss))])
    out_deg = np.r_[4 * np.minimum(before_s + 100, before_s / 100), np.zeros(len(gnss))] / 111e3
    solved(
        with_log(
            flown, gnss=replace(boat, time_s=np.r_[before_s, gnss.time_s], latitude_deg=boat.latitude_deg + out_deg)
        ),
        40,
        0.03,
    )


def test_without_a_pitch_the_usual_one_is_assumed():
    flown, _ = usual()
    attitude = flown.dive.log.attitude
    dive = flown.dive.with_log(attitude=replace(attitude, pitch_rad=0 * attitude.pitch_rad))
    solution = estimate(dive.log, dive.mission)
    assert warnings(solution) == ["pitch_assumed"]
    assert np.all(np.abs(currents_mps(solution) - flown.currents_mps) < 2 * sigmas_mps(solution))


def test_without_a_heading_there_is_a_track_and_no_current():
    dive = usual()[0].dive.with_log(attitude=Attitude())
    solution = estimate(dive.log, dive.mission)
    error = dive.error(solution.smoothed)
    assert error.rms_m < 80 and error.coverage > 0.85 and not solution.dive_currents and solution.current is None


def test_far_from_the_origin_north_and_the_declination_are_those_of_the_place():
    flown = deployment(place_deg=(70.0, 5.0), compass_deg=0.0, stream_mps=0.3)
    near = solved(flown, 30, 0.03)
    # 750 km to the west, true north is turned by 18 degrees, and the declination is 12 degrees less.
    mission = flown.dive.mission.model_copy(update={"origin": Origin(latitude=70.0, longitude=-15.0)})
    mission = mission.model_copy(update={"declination_deg": declination_deg(70.0, -15.0, flown.dive.log.start_s)})
    far = estimate(flown.dive.log, mission)
    assert currents_mps(far) == pytest.approx(currents_mps(near), abs=0.003)
    north_m, east_m = near.plane.to_local(*far.plane.to_geodetic(far.smoothed.north_m, far.smoothed.east_m))
    assert np.hypot(north_m - near.smoothed.north_m, east_m - near.smoothed.east_m).max() < 3
    assert np.abs(np.sin(far.smoothed.heading_rad - near.smoothed.heading_rad)).max() < 0.01


def test_the_plane_holds_a_place_a_thousand_kilometres_off():
    plane = TangentPlane(50.0, -30.0)
    assert plane.to_local(*plane.to_geodetic(7e5, -8e5)) == pytest.approx((7e5, -8e5), abs=0.05)


def test_pieces_give_what_the_whole_gives(monkeypatch):
    flown = deployment(dives=12, deepest_m=540, stream_mps=0.3j)
    whole = solved(flown, 80, 0.04)
    monkeypatch.setattr(pieces, "PIECE_S", 30_000.0)
    monkeypatch.setattr(pieces, "OVERLAP_S", 15_000.0)
    pieced = solved(flown, 80, 0.04)
    assert "solved in 3 pieces" in pieced.findings[0].message
    assert np.array_equal(pieced.smoothed.time_s, whole.smoothed.time_s)
    assert np.array_equal(pieced.realtime.time_s, whole.smoothed.time_s)
    steps_m = np.abs(np.diff(pieced.smoothed.north_m + 1j * pieced.smoothed.east_m))
    assert np.all(steps_m < 3 + 1.5 * np.diff(pieced.smoothed.time_s))
    assert np.abs(pieced.dead_reckoning_ne_m - whole.dead_reckoning_ne_m).max() < 200


def test_a_pause_of_days_parts_the_deployment():
    flown, _ = usual()
    streams = {name: getattr(flown.dive.log, name) for name in ("attitude", "depth", "gnss")}
    paused = {name: replace(its, time_s=its.time_s + 3e5 * (its.time_s > 10_100)) for name, its in streams.items()}
    solution = estimate(replace(flown.dive.log, **paused), flown.dive.mission)
    assert np.abs(currents_mps(solution) - flown.currents_mps).max() < 0.03 and not warnings(solution)


@pytest.mark.parametrize("name", ["slocum_maria", "seaglider_005", "seaexplorer_035", "seaexplorer_046"])
def test_real_gliders_get_no_warning(shared_data, name):
    if name.startswith("slocum"):
        pytest.importorskip("dbdreader")
    solution = estimate(*read_log(shared_data / "native" / name, None))
    assert len(solution.dive_currents) >= 5 and not warnings(solution)
