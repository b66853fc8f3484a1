"""The equations of motion in six degrees of freedom, integrated by fourth-order Runge-Kutta."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.frames import ned_R_body
from isurus_core.jit import for_types_of, jit

if TYPE_CHECKING:
    from isurus_sim.vehicle import Vehicle

# The state: position, attitude as a quaternion (xyzw), speeds through the water, rates, and the actuators.
NORTH, EAST, DEPTH, QX, QY, QZ, QW, U, V, W, P, Q, R, RUDDER, DIVE, RPM = range(16)
_STRIPS = 12
_WAVE_DAMPING = 3.0  # 1/s: a hull that bobs at the surface loses its energy to waves


class Motion:
    """One vehicle in a current that is uniform over its length, and steady over a step."""

    def __init__(self, vehicle: "Vehicle", position_ned_m: tuple[float, float, float], heading_rad: float) -> None:
        self.state = np.zeros(RPM + 1)
        self.set_afloat(position_ned_m, heading_rad)
        self._power_w = vehicle.power_w
        geometry = vehicle.geometry
        constants = {
            **vehicle.coefficients,
            "mass": vehicle.mass_kg,
            "weight": vehicle.weight_n,
            "buoyancy": vehicle.weight_n + vehicle.buoyancy_n,
            "X_nn": -vehicle.coefficients["X_uu"] * vehicle.speed_per_rpm**2,
            "tail_x": geometry.fin_x_m,
            "radius": geometry.diameter_m / 2,
            "fin_limit": vehicle.fin_limit_rad,
            "max_rpm": vehicle.max_rpm,
            "fin_lag": vehicle.fin_lag_s,
            "propeller_lag": vehicle.propeller_lag_s,
            "max_step": min(0.025, 0.04 * geometry.length_m / (vehicle.max_rpm * vehicle.speed_per_rpm)),
        }
        names = sorted(constants)
        record = np.array([tuple(constants[name] for name in names)], [(name, float) for name in names])
        x_m, radius_m, _ = geometry.strips(_STRIPS)
        strips = np.stack([x_m, radius_m, radius_m**2 / np.sum(radius_m**2)], axis=1)
        self._model = record, np.linalg.inv(vehicle.mass_matrix).astype(float), strips
        self._advance = for_types_of(_advance, self.state, *self._model, *[0.0] * 6)

    def advance(
        self, duration_s: float, rudder_rad: float, dive_rad: float, rpm: float, current_mps: tuple[float, float]
    ) -> None:
        self.drive(duration_s, (rudder_rad, dive_rad, rpm), current_mps)

    def drive(self, duration_s: float, efforts: Sequence[float], flow_mps: tuple[float, float]) -> None:
        rudder_rad, dive_rad, rpm = efforts
        self._advance(self.state, *self._model, duration_s, rudder_rad, dive_rad, rpm, *flow_mps)

    def set_afloat(self, position_ned_m: tuple[float, float, float], heading_rad: float) -> None:
        self.state[:QX] = position_ned_m
        self.state[QX:U] = ned_R_body(heading_rad, 0.0, 0.0).as_quat()
        self.state[U:RUDDER] = 0.0

    def actuators(self) -> tuple[float, float, float, float]:
        rudder_rad, dive_rad, rpm = self.state[RUDDER:].tolist()
        return rpm, rudder_rad, dive_rad, self._power_w(rpm)

    def observe(self, current_mps: tuple[float, float]) -> tuple[float, ...]:
        """Position, heading, pitch and roll, and the body's speeds over the ground and rates."""
        return _observe(self.state, *current_mps)


@jit
def _rotation(state: Floats) -> tuple[float, ...]:
    """From body to world, row by row."""
    x, y, z, w = state[QX], state[QY], state[QZ], state[QW]
    return (
        1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w),
        2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w),
        2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y),
    )  # fmt: skip


@jit
def _observe(state: Floats, current_north: float, current_east: float) -> tuple[float, ...]:
    nx, ny, nz, ex, ey, ez, dx, dy, dz = _rotation(state)
    return (
        state[NORTH], state[EAST], state[DEPTH],
        (math.atan2(ex, nx) + math.tau) % math.tau, math.atan2(-dx, math.hypot(dy, dz)), math.atan2(dy, dz),
        state[U] + nx * current_north + ex * current_east,
        state[V] + ny * current_north + ey * current_east,
        state[W] + nz * current_north + ez * current_east,
        state[P], state[Q], state[R],
    )  # fmt: skip


@jit
def _wet_share(depth: float, radius: float) -> float:
    """How much of a disc lies under the surface."""
    if depth >= radius:
        return 1.0
    if depth <= -radius:
        return 0.0
    level = depth / radius
    return 0.5 + (math.asin(level) + level * math.sqrt(1 - level * level)) / math.pi


@jit
def _derivative(state: Floats, c: Any, inverse_mass: Floats, strips: Floats, rate: Floats) -> None:
    nx, ny, nz, ex, ey, ez, dx, dy, dz = _rotation(state)
    u, v, w, p, q, r = state[U], state[V], state[W], state[P], state[Q], state[R]
    m, mz = c.mass, c.mass * c.z_g

    # Each strip that leaves the water takes its buoyancy with it. Both sums act downwards.
    sink, sink_moment = c.weight - c.buoyancy, 0.0
    for strip in range(len(strips)):
        x, radius, share = strips[strip, 0], strips[strip, 1], strips[strip, 2]
        dry = 1 - _wet_share(state[DEPTH] + x * dx, radius)
        sinking = dx * u + dy * (v + x * r) + dz * (w - x * q)
        force = share * (c.buoyancy * dry - _WAVE_DAMPING * m * min(1.0, 50 * dry) * sinking)
        sink += force
        sink_moment += force * x
    tail_wet = _wet_share(state[DEPTH] + c.tail_x * dx, c.radius)
    flow = tail_wet * u * abs(u)
    turning = tail_wet * state[RPM] * abs(state[RPM])
    rudder, dive = state[RUDDER], state[DIVE]

    loads = (
        sink * dx + c.X_uu * u * abs(u) + (c.X_wq - m) * w * q + c.X_qq * q * q + (c.X_vr + m) * v * r
        + c.X_rr * r * r - mz * p * r + c.X_uudd * flow * (rudder * rudder + dive * dive) + c.X_nn * turning,
        sink * dy + c.Y_vv * v * abs(v) + c.Y_rr * r * abs(r) + c.Y_uv * abs(u) * v + (c.Y_wp + m) * w * p
        + (c.Y_ur - m) * u * r - mz * q * r + c.Y_pq * p * q + c.Y_uudr * flow * rudder,
        sink * dz + c.Z_ww * w * abs(w) + c.Z_qq * q * abs(q) + c.Z_uw * abs(u) * w + (c.Z_uq + m) * u * q
        + (c.Z_vp - m) * v * p + mz * (p * p + q * q) + c.Z_rp * r * p + c.Z_uuds * flow * dive,
        -c.z_g * c.weight * dy + c.K_pp * p * abs(p) + c.K_up * abs(u) * p - (c.I_zz - c.I_yy) * q * r
        + mz * (u * r - w * p) + c.K_nn * turning,
        c.z_g * c.weight * dx - sink_moment * dz + c.M_ww * w * abs(w) + c.M_qq * q * abs(q)
        + (c.M_rp - c.I_xx + c.I_zz) * r * p + mz * (v * r - w * q) + c.M_uq * abs(u) * q + c.M_uw * u * w
        + c.M_vp * v * p + c.M_uuds * flow * dive,
        sink_moment * dy + c.N_vv * v * abs(v) + c.N_rr * r * abs(r) + c.N_uv * u * v
        + (c.N_pq - c.I_yy + c.I_xx) * p * q + c.N_wp * w * p + c.N_ur * abs(u) * r + c.N_uudr * flow * rudder,
    )  # fmt: skip
    for row in range(6):
        rate[U + row] = 0.0
        for column in range(6):
            rate[U + row] += inverse_mass[row, column] * loads[column]

    rate[NORTH] = nx * u + ny * v + nz * w
    rate[EAST] = ex * u + ey * v + ez * w
    rate[DEPTH] = dx * u + dy * v + dz * w
    qx, qy, qz, qw = state[QX], state[QY], state[QZ], state[QW]
    rate[QX] = (qw * p + qy * r - qz * q) / 2
    rate[QY] = (qw * q + qz * p - qx * r) / 2
    rate[QZ] = (qw * r + qx * q - qy * p) / 2
    rate[QW] = -(qx * p + qy * q + qz * r) / 2


@jit
def _follow(value: float, command: float, limit: float, lag: float, duration: float) -> float:
    command = min(max(command, -limit), limit)
    return command + (value - command) * math.exp(-duration / lag) if lag > 0 else command


@jit
def _advance(
    state: Floats,
    constants: Any,
    inverse_mass: Floats,
    strips: Floats,
    duration: float,
    rudder: float,
    dive: float,
    rpm: float,
    current_north: float,
    current_east: float,
) -> None:
    c = constants[0]
    steps = math.ceil(duration / c.max_step - 1e-9)
    step = duration / steps
    stage, rate, change = np.empty(RPM + 1), np.zeros(RPM + 1), np.zeros(RPM + 1)
    for _ in range(steps):
        for ahead, weight in ((0.0, 1 / 6), (0.5, 1 / 3), (0.5, 1 / 3), (1.0, 1 / 6)):
            for index in range(RUDDER):
                stage[index] = state[index] + ahead * step * rate[index]
            # The actuators' lags are solved exactly, so that no lag is too short for the step.
            stage[RUDDER] = _follow(state[RUDDER], rudder, c.fin_limit, c.fin_lag, ahead * step)
            stage[DIVE] = _follow(state[DIVE], dive, c.fin_limit, c.fin_lag, ahead * step)
            stage[RPM] = _follow(state[RPM], rpm, c.max_rpm, c.propeller_lag, ahead * step)
            _derivative(stage, c, inverse_mass, strips, rate)
            for index in range(RUDDER):
                change[index] += weight * step * rate[index]
        for index in range(RPM + 1):
            state[index] = state[index] + change[index] if index < RUDDER else stage[index]
            change[index] = 0.0
        norm = math.sqrt(state[QX] ** 2 + state[QY] ** 2 + state[QZ] ** 2 + state[QW] ** 2)
        for index in range(QX, U):
            state[index] /= norm
    state[NORTH] += current_north * duration
    state[EAST] += current_east * duration
