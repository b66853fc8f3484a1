"""What the storage formats deliver messages to."""

from array import array
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.errors import InputError
from isurus_core.formats.bags.decode import Columns, Layout, decode, join
from isurus_core.formats.bags.definitions import Definitions, is_standard
from isurus_core.formats.bags.packing import ZSTD_MAGIC, unpack
from isurus_core.formats.limits import MAX_SAMPLES

# From a topic and its type to the fields to decode: None for none, and "*" for every single number.
Wanted = Callable[[str, str], Collection[str] | None]
FIRST = "^"  # among the fields: only of its first few messages
_FIRST_MESSAGES = 200
_BATCH_BYTES = 2**21
LEAST_FALL_NS = 250_000_000  # a recorder's threads put its messages out of order by less
MOST_FALLS = 100


class Channel:
    """One topic. Only the fields wanted of it outlive a batch of messages."""

    def __init__(self, topic: str, message_type: str, ros1: bool) -> None:
        self.topic = topic
        self.type = message_type
        self.ros1 = ros1
        self.received_ns = array("q")
        self.layout: Layout | None = None
        self.keeps = False  # whether the bytes of its next message are wanted
        self._first_layout: Layout | None = None
        self.fault = ""  # why a topic that is wanted has no layout
        self._pending: list[bytes] = []
        self._pending_bytes = 0
        self._batches: list[Columns] = []
        self._moves: list[tuple[int, float]] = []  # the first row after each step of the clock, and what mends it

    def __len__(self) -> int:
        return len(self.received_ns)

    @property
    def received_s(self) -> Floats:
        """On a clock that takes no steps."""
        return np.array(self.received_ns) / 1e9 + self._moved_s

    @property
    def _moved_s(self) -> Floats:
        moved_s = np.zeros(len(self))
        for row, by_s in self._moves:
            moved_s[row:] += by_s
        return moved_s

    def move(self, first_row: int, by_s: float) -> None:
        self._moves.append((first_row, by_s))

    def mended(self, stamp_s: Floats, rows: Bools) -> Floats:
        """The stamps of these rows, each moved by the steps that its own clock had taken by then.

        A message may have been on its way during a step, and a sensor with a clock of its own takes none.
        """
        stamped = np.isfinite(stamp_s) & (stamp_s != 0)
        if not self._moves or not stamped.any():
            return stamp_s
        moved_s = self._moved_s[rows]
        ahead_s = np.where(stamped, stamp_s - self.received_s[rows], 0.0)
        undisturbed_s = ahead_s[stamped & (moved_s == 0)]
        usual_s = np.median(undisturbed_s) if len(undisturbed_s) else 0.0
        scatter_s = np.percentile(np.abs(undisturbed_s - usual_s), 90) if len(undisturbed_s) else 0.0
        shift_s = moved_s
        miss_s = np.abs(ahead_s + moved_s - usual_s) - scatter_s
        for other_s in np.unique(np.r_[0.0, self._moved_s]):
            other_miss_s = np.abs(ahead_s + other_s - usual_s)
            shift_s = np.where(other_miss_s < miss_s, other_s, shift_s)
            miss_s = np.minimum(other_miss_s, miss_s)
        return stamp_s + shift_s * stamped

    def want(self, layout: Layout, only_first: bool) -> None:
        self.keeps = True
        self.layout = None if only_first else layout
        self._first_layout = layout if only_first else None

    def first_columns(self) -> Columns:
        return decode(self._first_layout, self._pending, self.ros1) if self._first_layout else {"": np.empty(0, bool)}

    def keep(self, data: bytes) -> None:
        if data[:4] == ZSTD_MAGIC and not self.ros1:  # rosbag2's compression by message
            data = unpack("zstd", data)
        self._pending.append(data)
        self._pending_bytes += len(data)
        self._use_pending()

    def keep_all(self, messages: list[bytes]) -> None:
        """Of one chunk, whose messages are all compressed or all plain."""
        if messages[0][:4] == ZSTD_MAGIC:
            for data in messages:
                self.keep(data)
            return
        self._pending += messages
        self._pending_bytes += sum(map(len, messages))
        self._use_pending()

    def _use_pending(self) -> None:
        if self._first_layout:
            del self._pending[_FIRST_MESSAGES:]
            self.keeps = len(self._pending) < _FIRST_MESSAGES
        elif self._pending_bytes > _BATCH_BYTES:
            self._decode()

    def columns(self) -> Columns:
        """The wanted fields, and under "" whether each message fitted its definition."""
        if self.layout is None:
            raise InputError(f"{self.topic}: {self.fault}")
        self._decode()
        self._batches = [join(self._batches)]
        return self._batches[0]

    def _decode(self) -> None:
        assert self.layout
        if len(self) > MAX_SAMPLES:
            raise InputError(f"{self.topic} holds more than the limit of {MAX_SAMPLES:,} messages")
        if self._pending or not self._batches:
            self._batches.append(decode(self.layout, self._pending, self.ros1))
        self._pending = []
        self._pending_bytes = 0


class Fall(NamedTuple):
    """A place where a message was received before the one that was written last."""

    counts: dict[Channel, int]  # the messages of each topic until then
    opens_a_file: bool


@dataclass
class Channels:
    """A bag's topics, over all its files."""

    wanted: Wanted
    definitions: Definitions
    found: dict[tuple[str, str], Channel] = field(default_factory=dict)
    falls: list[Fall] = field(default_factory=list)
    last_ns: int = -(2**63)  # the receipt of the message that was written last
    count_before_file: int = 0

    def receive(self, channel: Channel, received_ns: int) -> None:
        if received_ns < self.last_ns - LEAST_FALL_NS and len(self.falls) < MOST_FALLS:
            counts = {each: len(each) for each in self.found.values()}
            self.falls.append(Fall(counts, sum(counts.values()) == self.count_before_file))
        self.last_ns = received_ns
        channel.received_ns.append(received_ns)

    def open(self, topic: str, message_type: str, encoding: str, definition: str) -> Channel:
        """`encoding` is that of the messages, and `definition` is empty if the bag has none."""
        package, _, name = message_type.partition("/")
        message_type = message_type if "/" in name else f"{package}/msg/{name}"
        topic = "/" + topic.lstrip("/")
        if (topic, message_type) not in self.found:
            channel = self.found[topic, message_type] = Channel(topic, message_type, encoding == "ros1")
            fields = self.wanted(topic, message_type)
            if fields is not None and encoding not in ("cdr", "ros1"):
                channel.fault = f"its messages are encoded as {encoding}, and only ROS's own encodings can be read"
            elif fields is not None:
                try:
                    types = self.definitions.resolve(message_type, definition)
                    certain = bool(definition.strip()) or is_standard(message_type)
                    channel.want(Layout(types, message_type, fields, certain), FIRST in fields and "*" not in fields)
                except InputError as error:
                    channel.fault = str(error)
        return self.found[topic, message_type]


@dataclass
class Outcome:
    """How the reading of one storage file went."""

    stated_count: int | None = None  # by the file's own index
    cut: bool = False  # it ends early
    damaged: int = 0  # places before the end that had to be skipped
