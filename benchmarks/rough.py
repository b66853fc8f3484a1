"""Whether the smoother is honest when things go wrong, and whether it names the cause."""

import argparse
import re
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.kept import flown
from isurus_core.findings import Finding
from isurus_sim.faults import with_faults
from isurus_sim.scenario import Scenario, load_scenario
from isurus_sim.schema.faults import Fault
from isurus_smoother.estimate import estimate
from isurus_tools.campaign.flights import as_read, score
from isurus_tools.campaign.flights_report import TERM, column, misleads, term_columns
from isurus_tools.campaign.journal import Row

ACCURACY_M, MATTERS_M = 5.0, 1.0
LAYERED_C = 1.5  # about the 5 m/s from which a profile is reported
# The codes of the findings that name each kind of fault.
CODES = {
    "noisy_dvl": ("noisy_velocity",),
    "noisy_compass": (),
    "noisy_propeller": ("noisy_velocity",),
    "dvl_turned": ("dvl_turned",),
    "thermocline": ("sound_speed_profile",),
    "clock_offset": ("range_clock",),
    "stamped_at_reply": ("range_clock",),
    "turnaround": ("range_offset",),
    "beacon_depth": ("beacon_depth",),
    "beacon_misplaced": ("beacon_misplaced",),
    "beacons_exchanged": ("beacons_exchanged",),
    "depth_offset": ("depth_offset",),
    "tide": ("tide",),
    "beacon_dragged": ("beacon_moved",),
    "beacon_drifts": ("beacon_drifts",),
    "beacon_swings": ("beacon_swings",),
    "surface_path": ("reflected_path",),
    "seabed_path": ("reflected_path",),
    "false_ranges": ("false_ranges",),
    "deck": ("carried", "out_of_water"),
    "tow": ("carried",),
    "astern": ("astern",),
    "baseline": ("ambiguous_track",),
    "gnss_bias": ("gnss_bias",),
    "lever_arm": (),
}


def names(finding: Finding, fault: Fault) -> bool:
    """The finding for a fault of one beacon must name that beacon."""
    struck = fault.beacons or ()
    named = len(struck) != 1 or re.search(rf"\b{re.escape(struck[0])}\b", finding.message)
    return finding.code in CODES.get(fault.kind, ()) and bool(named)


def standing_codes(scenario: Scenario) -> set[str]:
    """The findings that are true of the scenario's own water and sensors, whatever its faults."""
    simulation, temperature = scenario.simulation, scenario.simulation.ocean.fields.get("temperature")
    holds = {
        "sound_speed_profile": temperature
        and temperature.thermocline
        and abs(temperature.thermocline.change) > LAYERED_C,
        "sound_speed_changes": temperature and temperature.front,
        "reflected_path": simulation.sensors.usbl and simulation.sensors.usbl.multipath,
    }
    return {code for code, true in holds.items() if true}


def false_findings(findings: Sequence[Finding], faults: Sequence[Fault]) -> list[str]:
    """The codes that allege a fault which is not there. Without any fault, every warning is false."""
    alleged = {code for codes in CODES.values() for code in codes}
    true = {code for fault in faults for code in CODES.get(fault.kind, ())}
    false = [each.code for each in findings if each.code in alleged or (not faults and each.severity != "info")]
    return [code for code in dict.fromkeys(false) if code not in true]


def run(scenario: Scenario, stem: Path | None, seed: int) -> Row:
    faults = with_faults(scenario, seed).simulation.faults
    row: Row = {"seed": seed, "mattering": [], "unnamed": [], "false": [], "described": "; ".join(map(str, faults))}
    row["kinds"] = [fault.kind for fault in faults]
    try:
        flight, effects_m = flown(scenario, seed, stem and stem.with_name(f"{stem.name}-{seed}.npz"))
        row["described"] = "; ".join(f"{fault} ({m:.1f} m)" for fault, m in zip(faults, effects_m, strict=True))
        mattering = [fault for fault, effect_m in zip(faults, effects_m, strict=True) if effect_m > MATTERS_M]
        row["mattering"] = row["unnamed"] = [fault.kind for fault in mattering]
        flight = as_read(flight)
        solution = estimate(flight.log, flight.mission)
        row |= score(flight, solution, ACCURACY_M)
    except Exception as error:  # a crash is one of the things counted
        return row | {"error": f"{type(error).__name__}: {error}"}
    findings = [*flight.log.findings, *solution.findings]
    row["unnamed"] = [fault.kind for fault in mattering if not any(names(finding, fault) for finding in findings)]
    spells = scenario.simulation.sensors.lbl.spells if scenario.simulation.sensors.lbl else ()
    lies = [Fault(kind="false_ranges") for spell in spells if spell.offset]
    false, standing = false_findings(findings, [*faults, *lies]), standing_codes(scenario)
    return row | {"false": [code for code in false if code not in standing]}


def is_usable(row: Row) -> bool:
    return row.get("verdict", "").startswith("Usable at")


def troubles(row: Row) -> list[str]:
    if "error" in row:
        return [f"NO RESULT: {row['error']}"]
    found = ["CONFIDENTLY WRONG"] * misleads(row) + [row["verdict"]] * (not is_usable(row))
    found += [f"{key}: {' '.join(row[key])}" for key in ("unnamed", "false") if row[key]]
    return found + ["live mostly outside"] * (row["live_coverage"] < 0.5) + [row["outcome"]] * row["mishap"]


def print_run(row: Row) -> None:
    print(f"seed {row['seed']}: {row['described'] or 'no fault'}\n    {'; '.join(troubles(row)) or 'good'}")
    if "error" not in row:
        smoothed = f"{row['rms']:.2f} m, {row['coverage']:.0%} inside, 95 % radius {row['uncertainty_95']:.1f} m"
        print(
            f"    {smoothed}; live {row['live_rms']:.2f} m, {row['live_coverage']:.0%}; {row['findings']}", flush=True
        )


def print_kinds(rows: Sequence[Row]) -> None:
    groups = defaultdict(list)
    for row in rows:
        for kind in row["kinds"] or ["none"]:
            groups[kind].append(row)
    print(f"\n{'fault':18} runs  median RMS  inside  live  usable  wrong  over 1 m  named")
    for kind in (kind for kind in ("none", *CODES) if kind in groups):
        group = groups[kind]
        rms_m, inside, live = (column(group, name) for name in ("rms", "coverage", "live_coverage"))
        figures = f"{np.median(rms_m):9.2f} m {inside.mean():7.0%} {live.mean():5.0%}" if len(rms_m) else " " * 25
        mattering, unnamed = (sum(kind in row[key] for row in group) for key in ("mattering", "unnamed"))
        counts = f"{sum(map(is_usable, group)):7} {sum(map(misleads, group)):6} {mattering:9} {mattering - unnamed:6}"
        print(f"{kind:18} {len(group):4} {figures} {counts}")


def print_figures(rows: Sequence[Row]) -> None:
    def share(words: str, outcomes: Sequence[object], target: str) -> None:
        count = sum(map(bool, outcomes))
        if outcomes:
            print(f"{words}: {count} of {len(outcomes)}, {count / len(outcomes):.1%}{target and f' (target {target})'}")

    print()
    share("runs with a result", ["error" not in row for row in rows], "all")
    share("called usable, wholly or in part, with the truth mostly outside", list(map(misleads, rows)), "2 % at most")
    share(f"wholly usable at {ACCURACY_M:g} m", list(map(is_usable, rows)), "85 %")
    share("usable wholly or in part", [row.get("level", "bad") != "bad" for row in rows], "")
    named = [not row["unnamed"] for row in rows if row["mattering"]]
    share(f"runs in which every fault worth over {MATTERS_M:g} m is named", named, "80 %")
    share("runs without a fault that draw a false finding", [r["false"] for r in rows if not r["kinds"]], "under 5 %")
    share("runs with a fault that are told of one they lack", [r["false"] for r in rows if r["kinds"]], "")
    if scored := [row for row in rows if "error" not in row]:
        for words, name in (("smoothed", ""), ("live", "live_")):
            known = [row for row in scored if np.isfinite(row[f"{name}coverage"])]
            pooled = np.average(column(known, f"{name}coverage"), weights=column(known, "duration"))
            median_m, worst_m = np.quantile(column(known, f"{name}rms"), [0.5, 1])
            print(f"{words}: coverage {pooled:.1%} (target 90 to 99 %); RMS {median_m:.2f} m, at worst {worst_m:.2f} m")
        print(f"smoothed 95 % radius, median: {np.median(column(scored, 'uncertainty_95')):.2f} m")
        terms = (f"{name.removeprefix(TERM)} {column(scored, name).mean():.0%}" for name in term_columns(scored))
        print(f"coverage of the calibration: {', '.join(terms)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenario", default="rough", help="a file, or a built-in name")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--kind", action="append", choices=CODES, help="of those seeds, only the ones with this fault")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="store the flights here, and reuse those stored")
    parser.add_argument("--all", action="store_true", help="list the good runs too")
    options = parser.parse_args()
    scenario, seeds = load_scenario(options.scenario), list(range(options.first, options.first + options.runs))
    if options.kind:
        seeds = [s for s in seeds if any(f.kind in options.kind for f in with_faults(scenario, s).simulation.faults)]
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    job, rows = partial(run, scenario, options.keep and options.keep / Path(options.scenario).stem), []
    print("After each fault is how far it would move a fit that looks for none.")
    with ProcessPoolExecutor(options.workers) as pool:
        for row in pool.map(job, seeds):
            rows.append(row)
            if options.all or troubles(row):
                print_run(row)
    print_kinds(rows)
    print_figures(rows)


if __name__ == "__main__":
    main()
