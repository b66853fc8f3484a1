"""The faults that the estimators look for: each is extra variance on a block of the state, and has its odds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from isurus_core.arrays import Ints
from isurus_nav.models.blocks import BLOCKS, DEG, HOUR_S
from isurus_nav.models.layout import Layout
from isurus_nav.models.prior import Prior

USUAL_LOG_ODDS = -4.0  # one dive in fifty has it
_DORMANT = frozenset(block.name for block in BLOCKS if block.dormant)
_MOST = {
    "scale": 0.15,
    "deviation": 45 * DEG,
    "dvl_gain": 1.0,
    "layers": 0.15,
    "depth_offset": 25.0,
    "tide_rate": 15 / HOUR_S,
    "beacon_velocity": 0.5,
    "range_stamp": 2.5,
    "fix_stretch": 0.15,
}


def _ranged(layout: Layout) -> bool:
    return "beacon_place" in layout


def _moored(layout: Layout) -> bool:
    return bool(layout.setup.mission.fixed_beacons)


def _water_is_open(layout: Layout) -> bool:
    return _ranged(layout) and layout.setup.mission.sound_speed_sigma > 0


def _has(block: str) -> Callable[[Layout], bool]:
    return lambda layout: block in layout


@dataclass(frozen=True, eq=False)
class FaultKind:
    name: str
    sigmas: Mapping[str, float] = field(default_factory=dict)  # how large it may be, in each block that it disturbs
    when: Callable[[Layout], bool] = _ranged
    per_beacon: bool = False
    if_fixed: bool = False  # only of a beacon that is not meant to move
    sudden: bool = False  # it strikes at some instant of the dive; otherwise it is there from the start
    carries: tuple[str, ...] = ()  # dormant blocks that bring their own noise
    means: Mapping[str, float] = field(default_factory=dict)
    log_odds: float = USUAL_LOG_ODDS
    least: float = 0.0  # a smaller one is not told from what the models leave out
    live: str = ""  # in words, if the live filter has a family of hypotheses for it

    def most(self, layout: Layout) -> dict[str, float]:
        """In each block that has a limit, the largest size that an instrument, the sea or a person could cause."""
        # Without a propeller to witness it, a turn beyond any usual mount is that of headings with another zero.
        limits = _MOST if "speed_gain" in layout else _MOST | {"dvl_turn": 60 * DEG}
        return {block: limits[block] for block in self.sigmas if block in limits}

    @property
    def blocks(self) -> frozenset[str]:
        return _DORMANT.intersection([*self.sigmas, *self.means, *self.carries])


SCORED = (
    # The mission is far more wrong than it says.
    FaultKind("start", {"position": 100.0}, lambda layout: layout.setup.mission.start is not None),
    FaultKind("sound_speed", {"scale": 0.04}, _water_is_open),
    FaultKind("speed_per_rpm", {"speed_gain": 0.6}, _has("speed_gain")),
    FaultKind("compass_bias", {"heading_offset": 20 * DEG}, _has("deviation")),
    FaultKind("deviation", {"deviation": 6 * DEG}, _has("deviation")),
    FaultKind("dvl_scale_error", {"dvl_gain": 0.15}, _has("dvl_gain")),
    DVL_TURN := FaultKind(
        "dvl_turn", {"dvl_turn": 25 * DEG}, _has("dvl_gain"), live="the DVL is turned from its stated mount"
    ),
    # Nobody states these, and a vehicle may be unlike a torpedo in any of them.
    UNUSUAL_MOTION := FaultKind(
        "unusual_motion",
        {"turn_loss": 2.0, "turn_loss_2": 12.0, "turn_loss_slow": 2.0, "sideslip_2": 12.0, "speed_lag": 2.0}
        | {"sideslip": 2.5, "compass_lag": 1.0, "dvl_lever": 1.2},
        _has("position"),
    ),
    FaultKind("gnss_bias", {"gnss_bias": 2.5}, _has("gnss_bias")),
    # Of all ranges. A small error of their clock looks just like a few decimetres of lever arm.
    FaultKind("range_clock", {"range_clock": 1.5}, least=0.4, live="the ranges are stamped early or late"),
    FaultKind("range_stamp", {"range_stamp": 1.0}, least=0.5),
    FaultKind("range_offset", {"range_offset": 4.0}, live="the ranges all read long or short: check the turnaround"),
    FaultKind(
        "turnaround",
        {"range_offset": 150.0, "beacon_offset": 15.0},
        lambda layout: any("turnaround" not in beacon.model_fields_set for beacon in layout.setup.mission.beacons),
        log_odds=-1.0,
        live="the ranges all read long, and the mission gives no turnaround",
    ),
    FaultKind("depth_offset", {"depth_offset": 3.0}),
    FaultKind(
        "tide",
        {"depth_offset": 1.5, "tide_rate": 3 / HOUR_S, "tide_turn": 4 / HOUR_S**2},
        _moored,
        live="the depth cell and the beacons' depths disagree, as under a tide",
    ),
    # Of one beacon.
    MISPLACED := FaultKind("beacon_misplaced", {"beacon_place": 12.0}, per_beacon=True, if_fixed=True),
    FaultKind("beacon_depth", {"beacon_depth": 8.0}, per_beacon=True, live="a beacon is not at its stated depth"),
    FaultKind("beacon_offset", {"beacon_offset": 4.0}, per_beacon=True, live="a beacon's turnaround is not as stated"),
    FaultKind("beacon_drifts", {"beacon_velocity": 0.006}, per_beacon=True, if_fixed=True),
    FaultKind("beacon_moved", {"beacon_place": 10.0}, per_beacon=True, if_fixed=True, sudden=True),
    FaultKind("range_step", {"beacon_offset": 10.0}, per_beacon=True, sudden=True),
    # Of what is afloat.
    FaultKind("track_clock", {"track_clock": 2.0}, _has("track_slow"), least=0.4),
    FaultKind("usbl_tilt", {"head_pitch": 8 * DEG, "head_roll": 8 * DEG}, _has("head_yaw")),
    FaultKind("fix_latency", {"fix_latency": 5.0}, _has("fix_latency")),
    *(
        RARE := (
            FaultKind(
                "usbl_yaw",
                {"head_yaw": 25 * DEG},
                _has("head_yaw"),
                live="the USBL's head is turned far from its stated mount",
            ),
            FaultKind(
                "clock",
                {"clock_offset": 100.0, "clock_drift": 0.04},
                _has("clock_offset"),
                live="the clock is further off, or drifts faster, than `quality.clock` says",
            ),
            FaultKind(
                "fixes_turned",
                {"fix_turn": 3 * DEG, "fix_stretch": 0.007, "fix_shift": 6.0},
                _has("fix_latency"),
                log_odds=-2.0,
                live="the fixes are turned or shifted, as by a USBL's head that is askew",
            ),
        )
    ),
)
# Noise has no sign to test, so this is simply tried wherever the ranges wander. Buoys in one wind swing together.
SWING = FaultKind("beacon_swings", when=_moored, carries=("beacon_swing", "common_swing"))
SWAY = FaultKind("beacon_swings", when=_moored, carries=("beacon_sway", "sway_rate"))
# A velocity that changes within seconds would be learnt as a current that wanders without bound.
UNSTEADY = FaultKind("unsteady", when=_has("current"), carries=("flutter",), log_odds=-2.0)
REFLECTED = FaultKind("reflected_path", per_beacon=True)
# Layers always bend the rays, but where they are weak the first order is as good and far steadier. Water is most often
# faster above, and a mean that says so puts the rays on the right side from the start.
BENDING = FaultKind(
    "sound_speed_profile",
    {"layers": 0.005},
    _water_is_open,
    means={"bending": 1.0, "layers": 0.001},
    log_odds=-1.0,
    live="the sound speed changes strongly with depth: give a cast",
)
# Sound may also leave the depths between its ends for faster water. That adds a delay which does not grow with range.
DUCT = FaultKind("sound_speed_profile", {"range_offset": 5.0}, _water_is_open, log_odds=-1.0)
CHANGING = FaultKind("sound_speed_changes", when=_water_is_open, carries=("water_change",), log_odds=-2.0)
LIVE = (*(kind for kind in SCORED if kind.live), BENDING)


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    beacon: int = -1
    epoch: int = -1  # near which a sudden one struck

    def states(self, layout: Layout, block: str) -> Ints:
        return layout[block] if self.beacon < 0 else layout.of_beacon(block, self.beacon)

    def admitted_to(self, prior: Prior) -> Prior:
        """With no beacon named, a fault of one beacon may be on any."""
        mean, sigma = prior.mean.copy(), prior.sigma.copy()
        for block, size in () if self.kind.sudden else self.kind.sigmas.items():
            sigma[self.states(prior.layout, block)] = np.hypot(sigma[self.states(prior.layout, block)], size)
        for block, usual in self.kind.means.items():
            mean[self.states(prior.layout, block)] = usual
        return replace(prior, mean=mean, sigma=sigma)


def possible_faults(layout: Layout) -> list[Fault]:
    beacons = layout.setup.mission.beacons
    return [
        Fault(kind, one)
        for kind in SCORED
        if kind.when(layout)
        for one in (range(len(beacons)) if kind.per_beacon else [-1])
        if not (kind.if_fixed and beacons[one].moving)
    ]
