"""What carries a glider, besides the slow current: the tides, eddies, the layers of the water, and the wind afloat.

Each flow is a horizontal velocity that changes slowly, times a weight that follows from the time or the depth. Between
two surfacings only their sum over the dive is seen, so how they share it is the prior's doing, and in the ellipses.
"""

import math
from typing import NamedTuple

from isurus_core.arrays import Floats
from isurus_nav.kernel import kernel
from isurus_nav.models.declaration import HOUR_S, Block, Decay, Feed, Level, Setup

_HALF_DAILY_RADPS = math.tau / (12.42 * HOUR_S)  # M2; its memory takes in S2 and N2
_DAILY_RADPS = math.tau / (24.5 * HOUR_S)  # between K1 and O1, and near the inertial period of middle latitudes
_UPPER_M, _MIDDLE_M, _DEEP_M = 15.0, 100.0, 500.0  # over which each layer's flow falls to 1/e


class Flow(NamedTuple):
    name: str
    level: str
    memory_s: float


# In the order of `weigh`.
FLOWS = (
    Flow("eddies", "eddies", 3 * HOUR_S),
    Flow("half_daily_cos", "half_daily", 60 * HOUR_S),
    Flow("half_daily_sin", "half_daily", 60 * HOUR_S),
    Flow("daily_cos", "daily", 60 * HOUR_S),
    Flow("daily_sin", "daily", 60 * HOUR_S),
    Flow("upper_layer", "upper_layer", 8 * HOUR_S),
    Flow("middle_layer", "middle_layer", 48 * HOUR_S),
    Flow("deep_layer", "deep_layer", 96 * HOUR_S),
    Flow("windage", "windage", 12 * HOUR_S),
    Flow("gusts", "gusts", 0.25 * HOUR_S),
)
FLOW_COUNT = len(FLOWS)
WINDAGE = FLOW_COUNT - 2  # from here on, they are no current


@kernel
def weigh(time_s: float, depth_m: float, afloat: bool, weights: Floats) -> None:
    below_m = max(depth_m, 0.0)
    weights[0] = 1.0
    weights[1] = math.cos(_HALF_DAILY_RADPS * time_s)
    weights[2] = math.sin(_HALF_DAILY_RADPS * time_s)
    weights[3] = math.cos(_DAILY_RADPS * time_s)
    weights[4] = math.sin(_DAILY_RADPS * time_s)
    weights[5] = math.exp(-below_m / _UPPER_M)
    weights[6] = math.exp(-below_m / _MIDDLE_M)
    weights[7] = math.exp(-below_m / _DEEP_M)
    weights[WINDAGE] = weights[WINDAGE + 1] = 1.0 if afloat else 0.0


def glides(setup: Setup) -> bool:
    return setup.mission.platform == "glider"


TOTALS = tuple(f"{flow.name}_s" for flow in FLOWS)  # each weight, summed over the time under water
# Tidal streams run from centimetres a second in the open ocean to a metre a second on a shelf. Surfacings say little
# of the layers and one says nothing of the wind, so their priors are firmer.
LEVELS = (
    Level("eddies", "eddies_mps", 0.035, 0.01, log_variance=3.0),
    Level("half_daily", "half_daily_tide_mps", 0.12, 0.01, log_variance=5.0),
    Level("daily", "daily_tide_mps", 0.04, 0.005, live=False, log_variance=3.0),
    Level("upper_layer", "upper_layer_mps", 0.05, 0.005, live=False, log_variance=1.5),
    Level("middle_layer", "middle_layer_mps", 0.06, 0.005, live=False, log_variance=1.5),
    Level("deep_layer", "deep_layer_mps", 0.06, 0.005, live=False, log_variance=1.5),
    Level("windage", "drift_afloat_mps", 0.2, 0.02, live=False, log_variance=1.0),
    Level("gusts", "gusts_afloat_mps", 0.03, 0.003, live=False),
)
BLOCKS = tuple(
    Block(
        flow.name,
        size=2,
        when=glides,
        horizontal=True,
        moves_vehicle=True,
        decay=Decay(flow.memory_s, flow.level),
        feeds=(Feed("dive_drift", total),),
    )
    for flow, total in zip(FLOWS, TOTALS, strict=True)
)
