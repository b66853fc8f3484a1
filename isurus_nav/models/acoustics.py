"""The one travel-time function: along the ray that bends by Snell's law through level layers of water.

With p the ray's horizontal slowness and q = sqrt(s^2 - p^2) its vertical one, T = p x + integral of q dz, at the p for
which that is greatest. The ray stays between the depths of its ends. Where none reaches so far, the sound runs level in
the fastest water between them. Times are written as lengths, at the mission's sound speed.
"""

import math

from isurus_core.arrays import Floats
from isurus_nav.kernel import kernel

_THINNEST_M = 1e-3
_FLATTEST = 1e7  # the tangent of a ray's angle from the vertical
_MOST_STEPS = 12
_CLOSE = 1e-7  # of the distance; the time is stationary in p, so it is far closer than that


@kernel
def _between(depth_m: Floats, values: Floats, node: int, at_m: float) -> tuple[float, float]:
    """The value at a depth below `node`, and the weight of the next node in it."""
    weight = (at_m - depth_m[node]) / (depth_m[node + 1] - depth_m[node])
    return values[node] + weight * (values[node + 1] - values[node]), weight


@kernel
def travel_time(
    depth_m: Floats, slowness2: Floats, level_m: float, from_m: float, to_m: float, stretch: float, by_slowness2: Floats
) -> tuple[float, float, float, float, float]:
    """Between two depths that are `level_m` apart, with the vertical stretched into acoustic lengths.

    Returns the time, and its derivatives by the level distance, by each depth and by the stretch. The derivative by the
    squared slowness at each of `depth_m` is added to `by_slowness2`.
    """
    top_m = min(max(min(from_m, to_m), depth_m[0]), depth_m[-1] - 1)
    bottom_m = min(max(max(from_m, to_m), top_m + _THINNEST_M), depth_m[-1])
    first = 0
    while depth_m[first + 1] <= top_m:
        first += 1
    last = first
    while depth_m[last + 1] < bottom_m:
        last += 1
    top2, bottom2 = _between(depth_m, slowness2, first, top_m)[0], _between(depth_m, slowness2, last, bottom_m)[0]
    least2, fastest, fastest_m = (top2, first, top_m) if top2 <= bottom2 else (bottom2, last, bottom_m)
    for node in range(first + 1, last + 1):
        if slowness2[node] < least2:
            least2, fastest, fastest_m = slowness2[node], node, depth_m[node]

    # The reach is concave in the tangent in the fastest water, so Newton's steps rise to it from the straight ray.
    tangent = min(level_m / (stretch * (bottom_m - top_m)), _FLATTEST)
    for _ in range(_MOST_STEPS):
        steep2 = least2 / (1 + tangent**2)
        p, upper_q = tangent * math.sqrt(steep2), math.sqrt(steep2 + max(top2 - least2, 0.0))
        reach, bend = 0.0, 0.0
        for node in range(first, last + 1):
            lower_q = math.sqrt(steep2 + max((slowness2[node + 1] if node < last else bottom2) - least2, 0.0))
            part = 2 * stretch * (min(depth_m[node + 1], bottom_m) - max(depth_m[node], top_m)) / (upper_q + lower_q)
            reach, bend, upper_q = reach + part, bend + part / (upper_q * lower_q), lower_q
        short_m = level_m - p * reach
        if short_m <= _CLOSE * level_m or tangent >= _FLATTEST:
            break
        tangent = min(tangent + short_m * least2 / (steep2**1.5 * (reach + p**2 * bend)), _FLATTEST)

    steep2 = least2 / (1 + tangent**2)
    p, top_q = tangent * math.sqrt(steep2), math.sqrt(steep2 + max(top2 - least2, 0.0))
    upper_q, vertical_m, short_m = top_q, 0.0, level_m
    for node in range(first, last + 1):
        upper_m, lower_m = max(depth_m[node], top_m), min(depth_m[node + 1], bottom_m)
        upper, (lower2, lower) = (
            _between(depth_m, slowness2, node, upper_m)[1],
            _between(depth_m, slowness2, node, lower_m),
        )
        lower_q = math.sqrt(steep2 + max(lower2 - least2, 0.0))
        part = stretch * (lower_m - upper_m) / (upper_q + lower_q)
        vertical_m += 2 / 3 * part * (upper_q**2 + upper_q * lower_q + lower_q**2)
        short_m -= 2 * p * part
        by_upper = part * (upper_q + 2 * lower_q) / (3 * (upper_q + lower_q))
        by_next = by_upper * upper + (part - by_upper) * lower
        by_slowness2[node] += part - by_next
        by_slowness2[node + 1] += by_next
        upper_q = lower_q

    # What is left is run level, and so depends on the water at that one depth.
    by_fastest, weight = (
        max(short_m, 0.0) / (2 * math.sqrt(least2)),
        _between(depth_m, slowness2, fastest, fastest_m)[1],
    )
    by_slowness2[fastest] += by_fastest * (1 - weight)
    by_slowness2[fastest + 1] += by_fastest * weight
    by_level_run = (
        by_fastest * (slowness2[fastest + 1] - slowness2[fastest]) / (depth_m[fastest + 1] - depth_m[fastest])
    )
    by_top = -stretch * top_q + (by_level_run if fastest_m == top_m else 0.0)
    by_bottom = stretch * upper_q + (by_level_run if fastest_m == bottom_m else 0.0)
    by_from, by_to = (by_top, by_bottom) if from_m <= to_m else (by_bottom, by_top)
    return p * level_m + vertical_m, p, by_from, by_to, vertical_m / stretch
