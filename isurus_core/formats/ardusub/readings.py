"""What ArduSub's two kinds of log both hold."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from isurus_core.arrays import Bools, Floats

DOWNWARD = 25  # as a sensor's orientation
TEMPERATURE = "water_temperature"


class Rows(dict[str, Floats]):
    """The fields of one kind of message."""

    def where(self, rows: Bools) -> "Rows":
        return Rows({name: values[rows] for name, values in self.items()})


def busiest(rows: Rows, field_name: str) -> Rows:
    """Those of the one instrument that gave the most."""
    if field_name not in rows or not len(rows[field_name]):
        return rows
    return rows.where(rows[field_name] == Counter(rows[field_name].tolist()).most_common(1)[0][0])


@dataclass
class Readings:
    series: dict[tuple[str, str], tuple[Floats, dict[str, Floats]]] = field(default_factory=dict)  # by stream and label
    parameters: dict[str, float] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)  # of messages that are whole, and broken

    def add(self, stream: str, label: str, time_s: Floats, **values: Floats) -> None:
        self.series[stream, label] = time_s, values

    def attitude(self, label: str, time_s: Floats, *angles_deg: Floats) -> None:
        self.add(
            "attitude", label, time_s, **dict(zip(("heading_deg", "pitch_deg", "roll_deg"), angles_deg, strict=True))
        )

    def pressure(self, label: str, time_s: Floats, pressure_pa: Floats, temperature_c: Floats) -> None:
        self.add("depth", label, time_s, pressure=pressure_pa)
        self.add(TEMPERATURE, "", time_s, value=temperature_c)

    def places(
        self,
        stream: str,
        label: str,
        time_s: Floats,
        latitude: Floats,
        longitude: Floats,
        sigma_m: Floats | None = None,
    ) -> None:
        known_s = np.where((latitude != 0) | (longitude != 0), time_s, np.nan)
        stated = {"sigma": sigma_m} if sigma_m is not None and np.isfinite(sigma_m).any() else {}
        self.add(stream, label, known_s, latitude=latitude, longitude=longitude, **stated)

    def dvl(self, label: str, time_s: Floats, step_s: Floats, moved_m: Floats, confidence: Floats) -> None:
        """Each message gives the way made since the last, forward, to starboard and down."""
        forward, starboard, down = moved_m / np.where((step_s > 0) & (confidence > 0), step_s, np.nan)
        middle_s = time_s - np.clip(step_s, 0.0, 1.0) / 2
        self.add("velocity", label, middle_s, forward=forward, starboard=starboard, down=down)
