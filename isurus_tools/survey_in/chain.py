"""The smoother's chain of epochs for a boat, whose track is known but for its GNSS's errors and its lever arm.

The shared measurements take the vector from a beacon to the vehicle, less a known track of the beacon's. Here the
vehicle stays at the centre, and the boat's track stands there with the opposite sign.
"""

import numpy as np

from isurus_core.arrays import Floats, Ints
from isurus_nav.kernel import Records
from isurus_nav.models.blocks import TOTAL
from isurus_nav.models.epochs import EPOCH
from isurus_nav.models.layout import Layout
from isurus_nav.models.measurements import angles
from isurus_nav.models.prior import centre_m
from isurus_nav.models.sources import FIRST_BEACON, SOURCE_NUMBER
from isurus_smoother.full.linearise import Chain, Linearised
from isurus_tools.survey_in.boat import EARTH_RADIUS_M, Vectors
from isurus_tools.survey_in.replies import Replies


class BoatChain(Chain):
    """Each epoch has one row. `depths_m` are about those of the beacons."""

    def __init__(self, layout: Layout, replies: Replies, depths_m: Floats) -> None:
        super().__init__(layout, _epochs(replies), np.column_stack([0 * depths_m, depths_m]))
        self.replies = replies
        self.depths_m = depths_m
        self.row_exposures = self.row_exposures / replies.count
        self.row_fixed = self.row_fixed / replies.count
        self._antenna_m = replies.antenna_m - centre_m(layout.setup.mission)
        self._lever = layout["lever"]
        self._heave = layout["heave"][0]
        self._gnss_shares: dict[int, Floats | float] = {
            layout["boat_white"][0]: replies.count**-0.5,
            layout["boat_slow"][0]: 1.0,
            layout["boat_lasting"][0]: 1.0,
        }
        self._last: tuple[Floats, Linearised] | None = None

    def linearise(self, states: Floats, paths: Ints) -> Linearised:
        """A step's trial and the next step ask for the same states, which no fit changes in place."""
        if self._last is None or self._last[0] is not states:
            self._place_transducer(states)
            line = super().linearise(states, paths)
            self._add_boat_slopes(states[0], line.jacobians)
            self._last = states, line
        return self._last[1]

    def _place_transducer(self, states: Floats) -> None:
        replies = self.replies
        lever_m = states[0, self._lever]
        error_m = sum(share * _vectors(states, first) for first, share in self._gnss_shares.items())
        place_m = self._antenna_m + replies.level_axes @ lever_m - np.reshape(error_m, (-1, 1))
        depth_m = replies.sinking_axes @ lever_m - states[0, self._heave] * replies.rise_m

        there = self.epochs["there"]
        there["place_m"] = -place_m[:, ::-1]
        there["steady_m"] = -place_m.mean(axis=1)
        self.epochs["since"]["depth_m"] = depth_m[:, 0]
        self.epochs["now"]["depth_m"] = depth_m[:, 1]
        # The sea falls away from above a beacon, which shows over a deep one.
        at = self.layout.at
        beacon_m = _vectors(states[0], at.beacon_place + 2 * replies.beacon) / (1 + states[0, at.scale])
        there["lowered_m"] = -(np.abs(place_m[:, 0] - beacon_m) ** 2) / (2 * EARTH_RADIUS_M)

    def _add_boat_slopes(self, x: Floats, jacobians: Floats) -> None:
        replies = self.replies
        by_place = (1 + x[self.layout.at.scale]) * _vectors(jacobians, self.layout.at.position)
        by_depth = jacobians[:, self.layout.at.draught]
        # A range has half of its slope at each end of the flight, and a bearing all of it at the reception.
        ends = np.where(replies.is_range[:, None], 0.5, [0.0, 1.0])
        level_axes = np.einsum("ke,kea->ka", ends, replies.level_axes)
        sinking_axes = np.einsum("ke,kea->ka", ends, replies.sinking_axes)
        jacobians[:, self._lever] = (by_place.conj()[:, None] * level_axes).real + by_depth[:, None] * sinking_axes
        jacobians[:, self._heave] = -by_depth * np.einsum("ke,ke->k", ends, replies.rise_m)
        for first, share in self._gnss_shares.items():
            jacobians[:, first] = -share * by_place.real
            jacobians[:, first + 1] = -share * by_place.imag


def _vectors(states: Floats, first: int | Ints) -> Vectors:
    return states[..., first] + 1j * states[..., first + 1]


def _epochs(replies: Replies) -> Records:
    epochs = np.zeros(len(replies), EPOCH)
    epochs["since_s"] = replies.time_s
    epochs["time_s"] = replies.time_s + replies.flight_s
    epochs["beacon"] = replies.beacon
    epochs["source"] = np.where(replies.is_range, FIRST_BEACON + replies.beacon, SOURCE_NUMBER["bearing"])
    epochs["values"][:, angles.RANGE] = replies.range_m
    epochs["values"][:, angles.BEARING] = np.where(replies.is_range, replies.range_m, replies.bearing_rad)
    epochs["there"]["velocity_mps"] = -replies.velocity_mps
    epochs["there"]["doubt_m"] = np.sqrt(replies.unsure_m2)
    sums = epochs["now"]["sums"]
    sums["totals"][:, TOTAL.time_s] = replies.time_s
    sums["heading_rad"], sums["pitch_rad"], sums["roll_rad"] = replies.attitude_rad.T
    return epochs
