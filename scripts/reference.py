"""Writes the tables of docs/logs.md that follow from the streams' declarations. A test keeps them true."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from isurus_core.streams import STREAMS
from isurus_core.streams.declaration import Kind
from isurus_core.streams.standard import NUMBERS, Standard

PAGE = Path(__file__).resolve().parents[1] / "docs" / "logs.md"


def _code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _when(standard: Standard) -> str:
    if standard.only_if:
        return f"as `{standard.only_if.strip('/$')}`"
    return "under any name" if standard.by_type else "if named" if standard.hint == "$^" else "if likely or named"


def _topic_row(kind: Kind) -> str:
    types = defaultdict(list)
    for standard in kind.standards:
        bare = standard.type in NUMBERS and not standard.only_if
        types[_when(standard)].append("a bare number" if bare else f"`{standard.type.rpartition('/')[2]}`")
    listed = "; ".join(f"{', '.join(dict.fromkeys(names))} {when}" for when, names in types.items())
    hints = "|".join(standard.hint for standard in kind.standards if not standard.only_if)
    words = dict.fromkeys(re.findall(r"[a-z][a-z_]+", hints.replace("?", "")))
    return f"| `{kind.name}` | `{kind.topic.name}` | {listed} | {_code(words)} |"


def _column_row(kind: Kind) -> str:
    def with_units(names: Iterable[str]) -> str:
        return ", ".join(f"`{name}`" + (f" ({kind.units[name]})" if kind.units[name] else "") for name in names)

    needed = "; or ".join(map(with_units, kind.enough))
    optional = with_units(name for name in kind.units if not any(name in each for each in kind.enough))
    return f"| `{kind.name}` | {needed} | {optional} | {kind.about} |"


def up_to_date(page: str) -> str:
    tables = {
        "| Stream | Our topic | Types that need no map | Words that mark a topic as likely |": [
            _topic_row(kind) for kind in STREAMS.values()
        ],
        "| Stream | Columns | Optional columns | Notes |": [
            _column_row(kind) for kind in STREAMS.values() if kind.quantities
        ],
    }
    for head, rows in tables.items():
        before, _, after = page.partition(f"{head}\n")
        page = before + "\n".join([head, "|---|---|---|---|", *rows]) + after[after.index("\n\n") :]
    return page


if __name__ == "__main__":
    PAGE.write_text(up_to_date(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
