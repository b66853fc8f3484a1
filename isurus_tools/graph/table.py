"""A graph as a table of nodes, and the graphs that fly a survey and that show one."""

import math
import os
import re
import shlex
import tempfile
import time
import uuid
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, get_args

from ament_index_python import get_packages_with_prefixes

from isurus_core.errors import InputError
from isurus_core.messages.bag import require_unused
from isurus_core.messages.topics import VIEWED_FRAME, prefixed
from isurus_core.mission.schema import Method, Mission
from isurus_core.view import Extent, rviz_config
from isurus_tools.graph.rows import VIEWER, Argument, NodeRow, Parameters

if TYPE_CHECKING:
    from isurus_sim.schema import Scenario

Arguments = Mapping[str, str]

_NAMESPACE = re.compile(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", re.ASCII)
_FOLLOW_FROM_M = 7.0


class Graph(NamedTuple):
    arguments: tuple[Argument, ...]
    build: Callable[[Arguments], list[NodeRow]]

    def checked(self, arguments: Arguments) -> list[NodeRow]:
        if not _NAMESPACE.fullmatch(arguments["namespace"]):
            raise InputError(f"namespace is {arguments['namespace']}: it must be like auv1, or fleet/auv1")
        return self.build(arguments)

    def nodes(self, **given: object) -> list[NodeRow]:
        defaults = {name: default for name, default, _ in self.arguments if default is not None}
        return self.checked(defaults | {name: str(value) for name, value in given.items()})


NAMESPACE = Argument("namespace", "", "The namespace of every node and topic, and the prefix of every frame.")
SEED = Argument("seed", "1", "The seed of the world's errors and the noise; 0 gives perfect instruments.")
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
    usual = "-".join(
        filter(None, [Path(title).stem, *arguments["namespace"].split("/"), time.strftime("%Y%m%d-%H%M%S")])
    )
    out = Path(arguments["out"] or f"runs/{usual}").expanduser().absolute()
    require_unused(*(out / name for name in ("bag", "mission.yaml", "truth.csv", "truth.yaml", "echogram.nc")))
    return out


def next_command(out: Path, simulated: bool) -> str:
    shown = out.relative_to(Path.cwd()) if out.is_relative_to(Path.cwd()) else out
    truth = ["--truth", str(shown / "truth.csv")] if simulated else []
    command = shlex.join(["isurus", "smooth", str(shown / "bag"), *truth, "--out", str(shown / "result")])
    return f"The recording is in {out}. For its report, type:\n{command}"


def with_own_clock(rows: list[NodeRow], namespace: str) -> list[NodeRow]:
    if not namespace.strip("/"):
        raise InputError("clock is own, which needs a namespace to keep it in")
    return [replace(row, remappings={**row.remappings, "/clock": "clock"}) for row in rows]


def charted(scenario: "Scenario | None", out: Path) -> Parameters:
    """For the navigation node. The dynamics node writes the chart before it publishes the mission."""
    from isurus_sim.schema import CHART_FILE

    return {"chart": str(out / CHART_FILE)} if scenario and scenario.is_charted else {}


def watchers(arguments: Arguments, mission: Mission, out: Path, view: NodeRow, simulated_time: bool) -> list[NodeRow]:
    """RViz and what it shows: the view during the dive, and the smoother's result when a simulated one has ended."""
    from isurus_sim.drawing import extent_of
    from isurus_sim.scenario import Scenario

    namespace, settings = arguments["namespace"], str(out / "view.rviz")
    extent = extent_of(mission) if isinstance(mission, Scenario) else Extent.of(mission)
    config = rviz_config(
        prefixed(namespace, "map"), extent, prefixed(namespace, VIEWED_FRAME), _FOLLOW_FROM_M, live=True
    )
    options: Parameters = {"bag": str(out / "bag"), "method": mission.live_method, "replay_speed": 0.0}
    options = {**options, "extent": " ".join(f"{side_m:.1f}" for side_m in (*extent.low_m, *extent.high_m))}
    rows = [
        view,
        NodeRow("isurus_smoother", "smoother", "smoother", options, afterwards=True),
        replace(_rviz(settings, simulated_time), files={settings: config}),
    ]
    return [replace(row, ends_graph=False, lingers=True) for row in rows]


def _rviz(settings: str, simulated_time: bool) -> NodeRow:
    return NodeRow("rviz2", "rviz2", VIEWER, {"use_sim_time": simulated_time}, arguments=("-d", settings))


def require_rviz(rows: list[NodeRow]) -> None:
    """`launch` would find out only after it has started the other nodes, and would leave them running."""
    if any(row.package == "rviz2" for row in rows) and "rviz2" not in get_packages_with_prefixes():
        raise InputError("rviz2 is not installed in the ROS 2 that is sourced: install it, or give rviz:=false")


def _can_show() -> bool:
    has_screen = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(has_screen) and "rviz2" in get_packages_with_prefixes()


def _survey(arguments: Arguments) -> list[NodeRow]:
    from isurus_sim.scenario import load_scenario

    # A fault found here gives one message, and starts nothing.
    scenario = load_scenario(arguments["scenario"])
    folder = out_folder(arguments, arguments["scenario"])
    out, watched, clock = str(folder), flag(arguments, "rviz"), arguments["clock"]
    speed = number(arguments, "speed") if arguments["speed"] else 10.0 if watched else 0.0
    world: Parameters = {"scenario": arguments["scenario"], "seed": whole_number(arguments, "seed")}
    step: Parameters = {"lockstep": True, "timeout": number(arguments, "timeout")}
    sharers = [] if clock in ("", "own") else [name.strip().strip("/") for name in clock.split(",")]
    if sharers and not (arguments["namespace"].strip("/") in sharers and all(map(_NAMESPACE.fullmatch, sharers))):
        raise InputError(f"clock is {clock}: it can be own, or the namespaces that share it, this one included")
    pace: Parameters = {"speed": speed, "publish_clock": True, "share_clock": ",".join(sharers)}
    nodes = [
        NodeRow("isurus_sim", "dynamics", "dynamics", {**world, **step, **pace, "out": out}),
        NodeRow("isurus_sim", "sensors", "sensors", {**world, **step, "out": out}),
        NodeRow("isurus_nav", "navigation", "navigation", {**step, **charted(scenario, folder)}),
        NodeRow("isurus_nav", "autopilot", "autopilot", step),
        NodeRow("isurus_nav", "logger", "logger", {**step, "out": out}, farewell=next_command(folder, True)),
    ]
    if watched:
        nodes += watchers(arguments, scenario, folder, NodeRow("isurus_sim", "view", "view", world), True)
    return with_own_clock(nodes, arguments["namespace"]) if clock == "own" else nodes


def _smooth(arguments: Arguments) -> list[NodeRow]:
    if not Path(arguments["bag"]).expanduser().exists():
        raise InputError(f"there is no {arguments['bag']}")
    if arguments["method"] not in get_args(Method):
        raise InputError(f"method is {arguments['method']}: it can be {' or '.join(get_args(Method))}")
    parameters = {name: arguments[name] for name in ("bag", "mission", "method", "out")}
    if not (flag(arguments, "rviz") if arguments["rviz"] else _can_show()):
        return [NodeRow("isurus_smoother", "smoother", "smoother", parameters)]
    # Only the smoother will know where the track lies.
    settings = str(Path(tempfile.gettempdir(), f"isurus-{uuid.uuid4().hex[:12]}.rviz"))
    smoother = NodeRow("isurus_smoother", "smoother", "smoother", parameters | {"rviz_config": settings})
    return [smoother, replace(_rviz(settings, False), awaits=settings)]


SURVEY = Graph(
    (
        Argument("scenario", "aveiro", "A scenario file, or a built-in name."),
        SEED,
        Argument("speed", "", "Times real time; 0 is as fast as it will go. The default is 0, or 10 with RViz."),
        OUT,
        Argument("rviz", "false", "Watch in RViz."),
        NAMESPACE,
        Argument(
            "clock",
            "",
            "own, for NAMESPACE/clock; or the namespaces that share /clock, as in auv1,auv2. "
            "The default is /clock if it is free, else own.",
        ),
        Argument("timeout", "30", "Seconds of silence from a node after which the run is given up."),
    ),
    _survey,
)
SMOOTH = Graph(
    (
        Argument("bag", None, "The recording: a bag, or a folder of tables."),
        Argument("mission", "", "The mission file, if it is not the recording's own."),
        Argument("method", "full", "The estimator: full or paper."),
        Argument("out", "", "A folder for the files and the report of isurus smooth. By default none are written."),
        Argument("rviz", "", "Show the result in RViz. The default is to, if it is installed and there is a screen."),
        NAMESPACE,
    ),
    _smooth,
)
