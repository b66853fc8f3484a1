"""The memory of the navigation node, started as on a vehicle, over a long mission played as fast as it takes it.

Its diagnostics and checkpoint are on the wall clock, so they run less often here than in a real dive.
"""

import argparse
import math
import tempfile
from pathlib import Path

import psutil

from benchmarks.on_graph import Player, navigation_alone, running
from isurus_core.ingest.own_topics import Decoder
from isurus_core.messages import topics
from isurus_core.messages.encode import Encoder
from isurus_sim.scenario import load_scenario
from isurus_sim.survey import Survey

EPOCH_NS = 1_700_000_000 * 10**9
LEAD_S = 0.3  # how far the sensors may run ahead of the estimate
REPORTS = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=20)
    duration_s = parser.parse_args().hours * 3600
    laps = [{"north": north, "east": east} for north, east in ((0, 0), (0, 100), (50, 100), (50, 0))]
    changes = {"lawnmower": None, "plan": laps * math.ceil(duration_s / 200), "simulation.duration": duration_s}
    scenario = load_scenario("demo").changed(changes)
    encoder, decoder, resident_mb = Encoder(EPOCH_NS), Decoder(EPOCH_NS), []
    with (
        tempfile.TemporaryDirectory() as folder,
        running(navigation_alone(scenario, Path(folder), use_sim_time=True), folder, quiet=True) as graph,
    ):
        probe, node = graph.probe, psutil.Process(graph.running["navigation"].pid)
        player, clock = Player(probe), probe.publisher(topics.CLOCK)

        def wait_for_estimate(time_s: float) -> None:
            probe.until(lambda: player.estimated_ns >= encoder.stamp_ns(time_s), 30)

        graph.until(player.is_heard, meanwhile=lambda: clock.publish(encoder.clock(0)))
        probe.pause(2)
        print(f"{'hours':>6} {'resident MB':>12} {'error m':>8}")
        for tick in Survey(scenario, 1):
            truth = tick.truth
            clock.publish(encoder.clock(truth.time_s))
            player.publish(player.messages(encoder, tick))
            if truth.time_s > 1:
                wait_for_estimate(truth.time_s - LEAD_S)
            if truth.time_s >= duration_s * (len(resident_mb) + 1) / REPORTS - 1e-6:
                wait_for_estimate(truth.time_s)
                resident_mb.append(node.memory_info().rss / 1e6)
                error_m = math.dist(decoder.decode(topics.NAV_STATE, player.estimate)[1:3], truth[1:3])
                print(f"{truth.time_s / 3600:6.2f} {resident_mb[-1]:12.1f} {error_m:8.2f}", flush=True)
    print(f"after {truth.time_s / 3600:.1f} h: {resident_mb[-1] / resident_mb[0]:.3f} times the first row's memory")


if __name__ == "__main__":
    main()
