"""From the pings to each beacon's place, with the side of the boat's track that it lies on."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Literal

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.errors import NoResultError
from isurus_core.frames import ELLIPSE_95, ellipse
from isurus_core.mission import Beacon, Mission
from isurus_tools.survey_in import model
from isurus_tools.survey_in.beliefs import Doubt, beliefs_of, gain_without
from isurus_tools.survey_in.boat import Boat, Vectors, motion_of
from isurus_tools.survey_in.first_guess import first_guess
from isurus_tools.survey_in.fit import Fit
from isurus_tools.survey_in.model import Replies
from isurus_tools.survey_in.noise import Noise
from isurus_tools.survey_in.pings import Pings

Side = Literal["pings", "first_guess", "unknown"]

FEWEST_PINGS = 6
SHORTEST_TRACK_M = 15.0
_SURE_SIGMAS = 4.0
_UNMEASURED_OFFSET_M = 1.0
_SPEED_FLOOR_MPS = 0.7  # echoes too short to be told from noise do not average out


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
    side: Side  # what says which side of the track it is on
    mirror_m: complex
    overruled: frozenset[str]  # what the mission said of it, and the pings contradict

    @property
    def sigma_m(self) -> float:
        return float(ellipse(self.cov_ne_m2)[0])


@dataclass(frozen=True)
class Survey:
    pings: Pings
    located: Mapping[str, Located]
    passed_over: Mapping[str, str]  # with the reason
    sound_speed_mps: float
    sound_speed_sigma_mps: float
    offset_m: complex  # forward + i starboard
    overruled: frozenset[str]
    noise: Noise
    residual_m: Floats  # for each ping; NaN if it was not fitted
    accepted: Bools


def locate(pings: Pings, mission: Mission, guessed: Sequence[str], boat: Boat) -> Survey:
    """`guessed` are the beacons whose position in the mission means something."""
    usable = pings.fault == ""
    obstacles = {
        beacon.id: _obstacle(pings.place_m[usable & (pings.beacon == beacon.id)]) for beacon in mission.beacons
    }
    beacons = [beacon for beacon in mission.beacons if not obstacles[beacon.id]]
    if not beacons:
        reasons = [f"{name} {why}" for name, why in obstacles.items()]
        raise NoResultError(f"no beacon can be located: {'; '.join(reasons) or 'no ping names one'}")
    rows = usable & np.isin(pings.beacon, [beacon.id for beacon in beacons])
    replies = _replies(pings, rows, beacons, mission.sound_speed, boat)

    rough, scatters_m = zip(*(_rough(replies, *each, mission, boat) for each in enumerate(beacons)), strict=True)
    has_heading = bool(np.isfinite(pings.heading_rad).mean() > 0.5)
    beliefs = beliefs_of(mission, beacons, [each.id in guessed for each in beacons], boat, has_heading, np.array(rough))
    x = beliefs.mean.copy()
    x[model.BEACONS :].reshape(-1, model.PER_BEACON)[:, : model.TURNAROUND] = np.array(rough)[:, :3]

    # The first guesses come last, so that they cannot hold a beacon where the pings say that it is not.
    guesses = [doubt for doubt in beliefs.doubts if doubt.subject == "position"]
    others = [doubt for doubt in beliefs.doubts if doubt.subject != "position"]
    fit, free = (
        Fit(replies, beliefs.mean, _widened(beliefs.sigma, doubts), x, max(scatters_m), boat.gnss_sigma_m)
        for doubts in (guesses, beliefs.doubts)
    )
    # The first verdicts rest on no belief, or a wrong one would throw out the very pings that contradict it.
    free.converge()
    for index in range(len(beacons)):
        free = _better_side(free, index)
    fit.trust, fit.noise = free.trust, free.noise
    fit.move_to(free.x)
    fit.settle()
    overruled = _overrule(fit, others)
    fit.converge()
    for index in range(len(beacons)):
        fit = _better_side(fit, index)
    sides: list[Side] = ["pings" if _pings_tell_side(fit, index) else "unknown" for index in range(len(beacons))]
    for guess in guesses:
        assert guess.beacon is not None
        if not _take_guess(fit, guess, beliefs.sigma[guess.unknowns[0]], sides):
            overruled.append(guess)

    x, cov = fit.x, fit.covariance()
    residual_m, accepted = np.full(len(pings), np.nan), np.zeros(len(pings), bool)
    residual_m[rows], accepted[rows] = fit.residual_m, fit.trust > 0.5
    speed_mps = mission.sound_speed / x[model.SLOWNESS]
    speed_sigma_mps = speed_mps * np.sqrt(cov[model.SLOWNESS, model.SLOWNESS]) / x[model.SLOWNESS]
    return Survey(
        pings=pings,
        located={
            beacon.id: _located(fit, cov, index, beacon, sides[index], overruled, mission)
            for index, beacon in enumerate(beacons)
        },
        passed_over={name: why for name, why in obstacles.items() if why},
        sound_speed_mps=speed_mps,
        sound_speed_sigma_mps=np.hypot(speed_sigma_mps, min(_SPEED_FLOOR_MPS, mission.sound_speed_sigma)),
        offset_m=complex(x[model.FORWARD], x[model.STARBOARD]),
        overruled=frozenset(doubt.subject for doubt in overruled if doubt.beacon is None),
        noise=fit.noise,
        residual_m=residual_m,
        accepted=accepted,
    )


def _obstacle(place_m: Vectors) -> str:
    if len(place_m) < FEWEST_PINGS:
        return f"has {len(place_m)} usable pings, and needs {FEWEST_PINGS}"
    extent_m = max(np.ptp(np.quantile(axis, [0.02, 0.98], method="nearest")) for axis in (place_m.real, place_m.imag))
    return "was pinged from one spot only" if extent_m < SHORTEST_TRACK_M else ""


def _replies(pings: Pings, rows: Bools, beacons: Sequence[Beacon], sound_speed_mps: float, boat: Boat) -> Replies:
    fixed = np.isfinite(pings.place_m)  # a ping with no reply still shows where the boat went
    motion = motion_of(pings.time_s[fixed], pings.place_m[fixed], pings.heading_rad[fixed])
    used, among = pings.take(rows), rows[fixed]
    numbers = {beacon.id: index for index, beacon in enumerate(beacons)}
    offset_m = max(abs(complex(boat.forward_m or 0.0, boat.starboard_m or 0.0)), _UNMEASURED_OFFSET_M)
    swing_m2 = offset_m**2 * np.maximum(1 - np.abs(motion.facing[among]) ** 2, 0.0) / 2
    return Replies(
        time_s=used.time_s - used.time_s[0],
        beacon=np.array([numbers[name] for name in used.beacon.tolist()]),
        range_m=used.travel_s * sound_speed_mps / 2,
        place_m=used.place_m,
        moved_m=motion.velocity_mps[among] * used.travel_s,
        facing=motion.facing[among],
        unsure_m2=(motion.velocity_sigma_mps[among] * used.travel_s / 2) ** 2 / 2 + swing_m2,
    )


def _rough(replies: Replies, index: int, beacon: Beacon, mission: Mission, boat: Boat) -> tuple[list[float], float]:
    own, draught_m = replies.take(replies.beacon == index), boat.transducer_depth_m or 0.0
    range_m = own.range_m - beacon.turnaround * mission.sound_speed / 2
    if np.median(range_m) <= 0:
        raise NoResultError(
            f"the travel times of {beacon.id} are shorter than its turnaround of {beacon.turnaround:g} s: "
            "both are in seconds, and a travel time is two-way with the turnaround in it"
        )
    stated_m = beacon.depth - draught_m if "depth" in beacon.model_fields_set else None
    place_m, down_m, scatter_m = first_guess(own.place_m + own.moved_m / 2, range_m, stated_m)
    nearest_m = max(float(np.hypot(np.abs(own.place_m - place_m).min(), down_m)), 1.0)
    # Level with the transducer, the ranges would have no slope in depth to follow.
    return [place_m.real, place_m.imag, draught_m + max(down_m, nearest_m / 20), nearest_m], scatter_m


def _widened(sigma: Floats, doubts: Sequence[Doubt]) -> Floats:
    sigma = sigma.copy()
    for doubt in doubts:
        sigma[list(doubt.unknowns)] = doubt.sigma
    return sigma


def _overrule(fit: Fit, doubts: list[Doubt]) -> list[Doubt]:
    """Gives up the belief that the pings contradict most, and so on until they contradict none."""
    overruled = []
    while doubts:
        cov = fit.step(fit.noise).cov
        gains = [gain_without(doubt, fit.mean, fit.sigma, fit.x, cov) for doubt in doubts]
        if max(gains) <= 0:
            break
        overruled.append(doubts.pop(int(np.argmax(gains))))
        fit.sigma = _widened(fit.sigma, overruled[-1:])
        fit.settle()
    return overruled


def _place_m(x: Floats, index: int) -> complex:
    return complex(*x[model.first_of(index) :][:2])


def _mirrored(fit: Fit, index: int) -> Floats:
    """The unknowns with one beacon reflected in the line that the boat kept nearest to."""
    own = fit.replies.beacon == index
    centre_m = np.average(fit.replies.place_m[own], weights=fit.trust[own])
    twice = np.average((fit.replies.place_m[own] - centre_m) ** 2, weights=fit.trust[own])
    mirror_m = centre_m + np.exp(1j * np.angle(twice)) * np.conj(_place_m(fit.x, index) - centre_m)
    x = fit.x.copy()
    x[model.first_of(index) :][:2] = mirror_m.real, mirror_m.imag
    return x


def _rival(fit: Fit, index: int) -> Fit | None:
    """The best fit on the other side of the track; None if there is only one."""
    rival = copy(fit)
    rival.move_to(_mirrored(fit, index))
    apart_m = abs(_place_m(rival.x, index) - _place_m(fit.x, index))
    rival.descend()
    return rival if abs(_place_m(rival.x, index) - _place_m(fit.x, index)) > apart_m / 4 else None


def _better_side(fit: Fit, index: int) -> Fit:
    """The other side gets its own verdicts, since the few pings that tell the sides apart may have been thrown out."""
    rival = _rival(fit, index)
    if rival is None or rival.misfit(rival.x) > fit.misfit(fit.x) + fit.trust.sum() * 10:
        return fit
    rival.converge()
    return rival if rival.scores.sum() > fit.scores.sum() else fit


def _pings_tell_side(fit: Fit, index: int) -> bool:
    """GNSS noise bends a straight track, and so favours one side by chance. The lead must be well beyond that."""
    rival = _rival(fit, index)
    if rival is None:
        own = fit.replies.place_m[(fit.replies.beacon == index) & (fit.trust > 0.5)]
        return len(own) > 2 and bool(ellipse(np.cov(own.real, own.imag))[1] > 2 * fit.noise.gnss_m + 1)
    chance = float(np.linalg.norm(fit.whitened(rival.residual_m - fit.residual_m)))
    return bool(fit.misfit(rival.x) - fit.misfit(fit.x) > _SURE_SIGMAS * max(chance, 2.0))


def _take_guess(fit: Fit, guess: Doubt, sigma_m: float, sides: list[Side]) -> bool:
    """Brings in a first guess, unless the pings contradict it. Where they leave the side open, it chooses one."""
    index, unknowns = guess.beacon, list(guess.unknowns)
    assert index is not None
    spread_m2 = fit.step(fit.noise).cov[np.ix_(unknowns, unknowns)] + sigma_m**2 * np.eye(2)
    options = [fit.x] if sides[index] == "pings" else [fit.x, _mirrored(fit, index)]
    offsets_m = [(x - fit.mean)[unknowns] for x in options]
    misses = [offset_m @ np.linalg.solve(spread_m2, offset_m) for offset_m in offsets_m]
    fit.move_to(options[int(np.argmin(misses))])
    agrees = min(misses) < _SURE_SIGMAS**2
    if agrees:
        fit.sigma = fit.sigma.copy()
        fit.sigma[unknowns] = sigma_m
        if max(misses) - min(misses) > _SURE_SIGMAS**2:
            sides[index] = "first_guess"
    fit.descend()
    return bool(agrees)


def _located(
    fit: Fit, cov: Floats, index: int, beacon: Beacon, side: Side, overruled: Sequence[Doubt], mission: Mission
) -> Located:
    own = slice(model.first_of(index), model.first_of(index + 1))
    x, cov, prior_m = fit.x[own], cov[own, own], fit.sigma[own][model.DEPTH]
    place_m, mirror_m = _place_m(fit.x, index), _place_m(_mirrored(fit, index), index)
    depth_m, depth_sigma_m, cov_ne_m2 = x[model.DEPTH], np.sqrt(cov[model.DEPTH, model.DEPTH]), cov[:2, :2]
    if side != "pings":
        # From a line, depth and distance from the line cannot be told apart: the beacon is somewhere on a ring.
        depth_sigma_m, apart_m = prior_m, abs(mirror_m - place_m)
        across = (mirror_m - place_m) / apart_m if apart_m else 1.0
        farthest_m = np.sqrt(apart_m**2 / 4 + depth_m**2 - max(abs(depth_m) - ELLIPSE_95 * prior_m, 0.0) ** 2)
        doubt_m = farthest_m + apart_m / 2 if side == "unknown" else min(farthest_m - apart_m / 2, beacon.sigma)
        spread_m = np.array([across.real, across.imag]) * doubt_m / 2
        cov_ne_m2 = cov_ne_m2 + np.outer(spread_m, spread_m)
    elif prior_m > 1 and depth_m < fit.x[model.TRANSDUCER_DEPTH]:
        depth_m = 2 * fit.x[model.TRANSDUCER_DEPTH] - depth_m  # the same ranges, and under water
    turnaround_s, turnaround_sigma_s = 2 / mission.sound_speed * np.array([x[-1], np.sqrt(cov[-1, -1])])
    subjects = frozenset(doubt.subject for doubt in overruled if doubt.beacon == index)
    return Located(
        beacon,
        place_m,
        cov_ne_m2,
        depth_m,
        depth_sigma_m,
        prior_m,
        turnaround_s,
        turnaround_sigma_s,
        side,
        mirror_m,
        subjects,
    )
