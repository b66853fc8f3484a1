"""Graphs beside each other, and what ends them."""

import subprocess
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
import yaml
from ros_graph import Running, bag_messages, own_domain, running, scenario_file

from isurus_core.errors import InputError
from isurus_core.messages import topics
from isurus_core.ros.owners import namespaces_on
from isurus_sim.scenario import BUILTIN, load_scenario
from isurus_tools.graph.hil import HIL
from isurus_tools.graph.rows import Lifecycle
from isurus_tools.graph.table import SMOOTH, SURVEY

needs_launch = pytest.mark.skipif(not find_spec("launch_ros"), reason="the ROS 2 wheels have no launch")
FLOWN = ["dynamics", "sensors", "navigation", "autopilot", "logger"]


def short(folder, duration_s):
    (folder / f"{duration_s}").mkdir()
    return scenario_file(folder / f"{duration_s}", "demo", {"simulation.duration": duration_s})


def nanoseconds(clocks):
    return [message.clock.sec * 10**9 + message.clock.nanosec for message in clocks]


def test_two_surveys_share_a_clock_which_outlasts_the_first(tmp_path):
    first, second = (
        SURVEY.nodes(
            scenario=short(tmp_path, duration_s), namespace=name, clock="a,b", out=tmp_path / name, speed=speed
        )
        for name, duration_s, speed in [("a", 8, 10), ("b", 16, 0)]
    )
    with running(first, tmp_path, "a") as graph, graph.log.open("ab") as log, Running(second, "b", log) as other:
        clock, truth = (
            graph.probe.collect(topics.CLOCK),
            graph.probe.collect(topics.TRUTH._replace(name="/b/truth/state")),
        )
        graph.until(lambda: len(clock) > 30)
        assert len(truth) < len(clock) + 20  # alone, it would be far ahead
        graph.probe.until(other.ended)
        graph.probe.pause(0.3)
        assert {*graph.wait().values(), *other.wait().values()} == {0}
    times_ns = nanoseconds(clock)
    assert times_ns == sorted(set(times_ns)) and times_ns[-1] - times_ns[0] > 15e9
    for name, ticks in ("a", 81), ("b", 161):
        assert len(bag_messages(tmp_path / name / "bag")[f"/{name}/nav/state"]) == ticks


def test_a_peer_whose_node_is_reported_late_is_not_taken_for_a_stranger(tmp_path):
    with running([], tmp_path, "a") as graph:
        node, early = graph.probe.node, iter(range(3))
        graph.probe.publisher(topics.CLOCK)
        ask = node.get_publishers_info_by_topic

        def at_first_without_nodes(topic):
            found = ask(topic)
            if next(early, None) is not None:
                found[0].node_name, found[0].node_namespace = "_NODE_NAME_UNKNOWN_", "_NODE_NAMESPACE_UNKNOWN_"
            return found

        node.get_publishers_info_by_topic, node.pause = at_first_without_nodes, graph.probe.pause
        assert namespaces_on(node, topics.CLOCK.name) == {"a"}


def test_a_survey_keeps_its_own_clock_if_the_graphs_is_taken(tmp_path):
    rows = SURVEY.nodes(scenario=short(tmp_path, 3), namespace="b", out=tmp_path / "b", speed=3)
    with running(rows, tmp_path, "b") as graph:
        graph.probe.publisher(topics.CLOCK)
        theirs, own = graph.probe.collect(topics.CLOCK), graph.probe.collect(topics.CLOCK._replace(name="clock"))
        graph.probe.until(graph.ended)
        assert own and not theirs and "/clock is taken, so this survey's is /b/clock" in graph.output


@pytest.mark.parametrize(
    ("given", "cause"),
    [({"clock": "own"}, "needs a namespace"), ({"clock": "a,b", "namespace": "c"}, "this one included")],
)
def test_a_clock_that_cannot_be_kept_is_refused(tmp_path, given, cause):
    with pytest.raises(InputError, match=cause):
        SURVEY.nodes(scenario="demo", out=tmp_path, **given)


@pytest.mark.parametrize("graph", [SURVEY, HIL])
def test_rviz_outlasts_the_dive_and_gets_its_smoothed_track(tmp_path, graph):
    life = Lifecycle(graph.nodes(scenario="demo", out=tmp_path, rviz=True))
    others = [*FLOWN[1:], *["watchdog"] * (graph is HIL)]
    assert {row.name for row in life.to_start()} == {"dynamics", *others, "view", "rviz"}
    life.exited("dynamics", 0)
    assert set(life.to_stop()) == set(others) and not life.to_start() and not life.to_say()
    for name in others:
        life.exited(name, 0)
    assert [row.name for row in life.to_start()] == ["smoother"] and not life.is_over
    assert "isurus smooth" in life.to_say()[0]
    life.exited("rviz", 0)
    assert life.to_stop() == ["smoother", "view"] and life.is_over and not life.failed


@pytest.mark.parametrize("status", [0, 1])
def test_all_ends_with_the_dive_if_that_fails_or_rviz_was_closed(tmp_path, status):
    life = Lifecycle(SURVEY.nodes(scenario="demo", out=tmp_path, rviz=True))
    life.to_start()
    if not status:
        life.exited("rviz", 0)
        assert not life.to_stop()
    life.exited("dynamics", status)
    assert "view" in life.to_stop() and life.is_over and life.failed == ("dynamics" if status else "")


def test_rviz_waits_for_the_view_that_the_smoother_writes(tmp_path):
    smoother, rviz = SMOOTH.nodes(bag=tmp_path, rviz=True)
    assert rviz.arguments == ("-d", rviz.awaits) == ("-d", smoother.parameters["rviz_config"])
    life = Lifecycle([smoother, replace(rviz, awaits=str(tmp_path / "view"))])
    assert life.to_start() == [smoother] and life.is_awaiting
    (tmp_path / "view").touch()
    assert [row.name for row in life.to_start()] == ["rviz"]


@pytest.mark.parametrize("name", BUILTIN)
def test_the_first_view_holds_the_whole_survey_and_follows_the_namespaces_vehicle(tmp_path, name):
    Lifecycle(SURVEY.nodes(scenario=name, out=tmp_path, rviz=True, namespace="fleet/a")).to_start()
    manager = yaml.safe_load((tmp_path / "view.rviz").read_text())["Visualization Manager"]
    assert manager["Global Options"]["Fixed Frame"] == "fleet/a/map"
    assert manager["Views"]["Saved"][1]["Target Frame"] == "fleet/a/view/base_link"
    view, mission = manager["Views"]["Current"], load_scenario(name).mission
    yaw, pitch = view["Yaw"], view["Pitch"]
    back = np.array([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)])
    right = np.array([-np.sin(yaw), np.cos(yaw), 0])
    places = [*map(mission.beacon_ned_m, mission.fixed_beacons), *((at.north, at.east, 0) for at in mission.route)]
    seen = np.array(places)[:, [1, 0, 2]] * [1, 1, -1] - list(view["Focal Point"].values()) - view["Distance"] * back
    on_screen = np.abs(seen @ np.array([right / 1.15, np.cross(back, right)]).T) / -(seen @ back)[:, None]
    assert 0.5 < on_screen.max() / np.tan(np.pi / 8) < 1


TOGETHER = """
from ament_index_python import get_package_share_directory
from launch import LaunchDescription
from launch.actions import ExecuteProcess, GroupAction, IncludeLaunchDescription
from launch_ros.actions import PushRosNamespace

def survey(**given):
    path = get_package_share_directory("isurus_sim") + "/launch/survey.launch.py"
    return IncludeLaunchDescription(path, launch_arguments=given.items())

def generate_launch_description():
    lab = "until [ -f b/truth.yaml ]; do sleep 0.2; done; sleep 3; touch lab_lived"
    return LaunchDescription([
        GroupAction([survey(scenario="{}", namespace="a", out="a", **{})]),
        GroupAction([PushRosNamespace("b"), survey(scenario="{}", out="b", speed="5")]),
        ExecuteProcess(cmd=["sh", "-c", lab]),
    ])
"""


def launch(folder, *arguments):
    with own_domain():
        line = ["ros2", "launch", "--noninteractive", *map(str, arguments)]
        return subprocess.run(
            line, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=400
        )


@needs_launch
@pytest.mark.parametrize("first_fails", [False, True])
def test_under_launch_the_first_survey_to_end_stops_nothing_else(tmp_path, first_fails):
    (tmp_path / "bad.yaml").write_text("/**/dynamics: {ros__parameters: {speed: -1}}")
    further = {"params_file": "bad.yaml"} if first_fails else {}
    (tmp_path / "two.launch.py").write_text(TOGETHER.format(short(tmp_path, 3), further, short(tmp_path, 40)))
    done = launch(tmp_path, "two.launch.py")
    assert done.returncode == first_fails, done.stdout
    assert ("the dynamics node of a failed" in done.stdout) == first_fails
    assert len(bag_messages(tmp_path / "b/bag")["/b/nav/state"]) == 401 and (tmp_path / "lab_lived").exists()


@needs_launch
def test_under_launch_each_file_lists_its_arguments_and_refuses_a_wrong_one(tmp_path):
    for package, name, wrong, cause in [
        ("isurus_sim", "survey", "seed:=x", "seed is x"),
        ("isurus_nav", "hil", "mission:=none.yaml", "none.yaml"),
        ("isurus_smoother", "smooth", "bag:=nowhere", "there is no nowhere"),
    ]:
        assert "'params_file':" in launch(tmp_path, "--show-args", package, f"{name}.launch.py").stdout
        done = launch(tmp_path, package, f"{name}.launch.py", wrong)
        assert done.returncode == 1 and cause in done.stdout and "process started" not in done.stdout


def test_a_simulation_commands_no_real_propeller_and_shares_no_clock_unasked(tmp_path):
    """Nothing of ours runs on the vehicle here: the test's node is only its actuator driver."""
    rows = {
        name: HIL.nodes(scenario=short(tmp_path, duration_s), out=tmp_path / name, speed=4, namespace=name)
        for name, duration_s in [("a", 20), ("b", 21)]
    }
    with running(rows["a"], tmp_path, "a") as graph, graph.log.open("ab") as log, Running(rows["b"], "b", log) as other:
        real, simulated = (
            [graph.probe.collect(topic._replace(name=f"/{name}/{topic.name}")) for name in rows]
            for topic in (topics.ACTUATORS, topics.SIM_ACTUATORS)
        )
        graph.probe.until(lambda: graph.ended() and other.ended())
        assert {graph.wait()["dynamics"], other.wait()["dynamics"]} == {0, 2}
        assert "another node has /clock" in graph.output
    assert not any(real) and max(command.rpm for commands in simulated for command in commands) > 500


def test_a_simulation_does_not_publish_beside_a_real_sensor(tmp_path):
    with running(SURVEY.nodes(scenario="demo", out=tmp_path / "run"), tmp_path) as graph:
        graph.probe.publisher(topics.PRESSURE)
        assert graph.wait()["sensors"] == 2 and "a real sensor publishes /pressure" in graph.output


def test_with_hardware_in_the_loop_the_commands_reach_the_real_topic(tmp_path):
    with running(HIL.nodes(scenario=short(tmp_path, 3), out=tmp_path / "run", hardware=True), tmp_path) as graph:
        commands = graph.probe.collect(topics.ACTUATORS)
        graph.probe.until(graph.ended)
    assert max(command.rpm for command in commands) > 500
