"""A small dive that goes through all the compiled code of the nodes, the smoothers and the plan."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from isurus_core.mission import Mission
from isurus_core.mission.schema import Method
from isurus_core.readers import read_log
from isurus_nav.navigator import make_navigator
from isurus_sim.flight import fly
from isurus_sim.recording import record
from isurus_sim.scenario import load_scenario
from isurus_smoother.estimate import estimate
from isurus_tools.plan.outlook import look_ahead

_OVER_RELIEF: dict[str, object] = {
    "duration": 1,
    "chart": None,
    "ocean": {"seabed": {"relief": {}}},
    "sensors": {"echosounder": {}},
}


def _filters() -> None:
    make_navigator(Mission())
    make_navigator(Mission(live_method="paper"))


def _dive(*methods: Method) -> None:
    # Through a bag, since the arrays of a reader may differ in type from those of the simulator.
    dives: dict[str, dict] = {"front": {}, "field": {"start": None, "simulation.sensors.dvl": {}}}
    for name, changes in dives.items():
        with tempfile.TemporaryDirectory() as folder:
            record(load_scenario(name).changed({"simulation.duration": 90, **changes}), 1, Path(folder))
            for method in methods:
                estimate(*read_log(Path(folder, "bag")), method)


def _relief() -> None:
    """With no chart, since the library that reads one may be absent."""
    fly(load_scenario("demo").changed({"simulation": _OVER_RELIEF}), 1)


def _plan() -> None:
    look_ahead(load_scenario("demo"), 2.0)


STEPS: tuple[tuple[str, Callable[[], None]], ...] = (
    ("the live filters", _filters),
    ("the simulator", _dive),
    ("the simulated seabed", _relief),
    ("the smoothers", partial(_dive, "full", "paper")),
    ("the plan", _plan),
)
