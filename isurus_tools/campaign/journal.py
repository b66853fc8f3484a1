"""The runs that have ended, kept as they end, so that an interrupted campaign resumes."""

import hashlib
import importlib.util
import json
from functools import cache
from pathlib import Path
from typing import Any

Row = dict[str, Any]

_PACKAGES = ("isurus_core", "isurus_nav", "isurus_sim", "isurus_smoother", "isurus_tools")


class Journal:
    """A line of JSON for each run. It is only a cache: deleting it loses nothing but time."""

    def __init__(self, out: Path, command: str) -> None:
        self.path = out / f".isurus-{command}-journal.jsonl"

    def read(self) -> dict[str, Row]:
        rows = {}
        for line in self.path.read_bytes().splitlines() if self.path.is_file() else ():
            try:
                entry = json.loads(line)
                rows[entry["key"]] = dict(entry["row"])
            except (ValueError, LookupError, TypeError):
                continue  # cut short by the interruption: that run is repeated
        return rows

    def add(self, key: str, row: Row) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps({"key": key, "row": row}))


def job_key(*parts: object) -> str:
    """The same for two jobs only if the same code does the same work."""
    return hashlib.sha256(repr((code_digest(), parts)).encode()).hexdigest()[:24]


def file_state(path: Path) -> tuple[str, int, int] | None:
    """Changes when the file does, and costs no reading."""
    return (str(path), path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else None


@cache
def code_digest() -> str:
    """Of the source, since two checkouts of one version can differ."""
    digest = hashlib.sha256()
    for package in _PACKAGES:
        spec = importlib.util.find_spec(package)
        assert spec and spec.origin
        for path in sorted(Path(spec.origin).parent.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()
