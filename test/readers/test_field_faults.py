"""Frames, units and time, as they go wrong in the field."""

import numpy as np
import pytest
from recordings import EPOCH_S, assert_same_log, codes, imu_topic, make_dive, message_of, pressure_topic

from isurus_core.errors import InputError
from isurus_core.frames import wrap
from isurus_core.ingest.own_table import read_own_table
from isurus_smoother.estimate import estimate


def smoothed(recording, method="paper"):
    return estimate(recording.log, recording.mission, method)


def turned(dive, by_deg):
    return dive.with_columns("attitude", heading_deg=(dive.tables["attitude"]["heading_deg"] + by_deg) % 360)


@pytest.mark.parametrize("method", ["paper", "full"])
def test_legs_across_north(dive, as_tables, method):
    heading_deg = dive.tables["attitude"]["heading_deg"]
    assert (np.abs(np.diff(heading_deg)) > 300).sum() >= 3
    solution = smoothed(as_tables(dive), method)
    track = solution.smoothed
    assert np.hypot(track.north_m - dive.truth[:, 1], track.east_m - dive.truth[:, 2]).max() < 1.0
    assert np.abs(wrap(track.heading_rad - np.radians(heading_deg))).max() < np.radians(2)
    assert solution.residuals.accepted.all()


def test_an_imu_that_is_ned_but_labelled_enu(as_bag, dive, clean):
    really_ned = {"attitude": imu_topic(dive, ned=True)}
    log = as_bag(really_ned).log
    assert {"imu_frame", "heading_mirrored", "pitch_sign"} <= set(codes(log))
    assert "probably NED" in message_of(log, "imu_frame")
    for cured in (
        as_bag(really_ned, {"attitude": {"frame": "ned"}}),
        as_bag({"attitude": imu_topic(dive, ned=True, frame="imu_link_ned")}),
    ):
        assert cured.log.findings == ()
        assert_same_log(cured.log, clean)


def test_a_declination_applied_twice_or_with_the_wrong_sign(dive, as_tables):
    log = as_tables(dive.with_keys(declination_deg=-12)).log
    assert "12.0° W is applied twice" in message_of(log, "declination_twice")
    log = as_tables(turned(dive, 12).with_keys(declination_deg=12)).log
    assert "12.0° E has the wrong sign, and should be 12.0° W" in message_of(log, "declination_sign")
    assert codes(as_tables(turned(dive, 12).with_keys(declination_deg=-12)).log) == ["declination"]


def test_a_declination_left_out_and_one_computed(as_tables):
    seattle = turned(make_dive(origin=(47.6, -122.3)), -15)
    assert "° E: the headings are magnetic" in message_of(as_tables(seattle).log, "declination_missing")
    recording = as_tables(seattle.with_keys(declination_deg="auto"))
    assert recording.mission.declination_deg == pytest.approx(15, abs=0.5)
    assert codes(recording.log) == ["declination"]
    undated = seattle.with_keys(declination_deg="auto").with_clock(lambda time_s: time_s - EPOCH_S)
    assert "declination_unknown" in codes(as_tables(undated).log)


@pytest.mark.parametrize(
    ("cell", "keys", "code", "words"),
    [
        ({"pascals": 1e3}, {}, "pressure_unit", "in kPa"),
        ({"pascals": 100.0}, {}, "pressure_unit", "in hPa"),
        ({"air_pa": 0.0}, {}, "gauge_pressure", "gauge pressure"),
        ({"air_pa": 64e3, "density": 1000.0}, {"water_density": 1000.0}, "surface_pressure", "64.0 kPa"),
        ({"air_pa": 103e3}, {}, "surface_pressure", "103.0 kPa"),
    ],
)
def test_pressure_in_other_units_and_under_other_air(as_bag, dive, clean, cell, keys, code, words):
    log = as_bag({"depth": pressure_topic(dive, **cell)}, **keys).log
    assert codes(log) == [code] and words in message_of(log, code)
    np.testing.assert_allclose(log.depth.depth_m, clean.depth.depth_m, atol=0.002)


def test_time_on_deck_is_no_dive(as_bag, dive):
    depth_m = np.maximum(dive.tables["depth"]["depth"], 0.25)  # afloat, the cell is under water
    depth_m[:40] = np.random.default_rng(0).normal(0, 0.005, 40)
    rows = pressure_topic(dive.with_columns("depth", depth=depth_m), air_pa=98e3)
    rows[:12] = [(*row[:3], row[3] | {"fluid_pressure": 0.0}) for row in rows[:12]]  # the cell is starting up
    np.testing.assert_allclose(as_bag({"depth": rows}).log.depth.depth_m, depth_m[12:], atol=0.01)


def test_gauge_pressure_in_an_unknown_unit_is_not_guessed(as_bag, dive, clean):
    dbar = {"depth": pressure_topic(dive, air_pa=0.0, pascals=1e4)}
    assert as_bag(dbar).log.findings[0].severity == "error"
    assert_same_log(as_bag(dbar, {"depth": {"fields": {"pressure": {"unit": "dbar"}}}}).log, clean)


@pytest.mark.parametrize("origin", [(0.0001, 0.0), (-77.8, 166.6), (-16.8, 179.9999), (89.9, -45.0)])
def test_any_place_on_earth(dive, as_tables, origin):
    here, there = as_tables(dive), as_tables(make_dive(origin=origin))
    expected, track = smoothed(here, "full").smoothed, smoothed(there, "full").smoothed
    assert np.hypot(track.north_m - expected.north_m, track.east_m - expected.east_m).max() < 0.01
    north_m, east_m = there.mission.plane.to_local(*there.mission.plane.to_geodetic(track.north_m, track.east_m))
    assert np.hypot(north_m - track.north_m, east_m - track.east_m).max() < 0.01


def test_zero_stamps_take_the_time_of_receipt(as_bag, topics, clean):
    replayed = {name: [(row[0] + 5e5, *row[1:]) for row in rows] for name, rows in topics.items()}
    replayed["attitude"] = [(*row[:3], row[3] | {"header": {}}) for row in replayed["attitude"]]
    log = as_bag(replayed).log
    assert codes(log) == ["zero_stamps"] and "/auv/ahrs/imu" in message_of(log, "zero_stamps")
    assert_same_log(log, clean, 1e-5)


def test_a_sensor_on_a_clock_of_its_own(as_bag, dive, clean):
    rows = pressure_topic(dive.with_clock(lambda time_s: time_s - 3600))
    log = as_bag({"depth": [(row[0] + 3600, *row[1:]) for row in rows]}).log
    assert "-3,600.0 s" in message_of(log, "other_clock")
    assert_same_log(log, clean, 1e-5)


def test_a_clock_that_leaps_from_1970(dive, as_tables, clean):
    log = as_tables(dive.with_clock(lambda t: np.where(t < EPOCH_S + 60.1, t - EPOCH_S + 12, t))).log
    assert codes(log) == ["clock_leap"]
    assert_same_log(log, clean, 1e-5)


def test_a_clock_that_steps_back(dive, as_tables, clean):
    log = as_tables(dive.with_clock(lambda t: np.where(t > EPOCH_S + 100.1, t - 2, t))).log
    assert "steps back 2.00 s" in message_of(log, "clock_step")
    for name in ("attitude", "depth", "propeller"):
        np.testing.assert_allclose(getattr(log, name).time_s, getattr(clean, name).time_s, atol=1e-5)
    kept = np.isin(clean.ranges.time_s, log.ranges.time_s.round(3))
    assert kept.sum() == len(log.ranges) >= len(clean.ranges) - 4
    np.testing.assert_array_equal(log.ranges.value, clean.ranges.value[kept])


def test_a_step_back_to_before_the_start_is_not_sorted_into_the_dive(dive, as_tables, clean):
    log = as_tables(dive.with_clock(lambda t: np.where(t > EPOCH_S + 40.1, t - 100, t))).log
    np.testing.assert_allclose(log.attitude.time_s, clean.attitude.time_s, atol=1e-5)
    np.testing.assert_array_equal(log.ranges.value, clean.ranges.value)


@pytest.mark.parametrize("wild_s", [0.0, EPOCH_S + 50 * 3.15e7])
@pytest.mark.parametrize("row", [0, 7, -1])
def test_one_stamp_that_implies_fifty_years_is_set_aside(dive, as_tables, clean, wild_s, row):
    time_s = dive.tables["attitude"]["time"].copy()
    time_s[row] = wild_s
    log = as_tables(dive.with_columns("attitude", time=time_s)).log
    assert "stray_times" in codes(log)
    assert len(log.attitude) == len(clean.attitude) - 1 and log.attitude.time_s[-1] < 240


def test_a_log_past_the_limit_of_duration_is_refused(dive, as_tables):
    with pytest.raises(InputError, match="past the limit of 7"):
        as_tables(dive.with_clock(lambda time_s: (time_s - EPOCH_S) * 3000))


def late_burst(count):
    rows = np.arange(count)
    return np.r_[
        rows[: count // 2],
        rows[count // 2 + count // 50 :][:3],
        rows[count // 2 :][: count // 50],
        rows[count // 2 + count // 50 + 3 :],
    ]


@pytest.mark.parametrize(
    "order",
    [
        late_burst,
        np.random.default_rng(1).permutation,
        lambda count: np.arange(count)[::-1],
        lambda count: np.roll(np.arange(count), count // 3),
        lambda count: np.repeat(np.arange(count), 2),
        lambda count: np.r_[: count // 2, count // 3 : count],
    ],
    ids=["late", "shuffled", "reversed", "halves exchanged", "each twice", "a block twice"],
)
def test_late_shuffled_or_duplicate_samples_give_the_ordered_log(dive, as_tables, clean, order):
    log = as_tables(dive.with_rows(lambda time_s: order(len(time_s)))).log
    assert set(codes(log)) <= {"unordered", "duplicates"}
    assert_same_log(log, clean, 0)


def test_a_ctd_logger_whose_clock_drifts(dive, as_tables, tmp_path):
    true_s = np.arange(0.0, 240)
    ones = np.ones(240)
    logged = dive.with_columns(
        "ctd", time=EPOCH_S - 7 + true_s / 1.002, temperature=12 * ones, conductivity=4 * ones, pressure=ones
    )
    clock = {"offset": 7, "drift_ppm": 2000}
    recording = as_tables(logged.with_keys(edits={"clocks": {"ctd": clock}}))
    np.testing.assert_allclose(recording.log.payload["ctd"].time_s, true_s, atol=1e-5)
    assert "+7.000 s" in message_of(recording.log, "clock_corrected")
    assert "+2000 ppm" in message_of(recording.log, "clock_corrected")
    by_file = as_tables(logged.with_keys(edits={"clocks": {"ctd.csv": clock}})).mission
    np.testing.assert_allclose(
        read_own_table(tmp_path / "tables1" / "ctd.csv", by_file)["time"] - EPOCH_S, true_s, atol=1e-5
    )
