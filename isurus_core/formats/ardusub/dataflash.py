"""The autopilot's own .BIN: messages on its clock since it booted, whose layouts the file itself declares."""

import struct
from collections import Counter, defaultdict

import numpy as np

from isurus_core.formats.ardusub.readings import DOWNWARD, Readings, Rows, busiest
from isurus_core.formats.native import extra

MARK = b"\xa3\x95"  # with which each message begins, before the number of its layout
_LAYOUT = 0x80
_LAYOUT_FIELDS = struct.Struct("<BB4s16s64s")
_WANTED = ("ATT", "BARO", "BAR2", "GPS", "POS", "VISO", "RFND", "PARM")
_GOOD_ECHO = 4
_GPS_EPOCH_S = 315964800.0 - 18.0  # less the leap seconds, as they have stood since 2017
_WEEK_S = 7 * 86400.0


def _text(padded: bytes) -> str:
    return padded.split(b"\0")[0].decode("ascii", "replace")


def _messages(data: bytes, counts: Counter[str]) -> dict[tuple[str, str, str], list[bytes]]:
    """By their name, types and titles. They have no checksum, so one is whole if the next begins where it ends."""
    sizes = {_LAYOUT: 3 + _LAYOUT_FIELDS.size}
    layouts: dict[int, tuple[str, str, str]] = {}
    bodies = defaultdict(list)
    at = data.find(MARK)
    while 0 <= at < len(data) - 2:
        number = data[at + 2]
        end = at + sizes.get(number, 1)
        if end != len(data) and not data.startswith(MARK, end):
            at = data.find(MARK, at + 1)
            counts["broken"] += 1
            continue
        if number == _LAYOUT:
            declared, size, name, types, titles = _LAYOUT_FIELDS.unpack(data[at + 3 : end])
            sizes.setdefault(declared, max(size, 3))
            if _text(name) in _WANTED:
                layouts.setdefault(declared, (_text(name), _text(types), _text(titles)))
        elif number in layouts:
            bodies[layouts[number]].append(data[at + 3 : end])
        counts["whole"] += 1
        at = end
    return bodies


def read(data: bytes) -> Readings:
    codes = extra("pymavlink.DFReader", "ardusub", "ArduSub's logs").FORMAT_TO_STRUCT
    made = Readings()
    tables = {}
    for (name, types, titles), bodies in _messages(data, made.counts).items():
        try:
            fields = {title: codes[code] for title, code in zip(titles.split(","), types, strict=True)}
            layout = [
                (title, f"S{code[:-1]}" if code[-1] == "s" else f"<{code}") for title, (code, *_) in fields.items()
            ]
            rows = np.frombuffer(b"".join(bodies), layout, len(bodies))
            if name == "PARM":
                made.parameters = dict(zip(map(_text, rows["Name"]), rows["Value"].tolist(), strict=True))
                continue
            numbers = {
                title: rows[title] * (scale or 1.0) for title, (_, scale, kind) in fields.items() if kind is not str
            }
            time_s = numbers["TimeUS"] / 1e6
        except (KeyError, ValueError):
            made.counts["broken"] += len(bodies)
            continue
        table = Rows({title: values.astype(float) for title, values in numbers.items()} | {"time": time_s})
        tables[name] = table.where(np.abs(time_s - np.median(time_s)) < _WEEK_S)
    _date(tables)
    _interpret(tables, made)
    return made


def _date(tables: dict[str, Rows]) -> None:
    """Only a satellite receiver tells the date."""
    gps = tables.get("GPS", Rows())
    if {"GWk", "GMS"} <= gps.keys() and (dated := gps["GWk"] > 1000).any():
        booted_s = np.median((_GPS_EPOCH_S + gps["GWk"] * _WEEK_S + gps["GMS"] / 1e3 - gps["time"])[dated])
        for table in tables.values():
            table["time"] = table["time"] + booted_s


def _interpret(tables: dict[str, Rows], made: Readings) -> None:
    def having(name: str, titles: str) -> Rows | None:
        return tables[name] if name in tables and set(titles.split()) <= tables[name].keys() else None

    if rows := having("ATT", "Yaw Pitch Roll"):
        made.attitude("ATT", rows["time"], rows["Yaw"], rows["Pitch"], rows["Roll"])
    # The first barometer is the hull's. Before version 4.1 the second had a message of its own.
    if rows := having("BAR2", "Press Temp"):
        made.pressure("BAR2", rows["time"], rows["Press"], rows["Temp"])
    elif rows := having("BARO", "I Press Temp"):
        rows = rows.where(rows["I"] == made.parameters.get("BARO_PRIMARY", rows["I"].max(initial=0)))
        made.pressure("BARO", rows["time"], rows["Press"], rows["Temp"])
    if rows := having("GPS", "Status Lat Lng"):
        rows = busiest(rows.where(rows["Status"] >= 2), "I")
        made.places("fixes", "GPS", rows["time"], rows["Lat"], rows["Lng"])
    if rows := having("POS", "Lat Lng"):
        made.places("track", "", rows["time"], rows["Lat"], rows["Lng"])
    if rows := having("VISO", "dt PosDX PosDY PosDZ conf"):
        moved_m = np.array([rows["PosDX"], rows["PosDY"], rows["PosDZ"]])
        made.dvl("VISO", rows["time"], rows["dt"], moved_m, rows["conf"])
    if rows := having("RFND", "Dist Stat Orient"):
        rows = busiest(rows.where(rows["Orient"] == DOWNWARD), "Instance")
        made.add("altitude", "RFND", rows["time"], altitude=rows["Dist"] * (rows["Stat"] == _GOOD_ECHO))
