"""`isurus compare` from end to end."""

import json
from pathlib import Path

from isurus_core.output import Claim, result_folder
from isurus_smoother.results.csv_file import write_csv
from isurus_smoother.results.summary import plain
from isurus_tools.compare.difference import Difference
from isurus_tools.compare.report import write_report
from isurus_tools.compare.sides import read_side


def compare(first: Path, second: Path, out: Path, replace: bool = False) -> Difference:
    files = "summary.json", "difference.csv", "report.html"
    claim = Claim(files, identity=[f"{first.resolve()}\n{second.resolve()}"], replace=replace)
    with result_folder(out, "compare", [first, second], claim) as folder:
        difference = Difference.of(read_side(first), read_side(second))
        summary = {
            "format": 1,
            "names": [side.name for side in difference.sides],
            "difference": difference.figures,
            "calibration": {
                change.key: {"a": change.first["value"], "b": change.second["value"], "sigmas": change.sigmas}
                for change in difference.changes
            },
            "beacons": {
                name: {"north": north, "east": east} for name, (north, east) in difference.beacon_shifts_m.items()
            },
            "findings": {"only_a": list(difference.own_findings(0)), "only_b": list(difference.own_findings(1))},
        }
        (folder / "summary.json").write_text(json.dumps(plain(summary), indent=2) + "\n", encoding="utf-8")
        columns = {"time": difference.time_s + difference.start_s}
        columns |= zip(("north", "east", "depth"), difference.ned_m.T, strict=True)
        write_csv(folder / "difference.csv", columns | {"distance": difference.distance_m.round(4)})
        write_report(folder / "report.html", difference)
    return difference
