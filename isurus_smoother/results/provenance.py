"""What a result was made from."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from isurus_core import __version__
from isurus_core.formats import formats_of
from isurus_core.formats.bags import Bags
from isurus_core.formats.format import log_folder
from isurus_core.formats.tables import find_table
from isurus_core.ingest.choosing import given_for
from isurus_core.ingest.opening import mission_in
from isurus_core.mission import Mission
from isurus_core.output import sha256
from isurus_core.streams import KINDS
from isurus_smoother.results.folders import with_names_only

BAG_SUFFIXES = (".mcap", ".db3", ".bag", ".zstd")
_OWN_FILES = ("mission.yaml", "mission.yml", "metadata.yaml")


def files_beside(log_path: Path) -> list[Path]:
    """All that a reader might open of a log."""
    if log_path.is_file() and log_path.name != "metadata.yaml":
        return [log_path]
    folder = log_folder(log_path)
    return sorted(path for path in (*folder.glob("*"), *folder.glob("bag/*")) if path.is_file())


def log_files(log_path: Path, mission: Mission) -> list[Path]:
    """The files of the recording itself, and not the results or notes that may lie among them."""
    own = [path for path in files_beside(log_path) if path.name.lower() in _OWN_FILES or path.suffix in BAG_SUFFIXES]
    own += [file for each in formats_of(log_path) if not isinstance(each, Bags) for file in each.files()]
    given = {name: given_for(mission.inputs, name) for name in KINDS}
    tables = (find_table(log_path, name, keys) for name, keys in given.items() if keys.use and not keys.topic)
    own += [mission_path] if (mission_path := mission_in(log_path)) else []
    return [*(own or [log_path] * log_path.is_file()), *(path for path in tables if path)]


def provenance(inputs: Iterable[Path], mission: Mission, **settings: Any) -> dict[str, Any]:
    """With no folders and no date, so that the same inputs give the same bytes anywhere."""
    # A raster may be a folder of files.
    every = (file for path in inputs for file in (sorted(path.iterdir()) if path.is_dir() else [path]))
    files = dict.fromkeys(file.absolute() for file in every if not file.is_dir())
    return {
        "version": __version__,
        "inputs": [{"file": path.name, "bytes": path.stat().st_size, "sha256": sha256(path)} for path in files],
        "settings": settings | {"mission": with_names_only(mission.model_dump(mode="json", exclude_none=True))},
    }
