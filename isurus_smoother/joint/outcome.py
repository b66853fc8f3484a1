"""What the pooled evidence says of a site: where its beacons lay, and what changed between its dives."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from isurus_core.findings import Finding
from isurus_core.frames import ellipse
from isurus_smoother.full.calibration import DETERMINED
from isurus_smoother.full.shared import BEACON
from isurus_smoother.full.wording import towards
from isurus_smoother.joint.pool import Part, Pool, Posterior, Witness
from isurus_smoother.solution import BeaconEstimate

_NAMED_DIVES = 4


class Laying(NamedTuple):
    """One place of one beacon."""

    beacon: str
    dives: tuple[str, ...]
    place: BeaconEstimate


def _in_order(states: Mapping[int, Mapping[str, Witness]]) -> list[tuple[int, tuple[str, ...]]]:
    """Each state with its dives, the one that was met last at the end."""
    dives = {state: sorted(members.values(), key=lambda one: one.start_s) for state, members in states.items()}
    return [
        (state, tuple(one.name for one in dives[state])) for state in sorted(dives, key=lambda k: dives[k][-1].start_s)
    ]


def _place(posterior: Posterior, part: Part, state: int, witness: Witness) -> BeaconEstimate | None:
    north, east, depth = (posterior.rows.get((part, state, name)) for name in ("north", "east", "depth"))
    if north is None or east is None:  # the mission gave it no sigma
        return None
    wander_m2 = witness.wander[witness.parts[part]]
    cov_m2 = posterior.cov[np.ix_([north, east], [north, east])] + wander_m2[0] * np.eye(2)
    determined = bool(ellipse(cov_m2)[0] < DETERMINED * posterior.stated_variance[north] ** 0.5)
    depth_m, depth_m2 = (np.nan, 0.0) if depth is None else (posterior.mean[depth], posterior.cov[depth, depth])
    north_m, east_m = posterior.mean[[north, east]].tolist()
    return BeaconEstimate(north_m, east_m, float(depth_m), cov_m2, determined, float(depth_m2 + wander_m2[-1]) ** 0.5)


def layings(pool: Pool) -> list[Laying]:
    posterior, found = pool.posterior(), []
    for part, states in pool.members.items():
        for state, dives in _in_order(states) if part.name == BEACON else ():
            if place := _place(posterior, part, state, states[state][dives[0]]):
                found.append(Laying(part.beacon, dives, place))
    return found


def listed(dives: tuple[str, ...]) -> str:
    more = f" and {len(dives) - _NAMED_DIVES} more" * (len(dives) > _NAMED_DIVES)
    return ", ".join(dives[:_NAMED_DIVES]) + more


def changes(pool: Pool) -> Iterator[Finding]:
    laid = layings(pool)
    several = sum(part.name == BEACON and len(states) > 1 for part, states in pool.members.items()) > 1
    doubt = " Several are split, but it may be only one of them that moved." * several
    for beacon in dict.fromkeys(one.beacon for one in laid):
        first, *others = (one for one in laid if one.beacon == beacon)
        moves_m = [complex(o.place.north_m - first.place.north_m, o.place.east_m - first.place.east_m) for o in others]
        if others:
            then = "; ".join(f"{towards(m)} for {listed(o.dives)}" for m, o in zip(moves_m, others, strict=True))
            yield Finding(
                "beacon_laid_again",
                "info",
                f"Beacon {beacon} is taken to have moved between dives. From where it was for "
                f"{listed(first.dives)}, it lay {then}. Each place is estimated by itself.{doubt}",
                "If nobody lifted it, check its mooring.",
                beacons=(beacon,),
                size=max(map(abs, moves_m)),
            )
    for part, states in pool.members.items():
        if part.name != BEACON and len(states) > 1:
            groups = "; ".join(listed(dives) for _, dives in _in_order(states))
            yield Finding(
                "calibration_changed",
                "info",
                f"The {part.name} is not the same in all dives, so it is calibrated apart for each of these: {groups}.",
                "If one vehicle flew them all and nothing was altered, check its mounts and what lies near them.",
                source=part.name,
            )
