"""Running statistics. Short ones need only NumPy: importing SciPy's filters takes a tenth of a usual dive's time."""

from typing import Any, Literal

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Ends = Literal["constant", "edge", "reflect", "symmetric"]  # as `np.pad` has them


def windows(values: NDArray[Any], count: int, ends: Ends) -> NDArray[Any]:
    """A view, with each value's `count` neighbours along a new last axis."""
    widths = [(0, 0)] * (values.ndim - 1) + [(count // 2, (count - 1) // 2)]
    return sliding_window_view(np.pad(values, widths, ends), count, axis=-1)


def short_median(values: NDArray[Any], count: int, ends: Ends = "reflect") -> NDArray[Any]:
    """Its time and memory grow with `count`, which is odd."""
    return np.sort(windows(values, count, ends))[..., count // 2].copy()


def running_median(values: NDArray[Any], count: int) -> NDArray[Any]:
    """Mirrored at both ends. SciPy's own mirror reads past an array that is half as long as the window."""
    if not len(values):
        return values
    padded = np.pad(values, count, "reflect")
    return np.asarray(scipy.ndimage.median_filter(padded, count, mode="nearest")[count:-count])
