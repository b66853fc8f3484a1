"""A sounding, against the plane that touches the chart where the vehicle is thought to be.

`isurus_nav/terrain` lays that plane. Until it has, the sounding measures nothing.
"""

import cmath

from isurus_core.arrays import Floats
from isurus_nav.kernel import Record, kernel
from isurus_nav.models.algebra import add_pair, along, pair
from isurus_nav.models.measurements.kind import Kind
from isurus_nav.models.model import Model

# Of an epoch's values: the range along the beam; how much deeper the seabed is than the chart says, with the vehicle
# at the pivot; and the sigma of its white error beyond the usual. The epoch's own sigma is that of the chart there.
ALTITUDE, MISS, DOUBT = range(3)


@kernel
def _rows(epoch: Record) -> int:
    return 1 if epoch.sigma > 0 else 0


@kernel
def _noise(epoch: Record, row: int) -> tuple[float, float]:
    return 1.0, epoch.values[DOUBT] ** 2


@kernel
def _residual(model: Model, x: Floats, epoch: Record, path: int, row: int, jacobian: Floats) -> float:
    at, slope = model.offsets[0], complex(epoch.slope)
    shrink = 1 / (1 + x[at.scale])
    place_m = pair(x, at.position) * shrink
    add_pair(jacobian, at.position, slope * shrink)
    add_pair(jacobian, at.chart_shift, slope)
    jacobian[at.scale] -= along(place_m, slope) * shrink
    predicted_m = along(place_m + pair(x, at.chart_shift) - epoch.pivot_m, slope)

    jacobian[at.chart_datum] = 1.0
    jacobian[at.chart_slow] = epoch.sigma
    jacobian[at.sounding_gain] = epoch.now.depth_m  # not the altitude, whose relief a coarse chart lacks
    jacobian[at.sounding_lead] = along(cmath.rect(1.0, epoch.now.sums.heading_rad), slope)
    for state in (at.chart_datum, at.chart_slow, at.sounding_gain, at.sounding_lead):
        predicted_m += jacobian[state] * x[state]
    return float(epoch.values[MISS]) - predicted_m


SOUNDING = Kind(_rows, _noise, _residual)
