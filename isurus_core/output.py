"""Writes a command's results whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from isurus_core.errors import InputError


@contextmanager
def result_folder(out: Path, command: str) -> Iterator[Path]:
    """An empty folder to write in. What it holds moves to `out` if the block ends without an error."""
    out.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=f".isurus-{command}-", dir=out))
    try:
        yield staging
        entries = list(staging.iterdir())
        for entry in entries:
            if (out / entry.name).exists():
                raise InputError(f"{out / entry.name} exists: choose another --out")
        for entry in entries:
            entry.rename(out / entry.name)
    finally:
        shutil.rmtree(staging)
