"""Whether the result in a folder is of the same dive. Its summary says what it was made from."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from isurus_core.errors import InputError
from isurus_core.formats import formats_of
from isurus_core.formats.format import log_folder
from isurus_core.formats.native import Native
from isurus_core.log import Log
from isurus_core.output import sha256
from isurus_core.streams import KINDS
from isurus_smoother.results.provenance import BAG_SUFFIXES, files_beside

_NO_VEHICLES = (".yaml", ".yml", ".csv", ".txt", ".cnv", ".tif", ".tiff")  # missions, casts, tides and charts
_ANOTHER = "the result of another log"
_UNKNOWN = "a result whose summary.json does not show it to be of this log"


@dataclass(frozen=True)
class _Earlier:
    recording: dict[str, str]  # the hash of each file, by its name; not the mission, which may be edited
    sizes: set[int]
    mapped: list[str]  # the tables that its mission named
    clocks: Any
    span_s: tuple[float, float]


def other_log(out: Path, log_path: Path) -> str:
    """What `out` holds, unless it is a result of this log. Only files that may be the earlier ones are read."""
    if (earlier := _read(out)) is None:
        return _UNKNOWN
    if not log_path.exists():  # the reader says so better
        return ""
    paths = [*files_beside(log_path), *(log_folder(log_path) / name for name in earlier.mapped)]
    paths = list(dict.fromkeys([*paths, *_vehicles_files(log_path)]))
    alike = [
        path
        for path in paths
        if path.is_file() and (path.name in earlier.recording or path.stat().st_size in earlier.sizes)
    ]
    return "" if _is_same(earlier, [(path.name, sha256(path)) for path in alike]) else _ANOTHER


def other_dive(out: Path, log: Log, provenance: Mapping[str, Any]) -> str:
    """The same once the log is read: a mission may choose another dive's tables, or another part of the log."""
    if (earlier := _read(out)) is None:
        return _UNKNOWN
    if not _is_same(earlier, [(file["file"], file["sha256"]) for file in provenance["inputs"]]):
        return _ANOTHER
    if not len(log.attitude) or earlier.clocks != provenance["settings"]["mission"]["edits"]["clocks"]:
        return ""
    first_s, last_s = log.start_s + log.attitude.time_s[[0, -1]]
    shared_s = min(last_s, earlier.span_s[1]) - max(first_s, earlier.span_s[0])
    shorter_s = min(last_s - first_s, earlier.span_s[1] - earlier.span_s[0])
    return "" if shared_s >= shorter_s / 2 else "the result of another part of this log"


def other_files(out: Path, paths: list[Path], what: str) -> str:
    """For a tool whose provenance begins with its main input: `what`, unless that is among `paths`."""
    try:
        inputs = json.loads((out / "summary.json").read_text(encoding="utf-8"))["provenance"]["inputs"]
        # A log's own mission and metadata come before its data.
        main = min(inputs, key=lambda file: file["file"].lower().endswith((".yaml", ".yml")))["sha256"]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return what
    return "" if any(path.is_file() and sha256(path) == main for path in paths) else what


def _vehicles_files(log_path: Path) -> list[Path]:
    """They may lie in folders of their own."""
    try:
        return [file for each in formats_of(log_path) if isinstance(each, Native) for file in each.files()]
    except InputError:  # it is no log at all
        return []


def _is_same(earlier: _Earlier, files: list[tuple[str, str]]) -> bool:
    """A log may be moved or renamed, and may gain or lose a table. Two dives may share one, such as a boat's."""
    names = {name for name, _ in files}
    hashes = {digest for _, digest in files}
    gone = [name for name, digest in earlier.recording.items() if digest not in hashes]
    is_changed = any(name in names or name.endswith(BAG_SUFFIXES) for name in gone)
    return len(gone) < len(earlier.recording) and not is_changed


def _read(out: Path) -> _Earlier | None:
    try:
        summary = json.loads((out / "summary.json").read_text(encoding="utf-8"))
        mission = summary["provenance"]["settings"]["mission"]
        mapped = [keys["file"] for keys in mission["inputs"].values() if isinstance(keys, dict) and "file" in keys]
        inputs = summary["provenance"]["inputs"]
        files = [file for file in inputs if _is_recording(file["file"], mapped)]
        # With neither a bag nor a table, it was made of a vehicle's own files.
        files = files or [file for file in inputs if not file["file"].lower().endswith(_NO_VEHICLES)]
        return _Earlier(
            {file["file"]: file["sha256"] for file in reversed(files)},  # the log's own come first
            {file["bytes"] for file in files},
            mapped,
            mission["edits"]["clocks"],
            (summary["start_time"], summary["start_time"] + summary["duration"]),
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def _is_recording(name: str, mapped: list[str]) -> bool:
    is_table = Path(name).stem.lower() in KINDS or any(Path(table).name == name for table in mapped)
    return is_table or name.endswith(BAG_SUFFIXES)
