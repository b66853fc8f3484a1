"""Decodes many messages of one type at once, into an array for each field that is wanted.

Every message has a cursor, and all cursors move through the definition together, so the work done in Python grows with
the number of fields and not with that of messages. A field's name is its path, as in `twist.linear.x`. One inside an
array gives a row for each message, padded with NaN or "". Numbers come as floats.
Where all fields are wanted, a 64-bit integer also comes whole, under its path followed by `WHOLE`.
"""

import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags.interfaces import Nodetype

from isurus_core.arrays import Bools, Ints
from isurus_core.errors import InputError
from isurus_core.formats.bags.definitions import Types

Columns = dict[str, NDArray[Any]]
CODES = {"bool": "u1", "byte": "u1", "char": "u1", "octet": "u1", "float32": "f4", "float64": "f8"} | {
    f"{sign}int{8 * size}": f"{sign or 'i'}{size}" for sign in ("", "u") for size in (1, 2, 4, 8)
}
WHOLE = "#"
_MAX_FIELDS = 10_000
_MAX_TEXT = 2**20


def leaf(path: str) -> str:
    """A path without its index."""
    return re.sub(r"\[[^\]]*\]", "", path)


class Layout:
    """A type's definition, and which of its fields to keep. `certain` says that it is the messages' own definition."""

    def __init__(self, types: Types, name: str, wanted: Collection[str], certain: bool = False) -> None:
        self.types = types
        self.name = name
        self.certain = certain
        self.fields: dict[str, tuple[str, int]] = {}  # the base type, and how many arrays enclose it
        for path, base, arrays in self._walk((Nodetype.NAME, name), "", 0):
            if base != "string" and base not in CODES:
                raise InputError(f"{name} has a field of the type {base}, which cannot be read")
            if len(self.fields) > _MAX_FIELDS:
                raise InputError(f"{name} has more than {_MAX_FIELDS:,} fields")
            self.fields[path] = base, arrays
        paths = {leaf(path) for path in wanted}
        self.whole = [
            path for path, (base, arrays) in self.fields.items() if "*" in wanted and "int64" in base and not arrays
        ]
        self.kept = {
            path
            for path, (base, arrays) in self.fields.items()
            if (arrays < 2 and (path in paths or path.rpartition(".")[0] in paths)) or ("*" in wanted and not arrays)
        }

    def may_end_with(self, rest: bytes) -> bool:
        """Writers pad a message, some with much. Other bytes left over show that a definition is another version's."""
        return self.certain or len(rest) < 4 or not any(rest)

    def _walk(self, node: Any, path: str, arrays: int) -> Iterator[tuple[str, str, int]]:
        kind, about = node
        if kind == Nodetype.BASE:
            yield path, about[0], arrays
        elif kind == Nodetype.NAME:
            for name, inner in self.types[about][1]:
                yield from self._walk(inner, f"{path}.{name}".lstrip("."), arrays)
        else:
            yield from self._walk(about[0], path, arrays + 1)


def decode(layout: Layout, messages: list[bytes], ros1: bool) -> Columns:
    """The fields kept, and under "" whether each message fitted the definition."""
    cursors = _Cursors(layout, messages, ros1)
    with np.errstate(invalid="ignore"):  # of a signalling NaN
        cursors.read((Nodetype.NAME, layout.name), "", np.arange(len(messages)), 0)
    columns = {path: cursors.column(path) for path in layout.kept}
    columns |= {path + WHOLE: cursors.whole(path) for path in layout.whole}
    sound = cursors.sound & (cursors.at <= cursors.end)
    for row in () if layout.certain else np.flatnonzero(sound & (cursors.end - cursors.at >= 4)):
        sound[row] = layout.may_end_with(cursors.data[cursors.at[row] : cursors.end[row]])
    return columns | {"": sound}


def join(batches: list[Columns]) -> Columns:
    if len(batches) == 1:
        return batches[0]
    joined = {}
    for path, first in batches[0].items():
        parts = [batch[path] for batch in batches]
        if first.ndim == 2:
            width = max(part.shape[1] for part in parts)
            blank = "" if first.dtype == object else np.nan
            parts = [np.pad(part, ((0, 0), (0, width - part.shape[1])), constant_values=blank) for part in parts]
        joined[path] = np.concatenate(parts)
    return joined


class _Cursors:
    def __init__(self, layout: Layout, messages: list[bytes], ros1: bool) -> None:
        self.layout = layout
        self.ros1 = ros1
        self.data = b"".join(messages) + bytes(16)
        lengths = np.fromiter(map(len, messages), np.int64, len(messages))
        self.end = np.cumsum(lengths)
        self.origin = self.end - lengths + (0 if ros1 else 4)
        self.at = self.origin.copy()
        self.sound: Bools = self.at <= self.end
        self.big_endian = np.zeros(len(messages), bool)
        if not ros1:
            encapsulation = self._view(">u2")[self.origin - 4]
            self.sound &= encapsulation <= 1
            self.big_endian = encapsulation == 0
        self.pieces: dict[str, list[tuple[Ints, Any, NDArray[Any]]]] = {path: [] for path in layout.kept}

    def read(self, node: Any, path: str, rows: Ints, index: int) -> None:
        """Moves the cursors of `rows` past one field, which is item `index` of the array that encloses it."""
        kind, about = node
        if kind == Nodetype.NAME:
            for name, inner in self.layout.types[about][1]:
                if not (self.ros1 and name == "structure_needs_at_least_one_member"):
                    self.read(inner, f"{path}.{name}".lstrip("."), rows, index)
        elif kind == Nodetype.BASE and about[0] == "string":
            self._string(path, rows, index)
        elif kind == Nodetype.BASE:
            at = self._advance(rows, int(CODES[about[0]][1]), 1)
            if path in self.pieces:
                self.pieces[path].append((rows, index, self._gather(CODES[about[0]], at, rows)))
        else:
            item, length = about
            counts = self._count(rows) if kind == Nodetype.SEQUENCE else self._fitting(rows, np.full(len(rows), length))
            if item[0] == Nodetype.BASE and item[1][0] != "string":
                self._numbers(path, CODES[item[1][0]], rows[counts > 0], counts[counts > 0])
                return
            for index in range(counts.max(initial=0)):
                going = (counts > index) & self.sound[rows]
                rows = rows[going]
                counts = counts[going]
                if not len(rows):
                    break
                self.read(item, path, rows, index)

    def column(self, path: str) -> NDArray[Any]:
        base, arrays = self.layout.fields[path]
        pieces = [(rows, index, values) for rows, index, values in self.pieces[path] if len(rows)]
        width = max((int(np.max(index)) + 1 for _, index, _ in pieces), default=0) if arrays else 1
        if width * len(self.at) > 8 * len(self.data) + 2**20:
            raise InputError(f"the lengths of {path} in {self.layout.name} differ too much to be read as a table")
        dtype = object if base == "string" else np.float32 if base == "float32" and arrays else np.float64
        column = np.full((len(self.at), width), "" if base == "string" else np.nan, dtype)
        with np.errstate(invalid="ignore"):
            for rows, index, values in pieces:
                column[rows, index] = values
        return column if arrays else column[:, 0]

    def whole(self, path: str) -> NDArray[Any]:
        column = np.zeros(len(self.at), CODES[self.layout.fields[path][0]])
        for rows, _, values in self.pieces[path]:
            column[rows] = values
        return column

    def _view(self, dtype: str) -> NDArray[Any]:
        """The number that begins at each byte."""
        return np.ndarray(len(self.data) - 8, dtype, self.data, strides=(1,))

    def _gather(self, code: str, at: Ints, rows: Ints) -> NDArray[Any]:
        values = self._view("<" + code)[at]
        swapped = self.big_endian[rows]
        values[swapped] = values[swapped].byteswap()
        return values

    def _advance(self, rows: Ints, size: int, counts: Any) -> Ints:
        """Where the next `counts` items begin. A message that has no room for them is unsound."""
        at = self.at[rows]
        end = self.end[rows]
        if not self.ros1:
            at += (self.origin[rows] - at) & (size - 1)
        after = at + size * counts
        self.sound[rows[after > end]] = False
        self.at[rows] = np.minimum(after, end)
        return np.minimum(at, end)

    def _count(self, rows: Ints) -> Ints:
        return self._fitting(rows, self._gather("u4", self._advance(rows, 4, 1), rows).astype(np.int64))

    def _fitting(self, rows: Ints, counts: Ints) -> Ints:
        self.sound[rows[counts > self.end[rows] - self.at[rows]]] = False
        return np.where(self.sound[rows], counts, 0)

    def _string(self, path: str, rows: Ints, index: int) -> None:
        counts = self._count(rows)
        at = self._advance(rows, 1, counts)
        if path in self.pieces and (same := self._one_text(at, counts)) is not None:
            self.pieces[path].append((rows, index, np.array([same], object)))
        elif path in self.pieces:
            spans = zip(at.tolist(), (at + np.minimum(counts, _MAX_TEXT)).tolist(), strict=True)
            cells = [self.data[start:end] for start, end in spans]
            texts = {cell: cell.rstrip(b"\0").decode(errors="replace") for cell in set(cells)}
            self.pieces[path].append((rows, index, np.array([texts[cell] for cell in cells], object)))

    def _one_text(self, at: Ints, counts: Ints) -> str | None:
        """The text, if it is the same in all messages, as a frame's name mostly is."""
        if not len(at) or counts[0] > 64 or (counts != counts[0]).any():
            return None
        cells = np.frombuffer(self.data, np.uint8).take(at[:, None] + np.arange(counts[0]), mode="clip")
        return cells[0].tobytes().rstrip(b"\0").decode(errors="replace") if (cells == cells[0]).all() else None

    def _numbers(self, path: str, code: str, rows: Ints, counts: Ints) -> None:
        size = int(code[1])
        at = self._advance(rows, size, counts)
        if path in self.pieces:
            counts = np.where(self.sound[rows], counts, 0)
            index = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
            rows = np.repeat(rows, counts)
            self.pieces[path].append((rows, index, self._gather(code, np.repeat(at, counts) + size * index, rows)))
