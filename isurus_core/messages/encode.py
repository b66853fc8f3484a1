"""Samples to messages.

Messages leave as CDR bytes, which both a bag and a publisher take as they are. Packing those directly is ten times
faster than filling message objects; the tests check each layout against the definitions.
"""

import math
from collections.abc import Callable, Mapping
from struct import Struct, pack
from typing import Any

import numpy as np

from isurus_core.frames import ned_R_body
from isurus_core.geodesy import TangentPlane
from isurus_core.messages import topics
from isurus_core.messages.convert import (
    MAX_ECHO_RANGE_M,
    PLAIN,
    QUARTER_TURN,
    Sample,
    is_turned,
    pressure_law,
    quaternion_of,
    turn_attitude,
    turn_velocity,
    yaw_of,
)
from isurus_core.messages.topics import Topic, prefixed
from isurus_core.mission.schema import Mission, Mounts
from isurus_core.payload import (
    SIZE_EDGES_M,
    AltitudeSample,
    CtdSample,
    EchogramSample,
    HeadroomSample,
    PlanktonSample,
)
from isurus_core.samples import (
    AttitudeSample,
    DepthSample,
    GnssSample,
    NavEstimate,
    PositionSample,
    PropellerSample,
    RangeSample,
    RangeVerdict,
    VelocitySample,
)
from isurus_core.vehicle import ActuatorSample, BatterySample, TruthSample

Encoded = tuple[Topic, bytes]

NOT_ESTIMATED = 1e6  # the variance of what an Odometry has room for and the filter does not know

_NS = 1_000_000_000
_LITTLE_ENDIAN_CDR = b"\0\1\0\0"
# The pose and its covariance's xx, xy, yx and yy; the twist's x and y, and its covariance's diagonal from z on.
_ODOMETRY = "7d" + "2d32x2d224x" + "2d32x" + "112xd48xd48xd48xd"


def _string(text: str) -> bytes:
    data = text.encode() + b"\0"
    return pack("<I", len(data)) + data


def _padded(data: bytes, size: int) -> bytes:
    return data + bytes(-len(data) % size)


class Encoder:
    """`epoch_ns` is the stamp of `time_s` 0.

    Attitudes and velocities are the body's, and leave as the mission's compass and DVL, so mounted, would read them.
    A frame takes the namespace as its prefix, unless `frames` gives it another name.
    """

    def __init__(
        self, epoch_ns: int, namespace: str = "", mission: Mission = PLAIN, frames: Mapping[str, str] | None = None
    ) -> None:
        mounts, (surface_pa, pascals_per_metre) = mission.mounts, pressure_law(mission)
        self.epoch_ns = epoch_ns
        self.namespace = namespace
        self._frames = frames or {}
        self._base_link = self.frame("base_link")
        self._imu = self._packer(topics.IMU, "4d72x24xd64x24xd64x")
        self._propeller = self._packer(topics.PROPELLER, "d")
        self._pressure = self._packer(topics.PRESSURE, "d8x")
        self._dvl = self._packer(topics.DVL, "3d24x288x")
        self._known_position = self._packer(topics.KNOWN_POSITION, "2d32xdd48xd224x")
        self._ctd = self._packer(topics.CTD, "3d")
        self._state = self._packer(topics.NAV_STATE, "17d")
        self._actuators = self._packer(topics.ACTUATORS, "3dB3xI")
        self._truth = self._packer(topics.TRUTH, "19d")
        self._odometry = self._packer(topics.NAV_ODOMETRY, _ODOMETRY, self._base_link)
        self._truth_odometry = self._packer(topics.TRUTH_ODOMETRY, "7d288x6d288x", self._base_link)
        self._by_type: dict[type, Callable[[Any], list[Encoded]]] = {
            AttitudeSample: lambda s: [(topics.IMU, self._imu(s[0], *quaternion_of(s[1], s[2], s[3]), -1.0, -1.0))],
            PropellerSample: lambda s: [(topics.PROPELLER, self._propeller(*s))],
            DepthSample: lambda s: [(topics.PRESSURE, self._pressure(s[0], surface_pa + pascals_per_metre * s[1]))],
            VelocitySample: lambda s: [(topics.DVL, self._dvl(s[0], s[1], -s[2], -s[3]))],
            GnssSample: self._encode_gnss,
            RangeSample: self._encode_range,
            PositionSample: lambda s: [
                (topics.KNOWN_POSITION, self._known_position(s[0], s.east_m, s.north_m, 1.0, s[3] ** 2, s[3] ** 2))
            ],
            CtdSample: lambda s: [(topics.CTD, self._ctd(*s))],
            AltitudeSample: lambda s: self._encode_echo(topics.ALTITUDE, *s),
            HeadroomSample: lambda s: self._encode_echo(topics.HEADROOM, *s),
            EchogramSample: self._encode_echogram,
            PlanktonSample: self._encode_plankton,
            BatterySample: self._encode_battery,
            ActuatorSample: lambda s: [(topics.ACTUATORS, self._actuators(*s[:4], s.phase + 1, s.waypoint))],
            TruthSample: self._encode_truth,
            NavEstimate: self._encode_estimate,
            RangeVerdict: self._encode_verdict,
        }
        attitude, velocity = self._by_type[AttitudeSample], self._by_type[VelocitySample]
        if is_turned(mounts.compass):
            self._by_type[AttitudeSample] = lambda s: attitude(turn_attitude(mounts.compass, s, back=True))
        if is_turned(mounts.dvl):
            self._by_type[VelocitySample] = lambda s: velocity(turn_velocity(mounts.dvl, s, back=True))

    def encode(self, sample: Sample) -> list[Encoded]:
        """The sample's own message, and an Odometry too for a truth or an estimate that has a position."""
        return self._by_type[type(sample)](sample)

    def frame(self, name: str) -> str:
        return self._frames.get(name) or prefixed(self.namespace, name)

    def stamp_ns(self, time_s: float) -> int:
        return self.epoch_ns + round(time_s * 1e9)

    def fix(self, estimate: NavEstimate, plane: TangentPlane) -> bytes:
        latitude_deg, longitude_deg = plane.to_geodetic(estimate.north_m, estimate.east_m)
        covariance = estimate.var_east_m2, estimate.cov_north_east_m2, estimate.var_north_m2
        return self._fix(topics.NAV_FIX, estimate.time_s, 0, float(latitude_deg), float(longitude_deg), covariance, 3)

    def transforms(self, time_s: float, links: list[tuple[str, str, tuple[float, ...]]]) -> bytes:
        """A TFMessage from rows of parent, child, and x, y, z followed by a quaternion, all in REP 103 axes."""
        data = pack("<I", len(links))
        stamp = pack("<iI", *divmod(self.stamp_ns(time_s), _NS))
        for parent, child, pose in links:
            data = _padded(data + stamp + _string(self.frame(parent)), 4)
            data = _padded(data + _string(self.frame(child)), 8) + pack("<7d", *pose)
        return _LITTLE_ENDIAN_CDR + data

    def estimate_transforms(self, e: NavEstimate) -> bytes:
        """REP 105: fixes move map to odom, and odom to base_link is continuous."""
        attitude = quaternion_of(e.heading_rad, e.pitch_rad, e.roll_rad)
        links: list[tuple[str, str, tuple[float, ...]]] = [
            ("odom", "base_link", (e.odom_east_m, e.odom_north_m, -e.depth_m, *attitude)),
            ("map", "odom", (e.east_m - e.odom_east_m, e.north_m - e.odom_north_m, 0.0, 0.0, 0.0, 0.0, 1.0)),
        ]
        return self.transforms(e.time_s, [link for link in links if math.isfinite(sum(link[2]))])

    def mount_transforms(self, mounts: Mounts) -> bytes:
        """Each instrument's frame on base_link. A beam's x axis points along it."""
        along, down, up = (ned_R_body(0.0, pitch_rad, 0.0) for pitch_rad in (0.0, -QUARTER_TURN, QUARTER_TURN))
        links: list[tuple[str, str, tuple[float, ...]]] = []
        for topic, mount, usual in (
            (topics.IMU, mounts.compass, along),
            (topics.PRESSURE, mounts.depth, along),
            (topics.DVL, mounts.dvl, along),
            (topics.GNSS, mounts.gnss, along),
            (topics.LBL, mounts.lbl, along),
            (topics.CTD, mounts.ctd, along),
            (topics.PLANKTON, mounts.camera, along),
            (topics.ALTITUDE, mounts.echosounder, down),
            (topics.HEADROOM, mounts.echosounder, up),
        ):
            turn = ned_R_body(*np.radians([mount.yaw_deg, mount.pitch_deg, mount.roll_deg]))
            x, y, z, w = (turn * usual).as_quat()
            links.append(("base_link", topic.frame, (mount.forward, -mount.starboard, -mount.down, x, -y, -z, w)))
        return self.transforms(0.0, links)

    def map_ned_transform(self) -> bytes:
        return self.transforms(0.0, [("map", "map_ned", (0.0, 0.0, 0.0, math.sqrt(0.5), math.sqrt(0.5), 0.0, 0.0))])

    def clock(self, time_s: float) -> bytes:
        return _LITTLE_ENDIAN_CDR + pack("<iI", *divmod(self.stamp_ns(time_s), _NS))

    @staticmethod
    def text(text: str) -> bytes:
        return _LITTLE_ENDIAN_CDR + _string(text)

    def _packer(self, topic: Topic, body: str, *strings: str) -> Callable[..., bytes]:
        """For a header, then fixed strings, then a body that begins with a float64."""
        texts = self.frame(topic.frame), *strings
        fixed = _padded(b"".join(_padded(_string(text), 4) for text in texts), 8)
        pack_all, epoch_ns = Struct(f"<4siI{len(fixed)}s{body}").pack, self.epoch_ns

        def packer(time_s: float, *values: float) -> bytes:
            seconds, nanoseconds = divmod(epoch_ns + round(time_s * 1e9), _NS)
            return pack_all(_LITTLE_ENDIAN_CDR, seconds, nanoseconds, fixed, *values)

        return packer

    def _message(self, frame: str, time_s: float, *parts: tuple[int, bytes]) -> bytes:
        """A header, then parts that each begin at their own alignment."""
        data = pack("<iI", *divmod(self.stamp_ns(time_s), _NS)) + _string(self.frame(frame))
        for alignment, part in parts:
            data = _padded(data, alignment) + part
        return _LITTLE_ENDIAN_CDR + data

    def _fix(
        self,
        topic: Topic,
        time_s: float,
        status: int,
        latitude_deg: float,
        longitude_deg: float,
        covariance_m2: tuple[float, float, float],
        covariance_type: int,
    ) -> bytes:
        east, cross, north = covariance_m2
        values = latitude_deg, longitude_deg, math.nan, east, cross, cross, north, covariance_type
        service = 1 if topic is topics.GNSS else 0
        parts = (1, pack("b", status)), (2, pack("<H", service)), (8, pack("<3d2d8x2d32xB", *values))
        return self._message(topic.frame, time_s, *parts)

    def _encode_gnss(self, s: GnssSample) -> list[Encoded]:
        variance = s.sigma_m**2 if s.sigma_m >= 0 else 0.0
        status = 0 if math.isfinite(s.latitude_deg + s.longitude_deg) else -1
        covariance_type = 2 if s.sigma_m >= 0 else 0
        data = self._fix(topics.GNSS, s[0], status, s[1], s[2], (variance, 0.0, variance), covariance_type)
        return [(topics.GNSS, data)]

    def _encode_range(self, s: RangeSample) -> list[Encoded]:
        north_m, east_m, down_m = s.beacon_ned_m or (0.0, 0.0, 0.0)
        values = pack("<2d?7x3d", s.value, s.sigma, s.beacon_ned_m is not None, east_m, north_m, -down_m)
        parts = (4, _string(s.beacon)), (1, bytes([s.kind])), (8, values)
        return [(topics.LBL, self._message(topics.LBL.frame, s.time_s, *parts))]

    def _encode_verdict(self, s: RangeVerdict) -> list[Encoded]:
        parts = (4, _string(s.beacon)), (8, pack("<2d?", s.range_m, s.residual_m, s.accepted)), (4, _string(s.reason))
        return [(topics.VERDICT, self._message(topics.VERDICT.frame, s.time_s, *parts))]

    def _encode_echo(self, topic: Topic, time_s: float, range_m: float) -> list[Encoded]:
        # REP 117: nothing in range is +Inf.
        values = pack("<5f", 0.0, 0.0, MAX_ECHO_RANGE_M, math.inf if math.isnan(range_m) else range_m, 0.0)
        return [(topic, self._message(topic.frame, time_s, (1, b"\0"), (4, values)))]

    def _encode_echogram(self, s: EchogramSample) -> list[Encoded]:
        count = len(s.frequencies_hz)
        values = pack(f"<{count + 1}dI", *s.frequencies_hz, s.bin_m, s.sv_db.size) + s.sv_db.astype("<f4").tobytes()
        frame = (topics.HEADROOM if s.upward else topics.ALTITUDE).frame
        parts = (1, bytes([s.upward])), (4, pack("<I", count)), (8, values)
        return [(topics.ECHOGRAM, self._message(frame, s.time_s, *parts))]

    def _encode_plankton(self, s: PlanktonSample) -> list[Encoded]:
        edges = pack("<dI", s.volume_m3, len(SIZE_EDGES_M)) + SIZE_EDGES_M.astype("<f4").tobytes()
        counts = pack(f"<{len(s.counts) + 1}I", len(s.counts), *s.counts)
        return [(topics.PLANKTON, self._message(topics.PLANKTON.frame, s.time_s, (8, edges + counts)))]

    def _encode_battery(self, s: BatterySample) -> list[Encoded]:
        share = s.charge_ah / s.capacity_ah if s.capacity_ah else math.nan
        values = s.voltage_v, math.nan, s.current_a, s.charge_ah, s.capacity_ah, s.capacity_ah, share
        discharging, good_health, unknown_chemistry = 2, 1, 0
        state = pack("<7f3B?8x", *values, discharging, good_health, unknown_chemistry, True)
        parts = (4, state), (4, _string("")), (4, _string(""))
        return [(topics.BATTERY, self._message(topics.BATTERY.frame, s.time_s, *parts))]

    def _encode_truth(self, s: TruthSample) -> list[Encoded]:
        time_s, north, east, depth, heading, pitch, roll, u, v, w, p, q, r, current_north, current_east = s[:15]
        twist = u, -v, -w, p, -q, -r
        state = self._truth(
            time_s, east, north, -depth, roll, -pitch, yaw_of(heading), *twist, current_east, current_north, *s[15:]
        )
        pose = east, north, -depth, *quaternion_of(heading, pitch, roll)
        return [(topics.TRUTH, state), (topics.TRUTH_ODOMETRY, self._truth_odometry(time_s, *pose, *twist))]

    def _encode_estimate(self, e: NavEstimate) -> list[Encoded]:
        time_s, north, east, depth, heading, pitch, roll, nn, ne, ee, v_north, v_east, water_speed = e[:13]
        state = self._state(
            *(time_s, east, north, -depth, roll, -pitch, yaw_of(heading), ee, ne, ne, nn, v_east, v_north, water_speed),
            *(e.current_east_mps, e.current_north_mps, e.odom_east_m, e.odom_north_m),
        )
        if not math.isfinite(north + east + depth + heading + pitch + roll):
            return [(topics.NAV_STATE, state)]
        cos, sin, unknown = math.cos(heading), math.sin(heading), NOT_ESTIMATED
        # The vehicle is taken to move along its own axis in the vertical plane.
        forward, left = (v_north * cos + v_east * sin) / math.cos(pitch), v_north * sin - v_east * cos
        odometry = self._odometry(
            *(time_s, east, north, -depth, *quaternion_of(heading, pitch, roll), ee, ne, ne, nn),
            *(forward, left, unknown, unknown, unknown, unknown),
        )
        return [(topics.NAV_STATE, state), (topics.NAV_ODOMETRY, odometry)]
