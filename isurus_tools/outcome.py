"""What a command made, for a terminal or for Python."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_smoother.calls import checked, library

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, repr=False)
class Outcome:
    """It can stand wherever the path of its folder can."""

    text: str  # what the command prints
    summary: dict[str, Any]
    folder: Path | None = None
    _tables: Mapping[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return self.text

    def __fspath__(self) -> str:
        if self.folder is None:
            raise InputError("nothing was written, since no `out` was given")
        return str(self.folder)

    @property
    def findings(self) -> list[dict[str, Any]]:
        found = self.summary.get("findings", [])
        return found if isinstance(found, list) else [each for side in found.values() for each in side]

    @property
    def tables(self) -> tuple[str, ...]:
        return tuple(self._tables)

    @checked
    def to_pandas(self, name: str) -> "pandas.DataFrame":
        """The CSV file of that name."""
        if name not in self._tables:
            raise InputError(f"there is no table called {name}; there are: {', '.join(self._tables) or 'none'}")
        table, pandas = self._tables[name], library("pandas")
        return pandas.read_csv(table, dtype={"beacon": str}) if isinstance(table, Path) else pandas.DataFrame(table)

    def tell(self) -> None:
        print(self.text, flush=True)
        for finding in self.findings:
            print(Finding(**finding), file=sys.stderr)
