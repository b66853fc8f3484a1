"""A hull that has stopped its propeller under water carries its way for a long time."""

from dataclasses import replace

import numpy as np
from kinematic import codes, dive

from isurus_smoother.estimate import estimate


def test_the_way_that_a_hull_carries_is_not_spread_over_the_dive():
    def way(time_s):
        return 1 / (1 + np.maximum(time_s - 500, 0) / 9)

    flown = dive(duration_s=640.0, ahead=way, leg_s=220.0)
    propeller = flown.log.propeller
    flown = flown.with_log(propeller=replace(propeller, rpm=propeller.rpm * (propeller.time_s < 500)))
    flown = flown.with_ranges(np.abs(flown.log.ranges.time_s - 550) > 60)
    solution = estimate(flown.log, flown.mission)
    error = flown.error(solution.smoothed)
    assert error.worst_m < 3 and error.coverage > 0.85 and "reacquired" not in codes(solution)
