"""Values, clocks, frames and places as drivers and loggers really save them."""

from datetime import datetime, timezone

import numpy as np
import pytest
from recordings import (
    EPOCH_S,
    codes,
    dvl_topic,
    imu_topic,
    make_dive,
    message_of,
    pressure_topic,
    stamp,
    static_tf,
    write_tables,
)

from isurus_core.doctor.report import as_text, diagnosis
from isurus_core.errors import NoResultError
from isurus_core.readers import examine
from isurus_smoother.pipeline import Settings, smooth_log
from isurus_smoother.results.verdict import judge
from isurus_smoother.trial import with_trial


@pytest.fixture(scope="module")
def noisy(dive):
    """With a DVL, and with the noise by which a frozen value stands out."""
    noise, time_s = np.random.default_rng(1).normal, dive.tables["depth"]["time"]
    dive = dive.with_columns("velocity", time=time_s, forward=1 + 0 * time_s, starboard=0 * time_s, down=0 * time_s)
    levels = {"heading_deg": 0.3, "pitch_deg": 0.1, "rpm": 4, "depth": 0.02, "forward": 0.01, "starboard": 0.01}
    for name, columns in dive.tables.items():
        changed = {
            key: (columns[key] + noise(0, levels[key], len(time_s))).round(3) for key in levels if key in columns
        }
        dive = dive.with_columns(name, **changed)
    return dive


def undermining(log):
    return [finding.code for finding in log.findings if finding.undermines]


def test_mounts_come_from_tf_through_each_frame_unless_the_mission_gives_them(dive, clean, as_bag):
    upside_down = dive.with_columns("attitude", roll_deg=dive.tables["attitude"]["roll_deg"] + 180)
    changed = {
        "tf": static_tf(
            ("base_link", "nose", [1, 0, 0], [90, 0, 0]),
            ("nose", "a50", [0.2, 0, -0.3], [-45, 0, 0]),
            ("base_link", "ahrs", [0, 0, 0], [0, 0, 180]),
            ("base_link", "modem_link", [1.2, 0, 0], [0, 0, 0]),
        ),
        "attitude": imu_topic(upside_down, frame="ahrs"),
        "velocity": dvl_topic(dive, [0.5**0.5, -(0.5**0.5), 0], "a50"),
    }
    found = as_bag(changed)
    np.testing.assert_allclose(found.log.attitude.roll_rad, clean.attitude.roll_rad, atol=1e-6)
    np.testing.assert_allclose(found.log.velocity.body_mps[0], [1, 0, 0], atol=1e-6)
    assert found.mission.mounts.dvl.lever_body_m == pytest.approx((1, -0.2, 0.3))
    assert found.mission.mounts.lbl.forward == 1.2
    found = as_bag(changed, mounts={"lbl": {"forward": 0.5}})
    assert found.mission.mounts.lbl.forward == 0.5 and "0.70 m" in message_of(found.log, "mounts_disagree")


@pytest.mark.parametrize(("name", "prefix"), [("/tf", ""), ("/tf_static", "auv/")])
def test_a_mount_that_is_repeated_on_tf_or_has_a_prefix_counts(dive, as_bag, name, prefix):
    def links(at_s, yaw_deg):
        *_, kind, values = static_tf((f"{prefix}base_link", f"{prefix}a50", [0, 0, 0], [yaw_deg, 0, 0]))[0]
        return EPOCH_S + at_s, name, kind, values

    velocity = dvl_topic(dive, [0, -1, 0], "a50")
    log = as_bag({"tf": [links(at_s, 90) for at_s in range(3)], "velocity": velocity}).log
    np.testing.assert_allclose(log.velocity.body_mps[0], [1, 0, 0], atol=1e-6)
    if name == "/tf":  # one that moves is no mount
        assert "mount_from_tf" not in codes(
            as_bag({"tf": [links(0, 90), links(1, 90), links(2, 0)], "velocity": velocity}).log
        )


def test_a_messages_frame_always_counts(dive, as_bag):
    log = as_bag({"velocity": dvl_topic(dive, [0, 1, 0], "map")}).log
    assert not len(log.velocity) and "world_frame" in codes(log)
    two = {
        "velocity": dvl_topic(dive, [1, 0, 0], "down"),
        "other": dvl_topic(dive, [0, 3, 0], "up", rows=slice(1, None)),
    }
    found = as_bag(two)
    assert (found.log.velocity.body_mps == [1, 0, 0]).all() and found.log.dropped["velocity"] == {"other_frame": 1199}
    assert (as_bag(two, {"velocity": {"frame_id": "up"}}).log.velocity.body_mps == [0, -3, 0]).all()


def test_a_topic_that_changes_its_type_is_read_whole(dive, as_bag):
    later = dvl_topic(dive, [1, 0, 0], "", "geometry_msgs/msg/TwistWithCovarianceStamped", slice(600, None))
    assert len(as_bag({"velocity": dvl_topic(dive, [1, 0, 0], "", rows=slice(600)) + later}).log.velocity) == 1200


@pytest.mark.parametrize(("stream", "offset_s"), [("gnss", 18), ("depth", -37), ("attitude", 18), ("ranges", 3600)])
def test_a_steady_offset_of_any_topics_stamps_is_removed(dive, topics, clean, as_bag, stream, offset_s):
    def shifted(values):
        stamp = values["header"]["stamp"]
        return values | {"header": {"stamp": stamp | {"sec": stamp["sec"] + offset_s}}}

    rows = [
        (at_s + body.get("twtt_ms", 0) / 1e3, name, kind, shifted(body)) for at_s, name, kind, body in topics[stream]
    ]
    log = as_bag({stream: rows}).log
    assert "other_clock" in codes(log)
    np.testing.assert_allclose(getattr(log, stream).time_s, getattr(clean, stream).time_s, atol=0.05)


def test_an_imu_whose_clock_is_set_to_gps_time_on_the_way(topics, clean, as_bag):
    later = [(*row[:3], row[3] | {"header": {"stamp": stamp(row[0] - 0.01 + 18)}}) for row in topics["attitude"][500:]]
    log = as_bag({"attitude": topics["attitude"][:500] + later}).log
    np.testing.assert_allclose(log.attitude.time_s, clean.attitude.time_s, atol=0.05)
    assert codes(log) == ["other_clock"]


def clock_text(form):
    def clock(time_s):
        moments = (datetime.fromtimestamp(round(each - EPOCH_S + 86300, 3), timezone.utc) for each in time_s)
        return np.array([moment.strftime(form) for moment in moments])

    return clock


@pytest.mark.parametrize(
    "clock",
    [
        lambda time_s: ((time_s - EPOCH_S + 86300) % 86400).round(3),
        lambda time_s: ((time_s - EPOCH_S + 604700) % 604800).round(3),
        lambda time_s: ((time_s - EPOCH_S + 65400) % 65536).round(3),
        *map(clock_text, ["%H:%M:%S.%f", "%H%M%S.%f", "%I:%M:%S.%f %p"]),
    ],
)
def test_times_that_begin_again_are_carried_on(dive, clean, as_tables, clock):
    log = as_tables(dive.with_clock(clock)).log
    for name in "attitude", "ranges", "gnss":
        np.testing.assert_allclose(getattr(log, name).time_s, getattr(clean, name).time_s, atol=1e-3)


def test_a_stream_that_is_silent_as_the_hour_turns_is_carried_on_too(dive, as_tables):
    fixes = dive.tables["gnss"]
    twice = dive.with_columns("gnss", time=fixes["time"] + 200 * (np.arange(15) > 7))
    log = as_tables(twice.with_clock(lambda time_s: ((time_s - EPOCH_S + 3500) % 3600).round(3))).log
    assert log.gnss.time_s[[0, -1]].tolist() == [0, 214]


def ddmm(degrees):
    return np.sign(degrees) * (np.abs(degrees) // 1 * 100 + np.abs(degrees) % 1 * 60)


def spelt(form, letters):
    def spell(degrees):
        parts = [(int(abs(each)), abs(each) % 1 * 60, letters[int(each < 0)]) for each in degrees]
        return np.array([form.format(d=d, m=m, whole=int(m), s=m % 1 * 60, h=h) for d, m, h in parts])

    return spell


def in_utm(latitude, longitude):
    from pyproj import Transformer

    return dict(
        zip(("easting", "northing"), Transformer.from_crs(4326, 32629).transform(latitude, longitude), strict=True)
    )


@pytest.mark.parametrize(
    "columns",
    [
        lambda a, o: {"latitude": ddmm(a), "longitude": ddmm(o)},
        lambda a, o: {"lat": ddmm(a), "N/S": np.full(len(a), "N"), "lon": -ddmm(o), "E/W": np.full(len(a), "W")},
        lambda a, o: {"latitude": np.radians(a), "longitude": np.radians(o)},
        lambda a, o: {"latitude": np.round(a * 1e7), "longitude": np.round(o * 1e7)},
        *(
            lambda a, o, form=form: {"latitude": spelt(form, "NS")(a), "longitude": spelt(form, "EW")(o)}
            for form in ("{d}°{m:.6f}'{h}", "{h} {d} {whole} {s:.4f}", "{d:02}{m:09.6f}{h}")
        ),
        in_utm,
    ],
)
def test_the_usual_spellings_of_a_place(dive, clean, as_tables, columns):
    fixes = dive.tables["gnss"]
    spelling = columns(fixes["latitude"], fixes["longitude"])
    gnss = as_tables(dive.without("gnss").with_columns("gnss", time=fixes["time"], **spelling)).log.gnss
    np.testing.assert_allclose(gnss.latitude_deg, clean.gnss.latitude_deg, rtol=0, atol=2e-7)
    np.testing.assert_allclose(gnss.longitude_deg, clean.gnss.longitude_deg, rtol=0, atol=2e-7)


def test_noise_alone_raises_no_alarm(noisy, as_tables):
    assert as_tables(noisy).log.findings == ()


@pytest.mark.parametrize("stream", ["attitude", "propeller", "depth", "velocity"])
def test_a_frozen_value_is_a_gap(noisy, as_tables, stream):
    rows = np.arange(1200)
    rows[500:650] = 500
    held = {name: values[rows] for name, values in noisy.tables[stream].items() if name != "time"}
    found = as_tables(noisy.with_columns(stream, **held))
    assert found.log.dropped == {stream: {"frozen": 149}} and "from 100 s" in message_of(found.log, "frozen")


def test_a_heading_that_never_changes_undermines_the_track(noisy, as_tables):
    zeros = dict.fromkeys(["heading_deg", "pitch_deg", "roll_deg"], np.zeros(1200))
    assert undermining(as_tables(noisy.with_columns("attitude", **zeros)).log) == ["frozen"]


@pytest.mark.parametrize(("stream", "column", "wild"), [("depth", "depth", 60), ("attitude", "heading_deg", 120)])
def test_spikes_are_removed_and_counted(noisy, as_tables, stream, column, wild):
    values = noisy.tables[stream][column] + wild * np.isin(np.arange(1200), [100, 400, 401, *range(700, 720), 1199])
    assert as_tables(noisy.with_columns(stream, **{column: values})).log.dropped == {stream: {"spike": 24}}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda depth: np.linspace(0.1, 0.3, len(depth)), "inside the hull"),
        (lambda depth: depth / 0.3048, "unit: ft"),
        (lambda depth: depth / 10, "unit: bar"),
        (lambda depth: depth + 10.1, "offset: -10.1"),
    ],
)
def test_a_depth_that_the_rest_contradicts_is_not_used_unasked(noisy, as_tables, change, words):
    wrong = noisy.with_columns("depth", depth=change(noisy.tables["depth"]["depth"]))
    log = as_tables(wrong).log
    assert words in message_of(log, "wrong_depth") and undermining(log) == ["wrong_depth"] and not len(log.depth)
    log = as_tables(wrong.with_keys(inputs={"depth": {"file": "depth.csv"}})).log
    assert undermining(log) == ["wrong_depth"] and len(log.depth)


def test_the_hulls_pressure_gives_way_to_the_seas(dive, clean, as_bag):
    hull = pressure_topic(dive.with_columns("depth", depth=np.zeros(1200)), "/auv/imu/static_pressure")
    log = as_bag({"hull": hull, "depth": pressure_topic(dive, "/auv/bar30")}).log
    np.testing.assert_allclose(log.depth.depth_m, clean.depth.depth_m, atol=1e-4)
    assert "/auv/bar30 is used instead" in message_of(log, "wrong_depth") and not undermining(log)


def test_time_ashore_is_found_and_its_soundings_are_suspect(dive, tmp_path):
    before_s = EPOCH_S + np.arange(-90.0, 0)
    ashore = {"attitude": 0.0, "propeller": 0.0, "depth": -0.15}
    for name, value in ashore.items():
        columns = dive.tables[name]
        dive = dive.with_columns(
            name, **{key: np.r_[before_s if key == "time" else np.full(90, value), columns[key]] for key in columns}
        )
    time_s = EPOCH_S + np.arange(-90.0, 239)
    dive = dive.with_columns("altitude", time=time_s, altitude=np.where(time_s < EPOCH_S, 0.5, 15.0))
    made = smooth_log(write_tables(dive, tmp_path), Settings())
    np.testing.assert_allclose(made.log.out_of_water_s, [[0, 89]], atol=1)
    soundings = made.samples["soundings"].table
    assert soundings["suspect"][:89].all() and soundings["out_of_water"][:89].all()
    assert not soundings["suspect"][91:].any()
    assert all(judged.line.rows.start >= 89 for judged in judge(made, None).lines)


def test_an_attitude_that_ends_under_water_is_named_and_lowers_the_verdict(dive, tmp_path):
    short = dive.with_columns("attitude", **{name: each[:750] for name, each in dive.tables["attitude"].items()})
    made = smooth_log(write_tables(short, tmp_path), Settings())
    assert "ends while the vehicle is under water" in message_of(made.log, "gap")
    verdict, track = judge(made, 5.0), made.solution.smoothed
    assert verdict.state == "in_part"
    # The ranges carry the track on without a heading, and only lines from that time fall short.
    failed_s = [track.time_s[judged.line.rows][-1] for judged in verdict.lines if judged.to_fly_again]
    assert failed_s and min(failed_s) > made.log.attitude.time_s[-1]


def test_a_slow_vehicles_wrong_heading_is_found_and_a_skipped_check_is_named(as_tables):
    dive = make_dive(600.0).without("gnss", "propeller", "depth")
    dive = dive.with_clock(lambda time_s: EPOCH_S + 10 * (time_s - EPOCH_S))
    time_s, ranges = dive.tables["attitude"]["time"], dive.tables["ranges"]
    dive = dive.with_columns("velocity", time=time_s, forward=0.1 + 0 * time_s, starboard=0 * time_s)
    noise_s = np.random.default_rng(2).normal(0, 1.0 / 750, len(ranges["time"]))
    dive = dive.with_columns("ranges", travel_time=ranges["travel_time"] + noise_s)
    assert not undermining(as_tables(dive).log)
    turned = dive.with_columns("attitude", heading_deg=dive.tables["attitude"]["heading_deg"] + 86)
    assert undermining(as_tables(turned).log) == ["heading_offset"]
    assert "Not checked: headings and speed against the fixes" in as_text(
        diagnosis(as_tables(turned.without("ranges")))
    )


def test_doctor_and_smooth_agree_on_a_log_with_no_start(dive, tmp_path):
    ranges = dive.tables["ranges"]
    lost = dive.without("gnss").with_keys(start=None)
    wild_s = np.random.default_rng(3).uniform(0.3, 3, len(ranges["time"]))
    folder = write_tables(lost.with_columns("ranges", travel_time=wild_s), tmp_path / "wild")
    try:
        smoothed = bool(smooth_log(folder, Settings()))
    except NoResultError:
        smoothed = False
    assert diagnosis(with_trial(examine(folder)))["smoothable"] == smoothed
    assert diagnosis(with_trial(examine(write_tables(lost, tmp_path / "sound"))))["smoothable"]
