"""The states and noise levels of the aids: GNSS, finished fixes, a USBL, clocks, the water's layers and the beacons."""

from isurus_core.mission.schema import Beacon
from isurus_nav.models.declaration import DEG, Block, Decay, Feed, Level, Report, Setup, uses
from isurus_nav.models.water import layer_sigmas, level_gradient_sigma_per_m

UNDER_A_CRAFT_M, SHALLOW_SEABED_M = 1.5, 15.0  # for a beacon that states no depth
FIX_SOURCES = ("fix", "fix_2", "fix_3")  # any further ones share the last

LEVELS = (
    Level("range", "range_m", 1.2, 0.02),
    Level("range_slow", "range_slow_m", 0.05, 0.005, live=False),
    Level("swing", "beacon_swing_m", 1.0, 0.05, live=False, log_variance=2.0),
    Level("sway", "beacon_sway_mps", 0.04, 0.001, live=False, log_variance=3.0),
    Level("gnss", "gnss_white_per_sigma", 0.5, 0.02),
    Level("gnss_slow", "gnss_slow_per_sigma", 0.8, 0.02, live=False, log_variance=1.0),
    Level("moving_range", "moving_range_m", 1.2, 0.02),  # with the white noise of the beacon's own GNSS
    Level("track_slow", "beacon_gnss_slow_per_sigma", 0.8, 0.02, live=False, log_variance=1.0),
    Level("clock", "clock_m_per_sqrt_s", 0.005, 1e-4, "time_s", live=False),
    Level("bearing", "bearing_rad", lambda s: DEG * s.mission.quality.usbl.bearing_deg, 2e-4),
    Level("elevation", "elevation_rad", lambda s: DEG * s.mission.quality.usbl.bearing_deg, 2e-4),
    Level(
        "head_slow",
        "boat_compass_rad",
        lambda s: DEG * s.mission.quality.usbl.compass_deg,
        2e-4,
        live=False,
        log_variance=2.0,
    ),
    *(Level(name, f"{name}_white_per_sigma", 1.0, 0.02) for name in FIX_SOURCES),
    # Of a boat that surveys beacons in.
    Level("boat_white", "boat_gnss_white_m", 0.5, 0.002, live=False, log_variance=0.5),
    Level("boat_slow", "boat_gnss_slow_m", 0.8, 0.002, live=False),
    Level("boat_lasting", "boat_gnss_lasting_m", 1.2, 0.002, live=False, log_variance=4.0),
    Level("water_change", "sound_speed_share", 1e-4, 1e-6, live=False, log_variance=4.0),
    Level("fix_slow", "fix_slow_per_sigma", 0.6, 0.02, live=False, log_variance=1.0),
)

_gnss, _bearings, _one_way = uses("gnss"), uses("bearing"), uses("one_way")


def _movers(setup: Setup) -> int:
    return sum(beacon.moving for beacon in setup.mission.beacons)


def _fix_sources(setup: Setup) -> int:
    return max((count for count, name in enumerate(FIX_SOURCES, 1) if name in setup.used), default=0)


def _heads(setup: Setup) -> int:
    return _bearings(setup) * (1 if setup.mission.usbl_head == "vehicle" else len(setup.mission.beacons))


def _head_angle(name: str, share: float) -> Block:
    """What to add to that angle of each head's mount. Only those that gave bearings are reported."""

    def names(setup: Setup) -> list[str]:
        ids = [beacon.id * (f"head {beacon.id}" in setup.used) for beacon in setup.mission.beacons]
        if setup.mission.usbl_head == "vehicle":
            return [f"usbl_{name}"]
        return [one and (f"usbl_{name}_{one}" if sum(map(bool, ids)) > 1 else f"usbl_{name}") for one in ids]

    return Block(
        f"head_{name}",
        lambda s: share * DEG * s.mission.quality.usbl.alignment_deg,
        _heads,
        report=Report(names, "deg", 1 / DEG),
    )


def _beacons(setup: Setup) -> bool:
    return bool(setup.mission.beacons)


def lacks_depth(setup: Setup, beacon: Beacon) -> bool:
    """A log with no depth is taken to lie in one plane with such beacons."""
    return not {"depth", "depth_sigma"} & beacon.model_fields_set and "diving_m" in setup.used


def _depth_m(setup: Setup, beacon: Beacon) -> tuple[float, float]:
    """The mean and the sigma of a beacon's depth."""
    if not lacks_depth(setup, beacon):
        return beacon.depth, beacon.depth_sigma
    return (0.0, UNDER_A_CRAFT_M) if beacon.moving else (SHALLOW_SEABED_M, SHALLOW_SEABED_M)


BLOCKS = (
    # The errors of the GNSS, as shares of a fix's sigma.
    Block("gnss_slow", size=2, when=_gnss, decay=Decay(120.0, "gnss_slow")),
    Block(
        "gnss_bias",
        lambda s: s.mission.quality.gnss.bias,
        size=2,
        when=lambda s: _gnss(s) or _movers(s) > 0,
        decay=Decay(lambda s: s.mission.quality.gnss.bias_time),
    ),
    Block("track_slow", size=lambda s: 2 * _movers(s), decay=Decay(120.0, "track_slow")),  # of each moving beacon's
    Block(
        "track_bias",
        lambda s: s.mission.quality.gnss.bias,
        size=lambda s: 2 * _movers(s),
        decay=Decay(lambda s: s.mission.quality.gnss.bias_time),
    ),
    # The errors of each source of finished fixes, likewise.
    Block("fix_slow", size=lambda s: 2 * _fix_sources(s), decay=Decay(120.0, "fix_slow")),
    Block(
        "fix_bias",
        lambda s: s.mission.quality.fixes.bias,
        size=lambda s: 2 * _fix_sources(s),
        decay=Decay(lambda s: s.mission.quality.gnss.bias_time),
    ),
    Block(
        "fix_latency",
        lambda s: s.mission.quality.fixes.latency,
        size=_fix_sources,
        report=Report(lambda s: [f"{name}_latency" for name in FIX_SOURCES[: _fix_sources(s)]], "s"),
    ),
    # A USBL. A pole is set upright more easily than it is pointed.
    _head_angle("yaw", 1.0),
    _head_angle("pitch", 0.5),
    _head_angle("roll", 0.5),
    Block(
        "head_slow", size=lambda s: _bearings(s) * _movers(s), decay=Decay(300.0, "head_slow")
    ),  # of its craft's compass
    Block("elevation_gain", 0.01, when=uses("elevation")),  # the sound speed at the head is not as it assumes
    # By how much the vehicle's clock is ahead of the beacons', as a length.
    Block(
        "clock_offset",
        lambda s: s.mission.quality.clock.offset * s.mission.sound_speed,
        when=_one_way,
        noise=("clock",),
        report=Report(["clock_offset"], "ms", lambda s: 1e3 / s.mission.sound_speed),
    ),
    Block(
        "clock_drift",
        lambda s: 1e-6 * s.mission.quality.clock.drift_ppm * s.mission.sound_speed,
        when=_one_way,
        feeds=(Feed("clock_offset", "time_s"),),
        report=Report(["clock_drift"], "ppm", lambda s: 1e6 / s.mission.sound_speed),
    ),
    # The acoustics.
    Block("range_offset", 0.05, report=Report(["range_offset"], "m")),
    Block(
        "layers",  # how much slower sound is below each layer than above it, beyond the given profile
        lambda s: layer_sigmas(s.mission, s.layers),
        size=lambda s: s.layers,
        when=_beacons,
    ),
    Block(
        "level_gradient",  # how much slower sound is for each metre to the north and to the east, as across a front
        lambda s: level_gradient_sigma_per_m(s.mission),
        size=2,
        when=lambda s: level_gradient_sigma_per_m(s.mission) > 0,
        horizontal=True,
    ),
    Block(
        "beacon_place",  # a moving beacon's is nothing, and its track is added to that
        lambda s: [[beacon.sigma * (not beacon.moving)] * 2 for beacon in s.mission.beacons],
        size=2,
        mean=lambda s: [s.mission.beacon_ned_m(beacon)[:2] for beacon in s.mission.beacons],
        per_beacon=True,
        horizontal=True,
        place=True,
    ),
    Block(
        "beacon_depth",
        lambda s: [_depth_m(s, beacon)[1] for beacon in s.mission.beacons],
        mean=lambda s: [_depth_m(s, beacon)[0] for beacon in s.mission.beacons],
        per_beacon=True,
    ),
    Block("beacon_slow", per_beacon=True, decay=Decay(60.0, "range_slow")),
)

# What stands for trouble, and is carried only where that is suspected.
DORMANT_BLOCKS = (
    # What dead reckoning may be wrong by for a while, for any reason. They have no noise but what a rough spell adds.
    Block("stray", size=2, moves_vehicle=True, dormant=True, decay=Decay(120.0)),  # a velocity
    Block("surge", gain=True, dormant=True, decay=Decay(300.0)),  # a share of each step, along it
    Block("veer", gain=True, dormant=True, decay=Decay(300.0)),  # and to starboard of it
    Block("flutter", size=2, moves_vehicle=True, dormant=True, decay=Decay(10.0, "flutter")),  # as in waves or eddies
    # Faults. `faults.py` says how large and how likely each is.
    Block("bending", when=_beacons, dormant=True),  # 1 if the layers bend the rays, and do not just slow them
    Block("water_change", 0.002, dormant=True, decay=Decay(3600.0)),  # of every range, as a share: a front, or the day
    Block("range_clock", dormant=True),  # s by which the ranges are stamped late
    Block("range_stamp", dormant=True),  # the same, as a share of each travel time
    Block("depth_offset", dormant=True),  # of the beacons below the cell's zero, as under a tide
    Block("draught", dormant=True),  # of the transducer below the depth that the instruments give it
    Block("tide_rate", dormant=True, feeds=(Feed("depth_offset", "time_s"),)),
    Block("tide_turn", dormant=True, feeds=(Feed("tide_rate", "time_s"),)),
    Block("beacon_offset", per_beacon=True, dormant=True),  # of its ranges
    Block("beacon_velocity", size=2, per_beacon=True, dormant=True, feeds=(Feed("beacon_place", "time_s"),)),
    Block("beacon_swing", size=2, per_beacon=True, dormant=True, decay=Decay(300.0, "swing")),
    Block(
        "sway_rate",
        size=2,
        per_beacon=True,
        dormant=True,
        decay=Decay(50.0, "sway"),
        feeds=(Feed("beacon_sway", "time_s"),),
    ),
    Block("beacon_sway", size=2, per_beacon=True, dormant=True, decay=Decay(80.0)),  # smooth, where a swing is not
    Block("common_swing", size=2, dormant=True, decay=Decay(300.0, "swing")),
    Block(
        "track_clock", when=lambda s: _movers(s) > 0, dormant=True
    ),  # s by which the beacons' places are stamped late
    # Fixes from a head that is askew are turned and stretched about a boat that they do not show.
    Block("fix_turn", size=_fix_sources, dormant=True),
    Block("fix_stretch", size=_fix_sources, dormant=True),
    Block("fix_shift", size=lambda s: 2 * _fix_sources(s), dormant=True),
)
