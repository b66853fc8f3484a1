"""Something wrong with a log, or worth knowing about it, and what to do."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["info", "warning", "error"]


@dataclass(frozen=True)
class Finding:
    code: str  # snake_case and stable: scripts match on it
    severity: Severity  # "error" means that the log cannot be smoothed
    message: str
    cure: str
