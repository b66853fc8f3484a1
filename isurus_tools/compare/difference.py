"""How two tracks of one dive differ, and what changed between two results."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.errors import InputError
from isurus_core.geodesy import TangentPlane
from isurus_core.track import Track
from isurus_smoother.results.accuracy import Truth, true_error
from isurus_smoother.results.gaps import covered
from isurus_tools.compare.sides import Side


class Change(NamedTuple):
    """Of a calibrated term that both results have."""

    key: str
    first: dict[str, Any]
    second: dict[str, Any]

    @property
    def sigmas(self) -> float:
        """By the larger sigma, since both results rest on the same measurements."""
        sigma = max(self.first["sigma"] or 0.0, self.second["sigma"] or 0.0)
        return abs(self.second["value"] - self.first["value"]) / sigma if sigma else 0.0


@dataclass(frozen=True)
class Difference:
    sides: tuple[Side, Side]
    judge: int  # the side whose frame and ellipses count: the first that is a result
    tracks: tuple[Track, Track]
    paired: tuple[Track, Track]  # at the same instants

    @classmethod
    def of(cls, first: Side, second: Side) -> "Difference":
        if not (first.summary or second.summary):
            raise InputError("one of the two must be a folder that isurus smooth wrote")
        judge = 0 if first.summary else 1
        result = (first, second)[judge]
        a, b = (side.track(result.plane, result.summary["start_time"]) for side in (first, second))
        # The sparser track would cut its corners if it were interpolated.
        sparse, dense = sorted((a, b), key=lambda track: -float(np.median(np.diff(np.r_[track.time_s, math.inf]))))
        time_s = sparse.time_s[covered(sparse.time_s, dense.time_s)]
        if not len(time_s):
            spans = [
                f"{s.name} runs from {s.columns['time'][0]:.0f} to {s.columns['time'][-1]:.0f} s"
                for s in (first, second)
            ]
            raise InputError(f"the two have no time in common: {' and '.join(spans)}")
        return cls((first, second), judge, (a, b), (_at(a, time_s), _at(b, time_s)))

    @property
    def plane(self) -> TangentPlane | None:
        return self.sides[self.judge].plane

    @property
    def start_s(self) -> float:
        return float(self.sides[self.judge].summary["start_time"])

    @property
    def time_s(self) -> Floats:
        return self.paired[0].time_s

    @property
    def ned_m(self) -> Floats:
        """The second less the first."""
        a, b = self.paired
        return np.column_stack([b.north_m - a.north_m, b.east_m - a.east_m, b.depth_m - a.depth_m])

    @property
    def distance_m(self) -> Floats:
        return np.hypot(*self.ned_m[:, :2].T)

    @property
    def figures(self) -> dict[str, float]:
        north_m, east_m, down_m = self.ned_m.T
        judged, other = self.paired[self.judge], self.paired[1 - self.judge]
        whole_s, down_m = self.tracks[self.judge].time_s, down_m[np.isfinite(down_m)]
        held = true_error(judged, Truth(time_s=other.time_s, north_m=other.north_m, east_m=other.east_m))
        return {
            "rms": held.rms_m,
            "median": float(np.median(self.distance_m)),
            "worst": held.worst_m,
            "worst_time": float(self.time_s[self.distance_m.argmax()]) + self.start_s,
            "shift_north": float(north_m.mean()),
            "shift_east": float(east_m.mean()),
            "rms_without_shift": math.hypot(north_m.std(), east_m.std()),
            "depth_rms": float(np.sqrt(np.mean(down_m**2))) if len(down_m) else math.nan,
            "inside_95": held.coverage,
            "compared": float(covered(whole_s, self.time_s).mean()),
        }

    @property
    def changes(self) -> list[Change]:
        """The largest first."""
        first, second = (side.summary.get("calibration", {}) for side in self.sides)
        shared = [key for key in first if all(_is_term(terms.get(key)) for terms in (first, second))]
        return sorted((Change(key, first[key], second[key]) for key in shared), key=lambda change: -change.sigmas)

    @property
    def beacon_shifts_m(self) -> dict[str, tuple[float, float]]:
        first, second = (
            {
                name: np.array(side.local_m(self.plane, beacon), float)
                for name, beacon in side.summary.get("calibration", {}).get("beacons", {}).items()
            }
            for side in self.sides
        )
        return {name: tuple((second[name] - first[name]).tolist()) for name in first if name in second}

    def own_findings(self, side: int) -> Iterator[dict[str, Any]]:
        """Those of a kind that the other result does not have."""
        own, other = self.sides[side].summary, self.sides[1 - side].summary
        kinds = {(finding["code"], finding["severity"]) for finding in other.get("findings", ())}
        for finding in own.get("findings", ()) if other else ():
            if (finding["code"], finding["severity"]) not in kinds:
                yield finding


def _is_term(found: object) -> bool:
    return isinstance(found, dict) and isinstance(found.get("value"), int | float) and "sigma" in found


def _at(track: Track, time_s: Floats) -> Track:
    def at(values: Floats) -> Floats:
        return np.interp(time_s, track.time_s, values)

    return Track(
        time_s=time_s,
        north_m=at(track.north_m),
        east_m=at(track.east_m),
        depth_m=at(track.depth_m),
        cov_ne_m2=np.column_stack([at(term) for term in track.cov_ne_m2.reshape(-1, 4).T]).reshape(-1, 2, 2),
        **dict.fromkeys(("heading_rad", "pitch_rad", "roll_rad"), np.full(len(time_s), np.nan)),
    )
