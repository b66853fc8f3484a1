"""Charts for a page, as plotly.js takes them. Long series are thinned, so a page's size has a bound."""

import base64
import html
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from isurus_core.arrays import Floats, Ints
from isurus_core.frames import ELLIPSE_95, ellipse

# Okabe and Ito's colours, which the colour-blind tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0b5cad", "#e69f00", "#009e73", "#d52b1e", "#b0568c", "#56b4e9"
INK, GREY = "#14212e", "#8795a3"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, SKY, RED, INK, GREY)
DEEP = [[0, "#fdfecc"], [0.25, "#78cea3"], [0.5, "#488e9e"], [0.75, "#404c8b"], [1, "#281a2c"]]
_IN_KM_FROM_M = 5000.0

Box = tuple[float, float, float, float]  # west, east, south, north
Scale = str | Sequence[Sequence[object]]  # of colours: plotly's name for it, or its stops


@dataclass(frozen=True)
class Trace:
    """Traces with one label share a key, which shows or hides them. One with no label has no key."""

    label: str
    colour: str
    glyph: str  # its key's look: solid, dash, dot, area, or a character
    spec: Mapping[str, Any]
    hidden: bool = False
    rows: Ints | None = None  # of those given, the ones that are drawn
    probe: Mapping[str, Any] | None = None  # what the pointer finds on it; see `probed`

    @property
    def unprobed(self) -> "Trace":
        """For one that would hide from the pointer what lies beneath it."""
        return replace(self, probe=None)

    def probed(self, columns: Mapping[str, ArrayLike] | None = None, **words: Any) -> "Trace":
        """With more for the pointer to find.

        `columns` have a row for each point that was given: its `minutes`, its `value`, and any of the timeline's
        columns in which it differs from the vehicle. `words` are `label`, `unit` and `digits`; `apart`, for what is
        not where the vehicle is; and `follows`, for a craft that is marked at the picked moment. Either may hold
        `pull`, the pixels by which a point is preferred to others.
        """
        kept = {name: packed(np.asarray(values)[self.rows]) for name, values in (columns or {}).items()}
        return replace(self, probe={**(self.probe or {}), "columns": kept, **words})


@dataclass(frozen=True)
class Chart:
    title: str
    traces: Sequence[Trace]
    x_title: str
    y_title: str
    caption: str = ""
    x_axis: Mapping[str, Any] = field(default_factory=dict)  # plotly's own keys, such as range
    y_axis: Mapping[str, Any] = field(default_factory=dict)
    half: bool = False  # shares a row on a wide screen
    views: Mapping[str, Box] = field(default_factory=dict)  # makes it a map; the first is shown at the start
    along: Literal["", "minutes", "distance"] = ""  # the column of the page's timeline that x is
    unit: str = ""  # of the values that the pointer finds

    @property
    def ellipses(self) -> list[tuple[int, str]]:
        return [(index, trace.spec["meta"]) for index, trace in enumerate(self.traces) if "meta" in trace.spec]

    @property
    def keys(self) -> list[Trace]:
        keys: dict[str, Trace] = {}
        for trace in self.traces:
            if trace.label:
                keys.setdefault(trace.label, trace)
        return list(keys.values())

    @property
    def figure(self) -> dict[str, Any]:
        labels = [key.label for key in self.keys]
        return {
            "data": [
                {"name": as_text(trace.label), "visible": not trace.hidden, **trace.spec} for trace in self.traces
            ],
            "keys": [labels.index(trace.label) if trace.label else None for trace in self.traces],
            "xaxis": {"title": {"text": as_text(self.x_title)}, **self.x_axis},
            "yaxis": {"title": {"text": as_text(self.y_title)}, **self.y_axis},
            "views": [list(box) for box in self.views.values()],
            "probes": [trace.probe for trace in self.traces],
            "titles": [self.x_title, self.y_title],
            "ellipses": self.ellipses,
            "along": self.along,
            "unit": self.unit,
        }


def map_chart(title: str, traces: Sequence[Trace], views: Mapping[str, Box], caption: str = "") -> Chart:
    """Its traces have east as x and north as y. Those with words are drawn last, so that no track covers them."""
    traces = sorted(traces, key=lambda trace: "text" in trace.spec)
    span_m = float(np.diff(next(iter(views.values())))[::2].max())
    (x_title, x_axis), (y_title, y_axis) = length_axis("East", span_m), length_axis("North", span_m)
    return Chart(title, traces, x_title, y_title, caption, x_axis, y_axis, views=views, unit="m")


def length_axis(title: str, span_m: float) -> tuple[str, dict[str, Any]]:
    """The title and the keys of an axis in metres. The page's script labels a long one in km."""
    return f"{title} (m)", {"km": True, "title": {"text": f"{title} (km)"}} if span_m > _IN_KM_FROM_M else {}


def box_around(east_m: ArrayLike, north_m: ArrayLike) -> Box:
    west, east, south, north = (float(end(values)) for values in (east_m, north_m) for end in (np.nanmin, np.nanmax))
    margin_m = max(0.08 * max(east - west, north - south), 2.0)
    return west - margin_m, east + margin_m, south - margin_m, north + margin_m


def as_text(text: str) -> str:
    """plotly reads tags in what it draws."""
    return html.escape(text, quote=False)


def packed(values: ArrayLike) -> dict[str, str]:
    """An array in plotly's binary form: in single precision, unless its values lie close together and far from 0."""
    array = np.asarray(values, float)
    array = np.where(np.isfinite(array), array, np.nan)
    known = array[np.isfinite(array)]
    kind = "f8" if len(known) and np.abs(known).max() > max(1e5, 10 * np.ptp(known)) else "f4"
    shape = {"shape": ",".join(map(str, array.shape))} if array.ndim > 1 else {}
    return {"dtype": kind, "bdata": base64.b64encode(array.astype(f"<{kind}").tobytes()).decode(), **shape}


def evenly(count: int, most: int) -> Ints:
    """At most `most` of `count` rows, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def extremes(values: Floats, most: int) -> Ints:
    """At most `most` rows, among them the peaks and the troughs."""
    if len(values) <= most:
        return np.arange(len(values))
    size = math.ceil(2 * len(values) / most)
    blocks = np.pad(values, (0, -len(values) % size), "edge").reshape(-1, size)
    unknown, firsts = np.isnan(blocks), size * np.arange(len(blocks))
    lowest, highest = np.where(unknown, np.inf, blocks).argmin(1), np.where(unknown, -np.inf, blocks).argmax(1)
    return np.union1d(firsts + lowest, firsts + highest)


def line(
    label: str,
    x: ArrayLike,
    y: ArrayLike,
    colour: str,
    *,
    width: float = 1.8,
    dash: str = "solid",
    hidden: bool = False,
    most: int = 20_000,
) -> Trace:
    """NaN breaks the line."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    gap = np.isnan(x + y)
    breaks = np.flatnonzero(gap[1:] & ~gap[:-1]) + 1
    rows = np.union1d(evenly(len(x), most), breaks[evenly(len(breaks), most // 4)])
    style = {"color": colour, "width": width, "dash": dash}
    spec = {"mode": "lines", "x": packed(x[rows]), "y": packed(y[rows]), "line": style}
    return Trace(label, colour, dash, spec, hidden, rows, {"label": label})


def series(label: str, x: Floats, y: Floats, colour: str, *, most: int = 4000, **style: Any) -> Trace:
    """A line whose peaks and troughs outlive the thinning."""
    rows = extremes(y, most)
    trace = line(label, x[rows], y[rows], colour, **style)
    return replace(trace, rows=rows[trace.rows])


def band(label: str, x: Floats, low: Floats, high: Floats, colour: str) -> Trace:
    known = np.flatnonzero(np.isfinite(low + high))
    rows = known[evenly(len(known), 1000)]
    outline = {"x": packed(np.r_[x[rows], x[rows][::-1]]), "y": packed(np.r_[low[rows], high[rows][::-1]])}
    style = {"fill": "toself", "fillcolor": _faint(colour, 0.18), "line": {"width": 0}}
    return Trace(label, colour, "area", {"mode": "lines", **outline, **style})


def points(
    label: str,
    x: ArrayLike,
    y: ArrayLike,
    colour: str,
    *,
    symbol: str = "circle",
    size: float = 4,
    names: Sequence[str] = (),
    most: int = 3000,
) -> Trace:
    """`names`, if given, are written above the points."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    rows = evenly(len(x), most)
    marker = {"color": colour, "symbol": symbol, "size": size, "line": {"color": colour, "width": 0}}
    if symbol.endswith(("-open", "-thin")):
        marker["line"] = {"color": colour, "width": 1.4}
    spec: dict[str, Any] = {"mode": "markers", "x": packed(x[rows]), "y": packed(y[rows]), "marker": marker}
    probe: dict[str, Any] = {"label": label}
    if names:
        probe |= {"names": [f"{label}: {names[row]}" if label else names[row] for row in rows], "pull": 6}
        text = [as_text(names[row]) for row in rows]
        font = {"color": colour, "weight": 700, "shadow": "auto"}
        spec |= {"mode": "markers+text", "text": text, "textposition": "top center", "textfont": font}
    glyphs = {"x-thin": "×", "diamond": "◆", "diamond-open": "◇", "square": "■", "circle-open": "○", "triangle-up": "▲"}
    return Trace(label, colour, glyphs.get(symbol, "●"), spec, rows=rows, probe=probe)


def ellipses(label: str, north_m: Floats, east_m: Floats, cov_ne_m2: Floats, colour: str) -> Trace:
    """95 % ellipses on a map."""
    major_m, minor_m, bearing_rad = (part[:, None] for part in ellipse(cov_ne_m2))
    turn_rad = np.r_[np.linspace(0, math.tau, 33), np.nan]
    rim = ELLIPSE_95 * (major_m * np.cos(turn_rad) + 1j * minor_m * np.sin(turn_rad)) * np.exp(1j * bearing_rad)
    outline = {"x": packed((east_m[:, None] + rim.imag).ravel()), "y": packed((north_m[:, None] + rim.real).ravel())}
    return Trace(label, colour, "area", {**outline, **_ellipse_style(colour, 0.12)})


def track_ellipses(label: str, colour: str, *, live: bool) -> Trace:
    """Those of the page's timeline, which its scripts choose for each view of the map."""
    spec = {"x": [], "y": [], "meta": "live_" * live, **_ellipse_style(colour, 0.0 if live else 0.15)}
    return Trace(label, colour, "area", spec)


def _ellipse_style(colour: str, opacity: float) -> dict[str, Any]:
    filled = {"fill": "toself", "fillcolor": _faint(colour, opacity)} if opacity else {}
    return {"mode": "lines", "line": {"color": _faint(colour, 0.85), "width": 1}, **filled}


def heatmap(
    x: Floats, y: Floats, z: Floats, unit: str, scale: Scale = "Viridis", limits: tuple[float, float] | None = None
) -> Trace:
    """`z` is shaped (y, x), and NaN leaves a cell blank."""
    known = z[np.isfinite(z)]
    low, high = limits or (np.percentile(known, [0.5, 99.5]).tolist() if len(known) else (0.0, 1.0))
    cells = {"type": "heatmap", "x": packed(x), "y": packed(y), "z": packed(z)}
    colours = {"colorscale": scale, "zmin": low, "zmax": high, "colorbar": colour_bar(unit)}
    return Trace("", "", "area", cells | colours, probe={"label": "", "unit": unit})


def colour_bar(unit: str) -> dict[str, Any]:
    return {"title": {"text": as_text(unit)}, "thickness": 10, "outlinewidth": 0, "xpad": 4, "ypad": 0}


def _faint(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"
