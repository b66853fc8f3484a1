"""Each dive is smoothed about its own origin, as it would be alone. This carries places to the site's and back."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.chart import Chart
from isurus_core.evidence import Belief
from isurus_core.geodesy import TangentPlane
from isurus_smoother.full.shared import BEACON
from isurus_smoother.results.tables import Table
from isurus_smoother.site.site import SiteDive
from isurus_smoother.solution import BeaconEstimate

MaybeTable = TypeVar("MaybeTable", Table, Table | None)


@dataclass(frozen=True)
class Between:
    """Within one site the two norths differ too little to matter to a covariance."""

    source: TangentPlane | None
    target: TangentPlane | None

    @property
    def back(self) -> "Between":
        return Between(self.target, self.source)

    def places(self, north_m: Floats, east_m: Floats) -> tuple[Floats, Floats]:
        if self.source is None or self.target is None or self.source == self.target:
            return north_m, east_m
        return self.target.to_local(*self.source.to_geodetic(north_m, east_m))

    def belief(self, belief: Belief) -> Belief:
        north, east = (
            [k for k, term in enumerate(belief.terms) if (term.part, term.name) == (BEACON, axis)]
            for axis in ("north", "east")
        )
        mean = belief.mean.copy()
        mean[north], mean[east] = self.places(mean[north], mean[east])
        return replace(belief, mean=mean)

    def beacon(self, found: BeaconEstimate) -> BeaconEstimate:
        north_m, east_m = self.places(np.array(found.north_m), np.array(found.east_m))
        return replace(found, north_m=float(north_m), east_m=float(east_m))

    def _table(self, table: MaybeTable) -> MaybeTable:
        if table is None:
            return None
        return table | dict(zip(("north", "east"), self.places(table["north"], table["east"]), strict=True))

    def dive(self, dive: SiteDive) -> SiteDive:
        lines = tuple(
            replace(one, line=replace(one.line, ends_ne_m=np.column_stack(self.places(*one.line.ends_ne_m.T))))
            for one in dive.verdict.lines
        )
        return replace(
            dive,
            verdict=replace(dive.verdict, lines=lines),
            track=self._table(dive.track),
            soundings=self._table(dive.soundings),
            ctd=self._table(dive.ctd),
        )

    def chart(self, chart: Chart) -> Chart:
        if self.source == self.target:
            return chart
        south_m, north_m, west_m, east_m = chart.bounds_m
        corners_m = self.places(np.array([south_m, south_m, north_m, north_m]), np.array([west_m, east_m] * 2))
        axes_m = [np.arange(along_m.min(), along_m.max() + chart.cell_m, chart.cell_m) for along_m in corners_m]
        there_m = self.back.places(*np.meshgrid(*axes_m, indexing="ij"))
        sigma_m = None if chart.sigma_m is None else chart.sample(chart.sigma_m, *there_m)
        return replace(chart, first_m=(axes_m[0][0], axes_m[1][0]), depth_m=chart.at(*there_m), sigma_m=sigma_m)
