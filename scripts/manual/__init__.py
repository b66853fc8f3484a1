"""The tables of the manual that follow from declarations. scripts/reference.py puts them into the pages."""

from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class UndescribedError(Exception):
    """Something is declared, and has no words for the manual."""


def code(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in (titles, *rows)]
    return "\n".join([lines[0], "|---" * len(titles) + "|", *lines[1:]])
