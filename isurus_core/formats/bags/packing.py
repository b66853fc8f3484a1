"""Decompression that yields what it can of a stream that was cut."""

import bz2
import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import lz4.frame
import zstandard

from isurus_core.errors import InputError
from isurus_core.formats.limits import MAX_RECORD_BYTES

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def pieces(compression: str, packed: BinaryIO) -> Iterator[bytes]:
    stream: Any
    if compression == "zstd":
        stream = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True, closefd=False)
    else:
        stream = (lz4.frame.open if compression == "lz4" else bz2.open)(packed, "rb")
    with suppress(zstandard.ZstdError, EOFError, OSError, RuntimeError):  # the callers check what they got
        while piece := stream.read1(2**17):
            yield piece


def unpack(compression: str, packed: bytes) -> bytes:
    if compression in ("", "none"):
        return packed
    if compression not in ("zstd", "lz4", "bz2"):
        return b""
    parts = []
    size = 0
    for piece in pieces(compression, io.BytesIO(packed)):
        parts.append(piece)
        size += len(piece)
        if size > MAX_RECORD_BYTES:
            raise InputError(f"a chunk of the bag unpacks to more than the limit of {MAX_RECORD_BYTES >> 20} MiB")
    return b"".join(parts)
