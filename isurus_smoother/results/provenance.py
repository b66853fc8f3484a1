"""What a result was made from."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from isurus_core import __version__
from isurus_core.mission import Mission
from isurus_core.output import sha256

_BAG_SUFFIXES = (".mcap", ".db3", ".bag", ".zstd")
_TABLES = ("attitude", "propeller", "velocity", "depth", "ranges", "gnss", "positions", "ctd", "altitude")
_LOG_FILES = ("mission.yaml", "metadata.yaml", *(f"{name}.csv" for name in _TABLES))


def log_files(log_path: Path) -> list[Path]:
    """The files of the recording itself, and not the results or notes that may lie among them."""
    if not log_path.is_dir():
        return [log_path]
    files = sorted(path for path in log_path.iterdir() if path.is_file())
    return [path for path in files if path.name.lower() in _LOG_FILES or path.suffix.lower() in _BAG_SUFFIXES]


def provenance(inputs: Iterable[Path], mission: Mission, **settings: Any) -> dict[str, Any]:
    """With no folders and no date, so that the same inputs give the same bytes anywhere."""
    files = dict.fromkeys(path.absolute() for path in inputs)
    return {
        "version": __version__,
        "inputs": [{"file": path.name, "bytes": path.stat().st_size, "sha256": sha256(path)} for path in files],
        "settings": settings | {"mission": mission.model_dump(mode="json", exclude_none=True)},
    }
