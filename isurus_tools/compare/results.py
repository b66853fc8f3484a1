"""`isurus compare` from end to end."""

import json
from pathlib import Path
from typing import Any

from isurus_core.findings import printable
from isurus_core.output import Claim, result_folder
from isurus_smoother.results.csv_file import write_csv
from isurus_smoother.results.summary import plain
from isurus_tools.compare.difference import Difference
from isurus_tools.compare.report import headline, sentences, write_report
from isurus_tools.compare.sides import Side
from isurus_tools.outcome import Outcome


def compare(first: Side, second: Side, out: Path | None, replace: bool = False) -> Outcome:
    difference = Difference.of(first, second)
    summary = plain(_summary(difference))
    columns = {"time": difference.time_s + difference.start_s}
    columns |= zip(("north", "east", "depth"), difference.ned_m.T, strict=True)
    columns["distance"] = difference.distance_m.round(4)
    if out:
        files = "summary.json", "difference.csv", "report.html"
        given = [side.path.parent if side.summary else side.path for side in (first, second)]
        claim = Claim(files, identity=["\n".join(str(path.resolve()) for path in given)], replace=replace)
        with result_folder(out, "compare", given, claim) as folder:
            (folder / "summary.json").write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
            write_csv(folder / "difference.csv", columns)
            write_report(folder / "report.html", difference)
    text = "\n".join([f"{headline(difference)}.", *map(printable, sentences(difference))])
    return Outcome(text, summary, out, {"difference": columns})


def _summary(difference: Difference) -> dict[str, Any]:
    return {
        "format": 1,
        "names": [side.name for side in difference.sides],
        "difference": difference.figures,
        "calibration": {
            change.key: {"a": change.first["value"], "b": change.second["value"], "sigmas": change.sigmas}
            for change in difference.changes
        },
        "beacons": {name: {"north": north, "east": east} for name, (north, east) in difference.beacon_shifts_m.items()},
        "findings": {"only_a": list(difference.own_findings(0)), "only_b": list(difference.own_findings(1))},
    }
