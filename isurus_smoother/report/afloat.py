"""The sections on dives without seabed beacons: the boat, finished fixes, bearings, and the USBL's calibration."""

from collections.abc import Mapping

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.log import BeaconTracks
from isurus_smoother.report import charts
from isurus_smoother.report.charts import GREEN, INK, PURPLE, RED, SKY, Trace
from isurus_smoother.report.page import Block, Cell, Fact, Facts, Section, Table, Text, metres
from isurus_smoother.report.residuals import MOST_POINTS, SCALE_NOTE, Scale, rejections, residual_chart, used_cell
from isurus_smoother.report.timeline import Timeline
from isurus_smoother.report.wording import with_sigma
from isurus_smoother.results.calibrated_mission import head_angles
from isurus_smoother.results.dive import Dive
from isurus_smoother.solution import BeaconPath, BearingResiduals, FixResiduals, Parameter

_MOST_SOURCES = 8
_SLATE = "#6f8296"
_CRAFT_COLOURS = (PURPLE, GREEN, SKY, INK)
# For each angle of a head: its name in a USBL's settings, and how the head lies when it is positive and negative.
_ANGLES = {
    "yaw": (
        "Heading offset",
        "points to starboard (clockwise from above)",
        "points to port (anticlockwise from above)",
    ),
    "pitch": ("Pitch offset", "has its forward edge up", "has its forward edge down"),
    "roll": ("Roll offset", "has its starboard edge down", "has its starboard edge up"),
}


def corners_m(path: BeaconPath) -> list[tuple[float, float]]:
    """East and north of two corners of the box that holds it."""
    known = path.take(np.isfinite(path.north_m + path.east_m))
    return [(float(end(known.east_m)), float(end(known.north_m))) for end in (np.min, np.max) if len(known)]


def map_layers(dive: Dive) -> list[Trace]:
    solution, traces = dive.solution, []
    for label, raw in (("Raw fixes", solution.fixes), ("Raw USBL fixes", solution.bearings)):
        if raw:
            used = _are_used(dive, raw)
            traces += _raw_places(label, raw, used, _SLATE, "circle", 3.5)
            traces += _raw_places(f"{label}, rejected", raw, ~used, RED, "x-thin", 4)
    return traces + ([] if solution.dive_currents else gnss_layers(dive, 3.5)) + craft_layers(solution.beacon_paths)


def gnss_layers(dive: Dive, size: float) -> list[Trace]:
    gnss, plane = dive.log.gnss, dive.solution.plane
    if not len(gnss) or not plane:
        return []
    north_m, east_m = plane.to_local(gnss.latitude_deg, gnss.longitude_deg)
    fixes = charts.points("GNSS fixes", east_m, north_m, GREEN, size=size, most=1500)
    return [fixes.probed({"minutes": gnss.time_s / 60}, apart=True)]


def craft_layers(paths: Mapping[str, BeaconPath | BeaconTracks]) -> list[Trace]:
    traces = []
    for number, (name, path) in enumerate(paths.items()):
        colour, label = _CRAFT_COLOURS[number % len(_CRAFT_COLOURS)], f"Path of {name}"
        last = path.take(np.flatnonzero(np.isfinite(path.north_m))[-1:])
        line = charts.line(label, path.east_m, path.north_m, colour, width=1, most=8000 // len(paths))
        traces += [
            line.probed({"minutes": path.time_s / 60}, apart=True, follows=True),
            charts.points(label, last.east_m, last.north_m, colour, symbol="triangle-up", size=11, names=[name]),
        ]
    return traces


def _raw_places(
    label: str, raw: FixResiduals | BearingResiduals, rows: Bools, colour: str, symbol: str, size: float
) -> list[Trace]:
    raw = raw.take(rows & np.isfinite(raw.north_m))
    trace = charts.points(label, raw.east_m, raw.north_m, colour, symbol=symbol, size=size)
    return [trace.probed({"minutes": raw.time_s / 60}, apart=True)] if len(raw) else []


def _are_used(dive: Dive, raw: FixResiduals | BearingResiduals) -> Bools:
    """A USBL's fix is sound only if both its bearing and its range are."""
    if isinstance(raw, FixResiduals):
        return raw.accepted
    ranges = dive.solution.residuals
    rejected = ranges.take(~ranges.accepted)
    pings = set(zip(rejected.beacon.tolist(), rejected.time_s.tolist(), strict=True))
    return raw.accepted & ~np.array(
        [ping in pings for ping in zip(raw.beacon.tolist(), raw.time_s.tolist(), strict=True)]
    )


def _off_track_m(dive: Dive, raw: FixResiduals | BearingResiduals) -> Floats:
    track = dive.solution.smoothed
    north_m = np.interp(raw.time_s, track.time_s, track.north_m, np.nan, np.nan)
    east_m = np.interp(raw.time_s, track.time_s, track.east_m, np.nan, np.nan)
    return np.hypot(raw.north_m - north_m, raw.east_m - east_m)


def _misses(dive: Dive, timeline: Timeline, raw: FixResiduals | BearingResiduals) -> list[Block]:
    """How far the raw fixes lie from the smoothed track."""
    off_m = _off_track_m(dive, raw)
    known = np.isfinite(off_m)
    used = _are_used(dive, raw) & known
    if not used.any():
        return []
    facts = [
        Fact(metres(float(np.median(off_m[used]))), "raw fixes from the track, median"),
        Fact(metres(float(np.percentile(off_m[used], 95))), "95 % of those used"),
        Fact(metres(float(off_m[known].max())), "at worst, with those rejected"),
    ]
    minutes, shown_m = raw.time_s / 60, np.maximum(off_m, 0.01)
    traces = [
        charts.points(label, minutes[rows], shown_m[rows], colour, symbol=symbol).probed(digits=1)
        for label, rows, colour, symbol in (
            ("Used", used, _SLATE, "circle"),
            ("Rejected", known & ~used, RED, "x-thin"),
        )
        if rows.any()
    ]
    caption = "Each fix as it was measured, before anything was calibrated, against the smoothed track at its time."
    axis = {"type": "log", "dtick": 1}
    return [Facts(facts), timeline.chart("Distance from the track", traces, "m", "m", caption=caption, y_axis=axis)]


def _rms(values: Floats) -> float:
    known = values[np.isfinite(values)]
    return float(np.sqrt(np.mean(known**2))) if len(known) else np.nan


def fixes_section(dive: Dive, timeline: Timeline) -> Section | None:
    fixes = dive.solution.fixes
    if not fixes:
        return None
    sources = {name: fixes.take(fixes.source == name) for name in np.unique(fixes.source)[:_MOST_SOURCES].tolist()}
    scale = Scale.of(np.r_[fixes.residual_north_m, fixes.residual_east_m], np.tile(fixes.accepted, 2), "m")
    rows: list[list[Text]] = []
    drawn: list[Block] = []
    for name, its in sources.items():
        used_m = np.hypot(its.residual_north_m, its.residual_east_m)[its.accepted]
        rejected = rejections(its.reason[~its.accepted])
        rows.append([name or "All", f"{len(its):,}", used_cell(its.accepted), metres(_rms(used_m)), rejected])
        for way, residual_m in (("northward", its.residual_north_m), ("eastward", its.residual_east_m)):
            title, most = f"{name}, {way}" if name else way.capitalize(), MOST_POINTS // (2 * len(sources))
            drawn.append(residual_chart(timeline, title, scale, its.time_s, residual_m, its.accepted, its.reason, most))
    table = Table(["Source", "Fixes", "Used", "RMS residual", "Rejected"], rows)
    note = f"A residual is the fix less what the track and the fixes' slow errors predict. {SCALE_NOTE}"
    return Section("Fixes", [table, *_misses(dive, timeline, fixes), *drawn, note])


def bearings_section(dive: Dive, timeline: Timeline) -> Section | None:
    bearings = dive.solution.bearings
    if not bearings:
        return None
    names = np.unique(bearings.beacon)[:_MOST_SOURCES].tolist()
    scale = Scale.of(np.degrees(bearings.residual_rad), bearings.accepted, "°")
    rows: list[list[Text]] = []
    drawn: list[Block] = []
    for name in names:
        its = bearings.take(bearings.beacon == name)
        residual_deg, most = np.degrees(its.residual_rad), MOST_POINTS // len(names)
        rms = f"{_rms(residual_deg[its.accepted]):.2f}°" if its.accepted.any() else "–"
        rows.append([name, f"{len(its):,}", used_cell(its.accepted), rms, rejections(its.reason[~its.accepted])])
        title = f"Beacon {name}"
        drawn.append(residual_chart(timeline, title, scale, its.time_s, residual_deg, its.accepted, its.reason, most))
    table = Table(["Beacon", "Bearings", "Used", "RMS residual", "Rejected"], rows)
    note = f"A residual is the measured bearing less the one predicted with the calibration below. {SCALE_NOTE}"
    return Section("Bearings", [table, *_misses(dive, timeline, bearings), *drawn, note])


def usbl_section(dive: Dive) -> Section | None:
    heads, blocks = head_angles(dive), list[Block]()
    for name, angles in heads.items():
        rows = [_angle_row(angle, found) for angle, found in angles.items()]
        speed = dive.solution.calibration.parameters["sound_speed"]
        if speed.determined:
            how = f"Use this in place of {speed.prior_value:g} m/s, while the water stays the same."
            if abs(speed.value - speed.prior_value) < 2 * speed.sigma:
                how = f"Nothing, since the dive cannot tell this from {speed.prior_value:g} m/s."
            rows.append(["Sound speed", with_sigma(speed.value, speed.sigma, speed.unit), how])
        title = f"The head on {name}" if name else "The vehicle's head"
        blocks.append(Table(["Setting", "Found (± 1σ)", "What to enter"], rows, title))
    note = (
        "The offsets say how the head lies on its craft, beyond what the mission's mount and the USBL's own settings"
        " already allow for. The heading offset includes the steady error of that craft's compass. Makers differ in"
        " their signs, so go by the words. Correct either the USBL or the mission, not both: the calibrated mission"
        " has these offsets in it."
    )
    return Section("USBL calibration", [*blocks, note]) if blocks else None


def _angle_row(angle: str, found: Parameter) -> list[Text]:
    name, positive, negative = _ANGLES[angle]
    if not found.determined:
        return [name, Cell("not determined"), "Nothing."]
    how = f"The head {positive if found.value > 0 else negative} by {abs(found.value):.1f}°."
    if abs(found.value) < 2 * found.sigma:
        how = "Nothing, since the dive cannot tell this from zero. The calibrated mission has it as the best guess."
    elif angle == "yaw":
        size = f"{abs(found.value):.1f}°"
        how += f" Add {size} to each bearing." if found.value > 0 else f" Take {size} off each bearing."
    return [name, with_sigma(found.value, found.sigma, "deg", signed=True), how]
