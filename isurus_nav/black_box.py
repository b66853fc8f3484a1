"""A bag that outlives its writer and its disk: after any failure it goes on in a new file."""

import math
import os
import shutil
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from isurus_core.messages.bag import BagWriter
from isurus_core.messages.health import Level
from isurus_core.messages.topics import Topic

_MB = 1e6
_KEPT_FREE_BYTES, _KEPT_FREE_SHARE = 8 * _MB, 0.05  # the less of these, to close the file and for the checkpoints
_LOW_BYTES, _LOW_S = 200 * _MB, 3600.0
_RETRY_S = 1.0


class BlackBox:
    """With `persists`, a failure to write is a `fault`, and is tried again. Otherwise it is raised."""

    def __init__(self, out: Path, mission_text: str, namespace: str, persists: bool) -> None:
        self._out, self._mission_text, self._namespace, self._persists = out, mission_text, namespace, persists
        self.definitions: dict[str, str] = {}  # of the types that may not be ours
        self.written: Counter[Topic] = Counter()
        self.unwritten = 0
        self.fault = ""
        self._bag: BagWriter | None = None
        self._defined: set[Topic] = set()
        self._latched: dict[tuple[Topic, bytes], None] = {}  # they come once, and each file may be read alone
        self._failed_at = -math.inf
        self._began_at = time.monotonic()
        self._closed_bytes = 0

    def write(self, topic: Topic, received_ns: int, data: bytes) -> None:
        try:
            if self._bag is None and time.monotonic() > self._failed_at + _RETRY_S:
                self._open(received_ns)
            if self._bag is not None:
                self._add(self._bag, topic, received_ns, data)
                self.written[topic] += 1
        except OSError as error:
            self._fail(error)
        self.unwritten += self._bag is None
        if topic.latched and len(self._latched) < 100:
            self._latched[topic, data] = None

    def flush(self) -> None:
        try:
            if self._bag is not None:
                self._bag.flush()
            if self._bag is not None and self._persists:
                os.fsync(self._bag.fileno())  # a vehicle can lose its power
                self._require_room(1)
        except OSError as error:
            self._fail(error)

    def close(self) -> None:
        bag, self._bag = self._bag, None
        if bag is not None:
            self._closed_bytes += bag.size_bytes
            bag.close()

    def health(self) -> tuple[Level, str]:
        if self.fault:
            return Level.ERROR, f"nothing is being recorded: {self.fault}"
        if self._bag is None:
            return Level.OK, "recording"
        free_bytes = shutil.disk_usage(self._out).free
        bytes_per_s = (self._closed_bytes + self._bag.size_bytes) / max(time.monotonic() - self._began_at, 10.0)
        if free_bytes < max(_LOW_BYTES, _LOW_S * bytes_per_s):
            minutes = free_bytes / max(bytes_per_s, 1.0) / 60
            return Level.WARN, f"the disk has only {free_bytes / _MB:.0f} MB left, for about {minutes:.0f} min"
        if self.unwritten:
            return Level.WARN, f"recording again, after {self.unwritten} messages could not be written"
        return Level.OK, "recording"

    def _open(self, now_ns: int) -> None:
        self._out.mkdir(parents=True, exist_ok=True)
        if self._persists:
            self._require_room(2)
        mission = self._out / "mission.yaml"
        if not (mission.is_file() and mission.stat().st_size):
            mission.write_text(self._mission_text, encoding="utf-8")
        self._bag = BagWriter(self._out / "bag", self._mission_text, now_ns, self._namespace, goes_on=True)
        self._defined.clear()
        self.fault = ""
        for topic, data in self._latched:
            self._add(self._bag, topic, now_ns, data)

    def _add(self, bag: BagWriter, topic: Topic, received_ns: int, data: bytes) -> None:
        if topic not in self._defined:
            self._defined.add(topic)
            if topic.type in self.definitions:
                bag.define(topic.type, self.definitions[topic.type])
        bag.write(topic, received_ns, data)

    def _require_room(self, times: int) -> None:
        disk = shutil.disk_usage(self._out)
        if disk.free < times * min(_KEPT_FREE_BYTES, _KEPT_FREE_SHARE * disk.total):
            raise OSError(f"the disk of {self._out} is full")

    def _fail(self, error: OSError) -> None:
        if not self._persists:
            raise error
        self.fault, self._failed_at = str(error), time.monotonic()
        with suppress(OSError):
            self.close()
