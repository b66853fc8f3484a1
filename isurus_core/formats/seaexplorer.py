"""Alseamar's SeaExplorer: text files of the navigation (gli) and of the payload (pld1), a pair for each dive."""

import re
from pathlib import Path

import numpy as np

from isurus_core.arrays import Bools, Floats
from isurus_core.findings import Finding
from isurus_core.formats.native import Contents, DamagedFileError, Native
from isurus_core.formats.parts import Columns, Part, rows_of, together
from isurus_core.streams.places import from_sexagesimal

_STAMP = re.compile(r"(\d\d)/(\d\d)/(\d{4}) (\d\d):(\d\d):(\d\d(?:\.\d*)?);")
_NAVIGATION = ("NavState", "Heading", "Declination", "Pitch", "Roll", "Depth", "Lat", "Lon", "DeadReckoning")
_NO_SCIENCE = re.compile("NAV_.*|.*(_TIME|_DATE|CLOCK)|")
_CTDS = {"GPCTD": 1.0, "LEGATO": 0.1}  # each with its unit of conductivity, in S/m
_CTD = ("temperature", "conductivity", "pressure")
_NO_VALUE = 9999.0
_AFLOAT = 116  # the state in which it has its antenna up
_FIRST_YEAR = 2005  # its clock starts in 1970, until it is set


class SeaExplorer(Native):
    about = "a SeaExplorer's gli or pld1 file"
    pattern = re.compile(r"(\w+)\.(\d+)\.(gli|pld\d)\.(sub|raw)\.(\d+|all)(\W.*)?")

    def twin_of(self, file: Path) -> str:
        return re.sub(r"\.(gli|pld\d)\.(sub|raw)|\.gz$", "", file.name.lower())

    def parts(self, findings: list[Finding]) -> list[Part]:
        """A payload's `sub` file repeats some values of its `raw` one at later times, so it only fills in."""
        parts = super().parts(findings)
        full = {self.twin_of(part.path): part.span_s for part in parts if part.series and _is_payload(part, "raw")}
        for part in parts:
            if _is_payload(part, "sub") and (span_s := full.get(self.twin_of(part.path))):
                for name, columns in part.series.copy().items():
                    del part.series[name]
                    part.add(
                        name, columns["time"], value=np.where(columns["time"] > span_s[1], columns["value"], np.nan)
                    )
        return parts

    def read(self, file: Path, data: bytes) -> Part:
        named = self.pattern.fullmatch(file.name.lower())
        assert named
        part = Part(file, f"{named[1]}, mission {int(named[2])}")
        flight = named[3] == "gli"
        time_s, columns, broken = _table(data, flight)
        if broken:
            part.damage = f"has {broken:,} broken {'row' if broken == 1 else 'rows'}"
        if flight:
            part.add("gli", time_s, **columns)
        else:
            for name, values in columns.items():
                part.add_sensor(name, time_s, np.where(values == _NO_VALUE, np.nan, values))
        return part

    def interpret(self, series: dict[str, Columns], units: dict[str, str], into: Contents) -> None:
        into.keys["platform"] = "glider"
        if rows := series.pop("gli", None):
            _add_navigation(rows, into)
        for maker, siemens_per_m in _CTDS.items():
            names = [f"{maker}_{quantity.upper()}" for quantity in _CTD]
            if "ctd" not in into.streams and all(name in series for name in names):
                ctd = together({quantity: series.pop(name) for quantity, name in zip(_CTD, names, strict=True)})
                into.add("ctd", maker, ctd | {"conductivity": ctd["conductivity"] * siemens_per_m})
        for name, columns in series.items():
            into.add_channel(name, columns, "")


def _is_payload(part: Part, resolution: str) -> bool:
    return bool(re.search(rf"\.pld\d\.{resolution}\.", part.path.name.lower()))


def _table(data: bytes, flight: bool) -> tuple[Floats, Columns, int]:
    """The times, the columns that matter, and the count of rows that are not whole."""
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    text = text.replace(",", ".")  # as a spreadsheet may save it
    head, *lines = [line.strip() for line in text.splitlines() if line.strip()] or [""]
    titles = [title.strip() for title in head.split(";")]
    if titles[0] not in ("Timestamp", "PLD_REALTIMECLOCK") or (
        flight and not {*_NAVIGATION[:2], *_NAVIGATION[3:8]} <= {*titles}
    ):
        raise DamagedFileError("lacks the titles of a SeaExplorer's columns")
    wanted = [
        index
        for index, title in enumerate(titles)
        if index and (title in _NAVIGATION if flight else not _NO_SCIENCE.fullmatch(title))
    ]
    lines = [line for line in lines if line != head]  # files that were joined
    stamps = [_STAMP.match(line) if line.count(";") == len(titles) - 1 else None for line in lines]
    rows = [line for line, stamp in zip(lines, stamps, strict=True) if stamp]
    time_s = _seconds(np.array([stamp.groups() for stamp in stamps if stamp], float).reshape(-1, 6))
    values, whole = _numbers(rows, wanted, flight)
    columns = {titles[index]: values[whole, place] for place, index in enumerate(wanted)}
    return time_s[whole], columns, len(lines) - int(whole.sum())


def _seconds(stamps: Floats) -> Floats:
    """Of days, months, years, hours, minutes and seconds in UTC. NaN while the clock was not set."""
    day, month, year, hour, minute, second = stamps.T
    months = ((year - 1970) * 12 + month - 1).astype(int).astype("datetime64[M]")
    days = months.astype("datetime64[D]").astype(float) + day - 1
    return np.where((year >= _FIRST_YEAR) & (month <= 12), days * 86400 + hour * 3600 + minute * 60 + second, np.nan)


def _numbers(rows: list[str], wanted: list[int], flight: bool) -> tuple[Floats, Bools]:
    """And which rows could be read. A payload's column that is mostly text is no sensor's, and spoils no row."""
    whole = np.ones(len(rows), bool)
    if not rows or not wanted:
        return np.empty((len(rows), len(wanted))), whole
    filled = [row.replace(";;", ";nan;").replace(";;", ";nan;") + "nan" * row.endswith(";") for row in rows]
    try:
        return np.loadtxt(filled, delimiter=";", usecols=wanted, ndmin=2, comments=None), whole
    except ValueError:
        cells = [row.split(";") for row in filled]
    values = np.full((len(rows), len(wanted)), np.nan)
    for place, index in enumerate(wanted):
        text = np.zeros(len(rows), bool)
        for row, each in enumerate(cells):
            try:
                values[row, place] = float(each[index])
            except ValueError:
                text[row] = True
        if flight or text.sum() < np.isfinite(values[:, place]).sum():
            whole &= ~text
    return values, whole


def _add_navigation(rows: Columns, into: Contents) -> None:
    time_s = rows["time"]
    into.add("depth", "Depth", {"time": time_s, "depth": rows["Depth"]})
    places = {"time": time_s, "latitude": from_sexagesimal(rows["Lat"]), "longitude": from_sexagesimal(rows["Lon"])}
    placed = np.abs(places["latitude"]) + np.abs(places["longitude"]) > 0
    reckoned = rows.get("DeadReckoning", np.zeros(len(time_s))) == 1
    into.add("gnss", "Lat and Lon", rows_of(places, _new_fixes(rows, placed, reckoned)))
    into.add_own(rows_of(places, placed & reckoned))
    # The glider adds to its headings the declination that its pilot gave it, if any.
    added_deg = np.nan_to_num(rows.get("Declination", np.zeros(len(time_s))))
    heading_deg = rows["Heading"]
    if added_deg.any():
        heading_deg = heading_deg + np.where(added_deg == 0, np.median(added_deg[added_deg != 0]), 0.0)
        into.keys["declination_deg"] = 0.0
    else:
        into.take_headings_as_magnetic()
    angles = {"heading_deg": heading_deg, "pitch_deg": rows["Pitch"], "roll_deg": rows["Roll"]}
    into.add("attitude", "Heading", {"time": time_s} | angles)


def _new_fixes(rows: Columns, placed: Bools, reckoned: Bools) -> np.ndarray:
    """The place is held until the next fix, so only a change afloat is one.

    A row is stamped as its cycle begins and written as it ends. One whose cycle a call has drawn out therefore holds
    a place from minutes after its stamp, which the next row repeats at the right time.
    """
    afloat = rows["NavState"] == _AFLOAT
    steps_s = np.diff(rows["time"])
    stays = afloat[:-1] & afloat[1:]
    drawn_out = afloat & np.r_[steps_s > 1.25 * np.median(steps_s[stays]) if stays.any() else stays, False]
    kept = np.flatnonzero(placed & ~drawn_out)
    moved = (np.diff(rows["Lat"][kept]) != 0) | (np.diff(rows["Lon"][kept]) != 0)
    return kept[1:][moved & (afloat & ~reckoned)[kept[1:]]]


FORMAT = SeaExplorer
