"""Whether a campaign would write again all that the earlier one in its folder holds."""

import csv
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from isurus_core.errors import InputError
from isurus_smoother.results.csv_file import text_cell
from isurus_smoother.results.folders import with_names_only

if TYPE_CHECKING:
    from isurus_sim.scenario import Scenario


def other_flights(out: Path, scenarios: list["Scenario"], runs: int, method: str) -> str:
    """What `out` holds, unless each of its runs is among these."""
    from isurus_sim.scenario import read_scenario  # smoothing needs no simulator

    wanted = [with_names_only(scenario.model_dump(mode="json")) for scenario in scenarios]
    try:
        rows = _rows(out)
        earlier = [read_scenario(out / f"scenarios/{number}.yaml") for number in {row["variant"] for row in rows}]
        seeds = max(int(row["seed"]) for row in rows)
        methods = {row["method"] for row in rows}
    except (InputError, OSError, ValueError, LookupError, TypeError, csv.Error):
        return "a campaign whose runs.csv and scenarios do not show it to be this one"
    if methods != {method}:
        return "a campaign of the other method"
    if any(with_names_only(scenario.model_dump(mode="json")) not in wanted for scenario in earlier):
        return "a campaign of other scenarios or variants"
    return f"a campaign of {seeds:,} seeds, which is more than this one has" if seeds > runs else ""


def other_logs(out: Path, names: Collection[str]) -> str:
    """What `out` holds, unless it is an index that lists no dive but these."""
    try:
        listed = [row["name"] for row in _rows(out) if not row["error"]]
    except (OSError, ValueError, LookupError, csv.Error):
        return "a result that is not an index of these logs"
    cells = {next(csv.reader([text_cell(name)]))[0] for name in names}
    others = [name for name in listed if name not in cells]
    return f"an index of dives that are not among these logs, such as {others[0]}" if others else ""


def _rows(out: Path) -> list[dict[str, str]]:
    with (out / "runs.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
