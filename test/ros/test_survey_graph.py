import math
import signal
import time
from dataclasses import replace

import numpy as np
import pytest
from isurus.msg import Step
from rcl_interfaces.srv import DescribeParameters, ListParameters
from ros_graph import bag_messages, running, scenario_file
from scipy.io import netcdf_file
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from isurus_core.errors import InputError
from isurus_core.ingest.own_topics import Decoder
from isurus_core.messages import topics
from isurus_core.ros import qos
from isurus_core.ros.lockstep import LOGGER_LEAD_TICKS, MEMBERS, RING, Member
from isurus_core.streams import USUAL_SENSORS
from isurus_sim.recording import record
from isurus_sim.scenario import load_scenario
from isurus_tools.graph.hil import HIL
from isurus_tools.graph.table import SMOOTH, SURVEY, require_rviz

NAMESPACE = "fleet/auv1"
# Depths in whole centimetres fall exactly on thresholds, where the last bit of a pressure message would decide.
SHORT_GLIDE = {"simulation.duration": 130, "simulation.step": 1, "surfacing.stay": 10}
SHORT_GLIDE["simulation.sensors.depth.resolution"] = 0


@pytest.fixture(scope="module")
def flown(tmp_path_factory):
    """One seed flown without ROS, and on a watched graph whose nodes are frozen in turn."""
    folder = tmp_path_factory.mktemp("survey")
    changes = {
        "simulation.duration": 120,
        "simulation.sensors.dvl": {},
        "mounts.compass": {"yaw_deg": 180},
        "mounts.dvl": {"yaw_deg": 45, "forward": 0.4},
    }
    scenario = scenario_file(folder, "front", changes)
    (folder / "plain").mkdir()
    record(load_scenario(scenario), 3, folder / "plain")

    rows = SURVEY.nodes(scenario=scenario, seed=3, out=folder / "graph", speed=40, namespace=NAMESPACE, rviz=True)
    gate = folder / "gate"  # the run waits for the logger, which leaves time to question the others
    rows = [replace(row, awaits=str(gate)) if row.name == "logger" else row for row in rows if row.package != "rviz2"]
    seen = {}
    with running(rows, folder, NAMESPACE) as graph:
        probe = graph.probe
        clock, static = probe.collect(topics.CLOCK), probe.collect(topics.TF_STATIC)
        world, vehicle = probe.collect(topics.VIEW_WORLD), probe.collect(topics.VIEW_VEHICLE, qos.NEWEST_IN)
        moves = probe.collect(topics.TF)
        graph.until(lambda: all(probe.node.count_publishers(f"/{NAMESPACE}/lockstep/{name}") for name in RING))
        for name in RING:
            names = probe.call(ListParameters, f"{name}/list_parameters").result.names
            seen[name] = probe.call(DescribeParameters, f"{name}/describe_parameters", names=names).descriptors
        gate.touch()
        graph.start_due()
        graph.until(lambda: clock and static and world and any(m.ns == "hull" for v in vehicle[-3:] for m in v.markers))
        seen["viewed"] = graph.until(lambda: [m for m in moves if "view" in m.transforms[0].child_frame_id])[
            0
        ].transforms[0]
        # Only briefly: Fast DDS takes a port away from a process that is frozen for a second, and may not give it back.
        for name in "logger", "sensors", "navigation", "autopilot":
            graph.running[name].send_signal(signal.SIGSTOP)
            time.sleep(0.2)
            graph.running[name].send_signal(signal.SIGCONT)
            time.sleep(0.2)
        seen |= {"statuses": graph.wait(), "output": graph.output, "clock": clock, "static": static}
        seen |= {"world": world[0].markers, "vehicle": [marker for array in vehicle for marker in array.markers]}
    return folder, bag_messages(folder / "plain/bag"), bag_messages(folder / "graph/bag"), seen


def test_the_graph_ends_cleanly_with_the_mission(flown):
    seen = flown[3]
    assert set(seen["statuses"].values()) == {0}
    assert "Traceback" not in seen["output"] and "FATAL" not in seen["output"]
    assert "incompatible QoS" not in seen["output"]


@pytest.mark.parametrize(
    "topic", [*USUAL_SENSORS, topics.TRUTH, topics.NAV_STATE, topics.VERDICT, topics.ACTUATORS], ids=lambda t: t.name
)
def test_the_graph_flies_the_same_mission_as_simulate(flown, topic):
    assert_same(topic, *flown[1:3])


def assert_same(topic, plain, graph):
    expected, got = plain[topic.resolve("")], graph[topic.resolve(NAMESPACE)]
    assert len(got) == len(expected) > 0
    assert got[0].header.frame_id == f"{NAMESPACE}/{expected[0].header.frame_id}"
    decoder = Decoder(0)
    columns = [zip(*(decoder.convert(topic, message) for message in side), strict=True) for side in (expected, got)]
    for ours, theirs in zip(*columns, strict=True):
        if isinstance(ours[0], str | None):
            assert ours == theirs
        elif topic is topics.ECHOGRAM:
            assert all(np.allclose(one, other, atol=1e-4) for one, other in zip(ours, theirs, strict=True))
        else:
            difference = np.array(ours, float) - np.array(theirs, float)
            assert np.array_equal(np.isnan(difference), np.isnan(np.array(ours, float)))
            assert not (np.abs(np.where(abs(difference) > 6, abs(difference) - math.tau, difference)) > 1e-6).any()


def test_a_boat_and_a_buoy_are_on_the_graph_as_in_simulate_and_are_drawn(tmp_path):
    changes = {
        "beacons": [{"id": "BOAT", "moving": True, "depth": 2}, {"id": "BUOY", "moving": True, "depth": 5}],
        "simulation.duration": 60,
        "simulation.craft": {
            "BOAT": {"north": 40, "east": 0, "radius": 0},
            "BUOY": {"motion": "drifts", "north": -80, "east": 60, "compass": None},
        },
        "simulation.sensors": {"usbl": {}, "lbl": {"one_way": True}},
    }
    scenario = scenario_file(tmp_path, "demo", changes)
    record(load_scenario(scenario), 3, tmp_path / "plain")
    rows = SURVEY.nodes(scenario=scenario, seed=3, out=tmp_path / "graph", speed=30, namespace=NAMESPACE, rviz=True)
    with running([row for row in rows if row.package != "rviz2"], tmp_path, NAMESPACE) as graph:
        arrays = graph.probe.collect(topics.VIEW_VEHICLE, qos.NEWEST_IN)
        graph.until(lambda: any(marker.ns == "raw fixes" for array in arrays[-9:] for marker in array.markers))
        assert set(graph.wait().values()) == {0}
    plain, flown = bag_messages(tmp_path / "plain/bag"), bag_messages(tmp_path / "graph/bag")
    for each in topics.USBL, topics.BEACON_STATE, topics.LBL, topics.NAV_STATE, topics.VERDICT, topics.TRUTH:
        assert_same(each, plain, flown)
    drawn = {marker.ns: marker for array in arrays for marker in array.markers}
    boat, raw = drawn["craft BOAT"].pose.position, drawn["raw fixes"].points[0]
    assert (boat.x, boat.y, raw.x, raw.y) == pytest.approx((0, 40, -15, 0), abs=12)
    assert {"craft BUOY", "path of BUOY", "craft names"} <= drawn.keys()

    with running(SMOOTH.nodes(bag=tmp_path / "graph/bag", rviz=False), tmp_path, "after") as graph:
        latched = graph.probe.collect(topics.BEACONS)
        smoothed = graph.until(lambda: latched)[0].markers
    names = {marker.text: marker for marker in smoothed}
    boat = next(marker for marker in smoothed if (marker.ns, marker.id) == ("craft", names["BOAT"].id)).pose.position
    assert (boat.x, boat.y) == pytest.approx((0, 40), abs=5) and "BUOY" in names
    assert math.dist((boat.x, boat.y), (names["BOAT"].pose.position.x, names["BOAT"].pose.position.y)) > 10


def test_the_graph_leaves_the_files_of_simulate(flown):
    folder, _, graph, _ = flown
    for name in "mission.yaml", "truth.csv", "truth.yaml":
        assert (folder / "graph" / name).read_text() == (folder / "plain" / name).read_text()
    assert graph[f"/{NAMESPACE}/mission"][0].data == (folder / "plain/mission.yaml").read_text()
    with (
        netcdf_file(folder / "graph/echogram.nc", mmap=False) as ours,
        netcdf_file(folder / "plain/echogram.nc", mmap=False) as theirs,
    ):
        assert np.allclose(ours.variables["sv_down"][:], theirs.variables["sv_down"][:], atol=1e-4)


def test_clock_and_frames(flown):
    _, _, graph, seen = flown
    ticks = {(m.header.stamp.sec, m.header.stamp.nanosec) for m in graph[f"/{NAMESPACE}/truth/state"]}
    assert {(m.clock.sec, m.clock.nanosec) for m in seen["clock"]} <= ticks
    links = {(link.header.frame_id, link.child_frame_id) for message in graph["/tf"] for link in message.transforms}
    assert links == {(f"{NAMESPACE}/map", f"{NAMESPACE}/odom"), (f"{NAMESPACE}/odom", f"{NAMESPACE}/base_link")}
    mounts = {link.child_frame_id.rpartition("/")[2]: link.transform for link in seen["static"][0].transforms}

    def x_axis(frame):
        q = mounts[frame].rotation
        return Rotation.from_quat([q.x, q.y, q.z, q.w]).apply([1, 0, 0])

    assert mounts["dvl_link"].translation.x == 0.4
    assert x_axis("dvl_link") == pytest.approx([0.5**0.5, -(0.5**0.5), 0])
    assert x_axis("beam_down_link") == pytest.approx([0, 0, -1])


def test_the_view_shows_the_world_and_the_vehicle_where_it_is(flown):
    _, _, graph, seen = flown
    world, vehicle = ({marker.ns: marker for marker in seen[name]} for name in ("world", "vehicle"))
    assert set(world) >= {"plan", "seabed", "temperature", "calanus", "cod", "beacons", "beacon names"}
    assert set(vehicle) >= {"hull", "rudder", "dive planes", "beam down", "beam up", "pointer"}
    assert (world["plan"].points[-1].x, world["plan"].points[-1].y) == (0, 1900)
    assert max(point.z for point in world["seabed"].points) < -40
    assert min(point.z for point in vehicle["beam down"].points) < -40
    assert vehicle["hull"].header.frame_id == seen["viewed"].child_frame_id == f"{NAMESPACE}/view/base_link"
    at = seen["viewed"].transform.translation
    assert (at.x, at.y, at.z) in {
        (m.position.x, m.position.y, m.position.z) for m in graph[f"/{NAMESPACE}/truth/state"]
    }


def test_every_parameter_is_described(flown):
    for name in "dynamics", "sensors", "navigation", "autopilot":
        ours = [d for d in flown[3][name] if d.name not in ("use_sim_time", "start_type_description_service")]
        assert len(ours) >= 3
        assert all(descriptor.description and descriptor.read_only for descriptor in ours)


def test_the_smoother_node_latches_its_result(flown, tmp_path):
    folder = flown[0]
    with running(
        SMOOTH.nodes(bag=folder / "graph/bag", rviz=False, out=tmp_path / "result"), tmp_path, "after"
    ) as graph:
        graph.until(lambda: "smoothed" in graph.output)
        results = [graph.probe.collect(topic) for topic in topics.SMOOTHER_OUTPUTS]
        picture, moves = graph.probe.collect(topics.UNCERTAINTY), graph.probe.collect(topics.TF)
        graph.until(lambda: all(results) and picture and moves)
        assert graph.stop() == {"smoother": 0}
        assert "The median 95 % radius is" in graph.output and (tmp_path / "result/report.html").is_file()
    assert moves[0].transforms[0].child_frame_id == "after/replay/base_link"
    path, realtime, track, ellipses, beacons = (messages[0] for messages in results)
    assert (track.method, path.header.frame_id) == ("full", "after/map")
    truth = np.loadtxt(folder / "graph/truth.csv", delimiter=",", skiprows=1)
    for poses in path.poses, realtime.poses:
        stamps = [pose.header.stamp.sec + pose.header.stamp.nanosec / 1e9 for pose in poses]
        enu = np.array([(pose.pose.position.x, pose.pose.position.y, pose.pose.position.z) for pose in poses])
        expected = np.column_stack([np.interp(stamps, truth[:, 0], truth[:, column]) for column in (2, 1, 3)])
        assert len(poses) > 1000
        assert (np.abs(enu - expected * [1, 1, -1]).max(axis=0) < [10, 10, 0.5]).all()
    variances = np.linalg.eigvalsh(track.poses[-1].pose.covariance.reshape(6, 6)[:2, :2])
    assert (ellipses.markers[-1].scale.y, ellipses.markers[-1].scale.x) == pytest.approx(
        2 * 2.4477 * variances**0.5, 1e-4
    )
    (times,) = [int(m.text.rpartition("x")[2][:-1]) for m in picture[0].markers if m.text.startswith("95 % ellipses")]
    largest_m = max(np.linalg.eigvalsh(row.pose.covariance.reshape(6, 6)[:2, :2])[1] for row in track.poses) ** 0.5
    rims = {m.ns: np.array([(p.x, p.y) for p in m.points]) for m in picture[0].markers if m.id == 0}
    assert pdist(rims["magnified smoothed ellipses"]).max() == pytest.approx(2 * 2.4477 * times * largest_m, 1e-3)
    assert {marker.text for marker in beacons.markers} - {""} == {b.id for b in load_scenario("front").beacons}


def test_after_a_dive_the_smoothed_track_spares_the_vehicle_and_repeats_no_name(flown, tmp_path):
    (row,) = SMOOTH.nodes(bag=flown[0] / "graph/bag", rviz=False)
    row = replace(row, parameters={**row.parameters, "extent": "0 -100 0 400 100 30"})
    with running([row], tmp_path, "after") as graph:
        picture, beacons = graph.probe.collect(topics.UNCERTAINTY), graph.probe.collect(topics.BEACONS)
        graph.until(lambda: picture and beacons)
    assert beacons[0].markers and not any(marker.text for marker in beacons[0].markers)
    wide, thin = (marker for marker in picture[0].markers if marker.ns == "path by 95 % radius")
    end = thin.points[-1]
    assert thin.scale.x < 0.1 < wide.scale.x and thin.points[0] == wide.points[-1]
    assert min(math.hypot(point.x - end.x, point.y - end.y) for point in wide.points) == pytest.approx(9.3, abs=0.3)


def test_a_silent_node_is_named_and_the_bag_is_closed(tmp_path):
    with running(SURVEY.nodes(scenario="demo", out=tmp_path / "run", speed=10, timeout=8), tmp_path) as graph:
        clock = graph.probe.collect(topics.CLOCK)
        graph.until(lambda: len(clock) > 40)
        graph.running["navigation"].send_signal(signal.SIGSTOP)
        assert graph.running["dynamics"].wait(200) == 1
        graph.running["navigation"].send_signal(signal.SIGCONT)
        assert graph.stop() == {"dynamics": 1, "sensors": 0, "navigation": 0, "autopilot": 0, "logger": 0}
        assert "without an answer from: navigation\n" in graph.output
        assert "Traceback" not in graph.output
    assert len(bag_messages(tmp_path / "run/bag")["/imu/data"]) >= 40


@pytest.mark.parametrize(
    ("ticks", "named"), [((500, 500, 500, 499 - LOGGER_LEAD_TICKS), "logger"), ((501, 500, 500, 450), "navigation")]
)
def test_a_node_that_reports_but_holds_the_run_up_is_named(ticks, named):
    dynamics = object.__new__(Member)
    dynamics.role, dynamics.ticks, dynamics._timeout_s = "dynamics", 500, 30.0
    dynamics.reports = {role: Step(ticks=count) for role, count in zip(MEMBERS[1:], ticks, strict=True)}
    dynamics._heard = dict.fromkeys(MEMBERS, time.monotonic())
    assert dynamics.silent() == named


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"scenario": "averio"}, "averio is neither"),
        ({"seed": "-1"}, "seed is -1"),
        ({"speed": "fast"}, "speed is fast"),
        ({"rviz": "maybe"}, "rviz is maybe"),
        ({"namespace": "my auv"}, "namespace is my auv"),
    ],
)
def test_a_bad_argument_is_refused_before_any_node_starts(tmp_path, given, cause):
    with pytest.raises(InputError, match=cause):
        SURVEY.nodes(**{"scenario": "demo", "out": tmp_path / "run"} | given)
    assert not (tmp_path / "run").exists()


def test_an_earlier_run_is_not_overwritten(flown):
    with pytest.raises(InputError, match="never overwritten"):
        SURVEY.nodes(scenario="demo", out=flown[0] / "graph")


@pytest.mark.parametrize(("installed", "screen"), [(True, ":0"), (True, ""), (False, ":0")])
def test_rviz_is_started_only_where_it_can_run(tmp_path, monkeypatch, installed, screen):
    index = tmp_path / "share/ament_index/resource_index/packages"
    index.mkdir(parents=True)
    (index / ("rviz2" if installed else "rclpy")).touch()
    for name, value in {"AMENT_PREFIX_PATH": str(tmp_path), "DISPLAY": screen, "WAYLAND_DISPLAY": ""}.items():
        monkeypatch.setenv(name, value)
    expected = ["smoother", "rviz"] if installed and screen else ["smoother"]
    assert [row.name for row in SMOOTH.nodes(bag=tmp_path)] == expected
    if not installed:
        with pytest.raises(InputError, match="rviz2 is not installed"):
            require_rviz(SMOOTH.nodes(bag=tmp_path, rviz=True))


@pytest.mark.parametrize(
    ("name", "changes", "compared", "drawn"),
    [
        ("rov", {"simulation.duration": 20}, [topics.HOVER_ACTUATORS, topics.THRUST], "seabed"),
        ("glider", SHORT_GLIDE, [topics.GLIDER_ACTUATORS], "seabed"),
        ("charted", {"simulation.duration": 40}, [topics.ACTUATORS, topics.ALTITUDE], "chart"),
    ],
    ids=["rov", "glider", "charted"],
)
def test_the_graph_flies_it_as_simulate_does(tmp_path, name, changes, compared, drawn):
    scenario = scenario_file(tmp_path, name, changes)
    (tmp_path / "plain").mkdir()
    record(load_scenario(scenario), 3, tmp_path / "plain")
    rows = SURVEY.nodes(scenario=scenario, seed=3, out=tmp_path / "graph", speed=0, namespace=NAMESPACE, rviz=True)
    with running([row for row in rows if row.package != "rviz2"], tmp_path, NAMESPACE) as graph:
        world = graph.probe.collect(topics.VIEW_WORLD)
        graph.until(lambda: world)
        assert set(graph.wait().values()) == {0}
    assert drawn in [marker.ns for marker in world[0].markers]
    plain, flown = (bag_messages(tmp_path / side / "bag") for side in ("plain", "graph"))
    for topic in topics.TRUTH, topics.NAV_STATE, *compared:
        assert_same(topic, plain, flown)
    assert flown[topics.TRUTH.resolve(NAMESPACE)][-1].position.z < -2
    charts = [path.read_bytes() for path in tmp_path.glob("*/chart.tif")]
    assert (len(charts), len(set(charts))) == ((2, 1) if drawn == "chart" else (0, 0))
    if charts:
        with running(SMOOTH.nodes(bag=tmp_path / "graph/bag", rviz=False), tmp_path, "after") as graph:
            latched = graph.probe.collect(topics.CHART)
            (chart,) = graph.until(lambda: latched)[0].markers
        assert np.median([point.z for point in chart.points]) == pytest.approx(-25, abs=6)


def test_the_watchdog_stops_the_thrusters_of_a_hung_autopilot(tmp_path):
    with running(HIL.nodes(scenario="rov", out=tmp_path / "run"), tmp_path) as graph:
        commands = graph.probe.collect(topics.simulated(topics.HOVER_ACTUATORS))
        graph.until(lambda: commands and commands[-1].up < -0.3)
        graph.running["autopilot"].send_signal(signal.SIGSTOP)
        stop = graph.until(lambda: [each for each in commands if each.header.frame_id == "watchdog"])[0]
        graph.running["autopilot"].send_signal(signal.SIGCONT)
    assert (stop.forward, stop.left, stop.up, stop.yaw) == (0, 0, 0, 0)
