"""Feeds a log to a live filter, each sample when it would have arrived."""

from collections.abc import Iterator
from itertools import starmap
from typing import Any

import numpy as np

from isurus_core import samples
from isurus_core.arrays import Floats
from isurus_core.log import Log, Ranges, Stream
from isurus_core.mission import Mission
from isurus_core.pings import pings_of
from isurus_core.track import Track
from isurus_nav.navigator import Navigator

CHUNK_ROWS = 5000  # Python objects exist for so many attitude samples at a time


def _range_samples(ranges: Ranges) -> list[samples.RangeSample]:
    moving = np.isfinite(ranges.beacon_ned_m[:, 0]).tolist()
    places = [tuple(ranges.beacon_ned_m[row]) if moves else None for row, moves in enumerate(moving)]
    columns = (ranges.time_s, ranges.beacon, ranges.kind, ranges.value, ranges.sigma)
    return list(map(samples.RangeSample._make, zip(*(column.tolist() for column in columns), places, strict=True)))


def arrivals(log: Log, mission: Mission) -> Iterator[list[samples.NavInput]]:
    """For each attitude sample, what has arrived since the one before, ending with itself."""
    attitude, gnss, known = log.attitude, log.gnss, log.positions
    further: dict[Any, Stream] = {
        samples.ThrustSample: log.thrust,
        samples.BeaconSample: log.beacons,
        samples.FixSample: log.fixes,
        samples.UsblSample: log.usbl,
    }
    if log.chart is not None:
        further[samples.AltitudeSample] = log.stream("altitude")
    streams: list[tuple[type, tuple[Floats, ...]]] = [
        (samples.PropellerSample, (log.propeller.time_s, log.propeller.rpm)),
        (samples.VelocitySample, (log.velocity.time_s, *log.velocity.body_mps.T)),
        (samples.DepthSample, (log.depth.time_s, log.depth.depth_m)),
        (samples.GnssSample, (gnss.time_s, gnss.latitude_deg, gnss.longitude_deg, gnss.sigma_m)),
        (samples.PositionSample, (known.time_s, known.north_m, known.east_m, known.sigma_m)),
        *((kind, tuple(getattr(rows, name) for name in kind._fields)) for kind, rows in further.items()),
        (samples.AttitudeSample, (attitude.time_s, attitude.heading_rad, attitude.pitch_rad, attitude.roll_rad)),
    ]
    due = [np.searchsorted(attitude.time_s, columns[0]) for _, columns in streams]
    arrival_s = pings_of(log.ranges, mission).arrival_s
    ranges = _range_samples(log.ranges.take(np.argsort(arrival_s, kind="stable")))
    ranges_due = np.searchsorted(attitude.time_s, np.sort(arrival_s))

    for first in range(0, len(attitude), CHUNK_ROWS):
        span = (first, min(first + CHUNK_ROWS, len(attitude)))
        batches: list[list[samples.NavInput]] = [[] for _ in range(*span)]
        part = slice(*np.searchsorted(ranges_due, span))
        for row, sample in zip(ranges_due[part].tolist(), ranges[part], strict=True):
            batches[row - first].append(sample)
        for (kind, columns), rows in zip(streams, due, strict=True):
            part = slice(*np.searchsorted(rows, span))
            made = starmap(kind, zip(*(column[part].tolist() for column in columns), strict=True))
            for row, sample in zip(rows[part].tolist(), made, strict=True):
                batches[row - first].append(sample)
        yield from batches


def estimates(log: Log, mission: Mission, navigator: Navigator) -> Iterator[samples.NavEstimate]:
    for batch in arrivals(log, mission):
        for sample in batch:
            navigator.add(sample)
        yield navigator.estimate(batch[-1].time_s)


def replay(log: Log, mission: Mission, navigator: Navigator) -> Track:
    leading = ((*estimate[:10], estimate.var_heading_rad2) for estimate in estimates(log, mission, navigator))
    table = np.asarray(np.fromiter(leading, np.dtype((float, 11)), len(log.attitude)), float)
    time_s, north_m, east_m, depth_m, heading_rad, pitch_rad, roll_rad = table.T[:7]
    return Track(
        time_s=time_s,
        north_m=north_m,
        east_m=east_m,
        depth_m=depth_m,
        heading_rad=heading_rad,
        pitch_rad=pitch_rad,
        roll_rad=roll_rad,
        heading_sigma_rad=np.sqrt(table[:, 10]),
        cov_ne_m2=table[:, [7, 8, 8, 9]].reshape(-1, 2, 2),
    )
