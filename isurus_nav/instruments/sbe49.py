"""The Sea-Bird SBE 49 CTD, in output format 3 (decimal) or 1 (hexadecimal)."""

import re

from isurus_core.payload import CtdSample
from isurus_nav.instruments.protocol import BadLineError, Protocol, Reading

# There is no checksum, so every digit is counted. Salinity and sound speed may follow.
_DECIMAL = re.compile(r"(-?\d{1,3}\.\d{4}), *(-?\d{1,2}\.\d{5}), *(-?\d{1,5}\.\d{3})(?:, *-?\d{1,4}\.\d{3,4}){0,2}")
_HEXADECIMAL = re.compile(r"([0-9A-F]{6})([0-9A-F]{6})([0-9A-F]{6})")


class Sbe49(Protocol):
    wake = b"\r\nStart\r\n"

    def __init__(self) -> None:
        super().__init__()
        self._whole = True

    def restart(self) -> None:
        super().restart()
        self._whole = False

    def parse(self, line: str, time_s: float) -> list[Reading] | None:
        # The port may have been opened within a scan, and 23.7658 without its first digit is still a temperature.
        whole, self._whole = self._whole, True
        scan = line.strip().removeprefix("S>").strip()
        if not whole or scan.lower() in ("", "start", "stop") or scan.startswith("SBE 49"):
            return None
        if decimal := _DECIMAL.fullmatch(scan):
            celsius, siemens_per_m, dbar = map(float, decimal.groups())
        elif hexadecimal := _HEXADECIMAL.fullmatch(scan):
            counts = [int(digits, 16) for digits in hexadecimal.groups()]
            celsius, siemens_per_m, dbar = counts[0] / 1e5 - 10, counts[1] / 1e6 - 1, counts[2] / 1e3 - 100
        else:
            raise BadLineError("it is not a scan in OutputFormat 1 or 3")
        if not (-5 <= celsius <= 45 and -0.1 <= siemens_per_m <= 9.5 and -20 <= dbar <= 11000):
            raise BadLineError("the scan is outside the instrument's range")
        self._streaming(time_s)
        return [CtdSample(time_s, celsius, siemens_per_m, dbar)]
