"""From the pings to each beacon's place."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.errors import NoResultError
from isurus_core.findings import Finding
from isurus_core.mission import Beacon, Mission
from isurus_tools.survey_in import normal_points
from isurus_tools.survey_in.beliefs import Beliefs, Doubt
from isurus_tools.survey_in.blocks import depth_state
from isurus_tools.survey_in.boat import Boat, Vectors
from isurus_tools.survey_in.fit import SurveyFit
from isurus_tools.survey_in.level_doubt import added_by_levels
from isurus_tools.survey_in.located import Located, is_shallow, located
from isurus_tools.survey_in.pings import Pings
from isurus_tools.survey_in.posed import pose
from isurus_tools.survey_in.rivals import Rival, afloat, covering_sigmas, overrule, rivals_of
from isurus_tools.survey_in.sides import Side, better_sides, side_of, with_guess
from isurus_tools.survey_in.water import Sea

FEWEST_PINGS = 6
SHORTEST_TRACK_M = 15.0
# Fixes that may be wild, and so make no track.
_WILD_SHARE = 0.02
_MOST_WILD = 20
_SPEED_FLOOR_MPS = 0.7  # echoes too short to be told from noise do not average out
# Plain receivers are off by 1 to 2.5 m on each axis, for as long as a survey lasts.
PLAIN_GNSS_M = 1.8


class Obstacle(NamedTuple):
    """Why a beacon cannot be located."""

    moves: bool
    pings: int

    def __str__(self) -> str:
        if self.moves:
            return "moves"
        if self.pings < FEWEST_PINGS:
            return f"has {self.pings} usable pings, and needs {FEWEST_PINGS}"
        return "was pinged from one spot only"


@dataclass(frozen=True)
class Survey:
    pings: Pings
    located: Mapping[str, Located]
    passed_over: Mapping[str, Obstacle]
    sea: Sea
    fit: SurveyFit
    judged: normal_points.Judged
    sigma: Floats  # of the fit's constants
    overruled: frozenset[str]
    findings: list[Finding]

    @property
    def sound_speed_mps(self) -> float:
        return float(self.sea.speed_mps / (1 + self.fit.x[self.fit.layout.at.scale]))

    @property
    def sound_speed_sigma_mps(self) -> float:
        sigma_mps = self.sound_speed_mps**2 / self.sea.speed_mps * self.sigma[self.fit.layout.at.scale]
        return math.hypot(sigma_mps, min(_SPEED_FLOOR_MPS, self.sea.stated.sound_speed_sigma))

    @property
    def residual_m(self) -> Floats:
        """Of each ping's range; NaN if it was not fitted."""
        return self.for_each_ping(self.judged.residual, self.judged.replies.is_range)

    @property
    def accepted(self) -> Bools:
        return self.for_each_ping(self.judged.trust, self.judged.replies.is_range) > 0.5

    def for_each_ping(self, values: Floats, rows: Bools) -> Floats:
        spread = np.full(len(self.pings), np.nan)
        spread[self.judged.replies.ping[rows]] = values[rows]
        return spread


def locate(pings: Pings, mission: Mission, guessed: Sequence[str], boat: Boat, cast: Path | None = None) -> Survey:
    """`guessed` are the beacons whose position in the mission means something."""
    obstacles = {}
    for beacon in mission.beacons:
        if obstacle := _obstacle(beacon, pings.place_m[(pings.fault == "") & (pings.beacon == beacon.id)]):
            obstacles[beacon.id] = obstacle
    beacons = [beacon for beacon in mission.beacons if beacon.id not in obstacles]
    if not beacons:
        reasons = [f"{name} {why}" for name, why in obstacles.items()]
        raise NoResultError(f"no beacon can be located: {'; '.join(reasons) or 'no ping names one'}")
    posed = pose(pings, mission, beacons, guessed, boat, cast)

    runs = normal_points.runs_of(posed.replies)
    is_long = runs.max() + 1 < len(runs)
    free = _freed(posed.first_fit(normal_points.thinned(posed.replies, runs)))
    if is_long:
        points = normal_points.normal_points(free, posed.replies, runs)
        free = _freed(free.on(free.chain_of(points)))
    rivals, sides = _explanations(free, posed.beliefs)
    fit = rivals[0].fit

    unstated = [index for index, beacon in enumerate(beacons) if "depth" not in beacon.model_fields_set]
    shallow = [index for index in unstated if sides[index] in ("pings", "bearings") and is_shallow(fit, index)]
    floating = afloat(fit, [depth_state(fit.layout, index) for index in shallow]) if shallow else None
    found = {}
    for index, placed in enumerate(posed.placed):
        each = located(rivals, floating, index, placed, sides[index])
        found[placed.stated.id] = each if boat.gnss_sigma_m else _with_lasting_error(each)
    return Survey(
        pings=pings,
        located=found,
        passed_over=obstacles,
        sea=Sea.down_to(posed.sea.stated, np.array([each.depth_m for each in found.values()])),
        fit=fit,
        judged=normal_points.judged_by(fit, posed.replies) if is_long else normal_points.as_fitted(fit),
        sigma=covering_sigmas(rivals),
        overruled=frozenset(doubt.subject for doubt in rivals[0].doubts if doubt.beacon is None),
        findings=posed.findings,
    )


def _with_lasting_error(beacon: Located) -> Located:
    """A GNSS error that outlasts the survey leaves no trace, so no place is surer than a plain receiver's fix."""
    variances_m2, axes = np.linalg.eigh(beacon.cov_ne_m2)
    return replace(beacon, cov_ne_m2=axes * np.maximum(variances_m2, PLAIN_GNSS_M**2) @ axes.T)


def _freed(fit: SurveyFit) -> SurveyFit:
    """The first verdicts rest on no belief, or a wrong one would throw out the very pings that contradict it."""
    fit.converge()
    return better_sides(fit.reconsidered())


def _explanations(fit: SurveyFit, beliefs: Beliefs) -> tuple[list[Rival], list[Side]]:
    """The likely ones, and what tells each beacon's side."""
    guesses = [doubt for doubt in beliefs.doubts if doubt.subject == "position"]
    others = [doubt for doubt in beliefs.doubts if doubt.subject != "position"]
    # The first guesses come last, so that they cannot hold a beacon where the pings say that it is not.
    fit = fit.under(beliefs.sigma_without(guesses))
    fit.settle()
    fit, overruled = overrule(fit, beliefs, others)
    fit.converge()
    fit = better_sides(fit)
    sides = [side_of(fit, index) for index in range(fit.beacon_count)]
    contradicted: list[Doubt] = []
    for guess in guesses:
        fit, agrees = with_guess(fit, guess, beliefs.sigma[guess.states[0]], sides)
        if not agrees:
            contradicted.append(guess)
    fit.cov_of_levels = added_by_levels(fit)
    rivals = rivals_of(fit, beliefs, others, overruled)
    return [rival._replace(doubts=rival.doubts + contradicted) for rival in rivals], sides


def _obstacle(beacon: Beacon, place_m: Vectors) -> Obstacle | None:
    if not beacon.moving and len(place_m) >= FEWEST_PINGS:
        wild = min(_WILD_SHARE, _MOST_WILD / len(place_m))
        ends_m = np.quantile([place_m.real, place_m.imag], [wild, 1 - wild], axis=1, method="nearest")
        if np.max(ends_m[1] - ends_m[0]) >= SHORTEST_TRACK_M:
            return None
    return Obstacle(beacon.moving, len(place_m))
