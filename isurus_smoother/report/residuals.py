"""Charts of residuals, on a scale that shows both the noise and the outliers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from isurus_core.arrays import Bools, Floats, Strings
from isurus_smoother.report import charts
from isurus_smoother.report.charts import BLUE, RED, Chart, Trace
from isurus_smoother.report.page import Cell, percent
from isurus_smoother.report.timeline import Timeline

MOST_POINTS = 9000  # in all the charts of one section together
SCALE_NOTE = "The scale is even near zero, and logarithmic beyond."
_RUN_GAP_S, _RUN_COUNT, _MOST_RUN_LABELS = 45.0, 6, 3
_PALE = "#b3bec9"
_REASONS = {
    "outlier": "far off",
    "same_second": "within a second of another",
    "same_ping": "counted already",
    "burst": "in a false run",
    "not_started": "before a start",
    "impossible_value": "impossible",
}


@dataclass(frozen=True)
class Scale:
    """Even within about `knee`, and logarithmic from there to `most`."""

    knee: float
    most: float
    unit: str

    @classmethod
    def of(cls, residuals: Floats, accepted: Bools, unit: str) -> "Scale":
        known = np.isfinite(residuals)
        used = np.abs(residuals[known & accepted])
        knee = max(float(np.percentile(used, 90)), 0.01) if len(used) else 1.0
        return cls(knee, max(float(np.abs(residuals[known]).max(initial=0)), 2 * knee), unit)

    def place(self, residuals: Floats) -> Floats:
        return np.arcsinh(residuals / self.knee)

    @property
    def axis(self) -> dict[str, Any]:
        decades = 10.0 ** np.arange(math.floor(math.log10(self.knee)), math.ceil(math.log10(self.most)) + 1)
        steps = np.outer(decades, [1, 3] if self.most < 60 * self.knee else [1]).ravel()
        steps = steps[steps > 0.7 * self.knee]
        ticks, edge = np.r_[-steps[::-1], 0, steps], 1.1 * math.asinh(self.most / self.knee)
        texts = [f"{tick:g}".replace("-", "−") for tick in ticks]
        return {"range": [-edge, edge], "tickvals": self.place(ticks).tolist(), "ticktext": texts}


def residual_chart(
    timeline: Timeline,
    title: str,
    scale: Scale,
    time_s: Floats,
    residuals: Floats,
    accepted: Bools,
    reason: Strings,
    most: int,
) -> Chart:
    def points(label: str, rows: Bools, colour: str, **style: Any) -> list[Trace]:
        rows = rows & np.isfinite(residuals)
        trace = charts.points(label, time_s[rows] / 60, scale.place(residuals[rows]), colour, most=most // 2, **style)
        return [trace.probed({"value": residuals[rows]}, label=f"{label}, residual", digits=2)] * bool(rows.any())

    in_run = reason == "burst"
    traces = [
        *points("Used", accepted, BLUE, size=3),
        *points("Rejected", ~accepted & ~in_run, _PALE, symbol="x-thin", size=4),
        *points("In a false run", in_run, RED, size=7),
        *_run_labels(scale, time_s[in_run], residuals[in_run]),
    ]
    return timeline.chart(title, traces, f"Residual ({scale.unit})", scale.unit, y_axis=scale.axis, half=True)


def _run_labels(scale: Scale, time_s: Floats, residuals: Floats) -> list[Trace]:
    runs = sorted(np.split(np.arange(len(time_s)), np.flatnonzero(np.diff(time_s) > _RUN_GAP_S) + 1), key=len)
    middles = [(np.median(time_s[run]), np.median(residuals[run])) for run in runs if len(run) >= _RUN_COUNT]
    if not middles:
        return []
    middle_s, sizes = np.transpose(middles[-_MOST_RUN_LABELS:])
    names = [f"{size:+.1f} {scale.unit}".replace("-", "−") for size in sizes]
    return [charts.points("In a false run", middle_s / 60, scale.place(sizes), RED, size=6, names=names).unprobed]


def used_cell(accepted: Bools) -> Cell:
    share = float(accepted.mean())
    return Cell(percent(share), "good" if share > 0.75 else "caution" if share > 0.4 else "bad")


def rejections(reasons: Sequence[str] | Strings) -> str:
    """Of the rejected rows."""
    names, counts = np.unique(reasons, return_counts=True)
    commonest = sorted(zip(counts.tolist(), names.tolist(), strict=True), reverse=True)
    return ", ".join(f"{count:,} {_REASONS.get(name, name.replace('_', ' '))}" for count, name in commonest) or "none"
