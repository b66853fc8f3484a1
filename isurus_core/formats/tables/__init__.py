"""Tables of text and workbooks, each named after its stream or in the mission."""

from collections.abc import Collection
from pathlib import Path

from isurus_core.errors import InputError
from isurus_core.formats.format import Format, log_folder
from isurus_core.formats.series import Series
from isurus_core.formats.tables.table import SUFFIXES, Table
from isurus_core.mission.reading import Input

_ALSO_TEXT = (".dat", ".log", ".asc", ".cnv", ".xls", ".ods")  # the last two are refused with their own cure


class Tables(Format):
    about = "a table (.csv, .tsv, .txt or .xlsx)"

    @classmethod
    def claims(cls, path: Path) -> bool:
        return path.is_dir() or path.suffix.lower() in (*SUFFIXES, *_ALSO_TEXT)

    def names(self) -> Collection[str]:
        if self.path.is_dir():
            return [path.name for path in sorted(self.path.iterdir()) if path.suffix.lower() in SUFFIXES]
        return [self.path.name] if self.claims(self.path) else []

    def has(self, name: str) -> bool:
        return (log_folder(self.path) / name).is_file()

    def series(self, name: str, titles: Collection[str], given: Input) -> Series:
        return Table(log_folder(self.path) / name, titles, given)

    def default_input(self, stream: str) -> Input | None:
        found = [name for name in self.names() if Path(name).stem.lower() == stream]
        found = [name for name in found if name.lower().endswith(".csv")] or found
        if len(found) > 1:
            both = f"both {self.path / found[0]} and {found[1]}"
            raise InputError(f"{both} could be the {stream}: name one as inputs.{stream}.file")
        return Input(file=found[0]) if found else None


FORMAT = Tables


def find_table(log: Path, stream: str, given: Input) -> Path | None:
    """The table from which the log at `log` takes that stream, if it has no other source of it."""
    tables = Tables(log)
    found = given if given.file else tables.default_input(stream)
    return log_folder(log) / found.file if found and found.file and tables.has(found.file) else None
