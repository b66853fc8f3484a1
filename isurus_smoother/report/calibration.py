"""The sections on what the dive taught about the beacons and the instruments."""

import math
from collections.abc import Mapping

import numpy as np

from isurus_core.frames import radius_95
from isurus_smoother.report import charts
from isurus_smoother.report.charts import BLUE, Chart
from isurus_smoother.report.page import Block, Cell, Paragraph, Section, Table, Text, metres, offset
from isurus_smoother.report.wording import finding_name, noise, term, with_sigma
from isurus_smoother.results.calibrated_mission import COMPASS_TERMS, FILE_NAME, as_text, calibrated
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.summary import beacon_summary
from isurus_smoother.solution import Calibration, Parameter

# Those that a user can act on. The other terms are folded away.
_CHIEF = (
    *("sound_speed", "speed_per_rpm", "compass_bias", "gyro_drift", "dvl_scale_error", "dvl_yaw", "clock_offset"),
    *("clock_drift", "fix_latency", "angle_of_attack", "thrust_speed_forward", "thrust_speed_starboard"),
)
_KNOWN_SHARE, _KNOWN_DEG = 0.5, 1.0  # the curve is drawn where its sigma is below that share of its prior's, or this


def beacons_section(dive: Dive) -> Section | None:
    names = list(dive.solution.calibration.beacons)
    if not names:
        return None
    where = ["Latitude", "Longitude"] if dive.solution.plane else []
    header = ["Beacon", "From its given place", "95 % radius", *where, "North (m)", "East (m)", "Depth (m)"]
    rows = [_beacon_row(dive, name) for name in names]
    warnings = [finding for finding in dive.findings if finding.severity != "info"]
    if any(name in finding.beacons for finding in warnings for name in names):
        header.insert(1, "Trouble")
        for name, row in zip(names, rows, strict=True):
            troubles = dict.fromkeys(finding_name(finding.code) for finding in warnings if name in finding.beacons)
            row.insert(1, Cell(", ".join(troubles), "caution") if troubles else "")
    return Section("Beacons", [Table(header, rows)])


def _beacon_row(dive: Dive, name: str) -> list[str | Cell]:
    found, moved = dive.solution.calibration.beacons[name], "–"
    for given in (beacon for beacon in dive.mission.beacons if beacon.id == name):
        north_m, east_m = np.subtract((found.north_m, found.east_m), dive.mission.beacon_ned_m(given)[:2])
        moved = offset(north_m, east_m)
    place = beacon_summary(found, dive.solution)
    return [
        Cell(name, place_m=(float(found.north_m), float(found.east_m))),
        moved,
        metres(float(radius_95(found.cov_ne_m2))),
        *(on_a_plotter(place[key], sides) for key, sides in (("latitude", "NS"), ("longitude", "EW")) if key in place),
        *(f"{round(value, 2) + 0.0:.2f}" for value in (found.north_m, found.east_m, found.depth_m)),
    ]


def on_a_plotter(angle_deg: float, sides: str) -> str:
    """Degrees and minutes, as a boat's plotter takes them."""
    degrees, minutes = divmod(round(60 * abs(angle_deg), 4), 60)
    return f"{degrees:.0f}° {minutes:07.4f}′\u00a0{sides[int(angle_deg < 0)]}"


def calibration_section(dive: Dive) -> Section:
    calibration = dive.solution.calibration
    shown = {
        name: parameter
        for name, parameter in calibration.parameters.items()
        if not name.startswith("usbl_") and (name != "sound_speed" or dive.mission.beacons)
    }
    blocks = parameter_tables(shown)
    blocks += _compass_curve(calibration)
    if calibration.noise:
        levels = [[noise(key)[0], f"{level:.3g} {noise(key)[1]}"] for key, level in calibration.noise.items()]
        blocks.append(Table(["Noise", "Level"], levels, "Noise levels used", folded=True))
    return Section("Calibration", blocks)


def parameter_tables(parameters: Mapping[str, Parameter], title: str = "") -> list[Block]:
    header = ["Quantity", "Found (± 1σ)", "Assumed before", "Meaning"]
    rows = {name: _parameter_row(name, parameter) for name, parameter in parameters.items()}
    chief = [rows.pop(name) for name in _CHIEF if name in rows]
    blocks: list[Block] = [Table(header, chief, title)] if chief else []
    if rows:
        blocks.append(Table(header, list(rows.values()), f"{len(rows)} finer terms", folded=True))
    return blocks


def next_dive_section(dive: Dive) -> Section | None:
    if dive.solution.dive_currents:  # a glider flies by its maker's files, and its next dive is in this log
        return None
    keys, remarks = calibrated(dive)
    file = Cell(FILE_NAME, download=as_text(keys, remarks))
    return Section("Next dive", [Paragraph(["Use ", file, " for it."]), *remarks])


def _compass_curve(calibration: Calibration) -> list[Block]:
    curve = calibration.deviation
    if not curve or not curve.correction_rad.any():
        return []
    bias_deg, *terms_deg = (calibration.parameters[name].prior_sigma for name in COMPASS_TERMS)
    heading_deg, add_deg, sigma_deg = np.degrees([curve.heading_rad, curve.correction_rad, curve.sigma_rad])
    known = sigma_deg < max(_KNOWN_SHARE * math.hypot(bias_deg, math.hypot(*terms_deg) / math.sqrt(2)), _KNOWN_DEG)
    runs = [slice(*ends) for ends in np.flatnonzero(np.diff(known, prepend=False, append=False)).reshape(-1, 2)]
    if not any(run.stop - run.start > 1 for run in runs):
        return [
            "The compass's curve is not determined. That takes lines on several headings, and measurements on them."
        ]
    low_deg, high_deg = add_deg - 1.96 * sigma_deg, add_deg + 1.96 * sigma_deg
    traces = [charts.line("Add to the reading", heading_deg, np.where(known, add_deg, np.nan), BLUE)]
    traces += [charts.band("95 %", heading_deg[run], low_deg[run], high_deg[run], BLUE) for run in runs]
    caption = "This is the whole correction, and includes the table's."
    caption += "" if known.all() else " Where the curve is blank, it is not determined."
    x_title, x_axis = "Reading, with the mission's declination added (°)", {"range": [0, 360], "dtick": 45}
    return [Chart("The compass's curve", traces, x_title, "Correction (°)", caption, x_axis)]


def _parameter_row(name: str, parameter: Parameter) -> list[Text]:
    """A value that the dive did not determine would only mislead."""
    words, unit = term(name), parameter.unit
    found = with_sigma(parameter.value, parameter.sigma, unit, signed=parameter.prior_value == 0)
    before = with_sigma(parameter.prior_value, parameter.prior_sigma, unit)
    return (
        [words.name, found, before, words.meaning]
        if parameter.determined
        else [words.name, Cell("not determined"), before, "The dive added little to it."]
    )
