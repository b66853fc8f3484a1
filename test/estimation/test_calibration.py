"""What the full method finds out about the instruments, and whether its uncertainties are true."""

from dataclasses import replace

import numpy as np
import pytest
from kinematic import BEACONS, codes, dive, solved

from isurus_core.frames import wrap
from isurus_core.payload import CtdSample, payload_streams
from isurus_smoother.full.solve import smooth_full


def near(found, value):
    return abs(found.value - value) < 3.5 * found.sigma and found.determined


def test_it_finds_the_speed_factor_the_compass_and_the_current():
    flown = dive(duration_s=1800.0)
    solution = solved(flown, 0.25, 0.5)
    found = solution.calibration.parameters
    assert near(found["speed_per_rpm"], 0.00105)
    assert near(found["compass_bias"], np.degrees(0.03))
    assert near(found["deviation_sin_2"], 0) or not found["deviation_sin_2"].determined
    assert np.degrees(wrap(solution.smoothed.heading_rad - flown.heading_rad)).std() < 0.8
    assert np.mean(solution.current.north_mps) == pytest.approx(-0.2, abs=0.03)
    assert solution.check.passed


def test_it_finds_the_beacons_and_the_sound_speed():
    flown = dive(
        duration_s=2400.0,
        sound_speed=1478.0,
        sound_speed_sigma=15,
        survey_sigma_m=4.0,
        surfaced=lambda time_s: time_s % 380 < 40,
    )
    calibration = solved(flown, 1.0, 2.5).calibration
    assert near(calibration.parameters["sound_speed"], 1478)
    for name, found in calibration.beacons.items():
        miss_m = np.subtract((found.north_m, found.east_m), BEACONS[name][:2])
        assert found.determined
        assert miss_m @ np.linalg.solve(found.cov_ne_m2, miss_m) < 14


def test_undulating_through_a_thermocline():
    flown = dive(dived_m=lambda time_s: 8 + 7 * np.sin(time_s / 20), warm_layer_mps=18.0, sound_speed_sigma=15)
    solution = solved(flown, 0.25, 0.5)
    assert solution.calibration.noise["range_slow_m"] < 0.1
    assert flown.error(solution.smoothed).coverage > 0.9
    assert 1502 < solution.calibration.parameters["sound_speed"].value < 1508


@pytest.mark.parametrize("sigma_m", [0.1, 0.5, 2.5])
def test_it_learns_the_range_noise(sigma_m):
    flown = dive(range_sigma_m=sigma_m)
    assert smooth_full(flown.log, flown.mission).calibration.noise["range_m"] == pytest.approx(sigma_m, rel=0.2)


def test_perfect_instruments_meet_a_floor():
    solution = solved(dive(noise=0.0, outliers=0.0), 0.03, 0.15)
    assert solution.residuals.accepted.all()
    assert np.linalg.eigvalsh(solution.smoothed.cov_ne_m2).min() > 1e-6


def test_the_ping_has_two_legs_and_a_lever_arm():
    flown = dive(noise=0.0, outliers=0.0, lever_m=1.5, speed_factor=2.0, speed_per_rpm=0.002)
    assert np.abs(solved(flown, 0.05, 0.3).residuals.residual_m).max() < 0.05


def test_a_gyro_with_an_unknown_offset_and_a_drift():
    flown = dive(heading_source="gyro", heading_error=lambda _, time_s: 2.2 + 3e-4 * time_s, dvl=True)
    found = solved(flown, 0.25, 0.5).calibration.parameters["gyro_drift"]
    assert near(found, np.degrees(3e-4) * 3600)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"speed_factor": 1.7}, "speed_per_rpm"),
        ({"heading_error": lambda heading_rad, _: 0.35 + 0 * heading_rad}, "compass_bias"),
        ({"sound_speed": 1440.0}, "sound_speed"),
        ({"start": {"north": 60, "east": -150, "sigma": 1}}, "from `start`"),
    ],
)
def test_a_mission_that_is_far_more_wrong_than_it_says(fault, words):
    solution = solved(dive(**fault), 0.5, 2.0, after_s=300)
    assert any(words in finding.message for finding in solution.findings if finding.code == "prior_contradicted")


def test_a_beacon_that_is_not_where_it_was_surveyed():
    flown = dive()
    beacons = [beacon.model_dump(exclude_unset=True) for beacon in flown.mission.beacons]
    beacons[2]["east"] += 12
    solution = solved(flown.with_mission(beacons=beacons), 0.5, 2.0, after_s=300)
    assert any("beacon C" in finding.message for finding in solution.findings if finding.severity == "warning")


def test_one_straight_leg_with_one_beacon_keeps_the_priors():
    flown = dive(beacons="A", duration_s=200.0, leg_s=1e4, survey_sigma_m=4.0, sound_speed_sigma=15)
    solution = smooth_full(flown.log, flown.mission)
    for name in ("sound_speed", "compass_bias", "deviation_sin", "sideslip"):
        found = solution.calibration.parameters[name]
        assert not found.determined
        assert abs(found.value - found.prior_value) < found.prior_sigma
    assert not solution.calibration.beacons["A"].determined
    assert "not_determined" in codes(solution)
    assert flown.error(solution.smoothed).coverage > 0.9


def test_the_ellipses_hold_the_truth_when_calibration_errors_dominate():
    smoothed = []
    for seed in range(1, 25):
        sound_speed = 1500 + 15 * np.random.default_rng(1000 + seed).standard_normal()
        flown = dive(seed, 500.0, sound_speed=sound_speed, sound_speed_sigma=15, survey_sigma_m=4.0, outliers=0.1)
        smoothed.append(flown.error(smooth_full(flown.log, flown.mission).smoothed).coverage)
    assert 0.88 < np.mean(smoothed) < 0.998


def test_the_check_fails_when_most_ranges_belong_to_no_track():
    flown = dive(outliers=0.8)
    assert "check_failed" in codes(smooth_full(flown.log, flown.mission))


def test_a_ctd_does_not_move_the_track():
    flown = dive(duration_s=200.0)
    with_ctd = replace(
        flown.log, payload=payload_streams(CtdSample(t, 3.0, 3.1, 5.0) for t in np.arange(0.0, 200, 0.7))
    )
    plain, other = (smooth_full(log, flown.mission).smoothed for log in (flown.log, with_ctd))
    np.testing.assert_array_equal(plain.north_m, other.north_m)
