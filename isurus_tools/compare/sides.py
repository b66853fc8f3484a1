"""Reads what is compared: a result of ours, or a table with another program's track."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from isurus_core.errors import InputError
from isurus_core.geodesy import TangentPlane
from isurus_core.readers import read_table
from isurus_core.track import Track
from isurus_smoother.results.tables import Table
from isurus_smoother.stored import Readable, read_summary

_UNITS = {"north": "m", "east": "m", "depth": "m", "latitude": "deg", "longitude": "deg"}
_COVARIANCE = ("var_north", "cov_north_east", "cov_north_east", "var_east")
_FURTHEST_M = 2e5


@dataclass(frozen=True)
class Side:
    path: Path  # of the track's table
    name: str
    columns: Table
    summary: dict[str, Any]  # empty unless it is a result of ours

    @property
    def plane(self) -> TangentPlane | None:
        origin = self.summary.get("origin")
        return TangentPlane(origin["latitude"], origin["longitude"]) if origin else None

    def has(self, *names: str) -> bool:
        return all(name in self.columns and np.isfinite(self.columns[name]).any() for name in names)

    def is_placed_on(self, plane: TangentPlane | None) -> bool:
        """Or else its north and east can only be taken to count from that plane's origin."""
        return bool(plane and self.has("latitude", "longitude"))

    def local_m(self, plane: TangentPlane | None, of: Any) -> Any:
        """North and east of a table's rows, or of a beacon."""
        if plane and self.is_placed_on(plane):
            return plane.to_local(of["latitude"], of["longitude"])
        return of["north"], of["east"]

    def track(self, plane: TangentPlane | None, start_s: float) -> Track:
        if not (self.is_placed_on(plane) or self.has("north", "east")):
            lacking = "the result has no origin to place a latitude by" if self.has("latitude") else "no latitude"
            raise InputError(f"{self.path} has no columns north and east, and {lacking}")
        columns, unknown = self.columns, np.full(len(self.columns["time"]), np.nan)
        north_m, east_m = self.local_m(plane, columns)
        # A receiver without a fix writes zeros.
        is_known = np.hypot(north_m, east_m) < (_FURTHEST_M if self.is_placed_on(plane) else np.inf)
        if not is_known.any():
            raise InputError(
                f"{self.path} lies over 200 km from the other track: check its coordinates' order and unit"
            )
        return Track(
            time_s=columns["time"] - start_s,
            north_m=north_m,
            east_m=east_m,
            depth_m=columns.get("depth", unknown),
            cov_ne_m2=np.column_stack([columns.get(name, unknown) for name in _COVARIANCE]).reshape(-1, 2, 2),
            **dict.fromkeys(("heading_rad", "pitch_rad", "roll_rad"), unknown),
        ).take(is_known)


def read_side(path: Path) -> Side:
    if not path.is_dir():
        return Side(path, path.name, _columns(path), {})
    folder, summary = read_summary(path)
    return Side(folder / "trajectory.csv", path.resolve().name, _columns(folder / "trajectory.csv"), summary)


def side_of(result: Readable) -> Side:
    """One that was never written."""
    columns = {str(name): column.to_numpy() for name, column in result.to_pandas(dates=False).items()}
    return Side(Path(result.name, "trajectory.csv"), result.name, columns, result.summary)


def _columns(path: Path) -> Table:
    return read_table(path, [], [*_UNITS, *dict.fromkeys(_COVARIANCE)], units=_UNITS)
