"""A box with thrusters about as large as a BlueROV2, in surge, sway, heave and yaw. Its floats keep it level."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from isurus_sim.schema.vehicle import VehicleKeys
from isurus_sim.vehicle.body import Flow, Point, scaled_coefficients
from isurus_sim.vehicle.geometry import Geometry

_AXES = "surge", "sway", "heave", "yaw"
_TERMS = {
    "added": (6.5, 9.0, 18.0, 0.3),  # kg; kg m^2 in yaw
    "linear_drag": (13.0, 17.0, 33.0, 1.5),
    "square_drag": (60.0, 100.0, 150.0, 1.5),
    "thrust": (80.0, 80.0, 80.0, 4.0),  # N, or N m, at an effort of 1
}
_COEFFICIENTS = {
    f"{axis}_{term}": size for term, sizes in _TERMS.items() for axis, size in zip(_AXES, sizes, strict=True)
}
_MASS_KG, _BUOYANCY_N, _GYRATION_M2 = 13.5, 3.0, 0.025
_LINEAR_SHARE = 0.3  # of the thrust's curve; the rest goes with the square of the effort
_DEAD_BAND = 0.02
_ASTERN_SHARE = 0.8
_THRUSTER_LAG_S = 0.2
_FULL_W = 500.0, 500.0, 500.0, 100.0
_AFLOAT_M, _WATERPLANE_N_PER_M, _WAVE_DRAG = 0.11, 300.0, 150.0
_STEP_S = 0.05


@dataclass(frozen=True)
class Rov:
    mass_kg: float
    buoyancy_n: float  # more than the weight
    coefficients: dict[str, float]
    hotel_load_w: float
    geometry = Geometry(0.46, 0.25, 0.4, 0.0, 1.0)  # for its size alone

    @classmethod
    def of(cls, keys: VehicleKeys) -> "Rov":
        buoyancy_n = _BUOYANCY_N if keys.buoyancy is None else keys.buoyancy
        coefficients = scaled_coefficients(_COEFFICIENTS, keys.coefficients)
        return cls(keys.mass or _MASS_KG, buoyancy_n, coefficients, keys.battery.hotel_load)

    def terms(self, name: str) -> list[float]:
        return [self.coefficients[f"{axis}_{name}"] for axis in _AXES]

    @property
    def top_speed_mps(self) -> float:
        linear, square, thrust_n = (self.terms(name)[0] for name in ("linear_drag", "square_drag", "thrust"))
        return (math.sqrt(linear**2 + 4 * square * thrust_n) - linear) / (2 * square)

    def cruising_w(self, speed_mps: float) -> float:
        linear, square, thrust_n = (self.terms(name)[0] for name in ("linear_drag", "square_drag", "thrust"))
        return self.hotel_load_w + _FULL_W[0] * math.pow((linear + square * speed_mps) * speed_mps / thrust_n, 1.5)

    def faster_by(self, factor: float) -> "Rov":
        stronger = {f"{axis}_thrust": self.coefficients[f"{axis}_thrust"] * factor**2 for axis in _AXES}
        return replace(self, coefficients=self.coefficients | stronger)

    def launched(self, position_ned_m: Point, heading_rad: float) -> "Hovering":
        return Hovering(self, position_ned_m, heading_rad)


class Hovering:
    def __init__(self, rov: Rov, position_ned_m: Point, heading_rad: float) -> None:
        self._rov = rov
        rigid = rov.mass_kg, rov.mass_kg, rov.mass_kg, rov.mass_kg * _GYRATION_M2
        self._masses = [own + added for own, added in zip(rigid, rov.terms("added"), strict=True)]
        self._linear, self._square, self._full = map(rov.terms, ("linear_drag", "square_drag", "thrust"))
        self._shares = [0.0] * 4  # of each axis's full thrust
        self.set_afloat(position_ned_m, heading_rad)

    def set_afloat(self, position_ned_m: Point, heading_rad: float) -> None:
        self.state = [*position_ned_m, heading_rad, 0.0, 0.0, 0.0, 0.0]  # then the speeds through the water, by axis

    def drive(self, duration_s: float, efforts: Sequence[float], flow_mps: Flow) -> None:
        steps = math.ceil(duration_s / _STEP_S)
        step_s = duration_s / steps
        wanted, kept = [_thrust_share(effort) for effort in efforts], math.exp(-step_s / _THRUSTER_LAG_S)
        wanted[0] *= _ASTERN_SHARE if wanted[0] < 0 else 1.0
        for _ in range(steps):
            self._shares = [to + kept * (share - to) for share, to in zip(self._shares, wanted, strict=True)]
            self._step(step_s, flow_mps)

    def observe(self, flow_mps: Flow) -> tuple[float, ...]:
        north_m, east_m, depth_m, heading_rad, u, v, w, r = self.state
        flow = complex(*flow_mps) * cmath.rect(1.0, -heading_rad)
        return north_m, east_m, depth_m, heading_rad % math.tau, 0.0, 0.0, u + flow.real, v + flow.imag, w, 0.0, 0.0, r

    def actuators(self) -> tuple[float, float, float, float]:
        drive_w = sum(full_w * abs(share) ** 1.5 for full_w, share in zip(_FULL_W, self._shares, strict=True))
        return 0.0, 0.0, 0.0, self._rov.hotel_load_w + drive_w

    def _step(self, step_s: float, flow_mps: Flow) -> None:
        """Drag is taken at the step's end, which keeps any step stable."""
        north_m, east_m, depth_m, heading_rad, *speeds = self.state
        (u, v, _, r), (surge_kg, sway_kg, _, _) = speeds, self._masses
        emerged_m = max(_AFLOAT_M - depth_m, 0.0)
        sink_n = _WATERPLANE_N_PER_M * emerged_m - self._rov.buoyancy_n
        loads = sway_kg * v * r, -surge_kg * u * r, sink_n, (surge_kg - sway_kg) * u * v
        for axis, speed in enumerate(speeds):
            mass = self._masses[axis]
            drag = self._linear[axis] + self._square[axis] * abs(speed) + _WAVE_DRAG * (axis == 2 and emerged_m > 0)
            pushed = speed + step_s * (self._full[axis] * self._shares[axis] + loads[axis]) / mass
            speeds[axis] = pushed / (1 + step_s * drag / mass)
        level_mps = complex(*speeds[:2]) * cmath.rect(1.0, heading_rad) + complex(*flow_mps)
        self.state = [
            north_m + step_s * level_mps.real,
            east_m + step_s * level_mps.imag,
            depth_m + step_s * speeds[2],
            heading_rad + step_s * speeds[3],
            *speeds,
        ]


def _thrust_share(effort: float) -> float:
    size = min(abs(effort), 1.0)
    return math.copysign(size * (_LINEAR_SHARE + (1 - _LINEAR_SHARE) * size), effort) if size > _DEAD_BAND else 0.0
