"""The sea that is flown in. Its functions take one point as floats, or many as arrays of one shape."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from isurus_core import seawater
from isurus_core.arrays import Floats
from isurus_core.chart import Bounds
from isurus_core.geodesy import TangentPlane
from isurus_sim.ocean.grid import Grid, read_grid, read_seabed
from isurus_sim.ocean.rays import bent_time_s, slowness_spm
from isurus_sim.ocean.relief import Relief
from isurus_sim.ocean.shapes import field_terms, seabed_terms, summed
from isurus_sim.schema.ocean import FieldKeys, OceanKeys, SeabedKeys

Point = tuple[float, float, float]

_RAY_POINTS = 16
_ALONG_RAY = (np.arange(_RAY_POINTS) + 0.5) / _RAY_POINTS
_LAYER_M, _MOST_LAYERS = 1.0, 400
_MARCH_POINTS = 200
_MAX_REFINEMENTS = 50
_DEPTHS_M = np.arange(0.0, 12001.0, 2.0)


class Seabed:
    def __init__(self, keys: SeabedKeys, grid: Grid | None, seed: int) -> None:
        self._relief = Relief(keys.relief, seed) if keys.relief else None
        self._depth_m, self._grid, self._terms = keys.depth, grid, seabed_terms(keys)
        rise_m = sum(ridge.amplitude for ridge in keys.ridges) + sum(max(mound.height, 0) for mound in keys.mounds)
        rise_m += self._relief.highest_m if self._relief else 0.0
        self.clear_m = -math.inf if grid or keys.slope_deg else keys.depth - rise_m  # it is nowhere shallower
        self._beach: tuple[complex, complex] | None = None

    def add_beach(self, shore_m: complex, landward: complex, slope_rad: float) -> None:
        """A plane that breaks the surface at `shore_m`. Places and directions are north + i east."""
        self._beach = shore_m, landward * math.tan(slope_rad)
        self.clear_m = -math.inf

    def __call__(self, north_m: Any, east_m: Any) -> Any:
        """Its depth."""
        relief_m = summed(self._terms, north_m, east_m, north_m, north_m)  # its terms use no depth
        if self._relief:
            relief_m = relief_m + self._relief(north_m, east_m)
        depth_m = relief_m + (self._grid(north_m, east_m) if self._grid else self._depth_m)
        if self._beach is None:
            return depth_m
        shore_m, rise = self._beach
        return np.minimum(depth_m, (shore_m.real - north_m) * rise.real + (shore_m.imag - east_m) * rise.imag)

    def range_m(self, start: Point, direction: Point, max_range_m: float) -> float:
        """How far a ray runs before it first meets the seabed; NaN if it does not within the range."""

        def clearance_m(range_m: Any) -> Any:
            seabed_m = self(start[0] + range_m * direction[0], start[1] + range_m * direction[1])
            return seabed_m - (start[2] + range_m * direction[2])

        ranges_m = np.arange(_MARCH_POINTS + 1) * (max_range_m / _MARCH_POINTS)
        clearances_m = clearance_m(ranges_m)
        first = int((clearances_m < 0).argmax())
        if first == 0:
            return 0.0 if clearances_m[0] < 0 else math.nan
        (near_m, far_m), (above_m, below_m) = (
            ranges_m[first - 1 : first + 1].tolist(),
            clearances_m[first - 1 : first + 1].tolist(),
        )
        for _ in range(_MAX_REFINEMENTS):  # false position
            range_m = near_m + (far_m - near_m) * above_m / (above_m - below_m)
            left_m = float(clearance_m(range_m))
            if abs(left_m) < 1e-6:
                break
            near_m, above_m, far_m, below_m = (
                (range_m, left_m, far_m, below_m) if left_m > 0 else (near_m, above_m, range_m, left_m)
            )
        return range_m


class ScalarField:
    def __init__(self, keys: FieldKeys, grid: Grid | None, seabed: Seabed) -> None:
        self._grid, self._terms, self.offset = grid, field_terms(keys), keys.value
        self._seabed = seabed if any(layer.height is not None for layer in keys.layers) else None

    def add(self, keys: FieldKeys) -> None:
        """A further value, gradient, thermocline or front."""
        self._terms, self.offset = np.vstack([self._terms, field_terms(keys)]), self.offset + keys.value

    def __call__(self, north_m: Any, east_m: Any, depth_m: Any, time_s: float = 0.0) -> Any:
        seabed_m = self._seabed(north_m, east_m) if self._seabed else depth_m
        value = self.offset + summed(self._terms, north_m, east_m, depth_m, seabed_m)
        return value + self._grid(north_m, east_m, depth_m, time_s) if self._grid else value


class Ocean:
    def __init__(
        self, keys: OceanKeys, plane: TangentPlane | None, start_time_s: float, waters_m: Bounds, seed: int
    ) -> None:
        self.keys = keys
        latitude_deg = plane.latitude_deg if plane else seawater.DEFAULT_LATITUDE_DEG
        self._pressures_dbar = seawater.pressure_dbar(_DEPTHS_M, latitude_deg)  # a table is ten times as fast
        chart = read_seabed(keys.seabed.grid, plane, start_time_s, waters_m) if keys.seabed.grid else None
        grids = {name: read_grid(field.grid, plane, start_time_s) for name, field in keys.fields.items() if field.grid}
        self.grids = [*grids.values(), *([chart] if chart else [])]
        self.seabed = Seabed(keys.seabed, chart, seed)
        self.fields: Mapping[str, ScalarField] = {
            name: ScalarField(field, grids.get(name), self.seabed) for name, field in keys.fields.items()
        }

    def current_mps(self, north_m: float, east_m: float, depth_m: float, time_s: float) -> tuple[float, float]:
        keys = self.keys.current
        share = math.exp(-abs(depth_m) / keys.decay_depth) if keys.decay_depth else 1.0
        north_mps, east_mps = keys.north * share, keys.east * share
        for tide in keys.tides:
            swing = math.cos(math.tau * time_s / tide.period - math.radians(tide.phase_deg))
            north_mps += tide.north * swing
            east_mps += tide.east * swing
        if keys.north_field:
            north_mps += float(self.fields[keys.north_field](north_m, east_m, depth_m, time_s))
        if keys.east_field:
            east_mps += float(self.fields[keys.east_field](north_m, east_m, depth_m, time_s))
        return north_mps, east_mps

    def water(self, north_m: Any, east_m: Any, depth_m: Any, time_s: float) -> tuple[Any, Any, Floats]:
        """Salinity, temperature and pressure, in the order that `seawater` takes them."""
        return (
            self.fields["salinity"](north_m, east_m, depth_m, time_s),
            self.fields["temperature"](north_m, east_m, depth_m, time_s),
            np.interp(depth_m, _DEPTHS_M, self._pressures_dbar),
        )

    def sound_speed_mps(self, start: Point, end: Point, time_s: float) -> float:
        """The straight distance over the travel time of the bent ray."""
        if (distance_m := math.dist(start, end)) < 1e-6:
            return float(seawater.sound_speed_mps(*self.water(*start, time_s)))
        return distance_m / self.travel_time_s(start, end, time_s)

    def travel_time_s(self, start: Point, end: Point, time_s: float, mirror_m: float | None = None) -> float:
        """Of the ray that stays between the depths of its ends, or of the one reflected at the depth `mirror_m`.

        It bends in the water column midway between its ends. Water that differs along the way, as at a front, slows
        it by as much as it would slow a straight ray.
        """
        layers_m = _path_m(start[2], end[2], mirror_m)
        # One call for the column, the straight line, and that line's depths in the column: each call costs much.
        points_m = np.empty((3, 2 * _RAY_POINTS + len(layers_m)))
        points_m[0], points_m[1] = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
        line, column, layers = slice(_RAY_POINTS), slice(_RAY_POINTS, 2 * _RAY_POINTS), slice(2 * _RAY_POINTS, None)
        for axis in range(3):
            points_m[axis, line] = start[axis] + _ALONG_RAY * (end[axis] - start[axis])
        points_m[2, column], points_m[2, layers] = points_m[2, line], layers_m
        speed_mps = seawater.sound_speed_mps(*self.water(points_m[0], points_m[1], points_m[2], time_s))
        slowness = 1 / speed_mps
        bent_s = bent_time_s(layers_m, speed_mps[layers], math.dist(start[:2], end[:2]))
        return float(bent_s * slowness[line].sum() / slowness[column].sum())

    def dip_rad(self, start: Point, end: Point, time_s: float, mirror_m: float | None = None) -> float:
        """How far below the level that ray leaves `start`."""
        layers_m = _path_m(start[2], end[2], mirror_m)
        north_m, east_m = (np.full_like(layers_m, (start[axis] + end[axis]) / 2) for axis in range(2))
        speed_mps = seawater.sound_speed_mps(*self.water(north_m, east_m, layers_m, time_s))
        cos = min(speed_mps[0] * slowness_spm(layers_m, speed_mps, math.dist(start[:2], end[:2])), 1.0)
        return math.copysign(math.acos(cos), layers_m[1] - layers_m[0])


def _path_m(from_m: float, to_m: float, mirror_m: float | None) -> Floats:
    turns_m = (from_m, to_m) if mirror_m is None else (from_m, mirror_m, to_m)
    return np.concatenate([_layers_m(*leg) for leg in pairwise(turns_m)])


def _layers_m(from_m: float, to_m: float) -> Floats:
    count = min(int(abs(to_m - from_m) / _LAYER_M) + 2, _MOST_LAYERS)
    return from_m + np.arange(count + 1) * ((to_m - from_m) / count)
