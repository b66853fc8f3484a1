"""What the full method finds out about the instruments, and whether its uncertainties are true."""

import re
from dataclasses import replace

import numpy as np
import pytest
from kinematic import BEACONS, codes, dive, message, solved

from isurus_core.frames import wrap
from isurus_core.payload import CtdSample
from isurus_core.streams import arrays_of
from isurus_smoother.full.solve import smooth_full


def near(found, value):
    return abs(found.value - value) < 3.5 * found.sigma and found.determined


def test_it_finds_the_speed_factor_the_compass_and_the_current():
    flown = dive(duration_s=1800.0)
    solution = solved(flown, 0.25, 0.5)
    found = solution.calibration.parameters
    assert near(found["speed_per_rpm"], 0.00105)
    assert near(found["compass_bias"], np.degrees(0.03))
    for name, true_rad in (("sin", 0.02), ("cos", 0), ("sin_2", 0), ("cos_2", 0)):
        term = found[f"deviation_{name}"]
        assert abs(term.value - np.degrees(true_rad)) < 3 * term.sigma, name
    assert found["deviation_cos"].determined and found["deviation_cos_2"].determined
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
        quality={"gnss": {"bias": 0}},  # which is true of this receiver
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
    solution = solved(flown.with_beacon(2, east=flown.mission.beacons[2].east + 12), 0.5, 2.0, after_s=300)
    assert re.search(r"Beacon C lies 1[12]\.\d m towards 2[67]\d°", message(solution, "beacon_misplaced"))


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
    coverages = []
    for seed in range(1, 25):
        sound_speed = 1500 + 15 * np.random.default_rng(1000 + seed).standard_normal()
        flown = dive(seed, 500.0, sound_speed=sound_speed, sound_speed_sigma=15, survey_sigma_m=4.0, outliers=0.1)
        solution = smooth_full(flown.log, flown.mission)
        coverages.append([flown.error(solution.smoothed).coverage, flown.error(solution.realtime, 120).coverage])
    for coverage in np.mean(coverages, axis=0):
        assert 0.88 < coverage < 0.998


def test_a_sound_speed_without_uncertainty_is_held():
    flown = dive(sound_speed=1490.0, sound_speed_sigma=0, duration_s=600.0)
    found = smooth_full(flown.log, flown.mission).calibration.parameters["sound_speed"]
    assert (found.value, found.sigma) == (1500, 0)


def test_a_noisy_dvl_keeps_its_scale():
    keys = {"beacons": "", "dvl": True, "speed_factor": 0.2, "current": lambda time_s: 0j * time_s, "leg_s": 400.0}
    flown = dive(duration_s=2400.0, dvl_noise_mps=0.25, surfaced=lambda time_s: time_s >= 0, **keys)
    flown = flown.with_log(propeller=flown.log.propeller.take(slice(0)))
    solution = solved(flown, 2.0, 2.0)
    assert abs(solution.calibration.parameters["dvl_scale_error"].value) < 3
    assert "DVL is noisy" in message(solution, "noisy_velocity")
    assert flown.error(solution.realtime, 120).coverage > 0.85


def test_good_instruments_are_not_taken_for_cheap_ones():
    keys = {"beacons": "", "dvl": True, "heading_error": lambda heading_rad, _: 0 * heading_rad, "duration_s": 400.0}
    good = {"compass": {"bias_deg": 0.1}, "dvl": {"scale": 0.002, "yaw_deg": 0.1, "noise": 0.005}}
    flown = dive(quality=good, **keys)
    cheap, stated = (smooth_full(one.log, one.mission).smoothed for one in (dive(**keys), flown))
    assert np.trace(stated.cov_ne_m2[1000]) < np.trace(cheap.cov_ne_m2[1000]) / 10
    assert flown.error(stated).coverage > 0.9


def test_it_is_not_confident_when_most_ranges_belong_to_no_track():
    flown = dive(outliers=0.8)
    solution = smooth_full(flown.log, flown.mission)
    assert any(finding.undermines for finding in solution.findings) or flown.error(solution.smoothed).coverage > 0.9


def test_a_ctd_does_not_move_the_track():
    flown = dive(duration_s=200.0)
    with_ctd = replace(flown.log, payload=arrays_of(CtdSample(t, 3.0, 3.1, 5.0) for t in np.arange(0.0, 200, 0.7)))
    plain, other = (smooth_full(log, flown.mission).smoothed for log in (flown.log, with_ctd))
    np.testing.assert_array_equal(plain.north_m, other.north_m)
