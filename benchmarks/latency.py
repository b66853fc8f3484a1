"""From a tick's sensor messages to the estimate that holds them, in real time, beside a node that only answers.

Both are timed in the publishing process, so they include the way there and back.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path

import numpy as np

from benchmarks.on_graph import Player, navigation_alone, running
from isurus_core.messages import topics
from isurus_core.messages.encode import Encoder
from isurus_core.messages.stamp import stamp_ns_of
from isurus_core.ros.node import IsurusNode
from isurus_sim.scenario import load_scenario
from isurus_sim.survey import Survey

ASKED, ANSWERED = topics.IMU._replace(name="asked"), topics.IMU._replace(name="answered")


class Echo(IsurusNode):
    def __init__(self) -> None:
        super().__init__("echo")

    def work(self) -> None:
        self.advertise(ANSWERED)
        self.listen(ASKED, lambda data: self.send(ANSWERED, data))
        self.spin()


def measure(name: str, duration_s: float, folder: Path) -> dict[str, list[float]]:
    scenario = load_scenario(name)
    ticks = list(takewhile(lambda tick: tick.truth.time_s < duration_s, Survey(scenario, 1)))
    times_ms: dict[str, list[float]] = {"every tick": [], "ticks with a range": [], "a node that only answers": []}
    with running(navigation_alone(scenario, folder, use_sim_time=False), folder, quiet=True) as graph:
        echo = [sys.executable, "-c", "from benchmarks.latency import Echo; Echo.main()"]
        graph.running["echo"], probe = subprocess.Popen(echo), graph.probe
        player, ask, answers = Player(probe), probe.publisher(ASKED), probe.collect(ANSWERED)
        probe.until(lambda: player.is_heard() and ask.get_subscription_count())
        probe.pause(2)
        encoder = Encoder(time.time_ns(), mission=scenario.mission)

        def timed_ms(at_s: float, send: Callable[[], None], done: Callable[[], object]) -> float:
            time.sleep(max(encoder.stamp_ns(at_s) - time.time_ns(), 0) / 1e9)
            began = time.perf_counter()
            send()
            probe.until(done, 10)
            return 1e3 * (time.perf_counter() - began)

        for tick in ticks:
            messages, time_s = player.messages(encoder, tick), tick.truth.time_s
            if not messages or messages[-1][0] is not topics.IMU:
                player.publish(messages)
                continue
            attitude = messages[-1][1]
            took_ms = timed_ms(
                time_s,
                lambda messages=messages: player.publish(messages),
                lambda attitude=attitude: player.estimated_ns >= stamp_ns_of(attitude),
            )
            times_ms["every tick"].append(took_ms)
            if any(topic is topics.LBL for topic, _ in messages):
                times_ms["ticks with a range"].append(took_ms)
            answers.clear()
            halfway_s = time_s + scenario.simulation.step / 2
            took_ms = timed_ms(halfway_s, lambda attitude=attitude: ask.publish(attitude), answers.__len__)
            times_ms["a node that only answers"].append(took_ms)
    return times_ms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", nargs="?", default="field")
    parser.add_argument("--seconds", type=float, default=300)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        times_ms = measure(arguments.scenario, arguments.seconds, Path(folder))
    print(
        f"{arguments.scenario:26} {'count':>6} {'median':>7} {'p99':>7} {'most':>7}  (ms; the target is a p99 under 5)"
    )
    for name, row in times_ms.items():
        if row:
            print(f"{name:26} {len(row):6} {np.median(row):7.2f} {np.percentile(row, 99):7.2f} {max(row):7.2f}")
    ours, _, bare = times_ms.values()
    print(f"at the 99th percentile: {np.percentile(ours, 99) / np.percentile(bare, 99):.1f} times the bare round trip")


if __name__ == "__main__":
    main()
