"""One beacon's place and depth, with sigmas that cover every answer that the pings allow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from isurus_core.arrays import Bools, Floats, Ints
from isurus_core.frames import ELLIPSE_95, ellipse
from isurus_core.mission import Beacon
from isurus_tools.survey_in.blocks import depth_state, place_states
from isurus_tools.survey_in.depths import SIGMAS_95, over_depths
from isurus_tools.survey_in.first_guess import Placed
from isurus_tools.survey_in.fit import SurveyFit
from isurus_tools.survey_in.rivals import Afloat, Rival, covering
from isurus_tools.survey_in.sides import Side, mirrored

_CLEAR_SIGMAS = 6.0  # below the transducer, from which a depth's sigma needs no second look
_FELT_M, _FELT_SHARE = 0.5, 0.15  # of a depth's sigma
_LOOKALIKES = {"offset": "lever", "range_offset": "range_offset"}  # each with its block


@dataclass(frozen=True)
class Located:
    stated: Beacon
    place_m: complex
    cov_ne_m2: Floats
    depth_m: float
    depth_sigma_m: float
    depth_prior_m: float  # the sigma before the survey
    turnaround_s: float
    turnaround_sigma_s: float
    side: Side
    mirror_m: complex
    overruled: frozenset[str]  # what the mission said of it, and the pings contradict
    lookalikes: tuple[str, ...]  # what the pings cannot tell from another depth or place

    @property
    def sigma_m(self) -> float:
        return float(ellipse(self.cov_ne_m2)[0])


def is_shallow(fit: SurveyFit, index: int) -> bool:
    """Whether a depth is sought, and is not found well clear of the transducer's."""
    at = depth_state(fit.layout, index)
    down_m = fit.x[at] - fit.x[fit.layout.at.draught]
    return bool(fit.stated.sigma[at] > 1 and down_m < _CLEAR_SIGMAS * np.sqrt(fit.cov[at, at]))


def located(rivals: Sequence[Rival], floating: Afloat | None, index: int, placed: Placed, side: Side) -> Located:
    """By the first of `rivals`."""
    best = rivals[0]
    beacon = _by_one_fit(best, index, placed, side)
    if side not in ("pings", "bearings"):
        return _on_a_ring(beacon)
    at = depth_state(best.fit.layout, index)
    if floating and floating.fit.stated.sigma[at] != beacon.depth_prior_m:
        beacon = _or_afloat(beacon, floating.fit, floating.chance, index)
    for rival in rivals[1:]:
        beacon = _or_as(beacon, best, rival, index, placed.deepest_m)
    return replace(beacon, lookalikes=tuple(dict.fromkeys(beacon.lookalikes)))


def _by_one_fit(best: Rival, index: int, placed: Placed, side: Side) -> Located:
    fit = best.fit
    layout = fit.layout
    overruled = frozenset(doubt.subject for doubt in best.doubts if doubt.beacon == index)
    sided = side in ("pings", "bearings")
    if sided and is_shallow(fit, index):
        stated = "depth" in placed.stated.model_fields_set and "depth" not in overruled
        x, cov = over_depths(fit, index, placed.deepest_m, stated)
    else:
        x, cov = fit.x, fit.cov
    at = depth_state(layout, index)
    offset = layout.at.beacon_offset + index
    m_per_s = layout.setup.mission.sound_speed / 2
    return Located(
        stated=placed.stated,
        place_m=fit.place_m(index, x),
        cov_ne_m2=_of_place(cov, place_states(layout, index)),
        depth_m=x[at],
        depth_sigma_m=np.sqrt(cov[at, at]),
        depth_prior_m=fit.stated.sigma[at],
        turnaround_s=placed.stated.turnaround + x[offset] / m_per_s,
        turnaround_sigma_s=np.sqrt(cov[offset, offset]) / m_per_s,
        side=side,
        mirror_m=fit.place_m(index, mirrored(fit, index)),
        overruled=overruled,
        lookalikes=tuple(name for name, block in _LOOKALIKES.items() if sided and _felt(cov, at, layout[block])),
    )


def _on_a_ring(beacon: Located) -> Located:
    """From a line, depth and distance from the line cannot be told apart."""
    apart_m = abs(beacon.mirror_m - beacon.place_m)
    across = (beacon.mirror_m - beacon.place_m) / apart_m if apart_m else 1.0
    shallowest_m = max(abs(beacon.depth_m) - ELLIPSE_95 * beacon.depth_prior_m, 0.0)
    farthest_m = np.sqrt(apart_m**2 / 4 + beacon.depth_m**2 - shallowest_m**2)
    if beacon.side == "unknown":
        doubt_m = farthest_m + apart_m / 2
    else:
        doubt_m = min(farthest_m - apart_m / 2, beacon.stated.sigma)
    spread_m = _as_pair(across * doubt_m / 2)
    return replace(
        beacon, cov_ne_m2=beacon.cov_ne_m2 + np.outer(spread_m, spread_m), depth_sigma_m=beacon.depth_prior_m
    )


def _or_afloat(beacon: Located, floating: SurveyFit, chance: float, index: int) -> Located:
    apart_m = floating.place_m(index) - beacon.place_m
    rise_m = chance * (beacon.depth_m - floating.x[depth_state(floating.layout, index)])
    depth_m = beacon.depth_m - rise_m
    return replace(
        beacon,
        place_m=beacon.place_m + chance * apart_m,
        cov_ne_m2=covering(beacon.cov_ne_m2, beacon.cov_ne_m2, _as_pair(max(chance, 1 - chance) * apart_m)),
        depth_m=depth_m,
        depth_sigma_m=max(np.hypot(beacon.depth_sigma_m, rise_m), abs(depth_m) / SIGMAS_95),
        lookalikes=("afloat", *(name for name in beacon.lookalikes if name != "range_offset")),
    )


def _or_as(beacon: Located, best: Rival, rival: Rival, index: int, deepest_m: float) -> Located:
    """With sigmas that cover the rival's answer too."""
    at = depth_state(best.fit.layout, index)
    cov = rival.fit.cov
    apart_m = _as_pair(rival.fit.place_m(index) - best.fit.place_m(index))
    cov_ne_m2 = covering(beacon.cov_ne_m2, _of_place(cov, place_states(best.fit.layout, index)), apart_m)
    deeper_m = abs(rival.fit.x[at]) - abs(best.fit.x[at])
    depth_sigma_m = max(beacon.depth_sigma_m, np.sqrt(min(cov[at, at], deepest_m**2 / 4) + deeper_m**2 / 2))
    before_m = np.array([np.sqrt(beacon.cov_ne_m2.trace()), beacon.depth_sigma_m])
    lookalikes = beacon.lookalikes
    if _grown(before_m, np.array([np.sqrt(cov_ne_m2.trace()), depth_sigma_m])).any():
        lookalikes += tuple(sorted(doubt.subject for doubt in set(rival.doubts) ^ set(best.doubts)))
    return replace(beacon, cov_ne_m2=cov_ne_m2, depth_sigma_m=depth_sigma_m, lookalikes=lookalikes)


def _of_place(cov: Floats, states: Ints) -> Floats:
    return cov[np.ix_(states, states)]


def _as_pair(vector: complex) -> Floats:
    return np.array([vector.real, vector.imag])


def _grown(before_m: Floats, after_m: Floats) -> Bools:
    return after_m - before_m > np.maximum(_FELT_M, _FELT_SHARE * after_m)


def _felt(cov: Floats, at: int, states: Ints) -> bool:
    """Whether knowing `states` would make that depth much surer."""
    explained_m2 = cov[at, states] @ np.linalg.solve(cov[np.ix_(states, states)], cov[at, states])
    return bool(_grown(np.sqrt(max(cov[at, at] - explained_m2, 0.0)), np.sqrt(cov[at, at])))
