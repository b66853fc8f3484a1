"""Each fault does to the readings what its keys say, and nothing else."""

import math
from collections import Counter

import numpy as np
import pytest
import yaml
from piloting import fly_on_truth, scenario, table

from isurus_core.errors import InputError
from isurus_core.readers import read_log
from isurus_core.samples import AttitudeSample, DepthSample, GnssSample, PropellerSample, RangeSample, VelocitySample
from isurus_core.vehicle import TruthSample
from isurus_sim.faults import with_faults
from isurus_sim.flight import fly
from isurus_sim.recording import record
from isurus_sim.scenario import load_scenario
from isurus_sim.schema.faults import KINDS
from isurus_sim.sensors import Sensors
from isurus_sim.world import draw_world

HELD = TruthSample(*[0.0] * len(TruthSample._fields))._replace(depth_m=10.0, forward_mps=1.0, rpm=1000.0)
BEACONS = [
    {"id": "A", "north": 300, "east": 0, "depth": 30, "sigma": 0, "depth_sigma": 0, "turnaround": 0.05},
    {"id": "B", "north": 0, "east": 200, "depth": 10, "sigma": 0, "depth_sigma": 0, "turnaround": 0.05},
]
MISSION = {"origin": {"latitude": 41, "longitude": -8}, "beacons": BEACONS, "sound_speed_sigma": 0}
TO_A = math.hypot(300, 20)


def faulty(*faults, **simulation):
    lbl = {"period": 1, "interrogation": "common"}
    keys = {"step": 0.2, "faults": list(faults), "ocean": {"seabed": {"depth": 40}}, "sensors": {"lbl": lbl}}
    return scenario(keys | simulation, **MISSION)


def sensed(kind, keys, seconds=30, seed=0, **state):
    sensors = Sensors(keys, seed)
    ticks = (HELD._replace(time_s=tick / 5, **state) for tick in range(5 * seconds + 4))
    return table([sample for truth in ticks for sample in sensors.sense(truth) if type(sample) is kind])


def ranges_m(fault, beacon, **simulation):
    """One for each second."""
    rows = sensed(RangeSample, faulty(fault, **simulation))
    return 750 * (rows.value[rows.beacon == beacon] - 0.05)


@pytest.mark.parametrize(
    ("fault", "to_a", "to_b"),
    [
        ({"kind": "turnaround", "beacons": "A", "size": 0.004}, TO_A + 3, 200),
        ({"kind": "turnaround", "beacons": ["A", "B"], "size": -0.004}, TO_A - 3, 197),
        ({"kind": "beacon_depth", "beacons": "A", "size": 8}, math.hypot(300, 28), 200),
        ({"kind": "beacon_misplaced", "beacons": "B", "size": 7, "bearing_deg": 270}, TO_A, 193),
        ("beacons_exchanged", 200, TO_A),
        ({"kind": "lever_arm", "size": 1}, math.hypot(299, 20), math.hypot(200, 1)),
        ({"kind": "surface_path", "beacons": "A", "start": 0}, math.hypot(300, 40), 200),
        (
            {"kind": "seabed_path", "beacons": "B", "area": {"north": 9, "east": 0, "radius": 10}},
            TO_A,
            math.hypot(200, 60),
        ),
        ({"kind": "seabed_path", "beacons": "B", "area": {"north": 11, "east": 0, "radius": 10}}, TO_A, 200),
    ],
)
def test_a_lasting_fault_of_the_ranges(fault, to_a, to_b):
    assert ranges_m(fault, "A") == pytest.approx(to_a, abs=1e-3)
    assert ranges_m(fault, "B") == pytest.approx(to_b, abs=1e-3)


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ({"kind": "beacon_dragged", "beacons": "B", "size": 8, "bearing_deg": 90}, [200, 204, 208]),
        ({"kind": "beacon_drifts", "beacons": "B", "size": 8, "bearing_deg": 270}, [200, 196, 192]),
        ({"kind": "false_ranges", "beacons": "B", "size": -12}, [200, 188, 200]),
        ({"kind": "surface_path", "beacons": "B"}, [200, math.hypot(200, 20), 200]),
        ({"kind": "tide", "size": 4}, [200, math.hypot(200, 2), math.hypot(200, 4)]),
    ],
)
def test_a_fault_of_the_ranges_before_within_and_after_its_span(fault, expected):
    assert ranges_m(fault | {"start": 10, "duration": 10}, "B")[[5, 15, 25]] == pytest.approx(expected, abs=1e-3)


def test_beacons_swing_out_of_step_round_their_places():
    world = draw_world(faulty({"kind": "beacon_swings", "size": 2, "period": 100}), 1)
    swing_m = {
        name: np.array([world.beacon_ned_m(name, time_s) for time_s in (0, 50, 100)]) - place_m
        for name, place_m in world.beacons_ned_m.items()
    }
    assert np.linalg.norm([swing_m["A"], swing_m["B"]], axis=2) == pytest.approx(2)
    assert swing_m["A"][0] == pytest.approx(-swing_m["A"][1]) and math.dist(swing_m["A"][0], swing_m["B"][0]) > 2


@pytest.mark.parametrize("late_s", [2.5, -1.5])
def test_a_clock_offset_moves_the_stamps_alone(late_s):
    plain, late = (
        sensed(RangeSample, keys, seed=1) for keys in (faulty(), faulty({"kind": "clock_offset", "size": late_s}))
    )
    plain, late = (rows[rows.beacon == "A"][:15] for rows in (plain, late))
    assert late.time_s == pytest.approx(plain.time_s + late_s) and late.value.tolist() == plain.value.tolist()


def test_ranges_stamped_at_the_reply():
    rows = sensed(RangeSample, faulty("stamped_at_reply"))
    assert rows.time_s - rows.value == pytest.approx(np.repeat(np.arange(31), 2))


def test_a_thermocline_warms_the_water_above_it():
    ocean = {"fields": {"temperature": 10, "salinity": 35}}
    temperature = draw_world(faulty({"kind": "thermocline", "size": 9, "depth": 20}, ocean=ocean), 1).ocean.fields[
        "temperature"
    ]
    assert [temperature(0.0, 0.0, depth_m) for depth_m in (0.0, 20.0, 40.0)] == pytest.approx([19, 14.5, 10], abs=1e-3)


def test_the_depth_cell_the_gnss_and_a_turned_dvl():
    keys = faulty(
        {"kind": "depth_offset", "size": -2, "start": 10},
        {"kind": "gnss_bias", "size": 3, "bearing_deg": 90},
        {"kind": "dvl_turned", "size": 30},
    )
    assert sensed(DepthSample, keys).depth_m[[49, 50]].tolist() == [10, 8]
    fix = sensed(GnssSample, keys, depth_m=0.1)[-1]
    assert keys.plane.to_local(fix.latitude_deg, fix.longitude_deg) == pytest.approx((0, 3), abs=1e-3)
    assert sensed(VelocitySample, keys)[-1].tolist()[1:3] == pytest.approx((math.sqrt(0.75), -0.5))


@pytest.mark.parametrize(
    ("kind", "size", "sample", "sigma"),
    [
        ("noisy_dvl", 0.2, VelocitySample, 0.2),
        ("noisy_compass", 5, AttitudeSample, math.radians(5)),
        ("noisy_propeller", 90, PropellerSample, 90),
    ],
)
def test_a_noisy_instrument(kind, size, sample, sigma):
    rows = sensed(sample, faulty({"kind": kind, "size": size, "start": 20}), 120, seed=1, heading_rad=2.0)
    readings = rows[sample._fields[1]]
    assert np.std(readings[100:]) == pytest.approx(sigma, rel=0.1) and np.std(readings[:100]) < sigma / 10


@pytest.mark.parametrize(("kind", "carried_m"), [("deck", -1.5), ("tow", 0.15)])
def test_a_boat_carries_the_vehicle_before_and_after_the_dive(kind, carried_m):
    truth, _, outcome = fly_on_truth(faulty({"kind": kind, "size": 2, "duration": 60}, step=0.1))
    steps_m = np.hypot(np.diff(truth.north_m), np.diff(truth.east_m))
    assert outcome == "completed" and steps_m.max() == pytest.approx(0.2, abs=1e-3)
    for span in (truth[100:500], truth[-500:-100]):
        assert not span.rpm.any() and np.hypot(span.forward_mps, span.starboard_mps) == pytest.approx(2)
        assert span.depth_m == pytest.approx(carried_m, abs=0.06)
    assert truth[600].tolist()[1:3] == pytest.approx((0, 0), abs=0.01) and truth.depth_m.max() > 2
    assert np.abs(np.diff(np.unwrap(truth.heading_rad))).max() < 0.05 and np.abs(np.diff(truth.depth_m)).max() < 0.1


def test_the_vehicle_goes_astern_and_its_tachometer_has_no_sign():
    keys = faulty({"kind": "astern", "size": 0.7, "start": 30, "duration": 30, "period": 80}, step=0.1)
    truth, _, outcome = fly_on_truth(keys)
    assert outcome == "completed" and np.sign(truth.rpm[[250, 550, 1000, 1350]]).tolist() == [1, -1, 1, -1]
    assert truth.forward_mps[300:600].min() < -0.3
    assert sensed(PropellerSample, keys, rpm=-700.0).rpm == pytest.approx(700)


def test_a_baseline_runs_through_the_route_and_along_its_lines():
    keys = with_faults(load_scenario("demo").changed({"simulation.faults": ["baseline"]}), 1)
    places = np.array([(beacon.north, beacon.east) for beacon in keys.mission.beacons])
    assert places == pytest.approx(np.array([(-30, -170), (-30, 220)]))


def test_the_tide_lifts_the_surface_off_the_seabed():
    keys = faulty({"kind": "tide", "size": 3, "duration": 20}, sensors={"echosounder": {}}, duration=25)
    flight = fly(keys.changed({"cruise_depth": 0}), 0)
    altitude_m = flight.log.payload["altitude"].altitude_m
    assert altitude_m[-1] - altitude_m[0] == pytest.approx(3, abs=0.2)


def test_rough_draws_every_kind_at_its_shares_and_within_its_bounds():
    rough = load_scenario("rough")
    runs = [with_faults(rough, seed) for seed in range(1, 301)]
    counts = Counter(len(run.simulation.faults) for run in runs)
    assert [counts[count] / 300 for count in range(3)] == pytest.approx([0.1, 0.65, 0.25], abs=0.06)
    faults = [fault for run in runs for fault in run.simulation.faults]
    assert {fault.kind for fault in faults} == {name for name, kind in KINDS.items() if kind.at_random}
    assert len({fault.kind for fault in faults}) == 24
    assert all(KINDS[f.kind].size[0] <= abs(f.size) <= KINDS[f.kind].size[1] for f in faults if f.size is not None)
    assert all(with_faults(run, 999) == run for run in runs)
    assert with_faults(rough, 0).simulation.faults == ()


def test_stating_one_key_or_adding_a_fault_moves_no_other_draw():
    (drawn,) = draw_world(faulty("beacon_dragged"), 5).faults
    _, stated = draw_world(faulty("tide", {"kind": "beacon_dragged", "size": 50}), 5).faults
    assert (
        stated
        == drawn.model_copy(update={"size": 50})
        != draw_world(faulty({"kind": "beacon_dragged", "size": 50}), 6).faults[0]
    )


def test_a_drawn_depth_leaves_the_beacon_in_the_water():
    demo = load_scenario("demo").changed({"simulation.faults": ["beacon_depth"]})
    for seed in range(1, 30):
        (fault,) = with_faults(demo, seed).simulation.faults
        assert 0 <= {beacon.id: beacon.depth for beacon in demo.beacons}[fault.beacons[0]] + fault.size <= 15


def test_the_faults_are_kept_with_the_truth_alone_and_can_be_set_again(tmp_path):
    rough = load_scenario("rough").changed({"simulation.duration": 5})
    record(rough, 1, tmp_path / "drawn")
    faults = yaml.safe_load((tmp_path / "drawn/truth.yaml").read_text())["faults"]
    record(rough.changed({"simulation.random_faults": None, "simulation.faults": faults}), 1, tmp_path / "set")
    assert [fault["kind"] for fault in faults] == ["beacon_dragged", "tide"]
    for name in "truth.yaml", "truth.csv":
        assert (tmp_path / "set" / name).read_text() == (tmp_path / "drawn" / name).read_text()
    assert read_log(tmp_path / "drawn/bag")[1] == rough.changed({"simulation.random_faults": None}).mission
    assert b"dragged" not in b"".join(path.read_bytes() for path in (tmp_path / "drawn/bag").iterdir())


@pytest.mark.parametrize(
    ("simulation", "words"),
    [
        ({"faults": ["draged"]}, "draged is no kind of fault; the kinds are noisy_dvl"),
        ({"faults": [{"kind": "tide", "beacons": "A"}]}, "tide takes no beacons; its keys are: size, start, duration"),
        ({"faults": [{"kind": "turnaround", "size": 5}]}, "is in s, from -1 to 1"),
        ({"faults": [{"kind": "noisy_dvl", "size": -1}]}, "is in m/s, from 0 to 10"),
        ({"faults": [{"kind": "beacon_drifts", "beacons": "C"}]}, "a beacon C"),
        ({"faults": [{"kind": "beacons_exchanged", "beacons": "A"}]}, "needs two beacons"),
        ({"faults": ["thermocline"]}, "needs the fields temperature and salinity"),
        ({"faults": ["deck", "tow"]}, "in one way only"),
        ({"random_faults": {"kinds": ["gnss_bias"]}, "sensors": {"gnss": None}}, "needs GNSS"),
        ({"random_faults": {"shares": [10, 65, 25]}}, "sum to 1"),
    ],
)
def test_a_fault_that_cannot_be_is_refused(simulation, words):
    with pytest.raises(InputError, match=words):
        scenario(simulation, **MISSION)
