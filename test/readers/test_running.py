"""The running median, on arrays as short as a dive's few surfacings."""

import numpy as np
import pytest

from isurus_core.running import running_median


@pytest.mark.parametrize(("length", "count"), [(1, 3), (2, 5), (3, 7), (10, 21), (30, 5)])
def test_it_reads_nothing_beside_the_values(length, count):
    memory = np.full(length + 100, 1e6)
    values = memory[50 : 50 + length]
    values[:] = np.random.default_rng(length).normal(size=length)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(values, count // 2, "reflect"), count)
    assert running_median(values, count).tolist() == np.median(windows, axis=1).tolist()
