"""A graph as a description for `ros2 launch`."""

from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from isurus_core.errors import NoResultError
from isurus_tools.graph.table import Argument, Graph, NodeRow, require_rviz

_COMMON = (
    Argument("params_file", "", "A YAML file of further node parameters. It overrides the arguments."),
    Argument("log_level", "info", "Of every node: debug, info, warn or error."),
)


def describe(graph: Graph) -> LaunchDescription:
    def start(context: Any) -> list[Node]:
        given = context.launch_configurations
        rows = graph.checked(given)
        require_rviz(rows)
        return [_node(row, given) for row in rows]

    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in (*graph.arguments, *_COMMON)
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def _node(row: NodeRow, given: dict[str, str]) -> Node:
    def on_exit(event: Any, context: Any) -> Shutdown | None:
        if context.is_shutdown or not row.ends_graph:
            return None
        if event.returncode:
            # Raising is what makes `ros2 launch` itself exit with a failure.
            raise NoResultError(f"the {row.name} node failed")
        return Shutdown(reason=f"the {row.name} node has ended")

    # Without its type, a folder called 2024 would become a number.
    values = {name: ParameterValue(value, value_type=type(value)) for name, value in row.parameters.items()}
    return Node(
        package=row.package,
        executable=row.executable,
        name=row.name,
        namespace=given["namespace"] or None,
        parameters=[values, *filter(None, [given["params_file"]])],
        remappings=list(row.remappings.items()),
        arguments=list(row.arguments),
        ros_arguments=["--log-level", given["log_level"]],
        output="screen",
        respawn=row.respawn,
        respawn_delay=1.0,
        on_exit=on_exit,
    )
