"""The PNI TCM2 compass, in its standard or its NMEA output."""

import math
import re

from isurus_nav.instruments.protocol import BadLineError, Protocol, Reading, attitude, number, unframe

# The decimal point tells degrees from mils, which the compass can be set to give.
_WORD = re.compile(
    r"(?:C(?P<heading>\d+\.\d))?(?:P(?P<pitch>[-+]?\d+\.\d))?(?:R(?P<roll>[-+]?\d+\.\d))?"
    r"(?:[XYZT][-+]?[\d.]+)*(?:E(?P<flags>[0-9A-F]{3}))?"
)
_HEADING_ONLY = re.compile(r"HCHDM,([^,]+),M")
_FLAGS = {
    0x001: "magnetic distortion",
    0x002: "tilt out of range",
    0x004: "field out of range",
    0x050: "a refused command",
    0xC00: "an EEPROM error",
}
_VOIDING_FLAGS = 0x006


class Tcm2(Protocol):
    wake = b"go\r"

    def parse(self, line: str, time_s: float) -> list[Reading] | None:
        if re.fullmatch(r":(E\w{3})?|:?go", line.strip()):  # its prompt, or its echo
            return None
        body = unframe(line)
        self._streaming(time_s)
        if heading_only := _HEADING_ONLY.fullmatch(body):
            self.problem = "the compass is set to NMEA output, which has no pitch or roll"
            return [attitude(time_s, number(heading_only[1], 0, 360), 0.0, 0.0)]
        word = _WORD.fullmatch(body)
        if word is None:
            raise BadLineError("it is not an output word in degrees")
        flags = int(word["flags"] or "0", 16)
        reported = ", ".join(text for bits, text in _FLAGS.items() if flags & bits)
        self.problem = f"the compass reports {reported}" if reported else ""
        heading_deg = number(word["heading"] or "", 0, 360)
        if math.isnan(heading_deg):
            self.problem = self.problem or "the compass is set to give no heading"
        if flags & _VOIDING_FLAGS or math.isnan(heading_deg):
            return []
        return [
            attitude(time_s, heading_deg, number(word["pitch"] or "0", -90, 90), number(word["roll"] or "0", -180, 180))
        ]
