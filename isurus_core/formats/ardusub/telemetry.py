"""A ground station's .tlog: MAVLink packets, each after its time of arrival in microseconds since 1970."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.formats.ardusub.readings import DOWNWARD, Readings, Rows, busiest
from isurus_core.formats.native import extra

_PACKET = re.compile(rb"\x00[\x00-\x0f].{6}[\xfd\xfe].{5}", re.DOTALL)
_STAMP_BYTES = 8
_VERSION_2 = 0xFD
_SUBMARINE = 12  # as a heartbeat's type
_IGNORE_ACCURACY = 64
_LATEST_S = 2.0  # of a packet's arrival; more is a restart of the autopilot
_BLOCK_S = 30.0
_FIELDS = {
    "HEARTBEAT": "type",
    "ATTITUDE": "time_boot_ms yaw pitch roll",
    "SCALED_PRESSURE2": "time_boot_ms press_abs temperature",
    "GLOBAL_POSITION_INT": "time_boot_ms lat lon relative_alt",
    "GPS_INPUT": "fix_type lat lon horiz_accuracy ignore_flags",
    "GPS_RAW_INT": "fix_type lat lon",
    "VISION_POSITION_DELTA": "time_delta_usec confidence position_delta",
    "DISTANCE_SENSOR": "id orientation current_distance min_distance max_distance",
    "RANGEFINDER": "distance",
    "PARAM_VALUE": "",
}


def _packets(data: bytes, counts: Counter[str]) -> Iterator[tuple[float, Any]]:
    """Those of `_FIELDS` whose checksums hold. After a broken one, the next is sought byte by byte."""
    dialect = extra("pymavlink.dialects.v20.ardupilotmega", "ardusub", "ArduSub's logs")
    link = dialect.MAVLink(None)
    wanted = {getattr(dialect, f"MAVLINK_MSG_ID_{name}") for name in _FIELDS}
    at = 0
    while found := _PACKET.search(data, at):
        counts["broken" if found.start() > at else "whole"] += 1
        start = found.start() + _STAMP_BYTES
        if data[start] == _VERSION_2:
            number = int.from_bytes(data[start + 7 : start + 10], "little")
            end = start + 12 + data[start + 1] + 13 * (data[start + 2] & 1)  # with its signature
        else:
            number = data[start + 5]
            end = start + 8 + data[start + 1]
        at = end if end == len(data) or _PACKET.match(data, end) else start
        if number in wanted:
            try:
                message = link.decode(bytearray(data[start:end]))
            except dialect.MAVError:
                counts["broken"] += at == end
                continue
            at = end
            yield int.from_bytes(data[found.start() : start], "big") / 1e6, message
    counts["broken"] += at < len(data)


def read(data: bytes) -> Readings:
    made = Readings()
    rows: dict[str, list[tuple[float, ...]]] = defaultdict(list)
    parameters: dict[int, dict[str, float]] = defaultdict(dict)
    for time_s, message in _packets(data, made.counts):
        name = message.get_type()
        values = [getattr(message, field) for field in _FIELDS[name].split()]
        if name == "PARAM_VALUE":
            parameters[message.get_srcSystem()][message.param_id] = message.param_value
            continue
        if name == "VISION_POSITION_DELTA":
            values[-1:] = values[-1]
        rows[name].append((time_s, message.get_srcSystem(), message.get_srcComponent(), *values))
    tables = {}
    for name, each in rows.items():
        titles = f"time system component {_FIELDS[name]}".replace("position_delta", "x y z").split()
        tables[name] = Rows(zip(titles, np.array(each, float).T, strict=True))
    system = _keep_the_submarine(tables)
    made.parameters = parameters[system]
    _interpret({name: _on_its_own_clock(table) for name, table in tables.items() if len(table["time"])}, made)
    return made


def _keep_the_submarine(tables: dict[str, Rows]) -> int:
    """A ground station logs every vehicle that it hears. A sensor's driver may speak as a system of its own."""
    if "ATTITUDE" not in tables:
        return 1
    vehicles = tables["ATTITUDE"]["system"]
    beats = tables.get("HEARTBEAT")
    diving = vehicles[np.isin(vehicles, beats["system"][beats["type"] == _SUBMARINE] if beats else [])]
    system = Counter((diving if len(diving) else vehicles).tolist()).most_common(1)[0][0]
    for name, table in tables.items():
        tables[name] = table.where(~np.isin(table["system"], vehicles[vehicles != system]))
    tables["ATTITUDE"] = busiest(tables["ATTITUDE"], "component")
    return int(system)


def _on_its_own_clock(table: Rows) -> Rows:
    """Packets arrive late and in bursts. The autopilot's stamps are even, and the promptest packets date them."""
    table = table.where(np.abs(table["time"] - np.median(table["time"])) < 7 * 86400)  # no checksum covers the stamp
    if "time_boot_ms" not in table or not len(table["time"]):
        return table
    booted_s: Floats = table["time"] - table["time_boot_ms"] / 1e3
    blocks = ((table["time"] - table["time"].min()) // _BLOCK_S).astype(int)
    earliest_s = np.full(blocks.max() + 1, np.inf)
    np.minimum.at(earliest_s, blocks, booted_s)
    late_s = booted_s - earliest_s[blocks]
    return Rows(table | {"time": np.round(table["time"] - np.where(late_s < _LATEST_S, late_s, 0.0), 4)})


def _interpret(tables: dict[str, Rows], made: Readings) -> None:
    if rows := tables.get("ATTITUDE"):
        made.attitude("ATTITUDE", rows["time"], *np.degrees([rows["yaw"], rows["pitch"], rows["roll"]]))
    estimate = tables.get("GLOBAL_POSITION_INT")
    if rows := tables.get("SCALED_PRESSURE2"):  # the first is the hull's
        made.pressure("SCALED_PRESSURE2", rows["time"], rows["press_abs"] * 100, rows["temperature"] / 100)
    elif estimate:
        made.add("depth", "GLOBAL_POSITION_INT", estimate["time"], depth=-estimate["relative_alt"] / 1e3)
    if estimate:
        made.places("track", "", estimate["time"], estimate["lat"] / 1e7, estimate["lon"] / 1e7)
    # The autopilot passes on what it is given, later and again and again.
    if name := next((name for name in ("GPS_INPUT", "GPS_RAW_INT") if name in tables), None):
        rows = tables[name].where(tables[name]["fix_type"] >= 2)
        sigma_m = None
        if name == "GPS_INPUT":
            stated = (rows["ignore_flags"].astype(int) & _IGNORE_ACCURACY == 0) & (rows["horiz_accuracy"] > 0)
            sigma_m = np.where(stated, rows["horiz_accuracy"], np.nan)
        made.places("fixes", name, rows["time"], rows["lat"] / 1e7, rows["lon"] / 1e7, sigma_m)
    if rows := tables.get("VISION_POSITION_DELTA"):
        moved_m = np.array([rows["x"], rows["y"], rows["z"]])
        made.dvl("VISION_POSITION_DELTA", rows["time"], rows["time_delta_usec"] / 1e6, moved_m, rows["confidence"])
    if (rows := tables.get("DISTANCE_SENSOR")) and (rows["orientation"] == DOWNWARD).any():
        rows = busiest(busiest(rows.where(rows["orientation"] == DOWNWARD), "component"), "id")
        range_cm = rows["current_distance"]
        echo = (range_cm > rows["min_distance"]) & ((range_cm < rows["max_distance"]) | (rows["max_distance"] == 0))
        made.add("altitude", "DISTANCE_SENSOR", rows["time"], altitude=range_cm * echo / 100)
    elif (rows := tables.get("RANGEFINDER")) and rows["distance"].any():
        made.add("altitude", "RANGEFINDER", rows["time"], altitude=rows["distance"])
