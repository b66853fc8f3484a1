"""From streams in the units and axes of their sources to those of a `Log`."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from isurus_core import payload
from isurus_core.arrays import Bools, Floats, Strings
from isurus_core.findings import Finding
from isurus_core.frames import ned_R_body
from isurus_core.log import Attitude, Depth, Gnss, Log, Positions, Propeller, Ranges, Stream, Velocity
from isurus_core.messages.convert import attitudes_of, swap_body
from isurus_core.mission import Mission
from isurus_core.mounting import body_attitude, body_velocity
from isurus_core.readers import pressure
from isurus_core.readers.clocks import Source
from isurus_core.readers.streams import NAVIGATION, QUATERNION, Raw, take
from isurus_core.samples import RangeKind

_RANGE_KINDS = {"travel_time": RangeKind.TWO_WAY_TIME, "one_way_time": RangeKind.ONE_WAY_TIME, "range": RangeKind.RANGE}
_LARGEST = 1e12  # a number beyond it is a logger's mark for "none"


def build_log(sources: dict[str, Source], mission: Mission, own: bool, findings: list[Finding]) -> Log:
    """`sources` are in order of time. `own` says that our logger recorded them."""
    filled = {name: source for name, source in sources.items() if len(source.time_s)}
    start_s = min((float(source.time_s[0]) for name, source in filled.items() if name in NAVIGATION), default=0.0)
    streams: dict[str, Any] = {}
    for name, source in filled.items():
        # Seconds since 1970 are good to a quarter of a microsecond, and rounding removes that noise.
        raw = _blanked(source.raw | {"time": np.round(source.time_s - start_s, 6)})
        streams |= getattr(_Builder(source.label, mission, own, findings), name)(raw)
    science = {name: stream for name, stream in streams.items() if name not in NAVIGATION and len(stream)}
    return Log(start_s, **{name: streams[name] for name in NAVIGATION if name in streams}, payload=science)


def _blanked(raw: Raw) -> Raw:
    """With NaN for every value that is infinite, or that its source marks as not valid."""
    valid = raw.pop("valid", np.ones(len(raw["time"]))) > 0
    for name, values in raw.items():
        if name != "time" and values.dtype == np.float64 and values.ndim == 1:
            raw[name] = np.where(valid & (np.abs(values) < _LARGEST), values, np.nan)
    return raw


def _optional(raw: Raw, name: str, default: float) -> Floats:
    return raw.get(name, np.full(len(raw["time"]), default))


def mission_ids(recorded: Strings, known: Sequence[str]) -> Strings:
    """The mission's spelling of ids that differ from it only by letter case or Unicode form, or as 7, 07 and 7.0 do."""

    def key(name: str) -> str | float:
        try:
            return float(name.replace(",", "."))
        except ValueError:
            return unicodedata.normalize("NFKC", name).casefold()

    keys = [key(name) for name in known]
    names, where = np.unique(recorded, return_inverse=True)
    spelt = [known[keys.index(key(name))] if keys.count(key(name)) == 1 else name for name in names.tolist()]
    return np.array(spelt, str)[where]


@dataclass(frozen=True)
class _Builder:
    """A method for each source."""

    label: str
    mission: Mission
    own: bool
    findings: list[Finding]

    def _usable(self, rows: Bools, what: str) -> Bools:
        if not rows.all():
            message = f"{self.label}: {(~rows).sum():,} of {len(rows):,} samples have no {what}, and are left out"
            self.findings.append(Finding("invalid_values", "warning", message, "Check the sensor and its driver."))
        return rows

    def attitude(self, raw: Raw) -> dict[str, Stream]:
        frame, time_s = self.mission.inputs.attitude.frame, raw["time"]
        if "heading_deg" in raw:
            columns = [raw["heading_deg"]]
            for tilt_deg in (_optional(raw, name, 0.0) for name in ("pitch_deg", "roll_deg")):
                known = np.isfinite(tilt_deg)
                columns.append(np.interp(time_s, time_s[known], tilt_deg[known]) if known.any() else 0 * time_s)
            angles_rad, swap = np.radians(np.column_stack(columns)), frame == "enu"
        else:
            angles_rad = np.column_stack(attitudes_of(np.column_stack([raw[name] for name in QUATERNION])))
            swap = frame == "ned" if frame else bool(_optional(raw, "marine_axes", False)[0])
        if swap:
            angles_rad = angles_rad * [-1, -1, 1] + [math.pi / 2, 0, 0]
        rows = self._usable(np.isfinite(angles_rad).all(axis=1), "orientation")
        if "az" in raw and "heading_deg" not in raw and rows.any():
            self._check_gravity(
                np.column_stack([raw[name] for name in ("ax", "ay", "az")])[rows], angles_rad[rows], swap
            )
        heading_rad, pitch_rad, roll_rad = body_attitude(self.mission.mounts.compass, angles_rad[rows]).T.copy()
        return {"attitude": Attitude(time_s[rows], heading_rad % math.tau % math.tau, pitch_rad, roll_rad)}

    def _check_gravity(self, force_mps2: Floats, angles_rad: Floats, ned: bool) -> None:
        every = max(len(force_mps2) // 1000, 1)
        body_mps2 = force_mps2[::every] if ned else swap_body(force_mps2[::every])
        down_mps2 = ned_R_body(*angles_rad[::every].T).apply(np.nan_to_num(body_mps2))[:, 2]
        if 7 < np.median(down_mps2) < 13:
            taken, other = ("ned", "enu") if ned else ("enu", "ned")
            message = (
                f"{self.label} is read as {taken.upper()}, but its accelerometer then has gravity pointing up: "
                f"it is probably {other.upper()}"
            )
            cure = f"Set inputs.attitude.frame to {other}."
            self.findings.append(Finding("imu_frame", "warning", message, cure))

    def propeller(self, raw: Raw) -> dict[str, Stream]:
        return {"propeller": Propeller(raw["time"], raw["rpm"]).take(self._usable(np.isfinite(raw["rpm"]), "value"))}

    def velocity(self, raw: Raw) -> dict[str, Stream]:
        frame = self.mission.inputs.velocity.frame
        sensor_mps = np.column_stack([raw["forward"], raw["starboard"], np.nan_to_num(_optional(raw, "down", 0.0))])
        sensor_mps[~np.isfinite(sensor_mps).all(axis=1) | (np.abs(np.abs(sensor_mps) - 32.768) < 1e-3).any(axis=1)] = (
            np.nan
        )
        if frame == "flu" if frame else not _optional(raw, "marine_axes", True)[0]:
            sensor_mps = swap_body(sensor_mps)
        return {"velocity": Velocity(raw["time"], body_velocity(self.mission.mounts.dvl, sensor_mps))}

    def depth(self, raw: Raw) -> dict[str, Stream]:
        depth_m = _optional(raw, "depth", np.nan)
        if "depth" not in raw and (known := np.isfinite(raw["pressure"])).any():
            rule = self.mission.inputs.depth.fields.get("pressure")
            unit_known = "unit_known" in raw or bool(rule and (rule.unit or rule.scale != 1))
            depth_m[known] = pressure.depth_m(
                raw["time"][known],
                raw["pressure"][known],
                unit_known,
                self.own,
                self.mission,
                self.label,
                self.findings,
            )
        return {"depth": Depth(raw["time"], depth_m).take(self._usable(np.isfinite(depth_m), "possible value"))}

    def ranges(self, raw: Raw) -> dict[str, Stream]:
        raw = take(raw, raw["beacon"] != "")
        kind = np.nan_to_num(_optional(raw, "kind", RangeKind.RANGE), nan=RangeKind.RANGE).astype(np.int64)
        value = _optional(raw, "value", np.nan)
        for name in reversed([name for name in _RANGE_KINDS if name in raw]):
            given = np.isfinite(raw[name]) | np.isnan(value)
            kind[given], value[given] = _RANGE_KINDS[name], raw[name][given]
        beacon_ned_m = np.full((len(value), 3), np.nan)
        if "up" in raw:
            said = raw["has_beacon_position"] > 0
            beacon_ned_m[said] = np.column_stack([raw["north"], raw["east"], -raw["up"]])[said]
        sigma = _optional(raw, "sigma", np.nan)
        beacon = mission_ids(raw["beacon"], [beacon.id for beacon in self.mission.beacons])
        return {"ranges": Ranges(raw["time"], beacon, kind, value, np.where(sigma > 0, sigma, np.nan), beacon_ned_m)}

    def gnss(self, raw: Raw) -> dict[str, Stream]:
        fixes = Gnss(raw["time"], raw["latitude"], raw["longitude"], _optional(raw, "sigma", np.nan))
        known = np.isfinite(fixes.latitude_deg + fixes.longitude_deg)
        possible = (np.abs(fixes.latitude_deg) <= 90) & (np.abs(fixes.longitude_deg) <= 360)
        if not known.all():
            count = raw.get("blank", ~known).sum()
            message = f"{self.label}: {count:,} of {len(known):,} fixes are NaN"
            if marked := (~known).sum() - count:
                message += f", and {marked:,} more marked as no fix"
            cure = "None under water. Give the receiver some time at the surface before and after the dive."
            self.findings.append(Finding("no_fix", "info" if known.sum() >= 10 else "warning", message, cure))
        if (known & ~possible).any():
            message = f"{self.label}: {(known & ~possible).sum():,} fixes are not in degrees, and are left out"
            cure = "Give decimal degrees, not NMEA's ddmm.mm; scale whole numbers under inputs.gnss.fields."
            self.findings.append(Finding("gnss_unit", "warning", message, cure))
        return {"gnss": fixes.take(possible)}

    def positions(self, raw: Raw) -> dict[str, Stream]:
        sigma_m = np.sqrt(np.maximum(np.maximum(raw["east_m2"], raw["north_m2"]), 0.0))
        positions = Positions(raw["time"], raw["north"], raw["east"], sigma_m)
        return {"positions": positions.take(self._usable(np.isfinite(raw["north"] + raw["east"] + sigma_m), "value"))}

    def ctd(self, raw: Raw) -> dict[str, Stream]:
        scans = payload.Ctd(
            time_s=raw["time"],
            temperature_c=raw["temperature"],
            conductivity_s_per_m=raw["conductivity"],
            pressure_dbar=raw["pressure"],
        )
        known = np.isfinite(raw["temperature"]) | np.isfinite(raw["conductivity"]) | np.isfinite(raw["pressure"])
        return {"ctd": scans.take(self._usable(known, "value"))}

    def altitude(self, raw: Raw) -> dict[str, Stream]:
        return {"altitude": payload.Altitude(time_s=raw["time"], altitude_m=raw["altitude"])}

    def headroom(self, raw: Raw) -> dict[str, Stream]:
        return {"headroom": payload.Headroom(time_s=raw["time"], headroom_m=raw["headroom"])}

    def echogram(self, raw: Raw) -> dict[str, Stream]:
        beams: dict[str, Stream] = {}
        for name, upward in (("echogram_down", 0), ("echogram_up", 1)):
            pings = take(raw, raw["upward"] == upward)
            counts = np.isfinite(pings["frequencies"]).sum(axis=1)
            if not counts.any():
                continue
            count = int(counts.max())
            pings = take(pings, self._usable(counts == count, "echoes at some frequency"))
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

    def plankton(self, raw: Raw) -> dict[str, Stream]:
        classes = len(payload.SIZE_CENTRES_M)
        raw = take(raw, self._usable(np.isfinite(raw["counts"]).sum(axis=1) == classes, f"{classes} size classes"))
        counts = raw["counts"][:, :classes].astype(np.int64)
        return {"plankton": payload.Plankton(time_s=raw["time"], volume_m3=raw["volume"], counts=counts)}
