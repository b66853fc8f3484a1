"""How large each error is: as the estimators will come to believe, and as the scenario says that it is."""

import math
from dataclasses import replace

import numpy as np

from isurus_core.arrays import Floats
from isurus_nav.models.blocks import BLOCKS, LEVEL, LEVELS, flows
from isurus_nav.models.layout import Layout
from isurus_nav.models.prior import Prior
from isurus_sim.scenario import Scenario
from isurus_sim.schema.craft import CraftKeys
from isurus_sim.schema.sensors import GnssKeys
from isurus_tools.plan.measurements import Measurements, stated_sigma_m
from isurus_tools.plan.route import Route

# The estimator begins with wary levels of process noise, and learns about this share of them on a well-behaved vehicle.
_LEARNT_SHARE = 0.4
_OF_THE_WATER = [getattr(LEVEL, name) for name in ("current", "current_dive", "current_rate")]
_OF_THE_WATER += [LEVELS.index(level) for level in flows.LEVELS]


def memory_s(name: str) -> float:
    """Of a block whose memory is the same in every dive."""
    return float(next(block.decay.memory_s for block in BLOCKS if block.name == name and block.decay))


def states_current(scenario: Scenario) -> bool:
    """If not, the water is taken to move as it usually does at sea, and not to stand still."""
    return "current" in scenario.simulation.ocean.model_fields_set


def true_flows_mps(layout: Layout, route: Route) -> dict[str, Floats]:
    """For the blocks that carry the vehicle along."""
    if "windage" in layout:
        return {"current": route.current_mps, "windage": np.broadcast_to(_most(route.drift_mps), (len(route), 2))}
    return {"current": route.current_mps + route.drift_mps} if "current" in layout else {}


def _most(drift_mps: Floats) -> Floats:
    return np.asarray(drift_mps[np.hypot(*drift_mps.T).argmax()])


def _first_craft(scenario: Scenario) -> CraftKeys | None:
    """The estimator learns one set of noise levels for them all."""
    return next((scenario.craft_of(beacon.id) for beacon in scenario.beacons if beacon.moving), None)


def learnt_levels(
    scenario: Scenario, layout: Layout, measured: Measurements, by_layer_m: Floats, bias_m: Floats
) -> Floats:
    sensors = scenario.simulation.sensors
    levels = layout.level_guess * (_LEARNT_SHARE**2 if _is_aided(measured) else 1.0)
    if acoustic := [keys for keys in (sensors.lbl if scenario.lbl_beacons else None, sensors.usbl) if keys]:
        levels[[LEVEL.range, LEVEL.moving_range]] = max(keys.noise for keys in acoustic) ** 2
        # What the layers of sound speed cannot explain is learnt as a slow error.
        bias_m = bias_m - by_layer_m @ (np.linalg.pinv(by_layer_m) @ bias_m)
        levels[LEVEL.range_slow] += bias_m @ bias_m / max(len(bias_m), 1) / 4
    if gnss := sensors.gnss:
        levels[[LEVEL.gnss, LEVEL.gnss_slow]] = (np.array([gnss.noise, gnss.slow_error]) / stated_sigma_m(gnss)) ** 2
    if craft := _first_craft(scenario):
        levels[LEVEL.moving_range] += craft.gnss.noise**2 * 2 / 3  # what is left of it between two samples
        levels[LEVEL.track_slow] = craft.gnss.slow_error**2 / max(craft.gnss.noise**2 + craft.gnss.slow_error**2, 1e-6)
        levels[LEVEL.head_slow] = math.radians(craft.compass.slow_error_deg if craft.compass else 0.0) ** 2
    if usbl := sensors.usbl:
        levels[[LEVEL.bearing, LEVEL.elevation]] = np.radians([usbl.bearing_deg, usbl.elevation_deg or 0.0]) ** 2
        levels[[LEVEL.fix, LEVEL.fix_slow]] = layout.level_guess[[LEVEL.fix, LEVEL.fix_slow]]
    if (sounded := measured.sounded) and len(sounded.soundings):
        levels[LEVEL.sounding] = sounded.noise_m**2
        levels[LEVEL.chart_slow] = sounded.miss_m**2 / np.mean(sounded.soundings["sigma"] ** 2)
    return np.maximum(levels, layout.level_floor)


def _is_aided(measured: Measurements) -> bool:
    """Fixes at the surface are too few to learn the levels from."""
    return bool(measured.dive.setup.used & {"sounding", "fix"} or (measured.dive.epochs["beacon"] >= 0).any())


def _slow_shares(scenario: Scenario, gnss: GnssKeys) -> tuple[float, float]:
    """Of a fix's stated variance, in the models' brief and lasting errors: so that the two fade as the receiver's."""
    brief, lasting = np.exp(-gnss.slow_time / np.array([memory_s("gnss_slow"), scenario.quality.gnss.bias_time]))
    lasts = float(np.clip((math.exp(-1) - brief) / max(lasting - brief, 1e-9), 0.0, 1.0))
    slow = gnss.slow_error**2 / max(gnss.noise**2 + gnss.slow_error**2, 1e-6)
    return slow * (1 - lasts), slow * lasts


def true_levels(scenario: Scenario, layout: Layout, learnt: Floats) -> Floats:
    """Of the process noise. Where the scenario says nothing, as of the hull's model, they are those that are learnt."""
    sensors, levels = scenario.simulation.sensors, learnt.copy()
    hull = [LEVEL.water, LEVEL.turn, LEVEL.surface, LEVEL.glide, LEVEL.inflection]
    levels[hull] = layout.level_guess[hull] * _LEARNT_SHARE**2
    levels[_OF_THE_WATER] = 0.0 if states_current(scenario) else layout.level_guess[_OF_THE_WATER] * _LEARNT_SHARE**2
    walk_deg = scenario.simulation.truth.gyro_walk_deg if scenario.heading_source == "gyro" else 0.0
    levels[[LEVEL.heading, LEVEL.heading_turn]] = math.radians(walk_deg) ** 2 / 3600, 0.0
    if dvl := sensors.dvl:
        levels[[LEVEL.dvl_time, LEVEL.dvl_distance, LEVEL.dvl_jitter]] = dvl.noise**2 / dvl.rate, 0.0, 0.0
    if gnss := sensors.gnss:
        levels[LEVEL.gnss_slow] = _slow_shares(scenario, gnss)[0]
    return levels


def true_prior(scenario: Scenario, prior: Prior) -> Prior:
    """How large the lasting errors really are, where the scenario says so."""
    truth, sensors, layout = scenario.simulation.truth, scenario.simulation.sensors, prior.layout
    gyro = scenario.heading_source == "gyro"
    true = {
        "speed_gain": truth.speed_factor_sigma,
        "heading_offset": math.radians(truth.gyro_offset_sigma_deg if gyro else truth.compass_bias_sigma_deg),
        "gyro_drift": math.radians(truth.gyro_drift_sigma_deg) / 3600,
        "deviation": math.radians(truth.compass_deviation_sigma_deg),
        "speed_lag": 1.0,  # the estimators begin with none of the lag that a hull has
        "compass_lag": sensors.compass.lag,
        **dict.fromkeys(("head_yaw", "fix_turn"), math.radians(truth.usbl_yaw_sigma_deg)),
        **dict.fromkeys(("head_pitch", "head_roll"), math.radians(truth.usbl_tilt_sigma_deg)),
        "clock_offset": truth.clock_offset_sigma * scenario.sound_speed,
        "clock_drift": 1e-6 * truth.clock_drift_sigma_ppm * scenario.sound_speed,
    }
    if "ocean" in scenario.simulation.model_fields_set:  # its layers and fronts are in the ranges' biases
        true |= {"layers": 0.0, "level_gradient": 0.0}
    if dvl := sensors.dvl:
        true |= {"dvl_gain": dvl.scale_error, "dvl_yaw": 0.0, "dvl_lever": 0.0}
    if states_current(scenario):
        true |= {"current": 0.0, "shear": 0.0}
    true["gnss_bias"] = math.sqrt(_slow_shares(scenario, sensors.gnss)[1]) if sensors.gnss else 0.0
    if craft := _first_craft(scenario):  # the models give all receivers that bias, and each boat one more
        lasting = craft.gnss.lasting_error**2 / max(craft.gnss.noise**2 + craft.gnss.slow_error**2, 1e-6)
        true["track_bias"] = math.sqrt(max(lasting - true["gnss_bias"] ** 2, 0.0))
    if (chart := scenario.simulation.chart) and not scenario.chart:
        true["chart_shift"] = math.hypot(chart.shift.north, chart.shift.east) / math.sqrt(2)
    sigma = prior.sigma.copy()
    for block, size in true.items():
        sigma[layout[block]] = size
    return replace(prior, sigma=sigma)
