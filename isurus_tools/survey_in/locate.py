"""From the pings to each beacon's place."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.errors import NoResultError
from isurus_core.findings import Finding
from isurus_core.mission import Beacon, Mission
from isurus_core.mission.quality import Quality
from isurus_tools.survey_in import bearings, model
from isurus_tools.survey_in.beliefs import Beliefs, Doubt, beliefs_of, draught_m
from isurus_tools.survey_in.boat import Boat, Vectors
from isurus_tools.survey_in.first_guess import Rough, first_guess, is_straight
from isurus_tools.survey_in.fit import Fit, Levels
from isurus_tools.survey_in.located import Located, is_shallow, located
from isurus_tools.survey_in.pings import Pings
from isurus_tools.survey_in.replies import Replies, replies_of, with_bearings
from isurus_tools.survey_in.rivals import Rival, afloat, covering, overrule, rivals_of
from isurus_tools.survey_in.sides import Side, better_side, side_of, take_guess
from isurus_tools.survey_in.water import Sea, sea_of

FEWEST_PINGS = 6
SHORTEST_TRACK_M = 15.0
_SPEED_FLOOR_MPS = 0.7  # echoes too short to be told from noise do not average out


@dataclass(frozen=True)
class Survey:
    pings: Pings
    located: Mapping[str, Located]
    passed_over: Mapping[str, str]  # with the reason
    sea: Sea
    fit: Fit
    sigma: Floats  # of the fit's unknowns
    overruled: frozenset[str]
    findings: list[Finding]

    @property
    def sound_speed_mps(self) -> float:
        return float(self.sea.speed_mps / self.fit.x[model.SLOWNESS])

    @property
    def sound_speed_sigma_mps(self) -> float:
        sigma_mps = self.sound_speed_mps * self.sigma[model.SLOWNESS] / self.fit.x[model.SLOWNESS]
        return math.hypot(sigma_mps, min(_SPEED_FLOOR_MPS, self.sea.stated.sound_speed_sigma))

    @property
    def residual_m(self) -> Floats:
        """Of each ping's range; NaN if it was not fitted."""
        return self.for_each_ping(self.fit.residual_m, self.fit.replies.is_range)

    @property
    def accepted(self) -> Bools:
        return self.for_each_ping(self.fit.trust, self.fit.replies.is_range) > 0.5

    def for_each_ping(self, values: Floats, rows: Bools) -> Floats:
        spread = np.full(len(self.pings), np.nan)
        spread[self.fit.replies.ping[rows]] = values[rows]
        return spread


def locate(pings: Pings, mission: Mission, guessed: Sequence[str], boat: Boat, cast: Path | None = None) -> Survey:
    """`guessed` are the beacons whose position in the mission means something."""
    usable = pings.fault == ""
    obstacles = {
        each.id: _obstacle(each, pings.place_m[usable & (pings.beacon == each.id)]) for each in mission.beacons
    }
    beacons = [beacon for beacon in mission.beacons if not obstacles[beacon.id]]
    if not beacons:
        reasons = [f"{name} {why}" for name, why in obstacles.items()]
        raise NoResultError(f"no beacon can be located: {'; '.join(reasons) or 'no ping names one'}")
    ids, draught = [beacon.id for beacon in beacons], draught_m(boat, pings) or 0.0
    replies = replies_of(pings, usable & np.isin(pings.beacon, ids), ids, mission.sound_speed, boat)
    own = [replies.take(replies.beacon == index) for index in range(len(beacons))]
    roughs = [_rough(*each, mission, boat, draught) for each in zip(own, beacons, strict=True)]
    checked = bearings.check(replies, roughs, bool(np.isfinite(pings.heading_rad).any()))

    rough = np.array([_as_unknowns(*each, draught) for each in zip(checked.roughs, own, strict=True)])
    sea = sea_of(mission, rough[:, 2], cast)
    beliefs = beliefs_of(mission, beacons, guessed, boat, pings, sea, rough)
    # From a line any depth within reach fits, and the GNSS's noise would seem to favour one.
    untold = [k for k, each in enumerate(beacons) if is_straight(own[k].place_m) and each.depth < rough[k, 3]]
    doubts = [each for each in beliefs.doubts if each.subject != "depth" or each.beacon not in untold]
    beliefs = replace(beliefs, doubts=doubts)
    x, levels = beliefs.mean.copy(), Levels.of(mission.quality, boat.gnss_sigma_m)
    x[model.BEACONS : model.first_of(len(beacons))].reshape(len(beacons), -1)[:, :3] = rough[:, :3]
    x[model.HEAD_YAW] = checked.yaw_rad
    x[model.SLOWNESS] = sea.speed_mps / mission.sound_speed  # as the rough places took it
    noise = levels.usual._replace(
        range_m=max(levels.usual.range_m, *(each.scatter_m for each in roughs)),
        bearing_deg=max(levels.usual.bearing_deg, math.degrees(checked.scatter_rad)),
    )
    wide = beliefs.sigma_without(beliefs.doubts)
    free = Fit(with_bearings(replies, checked.arm_m), sea.paths, levels, beliefs.mean, wide, x, noise)

    rivals, sides, contradicted = _explanations(free, beliefs)
    fit, cov = rivals[0].fit, rivals[0].fit.covariance()
    variances = np.diag(cov)
    for rival in rivals[1:]:
        parts = zip(variances, np.diag(rival.fit.step(fit.noise).cov), rival.fit.x - fit.x, strict=True)
        variances = np.array([covering(*np.reshape(each, (3, 1, 1))).item() for each in parts])
    rivals = [rival._replace(doubts=rival.doubts + contradicted) for rival in rivals]
    unstated = (index for index, beacon in enumerate(beacons) if "depth" not in beacon.model_fields_set)
    shallow = [index for index in unstated if sides[index] in ("pings", "bearings") and is_shallow(fit, cov, index)]
    floating = afloat(rivals[0], [model.first_of(index) + model.DEPTH for index in shallow]) if shallow else None
    found = {
        beacon.id: located(rivals, floating, cov, index, beacon, sides[index], rough[index, 3], mission.sound_speed / 2)
        for index, beacon in enumerate(beacons)
    }
    if boat.gnss_sigma_m is None:
        found = {name: _with_lasting_error(each) for name, each in found.items()}
    return Survey(
        pings=pings,
        located=found,
        passed_over={name: why for name, why in obstacles.items() if why},
        sea=sea.down_to(np.array([each.depth_m for each in found.values()]), mission.sound_speed),
        fit=fit,
        sigma=np.sqrt(variances),
        overruled=frozenset(doubt.subject for doubt in rivals[0].doubts if doubt.beacon is None),
        findings=[checked.finding] if checked.finding else [],
    )


def _with_lasting_error(beacon: Located) -> Located:
    """A GNSS error that outlasts the survey leaves no trace, so no place is surer than a plain receiver's fix."""
    variances_m2, axes = np.linalg.eigh(beacon.cov_ne_m2)
    return replace(beacon, cov_ne_m2=axes * np.maximum(variances_m2, Quality().gnss.sigma ** 2) @ axes.T)


def _explanations(fit: Fit, beliefs: Beliefs) -> tuple[list[Rival], list[Side], list[Doubt]]:
    """The likely ones, what tells each beacon's side, and the first guesses that are contradicted."""
    guesses = [doubt for doubt in beliefs.doubts if doubt.subject == "position"]
    others = [doubt for doubt in beliefs.doubts if doubt.subject != "position"]
    indices = range(len(fit.paths.by_layer))
    # The first verdicts rest on no belief, or a wrong one would throw out the very pings that contradict it.
    fit.converge()
    fit = fit.reconsidered()
    for index in indices:
        fit = better_side(fit, index)
    # The first guesses come last, so that they cannot hold a beacon where the pings say that it is not.
    fit.sigma = beliefs.sigma_without(guesses)
    fit.settle()
    overruled = overrule(fit, beliefs, others)
    fit.converge()
    for index in indices:
        fit = better_side(fit, index)
    sides, contradicted = [side_of(fit, index) for index in indices], []
    for guess in guesses:
        if not take_guess(fit, guess, beliefs.sigma[guess.unknowns[0]], sides):
            contradicted.append(guess)
    return rivals_of(fit, beliefs, others, overruled), sides, contradicted


def _obstacle(beacon: Beacon, place_m: Vectors) -> str:
    if beacon.moving:
        return "moves"
    if len(place_m) < FEWEST_PINGS:
        return f"has {len(place_m)} usable pings, and needs {FEWEST_PINGS}"
    extent_m = max(np.ptp(np.quantile(axis, [0.02, 0.98], method="nearest")) for axis in (place_m.real, place_m.imag))
    return "was pinged from one spot only" if extent_m < SHORTEST_TRACK_M else ""


def _rough(own: Replies, beacon: Beacon, mission: Mission, boat: Boat, draught: float) -> Rough:
    range_m = own.range_m - beacon.turnaround * mission.sound_speed / 2 - (boat.range_offset_m or 0.0)
    if np.median(range_m) <= 0:
        raise NoResultError(
            f"the travel times of {beacon.id} are shorter than its turnaround of {beacon.turnaround:g} s: "
            "both are in seconds, and a travel time is two-way with the turnaround in it"
        )
    stated_m = beacon.depth - draught if "depth" in beacon.model_fields_set else None
    lever_m = boat.forward_m or 0.0, boat.starboard_m or 0.0, boat.down_m or 0.0
    return first_guess(own.place_m + own.level_axes.mean(axis=1) @ lever_m, range_m, stated_m)


def _as_unknowns(rough: Rough, own: Replies, draught: float) -> list[float]:
    """North, east and depth, and then the shortest range."""
    nearest_m = max(float(np.hypot(np.abs(own.place_m - rough.place_m).min(), rough.down_m)), 1.0)
    # Level with the transducer, the ranges would have no slope in depth to follow.
    return [rough.place_m.real, rough.place_m.imag, draught + max(rough.down_m, nearest_m / 20), draught + nearest_m]
