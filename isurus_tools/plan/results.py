"""`isurus plan` from end to end."""

import json
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from isurus_core.output import Claim, result_folder
from isurus_sim.scenario import load_scenario, read_scenario
from isurus_smoother.results.csv_file import write_csv
from isurus_smoother.results.earlier import other_files
from isurus_smoother.results.provenance import provenance
from isurus_smoother.results.summary import plain
from isurus_smoother.results.verdict import default_accuracy_m
from isurus_tools.outcome import Outcome
from isurus_tools.plan.flown import Expected
from isurus_tools.plan.layout import Zone, crossings
from isurus_tools.plan.outlook import Case, Outlook, look_ahead
from isurus_tools.plan.report import write_report


def plan(path: Path, accuracy_m: float | None, out: Path | None, replace: bool = False) -> Outcome:
    scenario = read_scenario(path)
    # A plain mission is not held to the simulator's default vehicle, battery and seabed.
    if "simulation" in scenario.model_fields_set:
        scenario = load_scenario(path)
    accuracy_m = accuracy_m or default_accuracy_m(scenario)
    if out is None:
        return outcome_of(look_ahead(scenario, accuracy_m), None)
    # A plan is made by editing one file and looking again, so that file is the same input whatever it says.
    files = "summary.json", "route.csv", "report.html"
    other_input = partial(other_files, paths=[path], what="the plan of another mission")
    claim = Claim(files, identity=[str(path.resolve())], other_input=other_input, replace=replace)
    with result_folder(out, "plan", [path], claim) as folder:
        outlook = look_ahead(scenario, accuracy_m)
        made = outcome_of(outlook, out)
        made.summary["provenance"] = plain(provenance([path], scenario, accuracy=accuracy_m))
        (folder / "summary.json").write_text(json.dumps(made.summary, indent=2) + "\n", encoding="utf-8")
        write_csv(folder / "route.csv", _columns(outlook))
        write_report(folder / "report.html", path.stem, outlook)
    return made


def outcome_of(outlook: Outlook, out: Path | None) -> Outcome:
    text = "\n".join([f"{outlook.headline}.", *outlook.sentences])
    return Outcome(text, plain(_summary(outlook)), out, {"route": _columns(outlook)})


def _summary(outlook: Outlook) -> dict[str, Any]:
    def figures(track: Expected) -> dict[str, Any]:
        radius = {"median": track.median_95_m, "worst": track.worst_95_m}
        return {"rms": track.rms_m, "uncertainty_95": radius, "within": track.within(outlook.accuracy_m)}

    def of(case: Case) -> dict[str, Any]:
        tracks = {"smoothed": figures(case.smoothed), "realtime": figures(case.live)}
        zones = {zone.name.lower(): case.share(zone) for zone in Zone}
        return tracks | {"zones": zones, "mirror_crossings": len(crossings(case.along))}

    sounded = outlook.flown.sounded
    return {
        "format": 1,
        "verdict": {"level": outlook.level, "headline": outlook.headline, "accuracy": outlook.accuracy_m},
        "duration": outlook.route.time_s[-1],
        **of(outlook.whole),
        "without": {name: of(case) for name, case in outlook.losses.items()},
        "unasked_surfacings": outlook.foreseen.unasked_s,
        "chart": sounded and {"on_chart": sounded.on_chart, "placing": sounded.placing, "locks_after": sounded.locks_s},
        "matters_most": outlook.dearest,
        "findings": [asdict(finding) for finding in outlook.findings],
    }


def _columns(outlook: Outlook) -> dict[str, Any]:
    route, whole = outlook.route, outlook.whole
    return {
        "time": route.time_s,
        **dict(zip(("north", "east", "depth"), route.ned_m.T, strict=True)),
        **{"realtime_rms": whole.live.error_m.round(3), "realtime_95": whole.live.radius_95_m.round(3)},
        **{"smoothed_rms": whole.smoothed.error_m.round(3), "smoothed_95": whole.smoothed.radius_95_m.round(3)},
        "beacons": whole.along.heard,
        "zone": np.array([zone.name.lower() for zone in Zone])[whole.along.zone],
        **{f"smoothed_95_without_{name}": case.smoothed.radius_95_m.round(3) for name, case in outlook.losses.items()},
    }
