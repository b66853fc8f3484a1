"""What a file proves is acted on, and what it leaves open is named."""

from datetime import datetime, timezone

import numpy as np
import pytest
from openpyxl import Workbook
from pyproj import Proj
from recordings import (
    EPOCH_S,
    assert_same_log,
    codes,
    dvl_topic,
    imu_topic,
    make_dive,
    message_of,
    static_tf,
    topic,
    typestore,
    write_bag,
    write_tables,
    xyz,
)
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from isurus_core.errors import InputError
from isurus_core.formats.bags.definitions import Definitions
from isurus_core.formats.times import parse_time
from isurus_core.mission import Mission, parse_mission
from isurus_core.readers import examine, read_series, read_table
from isurus_core.streams.velocity import DVL_TYPE

NOON_S = datetime(2026, 5, 28, 12, tzinfo=timezone.utc).timestamp()


def with_line(folder, line):
    """The log again, with a cure pasted at the end of its mission."""
    with (folder / "mission.yaml").open("a") as file:
        file.write(f"{line}\n")
    return examine(folder)


def remedy_of(log, code):
    return next(finding.remedy for finding in log.findings if finding.code == code)


def with_ctd(dive, dbar_per_m=1.0055, siemens=4.3):
    time_s, depth_m = dive.tables["depth"].values()
    noise = np.random.default_rng(1).normal(0, 0.002, (3, len(time_s)))
    columns = {
        "temperature": 15 + noise[0],
        "conductivity": siemens + noise[1] / 100,
        "pressure": depth_m * dbar_per_m + noise[2],
    }
    return dive.with_columns("ctd", time=time_s, **columns)


def test_rows_that_were_sorted_after_midnight_are_not_guessed_at(dive, clean, tmp_path):
    wrapped = dive.with_clock(lambda time_s: ((time_s - EPOCH_S + 86300) % 86400).round(3))
    log = examine(write_tables(wrapped.with_rows(np.argsort), tmp_path)).log
    assert "error" in [each.severity for each in log.findings if each.code == "clock_wraps"]
    log = with_line(tmp_path, "edits.clocks.all.wraps_every: 86400").log
    assert set(codes(log)) == {"unordered"}
    for name in "attitude", "ranges", "gnss":
        np.testing.assert_allclose(log.stream(name).time_s, clean.stream(name).time_s, atol=1e-5)


@pytest.mark.parametrize("day", [0, 1, 4])
def test_seconds_of_the_gps_week_are_told_from_those_of_the_day(dive, clean, tmp_path, day):
    sunday_s = datetime(2026, 5, 24, tzinfo=timezone.utc).timestamp()
    moved = dive.with_clock(lambda time_s: time_s - EPOCH_S + sunday_s + day * 86400 + 36000)
    moved = moved.with_columns("gnss", time=moved.tables["gnss"]["time"] - sunday_s + 18)
    log = examine(write_tables(moved, tmp_path)).log
    if day == 0:
        assert "18 s ahead" in message_of(log, "time_of_day") and log.findings[0].severity == "error"
        log = with_line(tmp_path, "inputs.gnss.fields.time.unit: gps_week").log
    np.testing.assert_allclose(log.gnss.time_s, clean.gnss.time_s, atol=1e-5)


@pytest.mark.parametrize(
    ("text", "order", "after_noon_s"),
    [
        ("2026-05-28T12:30.5", "dmy", 1830),
        ("2026-05-28 12:30,5+01:00", "dmy", -1770),
        ("2026-05-27 36:00:01", "dmy", 1),
        ("280526 12:00:00", "dmy", 0),
        ("260528 12:00:00", "ymd", 0),
        ("Thu, 28 May 2026 14:00:00 CEST", "mdy", 0),
        ("5/28/26 1:00:00 PM UTC+1", "mdy", 0),
        ("25:10:03.5", "dmy", 90603.5 - NOON_S),
    ],
)
def test_times_as_they_are_written(text, order, after_noon_s):
    assert parse_time(text, order) == NOON_S + after_noon_s


@pytest.mark.parametrize("text", ["20:30.5", "5/28/26 12:00:00", "2026-05-28 12:00:00 CST", "May 12:00:00"])
def test_a_time_that_could_be_another_is_none(text):
    with pytest.raises(ValueError):
        parse_time(text, "dmy")


@pytest.mark.parametrize(
    "head",
    [
        "time (UTC+1),height",
        '"Date Time, GMT+01:00",height',
        "time [Europe/Lisbon],height",
        "# Time zone: CET\ntime,height",
        "time,height\nUTC+1,m",
    ],
)
def test_a_zone_in_a_header_counts(tmp_path, head):
    (tmp_path / "tide.csv").write_text(f"{head}\n2026-05-28 13:00:00,1\n2026-05-28 13:10:00,2\n")
    assert read_table(tmp_path / "tide.csv", ["height"])["time"].tolist() == [NOON_S, NOON_S + 600]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("time (local),height\n2026-05-28 13:00,1\n", "time_zone"),
        ("date,time,height\n201126,10:00:00,1\n", "date_order"),
    ],
)
def test_a_zone_or_a_date_that_is_open_names_its_key(tmp_path, text, words):
    (tmp_path / "tide.csv").write_text(text)
    with pytest.raises(InputError, match=words):
        read_table(tmp_path / "tide.csv", ["height"])


def test_a_workbooks_times_run_on_past_midnight(tmp_path):
    book = Workbook()
    book.active.append(["time", "height"])
    for row, days in enumerate([0.999, 1.0, 1.001], 2):
        book.active.append([days, row])
        book.active.cell(row, 1).number_format = "hh:mm:ss"
    book.save(tmp_path / "tide.xlsx")
    np.testing.assert_allclose(read_table(tmp_path / "tide.xlsx", ["height"])["time"], [86313.6, 86400, 86486.4])


@pytest.mark.parametrize(
    ("origin", "zone"), [((60.4, 5.3), 32), ((78.9, 11.9), 33), ((40.6, -6.001), 30), ((-33.9, 151.3), 56)]
)
def test_utm_without_a_zone_is_in_the_one_that_holds_the_origin(as_tables, origin, zone):
    dive = make_dive(40.0, origin)
    fixes = dive.tables["gnss"]
    easting_m, northing_m = Proj(proj="utm", zone=zone, south=origin[0] < 0)(fixes["longitude"], fixes["latitude"])
    gnss = as_tables(
        dive.without("gnss").with_columns("gnss", time=fixes["time"], easting=easting_m, northing=northing_m)
    ).log.gnss
    np.testing.assert_allclose(
        [gnss.latitude_deg, gnss.longitude_deg], [fixes["latitude"], fixes["longitude"]], atol=1e-7
    )


@pytest.mark.parametrize(
    "bad", ["{t},timeout", "{t},#DIV/0!", "{t},--.--", "{t},1.2\x8d\xff", "{t},1.0{t},1.1", "Total,912.4"]
)
def test_one_bad_cell_is_a_gap_and_is_counted(dive, clean, tmp_path, bad):
    lines = (write_tables(dive, tmp_path) / "depth.csv").read_text().splitlines()
    lines[300] = bad.format(t=lines[300].split(",")[0])
    (tmp_path / "depth.csv").write_bytes("\n".join(lines).encode("latin-1"))
    log = examine(tmp_path).log
    np.testing.assert_array_equal(log.depth.depth_m, np.delete(clean.depth.depth_m, 299))
    assert sum(log.dropped["depth"].values()) == 1
    assert "--" in bad or "line 301" in message_of(log, "unreadable_cells")


@pytest.mark.parametrize(
    ("remark", "mark"),
    [
        ("# bad_flag = -9.990e-29", -9.99e-29),
        ("% 9999 means no data", 9999),
        ("# Missing values are -1", -1),
        ("# missing scans: 15", -999),
    ],
)
def test_a_mark_for_no_value_is_a_gap(dive, tmp_path, remark, mark):
    logged = with_ctd(dive)
    logged.tables["ctd"]["temperature"][[100, 101, 400]] = mark
    logged.tables["ctd"]["temperature"][500] = 15
    path = write_tables(logged, tmp_path) / "ctd.csv"
    path.write_text(f"{remark}\n{path.read_text()}")
    ctd = examine(tmp_path).log.payload["ctd"]
    assert np.flatnonzero(np.isnan(ctd.temperature_c)).tolist() == [100, 101, 400]


def test_a_ctds_pressure_is_held_against_a_column_of_depths(dive, as_tables, tmp_path):
    deep = (
        dive.with_columns("depth", depth=np.linspace(0, 80, 1200))
        .without("ranges", "gnss")
        .with_keys(platform="hovering")
    )
    assert "ctd_pressure" not in codes(as_tables(with_ctd(deep)).log)
    lake = as_tables(with_ctd(deep, siemens=0.02)).log  # the column took the water for the sea's
    assert 1.96 * lake.depth_doubt.sigma_m(np.array(80.0)) > 80 * 0.024 and "ctd_pressure" in codes(lake)
    log = examine(write_tables(with_ctd(dive, dbar_per_m=10.055), tmp_path / "kpa")).log
    cured = with_line(tmp_path / "kpa", remedy_of(log, "ctd_pressure")).log
    assert cured.findings == () and cured.payload["ctd"].pressure_dbar.max() == pytest.approx(4.02, abs=0.02)


def test_an_echosounders_limit_is_no_reading(dive, as_bag, as_tables):
    time_s = dive.tables["gnss"]["time"][0] + np.arange(200.0)
    true_m = 12 + np.random.default_rng(1).normal(0, 0.05, 200)
    read_m = np.select([np.arange(200) % 50 < 4, np.arange(200) % 50 == 20], [50.0, 0.0], true_m)
    bodies = [{"range": each, "max_range": 50.0} for each in read_m]
    from_bag = as_bag({"altitude": topic("/auv/altimeter", "sensor_msgs/msg/Range", time_s, bodies)}).log
    for log in from_bag, as_tables(dive.with_columns("altitude", time=time_s, altitude=read_m)).log:
        altitude_m = log.payload["altitude"].altitude_m
        np.testing.assert_allclose(altitude_m[np.isfinite(altitude_m)], true_m[read_m == true_m], rtol=1e-6)
        assert log.dropped["altitude"] == {"no_echo": 20}


@pytest.mark.parametrize(
    ("stated_m", "noise_m", "believed"),
    [(1.3e-5, 0.0, False), (0.05, 1.5, False), (1.5, 1.5, True), (0.02, 0.02, True)],
)
def test_a_stated_accuracy_is_held_against_the_scatter_and_the_possible(as_tables, stated_m, noise_m, believed):
    noise_deg = np.random.default_rng(1).normal(0, noise_m / 111e3, (2, 40))
    fixes = {
        "time": EPOCH_S + np.arange(40.0),
        "latitude": 40.64 + np.arange(40) / 111e3 + noise_deg[0],
        "longitude": -8.79 + noise_deg[1],
    }
    log = as_tables(make_dive(40.0).without("depth").with_columns("gnss", **fixes, sigma=np.full(40, stated_m))).log
    assert (log.gnss.sigma_m == stated_m).all() == believed != ("accuracy_overstated" in codes(log))


def test_a_status_that_was_never_set_does_not_void_the_fixes(topics, clean, as_bag):
    def with_status(statuses):
        rows = [
            (*row[:3], row[3] | {"status": {"status": status}})
            for row, status in zip(topics["gnss"], statuses, strict=True)
        ]
        return as_bag({"gnss": rows}).log

    assert len(with_status([-2] * 15).gnss) == len(clean.gnss)
    assert with_status([0] * 12 + [-2] * 3).dropped["gnss"] == {"marked_invalid": 3}


def test_a_quaternion_with_its_scalar_first_is_named_and_cured(topics, clean, as_bag, tmp_path):
    def shifted(body):
        return body | {"orientation": xyz([body["orientation"][axis] for axis in "wxyz"])}

    log = as_bag({"attitude": [(*row[:3], shifted(row[3])) for row in topics["attitude"]]}).log
    assert codes(log)[0] == "quaternion_order"
    assert_same_log(with_line(tmp_path / "bag0", remedy_of(log, "quaternion_order")).log, clean, 1e-4)


def world_velocities(dive, name):
    heading_rad = np.radians(dive.tables["attitude"]["heading_deg"])
    bodies = [{"twist": {"linear": xyz([np.sin(each), np.cos(each), 0])}} for each in heading_rad]
    return topic(name, "geometry_msgs/msg/TwistStamped", dive.tables["attitude"]["time"], bodies, "base_link")


def test_a_velocity_in_the_worlds_axes_is_no_dvls_whatever_its_frame(dive, as_bag):
    mavros = "/mavros/local_position/velocity_local"
    assert not len(as_bag({"velocity": world_velocities(dive, mavros)}).log.velocity)
    assert not len(as_bag({"velocity": world_velocities(dive, mavros)}, {"velocity": mavros}).log.velocity)
    true = dvl_topic(dive, [1, 0, 0], "base_link", "nav_msgs/msg/Odometry")
    log = as_bag({"velocity": world_velocities(dive, "/auv/dvl_world"), "true": true}).log
    assert "turn with the heading" in message_of(log, "world_frame")
    np.testing.assert_allclose(log.velocity.body_mps, [[1, 0, 0]] * len(true))


def test_a_dvls_own_type_wins_over_the_twist_beside_it(dive, as_bag):
    store = get_typestore(Stores.EMPTY)
    store.register(typestore().fielddefs | Definitions().resolve(DVL_TYPE, ""))
    time_s = dive.tables["depth"]["time"]
    changed = {
        "raw": topic(
            "/auv/dvl/raw", DVL_TYPE, time_s, [{"velocity": xyz([1, 0.1, 0]), "num_good_beams": 3}] * len(time_s)
        ),
        "twist": [
            (at_s, "/auv/dvl/twist", *rest)
            for at_s, _, *rest in dvl_topic(dive, [1, 0.1, 0], "", "geometry_msgs/msg/TwistWithCovarianceStamped")
        ],
    }
    assert as_bag(changed, store=store).log.velocity.body_mps[0].tolist() == [1, 0.1, 0]


@pytest.mark.parametrize("body_roll_deg", [0, 180])
def test_a_body_under_a_marine_world_has_the_axes_that_make_it_upright(dive, clean, as_bag, body_roll_deg):
    *_, kind, values = static_tf(("world_ned", "auv/base_link", [5, 5, 2], [30, 0, body_roll_deg]))[0]
    marine = body_roll_deg == 0
    side = 1 if marine else -1
    changed = {
        "tf": [(EPOCH_S + at_s, "/tf", kind, values) for at_s in range(3)],
        "static": static_tf(
            ("auv/base_link", "auv/pressure", [0.5, 0.1 * side, 0.4 * side], [0, 0, 0]),
            ("auv/base_link", "auv/imu", [0, 0, 0], [0, 0, 0]),
        ),
        "attitude": imu_topic(dive, ned=marine, frame="auv/imu"),
    }
    found = as_bag(changed)
    assert found.mission.mounts.depth.lever_body_m == pytest.approx((0.5, 0.1, 0.4))
    assert_same_log(found.log, clean, 1e-4)


def test_every_row_is_used_or_counted(dive, as_tables):
    depth = {name: np.r_[values, values[:7], np.nan] for name, values in dive.tables["depth"].items()}
    depth["depth"][[50, 90]] = 70.0, np.nan
    fixes = dive.tables["gnss"] | {
        "latitude": np.r_[0.0, dive.tables["gnss"]["latitude"][1:]],
        "longitude": np.r_[0.0, dive.tables["gnss"]["longitude"][1:]],
    }
    spoilt = dive.with_columns("depth", **depth).with_columns("gnss", **fixes)
    log = as_tables(spoilt.with_keys(edits={"dropped_beacons": [{"id": "B2"}], "window": {"end": 200}})).log
    for name, table in spoilt.tables.items():
        assert len(log.stream(name)) + sum(log.dropped[name].values()) == len(table["time"])


def test_fixes_that_no_track_can_use_are_named(dive, as_tables):
    log = as_tables(dive.with_keys(origin={"latitude": 40.64, "longitude": 8.79})).log
    assert log.dropped["gnss"] == {"far_from_origin": 15} and "signs" in message_of(log, "unusable_fixes")


def test_a_topics_texts_and_long_integers_are_kept(tmp_path):
    store = get_typestore(Stores.ROS2_HUMBLE)
    store.register(
        get_types_from_msg("std_msgs/Header header\nstring species\nuint64 tag\nint64 count", "lab_msgs/msg/Fish")
    )
    bodies = [{"species": "cod", "tag": 2**64 - 1, "count": 3}, {"species": "007", "tag": 5, "count": 4}]
    bag = write_bag(
        [topic("/fish", "lab_msgs/msg/Fish", [EPOCH_S, EPOCH_S + 1], bodies)], tmp_path / "fish", store=store
    )
    series = read_series(bag, "fish", Mission())
    assert [series[name].tolist() for name in ("species", "tag", "count")] == [
        ["cod", "007"],
        [str(2**64 - 1), "5"],
        [3, 4],
    ]


def test_the_mission_beside_the_folder_bag_counts(topics, dive, tmp_path):
    write_tables(dive.without(*dive.tables).with_keys(sound_speed=1444), tmp_path)
    bag = write_bag([topics["attitude"]], tmp_path / "bag")
    for path in bag, next(bag.glob("*.mcap")):
        assert examine(path).mission.sound_speed == 1444


def test_a_mission_as_people_write_it(dive, as_tables):
    origin = parse_mission("origin: {latitude: 40°38.4'N, longitude: 8.79 W}").origin
    assert (origin.latitude, origin.longitude) == pytest.approx((40.64, -8.79))
    for text, words in {
        "origin: {latitude: 8.79 W, longitude: 40.64 N}": "with N or S",
        "origin: {latitude: 40, longitude: -8.79 W}": "with E or W",
        "edits: {dropped_beacons: [{id: B1, after: 10:32}]}": "as seconds from the log's start",
    }.items():
        with pytest.raises(InputError, match=words):
            parse_mission(text)
    above = [beacon | {"depth": -beacon["depth"]} for beacon in dive.mission["beacons"]]
    log = as_tables(dive.with_keys(beacons=above)).log
    assert [each.undermines for each in log.findings if each.code == "beacon_above_sea"] == [True] * 3


def test_numbers_in_a_form_of_their_own_are_read_or_refused_and_never_lost(tmp_path):
    def heights(form):
        rows = [
            f"{row},{form.format(0.5) if row % 4 else 0.5}\n" if row % 2 == 0 else f"{row},1.5\n" for row in range(40)
        ]
        (tmp_path / "tide.csv").write_text("time,height\n" + "".join(rows))
        return read_table(tmp_path / "tide.csv", ["height"], findings=[])["height"][:4].tolist()

    assert heights("({})") == heights("{}-") == [0.5, 1.5, -0.5, 1.5]
    with pytest.raises(InputError, match="line 4"):
        heights("<{}")
