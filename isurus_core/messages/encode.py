"""Samples to messages.

Messages leave as CDR bytes, which both a bag and a publisher take as they are. Packing those directly is ten times
faster than filling message objects.
"""

import math
from collections.abc import Callable, Mapping
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isurus_core.arrays import Ints
from isurus_core.errors import InputError
from isurus_core.frames import ned_R_body
from isurus_core.geodesy import TangentPlane
from isurus_core.messages import topics
from isurus_core.messages.commands import COMMANDS
from isurus_core.messages.convert import (
    MAX_ECHO_RANGE_M,
    PLAIN,
    QUARTER_TURN,
    Sample,
    is_turned,
    pressure_law,
    quaternion_of,
    quaternions_of,
    turn_attitude,
    turn_velocity,
    yaw_of,
)
from isurus_core.messages.layout import Packer, packer, stamped_rows
from isurus_core.messages.odometry import NOT_ESTIMATED, Kinematics
from isurus_core.messages.topics import Topic, prefixed
from isurus_core.mission.schema import Mission, Mounts
from isurus_core.mounting import body_velocity
from isurus_core.payload import (
    SIZE_EDGES_M,
    AltitudeSample,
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
    RangeSample,
    RangeVerdict,
    ThrustSample,
    UsblSample,
    VelocitySample,
)
from isurus_core.streams import STREAMS
from isurus_core.streams.declaration import Kind
from isurus_core.track import Track
from isurus_core.vehicle import BatterySample, DopFix, HandledSample, ImuSample, LeakSample, TruthSample

Encoded = tuple[Topic, bytes]

_NS = 1_000_000_000
_POSE = "position roll pitch yaw"
_COVARIANCE_UNKNOWN, _APPROXIMATED, _DIAGONAL_KNOWN, _KNOWN = range(4)  # as NavSatFix numbers them
# An altitude counts from the ellipsoid, and we know only the sea's surface, which is typically this far from it.
_GEOID_M2 = 30.0**2


def _at(field: str, *indices: int) -> str:
    return " ".join(f"{field}[{index}]" for index in indices)


@lru_cache(maxsize=256)
def _packer(message_type: str, fields: str, constants: tuple[tuple[str, Any], ...] = ()) -> Packer:
    return packer(message_type, fields.split(), dict(constants))


@cache
def _transforms_packer(links: tuple[tuple[str, str], ...]) -> Packer:
    fields, names = list[str](), dict[str, str]()
    for index, (parent, child) in enumerate(links):
        at = f"transforms[{index}]"
        fields += [f"{at}.header.stamp", f"{at}.transform"]
        names |= {f"{at}.header.frame_id": parent, f"{at}.child_frame_id": child}
    return packer(topics.TF.type, fields, names)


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
        stamped, of_body = self._stamped, {"child_frame_id": self.frame("base_link")}

        # REP 145: a covariance that begins with -1 marks what is not measured.
        unmeasured = {"angular_velocity_covariance[0]": -1, "linear_acceleration_covariance[0]": -1}
        imu = stamped(topics.IMU, "orientation", unmeasured)
        inertial = "angular_velocity", "linear_acceleration"
        self._whole_imu = stamped(
            topics.IMU, " ".join(["orientation", *inertial, *(_at(f"{name}_covariance", 0, 4, 8) for name in inertial)])
        )
        self._compass = mounts.compass if is_turned(mounts.compass) else None
        pressure = stamped(topics.PRESSURE, "fluid_pressure")
        dvl = stamped(topics.DVL, "twist.twist.linear")
        known_position = stamped(
            topics.KNOWN_POSITION,
            f"pose.pose.position.x pose.pose.position.y {_at('pose.covariance', 0, 7)}",
            {"pose.pose.orientation.w": 1},
        )
        verdict = stamped(topics.VERDICT, "beacon range residual accepted reason")
        plankton = stamped(topics.PLANKTON, "volume counts", {"size_edges": tuple(SIZE_EDGES_M.tolist())})
        fix = f"status.status latitude longitude altitude {_at('position_covariance', 0, 1, 3, 4, 8)}"
        fix += " position_covariance_type"
        self._gnss = stamped(topics.GNSS, fix, {"status.service": 1})
        self._fix = stamped(topics.NAV_FIX, fix)
        self._range = stamped(topics.LBL, "beacon kind value sigma has_beacon_position beacon_position")
        usbl = stamped(topics.USBL, "beacon range bearing has_elevation elevation")
        thrust = stamped(topics.THRUST, "forward left")
        self._plane = mission.plane
        self._vehicle_fix = stamped(
            topics.FIX,
            f"pose.pose.position.x pose.pose.position.y {_at('pose.covariance', 0, 1, 6, 7)}",
            {"pose.pose.orientation.w": 1} | {_at("pose.covariance", at): NOT_ESTIMATED for at in (14, 21, 28, 35)},
        )
        self._beacon = stamped(
            topics.BEACON_STATE,
            "beacon in_map latitude longitude east north sigma has_depth depth has_heading heading has_tilt pitch roll",
        )
        beams = topics.ALTITUDE, topics.HEADROOM
        self._echoes = {beam: stamped(beam, "range", {"max_range": MAX_ECHO_RANGE_M}) for beam in beams}
        self._echograms = [
            stamped(topics.ECHOGRAM._replace(frame=beam.frame), "upward frequencies bin_size sv") for beam in beams
        ]
        discharging, good = 2, 1
        self._battery = stamped(
            topics.BATTERY,
            "voltage current charge capacity design_capacity percentage location",
            {"temperature": math.nan, "power_supply_status": discharging, "power_supply_health": good, "present": True},
        )
        self._truth = stamped(topics.TRUTH, f"{_POSE} twist current rpm rudder dive power energy_used_wh")
        self._truth_odometry = stamped(topics.TRUTH_ODOMETRY, "pose.pose twist.twist", of_body)
        self._state = stamped(
            topics.NAV_STATE, f"{_POSE} position_covariance velocity water_speed current odom_position"
        )
        self._kinematics = Kinematics(mission.science)
        self._odometry, self._odom = (
            stamped(
                topic,
                f"pose.pose {_at('pose.covariance', 0, 1, 6, 7, 14, 21, 28, 35)} twist.twist.linear.x "
                f"twist.twist.linear.y twist.twist.angular {_at('twist.covariance', 0, 7, 21, 28, 35)}",
                of_body | {"twist.covariance[14]": NOT_ESTIMATED},
            )
            for topic in (topics.NAV_ODOMETRY, topics.NAV_ODOM)
        )
        self._by_type: dict[type, Callable[[Any], list[Encoded]]] = {
            AttitudeSample: lambda s: [(topics.IMU, imu(s[0], *quaternion_of(s[1], s[2], s[3])))],
            DepthSample: lambda s: [(topics.PRESSURE, pressure(s[0], surface_pa + pascals_per_metre * s[1]))],
            VelocitySample: lambda s: [(topics.DVL, dvl(s[0], s[1], -s[2], -s[3]))],
            ImuSample: self._encode_imu,
            GnssSample: self._encode_gnss,
            DopFix: self._encode_gnss,
            RangeSample: self._encode_range,
            UsblSample: lambda s: [(topics.USBL, usbl(*s[:4], math.isfinite(s.elevation_rad), s.elevation_rad))],
            FixSample: self._encode_vehicle_fix,
            BeaconSample: self._encode_beacon,
            ThrustSample: lambda s: [(topics.THRUST, thrust(s.time_s, s.forward, -s.starboard))],
            PositionSample: lambda s: [
                (topics.KNOWN_POSITION, known_position(s[0], s.east_m, s.north_m, s.sigma_m**2, s.sigma_m**2))
            ],
            AltitudeSample: lambda s: self._encode_echo(topics.ALTITUDE, *s),
            HeadroomSample: lambda s: self._encode_echo(topics.HEADROOM, *s),
            EchogramSample: lambda s: [(topics.ECHOGRAM, self._echograms[s.upward](*s))],
            PlanktonSample: lambda s: [(topics.PLANKTON, plankton(*s))],
            BatterySample: self._encode_battery,
            LeakSample: lambda s: [(topics.LEAK, _packer(topics.LEAK.type, "data")(s.leaking))],
            HandledSample: lambda _: [(topics.HANDLED, _packer(topics.HANDLED.type, "data")(True))],
            **{commands.sample: commands.encoder(stamped) for commands in COMMANDS.values()},
            TruthSample: self._encode_truth,
            NavEstimate: lambda e: self.navigation(e, e, with_odom=False),
            RangeVerdict: lambda s: [(topics.VERDICT, verdict(*s[:6]))],
        }
        self._by_type |= {
            kind.sample: self._plain(kind) for kind in STREAMS.values() if kind.sample not in self._by_type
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
        degrees = map(float, plane.to_geodetic(estimate.north_m, estimate.east_m))
        covariance_m2 = estimate.var_east_m2, *(estimate.cov_north_east_m2,) * 2, estimate.var_north_m2, _GEOID_M2
        altitude_m = -estimate.depth_m if math.isfinite(estimate.depth_m) else 0.0
        return self._fix(estimate.time_s, 0, *degrees, altitude_m, *covariance_m2, _KNOWN)

    def navigation(self, e: NavEstimate, fresh: NavEstimate, with_odom: bool = True) -> list[Encoded]:
        """The state, and each Odometry that is known. `fresh` is `e` with NaN for the values of a silent sensor."""
        time_s, north, east, depth, heading, pitch, roll, nn, ne, ee, v_north, v_east, water_speed = fresh[:13]
        state = self._state(
            *(time_s, east, north, -depth, roll, -pitch, yaw_of(heading), ee, ne, ne, nn, v_east, v_north, water_speed),
            *(e.current_east_mps, e.current_north_mps, e.odom_east_m, e.odom_north_m),
        )
        messages = [(topics.NAV_STATE, state)]
        if not math.isfinite(e.depth_m + e.heading_rad + e.pitch_rad + e.roll_rad):
            return messages
        pose = -e.depth_m, *quaternion_of(e.heading_rad, e.pitch_rad, e.roll_rad)
        rest = self._kinematics.pose_variances(fresh) + self._kinematics.twist(e, fresh)
        if math.isfinite(north + east):
            messages.append((topics.NAV_ODOMETRY, self._odometry(time_s, east, north, *pose, ee, ne, ne, nn, *rest)))
        if with_odom and math.isfinite(e.odom_east_m + e.odom_north_m):
            adrift_m2 = NOT_ESTIMATED, 0.0, 0.0, NOT_ESTIMATED
            odom = self._odom(time_s, e.odom_east_m, e.odom_north_m, *pose, *adrift_m2, *rest)
            messages.append((topics.NAV_ODOM, odom))
        return messages

    def odometries(self, track: Track) -> tuple[Ints, NDArray[np.uint8]]:
        """The stamp of each row of a track whose poses are all known, and its Odometry as a row of bytes."""
        stamps_ns = self.epoch_ns + np.round(track.time_s * 1e9).astype(np.int64)
        (nn, ne), (_, ee) = track.cov_ne_m2.transpose(1, 2, 0)
        attitude = quaternions_of(track.heading_rad, track.pitch_rad, track.roll_rad)
        pose = track.east_m, track.north_m, -track.depth_m, *attitude, ee, ne, ne, nn
        columns = *pose, *self._kinematics.of_track(track)
        return stamps_ns, stamped_rows(partial(self._odometry, 0.0), stamps_ns, columns)

    def transforms(self, time_s: float, links: list[tuple[str, str, tuple[float, ...]]]) -> bytes:
        """A TFMessage from rows of parent, child, and x, y, z followed by a quaternion, all in REP 103 axes."""
        stamp = divmod(self.stamp_ns(time_s), _NS)
        pack = _transforms_packer(tuple((self.frame(parent), self.frame(child)) for parent, child, _ in links))
        return pack(*[value for _, _, pose in links for value in (*stamp, *pose)])

    def estimate_transforms(self, e: NavEstimate) -> bytes:
        return self.transforms(e.time_s, self.estimate_links(e))

    def estimate_links(self, e: NavEstimate) -> list[tuple[str, str, tuple[float, ...]]]:
        """REP 105: fixes move map to odom, and odom to base_link is continuous."""
        attitude = quaternion_of(e.heading_rad, e.pitch_rad, e.roll_rad)
        links: list[tuple[str, str, tuple[float, ...]]] = [
            ("odom", "base_link", (e.odom_east_m, e.odom_north_m, -e.depth_m, *attitude)),
            ("map", "odom", (e.east_m - e.odom_east_m, e.north_m - e.odom_north_m, 0.0, 0.0, 0.0, 0.0, 1.0)),
        ]
        return [link for link in links if math.isfinite(sum(link[2]))]

    def mount_transforms(self, mounts: Mounts) -> bytes:
        return self.transforms(0.0, self.mount_links(mounts))

    def mount_links(self, mounts: Mounts) -> list[tuple[str, str, tuple[float, ...]]]:
        """Each instrument's frame on base_link. A beam's x axis points along it."""
        along, down, up = (ned_R_body(0.0, pitch_rad, 0.0) for pitch_rad in (0.0, -QUARTER_TURN, QUARTER_TURN))
        links: list[tuple[str, str, tuple[float, ...]]] = []
        for topic, mount, usual in (
            (topics.IMU, mounts.compass, along),
            (topics.PRESSURE, mounts.depth, along),
            (topics.DVL, mounts.dvl, along),
            (topics.GNSS, mounts.gnss, along),
            (topics.LBL, mounts.lbl, along),
            (topics.USBL, mounts.usbl, along),
            (topics.CTD, mounts.ctd, along),
            (topics.PLANKTON, mounts.camera, along),
            (topics.ALTITUDE, mounts.echosounder, down),
            (topics.HEADROOM, mounts.echosounder, up),
        ):
            turn = ned_R_body(*np.radians([mount.yaw_deg, mount.pitch_deg, mount.roll_deg]))
            x, y, z, w = (turn * usual).as_quat()
            links.append(("base_link", topic.frame, (mount.forward, -mount.starboard, -mount.down, x, -y, -z, w)))
        return links

    def map_ned_transform(self) -> bytes:
        return self.transforms(0.0, [("map", "map_ned", (0.0, 0.0, 0.0, math.sqrt(0.5), math.sqrt(0.5), 0.0, 0.0))])

    def clock(self, time_s: float) -> bytes:
        return _packer(topics.CLOCK.type, "clock")(*divmod(self.stamp_ns(time_s), _NS))

    @staticmethod
    def text(text: str) -> bytes:
        return _packer(topics.MISSION.type, "data")(text)

    def _stamped(self, topic: Topic, fields: str, constants: Mapping[str, Any] | None = None) -> Packer:
        """A function of `time_s` and the values of `fields`, for a message that begins with a header."""
        fixed = ("header.frame_id", self.frame(topic.frame)), *(constants or {}).items()
        pack, epoch_ns = _packer(topic.type, f"header.stamp {fields}", fixed), self.epoch_ns
        return lambda time_s, *values: pack(*divmod(epoch_ns + round(time_s * 1e9), _NS), *values)

    def _plain(self, kind: Kind) -> Callable[[Any], list[Encoded]]:
        """For a stream whose message holds its columns as they are."""
        paths = next(standard.fields for standard in kind.standards if standard.type == kind.topic.type)
        pack = self._stamped(kind.topic, " ".join(paths[column] for column in sorted(paths, key=kind.index_of)))
        return lambda sample: [(kind.topic, pack(*sample))]

    def _encode_imu(self, s: ImuSample) -> list[Encoded]:
        attitude, (p, q, r), (x, y, z) = s.attitude, s.rates_radps, s.force_mps2
        if self._compass:
            attitude = turn_attitude(self._compass, attitude, back=True)
            (p, q, r), (x, y, z) = np.array([s.rates_radps, s.force_mps2]) @ body_velocity(self._compass, np.eye(3)).T
        variances = (s.rate_sigma_radps**2,) * 3 + (s.force_sigma_mps2**2,) * 3
        orientation = quaternion_of(attitude.heading_rad, attitude.pitch_rad, attitude.roll_rad)
        return [(topics.IMU, self._whole_imu(s.time_s, *orientation, p, -q, -r, x, -y, -z, *variances))]

    def _encode_gnss(self, s: GnssSample) -> list[Encoded]:
        fixed, from_dop = math.isfinite(s.latitude_deg + s.longitude_deg), isinstance(s, DopFix)
        level_m2, altitude_m, up_m2 = s.sigma_m**2, 0.0 if fixed else math.nan, _GEOID_M2
        if isinstance(s, DopFix) and math.isfinite(s.altitude_m):
            altitude_m, up_m2 = s.altitude_m, 4 * level_m2  # satellites are all overhead, which doubles the error
        kind = _APPROXIMATED if from_dop else _DIAGONAL_KNOWN
        if not s.sigma_m >= 0:
            level_m2, up_m2, kind = 0.0, 0.0, _COVARIANCE_UNKNOWN
        place = s.latitude_deg, s.longitude_deg, altitude_m
        return [(topics.GNSS, self._gnss(s.time_s, 0 if fixed else -1, *place, level_m2, 0, 0, level_m2, up_m2, kind))]

    def _encode_range(self, s: RangeSample) -> list[Encoded]:
        north_m, east_m, down_m = s.beacon_ned_m or (0.0, 0.0, 0.0)
        return [(topics.LBL, self._range(*s[:5], s.beacon_ned_m is not None, east_m, north_m, -down_m))]

    def _encode_vehicle_fix(self, s: FixSample) -> list[Encoded]:
        """The message is in `map`, and has no place for the source."""
        north_m, east_m = s.north_m, s.east_m
        if math.isfinite(s.latitude_deg + s.longitude_deg):
            if self._plane is None:
                raise InputError("a fix by latitude and longitude can be published only if the mission has an origin")
            north_m, east_m = map(float, self._plane.to_local(s.latitude_deg, s.longitude_deg))
        nn, ne, ee = s.cov_m2 if math.isfinite(sum(s.cov_m2)) else (0.0, 0.0, 0.0)
        return [(topics.FIX, self._vehicle_fix(s.time_s, east_m, north_m, ee, ne, ne, nn))]

    def _encode_beacon(self, s: BeaconSample) -> list[Encoded]:
        known = math.isfinite
        place = not known(s.latitude_deg), s.latitude_deg, s.longitude_deg, s.east_m, s.north_m, s.sigma_m
        tilt = known(s.pitch_rad) or known(s.roll_rad), s.pitch_rad, s.roll_rad
        rest = known(s.depth_m), s.depth_m, known(s.heading_rad), s.heading_rad, *tilt
        return [(topics.BEACON_STATE, self._beacon(s.time_s, s.beacon, *place, *rest))]

    def _encode_echo(self, topic: Topic, time_s: float, range_m: float) -> list[Encoded]:
        # REP 117: nothing in range is +Inf.
        return [(topic, self._echoes[topic](time_s, math.inf if math.isnan(range_m) else range_m))]

    def _encode_battery(self, s: BatterySample) -> list[Encoded]:
        share = s.charge_ah / s.capacity_ah if s.capacity_ah and math.isnan(s.share) else s.share
        return [(topics.BATTERY, self._battery(*s[:5], s.capacity_ah, share, s.location))]

    def _encode_truth(self, s: TruthSample) -> list[Encoded]:
        time_s, north, east, depth, heading, pitch, roll, u, v, w, p, q, r, current_north, current_east = s[:15]
        twist = u, -v, -w, p, -q, -r
        state = self._truth(
            time_s, east, north, -depth, roll, -pitch, yaw_of(heading), *twist, current_east, current_north, *s[15:]
        )
        pose = east, north, -depth, *quaternion_of(heading, pitch, roll)
        return [(topics.TRUTH, state), (topics.TRUTH_ODOMETRY, self._truth_odometry(time_s, *pose, *twist))]
