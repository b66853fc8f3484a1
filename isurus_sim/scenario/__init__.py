"""Scenario files, the user's and the built-in ones."""

from pathlib import Path

from isurus_core.errors import InputError
from isurus_core.mission.files import parse_model, read_text
from isurus_sim.scenario.schema import Scenario

__all__ = ["BUILTIN", "Scenario", "load_scenario", "scenario_path"]

BUILTIN = {path.stem: path for path in sorted((Path(__file__).parent / "builtin").glob("*.yaml"))}


def scenario_path(name_or_path: str | Path) -> Path:
    """A file of that name comes before a built-in scenario."""
    if Path(name_or_path).is_file():
        return Path(name_or_path)
    if str(name_or_path).lower() in BUILTIN:
        return BUILTIN[str(name_or_path).lower()]
    raise InputError(f"{name_or_path} is neither a file nor a built-in scenario ({', '.join(BUILTIN)})")


def load_scenario(name_or_path: str | Path) -> Scenario:
    """The scenario, once it is known that its vehicle can be built, its grids read and its plan flown."""
    from isurus_sim.preflight import check  # it builds on this package

    path = scenario_path(name_or_path)
    scenario = _anchor_grids(parse_model(Scenario, read_text(path), str(path)), path.resolve().parent)
    try:
        check(scenario)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return scenario


def _anchor_grids(scenario: Scenario, folder: Path) -> Scenario:
    """Grid files are named from the scenario's own folder."""
    ocean = scenario.simulation.ocean
    grids = {"seabed": ocean.seabed.grid} | {f"fields.{name}": keys.grid for name, keys in ocean.fields.items()}
    files = {
        f"simulation.ocean.{key}.grid.file": str(folder / Path(grid.file).expanduser())
        for key, grid in grids.items()
        if grid
    }
    return scenario.changed(files) if files else scenario
