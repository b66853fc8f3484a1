import numpy as np
import pytest
from recordings import (
    LAB_TYPES,
    assert_same_log,
    codes,
    imu_topic,
    message_of,
    pressure_topic,
    stamp,
    topic,
    write_bag,
    xyz,
)
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from isurus_core.errors import InputError, NoResultError
from isurus_core.messages.bag import BagWriter
from isurus_core.mission import Mission, dump_mission
from isurus_core.readers import read_log, read_series
from isurus_core.samples import PositionSample, RangeKind, RangeSample
from isurus_core.streams.velocity import DVL_TYPE
from isurus_sim.flight import fly
from isurus_sim.scenario import load_scenario
from isurus_sim.survey import Survey

TWIST = "geometry_msgs/msg/TwistWithCovarianceStamped"
FLU = xyz([1.0, 0.2, -0.1])


def test_our_own_bag_gives_the_log_that_was_flown(tmp_path):
    changes = {"simulation.duration": 30, "simulation.sensors.dvl": {}, "live_method": "paper"}
    turned = {"compass": {"yaw_deg": 90, "roll_deg": 180}, "dvl": {"yaw_deg": 45}}
    scenario = load_scenario("front").changed(changes | {"mounts": turned})
    flown, epoch_ns = fly(scenario, 1), round(scenario.simulation.start_time_s * 1e9)
    with BagWriter(tmp_path / "bag", dump_mission(flown.mission), epoch_ns, "auv1", flown.mission.mounts) as bag:
        for tick in Survey(scenario, 1):
            bag.record(tick.truth.time_s, [tick.truth, *tick.samples, tick.estimate])
    log, mission = read_log(tmp_path / "bag")
    assert mission == flown.mission
    assert_same_log(log, flown.log)
    assert set(log.payload) == set(flown.log.payload) >= {"ctd", "altitude", "echogram_down", "plankton"}
    for name, stream in log.payload.items():
        for column, values in vars(stream).items():
            np.testing.assert_allclose(values, getattr(flown.log.payload[name], column), atol=1e-6)

    with BagWriter(tmp_path / "other", None, 0) as bag:
        moving = RangeSample(2.0, "boat", RangeKind.ONE_WAY_TIME, 0.2, 1e-3, (10.0, 20.0, 3.0))
        bag.record(3.0, [moving, PositionSample(1.0, 5.0, -7.0, 2.0)])
        for tick in Survey(scenario, 1):
            bag.record(tick.truth.time_s, [each for each in tick.samples if not isinstance(each, RangeSample)])
    log, _ = read_log(tmp_path / "other")
    assert log.start_s == 0 and "zero_stamps" not in codes(log)
    assert [each[0].tolist() for each in vars(log.ranges).values()] == [*moving[:5], [10.0, 20.0, 3.0]]
    assert [each[0] for each in vars(log.positions).values()] == [1.0, 5.0, -7.0, 2.0]


def test_two_likely_topics_are_listed_until_one_is_named(as_bag, dive, clean):
    second = {"second": imu_topic(dive, "/other/imu", ned=True)}
    log = as_bag(second).log
    assert "/auv/ahrs/imu, /other/imu" in message_of(log, "ambiguous_topic")
    assert log.findings[0].severity == "error"
    assert_same_log(as_bag(second, {"attitude": "ahrs/imu"}).log, clean)
    assert_same_log(as_bag(second, {"namespace": "auv"}).log, clean)


def test_truth_estimates_and_commands_are_never_taken_for_inputs(as_bag, dive, clean):
    times_s, bodies = dive.truth[:50, 0], [{"twist": {"twist": {"linear": FLU}}}] * 50
    others = {
        name: topic(name, kind, times_s, bodies)
        for name, kind in {
            "/auv/truth/odometry": "nav_msgs/msg/Odometry",
            "/nav/odometry": "nav_msgs/msg/Odometry",
            "/auv/dvl/cmd_vel": TWIST,
        }.items()
    }
    log = as_bag(others | {"imu": imu_topic(dive, "/auv/truth/imu/data", ned=True)}).log
    assert_same_log(log, clean)
    assert log.findings == ()


@pytest.mark.parametrize(
    ("kind", "body", "frame"),
    [
        (TWIST, {"twist": {"twist": {"linear": FLU}}}, "dvl_link"),
        (TWIST, {"twist": {"twist": {"linear": xyz([1.0, -0.2, 0.1])}}}, "base_link_fsd"),
        ("geometry_msgs/msg/TwistStamped", {"twist": {"linear": FLU}}, ""),
        ("nav_msgs/msg/Odometry", {"twist": {"twist": {"linear": FLU}}}, "odom"),
    ],
)
def test_standard_velocities_work_as_they_come(as_bag, dive, kind, body, frame):
    log = as_bag({"velocity": topic("/auv/speed", kind, dive.truth[:20, 0], [body] * 20, frame)}).log
    np.testing.assert_allclose(log.velocity.body_mps, [[1.0, -0.2, 0.1]] * 20)


def test_the_marine_dvl_is_forward_starboard_down_and_needs_bottom_lock(as_bag, dive):
    store = get_typestore(Stores.ROS2_HUMBLE)
    fields = "std_msgs/Header header\nuint8 velocity_mode\ngeometry_msgs/Vector3 velocity\nuint8 num_good_beams"
    for name, text in (LAB_TYPES | {DVL_TYPE: fields}).items():
        store.register(get_types_from_msg(text, name))
    bodies = [{"velocity": FLU, "velocity_mode": mode, "num_good_beams": n} for mode, n in [(1, 4), (2, 4), (1, 0)]]
    log = as_bag({"velocity": topic("/auv/a50", DVL_TYPE, dive.truth[:3, 0], bodies)}, store=store).log
    np.testing.assert_allclose(log.velocity.body_mps, [[1.0, 0.2, -0.1], [np.nan] * 3, [np.nan] * 3])


def test_several_ranges_in_one_message_with_numbers_for_ids(as_bag, dive):
    cycles = [[(1, 100.0), (2, 200.0)], [], [(2, 210.0)]]
    rows = [
        (
            time_s + 1,
            "/cycle",
            "lab_msgs/msg/Cycle",
            {"sent": stamp(time_s), "echoes": [{"id": i, "distance": d} for i, d in cycle]},
        )
        for time_s, cycle in zip(dive.truth[[0, 10, 20], 0], cycles, strict=True)
    ]
    fields = {"time": "sent", "beacon": "echoes.id", "range": {"field": "echoes.distance", "unit": "ft"}}
    ranges = as_bag({"ranges": rows}, {"ranges": {"topic": "/cycle", "fields": fields}}).log.ranges
    assert (ranges.time_s.tolist(), ranges.beacon.tolist()) == ([0, 0, 4], ["1", "2", "2"])
    np.testing.assert_allclose(ranges.value, [30.48, 60.96, 64.008])


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ({"topic": "modem/replies"}, "no messages on modem/replies; the nearest are /auv/modem/reply"),
        ({"topic": "modem/reply"}, "must map beacon and travel_time.*its fields are .*twtt_ms"),
        ({"topic": "modem/reply", "fields": {"beacon": "name", "range": "twtt"}}, "no field twtt; it has .*twtt_ms"),
        ({"topic": "modem/reply", "fields": {"beacon": "name", "range": "name"}}, "is text, not a number"),
        (
            {"topic": "modem/reply", "fields": {"beacon": "name", "range": {"field": "twtt_ms", "unit": "ms"}}},
            "ms is not one of m, dm",
        ),
    ],
)
def test_a_wrong_map_is_explained(as_bag, tmp_path, ranges, message):
    as_bag({}, {"ranges": ranges})
    with pytest.raises(NoResultError, match=message):
        read_log(tmp_path / "bag0")


def test_a_table_beside_a_bag_adds_what_the_bag_lacks(as_bag, dive, tmp_path):
    as_bag({})
    (tmp_path / "bag0" / "ctd.csv").write_text(f"time,temperature,conductivity,pressure\n{dive.truth[5, 0]},12,4,3\n")
    assert read_log(tmp_path / "bag0")[0].payload["ctd"].time_s.tolist() == [1.0]


def test_any_topic_is_a_series_on_the_logs_clock(dive, topics, tmp_path):
    unstamped = [
        (at_s, name, kind, body | {"header": {}}) for at_s, name, kind, body in pressure_topic(dive, "/a/hull")
    ]
    late = [[(row[0] + 5000, *row[1:]) for row in rows] for rows in (topics["attitude"], unstamped)]
    bag = write_bag(late, tmp_path / "bag")
    series = read_series(bag, "hull", Mission())
    assert set(series) == {"time", "fluid_pressure", "variance"}
    np.testing.assert_allclose(series["time"], dive.tables["depth"]["time"], rtol=0, atol=1e-5)
    with pytest.raises(InputError, match="no tables or topics named keel; the topics are /a/hull"):
        read_series(bag, "keel", Mission())
