"""A vehicle, built from a scenario's keys."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.errors import InputError
from isurus_sim.schema.vehicle import VehicleKeys
from isurus_sim.vehicle.body import Point, with_coefficients
from isurus_sim.vehicle.coefficients import GRAVITY, REMUS_100, WATER_DENSITY, axial_drag, estimate
from isurus_sim.vehicle.geometry import Geometry
from isurus_sim.vehicle.glider import Glider
from isurus_sim.vehicle.motion import Motion
from isurus_sim.vehicle.rov import Rov

__all__ = ["Design", "Geometry", "Vehicle", "build_design", "build_vehicle"]

_PROPELLER_EFFICIENCY = 0.6
_DRIVE_EFFICIENCY = 0.6
_MAX_SPEED_MPS = 15.0


@dataclass(frozen=True)
class _Base:
    geometry: Geometry
    mass_kg: float | None  # else what the hull displaces
    buoyancy_n: float
    speed_per_rpm: float
    max_rpm: float
    fin_limit_deg: float
    table: Mapping[str, float] | None = None


_BASES = {
    "isurus": _Base(Geometry(1.5, 0.20, 1.40, 0.009, 2.2), 35.0, 1.5, 0.001, 2200.0, 15.0),
    "survey": _Base(Geometry(2.0, 0.20, 1.87, 0.012, 2.2), None, 1.5, 0.001, 2800.0, 15.0),
    # The table's own 7 N of buoyancy are more than the fins can hold down at 2 knots.
    "remus100": _Base(
        Geometry(1.3327, 0.191, 1.249, 0.00665, 2.21),
        30.48,
        3.0,
        math.sqrt(3.86 / 1.62) / 1500,
        2100.0,
        13.6,
        REMUS_100,
    ),
}
_SHAPE_KEYS = ("length", "diameter", "fin_position", "fin_area", "fin_aspect_ratio")


@dataclass(frozen=True)
class Vehicle:
    """A torpedo."""

    geometry: Geometry
    mass_kg: float
    buoyancy_n: float  # more than the weight
    coefficients: Mapping[str, float]
    speed_per_rpm: float  # in straight and level flight
    max_rpm: float
    fin_limit_rad: float
    fin_lag_s: float
    propeller_lag_s: float
    hotel_load_w: float
    drive_w_per_rpm3: float

    @property
    def weight_n(self) -> float:
        return self.mass_kg * GRAVITY

    @property
    def mass_matrix(self) -> Floats:
        c, mass = self.coefficients, self.mass_kg
        rigid = [mass, mass, mass, c["I_xx"], c["I_yy"], c["I_zz"]]
        matrix = np.diag(np.subtract(rigid, [c[f"{name}dot"] for name in ("X_u", "Y_v", "Z_w", "K_p", "M_q", "N_r")]))
        rows, columns = [0, 1, 1, 2], [4, 3, 5, 4]
        matrix[rows, columns] = matrix[columns, rows] = mass * c["z_g"], -mass * c["z_g"], -c["Y_rdot"], -c["Z_qdot"]
        return matrix

    def power_w(self, rpm: float) -> float:
        return self.hotel_load_w + self.drive_w_per_rpm3 * abs(rpm) ** 3

    @property
    def top_speed_mps(self) -> float:
        return self.max_rpm * self.speed_per_rpm

    def cruising_w(self, speed_mps: float) -> float:
        return self.power_w(speed_mps / self.speed_per_rpm)

    def launched(self, position_ned_m: Point, heading_rad: float) -> Motion:
        return Motion(self, position_ned_m, heading_rad)

    def faster_by(self, factor: float) -> "Vehicle":
        """The same vehicle with a propeller that gives `factor` times the speed."""
        return replace(self, speed_per_rpm=self.speed_per_rpm * factor)


Design = Vehicle | Glider | Rov


def build_design(keys: VehicleKeys) -> Design:
    if keys.platform == "torpedo":
        return build_vehicle(keys)
    return Glider.of(keys) if keys.platform == "glider" else Rov.of(keys)


def build_vehicle(keys: VehicleKeys) -> Vehicle:
    base = _BASES[keys.base]
    geometry = _geometry(keys, base)
    displaced_kg = WATER_DENSITY * geometry.volume_m3
    size = geometry.volume_m3 / base.geometry.volume_m3
    mass_kg = keys.mass or (base.mass_kg * size if base.mass_kg else displaced_kg)
    if not 0.3 * displaced_kg <= mass_kg <= 1.3 * displaced_kg:
        raise InputError(f"a vehicle of {mass_kg:g} kg cannot be trimmed: its hull displaces {displaced_kg:.3g} kg")
    speed_per_rpm = keys.speed_per_rpm or base.speed_per_rpm
    max_rpm = keys.max_rpm or base.max_rpm * base.speed_per_rpm / speed_per_rpm
    if max_rpm * speed_per_rpm > _MAX_SPEED_MPS:
        raise InputError(f"the vehicle's max_rpm and speed_per_rpm give more than {_MAX_SPEED_MPS:g} m/s")
    shaft_w_per_rpm3 = axial_drag(geometry) * speed_per_rpm**3 / _PROPELLER_EFFICIENCY
    if base.table:
        own = {**base.table, "K_nn": base.table["K_nn"] * (speed_per_rpm / base.speed_per_rpm) ** 2}
    else:
        own = estimate(geometry, mass_kg) | {"K_nn": -shaft_w_per_rpm3 * 60 / math.tau}
    vehicle = Vehicle(
        geometry=geometry,
        mass_kg=mass_kg,
        buoyancy_n=base.buoyancy_n * size if keys.buoyancy is None else keys.buoyancy,
        coefficients=with_coefficients(own, keys.coefficients),
        speed_per_rpm=speed_per_rpm,
        max_rpm=max_rpm,
        fin_limit_rad=math.radians(keys.fin_limit_deg or base.fin_limit_deg),
        fin_lag_s=keys.fin_lag,
        propeller_lag_s=keys.propeller_lag,
        hotel_load_w=keys.battery.hotel_load,
        drive_w_per_rpm3=shaft_w_per_rpm3 / _DRIVE_EFFICIENCY,
    )
    if np.linalg.eigvalsh(vehicle.mass_matrix)[0] <= 0:
        raise InputError("the vehicle's mass matrix is not positive: added masses such as Y_vdot are negative numbers")
    if vehicle.coefficients["X_uu"] >= 0:
        raise InputError("the vehicle's X_uu is a drag, so it must be negative")
    return vehicle


def _geometry(keys: VehicleKeys, base: _Base) -> Geometry:
    shaped = [key for key in _SHAPE_KEYS if getattr(keys, key) is not None]
    if base.table and shaped:
        raise InputError(f"{keys.base} flies on a measured table, which {shaped[0]} cannot change: use base: survey")
    own = base.geometry
    length_m, diameter_m = keys.length or own.length_m, keys.diameter or own.diameter_m
    longer, wider = length_m / own.length_m, diameter_m / own.diameter_m
    geometry = Geometry(
        length_m,
        diameter_m,
        keys.fin_position or own.fin_position_m * longer,
        own.fin_area_m2 * wider**2 if keys.fin_area is None else keys.fin_area,
        keys.fin_aspect_ratio or own.fin_aspect_ratio,
    )
    if not 3 <= length_m / diameter_m <= 30:
        raise InputError(f"a hull {length_m:g} m by {diameter_m:g} m is no torpedo: it must be 3 to 30 diameters long")
    if not length_m / 2 < geometry.fin_position_m <= length_m:
        raise InputError(
            f"the vehicle's fin_position is {geometry.fin_position_m:g} m behind the nose: "
            f"it must be on the rear half of the {length_m:g} m hull"
        )
    if geometry.fin_span_m > 2 * diameter_m or geometry.fin_chord_m > length_m / 4:
        raise InputError(
            f"fins of {geometry.fin_span_m:.2g} m span and {geometry.fin_chord_m:.2g} m chord do not fit the hull: "
            "check fin_area (m² for one fin) and fin_aspect_ratio"
        )
    return geometry
