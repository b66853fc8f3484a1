"""The states and noise levels of dead reckoning: the position, the water, the hull, the DVL and the compass."""

import math
from collections.abc import Callable

from isurus_nav.models.blocks import flows
from isurus_nav.models.declaration import DEG, HOUR_S, Block, Decay, Feed, Level, Report, Setup, uses

USUAL_ATTACK_RAD = 3 * DEG  # by which a glider's path is steeper than its pitch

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
    "coasted_m",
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
    "submerged_s",  # of a glider
    "surfaced_s",  # for longer than it takes to turn over at the surface
    *flows.TOTALS,
)
TOTALS_OF_PLATFORM = {
    "torpedo": {"rpm_s", "coasted_m"},
    "hovering": {"hover_s", "thrust_s"},
    "glider": {"rpm_s", "glide_s", "inflecting_s"},
}


def _compass_share(setup: Setup) -> float:
    """A compass that is stated to be better than a cheap one also wanders less."""
    return min(max(setup.mission.quality.compass.bias_deg / 3.0, 0.04), 1.0)


def _dvl_share(setup: Setup) -> float:
    return min(max(setup.mission.quality.dvl.scale / 0.02, 0.06), 1.0)


def _unless_gliding(usual: float, gliding: float) -> Callable[[Setup], float]:
    """A glider's dives last hours, and most of what the water does in them is declared in `flows.py`."""
    return lambda setup: gliding if flows.glides(setup) else usual


def _wander(usual: float, gliding: float) -> Callable[[Setup], float]:
    return lambda setup: _unless_gliding(usual, gliding)(setup) * _compass_share(setup)


LEVELS = (
    Level("water", "water_m_per_sqrt_s", 0.03, 0.003, "propeller_s"),
    Level("turn", "turn_m_per_sqrt_s_per_radps", 0.3, 0.01, "propeller_turn_rad2ps"),
    Level("surface", "surface_m_per_sqrt_s", 0.03, 0.001, "surface_s"),
    Level("dvl_time", "dvl_m_per_sqrt_s", lambda s: s.mission.quality.dvl.noise, 0.001, "dvl_s"),
    Level("dvl_distance", "dvl_m_per_sqrt_m", lambda s: 0.02 * _dvl_share(s), 0.001, "dvl_m"),
    Level("dvl_jitter", "dvl_m_per_sqrt_s_per_mps_of_jitter", 0.6, 0.01, "dvl_jitter_m2ps"),
    Level("current", "current_mps_per_sqrt_s", _unless_gliding(0.001, 2e-4), 5e-5, "time_s"),
    Level("current_dive", "current_mps_per_sqrt_m_of_depth", 0.01, 5e-4, "diving_m"),
    Level("current_rate", "current_rate_mps2", _unless_gliding(5e-5, 5e-6), 1e-6),
    Level("heading", "heading_rad_per_sqrt_s", _wander(3e-4, 2e-5), 1e-5, "time_s"),
    Level("heading_turn", "heading_rad_per_sqrt_rad", _wander(2e-3, 1e-4), 1e-4, "turning_rad"),
    Level("carried", "carried_mps_per_sqrt_s", 0.15, 0.01, "carried_s", live=False),
    Level("flutter", "flutter_mps", 0.05, 0.002, live=False),
    Level("slip", "dvl_against_propeller_m_per_sqrt_s", 0.05, 0.005),
    Level("hover", "hover_m_per_sqrt_s", 0.05, 0.005, "hover_s"),
    Level("hover_brief", "hover_brief_mps", 0.2, 0.005),
    Level("hover_lasting", "hover_lasting_mps", 0.15, 0.005),
    Level("hover_ahead", "hover_ahead_mps", 0.3, 0.005),
    Level("glide", "glide_m_per_sqrt_s", 0.05, 0.005, "glide_s"),
    Level("inflection", "inflection_m_per_sqrt_s", 0.3, 0.01, "inflecting_s"),
    *flows.LEVELS,
)

_propeller, _dvl, _hovers, _glides = uses("rpm_s"), uses("dvl_s"), uses("hover_s"), flows.glides


def _in_current(setup: Setup) -> bool:
    return _propeller(setup) or _glides(setup)


def _gyro(setup: Setup) -> bool:
    return setup.mission.heading_source == "gyro"


def _start_m(setup: Setup) -> tuple[float, float]:
    """Without a start in the mission the position means nothing, and its prior is never used."""
    start = setup.mission.start
    return (start.north, start.east) if start else (0.0, 0.0)


def _curve_rad(setup: Setup) -> list[float]:
    """The compass's bias, and the four terms of its deviation."""
    curve = setup.mission.compass_curve
    return [DEG * term for term in curve.correction_deg] if curve and not _gyro(setup) else [0.0] * 5


def _curve_sigma_rad(setup: Setup) -> list[float]:
    curve, compass = setup.mission.compass_curve, setup.mission.quality.compass
    deviation_deg = compass.bias_deg / 2 if compass.deviation_deg is None else compass.deviation_deg
    return [DEG * term for term in (curve.sigma_deg if curve else [compass.bias_deg] + [deviation_deg] * 4)]


def _scale_sigma(setup: Setup) -> float:
    return setup.mission.sound_speed_sigma / setup.mission.sound_speed if setup.mission.beacons else 0.0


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
        "current",  # at the vehicle; for a glider, without its flows
        _unless_gliding(0.3, 0.2),
        size=2,
        when=_in_current,
        horizontal=True,
        moves_vehicle=True,
        noise=("current", "current_dive"),
        feeds=(Feed("dive_drift", "submerged_s"),),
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
    *flows.BLOCKS,
    # With no speed sensor, the velocity is the sum of these three and of what the thrusters give.
    Block("hover_brief", size=2, when=_hovers, moves_vehicle=True, decay=Decay(15.0, "hover_brief")),
    Block("hover_lasting", size=2, when=_hovers, moves_vehicle=True, decay=Decay(200.0, "hover_lasting")),
    Block("hover_ahead", when=_hovers, moves_vehicle=True, decay=Decay(60.0, "hover_ahead")),
    Block(
        "thrust_gain",
        [1.0, 0.7],
        size=2,
        when=uses("thrust_s"),
        moves_vehicle=True,
        acoustic=True,
        report=Report(["thrust_speed_forward", "thrust_speed_starboard"], "m/s"),
    ),
    Block(
        "carried_velocity",  # of the boat or the tow, while the vehicle does not drive itself
        2.5,  # which is forgotten at once if the log begins with the vehicle under way
        size=2,
        when=uses("carried_s"),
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
        0.02,
        size=2,
        when=lambda s: _propeller(s) and not _glides(s),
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
    Block("coast", 0.6, mean=0.8, when=uses("coasted_m"), gain=True),  # of a usual hull's, with its propeller stopped
    Block("sideslip", 0.7, when=_propeller, gain=True, report=Report(["sideslip"], "s")),
    # The glider.
    Block(
        "attack",
        1.5 * DEG,
        when=_glides,
        gain=True,
        report=Report(["angle_of_attack"], "deg", 1 / DEG, USUAL_ATTACK_RAD / DEG),
    ),
    # A share of its flight, along it and across it: ballast, fouling and rising water change how it flies.
    Block("trim", 0.025, size=2, when=_glides, gain=True, decay=Decay(12 * HOUR_S)),
    Block("dive_drift", size=2, when=_glides, decay=Decay(1e-6, clock="surfaced_s")),  # since it left the surface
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
)
