"""Between our samples (north-east-down, forward-starboard-down) and messages (REP 103: east-north-up, forward-left-up).

Messages leave as CDR bytes, which both a bag and a publisher take as they are. Packing those directly is ten times
faster than filling message objects; the tests check each layout against the definitions.
"""

import math
from collections.abc import Callable
from struct import Struct, pack, unpack_from
from typing import Any

import numpy as np

from isurus_core.arrays import Floats
from isurus_core.frames import ned_R_body
from isurus_core.geodesy import TangentPlane
from isurus_core.messages import topics
from isurus_core.messages.definitions import typestore
from isurus_core.messages.topics import Topic, prefixed
from isurus_core.mission.schema import Mission, Mount, Mounts
from isurus_core.mounting import body_attitude, body_velocity
from isurus_core.payload import (
    SIZE_EDGES_M,
    AltitudeSample,
    CtdSample,
    EchogramSample,
    HeadroomSample,
    PayloadSample,
    PlanktonSample,
)
from isurus_core.samples import (
    AttitudeSample,
    DepthSample,
    GnssSample,
    NavEstimate,
    NavInput,
    PositionSample,
    PropellerSample,
    RangeKind,
    RangeSample,
    RangeVerdict,
    VelocitySample,
)
from isurus_core.vehicle import ActuatorSample, BatterySample, Phase, TruthSample

Sample = NavInput | PayloadSample | BatterySample | ActuatorSample | TruthSample | NavEstimate | RangeVerdict
Quaternion = tuple[float, float, float, float]  # x, y, z, w
Encoded = tuple[Topic, bytes]

SURFACE_PRESSURE_PA = 101325.0
NOT_ESTIMATED = 1e6  # the variance of what an Odometry has room for and the filter does not know
PLAIN = Mission()

_GRAVITY_MPS2 = 9.80665
_NS = 1_000_000_000
_QUARTER_TURN = math.pi / 2
_LITTLE_ENDIAN_CDR = b"\0\1\0\0"
_MAX_ECHO_RANGE_M = 12000.0


def yaw_of(heading_rad: float) -> float:
    return math.remainder(_QUARTER_TURN - heading_rad, math.tau) if math.isfinite(heading_rad) else math.nan


def heading_of(yaw_rad: float) -> float:
    # Twice, because a tiny negative angle rounds up to a whole turn.
    return (_QUARTER_TURN - yaw_rad) % math.tau % math.tau


def quaternion_of(heading_rad: float, pitch_rad: float, roll_rad: float) -> Quaternion:
    if not math.isfinite(heading_rad + pitch_rad + roll_rad):
        return math.nan, math.nan, math.nan, math.nan
    yaw, pitch, roll = (_QUARTER_TURN - heading_rad) / 2, -pitch_rad / 2, roll_rad / 2
    cy, sy, cp, sp = math.cos(yaw), math.sin(yaw), math.cos(pitch), math.sin(pitch)
    cr, sr = math.cos(roll), math.sin(roll)
    return (
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
        cr * cp * cy + sr * sp * sy,
    )


def attitude_of(x: float, y: float, z: float, w: float) -> tuple[float, float, float]:
    """Heading, pitch and roll of a quaternion of any length; NaN if it has none."""
    norm = x * x + y * y + z * z + w * w
    if not 1e-12 < norm < math.inf:
        return math.nan, math.nan, math.nan
    return (
        heading_of(math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)),
        -math.asin(max(-1.0, min(1.0, 2 * (w * y - z * x) / norm))),
        math.atan2(2 * (w * x + y * z), w * w - x * x - y * y + z * z),
    )


def attitudes_of(xyzw: Floats) -> tuple[Floats, Floats, Floats]:
    """`attitude_of` for each row."""
    x, y, z, w = xyzw.T
    with np.errstate(invalid="ignore", over="ignore"):
        norm = x * x + y * y + z * z + w * w
        valid = np.where((norm > 1e-12) & (norm < np.inf), 1.0, np.nan)
        yaw = np.arctan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z) * valid
        return (
            (_QUARTER_TURN - yaw) % math.tau % math.tau,
            -np.arcsin(np.clip(2 * (w * y - z * x) / (norm * valid), -1.0, 1.0)),
            np.arctan2(2 * (w * x + y * z), w * w - x * x - y * y + z * z) * valid,
        )


def swap_world(xyz: Floats) -> Floats:
    """North-east-down to east-north-up, or back, along the last axis."""
    return xyz[..., [1, 0, 2]] * [1.0, 1.0, -1.0]


def swap_body(xyz: Floats) -> Floats:
    """Forward-starboard-down to forward-left-up, or back, along the last axis."""
    return xyz * [1.0, -1.0, -1.0]


def pose_covariance(var_north_m2: float, cov_north_east_m2: float, var_east_m2: float) -> Floats:
    covariance = np.zeros(36)
    covariance[[0, 1, 6, 7]] = var_east_m2, cov_north_east_m2, cov_north_east_m2, var_north_m2
    return covariance


def stamp_ns_of(data: bytes) -> int:
    """The stamp of a CDR message that begins with a header."""
    seconds, nanoseconds = unpack_from("<iI" if data[1] else ">iI", data, 4)
    return int(seconds * _NS + nanoseconds)


def _string(text: str) -> bytes:
    data = text.encode() + b"\0"
    return pack("<I", len(data)) + data


def _padded(data: bytes, size: int) -> bytes:
    return data + bytes(-len(data) % size)


# The pose and its covariance's xx, xy, yx and yy; the twist's x and y, and its covariance's diagonal from z on.
_ODOMETRY = "7d" + "2d32x2d224x" + "2d32x" + "112xd48xd48xd48xd"


def _is_turned(mount: Mount) -> bool:
    return bool(mount.yaw_deg or mount.pitch_deg or mount.roll_deg)


def _turn_attitude(mount: Mount, s: AttitudeSample, back: bool = False) -> AttitudeSample:
    return AttitudeSample(s.time_s, *body_attitude(mount, np.array([s[1:]]), back)[0].tolist())


def _turn_velocity(mount: Mount, s: VelocitySample, back: bool = False) -> VelocitySample:
    turn = body_velocity(mount, np.eye(3))
    return VelocitySample(s.time_s, *(np.array(s[1:]) @ (turn.T if back else turn)).tolist())


def _pressure_law(mission: Mission) -> tuple[float, float]:
    """What the cell reads in air, and how much more for each metre."""
    surface_pa = SURFACE_PRESSURE_PA if mission.surface_pressure is None else mission.surface_pressure
    return surface_pa, mission.water_density * _GRAVITY_MPS2


class Encoder:
    """Samples to messages. `epoch_ns` is the stamp of `time_s` 0.

    Attitudes and velocities are the body's, and leave as the mission's compass and DVL, so mounted, would read them.
    """

    def __init__(self, epoch_ns: int, namespace: str = "", mission: Mission = PLAIN) -> None:
        mounts, (surface_pa, pascals_per_metre) = mission.mounts, _pressure_law(mission)
        self.epoch_ns = epoch_ns
        self.namespace = namespace
        self._base_link = prefixed(namespace, "base_link")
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
        if _is_turned(mounts.compass):
            self._by_type[AttitudeSample] = lambda s: attitude(_turn_attitude(mounts.compass, s, back=True))
        if _is_turned(mounts.dvl):
            self._by_type[VelocitySample] = lambda s: velocity(_turn_velocity(mounts.dvl, s, back=True))

    def encode(self, sample: Sample) -> list[Encoded]:
        """The sample's own message, and an Odometry too for a truth or an estimate that has a position."""
        return self._by_type[type(sample)](sample)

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
            data = _padded(data + stamp + _string(prefixed(self.namespace, parent)), 4)
            data = _padded(data + _string(prefixed(self.namespace, child)), 8) + pack("<7d", *pose)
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
        along, down, up = (ned_R_body(0.0, pitch_rad, 0.0) for pitch_rad in (0.0, -_QUARTER_TURN, _QUARTER_TURN))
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
        texts = prefixed(self.namespace, topic.frame), *strings
        fixed = _padded(b"".join(_padded(_string(text), 4) for text in texts), 8)
        pack_all, epoch_ns = Struct(f"<4siI{len(fixed)}s{body}").pack, self.epoch_ns

        def packer(time_s: float, *values: float) -> bytes:
            seconds, nanoseconds = divmod(epoch_ns + round(time_s * 1e9), _NS)
            return pack_all(_LITTLE_ENDIAN_CDR, seconds, nanoseconds, fixed, *values)

        return packer

    def _message(self, frame: str, time_s: float, *parts: tuple[int, bytes]) -> bytes:
        """A header, then parts that each begin at their own alignment."""
        data = pack("<iI", *divmod(self.stamp_ns(time_s), _NS)) + _string(prefixed(self.namespace, frame))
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
        values = pack("<5f", 0.0, 0.0, _MAX_ECHO_RANGE_M, math.inf if math.isnan(range_m) else range_m, 0.0)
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


class Decoder:
    """Messages on our topics to samples in the body's axes. `epoch_ns` is the stamp of `time_s` 0."""

    def __init__(self, epoch_ns: int, mission: Mission = PLAIN) -> None:
        mounts, (surface_pa, pascals_per_metre) = mission.mounts, _pressure_law(mission)
        self.epoch_ns = epoch_ns
        self._store = typestore()
        self._by_topic: dict[Topic, Callable[[float, Any], Sample]] = {
            topics.IMU: _attitude,
            topics.PROPELLER: lambda t, m: PropellerSample(t, m.rpm),
            topics.PRESSURE: lambda t, m: DepthSample(t, (m.fluid_pressure - surface_pa) / pascals_per_metre),
            topics.DVL: _velocity,
            topics.GNSS: _gnss,
            topics.LBL: _range,
            topics.KNOWN_POSITION: _position,
            topics.CTD: lambda t, m: CtdSample(t, m.temperature, m.conductivity, m.pressure_dbar),
            topics.ALTITUDE: lambda t, m: AltitudeSample(t, _echo_range_m(m)),
            topics.HEADROOM: lambda t, m: HeadroomSample(t, _echo_range_m(m)),
            topics.ECHOGRAM: lambda t, m: EchogramSample(
                t, m.upward, tuple(m.frequencies.tolist()), m.bin_size, m.sv.reshape(len(m.frequencies), -1)
            ),
            topics.PLANKTON: lambda t, m: PlanktonSample(t, m.volume, tuple(m.counts.tolist())),
            topics.BATTERY: lambda t, m: BatterySample(t, m.voltage, m.current, m.charge, m.capacity),
            topics.ACTUATORS: _actuators,
            topics.TRUTH: _truth,
            topics.NAV_STATE: _estimate,
            topics.VERDICT: lambda t, m: RangeVerdict(t, m.beacon, m.range, m.residual, m.accepted, m.reason),
        }
        if _is_turned(mounts.compass):
            self._by_topic[topics.IMU] = lambda t, m: _turn_attitude(mounts.compass, _attitude(t, m))
        if _is_turned(mounts.dvl):
            self._by_topic[topics.DVL] = lambda t, m: _turn_velocity(mounts.dvl, _velocity(t, m))

    def decode(self, topic: Topic, data: bytes) -> Sample:
        return self.convert(topic, self._store.deserialize_cdr(data, topic.type))

    def convert(self, topic: Topic, message: Any) -> Sample:
        """From a message object, be it of `rosbags` or of `rclpy`."""
        stamp = message.header.stamp
        return self._by_topic[topic]((stamp.sec * _NS + stamp.nanosec - self.epoch_ns) / 1e9, message)


def _body(vector: Any) -> tuple[float, float, float]:
    return vector.x, -vector.y, -vector.z


def _pose(m: Any) -> tuple[float, float, float, float, float, float]:
    return m.position.y, m.position.x, -m.position.z, heading_of(m.yaw), -m.pitch, m.roll


def _attitude(time_s: float, m: Any) -> AttitudeSample:
    if m.orientation_covariance[0] == -1:  # REP 145: there is no orientation
        return AttitudeSample(time_s, math.nan, math.nan, math.nan)
    return AttitudeSample(time_s, *attitude_of(m.orientation.x, m.orientation.y, m.orientation.z, m.orientation.w))


def _velocity(time_s: float, m: Any) -> VelocitySample:
    return VelocitySample(time_s, *_body(m.twist.twist.linear))


def _gnss(time_s: float, m: Any) -> GnssSample:
    if m.status.status == -1:  # no fix
        return GnssSample(time_s, math.nan, math.nan)
    variance = float(m.position_covariance[0] + m.position_covariance[4]) / 2
    known = m.position_covariance_type != 0 and variance >= 0
    return GnssSample(time_s, m.latitude, m.longitude, math.sqrt(variance) if known else math.nan)


def _range(time_s: float, m: Any) -> RangeSample:
    at = m.beacon_position
    # An unknown kind passes as its number, so that the navigator can reject it with a reason.
    kind = RangeKind(m.kind) if m.kind < len(RangeKind) else m.kind
    sigma = m.sigma if m.sigma > 0 else math.nan
    return RangeSample(time_s, m.beacon, kind, m.value, sigma, (at.y, at.x, -at.z) if m.has_beacon_position else None)


def _position(time_s: float, m: Any) -> PositionSample:
    variance = float(max(m.pose.covariance[0], m.pose.covariance[7]))
    at = m.pose.pose.position
    return PositionSample(time_s, at.y, at.x, math.sqrt(variance) if variance >= 0 else math.nan)


def _echo_range_m(m: Any) -> float:
    # Drivers that leave both limits at 0 state none.
    limit_m = m.max_range if m.max_range > 0 else _MAX_ECHO_RANGE_M
    return m.range if m.min_range <= m.range <= limit_m else math.nan


def _actuators(time_s: float, m: Any) -> ActuatorSample:
    phase = Phase(m.phase - 1) if 1 <= m.phase <= len(Phase) else Phase.SURVEY
    return ActuatorSample(time_s, m.rudder, m.dive, m.rpm, phase, m.waypoint)


def _truth(time_s: float, m: Any) -> TruthSample:
    current_east, current_north = m.current.tolist()
    rest = current_north, current_east, m.rpm, m.rudder, m.dive, m.power, m.energy_used_wh
    return TruthSample(time_s, *_pose(m), *_body(m.twist.linear), *_body(m.twist.angular), *rest)


def _estimate(time_s: float, m: Any) -> NavEstimate:
    ee, ne, _, nn = m.position_covariance.tolist()
    (v_east, v_north), (c_east, c_north) = m.velocity.tolist(), m.current.tolist()
    odom_east, odom_north = m.odom_position.tolist()
    return NavEstimate(
        time_s, *_pose(m), nn, ne, ee, v_north, v_east, m.water_speed, c_north, c_east, odom_north, odom_east
    )
