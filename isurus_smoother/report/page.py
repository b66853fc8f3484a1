"""The frame of every report: a banner, then sections of blocks. All text given here is shown as text."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

import jinja2

from isurus_core import __version__
from isurus_core.findings import Finding
from isurus_smoother.report.charts import Chart
from isurus_smoother.report.timeline import Timeline

Tone = Literal["good", "caution", "bad", "plain"]

_SCRIPTS = ("timeline", "probe", "ellipses", "marks", "views", "edits", "ticks", "arrows", "page")
_UNIT = re.compile(r"(?<=\d) (?=(m|km|s|h|min|%|±)(\W|$))|(?<=[±°]) ")  # the space that a line must not break at


@dataclass(frozen=True)
class Fact:
    value: str
    label: str
    span_s: tuple[float, float] | None = None  # makes it a link to that stretch of the track


@dataclass(frozen=True)
class Banner:
    tone: Tone
    headline: str
    sentences: Sequence[str] = ()
    facts: Sequence[Fact] = ()


@dataclass(frozen=True)
class Facts:
    facts: Sequence[Fact]


@dataclass(frozen=True)
class Cell:
    """A table's cell, or a part of a sentence, that is more than plain text."""

    text: str
    tone: Tone = "plain"  # any other is shown as a badge
    code: bool = False  # to be copied
    link: str = ""  # a relative address
    download: str = ""  # the contents of a file of that name, which the page itself holds
    span_s: tuple[float, float] | None = None  # a link to that stretch of the track
    place_m: tuple[float, float] | None = None  # a link to that north and east on the map


Text = str | Cell


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Text]]
    title: str = ""
    folded: bool = False  # only the title shows until it is tapped


@dataclass(frozen=True)
class Notes:
    findings: Sequence[Finding]
    links: Callable[[Finding], list[Cell]] = lambda finding: []


@dataclass(frozen=True)
class Paragraph:
    parts: Sequence[Text]


Block = str | Paragraph | Facts | Table | Notes | Chart  # a string is a paragraph


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def write_page(
    path: Path,
    title: str,
    subtitle: str,
    banner: Banner,
    sections: Iterable[Section | None],
    timeline: Timeline | None = None,
    editable: dict[str, Any] | None = None,
) -> None:
    """Charts along time or along the track need the `timeline`. With `editable`, a stretch gives its edit."""
    assets = files(__package__) / "assets"
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["unbroken"] = lambda text: _UNIT.sub("\u00a0", text)
    environment.filters["sentence"] = _sentence
    environment.filters["quoted"] = _quoted
    environment.filters["minutes"] = lambda span_s: [float(end_s) / 60 for end_s in span_s]
    page = environment.from_string((assets / "page.html").read_text(encoding="utf-8")).render(
        title=title,
        subtitle=subtitle,
        banner=banner,
        sections=[section for section in sections if section],
        version=__version__,
        style=(assets / "page.css").read_text(encoding="utf-8"),
        timeline=timeline and timeline.data,
        editable=editable,
    )
    own = b"\n".join([b'"use strict";', *((assets / f"{name}.js").read_bytes() for name in _SCRIPTS)])
    plotly = (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    with path.open("wb") as file:
        file.write(page.encode(errors="replace"))
        file.writelines([b"\n<script>", plotly, b"</script>\n<script>", own, b"</script>\n</body>\n</html>\n"])


def _sentence(text: str) -> str:
    """A finding is written for a terminal. One that begins with the name of a file or key keeps its case."""
    return re.sub(r"^(the|there|an?|no|only|beacon) ", lambda word: word[0].capitalize(), text) + "." * (
        text[-1:] not in ".?"
    )


def _quoted(text: str) -> list[Text]:
    """What is to be typed stands between backticks."""
    return [Cell(part, code=True) if index % 2 else part for index, part in enumerate(re.split("`([^`]+)`", text))]


def metres(value_m: float) -> str:
    """With as many digits as matter."""
    if not math.isfinite(value_m):
        return "–"
    if abs(value_m) >= 1000:
        return f"{value_m / 1000:.1f} km"
    digits = 2 if abs(value_m) < 10 else 1 if abs(value_m) < 100 else 0
    return f"{round(value_m, digits) + 0.0:.{digits}f} m"


def percent(share: float) -> str:
    """0 % and 100 % mean none and all."""
    if not math.isfinite(share):
        return "–"
    return f"{min(max(100 * share, 1), 99) if 0 < share < 1 else 100 * share:.0f} %"


def bearing(angle_deg: float) -> str:
    return f"{round(angle_deg) % 360:03d}°"


def offset(north_m: float, east_m: float) -> str:
    """A distance and its bearing, unless it is too short to have one."""
    apart_m = math.hypot(north_m, east_m)
    return metres(apart_m) + f" on {bearing(math.degrees(math.atan2(east_m, north_m)))}" * (apart_m >= 0.005)


def duration(span_s: float) -> str:
    if span_s < 120:
        return f"{span_s:.{1 if span_s < 10 else 0}f} s"
    hours, minutes = divmod(round(span_s / 60), 60)
    if hours >= 48:
        return "{} d {} h".format(*divmod(round(span_s / 3600), 24))
    return f"{hours} h {minutes:02d} min" if hours else f"{minutes} min"
