"""A table of the user's own, whose rows are to be placed. Only its times are interpreted."""

from pathlib import Path

import numpy as np

from isurus_core.errors import InputError
from isurus_core.formats.tables.table import Table
from isurus_core.ingest import clocks, daytime, edits
from isurus_core.ingest.from_tables import read_mapped
from isurus_core.ingest.source import Source
from isurus_core.mission import Mission
from isurus_core.mission.reading import FieldMap
from isurus_core.streams.declaration import Raw, take

_SAME_S = 1e-6


def read_own_table(path: Path, mission: Mission) -> Raw:
    """`time` on the log's clock, and each column's text under its title. Rows with no time come last."""
    table = Table(path, ["time"], verbatim=True)
    timed, (time_index,) = read_mapped(table, {"time": "s"}, {"time": FieldMap()}, ())
    time_s = np.where(np.isfinite(timed["time"]), timed["time"], np.nan)
    if not len(time_s):
        raise InputError(f"{path} has no rows")
    if "plain_time" in timed and daytime.shows_hhmmss(time_s[np.isfinite(time_s)]):
        time_s = daytime.from_hhmmss(time_s)
    time_s = _corrected(daytime.unwrapped(time_s)[0], path, mission)

    raw: Raw = {"time": time_s}
    for column, cells in table.read(dict.fromkeys(table.columns, "verbatim")).items():
        if column.index == time_index and _are_seconds(cells, time_s):
            continue
        if column.title or any(cells):
            name = column.title or f"column_{column.index + 1}"
            name = "time_raw" if name.lower() == "time" else name
            while name in raw:
                name += f"_{column.index + 1}"
            raw[name] = cells
    return take(raw, np.argsort(time_s, kind="stable"))


def _corrected(time_s: np.ndarray, path: Path, mission: Mission) -> np.ndarray:
    rows = np.argsort(time_s, kind="stable")[: np.isfinite(time_s).sum()]
    sources = {str(path): Source(path.name, {"time": time_s[rows], "row": rows}, every_row=True)}
    clocks.mend_clock(sources, [])
    edits.correct_clocks(sources, mission, [])
    settled = sources[str(path)].raw
    corrected_s = np.full(len(time_s), np.nan)
    corrected_s[settled["row"]] = settled["time"]
    return corrected_s


def _are_seconds(cells: np.ndarray, time_s: np.ndarray) -> bool:
    """Whether our `time` says all that the user's does."""
    try:
        given_s = np.array([cell or "nan" for cell in cells], float)
    except ValueError:
        return False
    return bool(np.allclose(given_s, time_s, rtol=0, atol=_SAME_S, equal_nan=True))
