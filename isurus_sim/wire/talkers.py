"""The instruments that stream: TCM2, NMEA 0183 and SBE 49."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from isurus_core.mission.hardware import NmeaKeys
from isurus_core.mission.schema import Mount
from isurus_core.mounting import body_attitude
from isurus_core.payload import AltitudeSample, CtdSample
from isurus_core.samples import AttitudeSample, GnssSample
from isurus_core.vehicle import TruthSample
from isurus_sim.scenario import Scenario
from isurus_sim.sensors import Sample


class Talker(ABC):
    takes: tuple[type, ...]  # the kinds of sample that reach the vehicle through this instrument alone

    def obey(self, command: str) -> list[str]:
        """The lines that answer a command."""
        return []

    @abstractmethod
    def speak(self, truth: TruthSample, samples: Sequence[Sample]) -> list[str]:
        """The lines for one tick."""


def sentence(body: str) -> str:
    return f"${body}*{np.bitwise_xor.reduce(list(body.encode())):02X}"


def time_of_day(unix_s: float) -> str:
    minutes, hundredths = divmod(round(unix_s * 100) % 8_640_000, 6000)
    return f"{minutes // 60:02d}{minutes % 60:02d}{hundredths / 100:05.2f}"


def _read_deg(sample: AttitudeSample, mount: Mount) -> tuple[float, float, float]:
    """Heading, pitch and roll as a compass so mounted shows them."""
    heading, pitch, roll = np.degrees(body_attitude(mount, np.array([sample[1:]]), back=True)[0]).tolist()
    return round(heading, 1) % 360, pitch, roll


class Tcm2Talker(Talker):
    takes = (AttitudeSample,)

    def __init__(self, scenario: Scenario) -> None:
        self._mount = scenario.mounts.compass
        self._streaming, self._word = True, ""

    def obey(self, command: str) -> list[str]:
        if command in ("go", "h"):
            self._streaming = command == "go"
            return [] if self._streaming else [":"]
        return [self._word, ":"] if command == "s?" else [":E010"]

    def speak(self, truth: TruthSample, samples: Sequence[Sample]) -> list[str]:
        angles = [_read_deg(sample, self._mount) for sample in samples if isinstance(sample, AttitudeSample)]
        words = [sentence(f"C{heading:.1f}P{pitch:.1f}R{roll:.1f}") for heading, pitch, roll in angles]
        self._word = words[-1] if words else self._word
        return words if self._streaming else []


class Sbe49Talker(Talker):
    takes = (CtdSample,)

    def __init__(self) -> None:
        self._streaming = True

    def obey(self, command: str) -> list[str]:
        if command.lower() not in ("start", "stop"):
            return ["?CMD", "S>"]
        self._streaming = command.lower() == "start"
        return [] if self._streaming else ["S>"]

    def speak(self, truth: TruthSample, samples: Sequence[Sample]) -> list[str]:
        scans = [sample for sample in samples if isinstance(sample, CtdSample) and self._streaming]
        return [f"{s.temperature_c:8.4f}, {s.conductivity_s_per_m:8.5f}, {s.pressure_dbar:8.3f}" for s in scans]


class NmeaTalker(Talker):
    def __init__(self, keys: NmeaKeys, scenario: Scenario) -> None:
        kinds = {"attitude": AttitudeSample, "gnss": GnssSample, "altitude": AltitudeSample}
        self.takes = tuple(kinds[name] for name in keys.gives)
        self._keys, self._mount, self._start_s = keys, scenario.mounts.compass, scenario.simulation.start_time_s
        self._fix_s = 0.0

    def speak(self, truth: TruthSample, samples: Sequence[Sample]) -> list[str]:
        bodies = [body for sample in samples if isinstance(sample, self.takes) for body in self._bodies(sample)]
        if GnssSample in self.takes and truth.time_s > self._fix_s + 2:  # a receiver under water still talks
            self._fix_s = truth.time_s - 1
            bodies.append(f"GPGGA,{time_of_day(self._start_s + truth.time_s)},,,,,0,00,,,M,,M,,")
        return [sentence(body) for body in bodies]

    def _bodies(self, sample: Sample) -> list[str]:
        if isinstance(sample, AttitudeSample):
            heading, pitch, roll = _read_deg(sample, self._mount)
            return [f"YXXDR,A,{pitch:.1f},D,PTCH,A,{roll:.1f},D,ROLL", f"HCHDG,{heading:.1f},,,,"]
        if isinstance(sample, AltitudeSample):
            return [f"SDDPT,{_decimal(sample.altitude_m)},0.0,"]
        assert isinstance(sample, GnssSample)
        self._fix_s = sample.time_s
        place = f"{_minutes(sample.latitude_deg, 2, 'NS')},{_minutes(sample.longitude_deg, 3, 'EW')}"
        hdop = _decimal(sample.sigma_m / self._keys.sigma_per_hdop)
        return [f"GPGGA,{time_of_day(self._start_s + sample.time_s)},{place},1,08,{hdop},0.0,M,0.0,M,,"]


def _decimal(value: float) -> str:
    return f"{value:.2f}" if math.isfinite(value) else ""


def _minutes(angle_deg: float, digits: int, sides: str) -> str:
    degrees, parts = divmod(round(abs(angle_deg) * 60e5), 6_000_000)
    return f"{degrees:0{digits}d}{parts / 1e5:08.5f},{sides[angle_deg < 0]}"
