"""The variants of a scenario that a campaign flies: every combination of the values given."""

import itertools
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from isurus_core.errors import InputError
from isurus_core.mission.files import parse_yaml, read_text
from isurus_sim.preflight import check
from isurus_sim.scenario import Scenario
from isurus_smoother.results.folders import without_folders

MAX_VARIANTS = 1000
Grid = dict[str, dict[str, Any]]  # for each dotted key, its values by their labels


@dataclass(frozen=True)
class Variant:
    number: int
    labels: dict[str, str]  # by key
    scenario: Scenario

    @property
    def name(self) -> str:
        """Short, for a chart."""
        return ", ".join(f"{key.rsplit('.', 1)[-1]} {label[:24]}" for key, label in self.labels.items())

    @property
    def file(self) -> str:
        return f"scenarios/{self.number}.yaml"


def read_grid(path: Path | None, options: Sequence[str]) -> Grid:
    """From a file of `KEY: [VALUE, ...]` or `KEY: {LABEL: VALUE, ...}`, and options `KEY=VALUE,VALUE`."""
    given = list(parse_yaml(read_text(path), str(path)).items()) if path else []
    for option in options:
        key, equals, values = option.partition("=")
        if not equals:
            raise InputError(f"--vary {option} should read KEY=VALUE,VALUE, as in simulation.sensors.lbl.period=2,4")
        given.append((key.strip(), parse_yaml(f"values: [{values}]", f"--vary {option}")["values"]))
    grid: Grid = {}
    for key, listed in given:
        if key in grid:
            raise InputError(f"{key} is varied twice")
        if not isinstance(listed, list | dict) or not listed:
            raise InputError(f"{key} needs a list of the values to try, or a name for each")
        grid[key] = listed if isinstance(listed, dict) else {_label(value): value for value in listed}
    return grid


def variants(scenario: Scenario, grid: Grid) -> list[Variant]:
    """All are checked before any is flown."""
    count = math.prod(map(len, grid.values()))
    if count > MAX_VARIANTS:
        raise InputError(f"the grid has {count:,} combinations, and the limit is {MAX_VARIANTS:,}")
    made = []
    for number, chosen in enumerate(itertools.product(*grid.values()), 1):
        labels = dict(zip(grid, chosen, strict=True))
        try:
            changed = scenario.changed({key: grid[key][label] for key, label in labels.items()})
            check(changed)
        except InputError as error:
            raise InputError(f"with {', '.join(f'{key}={label}' for key, label in labels.items())}: {error}") from None
        made.append(Variant(number, {key: _shown(key, label) for key, label in labels.items()}, changed))
    return made


def _shown(key: str, label: str) -> str:
    return Path(label).name if key.endswith(".file") else without_folders(label)


def _label(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)
