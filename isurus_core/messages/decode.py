"""Messages to samples."""

import math
from collections.abc import Callable
from struct import unpack_from
from typing import Any

from isurus_core.messages import topics
from isurus_core.messages.convert import (
    MAX_ECHO_RANGE_M,
    PLAIN,
    Sample,
    attitude_of,
    heading_of,
    is_turned,
    pressure_law,
    turn_attitude,
    turn_velocity,
)
from isurus_core.messages.definitions import typestore
from isurus_core.messages.topics import Topic
from isurus_core.mission.schema import Mission
from isurus_core.payload import (
    AltitudeSample,
    CtdSample,
    EchogramSample,
    HeadroomSample,
    PlanktonSample,
)
from isurus_core.samples import (
    AttitudeSample,
    BeaconSample,
    DepthSample,
    FixSample,
    GnssSample,
    NavEstimate,
    PositionSample,
    PropellerSample,
    RangeKind,
    RangeSample,
    RangeVerdict,
    ThrustSample,
    UsblSample,
    VelocitySample,
)
from isurus_core.vehicle import ActuatorSample, BatterySample, HandledSample, LeakSample, Phase, TruthSample

_NS = 1_000_000_000


def stamp_ns_of(data: bytes) -> int:
    """The stamp of a CDR message that begins with a header."""
    seconds, nanoseconds = unpack_from("<iI" if data[1] else ">iI", data, 4)
    return int(seconds * _NS + nanoseconds)


class Decoder:
    """Messages on our topics to samples in the body's axes. `epoch_ns` is the stamp of `time_s` 0."""

    def __init__(self, epoch_ns: int, mission: Mission = PLAIN) -> None:
        mounts, (surface_pa, pascals_per_metre) = mission.mounts, pressure_law(mission)
        self.epoch_ns = epoch_ns
        self._store = typestore()
        self._by_topic: dict[Topic, Callable[[float, Any], Sample]] = {
            topics.IMU: _attitude,
            topics.PROPELLER: lambda t, m: PropellerSample(t, m.rpm),
            topics.PRESSURE: lambda t, m: DepthSample(t, (m.fluid_pressure - surface_pa) / pascals_per_metre),
            topics.DVL: _velocity,
            topics.GNSS: _gnss,
            topics.LBL: _range,
            topics.USBL: lambda t, m: UsblSample(
                t, m.beacon, m.range, m.bearing, m.elevation if m.has_elevation else math.nan
            ),
            topics.FIX: _fix,
            topics.BEACON_STATE: _beacon,
            topics.THRUST: lambda t, m: ThrustSample(t, m.forward, -m.left),
            topics.KNOWN_POSITION: _position,
            topics.CTD: lambda t, m: CtdSample(t, m.temperature, m.conductivity, m.pressure_dbar),
            topics.ALTITUDE: lambda t, m: AltitudeSample(t, _echo_range_m(m)),
            topics.HEADROOM: lambda t, m: HeadroomSample(t, _echo_range_m(m)),
            topics.ECHOGRAM: lambda t, m: EchogramSample(
                t, m.upward, tuple(m.frequencies.tolist()), m.bin_size, m.sv.reshape(len(m.frequencies), -1)
            ),
            topics.PLANKTON: lambda t, m: PlanktonSample(t, m.volume, tuple(m.counts.tolist())),
            topics.BATTERY: lambda t, m: BatterySample(
                t, m.voltage, m.current, m.charge, m.capacity, m.percentage, m.location
            ),
            topics.LEAK: lambda t, m: LeakSample(t, m.data),
            topics.HANDLED: lambda t, _: HandledSample(t),
            topics.ACTUATORS: _actuators,
            topics.TRUTH: _truth,
            topics.NAV_STATE: _estimate,
            topics.VERDICT: lambda t, m: RangeVerdict(t, m.beacon, m.range, m.residual, m.accepted, m.reason),
        }
        if is_turned(mounts.compass):
            self._by_topic[topics.IMU] = lambda t, m: turn_attitude(mounts.compass, _attitude(t, m))
        if is_turned(mounts.dvl):
            self._by_topic[topics.DVL] = lambda t, m: turn_velocity(mounts.dvl, _velocity(t, m))

    def decode(self, topic: Topic, data: bytes) -> Sample:
        return self.convert(topic, self._store.deserialize_cdr(data, topic.type))

    def convert(self, topic: Topic, message: Any) -> Sample:
        """From a message object, be it of `rosbags` or of `rclpy`. One without a header has NaN for its time."""
        if not hasattr(message, "header"):
            return self._by_topic[topic](math.nan, message)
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
    if m.status.status < 0:  # no fix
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


def _fix(time_s: float, m: Any) -> FixSample:
    at, (ee, ne, nn) = m.pose.pose.position, (float(m.pose.covariance[index]) for index in (0, 1, 7))
    fix = FixSample(time_s, north_m=at.y, east_m=at.x)
    return fix._replace(cov_m2=(nn, ne, ee)) if nn > 0 and nn * ee > ne * ne else fix


def _beacon(time_s: float, m: Any) -> BeaconSample:
    nan = math.nan
    place: tuple[float, float, float, float]
    place = (nan, nan, m.north, m.east) if m.in_map else (m.latitude, m.longitude, nan, nan)
    tilt_rad = (m.pitch, m.roll) if m.has_tilt else (nan, nan)
    return BeaconSample(
        time_s,
        m.beacon,
        *place,
        m.depth if m.has_depth else nan,
        m.sigma if m.sigma > 0 else nan,
        m.heading if m.has_heading else nan,
        *tilt_rad,
    )


def _position(time_s: float, m: Any) -> PositionSample:
    variance = float(max(m.pose.covariance[0], m.pose.covariance[7]))
    at = m.pose.pose.position
    return PositionSample(time_s, at.y, at.x, math.sqrt(variance) if variance >= 0 else math.nan)


def _echo_range_m(m: Any) -> float:
    # Drivers that leave both limits at 0 state none.
    limit_m = m.max_range if m.max_range > 0 else MAX_ECHO_RANGE_M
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
