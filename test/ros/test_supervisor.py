import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from message_samples import ESTIMATE

from isurus_core.ingest.own_topics import Decoder
from isurus_core.ingest.stamps import StampWatch
from isurus_core.messages import topics
from isurus_core.messages.encode import Encoder
from isurus_core.messages.health import Level
from isurus_core.mission import Mission
from isurus_core.samples import (
    AttitudeSample,
    DepthSample,
    GnssSample,
    PropellerSample,
    RangeKind,
    RangeSample,
    VelocitySample,
)
from isurus_core.streams import STREAMS, USUAL_NAV_INPUTS
from isurus_nav.checkpoint import Checkpoint
from isurus_nav.depth_watch import DepthWatch
from isurus_nav.input_watch import Wiring
from isurus_nav.supervisor import Supervisor

MISSION = Mission(
    origin={"latitude": 40.64, "longitude": -8.79},
    start={"north": 0, "east": 0, "sigma": 1},
    beacons=[{"id": "A", "north": 300, "east": 0}, {"id": "B", "north": 0, "east": 300}],
)
NAMES = {topic: Wiring(topic.resolve("auv")) for topic in USUAL_NAV_INPUTS}


def steady(time_s):
    return [AttitudeSample(time_s, 0), PropellerSample(time_s, 1000), DepthSample(time_s, 0)]


def run(samples_at, duration_s=10, mission=MISSION):
    """What the navigation node does at 10 Hz, and its diagnostics at the end."""
    supervisor, encoder, decoder = Supervisor(mission), Encoder(100 * 10**9), Decoder(100 * 10**9, mission)
    supervisor.health(0.0, NAMES)
    for time_s in (tick / 10 for tick in range(round(10 * duration_s) + 1)):
        for sample in samples_at(time_s):
            ((topic, data),) = encoder.encode(sample)
            supervisor.add(topic, decoder.decode(topic, data), time_s)
        estimate = supervisor.estimate(time_s)
        encoder.estimate_transforms(estimate)
        for result in estimate, *supervisor.take_verdicts():
            encoder.encode(result)
    return supervisor, {health.name: health for health in supervisor.health(duration_s, NAMES)}


def test_a_missing_input_is_named_within_five_seconds():
    _, health = run(lambda time_s: steady(time_s)[1:], 4)
    assert health["imu/data"][1:3] == (Level.ERROR, "waiting for /auv/imu/data")
    assert health["dvl/twist"].level == health["gnss/fix"].level == Level.OK


def test_age_rate_and_beacons_are_reported():
    def samples_at(time_s):
        ping = [RangeSample(time_s, "A", RangeKind.RANGE, 300 - time_s)] if time_s in (2, 4, 6) else []
        return steady(time_s)[: 3 if time_s <= 5 else 2] + ping

    supervisor, health = run(samples_at)
    fresh = supervisor.without_stale(supervisor.latest, 10)
    assert math.isnan(fresh.depth_m) and math.isfinite(fresh.heading_rad + fresh.north_m)
    assert (health["imu/data"].values["rate_hz"], health["imu/data"].values["age_s"]) == (10, 0)
    assert health["pressure"][1:3] == (Level.WARN, "/auv/pressure has been silent for 5 s")
    assert health["ranges"].values == {"beacons_heard": "A", "since_good_range_s": 4, "accepted": 3}


@pytest.mark.parametrize("marker", [math.nan, -32.768])
def test_a_dvl_without_lock_is_a_warning_while_the_propeller_is_heard(marker):
    supervisor, health = run(lambda time_s: [*steady(time_s), VelocitySample(time_s, marker, marker, marker)])
    assert health["dvl/twist"][1:3] == (Level.WARN, "/auv/dvl/twist carries no valid values")
    assert supervisor.latest.north_m == pytest.approx(10, abs=0.5)


@pytest.mark.parametrize("off_s", [-100, 3, 1e9])
def test_stamps_on_another_clock_give_way_to_arrival_times(off_s):
    supervisor, health = run(lambda time_s: steady(time_s + off_s if off_s > 0 else off_s))
    assert "not on this node's clock" in health["imu/data"].message
    assert supervisor.latest.north_m == pytest.approx(10, abs=0.5)


def test_a_position_too_uncertain_to_steer_on_is_an_error():
    mission = MISSION.model_copy(update={"failsafe": MISSION.failsafe.model_copy(update={"max_sigma": 1.0})})
    assert run(steady, mission=mission)[1]["position"].level == Level.ERROR
    assert run(steady)[1]["position"].level == Level.OK


WILD = st.sampled_from([math.nan, math.inf, -math.inf, 0.0, -1.0, 1e30, -1e150, 0.3, 40.64])


@pytest.mark.parametrize("method", ["full", "paper"])
@given(a=WILD, b=WILD, c=WILD, kind=st.sampled_from([0, 1, 2, 9]))
def test_no_value_from_a_sensor_stops_the_filter(method, a, b, c, kind):
    def samples_at(time_s):
        wild = [AttitudeSample(time_s, a, b, c), PropellerSample(time_s, a), DepthSample(time_s, b)]
        wild += [VelocitySample(time_s, a, b, c), GnssSample(time_s, a, b, c), RangeSample(time_s, "A", kind, a, b)]
        return wild if time_s == 0.5 else steady(time_s)

    mission = Mission(**MISSION.model_dump(exclude_unset=True), live_method=method, mounts={"dvl": {"yaw_deg": 45}})
    supervisor, _ = run(samples_at, 1.5, mission)
    assert math.hypot(supervisor.latest.north_m, supervisor.latest.east_m) < 10


def test_only_a_recent_checkpoint_of_the_same_mission_is_resumed(tmp_path):
    checkpoint = Checkpoint(tmp_path / "last.json", MISSION)
    assert checkpoint.load(1000) is None
    checkpoint.save(1000, ESTIMATE)
    assert checkpoint.load(1004) == (pytest.approx(ESTIMATE, nan_ok=True), 4)
    assert checkpoint.load(2000) is checkpoint.load(900) is Checkpoint(checkpoint.path, Mission()).load(1004) is None
    supervisor = Supervisor(MISSION, checkpoint.load(1004))
    supervisor.add(topics.IMU, AttitudeSample(0, 0), 0)
    estimate = supervisor.estimate(0)
    assert (estimate.north_m, estimate.east_m) == pytest.approx((10 + 4 * 1.1, 20 + 4 * 1.2))
    assert (estimate.odom_north_m, estimate.odom_east_m) == pytest.approx((8 + 4 * 1.1, 9 + 4 * 1.2))
    checkpoint.path.write_text('{"mission": ')
    assert checkpoint.load(1004) is None


def test_a_steady_offset_is_taken_off_but_a_queue_is_not_taken_for_one():
    watch = StampWatch(STREAMS["attitude"])
    assert [watch.time_s(time_s - 45, time_s + 0.01) for time_s in range(10)][-1] == pytest.approx(9.01)
    watch, stamps_s = StampWatch(STREAMS["attitude"]), [tick / 10 for tick in range(400)]
    assert [watch.time_s(stamp_s, stamp_s + min(stamp_s, 6)) for stamp_s in stamps_s] == stamps_s


def test_no_input_is_ok_while_its_samples_are_dropped():
    def samples_at(time_s):
        deep = [AttitudeSample(time_s, 0), PropellerSample(time_s, 1000 if time_s != 9 else math.nan)]
        seldom = [GnssSample(time_s, 40.64, -8.79), RangeSample(time_s, "C", RangeKind.RANGE, 9)] * (time_s == 5)
        return [*deep, DepthSample(time_s, 3), *seldom]

    _, health = run(samples_at)
    for name, reason in ("propeller", "no_value"), ("gnss/fix", "too_deep"), ("lbl/range", "unknown_beacon"):
        assert (health[name].level, health[name].values[f"dropped ({reason})"]) == (Level.WARN, 1)
    assert health["imu/data"].level == Level.OK


@pytest.mark.parametrize("known_at_s", [3, 25])
def test_a_lever_arm_that_tf_gives_late_is_used_from_then_on(known_at_s):
    supervisor, _ = run(steady, known_at_s)
    before = supervisor.latest
    supervisor.remount(Mission(mounts={"depth": {"down": 0.5}}).mounts)
    for sample in steady(known_at_s + 0.1):
        supervisor.add(topics.KNOWN_POSITION, sample, known_at_s + 0.1)
    after = supervisor.estimate(known_at_s + 0.1)
    assert (after.depth_m, after.north_m, after.odom_north_m) == pytest.approx(
        (-0.5, before.north_m, before.odom_north_m), abs=0.15
    )


@pytest.mark.parametrize(("share", "words"), [(1, ""), (0, "inside the hull"), (3.28, "unit: ft"), (-1, "nose is up")])
def test_a_depth_that_the_pitch_contradicts_is_named_live(share, words):
    watch, depth_m = DepthWatch(MISSION), 0.0
    for time_s in (tick / 10 for tick in range(1200)):
        pitch_rad = -0.25 * (30 < time_s < 60)
        depth_m -= 0.1 * math.sin(pitch_rad)
        for sample in PropellerSample(time_s, 1000), DepthSample(time_s, share * depth_m):
            watch.add(sample)
        watch.add(AttitudeSample(time_s, 0, pitch_rad))
    doubt = watch.doubt("/pressure", 120)
    assert words in doubt and bool(doubt) == bool(words)
