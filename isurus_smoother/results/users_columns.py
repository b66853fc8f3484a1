"""The user's own columns in a table of georeferenced samples."""

from isurus_smoother.results.marks import MARK
from isurus_smoother.results.tables import Table

_OURS = ("north", "east", "depth", "latitude", "longitude", "uncertainty_95", "out_of_water", MARK)


def users_columns(table: Table) -> set[str]:
    return table.keys() - {"time", *_OURS}


def apart_from_ours(table: Table) -> Table:
    """Even where this result lacks a column of ours, the user's of that name must not pass for it."""
    renamed: Table = {}
    for title, values in table.items():
        name = title
        while name.lower() in _OURS or (name != title and name in table):
            name += "_raw"
        renamed[name] = values
    return renamed
