"""Named columns of one length: what a format makes of its bytes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.formats.titles import is_number, key_of, split_title

# any: numbers if most of its cells are, else text. verbatim: each cell's text, with a point for a decimal comma.
Content = Literal["number", "time", "text", "any", "verbatim"]


class MissingColumnError(InputError):
    """A table lacks what its stream needs."""


@dataclass(frozen=True)
class Column:
    index: int
    title: str
    unit: str | None  # as the header gives it
    bracketed: bool  # and so surely meant as a unit

    @property
    def name(self) -> str:
        return self.title or str(self.index + 1)


class Series:
    """Findings call it `name`, and errors `subject`."""

    def __init__(self, name: str, subject: str) -> None:
        self.name = name
        self.subject = subject
        self.columns: list[Column] = []
        self.findings: list[Finding] = []
        self.dropped: Counter[str] = Counter()  # the rows that `read` left out, by the reason

    def read(self, wanted: dict[Column, Content]) -> dict[Column, NDArray[Any]]:
        """In the order of writing, with NaN where there is no value."""
        raise NotImplementedError

    def find(self, name: str) -> Column | None:
        """The column so named, in any letter case and with or without a unit; or else the one of that number."""
        titled = [column for column in self.columns if column.title]
        found = [column for column in titled if key_of(column.title) == key_of(name)]
        found = found or [column for column in titled if split_title(column.title)[0] == split_title(name)[0]]
        if len(found) > 1:
            raise InputError(f"{self.subject} has several columns for {name}: {', '.join(c.title for c in found)}")
        if not found and is_number(name):
            found = [column for column in self.columns if column.index + 1 == int(name)]
        return found[0] if found else None

    def missing(self, wanted: str) -> MissingColumnError:
        titles = ", ".join(column.title for column in self.columns if column.title) or f"1 to {len(self.columns)}"
        return MissingColumnError(f"{self.subject} has no column {wanted}; its columns are {titles[:400]}")


class Arrays(Series):
    """Of a format that has its columns in memory. `units` are those that its files state."""

    def __init__(self, name: str, arrays: Mapping[str, NDArray[Any]], units: Mapping[str, str]) -> None:
        super().__init__(name, name)
        self._arrays = arrays
        self.columns = [Column(index, title, units.get(title), True) for index, title in enumerate(arrays)]

    def read(self, wanted: dict[Column, Content]) -> dict[Column, NDArray[Any]]:
        return {column: np.array(self._arrays[column.title]) for column in wanted}
