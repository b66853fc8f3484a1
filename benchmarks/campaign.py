"""A campaign on one worker and on two: the whole command, start-up and report included."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path


def timed(scenario: str, runs: int, workers: int) -> tuple[float, bytes]:
    with tempfile.TemporaryDirectory() as out:
        command = ["campaign", scenario, "--runs", str(runs), "--workers", str(workers), "--out", out]
        begun = time.perf_counter()
        subprocess.run([sys.executable, "-m", "isurus_tools", *command], check=True, capture_output=True)
        return time.perf_counter() - begun, (Path(out) / "runs.csv").read_bytes()


def main(scenario: str = "aveiro", runs: str = "12") -> None:
    timed("demo", 1, 1)  # so that neither pays for compiling
    (one_s, one), (two_s, two) = (timed(scenario, int(runs), workers) for workers in (1, 2))
    print(f"{runs} runs of {scenario}: {one_s:.1f} s on one worker, {two_s:.1f} s on two")
    print(f"two workers are {one_s / two_s:.2f} times as fast (target 1.7), with the same numbers: {one == two}")
    run_s = one_s / int(runs)
    print(f"one run takes {run_s:.1f} s of a core, so 10,000 take {run_s / 0.36:.0f} core hours")


if __name__ == "__main__":
    main(*sys.argv[1:])
