"""What a lab would write in an afternoon: a Kalman filter of five states."""

from itertools import pairwise

import numpy as np

from benchmarks.peers.logs import Answer
from benchmarks.peers.reckoned import reckon
from benchmarks.peers.sighted import sight
from isurus_core.log import Log
from isurus_core.mission import Mission

POSITION_M2_PER_S = 0.02
CURRENT_M2_PER_S3 = 1e-3
RANGE_M = 0.7
FIX_M = 1.5
SOFT_SIGMAS = 2.0  # a larger innovation counts as if its noise were larger


def plain_filter(log: Log, mission: Mission) -> Answer:
    """Its state is the position less the dead reckoning, the current and the speed factor's error."""
    dive = reckon(log, mission)
    seen = sight(log, mission)
    start = mission.start
    start_m = complex(start.north, start.east) if start else seen.fix_m[0] if len(seen.fix_m) else 0j
    x = np.array([start_m.real, start_m.imag, 0.0, 0.0, 0.0])
    cov = np.diag([start.sigma if start else FIX_M] * 2 + [0.3, 0.3, 0.1]) ** 2
    centres_m = seen.beacon_m + np.nan_to_num(dive.beacons_m)[seen.beacon]
    levels_m = np.sqrt(np.maximum(seen.range_m**2 - seen.down_m**2, 0.0))
    at_s = np.r_[dive.time_s[0], seen.time_s, seen.fix_s]
    order = np.argsort(np.maximum(at_s, at_s[0]), kind="stable")
    reckoned_m = np.interp(at_s, dive.time_s, dive.place_m)

    def update(jacobian: list[float], innovation_m: float, sigma_m: float) -> None:
        row = np.array([*jacobian, 0.0, 0.0, 0.0])
        cross = cov @ row
        variance = row @ cross + sigma_m**2
        variance *= max(1.0, innovation_m**2 / variance / SOFT_SIGMAS**2)
        x[:] += cross * innovation_m / variance
        cov[:] -= np.outer(cross, cross) / variance

    states = [x.copy()]
    for before, now in pairwise(order):
        step_s = max(at_s[now] - at_s[before], 0.0)
        moved_m = reckoned_m[now] - reckoned_m[before]
        transition = np.eye(5)
        transition[:2, 2:] = [[step_s, 0.0, moved_m.real], [0.0, step_s, moved_m.imag]]
        x[:] = transition @ x
        cov[:] = transition @ cov @ transition.T
        of_current = CURRENT_M2_PER_S3 * np.array([[step_s**3 / 3, step_s**2 / 2], [step_s**2 / 2, step_s]])
        cov[:4, :4] += np.kron(of_current + np.diag([POSITION_M2_PER_S * step_s, 0.0]), np.eye(2))
        if (ping := now - 1) < len(seen.time_s):
            away_m = complex(*x[:2]) + reckoned_m[now] - centres_m[ping]
            toward = away_m / abs(away_m)
            update([toward.real, toward.imag], levels_m[ping] - abs(away_m), RANGE_M)
        else:
            fix_m = seen.fix_m[ping - len(seen.time_s)] - reckoned_m[now]
            update([1.0, 0.0], fix_m.real - x[0], FIX_M)
            update([0.0, 1.0], fix_m.imag - x[1], FIX_M)
        states.append(x.copy())

    last = np.maximum(np.searchsorted(at_s[order], dive.time_s, "right") - 1, 0)
    north_m, east_m, north_mps, east_mps, gain = np.array(states)[last].T
    since_m = (north_mps + 1j * east_mps) * (dive.time_s - at_s[order][last])
    since_m += gain * (dive.place_m - reckoned_m[order][last])
    return Answer(dive.time_s, dive.place_m + north_m + 1j * east_m + since_m)
