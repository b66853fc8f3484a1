"""Finds values that no vehicle gives, and names the unit in which they would be usual."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.doctor.remedies import with_scale, with_unit
from isurus_core.findings import Finding
from isurus_core.formats.times import CALENDAR_S
from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.payload import Ctd
from isurus_core.pings import pings_of
from isurus_core.samples import RangeKind
from isurus_core.streams.reading import ANGLES
from isurus_core.streams.velocity import AXES

_ALIKE = {"heading_deg": tuple(ANGLES), "forward": AXES}  # the quantities that share a unit


def _typical(values: Floats, percentile: float = 50) -> float:
    known = values[np.isfinite(values)]
    return float(np.percentile(known, percentile)) if len(known) else 0.0


def _sparsest_s(log: Log, mission: Mission) -> float:
    """Between headings. A glider's may come at any rate, if its clock tells the date or its depths come sooner."""
    if mission.platform != "glider":
        return 10.0
    is_sound = log.start_s > CALENDAR_S or 0 < _typical(np.diff(log.depth.time_s)) < 200
    return np.inf if is_sound else 200.0


def check_units(log: Log, mission: Mission, labels: Mapping[str, str]) -> Iterator[Finding]:
    def unit(stream: str, quantity: str, likely: str, seen: str, fatal: bool = True) -> Finding:
        message = f"{labels[stream]}: {seen}; is it in {likely}?"
        remedy = with_unit(stream, _ALIKE.get(quantity, (quantity,)), likely)
        cure = f"If so, add `{remedy}` to the mission."
        cure += " Do the same for each table on that clock." * (quantity == "time")
        return Finding(
            "implausible_unit",
            "error" if fatal else "warning",
            message,
            cure,
            quantity == "heading_deg",
            stream=stream,
            source=labels[stream],
            remedy=remedy,
        )

    heading_deg = (np.degrees(log.attitude.heading_rad) + 180) % 360 - 180
    if np.abs(heading_deg).max() <= 6.3 and np.ptp(heading_deg) > 2.8:
        yield unit("attitude", "heading_deg", "rad", "the heading never leaves ±6.3", fatal=False)
    period_s = float(np.median(np.diff(log.attitude.time_s)))
    if period_s >= _sparsest_s(log, mission):
        yield unit("attitude", "time", "ms", f"the samples are {period_s:.0f} s apart", fatal=period_s >= 50)
    if (speed_mps := _typical(np.abs(log.velocity.body_mps[:, 0]), 75)) > 20:
        yield unit("velocity", "forward", "mm/s" if speed_mps > 400 else "cm/s", f"the speed is {speed_mps:.0f} m/s")
    if not len(log.velocity) and (speed_mps := _typical(np.abs(log.propeller.rpm), 90) * mission.speed_per_rpm) > 10:
        message = f"{labels['propeller']}: the propeller's speed would drive the vehicle at {speed_mps:.0f} m/s"
        yield Finding("implausible_unit", "warning", message, "Check speed_per_rpm, and the unit of rpm.", True)
    most_rpm = _typical(np.abs(log.propeller.rpm), 100)
    if not len(log.velocity) and most_rpm * mission.speed_per_rpm < 0.02 and _typical(log.propeller.rpm) >= 1:
        message = f"{labels['propeller']}: the propeller never passes {most_rpm:.4g} rpm, which moves no vehicle"
        cure = 'If 1.200 means 1200, add `inputs.propeller.decimal: ","`. Else check the unit and speed_per_rpm.'
        yield Finding("implausible_unit", "error", message, cure)
    if (depth_m := _typical(log.depth.depth_m, 90)) > 11_000:
        yield unit("depth", "depth", "mm", f"the depth reaches {depth_m:,.0f} m")
    elif _typical(log.depth.depth_m, 10) < -1.5 and depth_m < 1:
        message = (
            f"{labels['depth']}: the depth is negative, as low as {log.depth.depth_m.min():.1f} m; is it a height?"
        )
        remedy = with_scale(mission, "depth", "depth", -1)
        yield Finding(
            "depth_sign",
            "warning",
            message,
            f"If so, add `{remedy}` to the mission.",
            True,
            stream="depth",
            remedy=remedy,
        )
    if (travel_s := _typical(log.ranges.value[log.ranges.kind < RangeKind.RANGE])) > 40:
        timed = "travel_time" if (log.ranges.kind == RangeKind.TWO_WAY_TIME).any() else "one_way_time"
        yield unit("ranges", timed, "us" if travel_s > 4e4 else "ms", f"a travel time is {travel_s:,.0f} s")
    elif (range_m := _typical(log.ranges.value[log.ranges.kind == RangeKind.RANGE])) > 30_000:
        yield unit("ranges", "range", "mm", f"a range is {range_m:,.0f} m")
    else:
        yield from _triangles(log, mission)
    if (range_m := _typical(log.usbl.range_m)) > 30_000:
        yield unit("usbl", "range", "mm", f"a range is {range_m:,.0f} m")
    if isinstance(ctd := log.payload.get("ctd"), Ctd):
        if (siemens := _typical(ctd.conductivity_s_per_m)) > 10:
            likely = "uS/cm" if siemens > 100 else "mS/cm"
            yield unit("ctd", "conductivity", likely, f"the conductivity is {siemens:,.0f} S/m", fatal=False)
        if (degrees := _typical(ctd.temperature_c)) > 45:
            yield unit("ctd", "temperature", "K" if degrees > 200 else "degF", f"it is {degrees:.0f} °C", fatal=False)


def _triangles(log: Log, mission: Mission) -> Iterator[Finding]:
    """The ranges to two beacons, heard in the same minute, cannot add up to less than the distance between them."""
    ranges_m = pings_of(log.ranges, mission).range_m
    minutes = log.ranges.time_s // 60
    shares = []
    heard = {
        each: rows
        for each in mission.fixed_beacons
        if (rows := (log.ranges.beacon == each.id) & np.isfinite(ranges_m)).any()
    }
    for one, other in combinations(heard, 2):
        apart_m = np.linalg.norm(np.subtract(mission.beacon_ned_m(one), mission.beacon_ned_m(other)))
        together = np.isin(minutes, np.intersect1d(minutes[heard[one]], minutes[heard[other]]))
        if together.any() and (least_m := apart_m - 3 * (one.sigma + other.sigma)) > 0:
            shares.append(sum(np.percentile(ranges_m[heard[each] & together], 75) for each in (one, other)) / least_m)
    if shares and min(shares) < 0.85:
        message = "the ranges are too short to reach from one beacon to another"
        cure = "Check their unit and the beacons' positions. Map times that are one-way as one_way_time."
        yield Finding("ranges_too_short", "warning", message, cure, undermines=True)
