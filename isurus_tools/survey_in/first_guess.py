"""Where a beacon roughly is, from its pings alone, with up to half of them wrong."""

from typing import NamedTuple

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.circles import intersection_m
from isurus_core.mission import Beacon
from isurus_tools.survey_in.boat import Vectors

_TRIES = 400
_SCORED = 300
_STRAIGHT_M = 5.0


class Rough(NamedTuple):
    place_m: complex
    down_m: float  # below the transducer
    scatter_m: float  # of the ranges


class Placed(NamedTuple):
    """A beacon as the fit first takes it."""

    stated: Beacon
    place_m: complex
    depth_m: float
    deepest_m: float  # that its shortest range allows
    from_a_line: bool  # the boat kept to one


def line_of(track_m: Vectors, weights: Floats | None = None) -> tuple[complex, complex]:
    """A point of the line that the boat kept nearest to, and its direction."""
    centre_m = np.average(track_m, weights=weights)
    twice = np.average((track_m - centre_m) ** 2, weights=weights)
    return complex(centre_m), complex(np.exp(0.5j * np.angle(twice)))


def is_straight(track_m: Vectors) -> bool:
    centre_m, along = line_of(track_m)
    return bool(np.std(((track_m - centre_m) / along).imag) < _STRAIGHT_M)


def first_guess(place_m: Vectors, range_m: Floats, down_m: float | None) -> Rough:
    """The place and the depth that most ranges agree on.

    Two ranges and a depth give a place, and so do three ranges. A stated depth may be wrong, so both are tried.
    """
    random = np.random.RandomState(0)
    rows = random.randint(len(range_m), size=(3, _TRIES))
    (first, second, third), (first_m, second_m, third_m) = place_m[rows], range_m[rows]
    with np.errstate(divide="ignore", invalid="ignore"):
        # In axes that run from the first place through the second.
        base_m = np.abs(second - first)
        axis = (second - first) / base_m
        (along_m, ring_m), other_m = intersection_m(base_m, first_m, second_m), (third - first) / axis
        free_m = (first_m**2 - third_m**2 + np.abs(other_m) ** 2 - 2 * other_m.real * along_m) / (2 * other_m.imag)
        level_m = np.sqrt(np.maximum(ring_m**2 - (ring_m / 2 if down_m is None else down_m) ** 2, 0.0))
        across_m = np.clip(np.stack([level_m, -level_m, free_m]), -ring_m, ring_m)
        places_m, downs_m = (first + axis * (along_m + 1j * across_m)).ravel(), np.sqrt(ring_m**2 - across_m**2).ravel()

        some = random.permutation(len(range_m))[:_SCORED]
        errors_m = np.hypot(np.abs(place_m[some] - places_m[:, None]), downs_m[:, None]) - range_m[some]
    # Three of the errors are zero whatever the place.
    rank = min((len(some) + 3) // 2, len(some) - 1)
    scatter_m = 1.5 * np.partition(np.abs(errors_m), rank, axis=1)[:, rank]
    best = int(np.nanargmin(scatter_m))
    return Rough(complex(places_m[best]), float(downs_m[best]), float(scatter_m[best]))
