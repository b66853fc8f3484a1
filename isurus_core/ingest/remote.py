"""What is special about the streams that another craft's instruments give: fixes, beacons' tracks and a USBL's."""

import json
import math
from typing import Any

import numpy as np

from isurus_core.arrays import Bools
from isurus_core.findings import Finding
from isurus_core.ingest.source import Source
from isurus_core.mission.reading import Input
from isurus_core.mission.schema import Origin
from isurus_core.streams import places
from isurus_core.streams.declaration import Kind

# A place that is repeated so often and for so long, and never another, is of no known time.
_NEVER_NEW = 30
_NEVER_NEW_S = 30.0


def drop_held(source: Source, findings: list[Finding]) -> None:
    """Positioning software holds its last answer until it has another, and that is no new measurement."""
    values = np.column_stack([source.raw[name] for name in source.kind.held])
    known = np.isfinite(values).any(axis=1)
    values = np.nan_to_num(values, nan=np.inf)
    held = np.zeros(len(values), bool)
    for own in source.kind.instruments(source.raw):
        rows = np.flatnonzero(own & known)
        held[rows[1:]] = (values[rows[1:]] == values[rows[:-1]]).all(axis=1)
    if source.kind.place and len(held) >= _NEVER_NEW and held[1:].all() and np.ptp(source.time_s) > _NEVER_NEW_S:
        message = f"{source.label} gives one and the same place for {np.ptp(source.time_s):.0f} s, so it is not used"
        cure = "The positioning system did not follow the vehicle. If you know a place, give it under edits.positions."
        findings.append(source.finding("frozen", "warning", message, cure, size=source.drop(known, "frozen")))
    elif count := source.drop(held, "held"):
        message = f"{source.label}: {count:,} of {len(held):,} rows only repeat the one before, and are left out"
        findings.append(source.finding("held_values", "info", message, "Nothing is needed."))


class HeldWatch:
    """The same for one instrument's samples as they arrive."""

    def __init__(self, kind: Kind) -> None:
        self._indices = [kind.index_of(column) for column in kind.held]
        self._last: list[float] | None = None

    def is_held(self, sample: Any) -> bool:
        before = self._last
        self._last = [sample[index] for index in self._indices if not math.isnan(sample[index])]
        return bool(self._last) and self._last == before


def settle_places(source: Source, near: Origin | None, given: Input, findings: list[Finding]) -> None:
    """Brings the places into degrees, and drops those far from `near`, or without it from the others."""
    raw = source.raw
    label = source.label
    stream = source.kind.name
    on_globe = np.isfinite(raw["latitude"])
    far: Bools = np.hypot(raw["north"], raw["east"]) > places.FARTHEST_M
    if far.any() and far.mean() > 0.5:
        message = f"{label}: north and east lie over {places.FARTHEST_M / 1e3:.0f} km from the origin; are they UTM's?"
        cure = f"Map UTM as northing and easting under inputs.{stream}.fields, or give their unit or offset there."
        findings.append(source.finding("far_from_origin", "error", message, cure))
    if on_globe.any():
        latitude = raw["latitude"][on_globe]
        longitude = raw["longitude"][on_globe]
        middle = np.argsort(latitude)[len(latitude) // 2]
        if places.are_exchanged(latitude[middle], longitude[middle], near):
            message = (
                f"{label}: latitude and longitude are exchanged: the places lie at latitude {latitude[middle]:.3f}"
            )
            first, second = (json.dumps(given.field_of(name)) for name in ("latitude", "longitude"))
            remedy = f"inputs.{stream}.fields: {{latitude: {{field: {second}}}, longitude: {{field: {first}}}}}"
            cure = f"To exchange them, add `{remedy}` to the mission."
            findings.append(source.finding("axes_exchanged", "error", message, cure, remedy=remedy))
            source.drop(on_globe, "exchanged")
            return
        latitude, longitude = places.in_degrees(latitude, longitude, near, label, findings, stream)
        raw["latitude"][on_globe] = latitude
        raw["longitude"][on_globe] = longitude
        at = latitude[middle], longitude[middle]
        far[on_globe] = ~places.is_near(latitude, longitude, *((near.latitude, near.longitude) if near else at))
        if far[on_globe].mean() > 0.5:
            message = f"{label}: the places lie at {at[0]:.6g}, {at[1]:.6g}, far from the dive"
            cure = f"Check the origin's signs, or give their unit or scale under inputs.{stream}.fields."
            findings.append(source.finding("far_from_origin", "error", message, cure))
    if source.drop(far, "far_from_origin") and far.mean() <= 0.5:
        message = f"{label}: {far.sum():,} of {len(far):,} places lie far from the dive, and are left out"
        findings.append(source.finding("far_from_origin", "warning", message, "Map `valid`, if the source marks them."))
