"""How well soundings and CTD samples come out, against the simulator's true seabed and water."""

import sys
from dataclasses import dataclass

import numpy as np

from isurus_core.frames import ned_R_body
from isurus_sim.flight import fly
from isurus_sim.scenario import Scenario, load_scenario
from isurus_smoother.estimate import estimate
from isurus_smoother.science.ctd import process_ctd
from isurus_smoother.science.georeference import Placer, beam_body
from isurus_smoother.science.soundings import soundings, trusted


@dataclass(frozen=True)
class SoundingErrors:
    """Where the seabed slopes by 10 degrees or more."""

    steep_share: float
    smoothed_rms_m: float
    paper_live_rms_m: float
    depth_coverage: float
    place_coverage: float
    stated_depth_m: float


@dataclass(frozen=True)
class Spike:
    """The largest difference in salinity between the way down and the way up, less the water's own."""

    raw: float
    corrected: float
    lag_s: float


def sounding_errors(scenario: Scenario, seed: int) -> SoundingErrors:
    flight = fly(scenario, seed)
    seabed, truth, mount = flight.world.ocean.seabed, flight.truth, flight.mission.mounts.echosounder
    tracks = (
        estimate(flight.log, flight.mission, "full").smoothed,
        estimate(flight.log, flight.mission, "paper").realtime,
    )
    ours, papers = (
        trusted(soundings(flight.log.payload["altitude"], Placer(track, flight.mission, 0.0, None), None))
        for track in tracks
    )

    def steep_errors(table: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        at = truth[np.searchsorted(truth.time_s, table["time"] - 1e-6)]
        beam_m = mount.lever_body_m + table["altitude"][:, None] * beam_body(mount)
        offset_m = ned_R_body(at.heading_rad, at.pitch_rad, at.roll_rad).apply(beam_m)
        north_m, east_m = at.north_m + offset_m[:, 0], at.east_m + offset_m[:, 1]
        here_m = seabed(north_m, east_m)
        slope = np.hypot(seabed(north_m + 0.01, east_m) - here_m, seabed(north_m, east_m + 0.01) - here_m) / 0.01
        steep = slope >= np.tan(np.radians(10))
        depth_m = table["depth"] - seabed(table["north"], table["east"])
        return steep, depth_m[steep], np.hypot(table["north"] - north_m, table["east"] - east_m)[steep]

    steep, depth_m, place_m = steep_errors(ours)
    return SoundingErrors(
        steep.mean(),
        np.sqrt(np.mean(depth_m**2)),
        np.sqrt(np.mean(steep_errors(papers)[1] ** 2)),
        np.mean(np.abs(depth_m) < ours["depth_uncertainty_95"][steep]),
        np.mean(place_m < ours["uncertainty_95"][steep]),
        np.median(ours["depth_uncertainty_95"][steep]),
    )


def salinity_spike(scenario: Scenario, seed: int) -> Spike:
    flight = fly(scenario.changed({"simulation.sensors.echosounder.echogram": None}), seed)
    ctd, truth = flight.log.payload["ctd"], flight.truth
    table, lag = process_ctd(ctd, flight.mission.science, flight.mission.plane)
    at = truth[np.searchsorted(truth.time_s, ctd.time_s - 1e-6)]
    arm_m = ned_R_body(at.heading_rad, at.pitch_rad, at.roll_rad).apply(flight.mission.mounts.ctd.lever_body_m)
    place_m = np.c_[at.north_m, at.east_m, at.depth_m] + arm_m
    true_salinity = flight.world.ocean.fields["salinity"](*place_m.T)
    sinking, layer = np.gradient(place_m[:, 2]) > 0, place_m[:, 2].astype(int)

    def spike(salinity: np.ndarray) -> float:
        error = salinity - true_salinity
        return max(
            abs(np.nanmean(error[(layer == metre) & sinking]) - np.nanmean(error[(layer == metre) & ~sinking]))
            for metre in range(6, 40)
        )

    return Spike(spike(table["salinity_raw"]), spike(table["salinity"]), lag.seconds)


def main(seeds: int) -> None:
    print("field, slopes of 10 degrees or more: RMS distance of soundings from the seabed, and stated 95 % coverage")
    runs = [sounding_errors(load_scenario("field"), seed) for seed in range(1, seeds + 1)]
    for seed, run in enumerate(runs, 1):
        print(
            f"  seed {seed}: smoothed {run.smoothed_rms_m:.3f} m, paper's filter {run.paper_live_rms_m:.3f} m"
            f" ({run.paper_live_rms_m / run.smoothed_rms_m:.1f} times; target 2);"
            f" coverage in depth {run.depth_coverage:.1%} (median {run.stated_depth_m:.2f} m),"
            f" in place {run.place_coverage:.1%}"
        )
    depth, place = np.mean([(run.depth_coverage, run.place_coverage) for run in runs], axis=0)
    print(f"  mean coverage: in depth {depth:.1%}, in place {place:.1%} (target 95 %)")
    spike = salinity_spike(load_scenario("front"), 1)
    print(
        f"front: salinity spike between down and up {spike.raw:.4f} as read, {spike.corrected:.4f} corrected"
        f" ({1 - spike.corrected / spike.raw:.0%} removed; target: most), with a lag found of {spike.lag_s:.2f} s"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 12)
