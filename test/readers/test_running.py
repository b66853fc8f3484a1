"""Running statistics, on arrays as short as a dive's few surfacings."""

import numpy as np
import pytest
from scipy import ndimage

from isurus_core.running import running_median, short_median, windows


@pytest.mark.parametrize(("length", "count"), [(1, 3), (2, 5), (3, 7), (10, 21), (30, 5)])
def test_it_reads_nothing_beside_the_values(length, count):
    memory = np.full(length + 100, 1e6)
    values = memory[50 : 50 + length]
    values[:] = np.random.default_rng(length).normal(size=length)
    each = np.lib.stride_tricks.sliding_window_view(np.pad(values, count // 2, "reflect"), count)
    assert running_median(values, count).tolist() == np.median(each, axis=1).tolist()
    assert short_median(values, count).tolist() == np.median(each, axis=1).tolist()


@pytest.mark.parametrize(("ends", "mode"), [("constant", "constant"), ("edge", "nearest"), ("symmetric", "reflect")])
@pytest.mark.parametrize(("length", "count"), [(1, 3), (5, 9), (60, 41), (30, 4)])
def test_windows_are_centred_as_scipys_are(length, count, ends, mode):
    values = np.random.default_rng(length).normal(size=(2, length))
    expected = ndimage.uniform_filter1d(values, count, mode=mode)
    assert windows(values, count, ends).mean(axis=-1) == pytest.approx(expected)
