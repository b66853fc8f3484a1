"""`isurus compare`."""

from pathlib import Path
from typing import Annotated

import typer

from isurus_tools.options import ReplaceOption


def command(
    first: Annotated[Path, typer.Argument(metavar="A", help="A folder that isurus smooth wrote.")],
    second: Annotated[Path, typer.Argument(metavar="B", help="Another such folder, or a table with a track.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder for the map, the charts and the table.")
    ] = None,
    replace: ReplaceOption = False,
) -> None:
    """Show how two results of one dive differ, or how ours differs from another program's track."""
    from isurus_tools.api import compare

    print(compare(first, second, out=out, replace=replace).text)
    print(f"Report: {out / 'report.html'}" if out else "For a map and charts, give --out DIR.")
