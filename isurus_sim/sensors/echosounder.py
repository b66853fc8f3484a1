"""An echosounder with one ray down and one up: the range to each boundary, and an echogram of the water between."""

import math
from collections.abc import Sequence

import numpy as np

from isurus_core import seawater
from isurus_core.arrays import Floats
from isurus_core.mounting import beam_body
from isurus_core.payload import AltitudeSample, EchogramSample, HeadroomSample, PayloadSample
from isurus_core.vehicle import TruthSample
from isurus_sim.noise import Noise
from isurus_sim.ocean import Point
from isurus_sim.schema.sensors import EchogramKeys, EchosounderKeys
from isurus_sim.sensors.parts import IN_AIR_M, Run, Sensor, any_acts, single, to_world
from isurus_sim.sensors.scattering import FREQUENCIES_HZ, copepod_db, fish_db

_SURFACE_DB = -10.0
_FADING_DB_PER_M = 15.0  # of a boundary's echo, behind the boundary
_LOOKS = 4.0
_LOG_PER_DB = math.log(10) / 10
_PLAIN_WATER = (35.0, 10.0)  # salinity and temperature, for an ocean without them


class Echogram:
    """Calibrated Sv. Its gain undoes spreading and absorption, and so lifts the receiver's noise with range."""

    def __init__(self, run: Run, keys: EchogramKeys, max_range_m: float, upward: bool) -> None:
        self._keys, self._upward = keys, upward
        self._noise = Noise(run.seed, f"echogram/{'up' if upward else 'down'}")
        self._ranges_m = (np.arange(math.ceil(max_range_m / keys.bin - 1e-9)) + 0.5) * keys.bin
        self._floor = 10 ** (np.array(keys.noise_db)[:, None] / 10) * self._ranges_m**2
        self._fading = np.exp(-_LOG_PER_DB * _FADING_DB_PER_M * (self._ranges_m - self._ranges_m[0]))
        self._scatterers = [
            (
                run.world.ocean.fields[one.field],
                10 ** ((fish_db if one.kind == "fish" else copepod_db)(one.length) / 10),
            )
            for one in keys.scatterers
        ]

    def ping(
        self, time_s: float, start: Point, direction: Point, seabed_m: float, surface_m: float, absorption: Floats
    ) -> EchogramSample:
        keys, ranges_m = self._keys, self._ranges_m
        north_m, east_m, depth_m = (start[axis] + ranges_m * direction[axis] for axis in range(3))
        echo = np.zeros_like(self._floor)
        for field, cross_section_m2 in self._scatterers:
            echo += cross_section_m2[:, None] * np.maximum(field(north_m, east_m, depth_m, time_s), 0.0)
        for boundary_m, level_db in ((seabed_m, keys.seabed_db), (surface_m, _SURFACE_DB)):
            if boundary_m < len(ranges_m) * keys.bin:
                first = int(boundary_m / keys.bin)
                echo[:, first:] = 10 ** (level_db / 10) * self._fading[: len(ranges_m) - first]
                break
        floor = self._floor * np.exp(np.minimum(2 * _LOG_PER_DB * absorption[:, None] * ranges_m, 70.0))
        sv_db = 10 * np.log10((echo + floor) * self._noise.speckle(echo.shape, _LOOKS))
        if keys.resolution_db and not self._noise.perfect:
            sv_db = np.round(sv_db / keys.resolution_db) * keys.resolution_db
        return EchogramSample(time_s, self._upward, FREQUENCIES_HZ, keys.bin, sv_db.astype(np.float32))


class Echosounder(Sensor):
    def __init__(self, run: Run, keys: EchosounderKeys) -> None:
        super().__init__(run, "echosounder", keys, keys.rate, run.scenario.mounts.echosounder)
        self._keys, self._ocean = keys, run.world.ocean
        self._tide_m = run.world.tide_m
        self._blind = run.world.faults_of("altimeter_blind")
        self._down_body = beam_body(run.scenario.mounts.echosounder)
        self._up_noise = Noise(run.seed, "echosounder/up")
        self._false_noise = Noise(run.seed, "echosounder/false")
        self._down = Echogram(run, keys.echogram, keys.max_range_down, False) if keys.echogram else None
        self._up = (
            Echogram(run, keys.echogram, keys.max_range_up, True) if keys.echogram and keys.max_range_up else None
        )

    def measure(self, truth: TruthSample) -> Sequence[PayloadSample]:
        keys, time_s, here = self._keys, truth.time_s, self.position_ned_m(truth)
        down = to_world(truth, self._down_body)
        up = -down[0], -down[1], -down[2]
        seabed_m = self._ocean.seabed.range_m((*here[:2], here[2] - self._tide_m(time_s)), down, keys.max_range_down)
        surface_m = _surface_range_m(here, up, keys.max_range_up)
        blind = seabed_m < keys.min_range or here[2] < IN_AIR_M or any_acts(self._blind, time_s)
        echo_m = math.nan if blind else seabed_m
        if keys.outliers and self._false_noise.chance(keys.outliers):
            echo_m = (keys.min_range + echo_m) / 2 + self._false_noise.uniform((echo_m - keys.min_range) / 2)
        samples: list[PayloadSample] = [AltitudeSample(time_s, self._read(echo_m, self.noise))]
        if keys.max_range_up:
            samples.append(HeadroomSample(time_s, self._read(surface_m, self._up_noise)))
        if self._down:
            salinity, temperature_c = (
                self._ocean.water(*here, time_s)[:2] if self._ocean.keys.has_water else _PLAIN_WATER
            )
            absorption = seawater.absorption_db_per_m(FREQUENCIES_HZ, max(salinity, 0.01), temperature_c, here[2])
            through_m = _surface_range_m(here, down, math.inf)
            samples.append(self._down.ping(time_s, here, down, seabed_m, through_m, absorption))
            if self._up:
                samples.append(self._up.ping(time_s, here, up, math.nan, surface_m, absorption))
        return samples

    def _read(self, range_m: float, noise: Noise) -> float:
        return single(abs(noise.reading(range_m, self._keys.noise, self._keys.resolution)))


def _surface_range_m(start: Point, direction: Point, max_range_m: float) -> float:
    range_m = max(start[2], 0.0) / -direction[2] if direction[2] < 0 else math.nan
    return range_m if range_m <= max_range_m else math.nan
