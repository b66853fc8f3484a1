"""Faults that no state can take up. The log or the mission is corrected for them, and the dive is fitted afresh."""

from dataclasses import dataclass, replace

import numpy as np

from isurus_core.frames import ned_R_body
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.pings import pings_of
from isurus_nav.live.families import exchanged
from isurus_nav.models.algebra import value
from isurus_nav.models.inputs import SURFACE_M
from isurus_nav.models.sources import FIRST_BEACON
from isurus_smoother.depths import AFLOAT_M
from isurus_smoother.full.fit import Fit

LINEAR_LATENESS_S = 0.6  # over longer, a vehicle that turns does not go straight
LINEAR_LATENCY_S = 2.0  # the same of finished fixes, which are coarser
LINEAR_TURN_RAD = 0.1  # the other terms of the calibration were summed with the DVL as it was stated
AMENDED = ("range_clock", "range_stamp", "dvl_turn", "fix_latency")
FEWEST_FIXES = 10


@dataclass(frozen=True)
class Amendments:
    exchanged: tuple[int, int] | None = None
    cell_offset_m: float = 0.0  # by which it reads too deep
    late_s: float = 0.0  # of the ranges' stamps
    late_share: float = 0.0  # the same, of each travel time
    dvl_turn_rad: float = 0.0
    fixes_late_s: float = 0.0  # of those from the first source

    def applied(self, log: Log, mission: Mission) -> tuple[Log, Mission]:
        if self.exchanged:
            mission = exchanged(mission, *self.exchanged)
        pings = pings_of(log.ranges, mission)
        late_s = self.late_s + self.late_share * np.nan_to_num(pings.arrival_s - pings.time_s)
        of_first = log.fixes.source == log.fixes.source[:1]
        return replace(
            log,
            velocity=replace(
                log.velocity, body_mps=log.velocity.body_mps @ ned_R_body(self.dvl_turn_rad, 0, 0).as_matrix().T
            )
            if self.dvl_turn_rad
            else log.velocity,
            ranges=replace(log.ranges, time_s=log.ranges.time_s - late_s),
            usbl=replace(log.usbl, time_s=log.usbl.time_s - self.late_s),
            fixes=replace(log.fixes, time_s=log.fixes.time_s - self.fixes_late_s * of_first),
            depth=replace(log.depth, depth_m=log.depth.depth_m - self.cell_offset_m),
        ), mission

    def ranges_late_s(self, fit: Fit) -> float:
        """On average, with what the fit has found since."""
        flights_s = (fit.dive.time_s - fit.dive.epochs["since_s"])[fit.dive.source >= FIRST_BEACON]
        share = self.late_share + value(fit.states[-1], fit.layout.at.range_stamp)
        late_s = self.late_s + value(fit.states[-1], fit.layout.at.range_clock)
        return late_s + share * float(flights_s.mean()) if len(flights_s) else 0.0

    def after(self, fit: Fit) -> "Amendments":
        """With the lateness and the turn that the fit has found, where they are more than it can take up itself."""
        at, amended = fit.layout.at, self
        late_s, share, turn_rad = (
            value(fit.states[-1], index) for index in (at.range_clock, at.range_stamp, at.dvl_turn)
        )
        if abs(Amendments().ranges_late_s(fit)) > LINEAR_LATENESS_S:
            amended = replace(amended, late_s=self.late_s + late_s, late_share=self.late_share + share)
        if abs(fixes_late_s := value(fit.states[-1], at.fix_latency)) > LINEAR_LATENCY_S:
            amended = replace(amended, fixes_late_s=self.fixes_late_s + fixes_late_s)
        if abs(turn_rad) > LINEAR_TURN_RAD:
            amended = replace(amended, dvl_turn_rad=self.dvl_turn_rad + turn_rad)
        return amended


def cell_offset_m(log: Log, mission: Mission) -> float:
    """What the cell reads beyond its usual depth while fixes arrive, if that is the least that it ever reads.

    A receiver under water repeats its last fix, so only fixes that differ from the one before count.
    """
    gnss, depth = log.gnss, log.depth
    moved = (np.diff(gnss.latitude_deg) != 0) | (np.diff(gnss.longitude_deg) != 0)
    wet = np.searchsorted(log.out_of_water_s.ravel(), gnss.time_s[1:]) % 2 == 0
    if np.sum(moved & wet) < FEWEST_FIXES or not len(depth):
        return 0.0
    depth_m = depth.depth_m - mission.mounts.depth.down
    at_fixes_m = float(np.median(np.interp(gnss.time_s[1:][moved & wet], depth.time_s, depth_m)))
    surfaced = at_fixes_m - np.partition(depth_m, len(depth_m) // 500)[len(depth_m) // 500] < SURFACE_M
    dived = depth_m.max() - at_fixes_m > 2 * SURFACE_M  # or else the fixes might be acoustic, and the depth true
    return at_fixes_m - AFLOAT_M if surfaced and dived and abs(at_fixes_m - AFLOAT_M) > SURFACE_M else 0.0
