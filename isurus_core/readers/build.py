"""From the readings of each source, on one clock and in order, to the streams of a `Log`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from isurus_core import payload
from isurus_core.arrays import Bools, Floats
from isurus_core.findings import Finding
from isurus_core.log import (
    Attitude,
    BeaconTracks,
    Depth,
    Fixes,
    Gnss,
    Log,
    Positions,
    Propeller,
    Ranges,
    Stream,
    Thrust,
    Usbl,
    Velocity,
)
from isurus_core.mission import Mission
from isurus_core.mission.schema import Origin
from isurus_core.readers import places, pressure, readings, remote
from isurus_core.readers.screening import screen, screen_fixes
from isurus_core.readers.source import Source
from isurus_core.readers.streams import NAVIGATION, Raw, take


def build_log(sources: dict[str, Source], mission: Mission, own: bool, findings: list[Finding]) -> Log:
    """`own` says that our logger recorded the sources. They are left with what the log holds of them."""
    filled = {name: source for name, source in sources.items() if len(source.time_s)}
    # A boat may have been logging since long before the dive.
    timed = [source for name, source in filled.items() if name in NAVIGATION and name != "beacons"]
    start_s = min((float(source.time_s[0]) for source in timed), default=0.0)
    streams: dict[str, Any] = {}
    for name, source in filled.items():
        # Seconds since 1970 are good to a quarter of a microsecond, and rounding removes that noise.
        source.raw["time"] = np.round(source.time_s - start_s, 6)
        streams |= getattr(_Builder(name, source, mission, own, streams, findings), name)()
    science = {name: stream for name, stream in streams.items() if name not in NAVIGATION and len(stream)}
    return Log(start_s, **{name: streams[name] for name in NAVIGATION if name in streams}, payload=science)


@dataclass(frozen=True)
class _Builder:
    """A method for each stream."""

    stream: str
    source: Source
    mission: Mission
    own: bool
    built: dict[str, Any]
    findings: list[Finding]

    def _count_faults(self) -> Bools:
        """Which rows have one."""
        fault = self.source.raw.pop("fault")
        for code, count in enumerate(np.bincount(fault.astype(int))):
            if code and count:
                self.source.dropped[readings.FAULTS[code]] += int(count)
        return fault != readings.SOUND

    def _leave_out(self, rows: Bools, what: str) -> None:
        if rows.any():
            message = f"{self.source.label}: {rows.sum():,} of {len(rows):,} samples have no {what}, and are left out"
            self.findings.append(Finding("invalid_values", "warning", message, "Check the sensor and its driver."))
            self.source.raw = take(self.source.raw, ~rows)

    def _screened(self) -> Raw:
        screen(self.stream, self.source, self.mission, self.findings)
        return self.source.raw

    def attitude(self) -> dict[str, Stream]:
        self._leave_out(self._count_faults(), "orientation")
        raw = self._screened()
        return {"attitude": Attitude(raw["time"], raw["heading_rad"], raw["pitch_rad"], raw["roll_rad"])}

    def propeller(self) -> dict[str, Stream]:
        self._leave_out(self._count_faults(), "value")
        raw = self._screened()
        return {"propeller": Propeller(raw["time"], raw["rpm"])}

    def velocity(self) -> dict[str, Stream]:
        self._count_faults()
        raw = self._screened()
        return {"velocity": Velocity(raw["time"], np.column_stack([raw["forward"], raw["starboard"], raw["down"]]))}

    def depth(self) -> dict[str, Stream]:
        faulty, raw = self._count_faults(), self.source.raw
        raw.setdefault("depth", np.full(len(faulty), np.nan))
        if "pressure" in raw and (known := np.isfinite(raw["pressure"])).any():
            unit_known = "unit_known" in raw or pressure.has_unit(self.mission.inputs.depth)
            readings_pa = raw["pressure"][known]
            law = pressure.law_of(
                raw["time"][known], readings_pa, unit_known, self.own, self.mission, self.source.label
            )
            raw["depth"][known] = law.depth_m(readings_pa)
            self.source.law = law
            self.findings.extend(law.findings)
        self.source.dropped["impossible_value"] += int((np.isnan(raw["depth"]) & ~faulty).sum())
        self._leave_out(np.isnan(raw["depth"]), "possible value")
        raw = self._screened()
        return {"depth": Depth(raw["time"], raw["depth"])}

    def ranges(self) -> dict[str, Stream]:
        self._count_faults()
        self._leave_out(self.source.raw["beacon"] == "", "beacon")
        raw = self._screened()
        beacon_ned_m = np.column_stack([raw["north"], raw["east"], raw["down"]])
        kind = raw["kind"].astype(np.int64)
        return {
            "ranges": Ranges(raw["time"], raw["beacon"].astype(str), kind, raw["value"], raw["sigma"], beacon_ned_m)
        }

    def gnss(self) -> dict[str, Stream]:
        source, faulty = self.source, self._count_faults()
        if faulty.any():
            message = f"{source.label}: {source.dropped['no_fix']:,} of {len(faulty):,} fixes are NaN or at 0, 0"
            if marked := source.dropped["marked_invalid"]:
                message += f", and {marked:,} more marked as no fix"
            cure = "That is usual under water. Give the receiver some time at the surface before and after the dive."
            self.findings.append(Finding("no_fix", "info" if (~faulty).sum() >= 10 else "warning", message, cure))
        source.raw = raw = take(source.raw, ~faulty)
        raw["latitude"], raw["longitude"] = places.in_degrees(
            raw["latitude"], raw["longitude"], self.mission.origin, source.label, self.findings
        )
        if count := source.drop(~places.is_on_earth(raw["latitude"], raw["longitude"]), "impossible_value"):
            message = f"{source.label}: {count:,} fixes are not in degrees, and are left out"
            cure = "Give the mission an origin, or give their unit or scale under inputs.gnss.fields, as in unit: ddmm."
            self.findings.append(Finding("gnss_unit", "warning", message, cure))
        self._screened()
        motion = Log(
            0.0, **{name: self.built[name] for name in ("propeller", "velocity", "depth") if name in self.built}
        )
        screen_fixes(source, motion, self.mission, self.findings)
        return {"gnss": Gnss(*(source.raw[name] for name in ("time", "latitude", "longitude", "sigma")))}

    def _places(self) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        source, near, gnss = self.source, self.mission.origin, self.built.get("gnss")
        if near is None and gnss:
            middle = np.argsort(gnss.latitude_deg)[len(gnss) // 2]
            near = Origin.model_construct(latitude=gnss.latitude_deg[middle], longitude=gnss.longitude_deg[middle])
        faulty = self._count_faults_and_nameless()
        if faulty.any():
            message = f"{source.label}: {faulty.sum():,} of {len(faulty):,} rows have no place, or are marked not valid"
            cure = f"If they should have a place, check inputs.{self.stream}.fields."
            self.findings.append(Finding("no_fix", "info" if (~faulty).sum() >= 10 else "warning", message, cure))
        source.raw = take(source.raw, ~faulty)
        remote.settle_places(self.stream, source, near, self.findings)
        if self.stream in remote.HELD:
            remote.drop_held(self.stream, source, self.findings)
        raw = self._screened()
        return raw["time"], raw["latitude"], raw["longitude"], raw["north"], raw["east"]

    def _count_faults_and_nameless(self) -> Bools:
        """Drops the rows that are no beacon's. Returns which of the others have a fault."""
        source = self.source
        nameless = source.raw["fault"] == readings.NO_BEACON
        if count := source.drop(nameless, "no_beacon"):
            message = f"{source.label}: {count:,} of {len(nameless):,} rows do not say which beacon's they are"
            cure = (
                "List the beacon in the mission file, as in beacons: [{id: BOAT, moving: true}]. If there are several, "
                f"map beacon under inputs.{self.stream}.fields, as in {{beacon: {{value: BOAT}}}}."
            )
            self.findings.append(Finding("no_beacon", "error" if nameless.all() else "warning", message, cure))
        return self._count_faults()

    def fixes(self) -> dict[str, Stream]:
        where, raw = self._places(), self.source.raw
        cov_m2 = np.column_stack([raw["north_m2"], raw["cross_m2"], raw["east_m2"]])
        return {"fixes": Fixes(*where, cov_m2, raw["source"].astype(str))}

    def beacons(self) -> dict[str, Stream]:
        where, raw = self._places(), self.source.raw
        rest = (raw[name] for name in ("depth", "sigma", "heading_rad", "pitch_rad", "roll_rad"))
        return {"beacons": BeaconTracks(*where, raw["beacon"].astype(str), *rest)}

    def usbl(self) -> dict[str, Stream]:
        self._count_faults_and_nameless()
        remote.drop_held("usbl", self.source, self.findings)
        raw = self.source.raw
        return {
            "usbl": Usbl(raw["time"], raw["beacon"].astype(str), raw["range"], raw["bearing_rad"], raw["elevation_rad"])
        }

    def thrust(self) -> dict[str, Stream]:
        source = self.source
        beyond = source.raw["fault"] == readings.OUT_OF_RANGE
        if count := source.drop(beyond, "out_of_range"):
            # The rest of a stream in another unit would pass for full thrust.
            source.drop(np.full(len(source.time_s), beyond.mean() > 0.05), "out_of_range")
            message = (
                f"{source.label}: {count:,} of {len(beyond):,} commands lie outside -1 to 1, so "
                f"{'they are left out' if len(source.time_s) else 'none is used'}"
            )
            cure = (
                "Scale them under inputs.thrust.fields, as in {forward: {unit: percent}}, "
                "or for pulses of 1100 to 1900 us {forward: {scale: 0.0025, offset: -3.75}}."
            )
            self.findings.append(Finding("implausible_unit", "warning", message, cure))
        self._leave_out(self._count_faults(), "value")
        return {"thrust": Thrust(*(source.raw[name] for name in ("time", "forward", "starboard")))}

    def positions(self) -> dict[str, Stream]:
        self._leave_out(self._count_faults(), "value")
        return {"positions": Positions(*(self.source.raw[name] for name in ("time", "north", "east", "sigma")))}

    def ctd(self) -> dict[str, Stream]:
        self._leave_out(self._count_faults(), "value")
        raw = self._screened()
        scans = payload.Ctd(
            time_s=raw["time"],
            temperature_c=raw["temperature"],
            conductivity_s_per_m=raw["conductivity"],
            pressure_dbar=raw["pressure"],
        )
        return {"ctd": scans}

    def altitude(self) -> dict[str, Stream]:
        self._count_faults()
        raw = self._screened()
        return {"altitude": payload.Altitude(time_s=raw["time"], altitude_m=raw["altitude"])}

    def headroom(self) -> dict[str, Stream]:
        self._count_faults()
        return {"headroom": payload.Headroom(time_s=self.source.time_s, headroom_m=self.source.raw["headroom"])}

    def _whole(self, raw: Raw, rows: Bools, what: str) -> Raw:
        self.source.raw = raw
        if not rows.all():
            self.source.dropped["no_value"] += int((~rows).sum())
        self._leave_out(~rows, what)
        return self.source.raw

    def echogram(self) -> dict[str, Stream]:
        beams: dict[str, Stream] = {}
        raw = self.source.raw
        for name, upward in (("echogram_down", 0), ("echogram_up", 1)):
            pings = take(raw, raw["upward"] == upward)
            counts = np.isfinite(pings["frequencies"]).sum(axis=1)
            if not counts.any():
                continue
            count = int(counts.max())
            pings = self._whole(pings, counts == count, "echoes at some frequency")
            # The other beam's pings may be longer, and these are then padded to match.
            length = np.flatnonzero(~np.isnan(pings["sv"]).all(axis=0)).max(initial=-1) + 1
            bins = min(-(-length // count), pings["sv"].shape[1] // count)
            beams[name] = payload.Echogram(
                time_s=pings["time"],
                frequencies_hz=pings["frequencies"][:, :count],
                bin_m=pings["bin_size"],
                sv_db=pings["sv"][:, : count * bins].reshape(len(pings["time"]), count, bins),
            )
        return beams

    def plankton(self) -> dict[str, Stream]:
        classes, raw = len(payload.SIZE_CENTRES_M), self.source.raw
        raw = self._whole(raw, np.isfinite(raw["counts"]).sum(axis=1) == classes, f"{classes} size classes")
        counts = raw["counts"][:, :classes].astype(np.int64)
        return {"plankton": payload.Plankton(time_s=raw["time"], volume_m3=raw["volume"], counts=counts)}
