"""Properties of sea water. Temperature is in situ (ITS-90), salinity practical, pressure that of the sea alone."""

import gsw
import numpy as np
from numpy.typing import ArrayLike

from isurus_core.arrays import Floats

DEFAULT_LATITUDE_DEG = 45.0
_MS_PER_CM = 10.0  # in one S/m


def pressure_dbar(depth_m: ArrayLike, latitude_deg: float = DEFAULT_LATITUDE_DEG) -> Floats:
    return gsw.p_from_z(-np.maximum(depth_m, 0.0), latitude_deg)


def conductivity_s_per_m(salinity: ArrayLike, temperature_c: ArrayLike, pressure_dbar: ArrayLike) -> Floats:
    return gsw.C_from_SP(salinity, temperature_c, pressure_dbar) / _MS_PER_CM


def salinity(conductivity_s_per_m: ArrayLike, temperature_c: ArrayLike, pressure_dbar: ArrayLike) -> Floats:
    return gsw.SP_from_C(np.multiply(conductivity_s_per_m, _MS_PER_CM), temperature_c, pressure_dbar)


def sound_speed_mps(salinity: ArrayLike, temperature_c: ArrayLike, pressure_dbar: ArrayLike) -> Floats:
    """TEOS-10, for water of the reference composition."""
    return gsw.sound_speed_t_exact(gsw.SR_from_SP(salinity), temperature_c, pressure_dbar)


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
