"""The states that one dive may share with others: what it takes from them, and what it has to tell them."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.evidence import Belief, Evidence, Term
from isurus_nav.models.blocks import DEG
from isurus_nav.models.layout import Layout
from isurus_nav.models.prior import Prior, centre_m, in_true_metres
from isurus_smoother.full import linear

BEACON = "beacon"
COMPASS = Term("compass", "heading_offset")
# The part that each block belongs to, and the sigma by which it differs between dives though nothing was changed.
_OF_VEHICLE = {
    "heading_offset": ("compass", 0.3 * DEG),
    "deviation": ("compass", 0.1 * DEG),
    "compass_lag": ("compass", 0.02),
    "speed_gain": ("hull", 0.007),
    "turn_loss": ("hull", 0.05),
    "turn_loss_2": ("hull", 0.3),
    "turn_loss_slow": ("hull", 0.05),
    "speed_lag": ("hull", 0.05),
    "coast": ("hull", 0.1),
    "sideslip": ("hull", 0.05),
    "sideslip_2": ("hull", 0.3),
    "thrust_gain": ("hull", 0.03),
    "attack": ("hull", 0.3 * DEG),
    "dvl_gain": ("DVL", 0.002),
    "dvl_yaw": ("DVL", 0.05 * DEG),
    "dvl_lever": ("DVL", 0.01),
    "range_offset": ("modem", 0.01),
    "sounding_lead": ("altimeter", 0.05),
}
_PLACE_M, _TIDE_M, _HEAD_RAD = 0.05, 1.0, 0.3 * DEG


class _State(NamedTuple):
    """The term's value is zero + factor * the state."""

    term: Term
    state: int
    wander: float
    zero: float = 0.0
    factor: float = 1.0


def _of_vehicle(layout: Layout) -> Iterator[_State]:
    mission = layout.setup.mission
    zeros = {  # missions may state these differently for one vehicle
        "heading_offset": mission.declination_rad,
        "dvl_yaw": DEG * mission.mounts.dvl.yaw_deg,
        "dvl_lever": mission.mounts.dvl.forward,
    }
    for block, (part, wander) in _OF_VEHICLE.items():
        if block == "heading_offset" and mission.heading_source == "gyro":
            continue
        for number, state in enumerate(states := layout[block].tolist()):
            term = Term(part, f"{block}_{number}" if len(states) > 1 else block)
            if block == "speed_gain":  # as a speed at 1000 rpm, since missions may state different factors
                speed_mps = 1000 * mission.speed_per_rpm
                yield _State(term, state, wander * speed_mps, speed_mps, speed_mps)
            else:
                yield _State(term, state, wander, zeros.get(block, 0.0))


def _of_beacons(layout: Layout) -> Iterator[_State]:
    mission, centre = layout.setup.mission, centre_m(layout.setup.mission)
    for number, beacon in enumerate(mission.beacons):
        if not beacon.moving:
            north, east = layout.of_beacon("beacon_place", number).tolist()
            yield _State(Term(BEACON, "north", beacon.id), north, _PLACE_M, centre.real)
            yield _State(Term(BEACON, "east", beacon.id), east, _PLACE_M, centre.imag)
            yield _State(Term(BEACON, "depth", beacon.id), int(layout["beacon_depth"][number]), _TIDE_M)
    heads = (
        [("", mission.mounts.usbl)] if mission.usbl_head == "vehicle" else [(b.id, b.mount) for b in mission.beacons]
    )
    for angle in ("yaw", "pitch", "roll"):
        for (beacon_id, mount), state in zip(heads, layout[f"head_{angle}"].tolist(), strict=False):
            yield _State(Term("USBL head", angle, beacon_id), state, _HEAD_RAD, DEG * getattr(mount, f"{angle}_deg"))


def _shared(layout: Layout) -> list[_State]:
    return [*_of_vehicle(layout), *_of_beacons(layout)]


def believed(stated: Prior, belief: Belief | None) -> Prior:
    """The mission's prior, with the other dives' in its place wherever they have one."""
    shared = [one for one in _shared(stated.layout) if one.term in belief.terms] if belief else []
    if belief is None or not shared:
        return stated
    there, states = [belief.terms.index(one.term) for one in shared], [one.state for one in shared]
    zero, factor = np.array([(one.zero, one.factor) for one in shared]).T
    cov = belief.cov[np.ix_(there, there)] / np.outer(factor, factor)
    mean, sigma, cross_cov = stated.mean.copy(), stated.sigma.copy(), np.zeros((stated.layout.size,) * 2)
    mean[states], sigma[states] = (belief.mean[there] - zero) / factor, np.sqrt(np.diag(cov))
    cross_cov[np.ix_(states, states)] = cov - np.diag(np.diag(cov))
    return replace(stated, mean=mean, sigma=sigma, cross_cov=cross_cov)


def evidence_of(prior: Prior, x: Floats, problem: linear.Problem, found: linear.Smoothed) -> Evidence:
    """From a solved problem that was linearised about `x` at its first epoch, with all its other states eliminated."""
    layout = prior.layout
    shared = [one for one in _shared(layout) if prior.sigma[one.state] > 0]
    states = [one.state for one in shared]
    zero, factor, wander = np.array([(one.zero, one.factor, one.wander) for one in shared]).T
    slopes, stretch = np.eye(layout.size), 1 + x[layout.at.scale]
    places = layout.flagged("place")
    slopes[places] /= stretch
    slopes[places, layout.at.scale] = -x[places] / stretch**2
    slopes = factor[:, None] * slopes[states]
    value = zero + factor * in_true_metres(layout, x)[states]

    spread = slopes @ problem.first_cov
    prior_cov = spread @ slopes.T
    # The posterior's information less the prior's, in a form that does not subtract two large matrices.
    carried = np.linalg.solve(prior_cov, spread)
    gained = carried @ found.first_information @ carried.T
    widening = np.eye(len(states)) - gained @ prior_cov
    information = np.linalg.solve(widening, gained)
    pull = np.linalg.solve(widening, carried @ found.adjoint[0])

    stated = zero + factor * prior.mean[states]
    information = (information + information.T) / 2
    pull += information @ (value + slopes @ problem.defects[0] - stated)
    terms = tuple(one.term for one in shared)
    if COMPASS in terms:  # whole turns mean nothing
        stated[terms.index(COMPASS)] = math.remainder(stated[terms.index(COMPASS)], math.tau)
    return Evidence(Belief(terms, stated, np.diag((factor * prior.sigma[states]) ** 2)), wander, information, pull)
