"""A serial port that is opened again whenever it fails, and the lines that come through it."""

import math
import re
import termios
from collections import Counter
from contextlib import suppress

import serial

from isurus_core.errors import InputError
from isurus_nav.instruments.protocol import BadLineError, Protocol, Reading

RETRY_S = 1.0
_MAX_LINE = 1024
_MAX_READ = 2**16
_PORT_ERRORS = (OSError, ValueError, termios.error)


class Link:
    """Call `poll` often: a reading is stamped with the time of the call that finds it, less `latency_s`."""

    def __init__(self, protocol: Protocol, port: str, baud: int, latency_s: float = 0.0) -> None:
        try:
            self._port = serial.serial_for_url(port, baud, timeout=0, write_timeout=0.2, do_not_open=True)
        except (ValueError, serial.SerialException) as error:
            raise InputError(f"{port} is not a port: {error}") from None
        self.protocol, self.port = protocol, port
        self.counts: Counter[str] = Counter(parsed=0, ignored=0, bad=0, connections=0)
        self.last_bad_line = ""  # with the reason
        self._latency_s = latency_s
        self._fault = "it has not been opened yet"
        self._partial = b""
        self._tried_s = self._heard_s = self._stamp_s = -math.inf

    @property
    def connected(self) -> bool:
        return bool(self._port.is_open)

    @property
    def problem(self) -> str:
        """What is wrong at present, or empty."""
        return self.protocol.problem if self.connected else f"{self.port} is not connected: {self._fault}"

    def poll(self, now_s: float) -> list[Reading]:
        """Takes what has arrived and sends what is due, without waiting. A fault of the port is never raised."""
        readings: list[Reading] = []
        try:
            if not self.connected:
                if abs(now_s - self._tried_s) < RETRY_S:
                    return []
                self._open(now_s)
            if data := self._port.read(_MAX_READ):
                self._heard_s = now_s
                readings = self.feed(data, now_s)
            if command := self.protocol.command(now_s):
                self._port.write(command)
            if now_s - self._heard_s > self.protocol.silence_s:
                raise TimeoutError("it has been silent")
        except _PORT_ERRORS as error:
            self._fault, self._tried_s = str(error), now_s
            self.close()
        return readings

    def feed(self, data: bytes, now_s: float) -> list[Reading]:
        """The readings in the lines that `data` completes."""
        *lines, self._partial = re.split(rb"[\r\n]+", self._partial + data)
        if len(self._partial) > _MAX_LINE:  # a wrong baud rate gives no line ends
            lines.append(self._partial)
            self._partial = b""
        return [reading for line in lines if line.strip() for reading in self._parse(line, now_s - self._latency_s)]

    def close(self) -> None:
        with suppress(*_PORT_ERRORS):
            self._port.close()

    def _open(self, now_s: float) -> None:
        self._port.open()
        self.counts["connections"] += 1
        self._partial, self._heard_s = b"", now_s
        self.protocol.restart()

    def _parse(self, line: bytes, time_s: float) -> list[Reading]:
        # Lines that arrive together keep their order, by stamps a moment apart.
        self._stamp_s = self._stamp_s + 1e-5 if 0 <= self._stamp_s - time_s < 0.1 else time_s
        text = line[-_MAX_LINE:].decode("ascii", errors="replace")
        try:
            readings = self.protocol.parse(text, self._stamp_s)
        except BadLineError as error:
            self.counts["bad"] += 1
            self.last_bad_line = f"{text[:100]!a}: {error}"
            return []
        self.counts["ignored" if readings is None else "parsed"] += 1
        return readings or []
