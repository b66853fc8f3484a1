"""Places a sample at its own time, through its lever arm and the attitude."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from isurus_core.arrays import Floats
from isurus_core.frames import interpolate_angle, ned_R_body, radius_95
from isurus_core.geodesy import TangentPlane
from isurus_core.log import Stream
from isurus_core.mission import Mission
from isurus_core.mission.schema import Mount
from isurus_core.track import Track
from isurus_smoother.results.gaps import covered
from isurus_smoother.results.tables import Table, geodetic_columns


@dataclass(frozen=True, kw_only=True)
class Places(Stream):
    """NaN for an instant that the track does not cover: before it, after it, or in a gap."""

    ned_m: Floats
    cov_ne_m2: Floats
    offset_ned_m: Floats  # from the body's origin


@dataclass(frozen=True)
class Placer:
    track: Track
    mission: Mission
    start_s: float
    plane: TangentPlane | None

    def place(self, time_s: Floats, offset_body_m: ArrayLike) -> Places:
        """`offset_body_m` is one lever arm, or one for each instant."""
        track, keys = self.track, self.mission.science
        known = covered(time_s, track.time_s)

        def at_samples(values: Floats) -> Floats:
            return np.where(known, np.interp(time_s, track.time_s, values), np.nan)

        offset_m = self.to_world(time_s, offset_body_m)
        ned_m = np.c_[at_samples(track.north_m), at_samples(track.east_m), at_samples(track.depth_m)] + offset_m
        cov_m2 = np.stack([at_samples(term) for term in track.cov_ne_m2.reshape(-1, 4).T], axis=1).reshape(-1, 2, 2)
        # A wrong heading swings the offset sideways; a wrong tilt swings its downward part any way.
        sigma_rad = np.maximum(np.radians(keys.heading_sigma_deg), at_samples(track.heading_sigma_rad))
        swing_m = sigma_rad[:, None] * np.c_[-offset_m[:, 1], offset_m[:, 0]]
        cov_m2 += swing_m[:, :, None] * swing_m[:, None, :]
        cov_m2 += (np.radians(keys.tilt_sigma_deg) * offset_m[:, 2, None, None]) ** 2 * np.eye(2)
        return Places(time_s=time_s, ned_m=ned_m, cov_ne_m2=cov_m2, offset_ned_m=offset_m)

    def to_world(self, time_s: Floats, body: ArrayLike) -> Floats:
        track, world = self.track, np.full((len(time_s), 3), np.nan)
        angles = (track.heading_rad, track.pitch_rad, track.roll_rad)
        whole = np.isfinite(sum(angles))
        known = covered(time_s, track.time_s[whole])
        if not np.any(body):
            world[known] = 0.0
        elif known.any():
            turn = ned_R_body(*(interpolate_angle(time_s[known], track.time_s[whole], rad[whole]) for rad in angles))
            world[known] = turn.apply(np.broadcast_to(np.asarray(body, float), world.shape)[known])
        return world

    def columns(self, places: Places) -> Table:
        """How every table of samples begins."""
        north_m, east_m, depth_m = places.ned_m.T
        return {
            "time": places.time_s + self.start_s,
            "north": north_m,
            "east": east_m,
            "depth": depth_m,
            **geodetic_columns(self.plane, north_m, east_m),
            "uncertainty_95": radius_95(places.cov_ne_m2),
        }


def beam_body(mount: Mount, upward: bool = False) -> Floats:
    """The unit vector along an echosounder's beam."""
    turn = ned_R_body(*np.radians([mount.yaw_deg, mount.pitch_deg, mount.roll_deg]))
    return turn.apply([0.0, 0.0, -1.0 if upward else 1.0])
