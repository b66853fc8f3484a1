"""What one dive teaches the next."""

from dataclasses import replace

import kinematic
import numpy as np
import pytest
import yaml
from results_helpers import ODD_NAME, dive_of, isurus, track_through, write_tables

from isurus_core.findings import Finding
from isurus_core.frames import wrap
from isurus_core.log import Ranges
from isurus_core.mission import load_mission
from isurus_core.readers import read_log
from isurus_core.samples import RangeKind
from isurus_nav.live.navigator import FullNavigator
from isurus_sim.recording import record
from isurus_sim.scenario import load_scenario
from isurus_smoother.estimate import estimate
from isurus_smoother.pipeline import Settings, smooth_log
from isurus_smoother.replay import replay
from isurus_smoother.results.calibrated_mission import write_calibrated_mission
from isurus_smoother.results.dive import Dive
from isurus_smoother.solution import BeaconEstimate, BearingResiduals, Calibration, Parameter

SPEED = {"sound_speed": Parameter(1480, 1, "m/s", 1500, 15, True)}
GIVEN = [{"id": ODD_NAME, "north": 0, "east": 0}, {"id": "010", "north": 100, "east": 0, "turnaround": 0.05}]


def written(dive, folder):
    write_calibrated_mission(folder / "next.yaml", dive)
    return load_mission(folder / "next.yaml")


def taught(parameters=SPEED, places=(), findings=(), **keys):
    dive = dive_of(track_through([(0, 0), (10, 0)]), findings=findings, **keys)
    beacons = {
        name: BeaconEstimate(north_m, 2.0, 0.0, 0.25 * np.eye(2), True) for name, north_m in dict(places).items()
    }
    return replace(dive, solution=replace(dive.solution, calibration=Calibration(parameters, beacons)))


def test_the_next_dive_needs_no_beacons_to_steer_true(tmp_path):
    compass = {"heading_error": lambda heading_rad, time_s: 0.06 + 0.03 * np.cos(heading_rad)}
    first = kinematic.dive(**compass)
    mission = written(Dive("first", first.log, first.mission, estimate(first.log, first.mission)), tmp_path)
    assert mission.speed_per_rpm == pytest.approx(0.00105, rel=0.02)

    second = kinematic.dive(seed=2, duration_s=300.0, beacons="", **compass)
    mission = mission.model_copy(update={"start": second.mission.start})
    smoothed = estimate(second.log, mission)
    assert smoothed.calibration.parameters["compass_bias"].prior_value == pytest.approx(np.degrees(0.06), abs=1)
    for track in (smoothed.smoothed, replay(second.log, mission, FullNavigator(mission))):
        assert np.degrees(abs(wrap(track.heading_rad - second.heading_rad))).mean() < 1  # 3.4° without


def flown(folder, seed, **changes):
    rough = {f"beacons.{number}.sigma": 3 for number in range(3)} | {"simulation.sensors.dvl": {}}
    record(load_scenario("demo").changed(rough | {"sound_speed_sigma": 15} | changes), seed, folder)
    return folder


def smoothed(log, mission, out):
    """The dive, and the calibrated mission that it writes."""
    dive = smooth_log(log, Settings(mission))
    write_calibrated_mission(out, dive)
    return dive, out


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    return flown(folder / "dive", 1), *smoothed(folder / "dive", None, folder / "one.yaml")


def assert_same_track(one, other):
    for column in "north", "east", "var_north", "var_east":
        np.testing.assert_allclose(one.trajectory[column], other.trajectory[column], atol=1e-6)


def test_a_log_does_not_count_twice_through_its_own_calibration(first, tmp_path):
    log, dive, calibrated = first
    assert load_mission(calibrated).beacons != dive.mission.beacons
    again, twice = smoothed(log / "bag", calibrated, tmp_path / "two.yaml")
    assert_same_track(again, dive)
    assert again.mission.route == dive.mission.route and twice.read_text() == calibrated.read_text()


def test_a_part_of_that_log_is_known_too_and_what_the_user_changed_is_kept(first, tmp_path):
    log, dive, calibrated = first
    keys = yaml.safe_load(calibrated.read_text()) | {"edits": {"window": {"start": 100, "end": 250}}}
    keys["beacons"][0] |= {"north": -149.0, "sigma": 0.5}
    (tmp_path / "edited.yaml").write_text(yaml.safe_dump(keys))
    mission = read_log(log, tmp_path / "edited.yaml")[1]
    assert (mission.beacons[0].north, mission.beacons[0].sigma) == (-149, 0.5)
    assert mission.beacons[1:] == dive.mission.beacons[1:] and mission.compass_curve is None


def test_the_next_dive_keeps_its_own_route_and_start(first, tmp_path):
    log, dive, calibrated = first
    elsewhere = {"lawnmower.bearing_deg": 0, "lawnmower.east": 30, "start.east": 30, "start.north": -20}
    second = flown(tmp_path / "second", 1, **elsewhere)
    taught_dive, both = smoothed(second, calibrated, tmp_path / "two.yaml")
    assert taught_dive.mission.beacons == load_mission(calibrated).beacons and taught_dive.mission.start.east == 30
    assert taught_dive.mission.route == load_mission(second / "mission.yaml").route
    assert not load_mission(calibrated).route and load_mission(calibrated).start is None
    # Neither dive counts twice through a mission that both have taught.
    assert_same_track(smooth_log(log, Settings(both)), dive)
    assert_same_track(smooth_log(second, Settings(both)), taught_dive)


def test_the_command_takes_its_own_file(tmp_path):
    log = write_tables(tmp_path / "log")
    given = (log / "mission.yaml").rename(tmp_path / "given.yaml")
    assert isurus("smooth", log, "--mission", given, "--out", tmp_path / "a") == 0
    assert isurus("smooth", log, "--mission", tmp_path / "a/calibrated_mission.yaml", "--out", tmp_path / "b") == 0
    assert (tmp_path / "a/trajectory.csv").read_bytes() == (tmp_path / "b/trajectory.csv").read_bytes()


def test_beacons_get_sigmas_that_cover_their_shared_error(tmp_path):
    mission = written(taught(places={ODD_NAME: 1.0, "010": 101.0}, beacons=GIVEN), tmp_path)
    assert [(one.id, one.north, one.east, one.sigma) for one in mission.beacons] == [
        (ODD_NAME, 1, 2, 0.71),
        ("010", 101, 2, 0.71),
    ]
    assert (mission.beacons[1].turnaround, mission.sound_speed, mission.sound_speed_sigma) == (0.05, 1480, 5.1)


def test_ranges_in_metres_keep_the_speed_that_they_were_computed_with(tmp_path):
    dive = taught()
    dive = replace(dive, log=replace(dive.log, ranges=Ranges(kind=np.array([RangeKind.RANGE]))))
    assert written(dive, tmp_path).sound_speed == 1500 and "1480.0 m/s" in (tmp_path / "next.yaml").read_text()


def test_a_beacon_that_was_moved_keeps_its_id_and_its_last_place(tmp_path):
    beacons = [GIVEN[1], GIVEN[1] | {"id": "010#2"}]
    dive = taught(
        places={"010": 99, "010#2": 140}, beacons=beacons, edits={"moved_beacons": [{"id": "010", "after": 5}]}
    )
    mission = written(dive, tmp_path)
    assert [(one.id, one.north) for one in mission.beacons] == [("010", 140)] and not mission.edits.moved_beacons


def test_a_dive_that_is_not_believed_teaches_nothing(tmp_path):
    dive = taught(places={"010": 150}, findings=(Finding("x", "warning", "No.", "", True),), beacons=GIVEN)
    assert written(dive, tmp_path).model_copy(update={"calibrated_on": ()}) == dive.mission


def test_a_heads_offsets_are_added_to_its_mount(tmp_path):
    angles = {"usbl_yaw": (-3.0, 0.3, True), "usbl_pitch": (1.0, 0.2, True), "usbl_roll": (0.7, 1.9, False)}
    terms = {name: Parameter(value, sigma, "deg", 0, 2, known) for name, (value, sigma, known) in angles.items()}
    dive = taught(SPEED | terms, beacons=[{"id": "BOAT", "moving": True, "mount": {"yaw_deg": 10, "down": 2}}])
    columns = dict.fromkeys(
        ("time_s", "bearing_rad", "residual_rad", "elevation_residual_rad", "north_m", "east_m"), np.zeros(1)
    )
    bearings = BearingResiduals(
        beacon=np.array(["BOAT"]), accepted=np.ones(1, bool), reason=np.array(["ok"]), **columns
    )
    mount = written(replace(dive, solution=replace(dive.solution, bearings=bearings)), tmp_path).beacons[0].mount
    assert (mount.yaw_deg, mount.pitch_deg, mount.roll_deg, mount.down) == (7, 1, 0, 2)
