"""The published mission with the published method, over several seeds: its figures, and the true errors."""

import numpy as np

from isurus_core.frames import ellipse
from isurus_sim.flight import fly
from isurus_sim.scenario import load_scenario
from isurus_smoother.estimate import estimate

SEEDS = range(1, 6)


def main() -> None:
    scenario = load_scenario("aveiro").changed({"live_method": "paper"})
    print("seed  true RMS, m: live smoothed   median axis, m: live smoothed   smoothed < 0.8 m   offset south, m")
    for seed in SEEDS:
        flight = fly(scenario, seed)
        solution, truth = estimate(flight.log, flight.mission, "paper"), flight.truth
        tracks = solution.realtime, solution.smoothed
        rms_m = [np.sqrt(np.mean((t.north_m - truth.north_m) ** 2 + (t.east_m - truth.east_m) ** 2)) for t in tracks]
        live_m, smoothed_m = (ellipse(track.cov_ne_m2)[0] for track in tracks)
        offset_m = np.median(10 - truth.north_m[np.abs(truth.east_m) < 60] % 20)
        print(
            f"{seed:4} {rms_m[0]:18.2f} {rms_m[1]:8.2f} {np.median(live_m):22.2f} {np.median(smoothed_m):8.2f} "
            f"{np.mean(smoothed_m < 0.8):18.1%} {offset_m:17.1f}"
        )
    print("published: real-time axes mostly 1 to 2 m, smoothed almost always under 0.8 m; no true error")


if __name__ == "__main__":
    main()
