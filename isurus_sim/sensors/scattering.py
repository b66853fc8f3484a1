"""Target strengths at the echosounder's frequencies, in dB re 1 m²."""

import math

import numpy as np
from scipy.special import spherical_jn

from isurus_core.arrays import Floats

FREQUENCIES_HZ = (38e3, 120e3, 200e3)
_FISH_RESPONSE_DB = (0.0, -1.3, -1.8)  # of a 39 cm cod, in a Kirchhoff ray-mode model
_SOUND_SPEED_MPS = 1480.0


def fish_db(length_m: float) -> Floats:
    """A cod-like fish with a swim bladder, after Foote (1987)."""
    return 20 * math.log10(100 * length_m) - 67.4 + np.array(_FISH_RESPONSE_DB)


def copepod_db(length_m: float, density_contrast: float = 1.0, speed_contrast: float = 1.027) -> Floats:
    """A weakly scattering spheroid, three times as long as wide, averaged over all orientations."""
    g, h = density_contrast, speed_contrast
    half_m, radius_m = length_m / 2, length_m / 6
    wavenumber = math.tau * np.array(FREQUENCIES_HZ)[:, None] / _SOUND_SPEED_MPS
    sine = (np.arange(200) + 0.5) / 200  # of the angle from broadside: uniform over the sphere
    q = 2 * wavenumber / h * np.sqrt(radius_m**2 * (1 - sine**2) + half_m**2 * sine**2)
    amplitude_m = wavenumber**2 * radius_m**2 * half_m * (1 / (g * h * h) + 1 / g - 2) * spherical_jn(1, q) / q
    return 10 * np.log10(np.mean(amplitude_m**2, axis=1))
