"""Poses the pings as a problem of the smoother's: its rows, its state, its prior and a first guess."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.errors import NoResultError
from isurus_core.findings import Finding
from isurus_core.mission import Beacon, Mission
from isurus_core.mission.schema import Mounts
from isurus_nav.models.blocks import LEVEL
from isurus_nav.models.declaration import Setup
from isurus_nav.models.layout import Layout
from isurus_nav.models.prior import Prior, centre_m
from isurus_nav.models.water import layers_down_to
from isurus_tools.survey_in import bearings
from isurus_tools.survey_in.beliefs import Beliefs, beliefs_of, draught_m
from isurus_tools.survey_in.blocks import BLOCKS
from isurus_tools.survey_in.boat import Boat
from isurus_tools.survey_in.chain import BoatChain
from isurus_tools.survey_in.first_guess import Placed, Rough, first_guess, is_straight
from isurus_tools.survey_in.fit import SurveyFit
from isurus_tools.survey_in.levels import guess_levels, jitter_m
from isurus_tools.survey_in.normal_points import runs_of, thinned
from isurus_tools.survey_in.pings import Pings
from isurus_tools.survey_in.replies import Replies, replies_of, with_bearings
from isurus_tools.survey_in.water import Sea, sea_of


@dataclass(frozen=True)
class Posed:
    replies: Replies
    placed: list[Placed]
    sea: Sea
    beliefs: Beliefs
    x: Floats
    levels: Floats
    findings: list[Finding]

    def first_fit(self, replies: Replies) -> SurveyFit:
        """Of some of the rows, with every belief in doubt."""
        layout = self.beliefs.layout
        prior = Prior(layout, self.beliefs.mean, self.beliefs.sigma_without(self.beliefs.doubts))
        return SurveyFit(BoatChain(layout, replies, self.x[layout["beacon_depth"]]), prior, self.x, self.levels)


def pose(
    pings: Pings, mission: Mission, beacons: Sequence[Beacon], guessed: Sequence[str], boat: Boat, cast: Path | None
) -> Posed:
    replies = replies_of(pings, beacons, mission.sound_speed, boat)
    draught = draught_m(boat, pings) or 0.0
    some = thinned(replies, runs_of(replies))
    own = [some.take(some.beacon == index) for index in range(len(beacons))]
    roughs = [_rough(*each, boat, draught) for each in zip(own, beacons, strict=True)]
    checked = bearings.check(replies, roughs, pings.has_heading)
    placed = [_placed(*each, draught) for each in zip(own, beacons, checked.roughs, strict=True)]

    sea = sea_of(mission.model_copy(update={"beacons": tuple(map(_as_beacon, placed))}), cast)
    # Lengths stay in units of the mission's own sound speed, and the vehicle's mounts are not the boat's.
    as_boat = {"sound_speed": mission.sound_speed, "usbl_head": "vehicle", "mounts": Mounts()}
    used = frozenset(["bearing"] if checked.used.any() else [])
    layout = Layout(Setup(sea.stated.model_copy(update=as_boat), used, layers_down_to(sea.stated, 0.0)), BLOCKS)
    guess_levels(layout, jitter_m(replies.time_s, replies.antenna_m[:, 0]), boat.gnss_sigma_m)
    beliefs = beliefs_of(layout, mission, placed, guessed, boat, pings, sea)

    x = beliefs.mean.copy()
    places_m = np.array([each.place_m for each in placed]) - centre_m(layout.setup.mission)
    x[layout["beacon_place"]] = places_m.view(float)
    x[layout["beacon_depth"]] = [each.depth_m for each in placed]
    x[layout["head_yaw"]] = checked.yaw_rad
    x[layout.at.scale] = sea.speed_mps / mission.sound_speed - 1  # as the rough places took it
    levels = layout.level_guess.copy()
    levels[LEVEL.range] = max(levels[LEVEL.range], *(each.scatter_m**2 for each in roughs))
    levels[LEVEL.bearing] = max(levels[LEVEL.bearing], checked.scatter_rad**2)
    return Posed(with_bearings(replies, checked.used), placed, sea, beliefs, x, levels, checked.findings)


def _rough(own: Replies, beacon: Beacon, boat: Boat, draught_m: float) -> Rough:
    range_m = own.range_m - (boat.range_offset_m or 0.0)
    if np.median(range_m) <= 0:
        raise NoResultError(
            f"the travel times of {beacon.id} are shorter than its turnaround of {beacon.turnaround:g} s: "
            "both are in seconds, and a travel time is two-way with the turnaround in it"
        )
    stated_m = beacon.depth - draught_m if "depth" in beacon.model_fields_set else None
    lever_m = boat.forward_m or 0.0, boat.starboard_m or 0.0, boat.down_m or 0.0
    return first_guess(own.place_m + own.level_axes.mean(axis=1) @ lever_m, range_m, stated_m)


def _placed(own: Replies, beacon: Beacon, rough: Rough, draught_m: float) -> Placed:
    nearest_m = max(math.hypot(np.abs(own.place_m - rough.place_m).min(), rough.down_m), 1.0)
    # Level with the transducer, the ranges would have no slope in depth to follow.
    depth_m = draught_m + max(rough.down_m, nearest_m / 20)
    return Placed(beacon, rough.place_m, depth_m, draught_m + nearest_m, is_straight(own.place_m))


def _as_beacon(placed: Placed) -> Beacon:
    depth_m = float(np.clip(placed.depth_m, 1.0, 12_000.0))
    return Beacon.model_construct(
        id=placed.stated.id, north=placed.place_m.real, east=placed.place_m.imag, depth=depth_m
    )
