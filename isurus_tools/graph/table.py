"""A graph as a table of nodes, and the graphs that fly a survey and that show one."""

import math
import os
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, get_args

from ament_index_python import get_packages_with_prefixes

from isurus_core.errors import InputError
from isurus_core.messages.bag import require_unused
from isurus_core.messages.topics import prefixed
from isurus_core.mission.schema import Method
from isurus_sim.scenario import load_scenario

Arguments = Mapping[str, str]
Parameters = Mapping[str, str | bool | int | float]


@dataclass(frozen=True)
class NodeRow:
    package: str
    executable: str
    name: str
    parameters: Parameters = field(default_factory=dict)
    remappings: Mapping[str, str] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()
    ends_graph: bool = True  # when it ends, the others are stopped
    respawn: bool = False


class Argument(NamedTuple):
    name: str
    default: str | None  # None if it must be given
    description: str


class Graph(NamedTuple):
    arguments: tuple[Argument, ...]
    build: Callable[[Arguments], list[NodeRow]]

    def checked(self, arguments: Arguments) -> list[NodeRow]:
        if not re.fullmatch(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", arguments["namespace"], re.ASCII):
            raise InputError(f"namespace is {arguments['namespace']}: it must be like auv1, or fleet/auv1")
        return self.build(arguments)

    def nodes(self, **given: object) -> list[NodeRow]:
        defaults = {name: default for name, default, _ in self.arguments if default is not None}
        return self.checked(defaults | {name: str(value) for name, value in given.items()})


NAMESPACE = Argument("namespace", "", "Of every node and topic, and the prefix of every frame.")
SEED = Argument("seed", "1", "Of the world's errors and the noise; 0 gives perfect instruments.")
OUT = Argument("out", "", "The folder for bag/, mission.yaml and truth.csv. The default is a new one in runs/.")


def flag(arguments: Arguments, name: str) -> bool:
    value = arguments[name].lower()
    if value not in ("true", "false", "1", "0"):
        raise InputError(f"{name} is {arguments[name]}: it can be true or false")
    return value in ("true", "1")


def whole_number(arguments: Arguments, name: str) -> int:
    if not arguments[name].isdecimal() or int(arguments[name]) >= 2**63:
        raise InputError(f"{name} is {arguments[name]}: it must be a whole number, 0 or more")
    return int(arguments[name])


def number(arguments: Arguments, name: str) -> float:
    try:
        value = float(arguments[name])
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise InputError(f"{name} is {arguments[name]}: it must be a number, 0 or more")
    return value


def out_folder(arguments: Arguments, title: str) -> Path:
    out = Path(arguments["out"] or f"runs/{Path(title).stem}-{time.strftime('%Y%m%d-%H%M%S')}").expanduser().absolute()
    require_unused(*(out / name for name in ("bag", "mission.yaml", "truth.csv", "truth.yaml", "echogram.nc")))
    return out


def rviz(arguments: Arguments, simulated_time: bool, ends_graph: bool = False) -> NodeRow:
    settings = str(Path(__file__).with_name("isurus.rviz"))
    options = "-d", settings, "-f", prefixed(arguments["namespace"], "map")
    return NodeRow("rviz2", "rviz2", "rviz", {"use_sim_time": simulated_time}, arguments=options, ends_graph=ends_graph)


def require_rviz(rows: list[NodeRow]) -> None:
    """`launch` would find out only after it has started the other nodes, and would leave them running."""
    if any(row.package == "rviz2" for row in rows) and "rviz2" not in get_packages_with_prefixes():
        raise InputError("rviz2 is not installed in the ROS 2 that is sourced: install it, or give rviz:=false")


def _can_show() -> bool:
    has_screen = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(has_screen) and "rviz2" in get_packages_with_prefixes()


def _survey(arguments: Arguments) -> list[NodeRow]:
    # A fault found here gives one message, and starts nothing.
    load_scenario(arguments["scenario"])
    out = str(out_folder(arguments, arguments["scenario"]))
    watched = flag(arguments, "rviz")
    speed = number(arguments, "speed") if arguments["speed"] else 10.0 if watched else 0.0
    world: Parameters = {"scenario": arguments["scenario"], "seed": whole_number(arguments, "seed")}
    step: Parameters = {"lockstep": True, "timeout": number(arguments, "timeout")}
    nodes = [
        NodeRow("isurus_sim", "dynamics", "dynamics", {**world, **step, "speed": speed, "out": out}),
        NodeRow("isurus_sim", "sensors", "sensors", {**world, **step, "out": out}),
        NodeRow("isurus_nav", "navigation", "navigation", step),
        NodeRow("isurus_nav", "autopilot", "autopilot", step),
        NodeRow("isurus_nav", "logger", "logger", {**step, "out": out}),
    ]
    if watched:
        nodes += [NodeRow("isurus_sim", "view", "view", world, ends_graph=False), rviz(arguments, True)]
    return nodes


def _smooth(arguments: Arguments) -> list[NodeRow]:
    if not Path(arguments["bag"]).expanduser().exists():
        raise InputError(f"there is no {arguments['bag']}")
    if arguments["method"] not in get_args(Method):
        raise InputError(f"method is {arguments['method']}: it can be {' or '.join(get_args(Method))}")
    parameters = {name: arguments[name] for name in ("bag", "mission", "method")}
    smoother = NodeRow("isurus_smoother", "smoother", "smoother", parameters)
    watched = flag(arguments, "rviz") if arguments["rviz"] else _can_show()
    return [smoother, rviz(arguments, False, ends_graph=True)] if watched else [smoother]


SURVEY = Graph(
    (
        Argument("scenario", "aveiro", "A scenario file, or a built-in name."),
        SEED,
        Argument("speed", "", "Times real time; 0 is as fast as it will go. The default is 0, or 10 with RViz."),
        OUT,
        Argument("rviz", "false", "Watch in RViz."),
        NAMESPACE,
        Argument("timeout", "30", "Seconds of silence from a node after which the run is given up."),
    ),
    _survey,
)
SMOOTH = Graph(
    (
        Argument("bag", None, "The recording: a bag, or a folder of tables."),
        Argument("mission", "", "The mission file, if it is not the recording's own."),
        Argument("method", "full", "The estimator: full or paper."),
        Argument("rviz", "", "Show the result in RViz. The default is to, if it is installed and there is a screen."),
        NAMESPACE,
    ),
    _smooth,
)
