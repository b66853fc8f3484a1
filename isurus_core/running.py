"""A running median that is right for any length."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter


def running_median(values: NDArray[Any], count: int) -> NDArray[Any]:
    """Mirrored at both ends. SciPy's own mirror reads past an array that is half as long as the window."""
    if not len(values):
        return values
    return np.asarray(median_filter(np.pad(values, count, "reflect"), count, mode="nearest")[count:-count])
