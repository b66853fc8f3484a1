"""What the boat recorded: one table, a table for each instrument, or a bag, read through the mission's `inputs`."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.formats.bags.bag import is_of_a_bag
from isurus_core.formats.series import MissingColumnError
from isurus_core.formats.tables import find_table
from isurus_core.ingest import from_tables
from isurus_core.ingest.series import read_sources
from isurus_core.ingest.transforms import FrameTree
from isurus_core.mission import Mission
from isurus_core.mission.reading import FieldMap, Input
from isurus_core.samples import RangeKind
from isurus_core.streams import KINDS
from isurus_core.streams.declaration import Raw
from isurus_smoother.results.provenance import log_files
from isurus_tools.survey_in.further import FURTHER, maps_further, on_one_clock, read_further, without_further

_STREAMS = ("ranges", "gnss", "attitude")
_OF_LOST_ROWS = "unreadable_cells", "table_cut_short"  # the readers' other findings are of a vehicle's log
_IN_DEGREES = {name: FieldMap(field=(name,)) for name in ("latitude", "longitude")}


@dataclass(frozen=True)
class BoatLog:
    """Each stream's usual columns, and its further ones. Either may be missing, and each has its own times."""

    usual: dict[str, Raw] = field(default_factory=dict)
    further: dict[str, Raw] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)


def boat_files(path: Path, mission: Mission) -> list[Path]:
    if _is_log(path):
        return log_files(path, mission)
    beside = (path.parent / name for stream in _STREAMS[1:] if (name := getattr(mission.inputs, stream).file))
    return [path, *(each for each in beside if each.is_file())]


def read_boat_log(path: Path, mission: Mission, longest_travel_s: float) -> BoatLog:
    # The mission's mounts and edits are the vehicle's.
    boat = Mission().model_copy(
        update={key: getattr(mission, key) for key in ("origin", "beacons", "inputs", "message_files")}
    )
    for stream in _STREAMS:
        known = ["time", *KINDS[stream].units, *FURTHER[stream], "valid"]
        if unknown := [name for name in getattr(boat.inputs, stream).fields if name not in known]:
            raise InputError(f"inputs.{stream}.fields: {unknown[0]} is not one of {', '.join(known)}")
    return _from_log(path, boat) if _is_log(path) else _from_tables(path, _usbl_as_pings(boat), longest_travel_s)


def _is_log(path: Path) -> bool:
    return path.is_dir() or is_of_a_bag(path)


def _with_inputs(boat: Mission, **inputs: Input) -> Mission:
    return boat.model_copy(update={"inputs": boat.inputs.model_copy(update=inputs)})


def _usbl_as_pings(boat: Mission) -> Mission:
    """A map of a USBL's table serves for the pings too. Where there is one of the ranges, it adds the bearings."""
    ranges, usbl = boat.inputs.ranges, boat.inputs.usbl
    if usbl.topic or not usbl.fields:
        return boat
    if not ranges.fields:
        return _with_inputs(boat, ranges=usbl)
    bearings = {name: rule for name, rule in usbl.fields.items() if name == "bearing_deg"}
    return _with_inputs(boat, ranges=ranges.model_copy(update={"fields": bearings | ranges.fields}))


def _from_log(path: Path, boat: Mission) -> BoatLog:
    given: dict[str, Input] = {stream: getattr(boat.inputs, stream) for stream in _STREAMS}
    usual = _with_inputs(boat, **{stream: without_further(stream, each) for stream, each in given.items()})
    sources, log = read_sources(path, usual, (*_STREAMS, "usbl"), Path()), BoatLog()
    if (usbl := sources.pop("usbl", None)) and "ranges" not in sources:
        keys = {name: usbl.raw[name] for name in ("time", "beacon")}
        kind = np.full(len(keys["time"]), RangeKind.RANGE)
        log.usual["ranges"] = keys | {"kind": kind, "value": usbl.raw["range"], "fault": usbl.raw["fault"]}
        log.further["ranges"] = keys | {"bearing_deg": np.degrees(usbl.raw["bearing_rad"])}
    for stream, source in sources.items():
        log.usual[stream] = source.raw
        if "received" not in source.raw and (table := find_table(path, stream, given[stream])):
            log.further[stream] = read_further(table, stream, given[stream])
        elif maps_further(stream, given[stream]):
            raise InputError(f"inputs.{stream}.fields: {', '.join(FURTHER[stream])} are read from tables only")
    if lacking := [name for name in _STREAMS[:2] if name not in log.usual]:
        raise InputError(f"{path} has no {lacking[0]}: name their topic or table under inputs.{lacking[0]}")
    return log


def _read(stream: str, file: Path, given: Input, boat: Mission, findings: list[Finding]) -> tuple[Raw | None, Raw]:
    given = given.model_copy(update={"file": given.file and file.name, "topic": None})
    if stream == "gnss" and "north" in given.fields:
        if "east" not in (further := read_further(file, stream, given)):
            raise MissingColumnError(f"{file} has no column east: map it beside north, under inputs.gnss.fields")
        return None, further
    mapped = _with_inputs(boat, **{stream: without_further(stream, given)})
    try:
        usual = from_tables.read_stream(file, stream, mapped, FrameTree(), findings).raw
    except MissingColumnError:
        # A north and an east are places too, and a heave needs no heading.
        if stream == "ranges" or given.fields.keys() & KINDS[stream].units:
            raise
        further = read_further(file, stream, given)
        if not further.keys() >= ({"north", "east"} if stream == "gnss" else {"heave"}):
            raise
        return None, further
    return on_one_clock(usual), read_further(file, stream, given)


def _ways(path: Path, stream: str, given: Input, clock: Input) -> list[tuple[Path, Input]]:
    """A mission's maps may be meant for the vehicle's log, so one is used only where it fits, or is needed."""
    if not (given.fields or given.file or given.where):
        return [(path, clock)]
    ways = [(path, clock), (path, given.model_copy(update={"fields": clock.fields | given.fields, "file": None}))]
    if given.file and given.file != path.name and stream != "ranges":
        # An easting among a modem's columns is the beacon's, from the boat.
        in_degrees = clock.fields | (_IN_DEGREES if stream == "gnss" else {})
        ways = [(path, clock.model_copy(update={"fields": in_degrees})), (path.parent / given.file, given)]
    elif given.file == path.name or (not given.topic and any(rule.field for rule in given.fields.values())):
        return ways[:0:-1] if maps_further(stream, given) else ways[::-1]
    return ways[1:] if maps_further(stream, given) else ways


def _from_tables(path: Path, boat: Mission, longest_travel_s: float) -> BoatLog:
    log, clock = BoatLog(), Input()
    for stream in _STREAMS:
        given: Input = getattr(boat.inputs, stream)
        faults, plain = [], clock
        for file, way in _ways(path, stream, given, clock):
            findings: list[Finding] = []
            try:
                usual, log.further[stream] = _read(stream, file, way, boat, findings)
            except InputError as fault:
                faults.append((way is plain or (file == path and given.file not in (None, path.name)), fault))
                continue
            log.findings.extend(each for each in findings if each.code in _OF_LOST_ROWS and each not in log.findings)
            if usual is not None:
                log.usual[stream] = usual
            if usual is not None and stream == "ranges":
                time = {"time": way.fields["time"]} if "time" in way.fields else {}
                clock = Input(fields=time, **way.model_dump(include={"decimal", "date_order", "sheet"}))
                travel_s = usual["value"][(usual["kind"] != RangeKind.RANGE) & (usual["value"] > 0)]
                if len(travel_s) and np.median(travel_s) > longest_travel_s:
                    continue
            break
        if stream in log.further:
            continue
        unmapped, gravest = min(faults, key=lambda each: each[0])
        if stream != "attitude" or maps_further(stream, given) or not isinstance(faults[0][1], MissingColumnError):
            raise gravest
        if not unmapped and not given.topic:
            message = f"The boat's attitude is not used: {gravest}."
            cure = "Correct inputs.attitude, unless it is meant for the vehicle's log."
            log.findings.append(Finding("map_passed_over", "info", message, cure, stream=stream))
    return log
