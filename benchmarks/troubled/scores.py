"""How accurate and how honest the estimator is on dives with a truth, beside the plain filter."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.peers.plain import plain_filter
from benchmarks.troubled.dives import COMPASS_NOISE_RAD
from isurus_core.arrays import Floats
from isurus_core.frames import radius_95
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_smoother.estimate import estimate
from isurus_smoother.results.accuracy import SETTLING_S, Truth, true_error
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.verdict import judge
from isurus_smoother.solution import Solution

ACCURACY_M = 5.0
UNAIDED_ACCURACY_M = 20.0  # with GNSS at the surface alone
MUCH_WORSE = 1.25


@dataclass(frozen=True)
class Score:
    solution: Solution
    state: str  # of the verdict
    rms_m: float
    coverage: float
    coverage_doubled: float  # of ellipses twice as long and wide
    radius_m: float
    live_rms_m: float
    live_coverage: float
    plain_rms_m: float
    heading_coverage: float  # NaN without a true heading
    cpu_s: float

    @property
    def confidently_wrong(self) -> bool:
        return self.state != "not_usable" and self.coverage < 0.5

    @property
    def grossly_wrong(self) -> bool:
        return self.state != "not_usable" and self.coverage_doubled < 0.5

    def __str__(self) -> str:
        codes = dict.fromkeys(one.code for one in self.solution.findings if not one.code.startswith("not_"))
        wrong = "GROSSLY WRONG " if self.grossly_wrong else "CONFIDENTLY WRONG " * self.confidently_wrong
        return (
            f"{self.rms_m:5.2f} m {self.coverage:4.0%} in {self.radius_m:5.2f} m; "
            f"live {self.live_rms_m:5.2f} m {self.live_coverage:4.0%}, plain {self.plain_rms_m:5.2f} m; "
            f"heading {self.heading_coverage:.0%}; {self.cpu_s:.1f} s; {wrong}{self.state} {' '.join(codes)}"
        )


def score(log: Log, mission: Mission, truth: Truth, heading_rad: Floats | None = None) -> Score:
    begun_s = time.process_time()
    solution = estimate(log, mission)
    cpu_s = time.process_time() - begun_s
    track = solution.smoothed
    smoothed = true_error(track, truth)
    live = true_error(solution.realtime, truth, SETTLING_S)
    plain_m = np.nan
    if mission.start and len(live):
        plain = plain_filter(log, mission)
        true_m = np.interp(live.time_s, truth.time_s, truth.north_m + 1j * truth.east_m)
        plain_m = np.sqrt(np.mean(np.abs(np.interp(live.time_s, plain.time_s, plain.place_m) - true_m) ** 2))
    heading_coverage = np.nan
    if heading_rad is not None:
        error_rad = np.angle(np.exp(1j * (track.heading_rad - np.interp(track.time_s, truth.time_s, heading_rad))))
        heading_coverage = np.mean(np.abs(error_rad) < 1.96 * np.hypot(track.heading_sigma_rad, COMPASS_NOISE_RAD))
    verdict = judge(Dive("dive", log, mission, solution), ACCURACY_M if mission.beacons else UNAIDED_ACCURACY_M)
    return Score(
        solution=solution,
        state=verdict.state,
        rms_m=smoothed.rms_m,
        coverage=smoothed.coverage,
        coverage_doubled=true_error(replace(track, cov_ne_m2=4 * track.cov_ne_m2), truth).coverage,
        radius_m=float(np.median(radius_95(track.cov_ne_m2))),
        live_rms_m=live.rms_m,
        live_coverage=live.coverage,
        plain_rms_m=float(plain_m),
        heading_coverage=float(heading_coverage),
        cpu_s=cpu_s,
    )


def print_figures(scores: Sequence[Score]) -> None:
    def of(name: str) -> np.ndarray:
        return np.array([getattr(one, name) for one in scores])

    def typical(values: np.ndarray) -> float:
        return float(np.exp(np.nanmean(np.log(values))))

    over_plain = of("live_rms_m") / of("plain_rms_m")
    usable = np.isin(of("state"), ["usable", "unchecked"])
    print(f"{len(scores)} dives, in {of('cpu_s').sum():.0f} s of CPU time")
    print(f"wrong: {of('confidently_wrong').sum()} confidently, of which {of('grossly_wrong').sum()} grossly")
    print(f"wholly usable: {usable.mean():.1%}")
    print(f"coverage: {of('coverage').mean():.1%} smoothed, {np.nanmean(of('live_coverage')):.1%} live")
    if np.isfinite(of("heading_coverage")).any():
        print(f"coverage of the smoothed heading: {of('heading_coverage').mean():.1%}")
    print(
        f"geometric means: {typical(of('rms_m')):.3f} m smoothed, in a radius of {typical(of('radius_m')):.2f} m; "
        f"{typical(of('live_rms_m')):.3f} m live, which is {typical(over_plain):.2f} of the plain filter's"
    )
    much_worse = np.sum(over_plain > MUCH_WORSE)
    print(f"live over {MUCH_WORSE} of the plain filter: {much_worse}; at worst {np.nanmax(over_plain):.1f}")
