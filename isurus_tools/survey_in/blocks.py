"""The state of a survey-in: those of the smoother's blocks that a ping depends on, and the boat's own.

The shared measurements find their blocks by name. The priors depend on the pings, and are in `beliefs.py`.
"""

from isurus_core.arrays import Ints
from isurus_nav.models.declaration import Block, Decay, Setup
from isurus_nav.models.layout import Layout

SLOW_MEMORY_S = 120.0
LASTING_MEMORY_S = 1800.0


def _bearings(setup: Setup) -> bool:
    return "bearing" in setup.used


BLOCKS = (
    Block("position", size=2),  # stays 0, since the track is known; its slopes give those of the boat's blocks
    Block("scale"),
    Block("layers", size=lambda setup: setup.layers),
    Block("water_change", decay=Decay(1800.0, "water_change")),
    Block("draught"),
    Block("range_offset"),
    Block("range_clock"),  # a logged place is that of so many seconds,
    Block("range_stamp"),  # and so many flights, after the ping
    Block("heading_offset", decay=Decay(120.0, "head_slow")),
    Block("deviation", size=4, when=_bearings),
    Block("head_yaw", when=_bearings),
    Block("head_pitch", when=_bearings),
    Block("head_roll", when=_bearings),
    Block("beacon_place", size=2, per_beacon=True, place=True),
    Block("beacon_depth", per_beacon=True),
    Block("beacon_offset", per_beacon=True),  # of its turnaround from the stated one, as a range
    Block("beacon_slow", per_beacon=True, decay=Decay(300.0, "range_slow")),
    # The boat's own, which `chain.py` applies.
    Block("lever", size=3),  # forward, to starboard and down from the antenna
    Block("heave"),  # the share of the logged heave that is true
    # Even the white error of a fix is a state. As noise in the ranges it would bias whatever multiplies the boat's
    # place, such as the scale, and by more sigmas the more pings there are.
    Block("boat_white", size=2, decay=Decay(0.2, "boat_white")),
    Block("boat_slow", size=2, decay=Decay(SLOW_MEMORY_S, "boat_slow")),
    Block("boat_lasting", size=2, decay=Decay(LASTING_MEMORY_S, "boat_lasting")),
)


def place_states(layout: Layout, beacon: int) -> Ints:
    return layout.of_beacon("beacon_place", beacon)


def depth_state(layout: Layout, beacon: int) -> int:
    return int(layout.at.beacon_depth + beacon)
