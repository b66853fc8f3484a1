"""The fit's verdict on every range, bearing and finished fix of the log."""

from dataclasses import replace

import numpy as np

from isurus_core.arrays import Floats, Ints, Strings
from isurus_core.beacon_tracks import local_m
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.pings import Pings
from isurus_nav.compiled import compiled
from isurus_nav.kernel import Records
from isurus_nav.live.bank import IN_BURST, REFLECTED
from isurus_nav.models import measurements, sources
from isurus_nav.models.algebra import add_pair
from isurus_nav.models.blocks import FIX_SOURCES
from isurus_nav.models.measurements.angles import RANGE
from isurus_nav.models.model import Model
from isurus_nav.models.prior import centre_m
from isurus_smoother.full.fit import Fit
from isurus_smoother.full.prepared import spaced
from isurus_smoother.inputs import is_covered, residuals_of
from isurus_smoother.solution import BeaconPath, BearingResiduals, FixResiduals, Residuals


@compiled
def _raw_places(model: Model, x: Floats, epochs: Records, places_m: Floats) -> None:
    for k in range(len(epochs)):
        add_pair(places_m[k], 0, measurements.place_of(model, x, epochs[k]))


def beacon_paths(log: Log, mission: Mission) -> dict[str, BeaconPath]:
    tracks, place_m, paths = log.beacons, local_m(log.beacons, mission.plane), {}
    for beacon in mission.beacons:
        if beacon.moving and (its := (tracks.beacon == beacon.id) & np.isfinite(place_m)).any():
            paths[beacon.id] = BeaconPath(
                time_s=tracks.time_s[its], north_m=place_m[its].real, east_m=place_m[its].imag
            )
    return paths


class Verdicts:
    """`log` is as it was given, and `epoch_rows` says which of its rows each epoch comes from."""

    def __init__(self, fit: Fit, residual_m: Floats, log: Log, pings: Pings, epoch_rows: Ints) -> None:
        self._fit, self._residual_m, self._log, self._epoch_rows = fit, residual_m, log, epoch_rows
        self._pings = replace(pings, time_s=np.r_[log.ranges.time_s, log.usbl.time_s])

    def _of_kind(self, kind: int) -> tuple[Ints, Ints]:
        """The fit's rows, and their epochs."""
        rows = np.flatnonzero(self._fit.chain.row_kinds == kind)
        return rows, self._fit.chain.row_epochs[rows]

    def _reasons(self, unused: Strings, rows: Ints, epochs: Ints) -> Strings:
        reasons = unused.astype("U20")
        reasons[self._epoch_rows[epochs]] = np.where(self._fit.trust[rows] > 0.5, "ok", "outlier")
        return reasons

    def ranges(self) -> Residuals:
        (rows, epochs), fit = self._of_kind(sources.RANGE), self._fit
        believed, modes, residual_m = fit.trust[rows] > 0.5, fit.modes[epochs], self._residual_m[rows]
        cases = [believed & (modes == REFLECTED), believed, modes == IN_BURST, residual_m > 0]
        reasons = np.select(cases, ["reflected", "ok", "burst", "too_long"], "too_short")
        return residuals_of(self._pings, self._epoch_rows[epochs], residual_m, reasons)

    def fixes(self) -> FixResiduals | None:
        (rows, epochs), fixes = self._of_kind(sources.ACOUSTIC_FIX), self._log.fixes
        if not len(fixes):
            return None
        place_m, miss_m = local_m(fixes, self._fit.dive.mission.plane), np.full(len(fixes), complex(np.nan, np.nan))
        axis = self._fit.dive.epochs["ellipse"]["axis"][epochs[::2]]
        miss_m[self._epoch_rows[epochs[::2]]] = axis * self._residual_m[rows].view(complex)
        unused = np.select(
            [~np.isfinite(place_m), ~is_covered(self._log, fixes.time_s)], ["impossible_value", "outside_log"], ""
        ).astype("U20")
        for source in np.unique(fixes.source):
            its = (fixes.source == source) & (unused == "")
            unused[its] = np.where(spaced(fixes.time_s[its], FIX_SOURCES[0]), "same_ping", "same_second")
        reasons = self._reasons(unused, rows, epochs)
        return FixResiduals(
            time_s=fixes.time_s,
            source=fixes.source,
            north_m=place_m.real,
            east_m=place_m.imag,
            residual_north_m=miss_m.real,
            residual_east_m=miss_m.imag,
            accepted=reasons == "ok",
            reason=reasons,
        )

    def bearings(self) -> BearingResiduals | None:
        (rows, epochs), usbl, fit = self._of_kind(sources.BEARING), self._log.usbl, self._fit
        if not len(usbl):
            return None
        heard, its = fit.dive.epochs[epochs], self._epoch_rows[epochs]
        (residual_rad, tilted_rad), place_m = np.full((2, len(usbl)), np.nan), np.full((len(usbl), 2), np.nan)
        if len(rows):
            found_m, centre = np.zeros((len(rows), 2)), centre_m(fit.dive.mission)
            _raw_places(fit.chain.model, fit.stated.mean, heard, found_m)
            place_m[its] = found_m + np.array([centre.real, centre.imag])
            down_m = heard["now"]["depth_m"] - heard["there"]["depth_m"]
            flat_m = np.sqrt(np.maximum(heard["values"][:, RANGE] ** 2 - down_m**2, 1.0))
            residual_rad[its] = np.clip(self._residual_m[rows] / flat_m, -np.pi, np.pi)
        tilts, tilt_epochs = self._of_kind(sources.ELEVATION)
        tilted_rad[self._epoch_rows[tilt_epochs]] = (
            self._residual_m[tilts] / fit.dive.epochs["values"][tilt_epochs, RANGE]
        )
        faults = self._pings.fault[self._pings.by_usbl]
        unused = np.where(
            faults != "", faults, np.where(np.isfinite(usbl.bearing_rad), "no_beacon_heading", "impossible_value")
        )
        reasons = self._reasons(unused, rows, epochs)
        return BearingResiduals(
            time_s=usbl.time_s,
            beacon=usbl.beacon,
            bearing_rad=usbl.bearing_rad,
            residual_rad=residual_rad,
            accepted=reasons == "ok",
            reason=reasons,
            elevation_residual_rad=tilted_rad,
            north_m=place_m[:, 0],
            east_m=place_m[:, 1],
        )
