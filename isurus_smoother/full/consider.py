"""What the dive could not rule out belongs in the ellipses, though not in the track.

The fit is solved once more with such errors free, at the sizes that they usually have. The track's expected squared
error is then that solution's covariance, plus the square of how far it lies from the track.
"""

from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.evidence import Evidence
from isurus_core.log import Log
from isurus_core.samples import RangeKind
from isurus_core.track import COVERING_SHARE
from isurus_nav.models.algebra import value
from isurus_nav.models.blocks import DEG, HOUR_S, LEVEL
from isurus_nav.models.inputs import SURFACE_M
from isurus_nav.models.sources import ACOUSTIC_FIX, FIX, RANGE
from isurus_smoother.full import linear
from isurus_smoother.full.amendments import Amendments
from isurus_smoother.full.fill import position_covs
from isurus_smoother.full.fit import Fit
from isurus_smoother.full.shared import believed, evidence_of

# One sigma, on a dive with no fault.
USUAL_OF_RANGES = {
    "range_clock": 0.05,  # s; a hand's breadth of lever arm does the same
    "range_offset": 0.07,
    "beacon_offset": 0.04,
    "beacon_depth": 0.25,
    "depth_offset": 0.2,
    "tide_rate": 0.35 / HOUR_S,
    "track_clock": 0.2,
}
USUAL_WITHOUT_TURNAROUND = {"range_offset": 5.0, "beacon_offset": 1.0}
USUAL_OF_FIXES = {"fix_turn": 1 * DEG, "fix_stretch": 0.003}
# A hull flies otherwise under water than afloat, and no wind pushes it there. So these step as it dives or surfaces.
AT_THE_SURFACE = {"heading_offset": 4.5 * DEG, "speed_gain": 0.03, "current": 0.04}
SHARED_SURVEY = 0.25  # of the variance of the beacons' places: one receiver put them all there
CHART_ERRORS_MET = 2.5  # times: a track runs beside the lines that a chart was made of, and beside itself
USUAL_LEAD_S = 1.5  # of the course over the heading, either way
AGREEING_SIGMAS = 3.0


class Considered(NamedTuple):
    """At each epoch."""

    position_m2: Floats
    heading_rad2: Floats  # of the heading's offset
    evidence: Evidence  # on what other dives may share, with all those errors allowed for


def _crossings(fit: Fit) -> Floats:
    """1 at each epoch where the vehicle has dived or surfaced. Waves do not make it do so again and again."""
    depth_m = fit.dive.epochs["now"]["sums"]["depth_m"]
    clear = np.flatnonzero((depth_m < SURFACE_M) | (depth_m > 2 * SURFACE_M))
    crossed = np.zeros(len(depth_m))
    crossed[clear[1:]] = np.diff(depth_m[clear] < SURFACE_M)
    return crossed


def considered(fit: Fit, log: Log) -> Considered:
    """Of a finished fit."""
    usual = USUAL_OF_RANGES if RANGE in fit.chain.row_kinds else {}
    usual = usual | USUAL_OF_FIXES if ACOUSTIC_FIX in fit.chain.row_kinds else usual
    timed = log.ranges.beacon[log.ranges.kind == RangeKind.TWO_WAY_TIME]
    if any("turnaround" not in beacon.model_fields_set and beacon.id in timed for beacon in fit.dive.mission.beacons):
        usual = usual | USUAL_WITHOUT_TURNAROUND
    wide = fit.carrying(frozenset(usual))
    layout = wide.layout
    wide.roughness = fit.roughness.allowed_for()
    wide.levels = fit.levels * np.where(np.arange(LEVEL.size) == LEVEL.chart_slow, CHART_ERRORS_MET, 1.0)
    problem = wide.problem()
    for block, sigma in usual.items():
        problem.first_cov[layout[block], layout[block]] += sigma**2
    sigma_m = believed(wide.stated, fit.dive.from_other_dives).sigma
    for axis in layout["beacon_place"].reshape(-1, 2).T:
        problem.first_cov[np.ix_(axis, axis)] += SHARED_SURVEY * np.outer(sigma_m[axis], sigma_m[axis])
    if not usual and "speed_gain" in layout and "dvl_gain" not in layout:  # only surfacings calibrate it
        for block, sigma in AT_THE_SURFACE.items():
            problem.noise[:, layout[block]] += sigma**2 * _crossings(fit)[:, None]
    kept = np.concatenate([layout[name] for name in ("position", "scale", "heading_offset")])
    found = linear.solve(problem, kept)[1]
    apart = found.corrections[:, kept]
    squares = found.kept_cov + apart[:, :, None] * apart[:, None]
    if fit.rival:
        squares += fit.rival.covering(layout, kept, slice(None))
    evidence = evidence_of(wide.prior(yields=True), wide.states[0], problem, found)
    return Considered(position_covs(layout, wide.states, squares), np.abs(squares[:, 3, 3]), evidence)


def _by_the_other_clock(fit: Fit, amended: Amendments) -> Floats:
    """Ranges that are stamped late cannot be told from dead reckoning that runs behind the vehicle."""
    time_s = fit.dive.time_s
    late_s = amended.ranges_late_s(fit)
    lead_s = value(fit.states[-1], fit.layout.at.compass_lag) - value(fit.states[-1], fit.layout.at.sideslip)
    if abs(lead_s) > USUAL_LEAD_S and RANGE in fit.chain.row_kinds:
        late_s += lead_s
    return np.column_stack([np.interp(time_s - late_s, time_s, axis) - axis for axis in fit.track_m.T])


def _covering(offset_m: Floats) -> Floats:
    return COVERING_SHARE * offset_m[..., :, None] * offset_m[..., None, :]


def _gnss_m2(fit: Fit) -> Floats:
    """What covers the GNSS, if that lies further from the track than it and the acoustic aid allow between them."""
    epochs = fit.chain.row_epochs[fit.chain.row_kinds == FIX][::2]
    if not len(epochs) or not np.isin([RANGE, ACOUSTIC_FIX], fit.chain.row_kinds).any():
        return np.zeros((2, 2))
    fixes = fit.dive.epochs[epochs]
    lever_m = np.ascontiguousarray(fixes["now"]["lever_m"]).view(float).reshape(-1, 2)
    apart_m = np.median(fixes["values"][:, :2] - lever_m - fit.track_m[epochs], axis=0)
    own_m2 = (np.median(fixes["sigma"]) * max(fit.dive.mission.quality.gnss.bias, 1.0)) ** 2
    blamed = any(fault.kind.name == "gnss_bias" for fault in fit.faults)
    if not blamed and apart_m @ apart_m < AGREEING_SIGMAS**2 * own_m2:
        return np.zeros((2, 2))
    return np.asarray(_covering(apart_m) + own_m2 / 2 * np.eye(2))


def other_witnesses_m2(fit: Fit, amended: Amendments) -> Floats:
    """Where two sources disagree the fit has believed one. This covers the track that the other would give."""
    return _covering(_by_the_other_clock(fit, amended)) + _gnss_m2(fit)
