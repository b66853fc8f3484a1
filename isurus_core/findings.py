"""Something wrong with a log, or worth knowing about it, and what to do."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Literal, get_args

Severity = Literal["info", "warning", "error"]
Span = tuple[float, float]  # in seconds from the log's start; an instant begins where it ends


@dataclass(frozen=True)
class Finding:
    """The message and the cure are for people. Code goes by the other fields."""

    code: str  # snake_case and stable: scripts match on it
    severity: Severity  # "error" means that the log cannot be smoothed
    message: str
    cure: str
    undermines: bool = False  # the track or its ellipses cannot be believed while this stands
    _: KW_ONLY
    stream: str = ""
    source: str = ""  # the topic or file
    beacons: tuple[str, ...] = ()
    spans_s: tuple[Span, ...] = ()
    size: float | None = None  # a count of samples, or the size of the fault in the unit that the message gives
    remedy: str = ""  # a line of the mission file that cures it

    def __str__(self) -> str:
        """For a terminal."""
        cure = self.cure and f"\n  -> {printable(self.cure)}"
        return f"{self.severity} [{self.code}]: {printable(self.message)}{cure}"

    @property
    def in_full(self) -> str:
        stop = "" if self.message.endswith(("?", ".")) else "."
        return f"{self.message}{stop} {self.cure}"


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(dict.fromkeys(findings), key=lambda finding: -get_args(Severity).index(finding.severity))


def printable(text: str) -> str:
    """Names come from the log, and must not reach a terminal as control codes."""
    return "".join(each if each.isprintable() else "?" for each in text)
