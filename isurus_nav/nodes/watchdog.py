"""Stops the propeller when the autopilot falls silent, and says which of the vehicle's nodes has.

It has a process of its own, and needs neither the mission nor the filter, so that little can take it down with them.
It acts on any silence, whatever it last heard, since the actuators may have heard a command that it missed.
"""

import math
from collections import deque
from functools import partial
from statistics import median
from typing import cast

from isurus_core.messages import topics
from isurus_core.messages.commands import COMMANDS, Commands
from isurus_core.messages.encode import Encoder
from isurus_core.messages.health import Health, Level
from isurus_core.ros.node import IsurusNode
from isurus_core.ros.realm import Realm
from isurus_core.vehicle import Command, Phase
from isurus_nav.nodes.reports import SILENT_AFTER_S, Reports
from isurus_nav.nodes.rivals import WATCHDOG, is_watchdogs, other_publishers

_PERIOD_S = 0.1
_MISSED_COMMANDS = 3
_LONGEST_TIMEOUT_S = 5.0
_START_S = 30.0  # for the other nodes' first words
_LAST_WATCH_S = 1.0


class Watchdog(IsurusNode):
    def __init__(self) -> None:
        super().__init__(WATCHDOG)
        self._realm = Realm(self)
        self._timeout_s = self.parameter(
            "timeout", 1.0, "Seconds without a command after which the propeller is stopped. With 0 it never is."
        )
        self._watched = self.names("watch", "The nodes, between commas, whose silence on /diagnostics is an error.")
        self._command: Command | None = None
        self._kind = COMMANDS["torpedo"]  # of the last command
        self._commanded_s = math.inf  # or since when a first command has been awaited
        self._periods_s: deque[float] = deque(maxlen=9)
        self._stopped_it = False

    def work(self) -> None:
        self._realm.enter()
        self.start_clock()
        self._reports = Reports(self, self._watched)
        for kind in COMMANDS.values():
            if self._timeout_s:
                self.advertise(self._realm.topic_for(kind))
            self.listen(self._realm.topic_for(kind), partial(self._on_command, kind))
        self.every(_PERIOD_S, self._watch)
        self.every(1.0, self._diagnose)
        self.spin()

    def set_epoch(self, epoch_ns: int) -> None:
        super().set_epoch(epoch_ns)
        self.encoder = Encoder(epoch_ns, self.get_namespace(), frames={topics.ACTUATORS.frame: WATCHDOG})

    def close(self) -> None:
        """An autopilot that has hung will not stop the propeller as the graph ends."""
        if self._timeout_s and self._is_turning:
            ending_s = self.now_s()
            self.linger(_LAST_WATCH_S, until=lambda: not self._is_turning)
            if self._is_turning and self._commanded_s < ending_s + _LAST_WATCH_S / 2:
                self._stop(self._kind)
                self.await_delivery(self._topic)

    @property
    def _topic(self) -> topics.Topic:
        return self._realm.topic_for(self._kind)

    @property
    def _is_turning(self) -> bool:
        return self._command is not None and self._command.drives

    @property
    def _silence_s(self) -> float:
        """0 until it is too long. An autopilot that commands seldom is given longer."""
        usual_s = min(_MISSED_COMMANDS * median(self._periods_s or [0.0]), _LONGEST_TIMEOUT_S)
        silence_s = self.now_s() - self._commanded_s
        return silence_s if self._timeout_s and silence_s > max(self._timeout_s, usual_s) else 0.0

    def _awaits_commands(self) -> bool:
        """An autopilot that hung before this node started cannot be discovered, and is known only by its name."""
        return self.has_discovered and (
            "autopilot" in self._watched
            or any(other_publishers(self, self._realm.topic_for(kind)) for kind in COMMANDS.values())
        )

    def _on_command(self, kind: Commands, data: bytes) -> None:
        if not is_watchdogs(data):
            now_s = self.now_s()
            if self._command:
                self._periods_s.append(now_s - self._commanded_s)
            self._command = cast(Command, self.decoder.decode(kind.topic, data))
            self._kind = kind
            self._commanded_s, self._stopped_it = now_s, False

    def _watch(self) -> None:
        if self._commanded_s == math.inf and self._awaits_commands():
            self._commanded_s = self.now_s()
        if self._silence_s:
            for kind in [self._kind] if self._command else COMMANDS.values():
                self._stop(kind)
            if self._is_turning and not self._stopped_it:
                self._stopped_it = True
                self._diagnose()

    def _stop(self, kind: Commands) -> None:
        """A command that drove nothing is repeated, so that the fins stay where they were put."""
        last, now_s = self._command or kind.stop(0.0, Phase.WAITING), self.now_s()
        stop = kind.stop(now_s, Phase.FLOATING, last.waypoint) if last.drives else last._replace(time_s=now_s)
        self.send(self._realm.topic_for(kind), self.encoder.encode(stop)[0][1])

    def _diagnose(self) -> None:
        self.report(self.now_s(), [self._commands_health(), *map(self._node_health, self._watched)])

    def _commands_health(self) -> Health:
        name = self._topic.name
        if self._stopped_it:
            message = f"no command has come on {name} for {self._silence_s:.0f} s, so the propeller is stopped"
            return Health("actuators", Level.ERROR, message, {})
        if len(publishers := other_publishers(self, self._topic)) > 1:
            return Health("actuators", Level.ERROR, f"{' and '.join(publishers)} each publish {name}", {})
        return Health("actuators", Level.OK, "watching", {})

    def _node_health(self, name: str) -> Health:
        silence_s = self._reports.silence_s(name)
        if silence_s is None:
            level = Level.ERROR if self.age_s > _START_S else Level.OK
            return Health(name, level, f"waiting for the node {name}", {})
        if silence_s > SILENT_AFTER_S:
            return Health(name, Level.ERROR, f"the node {name} has been silent for {silence_s:.0f} s", {})
        return Health(name, Level.OK, "alive", {})


main = Watchdog.main
