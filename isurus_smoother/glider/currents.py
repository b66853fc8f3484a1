"""The current that a glider met: at each epoch, and as the mean of each dive."""

import math

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_core.frames import ellipse
from isurus_core.log import COVERING_SIGMAS
from isurus_nav.models.blocks.flows import FLOWS, WINDAGE
from isurus_nav.models.epochs import totals_of
from isurus_smoother.full import linear
from isurus_smoother.full.fit import Fit
from isurus_smoother.solution import DiveCurrent

SHORTEST_DIVE_S, SHALLOWEST_DIVE_M = 120.0, 3.0


def with_flows(fit: Fit, epochs: Ints) -> tuple[Floats, Floats]:
    """North and east of the slow current, the tides and the layers together, and their covariance."""
    states = np.concatenate([fit.layout[name] for name in ("current", *(flow.name for flow in FLOWS[:WINDAGE]))])
    weights = np.column_stack([np.ones(len(epochs)), fit.dive.epochs["now"]["sums"]["flow_weights"][epochs, :WINDAGE]])
    slopes = np.kron(weights[:, None], np.eye(2))
    cov = linear.solve(fit.problem(), states)[1].kept_cov[epochs]
    return (slopes @ fit.states[epochs][:, states, None])[..., 0], slopes @ cov @ slopes.transpose(0, 2, 1)


def _doubted_turn_rad(fit: Fit) -> float:
    """A compass's error that the dives suggest and do not settle. It would pass for a current across the course."""
    heading = fit.layout.at.heading_offset
    if fit.filtered.last_cov[heading, heading] <= fit.stated.sigma[heading] ** 2:
        return 0.0
    return abs(math.remainder(fit.states[-1, heading] - fit.stated.mean[heading], math.tau))


def dive_currents(fit: Fit) -> tuple[DiveCurrent, ...]:
    """The state sums the current since the last surfacing, so at a dive's end it holds that dive's drift."""
    if "dive_drift" not in fit.layout:
        return ()
    dive, drift, found = fit.dive, fit.layout["dive_drift"], []
    kept = np.flatnonzero(np.isin(fit.kept, drift))
    flown_m = dive.epochs["now"]["sums"]["motion"]["nominal_m"]
    under_s = np.maximum.accumulate(totals_of(dive.epochs, "submerged_s"))
    firsts = np.flatnonzero(np.diff(totals_of(dive.epochs, "surfaced_s"), prepend=-1.0) > 0)
    lasts = np.r_[firsts[1:], len(under_s)] - 1
    dived = under_s[lasts] - under_s[firsts] >= SHORTEST_DIVE_S
    for first, last in zip(firsts[dived], lasts[dived], strict=True):
        deepest_m = float(dive.epochs["now"]["depth_m"][first : last + 1].max())
        if deepest_m <= SHALLOWEST_DIVE_M:
            continue
        span_s = (under_s[last] - under_s[first]) * (1 + fit.states[0, fit.layout.at.scale])
        start_s = float(dive.time_s[np.searchsorted(under_s, under_s[first], "right") - 1])
        end_s = float(dive.time_s[np.searchsorted(under_s, under_s[last])])
        north_mps, east_mps = (fit.states[last, drift] / span_s).tolist()
        fitted_m = float(ellipse(fit.smoothed.kept_cov[last][np.ix_(kept, kept)])[0])
        aside_m = abs(flown_m[last] - flown_m[first]) * _doubted_turn_rad(fit) / COVERING_SIGMAS
        sigma_mps = float(math.hypot(fitted_m, aside_m) / span_s)
        found.append(DiveCurrent(start_s, end_s, deepest_m, north_mps, east_mps, sigma_mps))
    return tuple(found)
