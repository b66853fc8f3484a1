"""Functions that take one number or an array, so that a rule is written once for a message and for a whole bag.

NumPy takes a microsecond for each call on a single number, which a live node cannot spare. Conditions are joined with
`&` and `|`, and never turned with `~`, which makes -2 of True.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

Value = Any  # a number or a text of one message, or an array with a row for each message
Values = dict[str, Value]


def where(condition: Value, then: Value, otherwise: Value) -> Value:
    if type(condition) is np.ndarray:
        return np.where(condition, then, otherwise)
    return then if condition else otherwise


def only_if(condition: Value, value: Value) -> Value:
    return where(condition, value, math.nan)


def is_known(value: Value) -> Value:
    """False for NaN, for infinity, and for the huge numbers by which loggers mean "none"."""
    return abs(value) < 1e12


def sqrt(value: Value) -> Value:
    """NaN for a negative number."""
    value = only_if(value >= 0, value)
    return np.sqrt(value) if type(value) is np.ndarray else math.sqrt(value)


def atan2(y: Value, x: Value) -> Value:
    return np.arctan2(y, x) if type(y) is np.ndarray else math.atan2(y, x)


def sin_cos(angle_rad: Value) -> tuple[Value, Value]:
    """Of an angle that is finite or NaN."""
    library: Any = np if type(angle_rad) is np.ndarray else math
    return library.sin(angle_rad), library.cos(angle_rad)


def each(function: Callable[[Any], Any], value: Value) -> Value:
    """A function of one item, which is called once for each distinct item of an array."""
    if type(value) is not np.ndarray:
        return function(value)
    if not value.size:
        return np.empty(value.shape)
    if value.dtype.kind == "f":
        items, index = np.unique(value, return_inverse=True)
        return np.array([function(item) for item in items.tolist()])[index].reshape(value.shape)
    texts = value.ravel().tolist()
    results = {text: function(text) for text in set(texts)}
    return np.array([results[text] for text in texts]).reshape(value.shape)


def is_text(value: Value) -> bool:
    return value.dtype.kind in "OU" if type(value) is np.ndarray else isinstance(value, str)
