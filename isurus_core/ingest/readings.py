"""From an instrument's quantities to readings in the body's axes, each with the reason, if any, why it is of no use.

It takes the numbers of one message, or arrays of many: a live topic, a bag and a table pass through the same rules.
"""

import numpy as np

from isurus_core.mission import Mission
from isurus_core.streams.axes import Axes
from isurus_core.streams.declaration import Fault, Kind
from isurus_core.streams.elementwise import Values, only_if, where

REASONS = ("", *(fault.name.lower() for fault in Fault if fault))  # by the number of each fault


def read(kind: Kind, quantities: Values, axes: Axes, mission: Mission) -> Values:
    """The stream's columns, which are NaN where they cannot be used, and `fault`."""
    columns, known = kind.read(quantities, axes, mission)
    fault = where(quantities.get("valid", True), where(known, Fault.SOUND, kind.unless_known), kind.unless_valid)
    if "beyond" in columns:
        fault = where((fault == Fault.SOUND) & columns.pop("beyond"), Fault.OUT_OF_RANGE, fault)
    if type(fault) is np.ndarray or fault:
        for name, value in columns.items():
            if name not in kind.never_blank and np.ndim(value) < 2:
                columns[name] = only_if(fault == Fault.SOUND, value)
    if "beacon" in columns:
        fault = where(columns["beacon"] != "", fault, Fault.NO_BEACON)
    columns["fault"] = where(quantities.get("selected", True), fault, Fault.NOT_SELECTED)
    return columns
