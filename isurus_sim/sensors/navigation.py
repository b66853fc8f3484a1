"""The instruments that dead reckoning lives on, and the GNSS receiver."""

import cmath
import math
from collections.abc import Sequence

from isurus_core.frames import wrap
from isurus_core.geodesy import TangentPlane
from isurus_core.samples import AttitudeSample, DepthSample, GnssSample, PropellerSample, ThrustSample, VelocitySample
from isurus_core.vehicle import TruthSample
from isurus_sim.schema.faults import Fault
from isurus_sim.schema.sensors import CompassKeys, DepthKeys, DvlKeys, GnssKeys, PropellerKeys, SensorKeys
from isurus_sim.sensors.parts import Lag, Run, Sensor, SlowError, any_acts, to_world
from isurus_sim.world import heading_for

_M_PER_HPA = 0.00995
_AFLOAT_M = 0.5
_DVL_SLANT_RAD = math.radians(30.0)


def _noisier(sigma: float, faults: Sequence[Fault], time_s: float, unit: float = 1.0) -> float:
    return math.hypot(sigma, *(unit * fault.size_at(time_s) for fault in faults)) if faults else sigma


class Compass(Sensor):
    """Heading and tilt, from a magnetic compass or a gyro. It reads in the body's axes, however it is mounted."""

    def __init__(self, run: Run, keys: CompassKeys) -> None:
        super().__init__(run, "compass", keys, keys.rate)
        self._error, self._declination_rad = run.world.heading_error, run.scenario.mission.declination_rad
        self._sigma_rad, self._tilt_sigma_rad = math.radians(keys.noise_deg), math.radians(keys.tilt_noise_deg)
        self._resolution_rad = math.radians(keys.resolution_deg)
        self._heading, self._pitch, self._roll = (Lag(keys.lag, self.step_s) for _ in range(3))
        self._noisy = run.world.faults_of("noisy_compass")
        self._heading_frozen = run.world.faults_of("heading_frozen")
        self._frozen = run.world.faults_of("attitude_frozen")
        self._silent = run.world.faults_of("attitude_silent")
        self._silent_above_m = -math.inf if keys.afloat else _AFLOAT_M
        self._last: AttitudeSample | None = None
        self._unwrapped_rad = self.walk_rad = 0.0
        self._lagged_rad = (0.0, 0.0, 0.0)

    def follow(self, truth: TruthSample) -> None:
        self._unwrapped_rad += wrap(truth.heading_rad - self._unwrapped_rad)
        self._lagged_rad = (
            self._heading.follow(self._unwrapped_rad),
            self._pitch.follow(truth.pitch_rad),
            self._roll.follow(truth.roll_rad),
        )

    def measure(self, truth: TruthSample) -> Sequence[AttitudeSample]:
        noise, error = self.noise, self._error
        heading_rad, pitch_rad, roll_rad = self._lagged_rad
        heading_rad -= self._declination_rad
        sin, cos = math.sin(heading_rad), math.cos(heading_rad)
        b, c, d, e = error.deviation_rad
        heading_rad += error.bias_rad + b * sin + c * cos + 2 * d * sin * cos + e * (cos * cos - sin * sin)
        if error.walk_rad_per_root_s:
            self.walk_rad += noise.normal(error.walk_rad_per_root_s * math.sqrt(self.clock.period_s))
        heading_rad += error.drift_radps * truth.time_s + self.walk_rad
        sigma_rad = _noisier(self._sigma_rad, self._noisy, truth.time_s, math.pi / 180)
        sample = AttitudeSample(
            truth.time_s,
            noise.reading(heading_rad % math.tau, sigma_rad, self._resolution_rad) % math.tau,
            noise.reading(pitch_rad, self._tilt_sigma_rad, self._resolution_rad),
            noise.reading(roll_rad, self._tilt_sigma_rad, self._resolution_rad),
        )
        if self._last and any_acts(self._frozen, truth.time_s):
            sample = self._last._replace(time_s=truth.time_s)
        elif self._last and any_acts(self._heading_frozen, truth.time_s):
            sample = sample._replace(heading_rad=self._last.heading_rad)
        self._last = sample
        return () if truth.depth_m < self._silent_above_m or any_acts(self._silent, truth.time_s) else (sample,)


class Encoder(Sensor):
    def __init__(self, run: Run, keys: PropellerKeys) -> None:
        super().__init__(run, "propeller", keys, keys.rate)
        self._keys, self._noisy = keys, run.world.faults_of("noisy_propeller")
        self._unsigned = bool(run.world.faults_of("astern"))

    def measure(self, truth: TruthSample) -> Sequence[PropellerSample]:
        turning = abs(truth.rpm) > 1  # a shaft at rest gives no pulses
        sigma = _noisier(self._keys.noise, self._noisy, truth.time_s) if turning else 0.0
        rpm = self.noise.reading(truth.rpm, sigma, self._keys.resolution)
        return (PropellerSample(truth.time_s, abs(rpm) if self._unsigned else rpm),)


class ThrustReport(Sensor):
    """What a hovering vehicle's driver says that its thrusters were last told."""

    def __init__(self, run: Run, keys: SensorKeys) -> None:
        super().__init__(run, "thrust", keys, keys.rate)
        self.told = 0.0, 0.0

    def measure(self, truth: TruthSample) -> Sequence[ThrustSample]:
        return (ThrustSample(truth.time_s, *self.told),)


class DepthCell(Sensor):
    def __init__(self, run: Run, keys: DepthKeys) -> None:
        super().__init__(run, "depth", keys, keys.rate, run.scenario.mounts.depth)
        self._keys, self._bias_m = keys, self.noise.normal(keys.bias)
        self._bias_m += _M_PER_HPA * sum(fault.size or 0.0 for fault in run.world.faults_of("weather"))
        self._offsets = run.world.faults_of("depth_offset")
        self._frozen = run.world.faults_of("depth_frozen")
        self._blocked = run.world.faults_of("port_blocked")
        self._silent = run.world.faults_of("depth_silent")
        self._behind_port_m = self._read_m = math.nan

    def measure(self, truth: TruthSample) -> Sequence[DepthSample]:
        time_s = truth.time_s
        depth_m = max(self.position_ned_m(truth)[2], 0.0)
        for fault in self._blocked:
            if (lag_s := fault.size_at(time_s)) and math.isfinite(self._behind_port_m):
                depth_m += (self._behind_port_m - depth_m) * math.exp(-self.clock.period_s / lag_s)
        self._behind_port_m = depth_m
        depth_m += self._bias_m
        for fault in self._offsets:
            depth_m += fault.size_at(time_s)
        read_m = self.noise.reading(depth_m, self._keys.noise, self._keys.resolution)
        if not any_acts(self._frozen, time_s) or math.isnan(self._read_m):
            self._read_m = read_m
        return () if any_acts(self._silent, time_s) else (DepthSample(time_s, self._read_m),)


class Dvl(Sensor):
    """Speed over the ground at its mount, in the body's axes."""

    def __init__(self, run: Run, keys: DvlKeys) -> None:
        super().__init__(run, "dvl", keys, keys.rate, run.scenario.mounts.dvl)
        self._keys, self._seabed_m, self._scale = keys, run.world.seabed_m, run.world.dvl_scale
        self.noise.normal(1.0)  # the world took this stream's first number for the scale
        self._noisy = run.world.faults_of("noisy_dvl")
        self._dvl_from_body = cmath.rect(1.0, -run.world.dvl_yaw_rad)
        out_m = keys.max_altitude * math.tan(_DVL_SLANT_RAD) / math.sqrt(2)
        self._reaches_body_m = [(x, y, keys.max_altitude) for x in (-out_m, out_m) for y in (-out_m, out_m)]

    def measure(self, truth: TruthSample) -> Sequence[VelocitySample]:
        keys, (x, y, z) = self._keys, self.lever_body_m
        p, q, r = truth.roll_rate_radps, truth.pitch_rate_radps, truth.yaw_rate_radps
        level_mps = complex(truth.forward_mps + q * z - r * y, truth.starboard_mps + r * x - p * z)
        level_mps *= self._dvl_from_body
        body_mps = level_mps.real, level_mps.imag, truth.down_mps + p * y - q * x
        sigma_mps = _noisier(keys.noise, self._noisy, truth.time_s)
        read_mps = [self.noise.reading(self._scale * speed, sigma_mps, keys.resolution) for speed in body_mps]
        return (VelocitySample(truth.time_s, *(read_mps if self._is_locked(truth) else [math.nan] * 3)),)

    def _is_locked(self, truth: TruthSample) -> bool:
        """Three of its four beams must reach the seabed, each at its own footprint."""
        north_m, east_m, depth_m = self.position_ned_m(truth)
        echoes = 0
        for reach_m in self._reaches_body_m if depth_m > 0 else ():
            north, east, down = to_world(truth, reach_m)
            echoes += depth_m + down >= self._seabed_m(north_m + north, east_m + east, truth.time_s)
            if echoes == 3:
                return True
        return False


class Gnss(Sensor):
    def __init__(self, run: Run, keys: GnssKeys, plane: TangentPlane) -> None:
        super().__init__(run, "gnss", keys, keys.rate, run.scenario.mounts.gnss)
        self._keys, self._plane, self._biases = keys, plane, run.world.faults_of("gnss_bias")
        self._slow_m = [SlowError(keys.slow_error, keys.slow_time, self.clock.period_s, self.noise) for _ in range(2)]
        self._covered_s = -math.inf  # it has had its fix since before the launch

    def measure(self, truth: TruthSample) -> Sequence[GnssSample]:
        keys, noise = self._keys, self.noise
        slow_m = [error.step() for error in self._slow_m]
        north_m, east_m, depth_m = self.position_ned_m(truth)
        if depth_m > keys.max_depth:
            self._covered_s = truth.time_s
        if truth.time_s <= self._covered_s + keys.acquisition:
            return ()
        for fault in self._biases:
            bias_m = fault.size_at(truth.time_s) * heading_for(fault)
            north_m, east_m = north_m + bias_m.real, east_m + bias_m.imag
        latitude_deg, longitude_deg = self._plane.to_geodetic(
            noise.reading(north_m + slow_m[0], keys.noise, keys.resolution),
            noise.reading(east_m + slow_m[1], keys.noise, keys.resolution),
        )
        sigma_m = math.hypot(keys.noise, keys.slow_error) or math.nan
        return (GnssSample(truth.time_s, float(latitude_deg), float(longitude_deg), sigma_m),)
