"""Scenario files, the user's and the built-in ones."""

import logging
from pathlib import Path

from isurus_core.errors import InputError
from isurus_core.mission.files import parse_model, read_text
from isurus_nav.control.limits import Limits
from isurus_sim.preflight import check
from isurus_sim.schema import Scenario, with_grids_from
from isurus_sim.users_chart import check_chart

__all__ = ["BUILTIN", "Scenario", "load_scenario", "read_scenario", "scenario_path"]

BUILTIN = {path.stem: path for path in sorted((Path(__file__).parent / "builtin").glob("*.yaml"))}


def scenario_path(name_or_path: str | Path) -> Path:
    """A file of that name comes before a built-in scenario."""
    if Path(name_or_path).is_file():
        return Path(name_or_path)
    if str(name_or_path).lower() in BUILTIN:
        return BUILTIN[str(name_or_path).lower()]
    raise InputError(f"{name_or_path} is neither a file nor a built-in scenario ({', '.join(BUILTIN)})")


def read_scenario(path: Path) -> Scenario:
    scenario = parse_model(Scenario, read_text(path), str(path))
    if scenario.chart:
        chart = path.resolve().parent / Path(scenario.chart).expanduser()
        scenario = scenario.model_copy(update={"chart": str(chart)})
    if "simulation" not in scenario.model_fields_set:
        return scenario
    return scenario.model_copy(update={"simulation": with_grids_from(scenario.simulation, path.resolve().parent)})


def load_scenario(name_or_path: str | Path) -> Scenario:
    """The scenario, once it is known that its vehicle can be built, its grids read and its plan flown."""
    path = scenario_path(name_or_path)
    scenario = read_scenario(path)
    try:
        check(scenario)
        check_chart(scenario)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    home = scenario.given_home or scenario.start or scenario.route[0]
    if doubt := Limits(scenario).doubt_of_plan((home.north, home.east)):
        logging.getLogger(__name__).warning("a real vehicle would refuse this mission, since %s", doubt)
    return scenario
