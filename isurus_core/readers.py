"""The way in, for those who only want a recording read. `formats`, `ingest` and `doctor` do the work."""

from collections.abc import Iterable
from pathlib import Path

from isurus_core.doctor.examine import examine
from isurus_core.errors import NoResultError
from isurus_core.ingest.from_tables import read_table
from isurus_core.ingest.series import read_series
from isurus_core.log import Log
from isurus_core.mission import Mission

__all__ = ["examine", "read_log", "read_series", "read_table"]


def read_log(path: Path, mission_path: Path | None = None, also_read: Iterable[Path] = ()) -> tuple[Log, Mission]:
    """The recording at `path`, and its mission with the edits applied and the declination settled.

    `also_read` are files that the caller reads itself, of which no finding need say that they were passed over.
    """
    recording = examine(path, mission_path, also_read)
    errors = [finding for finding in recording.log.findings if finding.severity == "error"]
    if errors:
        more = f" (isurus doctor lists {len(errors) - 1} more)" if len(errors) > 1 else ""
        raise NoResultError(f"{path}: {errors[0].in_full}{more}")
    return recording.log, recording.mission
