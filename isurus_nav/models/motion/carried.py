"""On deck, on a trailer, under tow or adrift at the surface: the vehicle's own sensors say nothing of its motion."""

from isurus_nav.kernel import Record, kernel
from isurus_nav.models import inputs
from isurus_nav.models.blocks import TOTAL
from isurus_nav.models.inputs import SURFACE_M
from isurus_nav.models.motion.step import CRUISES, Motion, Step

COASTING_S = 15.0  # for so long after its propeller stops, a hull is still losing its own way


@kernel
def applies(sums: Record, step: Step) -> bool:
    adrift = sums.still_s > COASTING_S and sums.depth_m < SURFACE_M and step.platform == CRUISES
    return step.row[inputs.ASHORE] > 0 or adrift


@kernel
def integrate(sums: Record, step: Step, vehicle: Record) -> complex:
    sums.motion.carried_s += step.step_s
    sums.totals[TOTAL.carried_s] += step.step_s
    if not step.row[inputs.ASHORE]:  # it may be adrift, and go with the current
        sums.motion.wet_s += step.step_s
    return 0j


CARRIED = Motion(applies, integrate)
