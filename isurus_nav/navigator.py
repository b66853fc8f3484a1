"""What a live filter offers, and the choice between the two."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Protocol

from isurus_core.geodesy import TangentPlane
from isurus_core.mission import Beacon, Mission
from isurus_core.mission.schema import Start
from isurus_core.samples import AttitudeSample, NavEstimate, NavInput, RangeKind, RangeSample, RangeVerdict
from isurus_nav.live.navigator import FullNavigator
from isurus_nav.paper.navigator import PaperNavigator

if TYPE_CHECKING:
    from isurus_core.chart import Chart


class Navigator(Protocol):
    plane: TangentPlane | None  # the mission's origin, or one taken from the GNSS

    def add(self, sample: NavInput) -> None:
        """Takes a sample, in any order. A range is added when its reply has arrived."""

    def estimate(self, time_s: float) -> NavEstimate:
        """The estimate at `time_s`, from what has been added. The times asked for must not fall."""

    def take_verdicts(self) -> list[RangeVerdict]:
        """A verdict for each range that `estimate` has dealt with since the last call."""

    def doubts(self) -> list[str]:
        """A phrase for each present reason to doubt the mission file or the measurements."""

    def reset(self) -> None:
        """Forgets everything, the mission's start included: the position is found again from GNSS or ranges."""


def make_navigator(mission: Mission, chart: "Chart | None" = None) -> Navigator:
    """The filter that the mission asks for, compiled and ready. Only the full one uses a chart."""
    kind = FullNavigator if mission.live_method == "full" else PaperNavigator
    _rehearse(kind)
    return FullNavigator(mission, chart) if kind is FullNavigator else kind(mission)


@cache
def _rehearse(kind: Callable[[Mission], Navigator]) -> None:
    """Takes a filter through each of its compiled loops, so that no real sample has to wait for the compiler."""
    for start in (None, Start(north=0, east=0)):
        navigator = kind(Mission(beacons=(Beacon(id="A", north=1, east=0),), start=start))
        for time_s in (0.0, 1.0):
            navigator.add(AttitudeSample(time_s, 0.0))
            navigator.add(RangeSample(time_s, "A", RangeKind.RANGE, 1.0))
            navigator.estimate(time_s)
