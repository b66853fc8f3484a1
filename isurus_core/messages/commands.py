"""How each platform is commanded: its sample, its topic, and the fields of its message."""

from collections.abc import Callable, Sequence
from operator import mul
from typing import Any, NamedTuple, cast

from isurus_core.messages import topics
from isurus_core.messages.topics import Topic
from isurus_core.vehicle import ActuatorSample, Command, GliderCommand, HoverCommand, Phase


class Commands(NamedTuple):
    sample: type[Command]
    topic: Topic
    efforts: dict[str, int]  # the message's field for each of the sample's efforts, with its sign

    def of(self, time_s: float, efforts: Sequence[float], phase: Phase, waypoint: int) -> Command:
        return self.sample._make((time_s, *efforts, phase, waypoint))

    def stop(self, time_s: float, phase: Phase, waypoint: int = 0) -> Command:
        """Nothing turns, and the vehicle floats up."""
        return self.of(time_s, [0.0] * len(self.efforts), phase, waypoint)

    def encoder(self, stamped: Callable[[Topic, str], Callable[..., bytes]]) -> Callable[[Any], list[Any]]:
        pack = stamped(self.topic, " ".join([*self.efforts, "phase", "waypoint"]))
        topic, signs = self.topic, tuple(self.efforts.values())
        return lambda s: [(topic, pack(s.time_s, *map(mul, s[1:-2], signs), s.phase + 1, s.waypoint))]

    def decode(self, time_s: float, message: Any) -> Command:
        phase = Phase(message.phase - 1) if 1 <= message.phase <= len(Phase) else Phase.SURVEY
        efforts = [sign * getattr(message, name) for name, sign in self.efforts.items()]
        return self.of(time_s, efforts, phase, message.waypoint)


COMMANDS = {
    "torpedo": Commands(ActuatorSample, topics.ACTUATORS, {"rudder": 1, "dive": 1, "rpm": 1}),
    "hovering": Commands(HoverCommand, topics.HOVER_ACTUATORS, {"forward": 1, "left": -1, "up": -1, "yaw": -1}),
    "glider": Commands(GliderCommand, topics.GLIDER_ACTUATORS, {"rudder": 1, "ballast": 1, "trim": 1}),
}


def efforts_of(command: Command) -> tuple[float, ...]:
    return cast(tuple[float, ...], command[1:-2])
