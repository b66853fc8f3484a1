"""What the fit of a glider takes over from the live filter."""

from dataclasses import replace

import numpy as np

from isurus_nav.live.bank import ACCEPTED
from isurus_nav.models.sources import SOURCE_NUMBER
from isurus_smoother.full.first_pass import FirstPass
from isurus_smoother.full.prepared import Prepared


def only_surfaces(dive: Prepared) -> bool:
    """Whether this is a glider with no acoustic aid and no speed sensor."""
    sources = [SOURCE_NUMBER[name] for name in ("beat", "gnss", "known")]
    unaided = np.isin(dive.source, sources).all() and "dvl_s" not in dive.setup.used
    return bool(dive.mission.platform == "glider" and unaided)


def afresh(dive: Prepared, first: FirstPass) -> FirstPass:
    """Without its verdicts. A surfacing that surprises the filter shows a current that it had not yet learnt.

    The fit is nearly linear, so it finds the wild fixes by itself, by the others of their surfacing.
    """
    if not only_surfaces(dive):
        return first
    return replace(first, verdicts=np.full(len(first.verdicts), ACCEPTED), losses=[], rivals=[], regimes=0)
