"""Opens the files that users write."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from isurus_core.errors import InputError

# Those in which Excel and Notepad save, each with the codec that reads it. Latin-1 takes any byte of a serial glitch.
_CODECS = {"ascii": "utf-8", "utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252", "latin_1": "cp1252"}


def encoding_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            if all(block.isascii() and b"\0" not in block for block in iter(lambda: file.read(1 << 20), b"")):
                return "utf-8"
        from charset_normalizer import from_path  # it holds the whole file in memory, and decodes it in each way

        found = from_path(path, cp_isolation=list(_CODECS), threshold=math.inf, preemptive_behaviour=False)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    fitting = {name for match in found for name in match.could_be_from_charset}
    return next((codec for name, codec in _CODECS.items() if name in fitting), "utf-8")


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[TextIO]:
    """`encoding` is what `encoding_of` gave, for a file that is opened more than once."""
    try:
        with path.open(encoding=encoding or encoding_of(path), errors="replace") as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
