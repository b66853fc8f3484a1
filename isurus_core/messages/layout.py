"""Packs a message as CDR in one call, with a layout that is worked out from the message's definition."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from struct import Struct, calcsize, pack
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rosbags.interfaces import Nodetype
from rosbags.typesys.store import Typestore

from isurus_core.messages.definitions import typestore

Packer = Callable[..., bytes]

_LITTLE_ENDIAN_CDR = b"\0\1\0\0"
_CODES = {"bool": "?", "byte": "B", "char": "B", "float32": "f", "float64": "d"}
_CODES |= {"int8": "b", "int16": "h", "int32": "i", "int64": "q"}
_CODES |= {f"u{name}": code.upper() for name, code in _CODES.items() if name.startswith("int")}


class _Leaf(NamedTuple):
    path: str
    kind: str  # "number", "string" or "sequence", or "count" for the length of a sequence of messages
    code: str  # of `struct`, for one element
    length: int = 0


def packer(
    message_type: str, fields: Sequence[str], constants: Mapping[str, Any] | None = None, store: Typestore | None = None
) -> Packer:
    """A function from the values of `fields` to CDR. Every other field holds its constant, or is zero or empty.

    A field is a path, as in `pose.covariance[7]` or `transforms[0].child_frame_id`. One that names a message or an
    array of fixed size stands for all the numbers in it. A string or a sequence of numbers is one value.
    """
    constants = constants or {}
    leaves = list(_leaves(store or typestore(), (Nodetype.NAME, message_type), "", [*fields, *constants]))
    given = [leaf for field in fields for leaf in _within(leaves, field, message_type)]
    fixed = {leaf.path: value for field, value in constants.items() for leaf in _within(leaves, field, message_type)}
    sized = [(index, leaf) for index, leaf in enumerate(given) if leaf.kind != "number"]
    if not sized:
        return _compile(leaves, given, fixed, ())

    @lru_cache(maxsize=256)
    def for_sizes(*sizes: int) -> Packer:
        return _compile(leaves, given, fixed, sizes)

    def pack_sized(*values: Any) -> bytes:
        ready, sizes = list(values), []
        for index, leaf in sized:
            ready[index] = data = _bytes(leaf, ready[index])
            sizes.append(len(data))
        return for_sizes(*sizes)(*ready)

    return pack_sized


def stamped_rows(pack_one: Packer, stamps_ns: NDArray[np.int64], columns: Sequence[Any]) -> NDArray[np.uint8]:
    """A row of bytes for each stamp: the message, with a header first, that `pack_one` makes of those float64s."""
    # Numbers whose bytes nothing else in a message has show where each value goes.
    markers = np.pi * 1e100 * np.arange(1, len(columns) + 1)
    template = pack_one(*markers.tolist())
    rows = np.tile(np.frombuffer(template, np.uint8), (len(stamps_ns), 1))
    stamp_at = len(_LITTLE_ENDIAN_CDR)
    rows[:, stamp_at : stamp_at + 8].view("<i4")[:] = np.column_stack(np.divmod(stamps_ns, 10**9))
    for marker, values in zip(markers, columns, strict=True):
        at = template.index(pack("<d", marker))
        rows[:, at : at + 8].view("<f8")[:, 0] = values
    return rows


def _leaves(store: Typestore, field: Any, path: str, named: Sequence[str]) -> Iterator[_Leaf]:
    """The fields that are not messages, in their order on the wire."""
    kind, detail = field
    if kind == Nodetype.NAME:
        for name, inner in store.fielddefs[detail][1]:
            yield from _leaves(store, inner, f"{path}.{name}".lstrip("."), named)
    elif kind == Nodetype.BASE:
        yield _Leaf(path, "string", "B") if detail[0] == "string" else _Leaf(path, "number", _CODES[detail[0]])
    else:
        element, count = detail
        if kind == Nodetype.SEQUENCE and element[0] == Nodetype.BASE and element[1][0] in _CODES:
            yield _Leaf(path, "sequence", _CODES[element[1][0]])
            return
        if kind == Nodetype.SEQUENCE:
            count = len({name[len(path) :].partition("]")[0] for name in named if name.startswith(f"{path}[")})
            yield _Leaf(path, "count", "I", count)
        for index in range(count):
            yield from _leaves(store, element, f"{path}[{index}]", named)


def _within(leaves: list[_Leaf], field: str, message_type: str) -> list[_Leaf]:
    found = [leaf for leaf in leaves if leaf.path == field or leaf.path.startswith((f"{field}.", f"{field}["))]
    if not found:
        raise KeyError(f"{message_type} has no field {field}")
    return found


def _bytes(leaf: _Leaf, value: Any) -> bytes:
    return value.encode() + b"\0" if leaf.kind == "string" else np.asarray(value, "<" + leaf.code).tobytes()


def _compile(leaves: list[_Leaf], given: list[_Leaf], fixed: Mapping[str, Any], sizes: Sequence[int]) -> Packer:
    """`sizes` are those, in bytes, of the given strings and sequences. All between two values is packed here, once."""
    size_of = dict(zip((leaf for leaf in given if leaf.kind != "number"), sizes, strict=True))
    form, arguments = "<", list[str]()
    run, offset = _LITTLE_ENDIAN_CDR, 0

    def add(data: bytes, alignment: int) -> None:
        nonlocal run, offset
        data = bytes(-offset % alignment) + data
        run, offset = run + data, offset + len(data)

    def end_run() -> None:
        nonlocal form, run
        if any(run):
            arguments.append(repr(run))
        form, run = form + f"{len(run)}{'s' if any(run) else 'x'}", b""

    for leaf in leaves:
        code, width = leaf.code, calcsize("<" + leaf.code)
        if leaf.kind in ("number", "count"):
            data = pack("<" + code, fixed.get(leaf.path, leaf.length))
        else:
            empty = "" if leaf.kind == "string" else ()
            data = bytes(size_of[leaf]) if leaf in size_of else _bytes(leaf, fixed.get(leaf.path, empty))
            add(pack("<I", len(data) // width), 4)
            code = f"{len(data)}s"
        alignment = width if data else 1
        if leaf in given:
            add(b"", alignment)
            end_run()
            form, offset = form + code, offset + len(data)
            arguments.append(f"v{given.index(leaf)}")
        else:
            add(data, alignment)
    end_run()
    # Written out, as `dataclasses` does it: sorting the values at each call would cost as much as packing them.
    values = ", ".join(f"v{index}" for index in range(len(given)))
    return eval(f"lambda {values}: pack({', '.join(arguments)})", {"pack": Struct(form).pack})
