"""A buoyancy glider about as large as a Slocum, in surge, sway, heave, pitch and yaw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace

from isurus_sim.schema.vehicle import VehicleKeys
from isurus_sim.vehicle.body import Flow, Point, scaled_coefficients
from isurus_sim.vehicle.coefficients import GRAVITY, WATER_DENSITY
from isurus_sim.vehicle.geometry import Geometry

_COEFFICIENTS = {
    "wing_area": 0.1,  # m^2, to which the next four refer
    "drag": 0.15,
    "lift": 6.1,  # for each radian of attack
    "side_lift": 2.5,
    "cross_drag": 4.5,  # broadside on
    "engine_volume": 0.0005,  # m^3, from the most buoyant to the heaviest
    "pump_time": 60.0,  # s, for all of it
    "pump_efficiency": 0.3,
    "trim_time": 20.0,  # s, from aft to forward
    "trim_moment": 1.8,  # N m, with the mass right forward
    "righting_moment": 3.0,  # N m, with the nose straight up
    "turn_radius": 12.0,  # m, with the rudder at its limit
}
_MASS_KG = 56.0
_ADDED_ALONG, _ADDED_ACROSS = 0.2, 0.9  # as shares of the mass
_GYRATION_M2 = 0.35  # with the water that turns along
_PITCH_DAMPING = 0.45  # 1/s
_LIFT_ARM_M = 0.02  # how far aft the lift acts
_WEATHERVANE_PER_M = 0.15  # the rate of turn for each m/s of sideslip
_YAW_SETTLES_M = 1.0
_RUDDER_LIMIT_RAD, _RUDDER_RADPS = math.radians(25), math.radians(10)
_PUMP_IDLE_W = 4.0
_AFLOAT_M = 0.11  # where the hull begins to leave the water
_WATERPLANE_N_PER_M, _WATERPLANE_NM, _WAVE_DAMPING = 300.0, 30.0, 2.0
_STEP_S = 0.125
_STEEPEST_RAD = math.radians(85)
_USUAL_GLIDE_RAD = math.radians(26)


@dataclass(frozen=True)
class Glider:
    mass_kg: float
    buoyancy_n: float  # more than the weight, with the engine at the middle
    coefficients: dict[str, float]
    hotel_load_w: float
    geometry = Geometry(1.8, 0.22, 1.7, 0.012, 2.2)

    @classmethod
    def of(cls, keys: VehicleKeys) -> "Glider":
        coefficients = scaled_coefficients(_COEFFICIENTS, keys.coefficients)
        return cls(keys.mass or _MASS_KG, keys.buoyancy or 0.0, coefficients, keys.battery.hotel_load)

    @property
    def stroke_n(self) -> float:
        return WATER_DENSITY * GRAVITY * self.coefficients["engine_volume"]

    @property
    def top_speed_mps(self) -> float:
        drag = WATER_DENSITY / 2 * self.coefficients["wing_area"] * self.coefficients["drag"]
        return math.sqrt(self.stroke_n / 2 * math.sin(_USUAL_GLIDE_RAD) / drag)

    def cruising_w(self, speed_mps: float) -> float:
        """The pump makes good what the drag takes."""
        c = self.coefficients
        drag_w = WATER_DENSITY / 2 * c["wing_area"] * c["drag"] * speed_mps**3
        return self.hotel_load_w + drag_w / c["pump_efficiency"]

    def faster_by(self, factor: float) -> "Glider":
        return replace(self, coefficients=self.coefficients | {"drag": self.coefficients["drag"] / factor**2})

    def launched(self, position_ned_m: Point, heading_rad: float) -> "Gliding":
        return Gliding(self, position_ned_m, heading_rad)


class Gliding:
    def __init__(self, glider: Glider, position_ned_m: Point, heading_rad: float) -> None:
        self._glider, self._c = glider, SimpleNamespace(**glider.coefficients)
        self._rudder_rad = self._ballast = self._trim = self._pump_w = 0.0
        self.set_afloat(position_ned_m, heading_rad)

    def set_afloat(self, position_ned_m: Point, heading_rad: float) -> None:
        # Then the pitch, the speeds through the water, and the rates of pitch and heading.
        self.state = [*position_ned_m, heading_rad, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]

    def drive(self, duration_s: float, efforts: Sequence[float], flow_mps: Flow) -> None:
        c, (rudder_rad, ballast, trim) = self._c, efforts
        self._rudder_rad = _towards(
            self._rudder_rad, rudder_rad, -_RUDDER_LIMIT_RAD, _RUDDER_LIMIT_RAD, _RUDDER_RADPS * duration_s
        )
        self._trim = _towards(self._trim, trim, -1.0, 1.0, 2 * duration_s / c.trim_time)
        before = self._ballast
        self._ballast = _towards(before, ballast, 0.0, 1.0, duration_s / c.pump_time)
        pumped_m3ps = max(before - self._ballast, 0.0) * c.engine_volume / duration_s
        pressure_pa = WATER_DENSITY * GRAVITY * max(self.state[2], 0.0)
        self._pump_w = _PUMP_IDLE_W + pressure_pa * pumped_m3ps / c.pump_efficiency if pumped_m3ps else 0.0
        steps = math.ceil(duration_s / _STEP_S)
        for _ in range(steps):
            self._step(duration_s / steps, flow_mps)

    def observe(self, flow_mps: Flow) -> tuple[float, ...]:
        north_m, east_m, depth_m, heading_rad, pitch_rad, u, v, w, q, turn_radps = self.state
        cos, sin = math.cos(pitch_rad), math.sin(pitch_rad)
        flow = complex(*flow_mps) * complex(math.cos(heading_rad), -math.sin(heading_rad))
        return (
            *(north_m, east_m, depth_m, heading_rad % math.tau, pitch_rad, 0.0),
            *(u + flow.real * cos, v + flow.imag, w + flow.real * sin),
            *(-turn_radps * sin, q, turn_radps * cos),
        )

    def actuators(self) -> tuple[float, float, float, float]:
        return 0.0, self._rudder_rad, 0.0, self._glider.hotel_load_w + self._pump_w

    def _step(self, step_s: float, flow_mps: Flow) -> None:
        """Damping is taken at the step's end, which keeps any step stable."""
        glider, c = self._glider, self._c
        north_m, east_m, depth_m, heading_rad, pitch_rad, u, v, w, q, turn_radps = self.state
        cos, sin = math.cos(pitch_rad), math.sin(pitch_rad)
        along_kg, across_kg = glider.mass_kg * (1 + _ADDED_ALONG), glider.mass_kg * (1 + _ADDED_ACROSS)
        inertia = glider.mass_kg * _GYRATION_M2
        dynamic = WATER_DENSITY / 2 * c.wing_area
        emerged_m = min(max(_AFLOAT_M - depth_m, 0.0), glider.geometry.diameter_m)
        afloat = min(max(2 - depth_m / _AFLOAT_M, 0.0), 1.0)

        sink_n = glider.stroke_n * (self._ballast - 0.5) - glider.buoyancy_n + _WATERPLANE_N_PER_M * emerged_m
        waves = afloat * _WAVE_DAMPING
        # The wings' force is normal to the hull, so it is lift with an induced drag at any angle of attack.
        heave = dynamic * (c.lift * abs(u) + c.cross_drag * abs(w))
        sway = dynamic * (c.side_lift * abs(u) + c.cross_drag * abs(v))
        r = turn_radps * cos
        u_rate = (-sink_n * sin + across_kg * (v * r - w * q)) / along_kg
        v = (v - step_s * along_kg * u * r / across_kg) / (1 + step_s * sway / across_kg)
        w = (w + step_s * (sink_n * cos + along_kg * u * q) / across_kg) / (1 + step_s * (heave / across_kg + waves))
        u = (u + step_s * u_rate) / (1 + step_s * dynamic * c.drag * abs(u) / along_kg)

        moment_nm = -c.trim_moment * self._trim * cos - (c.righting_moment + afloat * _WATERPLANE_NM) * sin
        moment_nm -= _LIFT_ARM_M * heave * w
        q = (q + step_s * moment_nm / inertia) / (1 + step_s * (_PITCH_DAMPING + waves))
        steady_radps = u * self._rudder_rad / (_RUDDER_LIMIT_RAD * c.turn_radius) + _WEATHERVANE_PER_M * v
        settling = step_s * (abs(u) / _YAW_SETTLES_M + 0.05)
        turn_radps = (turn_radps + settling * steady_radps) / (1 + settling)

        level = complex(u * cos + w * sin, v) * complex(math.cos(heading_rad), math.sin(heading_rad))
        self.state = [
            north_m + step_s * (level.real + flow_mps[0]),
            east_m + step_s * (level.imag + flow_mps[1]),
            depth_m + step_s * (w * cos - u * sin),
            heading_rad + step_s * turn_radps,
            min(max(pitch_rad + step_s * q, -_STEEPEST_RAD), _STEEPEST_RAD),
            *(u, v, w, q, turn_radps),
        ]


def _towards(value: float, command: float, least: float, most: float, reach: float) -> float:
    return min(max(command, least, value - reach), most, value + reach)
