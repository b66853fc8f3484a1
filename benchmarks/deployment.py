"""The time, memory and accuracy of `isurus smooth` on a glider's deployment of months, logged each 4 s with a CTD."""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from isurus_core.frames import ELLIPSE_95

sys.path.append(str(Path(__file__).resolve().parents[1] / "test"))

from deployments import STEP_S, Deployment, deployment

LOGGED_S = 4.0


def write_log(flown: Deployment, folder: Path) -> None:
    log = flown.dive.log
    time_s = np.arange(log.depth.time_s[0], log.depth.time_s[-1], LOGGED_S)
    time_s = time_s[np.diff(log.depth.time_s)[np.searchsorted(log.depth.time_s[1:-1], time_s)] == STEP_S]
    depth_m = np.interp(time_s, log.depth.time_s, log.depth.depth_m).round(2)
    angles = {
        f"{name}_deg": np.degrees(np.interp(time_s, log.attitude.time_s, getattr(log.attitude, f"{name}_rad"))).round(1)
        for name in ("heading", "pitch")
    }
    water = {"temperature": (12 - depth_m / 100).round(3), "conductivity": (4 - depth_m / 1200).round(4)}
    tables = {
        "attitude": {"time": time_s, **angles},
        "depth": {"time": time_s, "depth": depth_m},
        "ctd": {"time": time_s, **water, "pressure": (1.01 * depth_m).round(2)},
        "gnss": {"time": log.gnss.time_s, "latitude": log.gnss.latitude_deg, "longitude": log.gnss.longitude_deg},
    }
    folder.mkdir()
    for name, table in tables.items():
        pd.DataFrame(table | {"time": table["time"] + log.start_s}).to_csv(folder / f"{name}.csv", index=False)
    (folder / "mission.yaml").write_text(yaml.safe_dump(flown.dive.mission.model_dump(exclude_unset=True)))


def print_errors(flown: Deployment, out: Path) -> None:
    track, truth = pd.read_csv(out / "trajectory.csv", usecols=["time", "north", "east"]), flown.dive.truth
    true_m = np.interp(track.time - flown.dive.log.start_s, truth.time_s, truth.north_m + 1j * truth.east_m)
    rms_m = np.sqrt(np.mean(np.abs(track.north + 1j * track.east - true_m) ** 2))
    print(f"The track goes {np.abs(true_m).max() / 1000:.0f} km from its origin, and is {rms_m:.0f} m off (RMS).")
    dives = pd.read_csv(out / "dive_currents.csv")
    off_mps = np.abs(dives.current_north + 1j * dives.current_east - flown.currents_mps)
    sigmas = np.sqrt(np.mean((ELLIPSE_95 * off_mps / dives.current_uncertainty_95) ** 2) / 2)
    print(f"The currents of {len(dives)} dives are {np.sqrt(np.mean(off_mps**2)):.3f} m/s off, or {sigmas:.2f} sigmas.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dives", type=int, default=1000, help="of 2.2 hours, to 540 m")
    dives = parser.parse_args().dives
    flown = deployment(dives=dives, deepest_m=540, heading_every_s=STEP_S, depth_every_s=STEP_S, fixes=20)
    with tempfile.TemporaryDirectory() as folder:
        log, out = Path(folder, "log"), Path(folder, "out")
        write_log(flown, log)
        command = [sys.executable, "-c", "from isurus_tools.cli import main; main()", "smooth", log, "--out", out]
        subprocess.run(command, check=False)
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        print(f"It took {used.ru_utime + used.ru_stime:.0f} s of CPU and {used.ru_maxrss / 1e6:.2f} GB.")
        print(f"The report has {(out / 'report.html').stat().st_size / 1e6:.1f} MB.")
        print_errors(flown, out)


if __name__ == "__main__":
    main()
