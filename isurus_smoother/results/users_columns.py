"""The user's own columns in a table of georeferenced samples."""

from collections.abc import Iterator, Mapping

import numpy as np

from isurus_core.findings import Finding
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


def rounded_integers(tables: Mapping[str, Table]) -> Iterator[Finding]:
    """A bag's numbers are decoded as floats, which hold no 64-bit integer whole."""
    for name, table in tables.items():
        for field, values in table.items():
            if values.dtype == float and ((np.abs(values) > 2.0**53) & (np.abs(values) <= 2.0**64)).any():
                message = f"The field {field} of {name} holds numbers of over 15 digits, whose last digits are rounded."
                cure = "If they are ids, export the topic as a table, and georeference that."
                yield Finding("digits_lost", "warning", message, cure)
