"""One CDR message as the fields that are wanted, for a live node. `rosbags` decodes it."""

import struct
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_typestore

from isurus_core.formats.bags.decode import Layout

_HEAD = 4  # the bytes before a message, of which the second gives its byte order


class MessageDecoder:
    def __init__(self, layout: Layout) -> None:
        self._store = get_typestore(Stores.EMPTY)
        self._store.register(layout.types)
        # Not through `deserialize_cdr`, which refuses the padding that some middlewares add.
        self._definition = self._store.get_msgdef(layout.name)
        self._fields_of = field_getter(layout)

    def __call__(self, data: bytes) -> dict[str, Any] | None:
        """A number or text for each field, or a list for one inside an array. None if the message does not fit."""
        if len(data) < _HEAD or data[0] or data[1] > 1:
            return None
        definition = self._definition
        decode = definition.deserialize_cdr_le if data[1] else definition.deserialize_cdr_be
        try:
            message, size = decode(data[_HEAD:], 0, definition.cls, self._store)
        except (struct.error, ValueError, IndexError):
            return None
        return self._fields_of(message) if _HEAD + size <= len(data) else None


def field_getter(layout: Layout) -> Callable[[Any], dict[str, Any]]:
    """For a message object, be it of `rosbags` or of `rclpy`."""
    getters = [(path, _getter(layout, path)) for path in layout.kept]
    return lambda message: {path: get(message) for path, get in getters}


def _getter(layout: Layout, path: str) -> Callable[[Any], Any]:
    plain = str if layout.fields[path][0] == "string" else float
    parts = path.split(".")
    node: Any = Nodetype.NAME, layout.name
    for count, part in enumerate(parts, 1):
        node = dict(layout.types[node[1]][1])[part]
        if node[0] in (Nodetype.ARRAY, Nodetype.SEQUENCE):
            within = attrgetter(".".join(parts[count:])) if parts[count:] else None
            return partial(_items, attrgetter(".".join(parts[:count])), within, plain)
    get = attrgetter(path)
    return get if layout.fields[path][0] in ("string", "float32", "float64") else lambda message: float(get(message))


def _items(array_of: Callable[[Any], Any], within: Callable[[Any], Any] | None, plain: type, message: Any) -> list[Any]:
    items = array_of(message)
    if within:
        return [plain(within(item)) for item in items]
    return items.astype(float).tolist() if hasattr(items, "astype") else list(map(plain, items))
