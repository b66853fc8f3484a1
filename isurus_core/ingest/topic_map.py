"""An input's map, compiled against a message type: from the fields of one message, or of many, to quantities."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from isurus_core.errors import InputError
from isurus_core.formats.bags.decode import Layout, leaf
from isurus_core.ingest import fields
from isurus_core.mission.reading import FieldMap, Input
from isurus_core.streams import KINDS, STREAMS
from isurus_core.streams.elementwise import Value, Values, each
from isurus_core.streams.standard import JOINT_STATE, Standard

_STAMP = "header.stamp"
_FRAME = "header.frame_id"
_INDEX = re.compile(r"\[([^\]]*)\]")
Getter = Callable[[Values], Value]


def wanted_paths(stream: str, topic: str, message_type: str, given: Input) -> set[str]:
    """The fields that a map may read. Those that the type lacks do no harm."""
    standard = STREAMS[stream].standard_for(topic, message_type)
    paths = {_STAMP, _FRAME, *given.where, *(standard.fields.values() if standard else ())}
    paths |= {path for rule in given.fields.values() for path in rule.field}
    return paths | {_names_beside(path) for path in paths if _INDEX.search(path)}


def _names_beside(path: str) -> str:
    """Where an item's name is: beside its array, as in a JointState, or within the item."""
    array, _, within = re.sub(r"\[.*\]", "[", path).partition("[")
    return f"{array}.name" if within else f"{array.rpartition('.')[0]}.name".lstrip(".")


class TopicMap:
    """Raises InputError, with the map that would do, if the type cannot give the stream."""

    def __init__(self, stream: str, topic: str, layout: Layout, given: Input) -> None:
        self.stream = stream
        self.topic = topic
        self._layout = layout
        self._given = given
        self.standard = standard = self._standard()
        self._vouches = False
        self.is_wide = False  # some quantity is a whole array
        self._standard_getters = {
            name: self._getter(path) for name, path in (standard.fields if standard else {}).items()
        }
        self._frame = _FRAME if _FRAME in layout.fields else None
        self._rules: dict[str, tuple[Getter | None, FieldMap]] = {}
        present = (
            {*self._standard_getters, "valid", *(["sigma"] if "latitude" in self._standard_getters else [])}
            if standard
            else set()
        )
        for quantity, rule in given.fields.items():
            if quantity != "time":
                if rule.field or rule.value or quantity in present:
                    self._rules[quantity] = self._mapped(rule, quantity), rule
                elif KINDS[stream].demands(quantity, given):
                    raise InputError(f"{topic}: say which field gives {quantity}")
        self._selectors = [(self._getter(path), names) for path, names in given.where.items()]
        chosen = KINDS[stream].choose({*present, *self._rules}, given) if stream in KINDS else None
        if chosen is None and not standard:
            raise InputError(self._needs_a_map())
        self._unchosen = {*present, *self._rules} - chosen if chosen and KINDS[stream].role != "live" else set()
        self._time = given.fields.get("time", FieldMap())
        self._time_path = self._time.field[0] if self._time.field else _STAMP
        self._stamp = f"{self._time_path}.sec", f"{self._time_path}.nanosec"
        self._is_stamp = self._stamp[1] in layout.fields
        self._time_getter = self._getter(self._time_path) if self._time.field and not self._is_stamp else None
        if self._time.field and self._is_array(self._stamp[1] if self._is_stamp else self._time_path):
            raise InputError(f"{topic}: {self._time_path} is an array, and cannot be the time")

    def quantities(self, values: Values) -> Values:
        """In the units of `Kind`, with `frame_id`, and `selected` if the input has a `where`."""
        found = {name: get(values) for name, get in self._standard_getters.items()}
        if self.standard:
            found = self.standard.finish(found)
        if "unset" in found:
            # A driver that does vouch for some of its fixes means something by not vouching for the others.
            self._vouches |= bool(np.any(found.pop("vouched")))
            found["valid"] = found["valid"] | (found.pop("unset") & (not self._vouches))
        if "frame_id" not in found:
            found["frame_id"] = values[self._frame] if self._frame else ""
        if self.standard and self.standard.type == JOINT_STATE and _width(values["velocity"]) > 1:
            joints = ", ".join(filter(None, np.atleast_2d(values["name"])[0].tolist()))[:200]
            raise InputError(
                f"{self.topic} has several joints ({joints}), so say which is the propeller, "
                'as in fields: {rpm: {field: "velocity[NAME]", unit: rad/s}}'
            )
        for quantity, (get, rule) in self._rules.items():
            value = get(values) if get else found.get(quantity, 1.0)
            subject = f"{self.topic}: {quantity}"
            if quantity == "valid":
                found[quantity] = fields.validity(value, rule, self.stream, subject)
            elif quantity in KINDS[self.stream].texts:
                found[quantity] = each(fields.name_of, value)
            else:
                found[quantity] = fields.converted(value, rule, KINDS[self.stream].units[quantity], subject)
        for get, names in self._selectors:
            found["selected"] = found.get("selected", True) & fields.is_among(get(values), names)
        for name in self._unchosen:
            found.pop(name, None)
        return found

    def time_s(self, values: Values, epoch_ns: int = 0) -> Value | None:
        """From the epoch on the messages' own clock; None if they have no time, or the user distrusts it."""
        if self._given.stamp == "receive":
            return None
        if self._is_stamp:
            seconds = values[self._stamp[0]]
            nanoseconds = values[self._stamp[1]]
            if "time" not in self._given.fields:
                return (seconds - epoch_ns // 10**9) + (nanoseconds - epoch_ns % 10**9) / 1e9
            return fields.converted(seconds + nanoseconds / 1e9, self._time, "s", self.topic) - epoch_ns / 1e9
        if self._time_getter is None:
            return None
        value = self._time_getter(values)
        time_s = fields.seconds(np.atleast_1d(value), self._time, f"{self.topic}: {self._time_path}") - epoch_ns / 1e9
        return time_s if isinstance(value, np.ndarray) else float(time_s[0])

    def _standard(self) -> Standard | None:
        """A map of its own for the one thing that a bare number or a joint gives leaves nothing to its standard."""
        standard = STREAMS[self.stream].standard_for(self.topic, self._layout.name)
        mapped = any(
            rule.field or rule.value for name, rule in self._given.fields.items() if name not in ("time", "valid")
        )
        if standard and standard.type.startswith(("std_msgs/", JOINT_STATE)) and mapped:
            return None
        return standard

    def _needs_a_map(self) -> str:
        kind = KINDS[self.stream]
        known = [path for path in self._layout.fields if not path.startswith("header.")]
        blanks = ", ".join(f"{name}: {known[0] if len(known) == 1 else 'FIELD'}" for name in kind.enough[0])
        return (
            f"{self.topic} is a {self._layout.name} and not a {kind.topic.type}, so inputs.{self.stream}.fields "
            f"must map {kind.needs}, as in {self.stream}: {{topic: {self.topic}, fields: {{{blanks}}}}}; "
            f"its fields are {', '.join(known)[:600]}"
        )

    def _is_array(self, path: str) -> bool:
        return bool(self._layout.fields[leaf(path)][1]) and not _INDEX.search(path)

    def _mapped(self, rule: FieldMap, quantity: str) -> Getter | None:
        """The fields that a rule names, or its constants, side by side if there are several."""
        getters = [self._getter(path) for path in rule.field] or [_constant(value) for value in rule.value]
        if len(getters) > 1 or any(map(self._is_array, rule.field)):
            if not KINDS[self.stream].pinged:
                raise InputError(f"{self.topic}: {quantity} is an array; name one item of it, as in data[0]")
            self.is_wide = True
        if len(getters) > 1:
            return lambda values: np.column_stack([get(values) for get in getters])
        return getters[0] if getters else None

    def _getter(self, path: str) -> Getter:
        name = leaf(path)
        index = _INDEX.search(path)
        layout = self._layout
        if name not in layout.kept:
            raise InputError(f"{self.topic} has no field {path}; it has {', '.join(layout.fields)[:600]}")
        if index is None:
            return lambda values: values[name]
        blank = "" if layout.fields[name][0] == "string" else math.nan
        number = int(index[1]) if re.fullmatch(r"\d{1,9}", index[1]) else None
        names = _names_beside(path)
        if not layout.fields[name][1] or (number is None and names not in layout.kept):
            raise InputError(f"{self.topic}: no message has an item {path}")

        def item(values: Values) -> Value:
            items = values[name]
            if type(items) is list:
                at = number if number is not None else [*values[names], index[1]].index(index[1])
                return items[at] if at < len(items) and (number is not None or at < len(values[names])) else blank
            width = items.shape[1] if number is not None else min(items.shape[1], values[names].shape[1])
            chosen = np.arange(width) == number if number is not None else values[names][:, :width] == index[1]
            if not chosen.any():
                if len(items) > 1:
                    raise InputError(f"{self.topic}: no message has an item {path}")
                return np.full(len(items), blank)
            picked = items[np.arange(len(items)), chosen.argmax(axis=-1)]
            return np.where(chosen.any(axis=-1), picked.astype(object if blank == "" else float), blank)

        return item


def _constant(text: str) -> Getter:
    """Arrays of many messages have a column "", which tells how many there are."""
    return lambda values: np.full(len(values[""]), text) if "" in values else text


def _width(items: Any) -> int:
    return len(items) if type(items) is list else items.shape[1]
