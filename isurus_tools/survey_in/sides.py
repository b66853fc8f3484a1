"""Which side of the boat's track a beacon lies on."""

from typing import Literal

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.frames import ellipse
from isurus_tools.survey_in.beliefs import Doubt
from isurus_tools.survey_in.blocks import place_states
from isurus_tools.survey_in.first_guess import line_of
from isurus_tools.survey_in.fit import SurveyFit

Side = Literal["pings", "bearings", "first_guess", "unknown"]  # what tells it

_SURE_SIGMAS = 4.0
_FEWEST_BEARINGS = 4
# A track that is so wide, against its length and against the noise, has no sides.
_ROUND_SHARE = 0.5
_ROUND_SIGMAS = 10.0
_HOPELESS = 10.0  # the misfit of each row, beyond which no other verdicts would save a side


def mirrored(fit: SurveyFit, index: int) -> Floats:
    """The constants with one beacon reflected in the boat's track."""
    own = fit.replies.beacon == index
    middle_m, along = line_of(fit.replies.place_m[own], fit.trust[own] + 1e-9)
    place_m = fit.place_m(index)
    move_m = middle_m + along**2 * (place_m - middle_m).conjugate() - place_m
    x = fit.x
    x[place_states(fit.layout, index)] += move_m.real, move_m.imag
    return x


def _used(fit: SurveyFit, index: int) -> Bools:
    return (fit.replies.beacon == index) & (fit.trust > 0.5)


def _spread_m(fit: SurveyFit, index: int) -> tuple[float, float]:
    """Of the places from which a beacon's accepted pings came: along their line, and across it."""
    track_m = fit.replies.place_m[_used(fit, index)]
    if len(track_m) < 3:
        return 0.0, 0.0
    along_m, across_m, _ = ellipse(np.cov(track_m.real, track_m.imag))
    return float(along_m), float(across_m)


def _rival(fit: SurveyFit, index: int) -> SurveyFit | None:
    """The best fit on the other side of the track; None if there is only one."""
    along_m, across_m = _spread_m(fit, index)
    if across_m > max(_ROUND_SHARE * along_m, _ROUND_SIGMAS * np.hypot(fit.gnss_sigma_m, fit.range_sigma_m)):
        return None
    x = mirrored(fit, index)
    rival = fit.under(fit.stated.sigma, x=x)
    apart_m = abs(fit.place_m(index, x) - fit.place_m(index))
    return rival if abs(rival.place_m(index) - fit.place_m(index)) > apart_m / 4 else None


def better_sides(fit: SurveyFit) -> SurveyFit:
    """The other side gets its own verdicts, since the few pings that tell the sides apart may have been thrown out."""
    for index in range(fit.beacon_count):
        rival = _rival(fit, index)
        if rival and rival.misfit < fit.misfit + _HOPELESS * fit.trust.sum():
            rival.converge()
            if rival.scores.sum() > fit.scores.sum():
                fit = rival
    return fit


def side_of(fit: SurveyFit, index: int) -> Side:
    """GNSS noise bends a straight track, and so favours one side by chance. The lead must be well beyond that."""
    wide = _spread_m(fit, index)[1] > 2 * fit.gnss_sigma_m + 1
    angled = (_used(fit, index) & ~fit.replies.is_range).sum() >= _FEWEST_BEARINGS
    if rival := _rival(fit, index):
        told = rival.misfit - fit.misfit > _SURE_SIGMAS * max(fit.sigmas_from(rival.x), 2.0)
    else:
        told = wide or angled
    return "unknown" if not told else "bearings" if angled and not wide else "pings"


def with_guess(fit: SurveyFit, guess: Doubt, sigma_m: float, sides: list[Side]) -> tuple[SurveyFit, bool]:
    """With a first guess if the pings agree, and whether they do. Where they leave the side open, it chooses one."""
    index = guess.beacon
    assert index is not None
    states = list(guess.states)
    spread_m2 = fit.cov[np.ix_(states, states)] + sigma_m**2 * np.eye(2)
    options = [fit.x, mirrored(fit, index)] if sides[index] == "unknown" else [fit.x]
    offsets_m = [(x - fit.stated.mean)[states] for x in options]
    misses = [offset_m @ np.linalg.solve(spread_m2, offset_m) for offset_m in offsets_m]
    agrees = bool(min(misses) < _SURE_SIGMAS**2)
    sigma = fit.stated.sigma.copy()
    if agrees:
        sigma[states] = sigma_m
        if max(misses) - min(misses) > _SURE_SIGMAS**2:
            sides[index] = "first_guess"
    return fit.under(sigma, x=options[int(np.argmin(misses))]), agrees
