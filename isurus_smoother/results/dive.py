"""A log with all that was made of it: what every writer takes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from isurus_core.arrays import Floats
from isurus_core.findings import Finding, gravest_first
from isurus_core.formats.times import CALENDAR_S
from isurus_core.frames import radius_95
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.track import Track
from isurus_smoother.results.rate import thinned
from isurus_smoother.results.tables import Table, track_table
from isurus_smoother.science.samples import Samples
from isurus_smoother.science.soundings import trusted
from isurus_smoother.solution import Solution

_LAST_DATE_S = 7_258_118_400  # 2200
# The reader sees only that the headings disagree with the course; the fit may have found why.
_SYMPTOMS = {
    "beacons_exchanged": ("heading_offset", "heading_mirrored"),
    "chart_matched": ("no_ranges",),
    "dvl_turned": ("heading_offset", "heading_mirrored"),
    "usbl_askew": ("bearing_offset",),
    "fix_latency": ("clocks_differ",),
    "track_clock": ("clocks_differ",),
    "surface_from_ranges": ("surface_unknown",),
}


def is_date(time_s: float) -> bool:
    return CALENDAR_S < time_s < _LAST_DATE_S


@dataclass(frozen=True)
class Dive:
    name: str
    log: Log
    mission: Mission
    solution: Solution
    provenance: Mapping[str, Any] = field(default_factory=dict)
    samples: Mapping[str, Samples] = field(default_factory=dict)
    own_findings: tuple[Finding, ...] = ()  # those of neither reader nor estimator
    given_mission: Mission | None = None  # before a measured sound speed replaced its own
    rate_hz: float = math.inf  # the most rows in a second that an exported track has

    def written(self, track: Track) -> Track:
        return thinned(track, self.rate_hz)

    @cached_property
    def trajectory(self) -> Table:
        return track_table(self.solution.smoothed, self.solution)

    @cached_property
    def radius_95_m(self) -> Floats:
        return radius_95(self.solution.smoothed.cov_ne_m2)

    @property
    def findings(self) -> list[Finding]:
        explained = {code for finding in self.solution.findings for code in _SYMPTOMS.get(finding.code, ())}
        read = [finding for finding in self.log.findings if finding.code not in explained]
        return gravest_first((*read, *self.solution.findings, *self.own_findings))

    @cached_property
    def has_seabed(self) -> bool:
        return "soundings" in self.samples and len(trusted(self.samples["soundings"].table)["depth"]) > 0

    @property
    def has_date(self) -> bool:
        """Whether the log's clock is Unix time, rather than seconds from some start."""
        return is_date(self.solution.start_s)
