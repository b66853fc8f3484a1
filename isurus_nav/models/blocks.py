"""The state of the full method, declared once. Offsets, priors, transition, noise and reports follow from these tables.

Lengths are acoustic: what they would measure if the mission's sound speed were right, that is (1 + scale) times their
true size, from a centre near the dive. The ranges then do not depend on the scale, and a fit gains nothing by shrinking
the world. A horizontal vector is often the complex number north + i east, so that i turns it to starboard.
"""

import math
from collections import namedtuple
from collections.abc import Callable, Iterable
from typing import Any

from isurus_core.mission.schema import Beacon
from isurus_nav.models.declaration import Block, Decay, Feed, Level, Report, Setup
from isurus_nav.models.water import layer_sigmas, level_gradient_sigma_per_m

DEG = math.radians(1.0)
HOUR_S = 3600.0
USUAL_ATTACK_RAD = 3 * DEG  # by which a glider's path is steeper than its pitch
UNDER_A_CRAFT_M, SHALLOW_SEABED_M = 1.5, 15.0  # for a beacon that states no depth
FIX_SOURCES = ("fix", "fix_2", "fix_3")  # any further ones share the last

# What dead reckoning adds up besides displacement: clocks for the blocks, and exposures for the noise levels.
TOTALS = (
    "time_s",
    "turned_rad",  # to starboard, less to port
    "turning_rad",  # either way
    "slow_depth_m",
    "diving_m",  # up or down
    "rpm_s",  # while the propeller's speed is known
    "propeller_s",  # while dead reckoning rests on it
    "propeller_turn_rad2ps",
    "surface_s",
    "dvl_s",
    "dvl_m",
    "dvl_jitter_m2ps",
    "driven_s",
    "carried_s",
    "blind_m2",  # the variance of position that silent instruments have cost
    "hover_s",
    "thrust_s",
    "glide_s",
    "inflecting_s",  # while a glider is too level for its depth rate to give its speed
)
TOTALS_OF_PLATFORM = {
    "torpedo": {"rpm_s"},
    "hovering": {"hover_s", "thrust_s"},
    "glider": {"rpm_s", "glide_s", "inflecting_s"},
}


def _compass_share(setup: Setup) -> float:
    """A compass that is stated to be better than a cheap one also wanders less."""
    return min(max(setup.mission.quality.compass.bias_deg / 3.0, 0.04), 1.0)


def _dvl_share(setup: Setup) -> float:
    return min(max(setup.mission.quality.dvl.scale / 0.02, 0.06), 1.0)


def _unless_gliding(usual: float, gliding: float) -> Callable[[Setup], float]:
    """A glider crosses the whole water column again and again, so it meets far less change in each metre."""
    return lambda setup: gliding if setup.mission.platform == "glider" else usual


# The guesses are wary, since a filter that is too sure rejects the very measurements that would correct it. The floors
# keep a fit to perfect data from claiming millimetres.
LEVELS = (
    Level("water", "water_m_per_sqrt_s", 0.03, 0.003, "propeller_s"),
    Level("turn", "turn_m_per_sqrt_s_per_radps", 0.3, 0.01, "propeller_turn_rad2ps"),
    Level("surface", "surface_m_per_sqrt_s", 0.03, 0.001, "surface_s"),
    Level("dvl_time", "dvl_m_per_sqrt_s", lambda s: s.mission.quality.dvl.noise, 0.001, "dvl_s"),
    Level("dvl_distance", "dvl_m_per_sqrt_m", lambda s: 0.02 * _dvl_share(s), 0.001, "dvl_m"),
    Level("dvl_jitter", "dvl_m_per_sqrt_s_per_mps_of_jitter", 0.6, 0.01, "dvl_jitter_m2ps"),
    Level("current", "current_mps_per_sqrt_s", 0.001, 5e-5, "time_s"),
    Level("current_dive", "current_mps_per_sqrt_m_of_depth", _unless_gliding(0.01, 0.002), 5e-4, "diving_m"),
    Level("current_rate", "current_rate_mps2", 5e-5, 1e-6),
    Level("heading", "heading_rad_per_sqrt_s", lambda s: 3e-4 * _compass_share(s), 1e-5, "time_s"),
    Level("heading_turn", "heading_rad_per_sqrt_rad", lambda s: 2e-3 * _compass_share(s), 1e-4, "turning_rad"),
    Level("carried", "carried_mps_per_sqrt_s", 0.15, 0.01, "carried_s", live=False),
    Level("flutter", "flutter_mps", 0.05, 0.002, live=False),
    Level("range", "range_m", 1.2, 0.02),
    Level("range_slow", "range_slow_m", 0.05, 0.005, live=False),
    Level("swing", "beacon_swing_m", 1.0, 0.05, live=False, log_variance=2.0),
    Level("sway", "beacon_sway_mps", 0.04, 0.001, live=False, log_variance=3.0),
    Level("gnss", "gnss_white_per_sigma", 0.5, 0.02),
    Level("gnss_slow", "gnss_slow_per_sigma", 0.8, 0.02, live=False, log_variance=1.0),
    Level("slip", "dvl_against_propeller_m_per_sqrt_s", 0.05, 0.005),
    Level("hover", "hover_m_per_sqrt_s", 0.05, 0.005, "hover_s"),
    Level("hover_brief", "hover_brief_mps", 0.2, 0.005),
    Level("hover_lasting", "hover_lasting_mps", 0.15, 0.005),
    Level("hover_ahead", "hover_ahead_mps", 0.3, 0.005),
    Level("glide", "glide_m_per_sqrt_s", 0.05, 0.005, "glide_s"),
    Level("inflection", "inflection_m_per_sqrt_s", 0.3, 0.01, "inflecting_s"),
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


def _uses(name: str) -> Callable[[Setup], bool]:
    return lambda setup: name in setup.used


_propeller, _dvl, _gnss = _uses("rpm_s"), _uses("dvl_s"), _uses("gnss")
_hovers, _glides, _bearings, _one_way = _uses("hover_s"), _uses("glide_s"), _uses("bearing"), _uses("one_way")


def _in_current(setup: Setup) -> bool:
    return _propeller(setup) or _glides(setup)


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


def _gyro(setup: Setup) -> bool:
    return setup.mission.heading_source == "gyro"


def _beacons(setup: Setup) -> bool:
    return bool(setup.mission.beacons)


def _start_m(setup: Setup) -> tuple[float, float]:
    """Without a start in the mission the position means nothing, and its prior is never used."""
    start = setup.mission.start
    return (start.north, start.east) if start else (0.0, 0.0)


def lacks_depth(setup: Setup, beacon: Beacon) -> bool:
    """A log with no depth is taken to lie in one plane with such beacons."""
    return not {"depth", "depth_sigma"} & beacon.model_fields_set and "diving_m" in setup.used


def _depth_m(setup: Setup, beacon: Beacon) -> tuple[float, float]:
    """The mean and the sigma of a beacon's depth."""
    if not lacks_depth(setup, beacon):
        return beacon.depth, beacon.depth_sigma
    return (0.0, UNDER_A_CRAFT_M) if beacon.moving else (SHALLOW_SEABED_M, SHALLOW_SEABED_M)


def _curve_rad(setup: Setup) -> list[float]:
    """The compass's bias, and the four terms of its deviation."""
    curve = setup.mission.compass_curve
    return [DEG * term for term in curve.correction_deg] if curve and not _gyro(setup) else [0.0] * 5


def _curve_sigma_rad(setup: Setup) -> list[float]:
    curve, compass = setup.mission.compass_curve, setup.mission.quality.compass
    deviation_deg = compass.bias_deg / 2 if compass.deviation_deg is None else compass.deviation_deg
    return [DEG * term for term in (curve.sigma_deg if curve else [compass.bias_deg] + [deviation_deg] * 4)]


def _scale_sigma(setup: Setup) -> float:
    return setup.mission.sound_speed_sigma / setup.mission.sound_speed if _beacons(setup) else 0.0


def _if_not_fixed(sigma: float) -> Callable[[Setup], float]:
    return lambda setup: sigma if _scale_sigma(setup) else 0.0


# The blocks whose noise the live filter learns come first.
BLOCKS = (
    Block(
        "position",
        lambda s: s.mission.start.sigma if s.mission.start else 0.0,
        size=2,
        mean=_start_m,
        horizontal=True,
        place=True,
        noise=("water", "turn", "surface", "dvl_time", "dvl_distance", "dvl_jitter"),
    ),
    Block(
        "heading_offset",  # added to the instrument's heading
        lambda s: math.pi if _gyro(s) else _curve_sigma_rad(s)[0],
        mean=lambda s: _curve_rad(s)[0],
        moves_vehicle=True,
        noise=("heading", "heading_turn"),
        doubted_sigma=20 * DEG,
        report=Report(lambda s: ["gyro_final_offset" if _gyro(s) else "compass_bias"], "deg", 1 / DEG),
    ),
    Block(
        "current",  # at the vehicle
        0.3,
        size=2,
        when=_in_current,
        horizontal=True,
        moves_vehicle=True,
        noise=("current", "current_dive"),
        feeds=(Feed("dive_drift", "glide_s"),),
        doubted_sigma=0.6,
    ),
    Block(
        "current_rate",
        size=2,
        when=_in_current,
        horizontal=True,
        moves_vehicle=True,
        decay=Decay(900.0, "current_rate"),
        feeds=(Feed("current", "time_s"),),
    ),
    # With no speed sensor, the velocity is the sum of these three and of what the thrusters give.
    Block("hover_brief", size=2, when=_hovers, moves_vehicle=True, decay=Decay(15.0, "hover_brief")),
    Block("hover_lasting", size=2, when=_hovers, moves_vehicle=True, decay=Decay(200.0, "hover_lasting")),
    Block("hover_ahead", when=_hovers, moves_vehicle=True, decay=Decay(60.0, "hover_ahead")),
    Block(
        "thrust_gain",
        [1.0, 0.7],
        size=2,
        when=_uses("thrust_s"),
        moves_vehicle=True,
        acoustic=True,
        report=Report(["thrust_speed_forward", "thrust_speed_starboard"], "m/s"),
    ),
    Block(
        "carried_velocity",  # of the boat or the tow, while the vehicle does not drive itself
        2.5,  # which is forgotten at once if the log begins with the vehicle under way
        size=2,
        when=_uses("carried_s"),
        moves_vehicle=True,
        noise=("carried",),
        decay=Decay(2.0, clock="driven_s"),
    ),
    Block(
        "scale",  # the mission's sound speed over the true one, less 1
        _scale_sigma,
        moves_vehicle=True,
        doubted_sigma=_if_not_fixed(0.05),
    ),
    Block(
        "shear",  # the current's change with depth
        _unless_gliding(0.02, 0.002),
        size=2,
        when=_in_current,
        horizontal=True,
        feeds=(Feed("current", "slow_depth_m"),),
        report=Report(["current_shear_north", "current_shear_east"], "m/s per m"),
    ),
    # The hull. These priors are what is usual for a torpedo.
    Block(
        "speed_gain",
        0.1,
        when=_propeller,
        gain=True,
        acoustic=True,
        doubted_sigma=0.6,
        report=Report(
            ["speed_per_rpm"], "m/s per rpm", lambda s: s.mission.speed_per_rpm, lambda s: s.mission.speed_per_rpm
        ),
    ),
    Block("turn_loss", 0.5, when=_propeller, gain=True, report=Report(["turn_speed_loss"], "per rad/s")),
    Block("turn_loss_2", 3.0, when=_propeller, gain=True, report=Report(["turn_speed_loss_squared"], "per (rad/s)^2")),
    Block("turn_loss_slow", 0.5, when=_propeller, gain=True),  # what comes and goes as slowly as the speed does
    Block("sideslip_2", 3.0, when=_propeller, gain=True),
    Block("speed_lag", 0.5, when=_propeller, gain=True, report=Report(["speed_lag"], "")),
    Block("sideslip", 0.7, when=_propeller, gain=True, report=Report(["sideslip"], "s")),
    # The glider.
    Block(
        "attack",
        1.5 * DEG,
        when=_glides,
        gain=True,
        report=Report(["angle_of_attack"], "deg", 1 / DEG, USUAL_ATTACK_RAD / DEG),
    ),
    Block("dive_drift", size=2, when=_glides, decay=Decay(0.01, clock="carried_s")),  # since it left the surface
    # The DVL.
    Block(
        "dvl_gain",
        lambda s: s.mission.quality.dvl.scale,
        when=_dvl,
        gain=True,
        doubted_sigma=0.1,
        report=Report(["dvl_scale_error"], "%", 100.0),
    ),
    Block(
        "dvl_yaw",
        lambda s: DEG * s.mission.quality.dvl.yaw_deg,
        when=_dvl,
        gain=True,
        report=Report(["dvl_yaw"], "deg", 1 / DEG),
    ),
    Block("dvl_lever", 0.3, when=_dvl, gain=True, report=Report(["dvl_forward_offset"], "m")),
    Block("dvl_turn", when=_dvl, moves_vehicle=True, dormant=True),  # any angle, where `dvl_yaw` is a small one
    Block("slip_angle", 2 * DEG, when=lambda s: _dvl(s) and _propeller(s), gain=True),  # between the DVL and the hull
    # The compass, or the gyro.
    Block("compass_lag", lambda s: 0.3 * _compass_share(s), gain=True, report=Report(["course_lead"], "s")),
    Block(
        "deviation",  # of the sine and the cosine of the heading, and of twice it
        lambda s: _curve_sigma_rad(s)[1:],
        size=4,
        mean=lambda s: _curve_rad(s)[1:],
        when=lambda s: not _gyro(s),
        gain=True,
        report=Report([f"deviation_{term}" for term in ("sin", "cos", "sin_2", "cos_2")], "deg", 1 / DEG),
    ),
    Block(
        "gyro_drift",
        100 * DEG / HOUR_S,
        when=_gyro,
        feeds=(Feed("heading_offset", "time_s"),),
        report=Report(["gyro_drift"], "deg/h", HOUR_S / DEG),
    ),
    Block(
        "gyro_scale",
        0.005,
        when=_gyro,
        feeds=(Feed("heading_offset", "turned_rad"),),
        report=Report(["gyro_scale_error"], "%", 100.0),
    ),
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
    Block("elevation_gain", 0.01, when=_uses("elevation")),  # the sound speed at the head is not as it assumes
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


def _numbering(name: str, counts: Iterable[tuple[str, int]]) -> Any:
    """Names for the columns of an array, which compiled code reads as constants. `size` is how many there are."""
    firsts, count = {}, 0
    for field, size in counts:
        firsts[field], count = count, count + size
    numbering: Any = namedtuple(name, [*firsts, "size"])  # type: ignore[misc]
    return numbering._make([*firsts.values(), count])


TOTAL = _numbering("Total", ((name, 1) for name in TOTALS))
LEVEL = _numbering("Level", ((level.name, 1) for level in LEVELS))
GAIN = _numbering("Gain", ((block.name, block.size) for block in BLOCKS if block.gain))
