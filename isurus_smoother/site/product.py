"""From a site's dives to its map and its checks. Nothing here is worded or written."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from isurus_core.arrays import Bools
from isurus_smoother.results.tables import Table
from isurus_smoother.science.soundings import trusted
from isurus_smoother.site import s44
from isurus_smoother.site.crossings import crossings, disagree, involving
from isurus_smoother.site.gaps import Coverage, coverage
from isurus_smoother.site.levelling import Levels, level
from isurus_smoother.site.points import Points
from isurus_smoother.site.seabed import Seabed, seabed
from isurus_smoother.site.site import Site, SiteDive

NO_SOUNDINGS, NOT_BELIEVED, DISAGREES = "no_soundings", "not_believed", "disagrees"
_LEAST_CROSSINGS = 6  # by which other dives vouch for each other
_RELATIVE_DATUM = "the mean of the sea surface during the dives (no tide table was given, so it is no chart datum)"


@dataclass(frozen=True)
class Product:
    site: Site
    unmapped: Mapping[int, str]  # why, for each dive whose soundings are not in the map
    levels: Levels
    crossings: Table  # of all dives, mapped or not
    seabed: Seabed | None = None
    coverage: Coverage = field(default_factory=Coverage)
    orders: tuple[s44.Met, ...] = ()
    widened_by: float = 1.0  # the factor on the soundings' uncertainty that the crossings called for

    @property
    def datum(self) -> str:
        return self.site.datum or _RELATIVE_DATUM

    @property
    def mapped_crossings(self) -> Bools:
        return ~involving(self.crossings, list(self.unmapped))

    @property
    def checks(self) -> Bools:
        """The crossings that test the map."""
        return np.asarray(self.mapped_crossings & self.crossings["is_check"])

    @property
    def order(self) -> s44.Order | None:
        """The standard is for depths that are reduced to a datum, so there is none without a tide table."""
        return next((met.order for met in self.orders if met.both >= s44.ENOUGH and self.site.datum), None)

    @property
    def sounded_share(self) -> float:
        """Of the area, by a usual beam. Passes over the same ground count once."""
        if not self.seabed or not self.coverage.area_m2:
            return np.nan
        dives = [dive.after for index, dive in enumerate(self.site.dives) if index not in self.unmapped]
        altitude_m = np.concatenate([trusted(dive.soundings)["altitude"] for dive in dives if dive.soundings])
        footprint_m = 2 * float(np.median(altitude_m)) * np.tan(np.radians(s44.BEAM_DEG / 2))
        cells = np.floor(self.seabed.points.ne_m / footprint_m) @ np.array([1, 1j])
        return float(min(len(np.unique(cells)) * footprint_m**2 / self.coverage.area_m2, 1.0))


def product(site: Site, cell_m: float | None = None) -> Product:
    dives = [dive.after for dive in site.dives]
    points = Points.of([dive.soundings for dive in dives])
    unmapped = {index: why for index, dive in enumerate(dives) if (why := _unfit(dive, (points.dive == index).any()))}
    while True:
        levels = level(points.take(~np.isin(points.dive, list(unmapped))), site.datum is not None)
        table = crossings(site, points, levels)
        mapped = ~involving(table, list(unmapped))
        if (odd := _odd_one_out(table, mapped)) is None:
            break
        unmapped[odd] = DISAGREES
    if not len(levels.points):
        return Product(site, unmapped, levels, table)

    widened_by = _widening(table, mapped)
    bed = seabed(levels, cell_m, widened_by)
    thu_m = widened_by * bed.points.radius_95_m
    orders = s44.shares_met(bed.points.depth_m, thu_m, 1.96 * bed.points.sigma_m)
    covered = coverage(bed.chart, dives, bed.points.ne_m)
    return Product(site, unmapped, levels, table, bed, covered, tuple(orders), widened_by)


def _unfit(dive: SiteDive, has_soundings: bool) -> str:
    """A dive that is only uncertain is kept, since its soundings count for no more than their uncertainty allows."""
    if not has_soundings:
        return NO_SOUNDINGS
    return "" if dive.believed else NOT_BELIEVED


def _odd_one_out(table: Table, mapped: Bools) -> int | None:
    """The dive that disagrees most with those that it crosses, where these agree with others."""
    between = mapped & (table["dive_1"] != table["dive_2"])
    outside = np.abs(table["difference_levelled"]) > table["allowed_95"]

    def dives_of(rows: Bools) -> list[int]:
        return list(np.unique([table["dive_1"][rows], table["dive_2"][rows]]).tolist())

    odd = {}
    for dive in dives_of(between):
        own = between & involving(table, [dive])
        vouching = between & ~own & involving(table, dives_of(own))
        if disagree(table, own) and vouching.sum() >= _LEAST_CROSSINGS and not disagree(table, vouching):
            odd[dive] = outside[own].mean()
    return max(odd, key=lambda dive: odd[dive], default=None)


def _widening(table: Table, mapped: Bools) -> float:
    """Each pair of dives is judged too, since many crossings that agree must not outvote those that do not."""
    pair = table["dive_1"] + 1j * table["dive_2"]
    groups = [mapped, *(mapped & (pair == each) for each in np.unique(pair[mapped]))]
    ratio = np.abs(table["difference_levelled"]) / table["allowed_95"]
    return max((float(np.quantile(ratio[rows], 0.95)) for rows in groups if disagree(table, rows)), default=1.0)
