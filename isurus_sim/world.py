"""What is true in one run: the scenario's values, and the errors that the seed draws from the mission's priors."""

import cmath
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from isurus_core.errors import InputError
from isurus_sim.faults import with_faults
from isurus_sim.noise import Noise
from isurus_sim.ocean import Ocean, Point
from isurus_sim.schema import Scenario
from isurus_sim.schema.faults import Fault
from isurus_sim.schema.ocean import FieldKeys, Thermocline
from isurus_sim.vehicle import Design, build_design

_THERMOCLINE_THICKNESS_M = 6.0
_SHORE_SHARE = 0.9  # of the way from the start to the farthest waypoint
# Beacons that swing do so out of step: each is this much further round, and slower, than the one before.
_SWING_LEAD_RAD, _SWING_SLOWING = 2.4, 0.17


@dataclass(frozen=True)
class HeadingError:
    """What the instrument adds to the heading that it should read."""

    bias_rad: float
    deviation_rad: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)  # of sin, cos, sin 2 and cos 2
    drift_radps: float = 0.0
    walk_rad_per_root_s: float = 0.0


@dataclass(frozen=True)
class World:
    vehicle: Design
    ocean: Ocean
    start_ned_m: Point
    start_heading_rad: float
    beacons_ned_m: Mapping[str, Point]  # the fixed ones, by the id that each answers to, before any tide or movement
    sound_speed_mps: float  # where the water has its own, that of a typical ray
    heading_error: HeadingError
    dvl_scale: float  # what it reads of a true speed of 1
    faults: tuple[Fault, ...]  # each stated in full
    craft_compass_bias_rad: Mapping[str, float]  # what each adds to its true heading
    usbl_askew_rad: Mapping[str, Point]  # by beacon: what the head's yaw, pitch and roll have beyond its mount's
    clock_offset_s: float  # how far the vehicle's clock is ahead of the beacons' at the first tick
    clock_drift: float  # and what it gains in a second

    def faults_of(self, *kinds: str, beacon: str | None = None) -> list[Fault]:
        """With `beacon`, only those that strike it."""
        found = [fault for fault in self.faults if fault.kind in kinds]
        return [fault for fault in found if beacon is None or beacon in (fault.beacons or ())]

    @property
    def dvl_yaw_rad(self) -> float:
        """How far to starboard of the bow the DVL points."""
        return math.radians(sum(fault.size or 0.0 for fault in self.faults_of("dvl_turned")))

    def tide_m(self, time_s: float) -> float:
        """How far the surface has risen, and with it the depth of the seabed and of every beacon."""
        return sum(fault.grown(time_s) for fault in self.faults if fault.kind == "tide") if self.faults else 0.0

    def seabed_m(self, north_m: float, east_m: float, time_s: float) -> float:
        return self.ocean.seabed(north_m, east_m) + self.tide_m(time_s)

    def beacon_ned_m(self, name: str, time_s: float) -> Point:
        (north_m, east_m, depth_m), moved_m = self.beacons_ned_m[name], 0j
        for fault in self.faults_of("beacon_dragged", "beacon_drifts", beacon=name):
            moved_m += fault.grown(time_s) * heading_for(fault)
        for fault in self.faults_of("beacon_swings", beacon=name):
            assert fault.beacons and fault.period
            number = fault.beacons.index(name)
            round_rad = number * _SWING_LEAD_RAD + math.tau * time_s / (fault.period * (1 + number * _SWING_SLOWING))
            moved_m += cmath.rect(fault.size_at(time_s), round_rad) * heading_for(fault)
        return north_m + moved_m.real, east_m + moved_m.imag, depth_m + self.tide_m(time_s)

    def sound_speed_between(self, start: Point, end: Point, time_s: float) -> float:
        return self.ocean.sound_speed_mps(start, end, time_s) if self.ocean.keys.has_water else self.sound_speed_mps

    def detour_m(self, start: Point, end: Point, mirror_m: float, time_s: float) -> float:
        """How much longer the range reads if the sound is reflected at that depth."""
        direct_m = math.dist(start, end)
        if not self.ocean.keys.has_water:
            down_m = abs(mirror_m - start[2]) + abs(mirror_m - end[2])
            return math.hypot(math.dist(start[:2], end[:2]), down_m) - direct_m
        reflected_s = self.ocean.travel_time_s(start, end, time_s, mirror_m)
        return reflected_s * self.ocean.sound_speed_mps(start, end, time_s) - direct_m

    def dip_rad(self, start: Point, end: Point, time_s: float, mirror_m: float | None = None) -> float:
        """How far below the level the sound leaves `start`, for `end` or for a reflection at that depth."""
        if self.ocean.keys.has_water:
            return self.ocean.dip_rad(start, end, time_s, mirror_m)
        return math.atan2(
            (end[2] if mirror_m is None else 2 * mirror_m - end[2]) - start[2], math.dist(start[:2], end[:2])
        )


def heading_for(fault: Fault) -> complex:
    """A step of 1 along its bearing, as north + i east."""
    return cmath.rect(1.0, math.radians(fault.bearing_deg or 0.0))


def draw_world(scenario: Scenario, seed: int) -> World:
    if seed < 0:
        raise InputError(f"the seed is {seed}: it must be 0 or more")
    scenario = with_faults(scenario, seed)
    simulation = scenario.simulation
    ocean = _ocean(scenario, seed)
    factor = math.exp(Noise(seed, "world/speed").normal(simulation.truth.speed_factor_sigma))
    keys = simulation.vehicle
    if keys.speed_per_rpm is None and "speed_per_rpm" in scenario.model_fields_set:
        keys = keys.model_copy(update={"speed_per_rpm": scenario.speed_per_rpm})
    vehicle = build_design(keys).faster_by(factor)
    start_ned_m, heading_rad = _launch(scenario, vehicle, Noise(seed, "world/start"))
    beacons = {}
    for beacon in scenario.fixed_beacons:
        noise, given = Noise(seed, f"world/beacon/{beacon.id}"), simulation.truth.beacons.get(beacon.id)
        north_m, east_m, depth_m = scenario.beacon_ned_m(beacon)
        beacons[beacon.id] = (
            (given.north, given.east, given.depth)
            if given
            else (
                north_m + noise.normal(beacon.sigma),
                east_m + noise.normal(beacon.sigma),
                depth_m + noise.normal(beacon.depth_sigma),
            )
        )
    _misplace(beacons, simulation.faults)
    sound_speed_mps = _settle_sound_speed(scenario, ocean, beacons, Noise(seed, "world/sound"))
    heading_error = _heading_error(scenario, Noise(seed, "world/heading"))
    dvl = simulation.sensors.dvl
    dvl_scale = 1 + Noise(seed, "dvl").normal(dvl.scale_error if dvl else 0.0)
    clock, truth, lbl = Noise(seed, "world/clock"), simulation.truth, simulation.sensors.lbl
    one_way = bool(lbl and lbl.one_way)
    return World(
        vehicle,
        ocean,
        start_ned_m,
        heading_rad,
        beacons,
        sound_speed_mps,
        heading_error,
        dvl_scale,
        simulation.faults,
        {beacon.id: _compass_bias_rad(scenario, seed, beacon.id) for beacon in scenario.beacons if beacon.moving},
        {beacon.id: _askew_rad(scenario, seed, beacon.id) for beacon in scenario.usbl_beacons},
        clock.normal(truth.clock_offset_sigma) if one_way else 0.0,
        clock.normal(truth.clock_drift_sigma_ppm * 1e-6) if one_way else 0.0,
    )


def _compass_bias_rad(scenario: Scenario, seed: int, name: str) -> float:
    compass = scenario.craft_of(name).compass
    return Noise(seed, f"world/compass/{name}").normal(math.radians(compass.bias_deg)) if compass else 0.0


def _askew_rad(scenario: Scenario, seed: int, name: str) -> Point:
    truth = scenario.simulation.truth
    noise = Noise(seed, "world/usbl" if scenario.usbl_head == "vehicle" else f"world/usbl/{name}")
    yaw_deg = noise.normal(truth.usbl_yaw_sigma_deg)
    pitch_rad, roll_rad = (noise.normal(math.radians(truth.usbl_tilt_sigma_deg)) for _ in range(2))
    return math.radians(yaw_deg if truth.usbl_yaw_deg is None else truth.usbl_yaw_deg), pitch_rad, roll_rad


def _ocean(scenario: Scenario, seed: int) -> Ocean:
    simulation = scenario.simulation
    ocean = Ocean(simulation.ocean, scenario.plane, simulation.start_time_s, scenario.waters_m, seed)
    for fault in simulation.faults:
        if fault.kind == "thermocline" and fault.size:
            step = Thermocline(depth=fault.depth or 0.0, thickness=_THERMOCLINE_THICKNESS_M, change=-fault.size)
            ocean.fields["temperature"].add(FieldKeys(value=fault.size, thermocline=step))
        elif fault.kind == "beach" and fault.size:
            first_m, *others_m = (complex(at.north, at.east) for at in (scenario.start, *scenario.route) if at)
            way_m = max((at_m - first_m for at_m in others_m), key=abs, default=0j)
            landward = cmath.rect(1.0, cmath.phase(way_m))
            ocean.seabed.add_beach(first_m + _SHORE_SHARE * way_m, landward, math.radians(fault.size))
    return ocean


def _misplace(beacons: dict[str, Point], faults: tuple[Fault, ...]) -> None:
    for fault in faults:
        names, size_m = fault.beacons or (), fault.size or 0.0
        if fault.kind == "beacons_exchanged":
            beacons[names[0]], beacons[names[1]] = beacons[names[1]], beacons[names[0]]
        elif fault.kind in ("beacon_misplaced", "beacon_depth"):
            level_m, down_m = (0j, size_m) if fault.kind == "beacon_depth" else (size_m * heading_for(fault), 0.0)
            for name in names:
                north_m, east_m, depth_m = beacons[name]
                beacons[name] = north_m + level_m.real, east_m + level_m.imag, depth_m + down_m


def _launch(scenario: Scenario, vehicle: Design, noise: Noise) -> tuple[Point, float]:
    launch, start, route = scenario.simulation.launch, scenario.start, scenario.route
    meant = start or route[0]
    sigma_m = start.sigma if start else 0.0
    drawn = meant.north + noise.normal(sigma_m), meant.east + noise.normal(sigma_m)
    north_m = drawn[0] if launch.north is None else launch.north
    east_m = drawn[1] if launch.east is None else launch.east
    depth_m = 0.47 * vehicle.geometry.diameter_m if launch.depth is None else launch.depth
    if launch.heading_deg is not None:
        return (north_m, east_m, depth_m), math.radians(launch.heading_deg)
    ahead = next((point for point in route if math.hypot(point.north - north_m, point.east - east_m) > 1), route[0])
    return (north_m, east_m, depth_m), math.atan2(ahead.east - east_m, ahead.north - north_m)


def _settle_sound_speed(scenario: Scenario, ocean: Ocean, beacons: Mapping[str, Point], noise: Noise) -> float:
    """A speed that is drawn or given warms or cools the whole ocean, so that a CTD agrees with the ranges."""
    wanted = scenario.simulation.truth.sound_speed
    drawn_mps = min(max(scenario.sound_speed + noise.normal(scenario.sound_speed_sigma), 1300.0), 1700.0)
    wanted_mps = wanted if isinstance(wanted, float) else drawn_mps
    if not ocean.keys.has_water:
        return wanted_mps

    level_m = scenario.usual_depth_m
    points = [(point.north, point.east, level_m if point.depth is None else point.depth) for point in scenario.route]
    north_m, east_m, depth_m = np.mean(points, axis=0).tolist()
    centre, temperature = (north_m, east_m, depth_m), ocean.fields["temperature"]
    own_c = temperature.offset
    ends = [*beacons.values(), *((north_m, east_m, beacon.depth) for beacon in scenario.beacons if beacon.moving)]

    def typical_mps(warming_c: float) -> float:
        temperature.offset = own_c + warming_c
        return float(np.mean([ocean.sound_speed_mps(centre, end, 0.0) for end in ends or [centre]]))

    if wanted in (None, "water"):
        return typical_mps(0.0)
    from scipy.optimize import brentq  # slow to import, and seldom needed

    centre_c = temperature(*centre)
    coldest, warmest = -2.0 - centre_c, 40.0 - centre_c
    low_mps, high_mps = typical_mps(coldest), typical_mps(warmest)
    if isinstance(wanted, float) and not low_mps < wanted < high_mps:
        raise InputError(f"no temperature gives this water a sound speed of {wanted:g} m/s")
    wanted_mps = min(max(wanted_mps, low_mps), high_mps)
    return typical_mps(brentq(lambda warming_c: typical_mps(warming_c) - wanted_mps, coldest, warmest))


def _heading_error(scenario: Scenario, noise: Noise) -> HeadingError:
    truth = scenario.simulation.truth
    if scenario.heading_source == "gyro":
        return HeadingError(
            noise.normal(math.radians(truth.gyro_offset_sigma_deg)),
            drift_radps=noise.normal(math.radians(truth.gyro_drift_sigma_deg) / 3600),
            walk_rad_per_root_s=math.radians(truth.gyro_walk_deg) / 60,
        )
    bias_rad = noise.normal(math.radians(truth.compass_bias_sigma_deg))
    sin, cos, sin2, cos2 = (noise.normal(math.radians(truth.compass_deviation_sigma_deg)) for _ in range(4))
    return HeadingError(bias_rad, (sin, cos, sin2, cos2))
