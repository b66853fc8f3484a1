"""The terms in which a stream is declared."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from isurus_core.arrays import Bools, Floats, Ints
from isurus_core.errors import InputError
from isurus_core.messages.topics import Topic
from isurus_core.streams.axes import Axes
from isurus_core.streams.elementwise import Value, Values
from isurus_core.streams.standard import Standard

if TYPE_CHECKING:  # the mission's `inputs` are made from the streams
    from isurus_core.mission import Mission
    from isurus_core.mission.reading import Input

# A stream on its way to a `Log`: "time" on the log's own clock, and an array for each quantity or column.
Raw = dict[str, NDArray[Any]]
# From an instrument's quantities to the stream's columns, and whether they hold a value.
Reader = Callable[[Values, Axes, "Mission"], tuple[Values, Value]]
_MOST_INSTRUMENTS = 1000  # a column with more names is a counter or a remark


def take(raw: Raw, rows: Any) -> Raw:
    return {name: values[rows] for name, values in raw.items()}


def as_arrays(values: Values, count: int) -> Raw:
    """With a row for each message of what is the same in all."""
    return {name: np.full(count, value) if np.ndim(value) == 0 else value for name, value in values.items()}


def empty(*shape: int, dtype: type = np.float64) -> Any:
    return field(default_factory=lambda: np.empty((0, *shape), dtype))


@dataclass(frozen=True)
class Stream:
    """Arrays of one length, a row for each instant."""

    time_s: Floats = empty()

    def __len__(self) -> int:
        return len(self.time_s)

    def take(self, rows: Bools | Ints | slice) -> Self:
        return replace(self, **{column.name: getattr(self, column.name)[rows] for column in fields(self)})


class Fault(IntEnum):
    """Why a reading is of no use. In lower case, each name is the reason under which it is counted."""

    SOUND = 0
    MARKED_INVALID = 1
    NO_VALUE = 2
    NO_LOCK = 3
    NO_FIX = 4
    NO_ECHO = 5
    NO_BEACON = 6
    NOT_SELECTED = 7
    OUT_OF_RANGE = 8
    IMPOSSIBLE_VALUE = 9


class Quantity(NamedTuple):
    """What a table's column, or a field of a map, may give."""

    unit: str = ""
    usual_names: str = ""  # a pattern for other people's titles, in lower case with `_` between words
    is_text: bool = False


TEXT = Quantity(is_text=True)


class Mounting(NamedTuple):
    key: str  # under the mission's `mounts`
    frames: str  # a pattern that its frame's name usually has
    turn: Literal["", "axes", "beam"] = ""  # what the frame's rotation does to the readings
    # Besides an empty frame: the messages name one that tf lacks, or the world's, and not the instrument's.
    unnamed_if: Literal["", "unknown", "world"] = ""


class Watched(NamedTuple):
    """Columns that must not all stay the same for long."""

    columns: tuple[str, ...]
    leap: float  # the least that counts as catching up
    rest: float = -1.0  # a value as near to zero as this is one at which the sensor may rest
    reversing: float = 0.3  # the least share of its bends that noise makes change sides
    are_angles: bool = False
    zeros_mean_none: bool = False
    stops_at_once: bool = False


class Limit(NamedTuple):
    """How fast a column can change."""

    column: str
    least: float  # of a spike
    rate: float  # the fastest that the quantity can truly change, in a second
    is_angle: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class Kind:
    """All that is particular to one stream."""

    name: str  # in `inputs`, of its table, and in a `Log`
    about: str  # for the manual
    role: Literal["navigation", "science", "live"]  # no log holds a live one
    topic: Topic  # ours
    sensor: str = ""  # what the launch files call its instrument

    # What is read.
    quantities: Mapping[str, Quantity] = field(default_factory=dict)  # without any, it takes no table and no map
    enough: tuple[tuple[str, ...], ...] = ()  # the sets of quantities that each make a stream, the preferred one first
    standards: Sequence[Standard] = ()  # of two types that are equally likely, the earlier is taken
    frames: tuple[str, ...] = ()  # the values of its input's `frame`
    other_names: tuple[str, ...] = ()  # with which the name of its table may begin
    rivals: tuple[str, ...] = ()  # a topic that the mission names for one of these streams is not also taken for this
    platforms: tuple[str, ...] = ()  # the only ones that read it
    imc_flag: str = ""  # the bit by which Neptus vouches for a row
    blank_voids_row: bool = False  # even in an optional column

    # What is made of it.
    read: Reader
    unless_valid: Fault = Fault.MARKED_INVALID
    unless_known: Fault = Fault.NO_VALUE
    keeps_blanks: bool = False  # a row without a value stays, as NaN
    lasting: tuple[str, ...] = ()  # the columns, besides names, that such a row keeps
    lacking: str = "value"  # what such a row has none of
    sample: Any  # a NamedTuple
    arrays: type[Stream] | None = None
    columns: Mapping[str, str | tuple[str, ...]] = field(default_factory=dict)  # for each field of those two
    make_sample: Callable[[float, Values], Any] | None = None  # where `columns` does not say it all
    make_arrays: Callable[[Raw], dict[str, Stream]] | None = None

    # Its instruments.
    mounting: Mounting | None = None
    shared_by: str = ""  # the column that tells several instruments apart
    one_instrument: bool = False  # two frames on its topic are two instruments, of which one is used
    unlikely_frames: str = "$^"
    orients: bool = False  # it tells how the body lies in the world
    over_ground: bool = False  # it is a velocity in the instrument's axes
    in_world_axes: str = "$^"  # the topics that are known to be so, whatever their frame says
    stands_in_anywhere: bool = False  # another instrument's readings need no lever arm

    # Its times.
    steady: bool = False  # it comes evenly all through a dive, and so vouches for the clock
    pinged: bool = False  # it is stamped with its ping, which several rows may share
    times_a_flight: bool = False  # its columns `kind` and `value` tell how long after its stamp it can arrive
    relayed: bool = False  # it is often logged on another craft, or comes by an acoustic modem
    by_user: bool = False  # it is stamped by no instrument
    outlasts_dive: bool = False
    least_gap_s: float | None = None  # of a silence that is worth a finding
    gap_effect: str = "The track is less certain there."

    # What is not believed.
    watched: tuple[Watched, ...] = ()
    limits: Callable[["Mission"], Sequence[Limit]] = lambda _: ()
    held: tuple[str, ...] = ()  # a row that repeats the one before in these columns is no new measurement
    place: Literal["", "afloat", "anywhere"] = ""  # it has a latitude and a longitude, which hold there
    from_pressure: bool = False  # its column `depth` may have to be made of `pressure`
    saturates: str = ""  # the column that reads the instrument's limit when it has no echo
    possible: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # the least and the most of a column
    out_of_range_cure: str = ""
    # The columns that show whether time passed in a silence, each with a miss that is only noise, or 0 if not known.
    continuous: Mapping[str, float] = field(default_factory=dict)

    # Its part in a dive.
    usual: bool = True  # a dive among seabed beacons has it
    essential: bool = False
    stand_in: str = ""  # the stream that can do instead

    @cached_property
    def units(self) -> dict[str, str]:
        return {name: quantity.unit for name, quantity in self.quantities.items()}

    @cached_property
    def texts(self) -> tuple[str, ...]:
        return tuple(name for name, quantity in self.quantities.items() if quantity.is_text)

    @cached_property
    def never_blank(self) -> frozenset[str]:
        return frozenset([*self.texts, *self.lasting])

    @property
    def navigates(self) -> bool:
        return self.role == "navigation"

    @property
    def needs(self) -> str:
        return ", or ".join(" and ".join(needed) for needed in self.enough)

    def check(self, given: "Input") -> None:
        known = ["time", *self.units, "valid"]
        key = f"inputs.{self.name}.fields"
        for quantity, rule in given.fields.items():
            if quantity not in known:
                raise InputError(f"{key}: {quantity} is not one of {', '.join(known)}")
            if rule.tests and quantity != "valid":
                raise InputError(f"{key}.{quantity}: only valid takes equals, contains, bits, at_least and at_most")

    def demands(self, quantity: str, given: "Input") -> bool:
        """Whether the map asks for it. A unit or a scale alone does not ask for an optional column."""
        rule = given.fields.get(quantity)
        optional = quantity in self.quantities and not any(quantity in needed for needed in self.enough)
        return rule is not None and bool(rule.field or rule.value or not optional)

    def choose(self, present: Iterable[str], given: "Input") -> set[str] | None:
        """Of the quantities present, those to read: what the user mapped wins over its alternatives."""
        present = set(present)
        whole = [set(needed) for needed in self.enough if present.issuperset(needed)]
        if not whole:
            return None
        mapped = [needed for needed in whole if needed <= {*given.fields, "beacon"}]
        return present - set().union(*self.enough) | set().union(*(mapped or whole))

    def standard_for(self, topic: str, message_type: str) -> Standard | None:
        fitting = (each for each in self.standards if each.type == message_type and re.search(each.only_if, topic))
        return next(fitting, None)

    def instruments(self, raw: Raw) -> list[Bools]:
        """The rows of each."""
        names = set(raw[self.shared_by].tolist()) if self.shared_by else set()
        if not 0 < len(names) <= _MOST_INSTRUMENTS:
            return [np.ones(len(raw["time"]), bool)]
        return [raw[self.shared_by] == name for name in names]

    @cached_property
    def _sample_columns(self) -> list[str | tuple[str, ...]]:
        return [self.columns.get(name, name) for name in self.sample._fields[1:]]

    def sample_of(self, time_s: float, reading: Values) -> Any:
        if self.make_sample:
            return self.make_sample(time_s, reading)
        values = [
            reading[column] if isinstance(column, str) else tuple(reading[part] for part in column)
            for column in self._sample_columns
        ]
        return self.sample(time_s, *values)

    def blanked(self, sample: Any) -> Any:
        """The sample without its values."""
        values = [
            value
            if column in self.never_blank
            else np.nan
            if isinstance(column, str)
            else value and (np.nan,) * len(column)
            for column, value in zip(self._sample_columns, sample[1:], strict=True)
        ]
        return self.sample(sample.time_s, *values)

    def index_of(self, column: str) -> int:
        """Where a sample holds that column."""
        return 1 + self._sample_columns.index(column)

    def arrays_of(self, raw: Raw) -> dict[str, Stream]:
        """By the names that they have in a `Log`."""
        if self.make_arrays:
            return self.make_arrays(raw)
        assert self.arrays
        made = {"time_s": raw["time"]}
        for each in fields(self.arrays)[1:]:
            column = self.columns.get(each.name, each.name)
            values = raw[column] if isinstance(column, str) else np.column_stack([raw[part] for part in column])
            made[each.name] = values.astype(each.default_factory().dtype.type, copy=False)  # type: ignore[operator]
        return {self.name: self.arrays(**made)}

    def raw_of(self, samples: Sequence[Any]) -> Raw:
        """The columns of some samples, of which there must be one."""
        raw = {}
        for column, values in zip(["time", *self._sample_columns], zip(*samples, strict=True), strict=True):
            if isinstance(column, str):
                raw[column] = _padded(values) if isinstance(values[0], np.ndarray) else np.array(values)
            else:
                rows = np.array([row or (np.nan,) * len(column) for row in values], float)
                raw |= dict(zip(column, rows.T, strict=True))
        return raw


def _padded(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """A flat row for each, as a bag gives them."""
    rows = np.full((len(arrays), max(array.size for array in arrays)), np.nan, arrays[0].dtype)
    for row, array in zip(rows, arrays, strict=True):
        row[: array.size] = array.ravel()
    return rows
