"""Settles whether the headings are true or magnetic, where the mission leaves that open and the dive can tell."""

import math
from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

import numpy as np
import scipy

from isurus_core.declination import east_or_west
from isurus_core.findings import Finding
from isurus_core.track import COVERING_SHARE
from isurus_nav.models.north import MAGNETIC_SHARE
from isurus_smoother.full.fit import PRIOR_REACH, Fit, Rival
from isurus_smoother.full.trials import MATTERS_M, refit

_PRIOR_LOG_ODDS = math.log(MAGNETIC_SHARE / (1 - MAGNETIC_SHARE))
_MEASURED_SHARE = 0.2  # of the prior's sigma: a heading that is known so well owes nothing to its prior
_LIKELY_SHARE = 0.01
_SAY = "Set declination_deg to auto if the headings are magnetic, or to 0 if they are true."


class North(NamedTuple):
    declination_rad: float = 0.0  # at the dive's place
    magnetic_share: float = 0.0


def _off_rad(fit: Fit, north_rad: float) -> float:
    return abs(math.remainder(fit.states[0, fit.layout.at.heading_offset] - north_rad, math.tau))


def _taking(fit: Fit, north_rad: float, turn: bool = False) -> Fit:
    """A copy whose prior adds this to the headings. With `turn`, it is fitted from there."""
    fit = fit.with_north(north_rad)
    heading = fit.layout.at.heading_offset
    apart_rad = north_rad - fit.states[0, heading]
    fit.states = fit.states.copy()
    fit.states[:, heading] += apart_rad if turn else round(apart_rad / math.tau) * math.tau
    return fit


def settle_north(fit: Fit, declination_rad: float) -> tuple[Fit, North]:
    """The likelier fit. It carries the other as its rival, unless the dive rules that out."""
    if not declination_rad:
        return fit, North()
    heading = fit.layout.at.heading_offset
    sigma_rad = fit.stated.sigma[heading]
    if fit.filtered.last_cov[heading, heading] < (_MEASURED_SHARE * sigma_rad) ** 2:
        true_sigmas = _off_rad(fit, 0.0) / sigma_rad
        magnetic_sigmas = _off_rad(fit, declination_rad) / sigma_rad
        share = float(scipy.special.expit((true_sigmas**2 - magnetic_sigmas**2) / 2 + _PRIOR_LOG_ODDS))
        # A heading that fits neither has some other fault, which the declination must not be made a part of.
        if share < 0.5 or magnetic_sigmas > PRIOR_REACH:
            return fit, North()
        fit = _taking(fit, declination_rad)
        fit.converge()
        return fit, North(declination_rad, share)

    true = _taking(fit, 0.0, turn=_off_rad(fit, 0.0) > PRIOR_REACH * sigma_rad)
    magnetic = _taking(fit, declination_rad, turn=_off_rad(fit, declination_rad) > PRIOR_REACH * sigma_rad)
    share = float(scipy.special.expit(refit(magnetic) - refit(true) + _PRIOR_LOG_ODDS))
    best, other = (magnetic, true) if share > 0.5 else (true, magnetic)
    chosen = copy(best)
    if min(share, 1 - share) > _LIKELY_SHARE:
        chosen.rival = Rival(best.layout, other.states - best.states, max(min(share, 1 - share), COVERING_SHARE))
    chosen.yields = True
    chosen.converge()
    return chosen, North(declination_rad, share)


def north_remarks(fit: Fit, north: North) -> Iterator[Finding]:
    """Of a finished fit."""
    declination = east_or_west(math.degrees(north.declination_rad))
    apart_m = np.hypot(*fit.rival.apart[:, fit.rival.layout["position"]].T) if fit.rival else np.zeros(1)
    sigma_m = np.sqrt(np.abs(fit.smoothed.kept_cov[:, 0, 0] + fit.smoothed.kept_cov[:, 1, 1]))
    if np.any(apart_m > np.maximum(sigma_m, 2 * MATTERS_M)):
        taken = "magnetic" if north.magnetic_share > 0.5 else "true"
        message = (
            f"The mission does not say whether the headings are true or magnetic, and this dive cannot tell. They are "
            f"taken to be {taken}. The declination there, {declination}, moves the track by up to "
            f"{apart_m.max():.1f} m, and the ellipses cover both."
        )
        yield Finding("north_unsettled", "warning", message, _SAY)
    elif north.magnetic_share > 1 - _LIKELY_SHARE:
        message = f"The dive shows that the headings are magnetic, so the declination there, {declination}, is added."
        yield Finding("headings_magnetic", "info", message, "Set declination_deg to auto.")
