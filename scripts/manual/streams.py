"""The streams of a log: their columns, units, topics and message types."""

import re
from collections import defaultdict
from collections.abc import Iterable

from isurus_core.streams import STREAMS
from isurus_core.streams.declaration import Kind
from isurus_core.streams.standard import NUMBERS, Standard
from manual import code, table


def _when(standard: Standard) -> str:
    if standard.only_if:
        return f"as `{standard.only_if.strip('/$')}`"
    return "under any name" if standard.by_type else "if named" if standard.hint == "$^" else "if likely or named"


def _topic_row(kind: Kind) -> tuple[str, ...]:
    types = defaultdict(list)
    for standard in kind.standards:
        bare = standard.type in NUMBERS and not standard.only_if
        types[_when(standard)].append("a bare number" if bare else f"`{standard.type.rpartition('/')[2]}`")
    listed = "; ".join(f"{', '.join(dict.fromkeys(names))} {when}" for when, names in types.items())
    hints = "|".join(standard.hint for standard in kind.standards if not standard.only_if)
    words = dict.fromkeys(re.findall(r"[a-z][a-z_]+", hints.replace("?", "")))
    return f"`{kind.name}`", f"`{kind.topic.name}`", listed, code(words)


def _column_row(kind: Kind) -> tuple[str, ...]:
    def with_units(names: Iterable[str]) -> str:
        return ", ".join(f"`{name}`" + (f" ({kind.units[name]})" if kind.units[name] else "") for name in names)

    needed = "; or ".join(map(with_units, kind.enough))
    optional = with_units(name for name in kind.units if not any(name in each for each in kind.enough))
    return f"`{kind.name}`", needed, optional, kind.about


def topics() -> str:
    titles = "Stream", "Our topic", "Types that need no map", "Words that mark a topic as likely"
    return table(titles, map(_topic_row, STREAMS.values()))


def columns() -> str:
    rows = (_column_row(kind) for kind in STREAMS.values() if kind.quantities)
    return table(("Stream", "Columns", "Optional columns", "Notes"), rows)
