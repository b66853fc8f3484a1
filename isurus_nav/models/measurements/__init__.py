"""The kinds of measurement, and the calls by which every estimator reaches them."""

from isurus_core.arrays import Floats
from isurus_nav.kernel import Record, kernel, switch
from isurus_nav.models.algebra import fill
from isurus_nav.models.measurements import angles, places, ranges, slip, soundings
from isurus_nav.models.model import Model

# As `sources.py` numbers them.
KINDS = (
    slip.SLIP,
    places.FIX,
    places.KNOWN,
    ranges.RANGE,
    places.ACOUSTIC_FIX,
    angles.BEARINGS,
    angles.ELEVATIONS,
    soundings.SOUNDING,
    places.SPOT,
)
MOST_ROWS = 3  # as many as an epoch has values
_rows, _noise = switch([kind.rows for kind in KINDS]), switch([kind.noise for kind in KINDS])
_residual, _place = switch([kind.residual for kind in KINDS]), switch([kind.place for kind in KINDS])


@kernel
def row_count(model: Model, epoch: Record) -> int:
    return _rows(model.sources[epoch.source].kind, epoch)


@kernel
def noise_terms(model: Model, epoch: Record, row: int) -> tuple[float, float]:
    return _noise(model.sources[epoch.source].kind, epoch, row)


@kernel
def residual(model: Model, x: Floats, epoch: Record, path: int, row: int, jacobian: Floats) -> float:
    fill(jacobian, 0.0)
    return _residual(model.sources[epoch.source].kind, model, x, epoch, path, row, jacobian)


@kernel
def place_of(model: Model, x: Floats, epoch: Record) -> complex:
    return _place(model.sources[epoch.source].kind, model, x, epoch)
