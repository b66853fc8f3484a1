"""`isurus simulate` from end to end."""

from dataclasses import asdict
from pathlib import Path

from rich.console import Console

from isurus_core.findings import Finding
from isurus_core.output import Claim, result_folder
from isurus_sim.recording import record
from isurus_sim.scenario import load_scenario
from isurus_sim.schema import CHART_FILE
from isurus_smoother.results.summary import plain
from isurus_tools.outcome import Outcome


def simulate(path: Path, seed: int, out: Path, replace: bool, two_cores: bool = False) -> Outcome:
    scenario = load_scenario(path)
    files: tuple[str, ...] = "bag/bag_0.mcap", "bag/metadata.yaml", "mission.yaml", "truth.csv", "truth.yaml"
    files += (CHART_FILE,) * scenario.is_charted
    other = "a recording that is not known to be of this scenario and seed"
    claim = Claim(files, ["*"], [f"{seed} {scenario.model_dump_json()}"], lambda _: other, replace)
    inputs = [path, Path(scenario.chart) if scenario.chart else None]
    with result_folder(out, "simulate", inputs, claim) as folder, Console(stderr=True).status("flying") as status:
        flown = record(scenario, seed, folder, lambda time_s: status.update(f"{time_s / 60:.0f} min flown"), two_cores)
    assert flown.outcome
    ending = f"{flown.outcome} after {flown.truth.time_s / 60:.1f} min"
    findings = []
    if flown.outcome.is_mishap:
        message = f"the mission did not end as planned: the vehicle {ending}"
        cure = "Check the route against the seabed, the battery and the failsafes, and rehearse it again."
        findings.append(Finding("mishap", "warning", message, cure))
    if flown.never_dived:
        cure = "Check that it has a position, and is not too slow, too buoyant or too weakly finned."
        findings.append(Finding("never_dived", "warning", "the vehicle never left the surface", cure))
    summary = {
        "ending": str(flown.outcome),
        "duration": flown.truth.time_s,
        "energy_wh": flown.truth.energy_used_wh,
        "findings": list(map(asdict, findings)),
    }
    text = f"{path.stem}, seed {seed}: {ending}, using {flown.truth.energy_used_wh:.3g} Wh."
    return Outcome(text, plain(summary), out, {"truth": out.absolute() / "truth.csv"})
