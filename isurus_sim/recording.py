"""What a simulated run leaves in its folder."""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import yaml

from isurus_sim.dynamics import Dynamics
from isurus_sim.schema import Scenario
from isurus_sim.second_core import write_alongside
from isurus_sim.survey import Survey, Tick
from isurus_sim.users_chart import write_chart
from isurus_sim.vehicle import Vehicle

_BATCH_TICKS = 100


def true_values(dynamics: Dynamics, seed: int) -> str:
    """The text of `truth.yaml`: what the seed drew, to judge a calibration by."""
    world, error = dynamics.world, dynamics.world.heading_error
    values = {
        "seed": seed,
        "outcome": str(dynamics.outcome),
        "sound_speed": world.sound_speed_mps,
        **({"speed_per_rpm": world.vehicle.speed_per_rpm} if isinstance(world.vehicle, Vehicle) else {}),
        "heading_bias_deg": float(np.degrees(error.bias_rad)),
        "compass_deviation_deg": np.degrees(error.deviation_rad).tolist(),
        "gyro_drift_deg_per_hour": float(np.degrees(error.drift_radps) * 3600),
        "start": list(world.start_ned_m),
        "beacons": {name: list(ned_m) for name, ned_m in world.beacons_ned_m.items()},
        "dvl_scale": world.dvl_scale,
        "faults": [fault.model_dump(mode="json", exclude_none=True) for fault in world.faults],
    }
    if biases_rad := world.craft_compass_bias_rad:
        values["craft_compass_bias_deg"] = {name: math.degrees(bias_rad) for name, bias_rad in biases_rad.items()}
    if world.usbl_askew_rad:
        values["usbl_askew_deg"] = {
            name: dict(zip(("yaw", "pitch", "roll"), np.degrees(angles_rad).tolist(), strict=True))
            for name, angles_rad in world.usbl_askew_rad.items()
        }
    if world.clock_offset_s or world.clock_drift:
        values |= {"clock_offset": world.clock_offset_s, "clock_drift_ppm": world.clock_drift * 1e6}
    return yaml.safe_dump(values, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120)


def record(
    scenario: Scenario,
    seed: int,
    folder: Path,
    progress: Callable[[float], None] | None = None,
    on_two_cores: bool = False,
) -> Dynamics:
    """Flies into `folder`, and returns the dynamics as they ended. `progress` is told the simulated time."""
    if on_two_cores:
        write = write_alongside
    else:
        from isurus_sim.recorder import write_ticks as write  # its imports take half a second
    survey = Survey(scenario, seed)
    write(scenario, seed, survey.mission, folder, _batches(iter(survey), progress))
    (folder / "truth.yaml").write_text(true_values(survey.dynamics, seed), encoding="utf-8")
    write_chart(scenario, seed, folder)
    return survey.dynamics


def _batches(flying: Iterator[Tick], progress: Callable[[float], None] | None) -> Iterator[list[Tick]]:
    while ticks := list(islice(flying, _BATCH_TICKS)):
        yield ticks
        if progress:
            progress(ticks[-1].truth.time_s)
