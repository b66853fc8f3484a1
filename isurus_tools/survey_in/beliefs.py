"""What is believed before the survey, and what to believe instead where the pings contradict it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_core.mission import Beacon, Mission
from isurus_nav.models.layout import Layout
from isurus_nav.models.prior import centre_m
from isurus_nav.models.water import layer_sigmas
from isurus_tools.survey_in.blocks import place_states
from isurus_tools.survey_in.boat import Boat
from isurus_tools.survey_in.first_guess import Placed
from isurus_tools.survey_in.pings import Pings
from isurus_tools.survey_in.water import Sea

Subject = Literal[
    "sound_speed", "offset", "timing", "heave", "range_offset", "head", "compass", "position", "depth", "turnaround"
]

_ANYWHERE_M = 5000.0
EXACT = 1e-6
_TURNAROUND_SIGMA_S, _ANY_TURNAROUND_S = 1e-4, 0.2
_MEASURED_M, _UNMEASURED_M = 0.2, 1.0
_DELAY_M, _UNTIMED_M = 1.5, 2.5  # the offset of all ranges, with and without stated turnarounds
_ANY_LENGTH_M, _ANY_BEAM_M, _ANY_RANGE_OFFSET_M = 20.0, 6.0, 4.0
_DEPTH_PER_SIZE_M, _LARGEST, _DEEPEST_DRAUGHT_M = 300.0, 10.0, 6.0  # deep beacons are surveyed from ships
_LIKELY_DRAUGHTS_M = -1.0, 15.0
_LAG_S, _ANY_LAG_S = 0.3, 5.0
_CRAB_RAD = 0.15  # between a boat's bow and its course
_ANY_SCALE = 0.04
_HEAVE_SHARE = 0.05
_HALF_WAVE_S = 3.0
_ANY_DEVIATION_RAD = 0.25
# How much likelier the pings must be without a belief, as a logarithm, before it is given up.
_STATED, _ASSUMED = 6.0, 3.0


@dataclass(frozen=True)
class Doubt:
    """A part of the prior that can be widened to `sigma`."""

    subject: Subject
    beacon: int | None
    states: tuple[int, ...]
    sigma: float
    price: float


@dataclass
class Beliefs:
    layout: Layout
    mean: Floats
    sigma: Floats
    doubts: list[Doubt] = field(default_factory=list)

    def believe(self, states: Ints, mean: Any, sigma: Any) -> None:
        self.mean[states] = mean
        self.sigma[states] = np.maximum(sigma, EXACT)

    def doubt(self, subject: Subject, states: Ints, sigma: float, price: float, beacon: int | None = None) -> None:
        if sigma > self.sigma[states[0]]:
            self.doubts.append(Doubt(subject, beacon, tuple(states.tolist()), sigma, price))

    def sigma_without(self, doubts: Iterable[Doubt]) -> Floats:
        sigma = self.sigma.copy()
        for doubt in doubts:
            sigma[list(doubt.states)] = doubt.sigma
        return sigma


def beliefs_of(
    layout: Layout,
    mission: Mission,
    placed: Sequence[Placed],
    guessed: Sequence[str],
    boat: Boat,
    pings: Pings,
    sea: Sea,
) -> Beliefs:
    beliefs = Beliefs(layout, np.zeros(layout.size), np.full(layout.size, EXACT))
    beliefs.believe(layout["scale"], 0.0, sea.stated.sound_speed_sigma / sea.speed_mps)
    beliefs.doubt("sound_speed", layout["scale"], _ANY_SCALE, _STATED)
    beliefs.believe(layout["layers"], 0.0, layer_sigmas(sea.stated, layout.setup.layers))
    size = float(np.clip(np.median([each.depth_m for each in placed]) / _DEPTH_PER_SIZE_M, 1.0, _LARGEST))
    _of_lever(beliefs, boat, pings, size)
    _of_draught(beliefs, boat, pings, size)
    _of_timing(beliefs, boat, [each.stated for each in placed])
    if "head_yaw" in layout:
        _of_head(beliefs, mission, pings.has_heading)
    for index, each in enumerate(placed):
        _of_beacon(beliefs, mission, index, each, each.stated.id in guessed)
    return beliefs


def draught_m(boat: Boat, pings: Pings) -> float | None:
    """As stated; or from the antenna's height, if that seems to be above the sea and not above an ellipsoid."""
    if boat.transducer_depth_m is not None or boat.down_m is None or not np.isfinite(pings.height_m).any():
        return boat.transducer_depth_m
    depth_m = boat.down_m - float(np.nanmedian(pings.height_m))
    return depth_m if _LIKELY_DRAUGHTS_M[0] < depth_m < _LIKELY_DRAUGHTS_M[1] else None


def _of_lever(beliefs: Beliefs, boat: Boat, pings: Pings, size: float) -> None:
    """`size` is the boat's, in small boats."""
    forward, starboard, down = beliefs.layout["lever"][:, None]
    measured = boat.forward_m is not None or boat.starboard_m is not None
    level_m = complex(boat.forward_m or 0.0, boat.starboard_m or 0.0)
    crab_m = _CRAB_RAD * abs(level_m) * bool(np.isfinite(pings.heading_rad).mean() <= 0.5)
    beliefs.believe(forward, level_m.real, _MEASURED_M + crab_m if measured else _UNMEASURED_M * size)
    beliefs.believe(starboard, level_m.imag, _MEASURED_M + crab_m if measured else _UNMEASURED_M * math.sqrt(size))
    beliefs.believe(down, boat.down_m or 0.0, _ANY_LENGTH_M if boat.down_m is None else _MEASURED_M)
    # At a steady speed a late stamp looks like an offset along the boat, which is the commoner fault.
    price = _STATED if measured else _ASSUMED
    beliefs.doubt("offset", forward, _ANY_LENGTH_M, price)
    beliefs.doubt("offset", starboard, _ANY_BEAM_M, price)
    beliefs.doubt("offset", down, _ANY_LENGTH_M, _STATED)


def _of_draught(beliefs: Beliefs, boat: Boat, pings: Pings, size: float) -> None:
    """The transducer's depth, and how it rises and falls."""
    depth_m = draught_m(boat, pings)
    if boat.transducer_depth_m is not None:
        sigma_m = _MEASURED_M
    elif depth_m is None:
        sigma_m = min(size**1.5, _DEEPEST_DRAUGHT_M)
    else:  # a height that wanders is off on the whole, too
        sigma_m = max(_UNMEASURED_M, 2 * float(np.nanstd(pings.height_m)))
    beliefs.believe(beliefs.layout["draught"], depth_m or 0.0, sigma_m)

    # A heave that was logged only at sending says less of the reception, the longer the flight.
    followed = np.isfinite(pings.height_m[:, 1]).any() or np.isfinite(pings.heave_m[:, 1]).any()
    stale = 0.0 if followed else min(float(np.median(pings.flight_s)) / _HALF_WAVE_S, 1.0)
    beliefs.believe(beliefs.layout["heave"], 1 - stale / 2, math.hypot(_HEAVE_SHARE, stale / 3))
    beliefs.doubt("heave", beliefs.layout["heave"], 1.0, _ASSUMED)


def _of_timing(beliefs: Beliefs, boat: Boat, beacons: Sequence[Beacon]) -> None:
    layout = beliefs.layout
    beliefs.believe(layout["range_clock"], 0.0, _LAG_S)
    beliefs.doubt("timing", layout["range_clock"], _ANY_LAG_S, _STATED)
    beliefs.doubt("timing", layout["range_stamp"], 1.0, _STATED)
    if boat.range_offset_m is None:
        timed = all("turnaround" in beacon.model_fields_set for beacon in beacons)
        beliefs.believe(layout["range_offset"], 0.0, _DELAY_M if timed else _UNTIMED_M)
    else:
        beliefs.believe(layout["range_offset"], boat.range_offset_m, _MEASURED_M)
    price = _ASSUMED if boat.range_offset_m is None else _STATED
    beliefs.doubt("range_offset", layout["range_offset"], _ANY_RANGE_OFFSET_M, price)


def _of_head(beliefs: Beliefs, mission: Mission, has_heading: bool) -> None:
    layout = beliefs.layout
    for name in ("head_yaw", "head_pitch", "head_roll"):
        beliefs.believe(layout[name], 0.0, math.radians(mission.quality.usbl.alignment_deg))
    beliefs.doubt("head", layout["head_yaw"], math.pi / 2, _ASSUMED)
    if has_heading:
        compass = mission.quality.compass
        deviation_deg = compass.bias_deg / 2 if compass.deviation_deg is None else compass.deviation_deg
        beliefs.believe(layout["deviation"], 0.0, math.radians(deviation_deg))
        beliefs.doubt("compass", layout["deviation"], _ANY_DEVIATION_RAD, _ASSUMED)


def _of_beacon(beliefs: Beliefs, mission: Mission, index: int, placed: Placed, guessed: bool) -> None:
    layout = beliefs.layout
    beacon = placed.stated
    place = place_states(layout, index)
    place_m = complex(*mission.beacon_ned_m(beacon)[:2]) if guessed else placed.place_m
    place_m -= centre_m(layout.setup.mission)
    beliefs.believe(place, [place_m.real, place_m.imag], beacon.sigma if guessed else _ANYWHERE_M)
    beliefs.doubt("position", place, _ANYWHERE_M, _ASSUMED, index)

    offset = layout.of_beacon("beacon_offset", index)
    m_per_s = mission.sound_speed / 2
    beliefs.believe(offset, 0.0, _TURNAROUND_SIGMA_S * m_per_s)
    price = _STATED if "turnaround" in beacon.model_fields_set else _ASSUMED
    beliefs.doubt("turnaround", offset, _ANY_TURNAROUND_S * m_per_s, price, index)

    depth = layout.of_beacon("beacon_depth", index)
    if "depth" not in beacon.model_fields_set:
        beliefs.believe(depth, placed.deepest_m / 2, placed.deepest_m / 2)
        return
    beliefs.believe(depth, beacon.depth, beacon.depth_sigma)
    # From a line any depth within reach fits, and the GNSS's noise would seem to favour one.
    if not (placed.from_a_line and beacon.depth < placed.deepest_m):
        beliefs.doubt("depth", depth, max(placed.deepest_m, beacon.depth), _STATED, index)
