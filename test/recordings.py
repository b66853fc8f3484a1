"""A short kinematic dive, and writers that save it as other people's loggers would. Bags are written by `rosbags`."""

from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import yaml
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

from isurus_core.geodesy import TangentPlane

EPOCH_S = 1_780_000_000.0
BEACONS = {"B1": (-150.0, -100.0, 12.0), "B2": (-150.0, 180.0, 13.0), "B3": (160.0, 40.0, 11.0)}
LAB_TYPES = {
    "lab_msgs/msg/Reply": "std_msgs/Header header\nstring name\nfloat64 twtt_ms\nbool ok",
    "lab_msgs/msg/Motor": "std_msgs/Header header\nfloat64 speed",
    "lab_msgs/msg/Echo": "uint8 id\nfloat64 distance",
    "lab_msgs/msg/Cycle": "builtin_interfaces/Time sent\nlab_msgs/Echo[] echoes",
}
LAB_INPUTS = {
    "propeller": {"topic": "motor", "fields": {"rpm": {"field": "speed", "unit": "rad/s"}}},
    "ranges": {
        "topic": "modem/reply",
        "fields": {"beacon": "name", "travel_time": {"field": "twtt_ms", "unit": "ms"}, "valid": "ok"},
    },
}


@dataclass(frozen=True)
class Dive:
    tables: dict  # of columns by name, as in a folder of tables
    mission: dict
    truth: np.ndarray = field(repr=False)  # rows of time, north, east

    def with_columns(self, table, **columns):
        return replace(self, tables=self.tables | {table: self.tables.get(table, {}) | columns})

    def with_keys(self, **keys):
        return replace(self, mission=self.mission | keys)

    def without(self, *tables):
        return replace(self, tables={name: table for name, table in self.tables.items() if name not in tables})

    def with_rows(self, rows_of):
        picked = {name: rows_of(table["time"]) for name, table in self.tables.items()}
        tables = {name: {key: each[picked[name]] for key, each in table.items()} for name, table in self.tables.items()}
        return replace(self, tables=tables)

    def with_clock(self, clock):
        return replace(self, tables={name: each | {"time": clock(each["time"])} for name, each in self.tables.items()})


def make_dive(
    duration_s=240.0, origin=(40.64, -8.79), rate_hz=5, turn_rad=lambda time_s: np.maximum(time_s - 40, 0) / 28
):
    """It leaves the surface heading north, weaves about that heading, and then circles and porpoises."""
    time_s = np.arange(round(duration_s * rate_hz)) / rate_hz
    heading_rad = 0.2 * np.sin(time_s / 4) + turn_rad(time_s)
    depth_m = np.where(time_s > 15, 2 - 2 * np.cos((time_s - 15) / 10), 0.0)
    pitch_rad = -np.arcsin(np.gradient(depth_m, time_s))
    step_m = np.cos(pitch_rad) * np.exp(1j * heading_rad) / rate_hz
    place_m = np.r_[0, np.cumsum((step_m[1:] + step_m[:-1]) / 2)]
    ping_s = np.arange(1.0, duration_s - 2)
    names = np.resize(list(BEACONS), len(ping_s))
    beacons_m = np.array([BEACONS[name] for name in names])

    def range_m(at_s):
        here_m = np.column_stack([np.interp(at_s, time_s, axis) for axis in (place_m.real, place_m.imag, depth_m)])
        return np.linalg.norm(here_m - beacons_m, axis=1)

    travel_s = 0.05 + (range_m(ping_s) + range_m(ping_s + 0.05 + range_m(ping_s) / 750)) / 1500
    afloat = slice(0, 15 * rate_hz, rate_hz)
    latitude_deg, longitude_deg = TangentPlane(*origin).to_geodetic(place_m.real[afloat], place_m.imag[afloat])
    stamp_s = EPOCH_S + time_s
    tables = {
        "attitude": {
            "time": stamp_s,
            "heading_deg": np.degrees(heading_rad).round(3) % 360,
            "pitch_deg": np.degrees(pitch_rad).round(3),
            "roll_deg": (3 * np.sin(time_s)).round(3),
        },
        "propeller": {"time": stamp_s + 0.02, "rpm": np.full(len(time_s), 1000.0)},
        "depth": {"time": stamp_s + 0.04, "depth": depth_m.round(4)},
        "ranges": {"time": EPOCH_S + ping_s, "beacon": names, "travel_time": travel_s.round(6)},
        "gnss": {"time": stamp_s[afloat], "latitude": latitude_deg.round(9), "longitude": longitude_deg.round(9)},
    }
    mission = {
        "origin": {"latitude": origin[0], "longitude": origin[1]},
        "start": {"north": 0.0, "east": 0.0, "sigma": 1.0},
        "beacons": [
            {"id": name, "north": north, "east": east, "depth": down, "sigma": 0.1, "turnaround": 0.05}
            for name, (north, east, down) in BEACONS.items()
        ],
    }
    return Dive(tables, mission, np.column_stack([stamp_s, place_m.real, place_m.imag]))


def write_mission(dive, folder, **keys):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "mission.yaml").write_text(yaml.safe_dump(dive.mission | keys))
    return folder / "mission.yaml"


def write_tables(dive, folder):
    write_mission(dive, folder)
    for name, table in dive.tables.items():
        rows = zip(*(column.tolist() for column in table.values()), strict=True)
        (folder / f"{name}.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in [table, *rows]))
    return folder


@cache
def typestore(ros1=False):
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    for name, text in LAB_TYPES.items():
        store.register(get_types_from_msg(text, name))
    return store


def build(store, kind, values):
    """A message from nested dicts, with zeros for what they leave out."""

    def made(node, value):
        form, about = node
        if form == Nodetype.NAME:
            return build(store, about, value or {})
        if form == Nodetype.BASE:
            return value if value is not None else "" if about[0] == "string" else 0
        item, length = about
        items = value if value is not None else [None] * (length if form == Nodetype.ARRAY else 0)
        if item[0] == Nodetype.BASE and item[1][0] != "string":
            return np.asarray([0] * len(items) if value is None else value, item[1][0])
        return [made(item, each) for each in items]

    return store.types[kind](**{name: made(node, values.get(name)) for name, node in store.fielddefs[kind][1]})


def stamp(time_s):
    return dict(zip(("sec", "nanosec"), divmod(round(time_s * 1e6) * 1000, 10**9), strict=True))


def xyz(values):
    return dict(zip("xyzw", values, strict=False))


def topic(name, kind, times_s, bodies, frame=""):
    """Rows of the time of receipt, the topic, the type and the values."""
    header = [{"header": {"stamp": stamp(time_s), "frame_id": frame}} for time_s in times_s]
    return [
        (time_s + 0.01, name, kind, head | body) for time_s, head, body in zip(times_s, header, bodies, strict=True)
    ]


def imu_topic(dive, name="/auv/ahrs/imu", ned=False, frame=""):
    table = dive.tables["attitude"]
    heading, pitch, roll = table["heading_deg"], table["pitch_deg"], table["roll_deg"]
    angles = np.column_stack([heading, pitch, roll] if ned else [90 - heading, -pitch, roll])
    turns = Rotation.from_euler("ZYX", angles, degrees=True)
    forces = turns.inv().apply([0, 0, -9.81 if ned else 9.81])
    bodies = [
        {"orientation": xyz(q), "linear_acceleration": xyz(f)} for q, f in zip(turns.as_quat(), forces, strict=True)
    ]
    return topic(name, "sensor_msgs/msg/Imu", table["time"], bodies, frame)


def pressure_topic(dive, name="/auv/bar30/pressure", air_pa=101325.0, pascals=1.0, density=1025.0):
    table = dive.tables["depth"]
    bodies = [{"fluid_pressure": (air_pa + density * 9.80665 * depth) / pascals} for depth in table["depth"]]
    return topic(name, "sensor_msgs/msg/FluidPressure", table["time"], bodies)


def lab_topics(dive):
    """By stream: what a lab's own vehicle would publish. LAB_INPUTS maps the types that are its own."""
    motor, ranges, gnss = (dive.tables[name] for name in ("propeller", "ranges", "gnss"))
    replies = zip(ranges["beacon"].tolist(), ranges["travel_time"], strict=True)
    fixes = zip(gnss["latitude"], gnss["longitude"], strict=True)
    return {
        "attitude": imu_topic(dive),
        "depth": pressure_topic(dive),
        "propeller": topic(
            "/auv/motor", "lab_msgs/msg/Motor", motor["time"], [{"speed": rpm * np.pi / 30} for rpm in motor["rpm"]]
        ),
        "ranges": topic(
            "/auv/modem/reply",
            "lab_msgs/msg/Reply",
            ranges["time"],
            [{"name": name, "twtt_ms": 1000 * travel_s, "ok": True} for name, travel_s in replies],
        ),
        "gnss": topic(
            "/auv/fix", "sensor_msgs/msg/NavSatFix", gnss["time"], [{"latitude": a, "longitude": o} for a, o in fixes]
        ),
    }


def write_bag(topics, path, storage="mcap", compression=None, store=None, order=list, clock=float):
    """`storage` is mcap, sqlite3 or ros1. `compression` is rosbag2's mode, or ROS 1's format.

    `order` rearranges the rows, and `clock` gives what the recorder's clock reads at each time.
    """
    ros1 = storage == "ros1"
    store = store or typestore(ros1)
    if ros1:
        writer = rosbag1.Writer(path)
        writer.chunk_threshold = 2**14
        if compression:
            writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
        if compression:
            writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    serialize, connections = store.serialize_ros1 if ros1 else store.serialize_cdr, {}
    in_time = sorted((row for rows in topics for row in rows), key=lambda row: row[0])
    with writer:
        for received_s, name, kind, values in order(in_time):
            if (name, kind) not in connections:
                connections[name, kind] = writer.add_connection(name, kind, typestore=store)
            writer.write(
                connections[name, kind], round(clock(received_s) * 1e9), serialize(build(store, kind, values), kind)
            )
    return path


def codes(log):
    return [finding.code for finding in log.findings]


def message_of(log, code):
    return " ".join(f"{finding.message}. {finding.cure}" for finding in log.findings if finding.code == code)


def assert_same_log(one, other, tolerance=1e-6):
    assert abs(one.start_s - other.start_s) <= tolerance
    for name in ("attitude", "propeller", "velocity", "depth", "ranges", "gnss"):
        for column, values in vars(getattr(one, name)).items():
            others = getattr(getattr(other, name), column)
            if values.dtype.kind == "U":
                np.testing.assert_array_equal(values, others)
            else:
                turned = [np.exp(1j * each) if column == "heading_rad" else each for each in (values, others)]
                np.testing.assert_allclose(*turned, rtol=0, atol=tolerance, err_msg=f"{name}.{column}")


def static_tf(*links):
    """Each link is a parent, a child, a place, and yaw, pitch and roll in degrees."""
    transforms = [
        {
            "header": {"frame_id": parent},
            "child_frame_id": child,
            "transform": {"translation": xyz(at), "rotation": xyz(Rotation.from_euler("ZYX", turn, True).as_quat())},
        }
        for parent, child, at, turn in links
    ]
    return [(EPOCH_S, "/tf_static", "tf2_msgs/msg/TFMessage", {"transforms": transforms})]


def dvl_topic(dive, linear, frame, kind="geometry_msgs/msg/TwistStamped", rows=slice(None)):
    time_s = dive.tables["depth"]["time"][rows]
    body = {"twist": {"linear": xyz(linear), "twist": {"linear": xyz(linear)}}}
    return topic("/auv/dvl", kind, time_s, [body] * len(time_s), frame)
