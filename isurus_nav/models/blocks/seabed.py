"""The states and noise levels by which soundings are held against a chart, and the vehicle against a spot."""

import numpy as np

from isurus_nav.models.declaration import HOUR_S, Block, Decay, Feed, Level, uses

# By how much charts lie off, as one sigma, and how often: placed by a corrected GNSS, by a plain one, in another datum.
SHIFTS_M, SHIFT_SHARES = np.array([0.3, 2.5, 30.0]), np.array([0.87, 0.10, 0.03])

_sounded = uses("sounding")

LEVELS = (
    Level("sounding", "sounding_m", 0.15, 0.01),
    Level("chart_slow", "chart_slow_per_sigma", 1.0, 0.3, live=False, log_variance=2.0),
)

BLOCKS = (
    Block("chart_datum", 5.0, when=_sounded),  # what the soundings read beyond the chart, once roughly levelled
    Block("chart_tide", 0.6 / HOUR_S, when=_sounded, decay=Decay(2 * HOUR_S), feeds=(Feed("chart_datum", "time_s"),)),
    Block("chart_slow", when=_sounded, decay=Decay(lambda s: s.chart_memory_s, "chart_slow")),  # a share of its sigma
    Block("chart_shift", lambda s: s.chart_shift_m, size=2, when=_sounded),  # of the chart's places from the true ones
    Block("sounding_gain", 0.01, when=_sounded),  # the altimeter's sound speed, against the depth cell
    Block("sounding_lead", 0.4, when=_sounded),  # m ahead of where it is thought: a beam's tilt, or a late stamp
    # Of each pair of times at which the vehicle was at one spot: that spot, from a guess at it.
    Block("spot", 1000.0, size=lambda s: 2 * s.spots),
)
