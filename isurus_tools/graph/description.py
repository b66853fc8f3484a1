"""A graph as a description for `ros2 launch`. It may be included in another, and stops no node but its own."""

from functools import partial
from typing import Any

from launch.actions import DeclareLaunchArgument, EmitEvent, GroupAction, LogInfo, OpaqueFunction, TimerAction
from launch.event import Event
from launch.event_handler import EventHandler
from launch.event_handlers import OnShutdown
from launch.events import matches_action
from launch.events.process import ShutdownProcess
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from isurus_core.errors import NoResultError
from isurus_tools.graph.ask import arguments_of, rows_of
from isurus_tools.graph.rows import RESPAWN_DELAY_S, Argument, Lifecycle, NodeRow

_COMMON = (
    Argument("params_file", "", "A YAML file of further node parameters. It overrides the arguments."),
    Argument("log_level", "info", "Of every node: debug, info, warn or error."),
)
_CLOCK_TAKEN = "isurus_clock_taken"


def describe(graph: str) -> LaunchDescription:
    arguments = [*arguments_of(graph), *_COMMON]

    def start(context: Any) -> list[Any]:
        given = {name: context.launch_configurations[name] for name, _, _ in arguments}
        if not given["namespace"].startswith("/"):  # under the includer's PushRosNamespace
            given["namespace"] = f"{context.launch_configurations.get('ros_namespace', '')}/{given['namespace']}"
        given["namespace"] = given["namespace"].strip("/")
        if given.get("clock") == "" and given["namespace"] and context.get_locals_as_dict().get(_CLOCK_TAKEN):
            given["clock"] = "own"
        rows = rows_of(graph, given)
        if any(row.name == "dynamics" and row.parameters["publish_clock"] and not row.remappings for row in rows):
            context.extend_globals({_CLOCK_TAKEN: True})
        return _Run(rows, given).go_on(context)

    declared = [DeclareLaunchArgument(name, default_value=value, description=text) for name, value, text in arguments]
    # In a group, so that our defaults do not become the arguments of whatever is included next.
    return LaunchDescription([GroupAction([*declared, OpaqueFunction(function=start)])])


class _Failure(Event):
    name = "isurus.Failure"


class _Run:
    def __init__(self, rows: list[NodeRow], given: dict[str, str]) -> None:
        self._given, self._life = given, Lifecycle(rows)
        self._nodes: dict[str, Node] = {}

    def go_on(self, context: Any) -> list[Any]:
        life = self._life
        actions: list[Any] = [LogInfo(msg=words) for words in life.to_say()]
        if context.is_shutdown:
            return actions
        actions += [
            EmitEvent(event=ShutdownProcess(process_matcher=matches_action(self._nodes[name])))
            for name in life.to_stop()
        ]
        for row in life.to_start():
            self._nodes[row.name] = self._node(row)
            actions.append(self._nodes[row.name])
        if life.is_awaiting:
            actions.append(TimerAction(period=0.3, actions=[OpaqueFunction(function=self.go_on)]))
        return actions

    def _on_exit(self, name: str, event: Any, context: Any) -> list[Any]:
        had_failed = self._life.failed
        self._life.exited(name, event.returncode)
        if self._life.failed and not had_failed and not context.is_shutdown:
            # Only an exception makes `ros2 launch` fail, and it ends every node. So it waits until they have ended.
            context.register_event_handler(OnShutdown(on_shutdown=[EmitEvent(event=_Failure())]))
            fail = OpaqueFunction(function=self._fail)
            context.register_event_handler(EventHandler(matcher=lambda e: isinstance(e, _Failure), entities=[fail]))
        return self.go_on(context)

    def _fail(self, _: Any) -> None:
        namespace = self._given["namespace"]
        raise NoResultError(f"the {self._life.failed} node{f' of {namespace}' if namespace else ''} failed")

    def _node(self, row: NodeRow) -> Node:
        given = self._given
        # Without its type, a folder called 2024 would become a number.
        values = {name: ParameterValue(value, value_type=type(value)) for name, value in row.parameters.items()}
        return Node(
            package=row.package,
            executable=row.executable,
            name=row.name,
            namespace="/" + given["namespace"],
            parameters=[values, *filter(None, [given["params_file"]])],
            remappings=list(row.remappings.items()),
            arguments=list(row.arguments),
            ros_arguments=["--log-level", given["log_level"]],
            output="screen",
            respawn=row.respawn,
            respawn_delay=RESPAWN_DELAY_S,
            on_exit=partial(self._on_exit, row.name),
        )
