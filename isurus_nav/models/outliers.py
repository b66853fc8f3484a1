"""The one model of a bad measurement. Its functions take numbers or arrays."""

import math
from typing import Any

import numpy as np

from isurus_nav.kernel import kernel

ECHO_M = 8.0  # the detour of a reflection in shallow water, or a fix's multipath
WILD_M = 100.0  # noise that was taken for a reply
ECHO_LEAN = 0.7  # 85 % of a range's echoes are long


@kernel
def outlier_density(residual_m: Any, near_m: Any, lean: float, spread_m2: Any = 0.0) -> Any:
    """For one axis, the mean of two Cauchy densities: echoes of about `near_m`, which `lean` long, and wild values.

    `spread_m2` is the prediction's variance: an outlier lies no nearer to an uncertain prediction than a good one does.
    """
    near_m2, wild_m2 = near_m**2 + spread_m2, WILD_M**2 + spread_m2
    near = np.sqrt(near_m2) / (near_m2 + residual_m**2) * (1 + lean * np.tanh(ECHO_M * residual_m / near_m))
    return (near + np.sqrt(wild_m2) / (wild_m2 + residual_m**2)) / math.tau


@kernel
def log_normal_density(residual: Any, variance: Any) -> Any:
    return -0.5 * (residual**2 / variance + np.log(math.tau * variance))
