"""The seabed, from the vehicle's depth and the tilted range of its altimeter."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy

from isurus_core.arrays import Bools, Floats, Ints
from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.formats.times import FIRST_SERIAL_DAY, LAST_SERIAL_DAY
from isurus_core.log import is_within
from isurus_core.payload import Altitude
from isurus_core.readers import read_table
from isurus_smoother.results.gaps import covered
from isurus_smoother.results.tables import Table
from isurus_smoother.science.georeference import Placer, beam_body

SURFACE_DATUM = "the sea surface during the dive (no tide applied)"
START_DATUM = "the sea surface as the dive began (the tide that the ranges show is applied)"
TIDE_DATUM = "the zero of the tide table"
_NEVER = np.empty((0, 2))
_WINDOW = 9  # soundings, in the running median


@dataclass(frozen=True)
class Tide:
    time_s: Floats  # on the log's own clock
    height_m: Floats  # of the surface above the datum
    findings: tuple[Finding, ...] = ()  # about its table

    def at(self, time_s: Floats) -> Floats:
        """NaN beyond the table. The curve levels off at high and low water, so a table of only those will do."""
        from scipy.interpolate import PchipInterpolator

        height_m = PchipInterpolator(self.time_s, self.height_m)(time_s)
        return np.where(covered(time_s, self.time_s), height_m, np.nan)


def read_tide(path: Path) -> Tide:
    findings: list[Finding] = []
    table = read_table(path, ["height"], units={"height": "m"}, findings=findings)
    known = np.isfinite(table["time"] + table["height"])
    time_s, firsts = np.unique(table["time"][known], return_index=True)
    height_m = table["height"][known][firsts]
    if len(time_s) < 2:
        raise InputError(f"{path} needs a height at two times or more")
    if time_s[0] > FIRST_SERIAL_DAY and time_s[-1] < LAST_SERIAL_DAY and np.median(np.diff(time_s)) < 1:
        raise InputError(f"{path}: the times seem to count a spreadsheet's days; save them as dates with their hours")
    if np.ptp(height_m) > 20:
        raise InputError(f"{path}: the heights span {np.ptp(height_m):.0f} m, more than any tide: give them in metres")
    return Tide(time_s, height_m, tuple(findings))


def soundings(altitude: Altitude, placer: Placer, tide: Tide | None, dry_s: Floats = _NEVER) -> Table:
    """A row for each echo. The position is that of the beam's footprint, and `depth` that of the seabed there."""
    altitude = altitude.take(np.isfinite(altitude.altitude_m) & (altitude.altitude_m > 0))
    mount, keys = placer.mission.mounts.echosounder, placer.mission.science
    places = placer.place(altitude.time_s, mount.lever_body_m + altitude.altitude_m[:, None] * beam_body(mount))
    table = placer.columns(places)
    track = placer.track
    tide_m = tide.at(table["time"]) if tide else np.interp(altitude.time_s, track.time_s, track.tide_m)
    vehicle_sigma_m = np.maximum(np.interp(altitude.time_s, track.time_s, track.depth_sigma_m), keys.depth_sigma)
    tide_sigma_m = np.interp(altitude.time_s, track.time_s, track.tide_sigma_m) * (tide is None)
    depth_m = places.ned_m[:, 2] - tide_m

    suspect = is_within(altitude.time_s, dry_s)
    known = np.isfinite(places.ned_m.sum(axis=1) + depth_m) & ~suspect
    variance_m2 = np.full(len(places), np.nan)
    if known.any():
        suspect[known], scatter_m = _spikes_and_scatter(depth_m[known])
        slope, roughness = _slopes(places.ned_m[known, :2], depth_m[known], ~suspect[known])
        cov_m2, offset_m = places.cov_ne_m2[known], places.offset_ned_m[known]
        variance_m2[known] = (
            scatter_m**2
            + vehicle_sigma_m[known] ** 2
            + tide_sigma_m[known] ** 2
            + (keys.altitude_sigma_share * offset_m[:, 2]) ** 2
            + np.radians(keys.tilt_sigma_deg) ** 2 * (offset_m[:, :2] ** 2).sum(axis=1)
            # On a slope, the right depth in the wrong place is a wrong depth.
            + np.einsum("ni,nij,nj->n", slope, cov_m2, slope)
            + roughness * np.trace(cov_m2, axis1=1, axis2=2) / 2
        )
    return table | {
        "depth": depth_m,
        "depth_uncertainty_95": 1.96 * np.sqrt(variance_m2),
        "altitude": altitude.altitude_m,
        **({"tide": tide_m} if tide or track.tide_m.any() else {}),
        "suspect": suspect,
    }


def trusted(table: Table) -> Table:
    """The soundings that go into a grid."""
    rows = np.isfinite(table["north"] + table["depth"]) & ~table["suspect"]
    return {name: values[rows] for name, values in table.items()}


def cell_means(xy_m: Floats, values: Floats, cell_m: float) -> tuple[Floats, Floats, Ints]:
    """The mean position and value in each occupied cell, and each point's cell."""
    column, row = np.floor((xy_m - xy_m.min(axis=0)) / cell_m).astype(np.int64).T
    _, cell, count = np.unique(column * (row.max() + 1) + row, return_inverse=True, return_counts=True)
    means = np.array([np.bincount(cell, part) / count for part in (*xy_m.T, values)]).T
    return means[:, :2], means[:, 2], cell


def _spikes_and_scatter(depth_m: Floats) -> tuple[Bools, float]:
    """A spike, such as a fish, is far from the running median. A cliff is not."""
    if len(depth_m) < _WINDOW:
        return np.zeros(len(depth_m), bool), 0.0
    # A spike spoils three second differences, so the scatter is first judged by the quietest quarter of them.
    quiet_m = 3.138 * float(np.quantile(np.abs(np.diff(depth_m, 2)), 0.25)) / np.sqrt(6)
    spikes = np.zeros(len(depth_m), bool)
    for _ in range(2):  # in a burst of them, the median is one too
        left_m = depth_m[~spikes]
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(left_m, _WINDOW // 2, "reflect"), _WINDOW)
        spikes[~spikes] = np.abs(left_m - np.median(windows, axis=1)) > max(6 * quiet_m, 0.5)
        if spikes.all():
            break
    bends_m = np.diff(depth_m[~spikes], 2)
    return spikes, 1.4826 * float(np.median(np.abs(bends_m))) / np.sqrt(6) if len(bends_m) else quiet_m


def _slopes(ne_m: Floats, depth_m: Floats, good: Bools) -> tuple[Floats, Floats]:
    """The seabed's gradient at each sounding, and the mean square of what that may miss.

    One line shows the slope along itself only. Across it, the slope is that of a plane through the neighbouring lines.
    """
    if good.sum() < _WINDOW:
        return np.zeros_like(ne_m), np.zeros(len(ne_m))
    cell_m = 2.0
    while len((cells := cell_means(ne_m[good], depth_m[good], cell_m))[1]) > 8000:
        cell_m *= 1.5
    centres_m, depths_m, _ = cells
    tree = scipy.spatial.KDTree(centres_m)
    neighbours = tree.query(centres_m, [*range(1, min(len(centres_m), 80) + 1)])[1]

    def fit(rows: Ints, prior: Floats) -> tuple[Floats, Floats]:
        """And the share of the prior that is left in it, in the least known direction."""
        across_m = centres_m[rows] - centres_m[rows].mean(axis=1, keepdims=True)
        normal = across_m.transpose(0, 2, 1) @ across_m / rows.shape[1] + np.eye(2)
        pull = np.einsum("nki,nk->ni", across_m, depths_m[rows]) / rows.shape[1] + prior
        return np.linalg.solve(normal, pull[..., None])[..., 0], 1 / np.linalg.eigvalsh(normal)[:, 0]

    wide, unseen = fit(neighbours, np.zeros_like(centres_m))
    near, _ = fit(neighbours[:, :7], wide)
    roughness = ((near - wide) ** 2).sum(axis=1)[neighbours].mean(axis=1) + unseen * np.mean((near**2).sum(axis=1))
    nearest = tree.query(ne_m)[1]
    return near[nearest], roughness[nearest]
