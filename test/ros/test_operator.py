"""An operator's orders on the graph."""

import math

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from isurus.action import Go
from isurus.msg import Actuators, Waypoint
from rclpy.action import ActionClient
from ros_graph import running, scenario_file, statuses, values

from isurus_core.messages import topics
from isurus_core.ros import qos
from isurus_tools.graph.table import SURVEY


def test_goals_are_reached_refused_replaced_and_cancelled(tmp_path):
    changes = {"failsafe.geofence": {"radius": 200}, "lawnmower.length": 150}
    rows = SURVEY.nodes(
        scenario=scenario_file(tmp_path, "demo", changes), out=tmp_path / "run", speed=25, namespace="a"
    )
    with running(rows, tmp_path, "a") as graph:
        probe, feedback = graph.probe, []
        truth, client = probe.collect(topics.TRUTH, qos.NEWEST_IN), ActionClient(probe.node, Go, "autopilot/go")
        click = probe.publisher(topics.CLICKED_GOAL)
        graph.until(lambda: truth and client.server_is_ready() and click.get_subscription_count())

        def awaited(future):
            graph.until(future.done)
            return future.result()

        def send(**goal):
            return awaited(client.send_goal_async(Go.Goal(**goal), lambda message: feedback.append(message.feedback)))

        def ending(handle):
            ended = awaited(handle.get_result_async())
            return ended.status, ended.result.message

        def nearest_m(east_m, north_m):
            rows = np.loadtxt(tmp_path / "run/truth.csv", delimiter=",", skiprows=1)
            return np.hypot(rows[:, 1] - north_m, rows[:, 2] - east_m).min()

        status, message = ending(send(waypoints=[Waypoint(east=300.0)]))
        assert status == GoalStatus.STATUS_ABORTED and "outside failsafe.geofence" in message
        assert "the north of waypoint 1 is nan" in ending(send(waypoints=[Waypoint(north=math.nan)]))[1]

        there = [Waypoint(east=-10.0, north=25.0), Waypoint(east=-40.0, north=25.0, depth=6.0)]
        assert ending(send(waypoints=there)) == (GoalStatus.STATUS_SUCCEEDED, "reached")
        assert feedback[0].distance_left > feedback[-1].distance_left > 0 and feedback[-1].waypoints_left == 1

        far = send(waypoints=[Waypoint(north=190.0)])
        far.cancel_goal_async()
        assert ending(far) == (GoalStatus.STATUS_CANCELED, "cancelled")

        far, clicked = send(waypoints=[Waypoint(north=190.0)]), PoseStamped()
        clicked.header.frame_id, clicked.pose.position.x, clicked.pose.position.y = "a/map", -50.0, 0.0
        probe.pause(0.2)
        click.publish(clicked)
        assert ending(far) == (GoalStatus.STATUS_ABORTED, "replaced by a newer goal")
        graph.until(lambda: math.hypot(truth[-1].position.x + 50, truth[-1].position.y) < 4)

        home = send(home=True).get_result_async()
        probe.until(home.done)
        assert home.result().status == GoalStatus.STATUS_SUCCEEDED
        assert set(graph.wait().values()) == {0} and "came home early, on an order" in graph.output
    assert max(nearest_m(-10, 25), nearest_m(-40, 25), nearest_m(-50, 0)) < 5 and nearest_m(0, 190) > 50


CORRIDOR = {"corners": [{"north": n, "east": e} for n, e in [(-9, -40), (-9, 22), (9, 22), (9, -40)]]}


@pytest.mark.parametrize(
    ("key", "changes"),
    [
        ("max_depth", {"failsafe.max_depth": 2.05, "cruise_depth": 2, "autopilot.depth": {"p": 0.15, "i": 0.05}}),
        (
            "geofence",
            {
                "failsafe.geofence": CORRIDOR,
                "guidance.acceptance": 0,
                "plan": [{"north": 0, "east": 21}, {"north": 0, "east": 0}],
            },
        ),
        ("max_duration", {"failsafe.max_duration": 20}),
    ],
)
def test_each_failsafe_brings_the_vehicle_up_or_home_and_says_why(tmp_path, key, changes):
    scenario = scenario_file(tmp_path, "demo", {"lawnmower": None, "plan": [{"north": 0, "east": 200}]} | changes)
    with running(SURVEY.nodes(scenario=scenario, out=tmp_path / "run", speed=0), tmp_path) as graph:
        diagnostics, commands = map(graph.probe.collect, (topics.DIAGNOSTICS, topics.SIM_ACTUATORS))
        graph.probe.until(graph.ended)
        assert set(graph.wait().values()) == {0}
    failsafe = statuses(diagnostics, "autopilot")["failsafe"]
    assert (failsafe.level, values(failsafe)["key"]) == (DiagnosticStatus.ERROR, key)
    assert f"failsafe.{key}" in failsafe.message
    _, north_m, east_m, depth_m = np.loadtxt(tmp_path / "run/truth.csv", delimiter=",", skiprows=1)[-1]
    if key == "max_depth":
        assert depth_m < 0.7 and Actuators.FLOATING in {command.phase for command in commands}
    else:
        assert math.hypot(north_m, east_m + 20) < 6
