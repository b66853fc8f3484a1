"""One entry of /diagnostics (REP 107)."""

from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple


class Level(IntEnum):
    OK = 0
    WARN = 1
    ERROR = 2
    STALE = 3


class Health(NamedTuple):
    name: str
    level: Level
    message: str
    values: Mapping[str, object]
