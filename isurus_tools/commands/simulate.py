"""`isurus simulate`."""

import gc
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from isurus_core.errors import InputError
from isurus_tools.options import ReplaceOption


def command(
    scenario: Annotated[
        str,
        typer.Argument(
            metavar="SCENARIO",
            help="A scenario or mission file, or one of aveiro, charted, demo, escort, field, front, hostile, "
            "rough and usbl.",
        ),
    ] = "aveiro",
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, help="The seed of all random errors. 0 gives perfect instruments.")
    ] = 1,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The folder for the bag, mission.yaml and truth.csv. Needed unless you give --show."
        ),
    ] = None,
    show: Annotated[bool, typer.Option("--show", help="Print the scenario's file, and do not fly it.")] = False,
    replace: ReplaceOption = False,
) -> None:
    """Fly a scenario without ROS, and record it."""
    from rich.console import Console

    from isurus_core.mission.files import read_text
    from isurus_core.output import Claim, result_folder
    from isurus_core.worker import core_count
    from isurus_sim.scenario import load_scenario, scenario_path

    path = scenario_path(scenario)
    if show:
        print(read_text(path), end="")
        return
    if out is None:
        raise InputError("say where to put the recording, as in --out dive")
    from isurus_sim.recording import record
    from isurus_sim.schema import CHART_FILE

    loaded = load_scenario(path)
    files: tuple[str, ...] = "bag/bag_0.mcap", "bag/metadata.yaml", "mission.yaml", "truth.csv", "truth.yaml"
    files += (CHART_FILE,) * loaded.is_charted
    other = "a recording that is not known to be of this scenario and seed"
    claim = Claim(files, ["*"], [f"{seed} {loaded.model_dump_json()}"], lambda _: other, replace)
    gc.freeze()  # else the collector walks all that was imported, again and again
    with result_folder(out, "simulate", [path], claim) as folder, Console(stderr=True).status("flying") as status:
        two_cores = core_count() > 1
        dynamics = record(loaded, seed, folder, lambda time_s: status.update(f"{time_s / 60:.0f} min flown"), two_cores)
    assert dynamics.outcome
    ending = f"{dynamics.outcome} after {dynamics.truth.time_s / 60:.1f} min"
    if dynamics.outcome.is_mishap:
        print(f"isurus: warning: the mission did not end as planned: the vehicle {ending}", file=sys.stderr)
    if dynamics.never_dived:
        causes = "it is too slow, too buoyant or too weakly finned, or had no position"
        print(f"isurus: warning: the vehicle never left the surface: {causes}", file=sys.stderr)
    print(f"{path.stem}, seed {seed}: {ending}, using {dynamics.truth.energy_used_wh:.3g} Wh.")
    smooth = ["isurus", "smooth", out / "bag", "--truth", out / "truth.csv", "--out", out / "result"]
    print(f"The recording is in {out}. For its report, type:\n{shlex.join(map(str, smooth))}")
