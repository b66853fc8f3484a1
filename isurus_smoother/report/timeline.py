"""The track that ties a page's charts together: where the vehicle was at each moment, and how well that is known."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.frames import radius_95
from isurus_core.geodesy import TangentPlane
from isurus_core.track import Track
from isurus_smoother.report import charts
from isurus_smoother.report.wording import clock
from isurus_smoother.results.gaps import longest_step_s
from isurus_smoother.results.tables import geodetic_columns

_EVEN_ROWS, _PEAK_ROWS = 8000, 2000
_LONG_S = 6 * 3600.0


def is_long(track: Track) -> bool:
    """Whether its times read better as dates than as minutes."""
    return bool(track.time_s[-1] > _LONG_S)


@dataclass(frozen=True)
class Timeline:
    smoothed: Track
    realtime: Track
    start_s: float | None = None  # the Unix time where `time_s` is 0, if the log has dates
    plane: TangentPlane | None = None
    warned_s: Sequence[tuple[float, float]] = ()  # the spans that warnings name

    @cached_property
    def distance_m(self) -> Floats:
        steps_m = np.hypot(np.diff(self.smoothed.north_m), np.diff(self.smoothed.east_m))
        return np.r_[0.0, np.nancumsum(steps_m)]

    @property
    def title(self) -> str:
        """Of a time axis."""
        if is_long(self.smoothed):
            return "Time from the start" if self.start_s is None else "Time (UTC)"
        return "Minutes from the start" if self.start_s is None else f"Minutes from {clock(self.start_s)} UTC"

    def chart(self, title: str, traces: Sequence[charts.Trace], y_title: str, unit: str, **more: Any) -> charts.Chart:
        """One whose x is in minutes."""
        return charts.Chart(title, traces, self.title, y_title, along="minutes", unit=unit, **more)

    @property
    def data(self) -> dict[str, Any]:
        """For the page's scripts. The widest ellipses outlive the thinning, and so do the edges of gaps."""
        time_s = self.smoothed.time_s
        gap = np.diff(time_s) > longest_step_s(time_s)
        edges = np.flatnonzero(gap)[:_PEAK_ROWS]
        peaks = charts.extremes(radius_95(self.smoothed.cov_ne_m2), _PEAK_ROWS)
        rows = np.unique(np.r_[charts.evenly(len(time_s), _EVEN_ROWS), peaks, edges, edges + 1])
        smoothed = self.smoothed.take(rows)
        live = self.realtime.take(np.searchsorted(self.realtime.time_s[:-1], smoothed.time_s))
        columns = {"minutes": smoothed.time_s / 60, "depth": smoothed.depth_m, "distance": self.distance_m[rows]}
        columns["gaps"] = np.r_[0, np.cumsum(gap)][rows]
        for prefix, track in (("", smoothed), ("live_", live)):
            cov_m2 = track.cov_ne_m2
            own = {"north": track.north_m, "east": track.east_m, "radius": radius_95(cov_m2)}
            own |= {"nn": cov_m2[:, 0, 0], "ne": cov_m2[:, 0, 1], "ee": cov_m2[:, 1, 1]}
            columns |= {prefix + name: values for name, values in own.items()}
        if self.plane:  # from the origin, so that single precision holds them
            latitude_deg, longitude_deg = geodetic_columns(self.plane, smoothed.north_m, smoothed.east_m).values()
            columns["latitude"] = latitude_deg - self.plane.latitude_deg
            columns["longitude"] = (longitude_deg - self.plane.longitude_deg + 180) % 360 - 180
        return {
            "columns": {name: charts.packed(values) for name, values in columns.items()},
            "start": self.start_s,
            "long": is_long(self.smoothed),
            "origin": self.plane and [self.plane.latitude_deg, self.plane.longitude_deg],
            "warned": [[begin_s / 60, end_s / 60] for begin_s, end_s in self.warned_s],
        }
