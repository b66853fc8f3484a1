"""Any map gives the same samples one message at a time as it does from a bag."""

import math
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from recordings import EPOCH_S, build, stamp, write_bag, xyz
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from isurus_core.errors import InputError
from isurus_core.formats.bags import read_bag
from isurus_core.ingest import from_topics
from isurus_core.ingest.build import build_log
from isurus_core.ingest.live import LiveInput
from isurus_core.messages.definitions import typestore
from isurus_core.mission import Mission
from isurus_core.readers import examine
from isurus_core.streams import BY_SAMPLE, KINDS, arrays_of
from isurus_core.streams.declaration import Fault
from isurus_sim.recording import record
from isurus_sim.scenario import load_scenario, scenario_path

ANY = "lab_msgs/msg/Any"
STORE = get_typestore(Stores.ROS2_HUMBLE)
STORE.register(get_types_from_msg("uint8 id\nfloat32 level", "lab_msgs/msg/Item"))
STORE.register(
    get_types_from_msg(
        "std_msgs/Header header\nbool ok\nfloat64 a\nstring word\nfloat32 b\nuint8 flags\nint16 c\nstring[] name\n"
        "float64[] list\nfloat32[2] pair\nlab_msgs/Item[] items\nfloat64 clock",
        ANY,
    )
)
NUMBERS = ["a", "b", "c", "list[0]", "list[1]", "list[screw]", "pair[1]", "items[0].level"]
UNITS = {
    "deg": ["rad"],
    "rpm": ["rad/s"],
    "m/s": ["kn"],
    "m": ["cm", "ft"],
    "s": ["ms"],
    "Pa": ["dbar"],
    "degC": ["degF"],
}
VALIDITY = ["ok", "c", {"field": "flags", "bits": 2}, {"field": "word", "equals": ["A", "7"]}]
VALIDITY += [{"field": "word", "contains": "a"}, {"field": "b", "at_least": 0.5}]
STANDARD = {
    "attitude": ["sensor_msgs/msg/Imu", "nav_msgs/msg/Odometry"],
    "velocity": ["geometry_msgs/msg/TwistStamped", "nav_msgs/msg/Odometry"],
    "depth": ["std_msgs/msg/Float32", "geometry_msgs/msg/PoseStamped"],
    "gnss": ["sensor_msgs/msg/NavSatFix"],
    "fixes": ["sensor_msgs/msg/NavSatFix", "geometry_msgs/msg/PoseWithCovarianceStamped"],
    "beacons": ["sensor_msgs/msg/NavSatFix", "geometry_msgs/msg/PoseStamped"],
    "thrust": ["geometry_msgs/msg/TwistStamped"],
    "propeller": ["std_msgs/msg/Float64"],
    "altitude": ["sensor_msgs/msg/Range"],
}
STREAMS = [
    "attitude",
    "propeller",
    "velocity",
    "depth",
    "ranges",
    "gnss",
    "ctd",
    "altitude",
    "fixes",
    "beacons",
    "usbl",
    "thrust",
]


def contents(random, time_s, frame):
    """Values for a message of any of the types. They vary too little to be spikes, but some are not numbers."""

    def number(usual):
        return float(random.choice([usual + random.normal(0, 0.001), math.nan, math.inf], p=[0.93, 0.05, 0.02]))

    vector = xyz([number(1.0), number(0.2), number(-0.1)])
    pose = {"position": vector, "orientation": xyz([number(0.1), number(-0.2), number(0.3), number(0.9)])}
    count = int(random.choice([2, 2, 2, 1, 0]))
    return {
        "header": {"stamp": stamp(time_s), "frame_id": frame},
        **{"ok": bool(random.random() < 0.8), "flags": int(random.integers(8)), "c": int(random.integers(-1, 3))},
        **{"a": number(0.7), "b": number(0.5), "word": str(random.choice(["A", "a", "b1", "7", "07", ""]))},
        **{"name": ["screw", "fin"][:count], "list": [number(0.3), number(0.9)][:count], "clock": 1000 * time_s},
        "pair": [number(0.4), number(0.6)],
        "items": [{"id": 7 + k, "level": number(0.8)} for k in range(count)],
        **{"orientation": pose["orientation"], "child_frame_id": frame, "data": number(2.0), "range": number(9.0)},
        **{"pose": pose | {"pose": pose}, "twist": {"linear": vector, "twist": {"linear": vector}}, "max_range": 9.0},
        **{"latitude": number(40.0), "longitude": number(-8.0), "status": {"status": int(random.integers(-2, 3))}},
    }


@st.composite
def maps(draw):
    stream = draw(st.sampled_from(STREAMS))
    kind, given = KINDS[stream], {"topic": "/x"}
    if stream in ("attitude", "fixes", "beacons", "velocity", "thrust") and draw(st.booleans()):
        given["frame"] = draw(st.sampled_from(["flu", "fsd"] if stream in ("velocity", "thrust") else ["enu", "ned"]))
    if stream in STANDARD and draw(st.booleans()):
        return stream, draw(st.sampled_from(STANDARD[stream])), given
    fields = {}
    for quantity in draw(st.sampled_from([each for each in kind.enough if each[0] not in ("pressure", "easting")])):
        rule = {"field": draw(st.sampled_from(NUMBERS)), "scale": draw(st.sampled_from([1, -1, 2.5]))}
        rule |= {"offset": draw(st.sampled_from([0, 0.25]))}
        fields[quantity] = rule | {"unit": draw(st.sampled_from([None, *UNITS.get(kind.units[quantity], [])]))}
    if stream == "ranges":
        value, ways = next(name for name in fields if name != "beacon"), [{"beacon": "word"}, {"beacon": "c"}]
        ways += [{"beacon": {"value": "B1"}}, {"beacon": "items.id", value: "items.level"}]
        ways += [{"beacon": "name", value: "list"}, {"beacon": {"value": ["a", "b1"]}, value: ["a", "pair[0]"]}]
        fields |= draw(st.sampled_from(ways))
    if stream in ("fixes", "beacons", "usbl"):
        fields |= draw(st.sampled_from([{}, {"source" if stream == "fixes" else "beacon": "word"}]))
    if stream == "thrust":
        fields = {"forward": {"field": draw(st.sampled_from(["a", "b", "list[1]"])), "scale": -1}, "starboard": "b"}
    fields |= draw(st.sampled_from([{}, *({"valid": each} for each in VALIDITY)]))
    fields |= draw(st.sampled_from([{}, {"time": {"field": "clock", "unit": "ms"}}]))
    return stream, ANY, given | {"fields": fields, "where": draw(st.sampled_from([{}, {}, {"flags": [1, 2, 3, 6]}]))}


@settings(max_examples=120)
@given(case=maps(), seed=st.integers(0, 99), frame=st.sampled_from(["", "", "sensor", "sensor_frd"]), tf=st.booleans())
def test_any_map_gives_the_same_samples_live_as_from_a_bag(case, seed, frame, tf):
    stream, kind, keys = case
    beacons = [{"id": name, "north": 0, "east": 0} for name in ("A", "B1", "7")] + [{"id": "M", "moving": True}]
    mission, random = Mission(beacons=beacons, inputs={stream: keys}), np.random.default_rng(seed)
    # Too few and too far apart for the watch on frozen and wild values, which live cannot look ahead.
    rows = [(EPOCH_S + 60 * k, "/x", kind, contents(random, EPOCH_S + 60 * k, frame)) for k in range(1, 10)]
    pose = {"translation": xyz([0.3, 0.1, -0.2]), "rotation": xyz([0.05, 0.1, 0.38, 0.92])}
    links = [{"header": {"frame_id": "base_link"}, "child_frame_id": frame or "other", "transform": pose}]
    static = [(EPOCH_S, "/tf_static", "tf2_msgs/msg/TFMessage", {"transforms": links})] * tf
    with tempfile.TemporaryDirectory() as folder:
        path = write_bag([rows, static], Path(folder, "bag"), store=STORE)
        channels = read_bag(path, lambda *topic: from_topics.wanted_fields(mission.inputs, [stream], *topic)).channels
    tree = from_topics.frame_tree(channels, mission.inputs)
    source = from_topics.read_stream(channels[-1:], stream, mission, tree, [])
    assume(source and source.raw)
    source.raw.setdefault("time", source.raw["received"])
    del source.raw["received"]
    source.drop(source.raw["fault"] == Fault.NOT_SELECTED, "not_selected")
    assume(len(source.time_s))
    if "latitude" in source.raw:  # whether such values are another spelling, live must guess from one message
        assume(not (np.abs(source.raw["latitude"]) > 90).any() and not (np.abs(source.raw["longitude"]) > 180).any())
    log = build_log({stream: source}, mission, True, [])
    assume(not source.dropped["far_from_origin"])  # with no origin, that takes all the places to tell

    live = LiveInput(stream, "/x", kind, STORE.fielddefs, mission, tree)
    data = [(at_s - EPOCH_S, bytes(STORE.serialize_cdr(build(STORE, kind, values), kind))) for at_s, *_, values in rows]
    heard = [each for at_s, message in data for each in live.hear(message, at_s, round(EPOCH_S) * 10**9)]
    assert Counter(fault for _, fault in heard if fault) == +source.dropped
    assert not live.placement or live.placement.mount == source.mount

    pinged = "no_value marked_invalid"
    kept_if = {
        "velocity": "no_lock",
        "altitude": "no_echo",
        "headroom": "no_echo",
        "ranges": pinged,
        "usbl": pinged,
    }.get(stream, "")
    samples = [sample for sample, fault in heard if fault in kept_if]
    found = log.stream(stream)
    assert len(samples) == len(found or ())
    if samples:
        columns = vars(found) | {"time_s": found.time_s + log.start_s - EPOCH_S}
        columns.pop("beacon_ned_m", None)
        for name in columns.keys() & {"beacon", "source"}:
            assert [getattr(sample, name) for sample in samples] == columns.pop(name).tolist()
        numbers = [np.hstack([each for each in sample if not isinstance(each, str | None)]) for sample in samples]
        np.testing.assert_allclose(numbers, np.column_stack(list(columns.values())), 1e-6, 1e-5)


def test_a_type_that_needs_a_map_is_named_with_ours_and_with_the_map():
    with pytest.raises(InputError, match=r"lab_msgs/msg/Any and not a isurus/msg/Propeller.*fields: \{rpm: FIELD\}"):
        LiveInput("propeller", "/x", ANY, STORE.fielddefs, Mission(), from_topics.frame_tree([], Mission().inputs))


def heard_live(stream, kind, bodies, period_s=0.1, **keys):
    mission = Mission(**keys)
    live = LiveInput(stream, "/x", kind, STORE.fielddefs, mission, from_topics.frame_tree([], mission.inputs))
    data = (bytes(STORE.serialize_cdr(build(STORE, kind, body), kind)) for body in bodies)
    return [each for number, message in enumerate(data) for each in live.hear(message, number * period_s, 0)]


def test_live_a_spike_and_a_frozen_value_are_dropped_too():
    depth_m = 5 + np.random.default_rng(1).normal(0, 0.02, 300)
    depth_m[50], depth_m[100:200] = 68.0, depth_m[100]
    heard = heard_live("depth", "std_msgs/msg/Float64", [{"data": each} for each in depth_m])
    assert Counter(fault for _, fault in heard) == {"": 229, "spike": 1, "frozen": 70}
    assert all(math.isnan(sample.depth_m) == bool(fault) for sample, fault in heard)


def test_live_a_dvls_zeros_kilopascals_and_nmea_degrees_are_read_as_from_a_bag():
    speeds = np.r_[np.random.default_rng(1).normal(1, 0.01, 40), np.zeros(5)]
    heard = heard_live("velocity", "geometry_msgs/msg/Twist", [{"linear": {"x": each}} for each in speeds])
    assert [fault for _, fault in heard] == [""] * 40 + ["frozen"] * 5
    bodies = [{"fluid_pressure": 101.325 + 0.1005 * max(number - 20, 0)} for number in range(121)]
    assert heard_live("depth", "sensor_msgs/msg/FluidPressure", bodies)[-1][0].depth_m == pytest.approx(1, abs=0.01)
    bodies = [{"latitude": 4038.4, "longitude": -847.4, "status": {"status": status}} for status in (0, -2)]
    (fix, _), (_, fault) = heard_live(
        "gnss", "sensor_msgs/msg/NavSatFix", bodies, origin={"latitude": 40.6, "longitude": -8.8}
    )
    assert (fix.latitude_deg, fix.longitude_deg, fault) == (
        pytest.approx(40.64),
        pytest.approx(-8.79),
        "marked_invalid",
    )


def test_a_simulated_dive_gives_the_same_samples_live_as_from_its_bag(tmp_path):
    scenario = load_scenario(scenario_path("demo"))
    record(
        scenario.model_copy(update={"simulation": scenario.simulation.model_copy(update={"duration": 90.0})}),
        1,
        tmp_path,
    )
    found = examine(tmp_path)
    tree = from_topics.frame_tree(found.bag.channels, found.mission.inputs)
    epoch_ns = round(found.log.start_s * 1e9)
    live = {
        found.labels[name]: LiveInput(
            name, found.labels[name], kind.topic.type, typestore().fielddefs, found.mission, tree
        )
        for name, kind in KINDS.items()
        if name in found.labels
    }
    with AnyReader([tmp_path / "bag"]) as reader:
        messages = [(each.topic, at_ns, data) for each, at_ns, data in reader.messages() if each.topic in live]
    heard = [
        each
        for name, at_ns, data in messages
        for each in live[name].hear(bytes(data), (at_ns - epoch_ns) / 1e9, epoch_ns)
    ]
    streams = arrays_of(sample for sample, fault in heard if not fault or BY_SAMPLE[type(sample)].keeps_blanks)
    assert {"attitude", "propeller", "depth", "ranges"} <= streams.keys()
    for name, stream in streams.items():
        for column, values in vars(stream).items():
            compare = (
                np.testing.assert_equal if values.dtype.kind == "U" else partial(np.testing.assert_allclose, atol=1e-5)
            )
            compare(values, getattr(found.log.stream(name), column), err_msg=f"{name}.{column}")
