"""What is kept of each dive of a site, and of the site as a whole."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from isurus_core.findings import Finding
from isurus_core.geodesy import TangentPlane
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.marks import MARK, with_mark
from isurus_smoother.results.tables import Table
from isurus_smoother.results.verdict import Verdict
from isurus_smoother.solution import BeaconEstimate, Parameter

_TRACK_POINTS = 1500


@dataclass(frozen=True)
class SiteDive:
    """Small enough to hold for every dive at once. Times are on the log's own clock."""

    name: str
    verdict: Verdict  # with the lines
    track: Table  # time, north, east, depth and uncertainty_95, thinned
    soundings: Table | None  # as in samples/, always with the column `not_usable`
    ctd: Table | None
    findings: tuple[Finding, ...]
    lines_s: tuple[tuple[float, float], ...] = ()  # when each of the verdict's lines was flown; NaN if it was not
    has_date: bool = True

    @property
    def believed(self) -> bool:
        """Whether its stated uncertainty holds, however large. Only then may its soundings be used."""
        return not any(finding.undermines for finding in self.findings)

    @property
    def only_uncertain(self) -> bool:
        """Whether it was flown well but placed too loosely throughout, so that flying it again would not help."""
        return self.verdict.state == "not_usable" and self.verdict.passes_at_m is not None

    @property
    def median_radius_m(self) -> float:
        return float(np.nanmedian(self.track["uncertainty_95"]))

    @classmethod
    def of(cls, dive: Dive, verdict: Verdict) -> "SiteDive":
        whole = dive.trajectory | {"uncertainty_95": dive.radius_95_m}
        time_s = whole["time"]
        rows = np.unique(np.linspace(0, len(time_s) - 1, _TRACK_POINTS).astype(int))
        track = {name: whole[name][rows] for name in ("time", "north", "east", "depth", "uncertainty_95")}
        flown_s = [time_s[judged.line.rows] for judged in verdict.lines]
        lines_s = tuple((float(each[0]), float(each[-1])) if len(each) else (np.nan, np.nan) for each in flown_s)

        def samples(name: str) -> Table | None:
            if name not in dive.samples:
                return None
            table = dive.samples[name].table
            table = with_mark(table, dive, verdict, table["uncertainty_95"])
            return table if MARK in table else table | {MARK: np.zeros(len(table["time"]), bool)}

        soundings, ctd = samples("soundings"), samples("ctd")
        return cls(dive.name, verdict, track, soundings, ctd, tuple(dive.findings), lines_s, dive.has_date)


@dataclass(frozen=True)
class Member:
    """A dive of a site."""

    before: SiteDive  # smoothed alone
    after: SiteDive
    placed_by: tuple[str, ...] = ()  # the dives whose soundings were used to place it

    @property
    def name(self) -> str:
        return self.after.name


@dataclass(frozen=True)
class Site:
    name: str
    plane: TangentPlane | None  # of every dive
    dives: tuple[Member, ...]
    left_out: Mapping[str, str] = field(default_factory=dict)  # why, by the log's name
    beacons: Mapping[str, BeaconEstimate] = field(default_factory=dict)
    calibration: Mapping[str, Mapping[str, Parameter]] = field(default_factory=dict)  # by vehicle
    findings: tuple[Finding, ...] = ()
    datum: str | None = None  # that of the tide table; None if there was none
    chart: str | None = None  # the name of the user's chart, if one placed the dives
    provenance: Mapping[str, object] = field(default_factory=dict)
