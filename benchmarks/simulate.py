"""`isurus simulate` against real time: the whole command, with its start-up, live filter and bag."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

TARGETS = {"aveiro": 500, "front": 200}
REPEATS = 3


def run(name: str, out: Path) -> tuple[float, float, float]:
    """Seconds flown, on the wall clock, and of CPU."""
    command = [sys.executable, "-m", "isurus_tools", "simulate", name, "--out", str(out)]
    cpu_s, wall_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    wall_s, cpu_s = time.perf_counter() - wall_s, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu_s
    return float(np.ptp(np.loadtxt(out / "truth.csv", delimiter=",", skiprows=1, usecols=0))), wall_s, cpu_s


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        # An installed package has its bytecode, and from its second run on its compiled loops.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(folder) / "bytecode")
        run("demo", Path(folder) / "demo")
        for name, target in TARGETS.items():
            runs = [run(name, Path(folder) / f"{name}{repeat}") for repeat in range(REPEATS)]
            flown_s, wall_s, cpu_s = np.median(runs, axis=0)
            print(
                f"{name}: {flown_s:.0f} s flown in {wall_s:.1f} s ({cpu_s:.1f} s of CPU), the median of {REPEATS}: "
                f"{flown_s / wall_s:.0f} times real time (target {target})"
            )


if __name__ == "__main__":
    main()
