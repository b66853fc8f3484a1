"""The state of the full method, declared once. Offsets, priors, transition, noise and reports follow from these tables.

Lengths are acoustic: what they would measure if the mission's sound speed were right, that is (1 + scale) times their
true size, from a centre near the dive. The ranges then do not depend on the scale, and a fit gains nothing by shrinking
the world. A horizontal vector is often the complex number north + i east, so that i turns it to starboard.
"""

from collections import namedtuple
from collections.abc import Iterable
from typing import Any

from isurus_nav.models.blocks import aids, reckoning, seabed
from isurus_nav.models.blocks.aids import FIX_SOURCES, lacks_depth
from isurus_nav.models.blocks.reckoning import TOTALS, TOTALS_OF_PLATFORM, USUAL_ATTACK_RAD
from isurus_nav.models.declaration import DEG, HOUR_S

__all__ = [
    "BLOCKS",
    "DEG",
    "FIX_SOURCES",
    "GAIN",
    "HOUR_S",
    "LEVEL",
    "LEVELS",
    "TOTAL",
    "TOTALS",
    "TOTALS_OF_PLATFORM",
    "USUAL_ATTACK_RAD",
    "lacks_depth",
]

# The guesses are wary, since a filter that is too sure rejects the very measurements that would correct it. The floors
# keep a fit to perfect data from claiming millimetres.
LEVELS = (*reckoning.LEVELS, *aids.LEVELS, *seabed.LEVELS)
BLOCKS = (*reckoning.BLOCKS, *aids.BLOCKS, *seabed.BLOCKS, *aids.DORMANT_BLOCKS)


def _numbering(name: str, counts: Iterable[tuple[str, int]]) -> Any:
    """Names for the columns of an array, which compiled code reads as constants. `size` is how many there are."""
    firsts, count = {}, 0
    for field, size in counts:
        firsts[field], count = count, count + size
    numbering: Any = namedtuple(name, [*firsts, "size"])  # type: ignore[misc]
    return numbering._make([*firsts.values(), count])


TOTAL = _numbering("Total", ((name, 1) for name in TOTALS))
LEVEL = _numbering("Level", ((level.name, 1) for level in LEVELS))
GAIN = _numbering("Gain", ((block.name, block.size) for block in BLOCKS if block.gain))
