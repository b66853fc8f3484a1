"""Properties of sea water. Temperature is in situ (ITS-90), salinity practical, pressure that of the sea alone."""

from dataclasses import dataclass

import gsw
import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import Self

from isurus_core.arrays import Floats

DEFAULT_LATITUDE_DEG = 45.0
_MS_PER_CM = 10.0  # in one S/m
_LEAST_SALINITY = 0.004  # a cell that is dry or dead reads less than any lake gives
_LAYERS = 200


def pressure_dbar(depth_m: ArrayLike, latitude_deg: float = DEFAULT_LATITUDE_DEG) -> Floats:
    return gsw.p_from_z(-np.maximum(depth_m, 0.0), latitude_deg)


def conductivity_s_per_m(salinity: ArrayLike, temperature_c: ArrayLike, pressure_dbar: ArrayLike) -> Floats:
    return gsw.C_from_SP(salinity, temperature_c, pressure_dbar) / _MS_PER_CM


def salinity(conductivity_s_per_m: ArrayLike, temperature_c: ArrayLike, pressure_dbar: ArrayLike) -> Floats:
    return gsw.SP_from_C(np.multiply(conductivity_s_per_m, _MS_PER_CM), temperature_c, pressure_dbar)


def sound_speed_mps(salinity: ArrayLike, temperature_c: ArrayLike, pressure_dbar: ArrayLike) -> Floats:
    """TEOS-10, for water of the reference composition."""
    return gsw.sound_speed_t_exact(gsw.SR_from_SP(salinity), temperature_c, pressure_dbar)


@dataclass(frozen=True)
class Column:
    """The water, layer by layer from the top."""

    pressure_dbar: Floats
    salinity: Floats
    temperature_c: Floats

    @classmethod
    def of(cls, pressure_dbar: Floats, salinity: Floats, temperature_c: Floats) -> Self | None:
        """From samples in any order; None unless most of those from under water describe natural water."""
        wet = pressure_dbar > 0.5
        natural = wet & (salinity > _LEAST_SALINITY) & (salinity < 45) & (temperature_c > -3) & (temperature_c < 40)
        if natural.sum() <= (wet & np.isfinite(salinity)).sum() / 2:
            return None
        samples = np.column_stack([pressure_dbar, salinity, temperature_c])[natural]
        layer = np.floor(samples[:, 0] / max(samples[:, 0].max() / _LAYERS, 1.0))
        return cls(*np.transpose([np.median(samples[layer == each], axis=0) for each in np.unique(layer)]))

    def depth_m(self, pressure_dbar: Floats, latitude_deg: float) -> Floats:
        """Above the first layer and below the last, the water is taken to go on as it is there."""
        grid_dbar = np.linspace(0.0, max(pressure_dbar.max(), 1.0), 2 * _LAYERS + 1)
        salinity = np.interp(grid_dbar, self.pressure_dbar, self.salinity)
        temperature_c = np.interp(grid_dbar, self.pressure_dbar, self.temperature_c)
        density = gsw.rho_t_exact(gsw.SR_from_SP(salinity), temperature_c, grid_dbar)
        metres_per_dbar = 1e4 / (density * gsw.grav(latitude_deg, grid_dbar))
        mean_per_dbar = np.cumsum(metres_per_dbar) / np.arange(1, len(grid_dbar) + 1)
        return pressure_dbar * np.interp(pressure_dbar, grid_dbar, mean_per_dbar)


def absorption_db_per_m(
    frequency_hz: ArrayLike, salinity: float, temperature_c: float, depth_m: float, ph: float = 8.0
) -> Floats:
    """Ainslie and McColm's formula: boric acid, magnesium sulphate and pure water."""
    khz2, depth_km = np.square(np.divide(frequency_hz, 1e3)), depth_m / 1e3
    boric_khz = 0.78 * np.sqrt(salinity / 35) * np.exp(temperature_c / 26)
    sulphate_khz = 42 * np.exp(temperature_c / 17)
    boric = 0.106 * np.exp((ph - 8) / 0.56) * boric_khz / (boric_khz**2 + khz2)
    sulphate = 0.52 * (1 + temperature_c / 43) * salinity / 35 * sulphate_khz / (sulphate_khz**2 + khz2)
    water = 0.00049 * np.exp(-(temperature_c / 27 + depth_km / 17))
    return (boric + sulphate * np.exp(-depth_km / 6) + water) * khz2 / 1e3
