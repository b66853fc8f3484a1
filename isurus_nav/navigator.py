"""What a live filter offers, and the choice between the two."""

from typing import Protocol

from isurus_core.geodesy import TangentPlane
from isurus_core.mission import Mission
from isurus_core.samples import NavEstimate, NavInput, RangeVerdict
from isurus_nav.paper.navigator import PaperNavigator


class Navigator(Protocol):
    plane: TangentPlane | None  # the mission's origin, or one taken from the GNSS

    def add(self, sample: NavInput) -> None:
        """Takes a sample, in any order. A range is added when its reply has arrived."""

    def estimate(self, time_s: float) -> NavEstimate:
        """The estimate at `time_s`, from what has been added. The times asked for must not fall."""

    def take_verdicts(self) -> list[RangeVerdict]:
        """A verdict for each range that `estimate` has dealt with since the last call."""

    def reset(self) -> None:
        """Forgets everything, the mission's start included: the position is found again from GNSS or ranges."""


def make_navigator(mission: Mission) -> Navigator:
    """The filter that the mission asks for, compiled and ready."""
    return PaperNavigator(mission)
