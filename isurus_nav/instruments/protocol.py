"""What the instruments' protocols have in common. A protocol has no port and no clock: it is told the time."""

import math
import operator
import re
from abc import ABC, abstractmethod
from functools import reduce

from isurus_core.payload import AltitudeSample, CtdSample
from isurus_core.samples import AttitudeSample, GnssSample, RangeSample

Reading = AttitudeSample | GnssSample | RangeSample | AltitudeSample | CtdSample
_SENTENCE = re.compile(r"[$!]([ -#%-)+-~]*)(?:\*([0-9A-Fa-f]{2}))?")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)")
_PATIENCE_S = 3.0


class BadLineError(ValueError):
    """A line that is garbled, or holds what the instrument cannot have measured."""


class Protocol(ABC):
    wake = b""  # what makes a silent instrument stream
    silence_s = 20.0  # after which a port that seems open is opened afresh, as a dead TCP link needs

    def __init__(self) -> None:
        self.problem = ""  # what the user should know about the instrument at present
        self._wake_at_s = -math.inf

    def restart(self) -> None:
        """The port has been opened, so the instrument may have lost its power."""
        self._wake_at_s = -math.inf

    def command(self, now_s: float) -> bytes:
        """What is to be sent now, if anything."""
        if 0 < self._wake_at_s - now_s <= 2 * _PATIENCE_S:
            return b""
        self._streaming(now_s)
        return self.wake

    @abstractmethod
    def parse(self, line: str, time_s: float) -> list[Reading] | None:
        """The readings in a line without its ending; None if it is sound but of no use here. Else BadLineError."""

    def _streaming(self, time_s: float) -> None:
        self._wake_at_s = time_s + _PATIENCE_S


def _checksum(body: str) -> int:
    return reduce(operator.xor, body.encode(), 0)


def frame(*fields: object) -> bytes:
    body = ",".join(map(str, fields))
    return f"${body}*{_checksum(body):02X}\r\n".encode()


def unframe(line: str, checksum: bool = True) -> str:
    """The body of the sentence that ends the line. A logger's time, or noise, may come before it."""
    start = line.rfind("$") if "$" in line else line.find("!")
    sentence = _SENTENCE.fullmatch(line[start:].rstrip()) if start >= 0 else None
    if sentence is None:
        raise BadLineError("it is not a sentence")
    if sentence[2] is None and checksum:
        raise BadLineError("it has no checksum")
    if sentence[2] is not None and int(sentence[2], 16) != _checksum(sentence[1]):
        raise BadLineError("its checksum is wrong")
    return sentence[1]


def number(field: str, least: float, most: float) -> float:
    """NaN for an empty field."""
    if not field.strip():
        return math.nan
    if not _NUMBER.fullmatch(field.strip()) or not least <= float(field) <= most:
        raise BadLineError(f"{field} is not a number from {least:g} to {most:g}")
    return float(field)


def attitude(time_s: float, heading_deg: float, pitch_deg: float, roll_deg: float) -> AttitudeSample:
    return AttitudeSample(time_s, math.radians(heading_deg % 360), math.radians(pitch_deg), math.radians(roll_deg))
