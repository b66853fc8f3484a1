"""From the readings of each source, on one clock and in order, to the streams of a `Log`."""

import numpy as np

from isurus_core.arrays import Bools
from isurus_core.findings import Finding, Severity
from isurus_core.ingest import accuracy, pressure, remote
from isurus_core.ingest.choosing import given_for
from isurus_core.ingest.readings import REASONS
from isurus_core.ingest.screening import drop_saturated, screen, screen_fixes, void_impossible
from isurus_core.ingest.source import Source
from isurus_core.ingest.thinning import thin
from isurus_core.ingest.world_axes import drop_if_in_world_axes
from isurus_core.log import Log, Stream
from isurus_core.mission import Mission
from isurus_core.mission.schema import Origin
from isurus_core.streams import places
from isurus_core.streams.declaration import Fault, take


def build_log(sources: dict[str, Source], mission: Mission, own: bool, findings: list[Finding]) -> Log:
    """`own` says that our logger recorded the sources. They are left with what the log holds of them."""
    filled = [source for source in sources.values() if len(source.time_s)]
    # A boat may have been logging since long before the dive.
    timed = [source for source in filled if source.kind.navigates and not source.kind.outlasts_dive]
    start_s = min((float(source.time_s[0]) for source in timed), default=0.0)
    streams: dict[str, Stream] = {}
    for source in filled:
        # Seconds since 1970 are good to a quarter of a microsecond, and rounding removes that noise.
        source.raw["time"] = np.round(source.time_s - start_s, 6)
        _clean(source, Log.of(start_s, streams), mission, own, findings)
        streams |= source.kind.arrays_of(source.raw)
    return Log.of(start_s, streams)


def _clean(source: Source, so_far: Log, mission: Mission, own: bool, findings: list[Finding]) -> None:
    """Takes the steps that the stream's declaration calls for."""
    kind = source.kind
    if kind.from_pressure:
        _make_depths(source, mission, own, findings)
    _drop_nameless(source, findings)
    _drop_out_of_range(source, findings)
    _count_faults(source, findings)
    if kind.steady and not kind.shared_by:
        thin(source, findings)
    if kind.place == "afloat":
        _bring_into_degrees(source, mission, findings)
    elif kind.place:
        remote.settle_places(
            source, mission.origin or _middle_fix(so_far), given_for(mission.inputs, kind.name), findings
        )
    if kind.held:
        remote.drop_held(source, findings)
    if kind.over_ground:
        drop_if_in_world_axes(source, so_far.attitude, findings)
    void_impossible(source, findings)
    if kind.saturates:
        drop_saturated(source, findings)
    screen(source, mission, findings)
    if kind.place == "afloat":
        screen_fixes(source, so_far, mission, findings)
    if kind.place:
        accuracy.doubt(source, mission, findings)


def _make_depths(source: Source, mission: Mission, own: bool, findings: list[Finding]) -> None:
    raw = source.raw
    raw.setdefault("depth", np.full(len(source.time_s), np.nan))
    if "pressure" in raw and (known := np.isfinite(raw["pressure"])).any():
        unit_known = "unit_known" in raw or pressure.has_unit(mission.inputs.depth)
        source.law = pressure.law_of(raw["time"][known], raw["pressure"][known], unit_known, own, mission, source.label)
        raw["depth"][known] = source.law.depth_m(raw["pressure"][known])
        findings += source.law.findings
    impossible = np.isnan(raw["depth"]) & (raw["fault"] == Fault.SOUND)
    raw["fault"] = np.where(impossible, Fault.IMPOSSIBLE_VALUE, raw["fault"])


def _drop_nameless(source: Source, findings: list[Finding]) -> None:
    nameless = source.raw["fault"] == Fault.NO_BEACON
    if count := source.drop(nameless, "no_beacon"):
        message = f"{source.label}: {count:,} of {len(nameless):,} rows do not say which beacon's they are"
        cure = (
            "List the beacon in the mission file, as in beacons: [{id: BOAT, moving: true}]. If there are several, "
            f"map beacon under inputs.{source.kind.name}.fields, as in {{beacon: {{value: BOAT}}}}."
        )
        findings.append(
            source.finding("no_beacon", "error" if nameless.all() else "warning", message, cure, size=count)
        )


def _drop_out_of_range(source: Source, findings: list[Finding]) -> None:
    beyond = source.raw["fault"] == Fault.OUT_OF_RANGE
    if count := source.drop(beyond, "out_of_range"):
        # The rest of a stream in another unit would pass for its extremes.
        source.drop(np.full(len(source.time_s), beyond.mean() > 0.05), "out_of_range")
        outcome = "they are left out" if len(source.time_s) else "none is used"
        message = f"{source.label}: {count:,} of {len(beyond):,} values are out of range, so {outcome}"
        findings.append(
            source.finding("implausible_unit", "warning", message, source.kind.out_of_range_cure, size=count)
        )


def _count_faults(source: Source, findings: list[Finding]) -> None:
    """And leaves their rows out, unless the stream keeps them."""
    fault = source.raw.pop("fault")
    for number, count in enumerate(np.bincount(fault.astype(int))):
        if number and count:
            source.dropped[REASONS[number]] += int(count)
    faulty = fault != Fault.SOUND
    if faulty.any() and not source.kind.keeps_blanks:
        findings.append(_of_blanks(source, faulty))
        source.raw = take(source.raw, ~faulty)


def _of_blanks(source: Source, faulty: Bools) -> Finding:
    count = int(faulty.sum())
    if not source.kind.place:
        message = (
            f"{source.label}: {count:,} of {len(faulty):,} samples have no {source.kind.lacking}, and are left out"
        )
        return source.finding("invalid_values", "warning", message, "Check the sensor and its driver.", size=count)
    if source.kind.place == "afloat":
        message = f"{source.label}: {source.dropped['no_fix']:,} of {len(faulty):,} fixes are NaN or at 0, 0"
        if marked := source.dropped["marked_invalid"]:
            message += f", and {marked:,} more marked as no fix"
        cure = "That is usual under water. Give the receiver some time at the surface before and after the dive."
    else:
        message = f"{source.label}: {count:,} of {len(faulty):,} rows have no place, or are marked not valid"
        cure = f"If they should have a place, check inputs.{source.kind.name}.fields."
    severity: Severity = "info" if len(faulty) - count >= 10 else "warning"
    return source.finding("no_fix", severity, message, cure, size=count)


def _bring_into_degrees(source: Source, mission: Mission, findings: list[Finding]) -> None:
    raw = source.raw
    name = source.kind.name
    degrees = places.in_degrees(raw["latitude"], raw["longitude"], mission.origin, source.label, findings, name)
    raw["latitude"], raw["longitude"] = degrees
    if count := source.drop(~places.is_on_earth(*degrees), "impossible_value"):
        message = f"{source.label}: {count:,} fixes are not in degrees, and are left out"
        cure = f"Give the mission an origin, or give their unit or scale under inputs.{name}.fields, as in unit: ddmm."
        findings.append(source.finding("gnss_unit", "warning", message, cure, size=count))


def _middle_fix(log: Log) -> Origin | None:
    gnss = log.gnss
    if not len(gnss):
        return None
    middle = np.argsort(gnss.latitude_deg)[len(gnss) // 2]
    return Origin.model_construct(latitude=gnss.latitude_deg[middle], longitude=gnss.longitude_deg[middle])
