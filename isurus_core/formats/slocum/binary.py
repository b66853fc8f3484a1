"""The frame of a Slocum's binary file: its header, its list of sensors, and which of its cycles are whole.

`dbdreader` decodes the values. It trusts its input, and writes beside it, so it is only ever given a sound copy.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

import lz4.block
import numpy as np

from isurus_core.formats.native import DamagedFileError

_LABEL = b"dbd_label:"
_ENCODING = "5"
_BLOCK_BYTES = 32768  # of a compressed file, unpacked
_KNOWN_BYTES = 16  # the first cycle holds constants, which show the byte order
_CYCLE = ord("d")
_END = ord("X")
_UPDATED = 2
_IMPOSSIBLE = 2**24  # as the size of a cycle with a state that does not exist
_CYCLES_TO_TRUST = 4
_SENSOR = re.compile(rb"s: +[TF] +\d+ +(-1|\d+) +([1248]) +[!-~]+ +[!-~]+\s*")


@dataclass(frozen=True)
class Header:
    tags: dict[str, str]
    end: int  # where the binary part begins
    sensors: bytes  # the list of them, if it is not in a cache file

    @property
    def cache_id(self) -> str:
        return self.tags["sensor_list_crc"].lower()


def decompressed(data: bytes) -> tuple[bytes, bool]:
    """Of a file in LZ4 blocks, each after its size; and whether all could be read. Others are left as they are."""
    if data.startswith((_LABEL, b"s:")):
        return data, True
    blocks = []
    at = 0
    while at < len(data):
        end = at + 2 + int.from_bytes(data[at : at + 2], "big")
        try:
            blocks.append(lz4.block.decompress(data[at + 2 : end], _BLOCK_BYTES))
        except lz4.block.LZ4BlockError:
            return b"".join(blocks), False
        at = end
    return b"".join(blocks), at == len(data)


def header_of(data: bytes) -> Header:
    if not data.startswith(_LABEL):
        raise DamagedFileError("has no header of a Slocum's")
    tags: dict[str, str] = {}
    at = 0
    try:
        while len(tags) < int(tags.get("num_ascii_tags", 3)):
            end = data.index(b"\n", at) + 1
            key, value = data[at:end].decode("ascii").split(":", 1)
            tags[key] = value.strip()
            at = end
        start = at
        for _ in range(0 if int(tags["sensor_list_factored"]) else int(tags["total_num_sensors"])):
            at = data.index(b"\n", at) + 1
        counted = (int(tags["sensors_per_cycle"]) + 3) // 4 == int(tags["state_bytes_per_cycle"])
        if not (counted and int(tags["total_num_sensors"]) and re.fullmatch("[0-9a-fA-F]{8}", tags["sensor_list_crc"])):
            raise ValueError
        if tags["encoding_ver"] != _ENCODING:
            raise DamagedFileError(f"has the encoding {tags['encoding_ver'][:10]}, and only {_ENCODING} is known")
    except (ValueError, KeyError):
        raise DamagedFileError("has a broken header") from None
    return Header(tags, at, data[start:at])


@lru_cache(maxsize=16)
def sizes_in(sensors: bytes, total: int, logged: int) -> tuple[int, ...] | None:
    """The bytes that each logged sensor takes; None unless the list is whole, and has so many of each."""
    rows = [_SENSOR.fullmatch(line) for line in sensors.splitlines()[:total]]
    sizes = tuple(int(row[2]) for row in rows if row and row[1] != b"-1")
    return sizes if all(rows) and (len(rows), len(sizes)) == (total, logged) else None


@lru_cache(maxsize=16)
def _bytes_by_state(sizes: tuple[int, ...]) -> np.ndarray:
    """For each byte of a cycle's states and each value of it, the bytes that its four sensors add to the cycle."""
    padded = np.r_[sizes, np.zeros(-len(sizes) % 4, int)].reshape(-1, 4)
    states = (np.arange(256)[:, None] >> np.array([6, 4, 2, 0])) & 3
    return (padded @ (states == _UPDATED).T + _IMPOSSIBLE * ((padded > 0) @ (states > _UPDATED).T)).ravel()


def whole_cycles(data: bytes, header: Header, sizes: tuple[int, ...]) -> tuple[bytes, str]:
    """The file without its broken cycles, and what was lost. A cycle is whole if the next begins where it ends."""
    at = header.end + _KNOWN_BYTES
    if data[header.end + 2 : header.end + 4] not in (b"\x12\x34", b"\x34\x12") or len(data) < at:
        raise DamagedFileError("is broken before its first reading")
    table = _bytes_by_state(sizes)
    offsets = np.arange(0, len(table), 256)
    octets = np.frombuffer(data, np.uint8)
    size = len(data.rstrip(b"\x1a"))  # with which a modem's transfer pads a file

    def end_of(start: int) -> int | None:
        states = octets[start + 1 : start + 1 + len(offsets)]
        if data[start] != _CYCLE or len(states) < len(offsets):
            return None
        end = start + 1 + len(offsets) + int(table[offsets + states].sum())
        return end if size <= end <= len(data) or (end < size and data[end] in (_CYCLE, _END)) else None

    def is_over(start: int) -> bool:
        return start >= size or (start == size - 1 and data[start] == _END)

    def goes_on(start: int | None) -> bool:
        for _ in range(_CYCLES_TO_TRUST):
            if start is None or is_over(start):
                return False
            start = end_of(start)
        return start is not None

    kept = [data[:at]]
    damage = ""
    while not is_over(at):
        if end := end_of(at):
            kept.append(data[at:end])
            at = end
            continue
        at = next((each.start() for each in re.compile(b"d").finditer(data, at + 1) if goes_on(each.start())), size)
        damage = damage or ("is cut short" if at == size else "has broken cycles")
    return b"".join([*kept, b"X"]), damage
