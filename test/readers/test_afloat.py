"""Logs without seabed beacons: fixes, a USBL, beacons that move, and thrust."""

import re

import numpy as np
import pytest
import yaml
from recordings import EPOCH_S, codes, make_dive, message_of, topic, write_bag, write_mission, write_tables, xyz

from isurus_core.doctor.report import diagnosis
from isurus_core.errors import NoResultError
from isurus_core.geodesy import TangentPlane
from isurus_core.readers import examine, read_log
from isurus_smoother.origin import settle_origin

PLANE = TangentPlane(40.64, -8.79)
BOAT = {"id": "BOAT", "moving": True, "depth": 2.0}


def on_globe(place_m):
    return dict(zip(("latitude", "longitude"), PLANE.to_geodetic(place_m.real, place_m.imag), strict=True))


@pytest.fixture(scope="module")
def afloat():
    """Ten minutes round a box, seen from a boat that swings at anchor. One bearing in ten is wild."""

    def turn_rad(time_s):
        return sum(np.clip((time_s - at_s) / 8, 0, np.pi / 2) for at_s in (60, 130, 180, 260, 310, 390, 450, 540))

    dive, random = make_dive(600.0, rate_hz=2, turn_rad=turn_rad).without("ranges"), np.random.default_rng(3)
    dive = dive.with_columns("depth", depth=8 * dive.tables["depth"]["depth"] / 3)
    dive = dive.with_columns("attitude", pitch_deg=8 * dive.tables["attitude"]["pitch_deg"] / 3)
    time_s, ping_s = np.arange(600.0), np.arange(10.0, 598, 2)

    def boat(at_s):
        heading_rad = 2.5 + 0.5 * np.sin(at_s / 50)
        return -40 - 30j - 15 * np.exp(1j * heading_rad), heading_rad

    here_m = np.interp(EPOCH_S + ping_s, dive.truth[:, 0], dive.truth[:, 1] + 1j * dive.truth[:, 2])
    below_m = np.interp(EPOCH_S + ping_s, *dive.tables["depth"].values()) - 2
    seen_m = here_m - boat(ping_s)[0]
    noise_deg = random.normal(0, 1, len(ping_s)) * np.where(random.random(len(ping_s)) < 0.1, 30, 1)
    usbl = {
        "range": np.hypot(np.abs(seen_m), below_m) + random.normal(0, 0.2, len(ping_s)),
        "bearing_deg": (np.degrees(np.angle(seen_m) - boat(ping_s)[1]) + noise_deg + 3) % 360,
        "elevation_deg": -np.degrees(np.arctan2(below_m, np.abs(seen_m))) + random.normal(0, 1, len(ping_s)),
    }
    fix_m = here_m + random.normal(0, 1, len(ping_s)) + 1j * random.normal(0, 1, len(ping_s))
    track = on_globe(boat(time_s)[0]) | {"heading_deg": np.degrees(boat(time_s)[1])}
    dive = dive.with_columns("usbl", time=EPOCH_S + ping_s, **usbl).with_keys(beacons=[BOAT])
    dive = dive.with_columns("fixes", time=EPOCH_S + ping_s, north=fix_m.real, east=fix_m.imag)
    return dive.with_columns("beacons", time=EPOCH_S + time_s, **track)


def changed(table, column, change):
    return lambda dive: dive.with_columns(table, **{column: change(dive.tables[table][column])})


def from_north(dive):
    heading_deg = np.interp(dive.tables["usbl"]["time"], *map(dive.tables["beacons"].get, ("time", "heading_deg")))
    return changed("usbl", "bearing_deg", lambda each: each + heading_deg)(dive)


def without_elevations(dive):
    return changed("usbl", "elevation_deg", lambda each: np.nan * each)(dive)


def hovering(dive):
    return dive.without("propeller").with_keys(platform="hovering")


def as_cured(dive, cure):
    """With the keys that the cure spells out."""
    if found := re.search(r"inputs\.(\w+)\.fields(?::|, as in) (\{.*\})", cure):
        return dive.with_keys(inputs={found[1]: {"fields": yaml.safe_load(found[2])}})
    if found := re.search(r"edits\.clocks: (\{.*\})", cure):
        return dive.with_keys(edits={"clocks": yaml.safe_load(found[1])})
    if found := re.search(r"yaw_deg of (-?\d+)", cure):
        return dive.with_keys(beacons=[BOAT | {"mount": {"yaw_deg": int(found[1])}}])
    return dive.with_keys(usbl_head=re.search(r"usbl_head to (\w+)", cure)[1])


def test_the_tables_give_their_streams_and_raise_no_alarm(afloat, as_tables):
    log = as_tables(afloat).log
    assert log.findings == ()
    assert set(log.usbl.beacon) == set(log.beacons.beacon) == {"BOAT"}
    np.testing.assert_allclose(np.degrees(log.usbl.bearing_rad), afloat.tables["usbl"]["bearing_deg"])
    np.testing.assert_allclose(np.degrees(log.beacons.heading_rad), afloat.tables["beacons"]["heading_deg"])
    np.testing.assert_allclose(log.fixes.east_m, afloat.tables["fixes"]["east"])
    assert np.isnan([*log.fixes.latitude_deg, *log.fixes.cov_m2.ravel(), *log.beacons.north_m]).all()
    assert as_tables(hovering(afloat)).log.findings == ()


@pytest.mark.parametrize(
    ("fault", "code", "words"),
    [
        (changed("usbl", "bearing_deg", np.negative), "bearing_mirrored", "wrong way round"),
        (lambda dive: changed("usbl", "bearing_deg", np.negative)(hovering(dive)), "bearing_mirrored", "wrong way"),
        (changed("usbl", "bearing_deg", lambda each: 90 - each), "bearing_mirrored", "from east"),
        (changed("usbl", "bearing_deg", np.radians), "implausible_unit", "in radians"),
        (lambda dive: changed("usbl", "bearing_deg", np.radians)(hovering(dive)), "implausible_unit", "in radians"),
        (changed("usbl", "bearing_deg", lambda each: each + 60), "bearing_offset", "° clockwise"),
        (from_north, "bearing_frame", "added twice"),
        (changed("beacons", "heading_deg", lambda each: 90 - each), "bearing_frame", "REP 103"),
        (lambda dive: without_elevations(dive).with_keys(usbl_head="vehicle"), "bearing_frame", "on the beacon"),
        (changed("usbl", "elevation_deg", np.negative), "elevation_frame", "wrong sign"),
        (changed("usbl", "elevation_deg", lambda each: each + 90), "elevation_frame", "straight down"),
        (changed("usbl", "range", lambda each: 10 * each), "implausible_unit", "times the distance"),
        (changed("usbl", "time", lambda each: each + 18), "clocks_differ", "usbl.csv are about 18 s ahead"),
        (changed("beacons", "time", lambda each: each - 18), "clocks_differ", "BOAT are about 18 s behind"),
        (changed("fixes", "time", lambda each: each + 18), "clocks_differ", "fixes.csv are about 18 s ahead"),
    ],
)
def test_a_wrong_convention_is_named_and_its_cure_cures_it(afloat, as_tables, fault, code, words):
    (finding,) = as_tables(fault(afloat)).log.findings
    assert (finding.code, finding.undermines) == (code, True) and words in finding.message
    assert set(codes(as_tables(as_cured(fault(afloat), finding.cure)).log)) <= {"clock_corrected", "unused_columns"}


def test_a_head_on_the_vehicle_raises_no_alarm_unless_its_bearings_are_mirrored(afloat, as_tables):
    attitude, usbl = afloat.tables["attitude"], from_north(afloat).tables["usbl"]
    own_deg = np.interp(usbl["time"], attitude["time"], np.unwrap(attitude["heading_deg"], period=360))
    turned = {"bearing_deg": usbl["bearing_deg"] + 180 - own_deg, "elevation_deg": -usbl["elevation_deg"]}
    aboard = afloat.with_columns("usbl", **turned).with_keys(usbl_head="vehicle")
    assert as_tables(aboard).log.findings == ()
    assert codes(as_tables(changed("usbl", "bearing_deg", np.negative)(aboard)).log) == ["bearing_mirrored"]


def test_the_clock_of_a_beacon_that_gives_only_ranges_is_held_against_the_gnss(afloat, as_tables):
    time_s, (_, north_m, east_m) = EPOCH_S + np.arange(600.0), afloat.truth[::2].T
    here_m = north_m + 1j * east_m
    escort_m = here_m + 50 * np.exp(-1j * time_s / 30)
    escorted = afloat.without("usbl", "fixes", "beacons").with_columns("beacons", time=time_s, **on_globe(escort_m))
    ping_s, range_m = time_s[:200], 50 + np.random.default_rng(1).normal(0, 0.3, 200)
    escorted = escorted.without("depth").with_columns("gnss", time=ping_s, **on_globe(here_m[:200]))
    escorted = escorted.with_columns("ranges", time=ping_s, beacon=np.full(200, "BOAT"), range=range_m)
    assert not message_of(as_tables(escorted).log, "clocks_differ")
    ahead = as_tables(escorted.with_columns("beacons", time=time_s + 18)).log
    assert "edits.clocks: {beacons: {offset: -18}}" in message_of(ahead, "clocks_differ")


def test_fixes_in_other_axes_or_from_another_origin_are_named(afloat, as_tables):
    far = afloat.without("usbl", "beacons", "gnss").with_keys(beacons=[], start={"north": 0, "east": 200, "sigma": 1})
    assert codes(as_tables(far).log) == ["fixes_offset"]
    fixes = afloat.tables["fixes"]
    exchanged = far.with_columns("fixes", north=fixes["east"] + 200, east=fixes["north"])
    assert codes(as_tables(exchanged).log) == ["axes_exchanged"]


def test_a_track_that_is_missing_or_short_is_named_by_doctor_and_by_smooth(afloat, as_tables, tmp_path):
    afloat = afloat.without("fixes")
    folder = write_tables(afloat.without("beacons"), tmp_path / "bare")
    assert not diagnosis(examine(folder))["smoothable"]
    with pytest.raises(NoResultError, match="BOAT moves, but the log does not say where it was, so its 294 bearings"):
        read_log(folder)
    half = afloat.with_columns("beacons", **{name: each[:300] for name, each in afloat.tables["beacons"].items()})
    assert re.search("does not cover \\d+ of its 294.* to 596 s", message_of(as_tables(half).log, "track_too_short"))
    assert codes(as_tables(changed("beacons", "time", lambda each: each + 7200)(afloat)).log) == ["no_overlap"]
    moored = afloat.with_keys(beacons=[{"id": "BOAT", "north": 0, "east": 0}])
    assert "moving: true" in message_of(as_tables(moored).log, "not_moving")


def test_a_log_without_a_mission_is_offered_a_beacon_that_moves(afloat, tmp_path):
    named = afloat.with_columns("usbl", beacon=np.full(294, "S1")).with_columns("beacons", beacon=np.full(600, "S1"))
    (write_tables(named, tmp_path) / "mission.yaml").unlink()
    offered = diagnosis(examine(tmp_path))["starting_mission"]
    (tmp_path / "mission.yaml").write_text(re.sub(r"(?m)^# (beacons|-)", r"\1", offered))
    assert read_log(tmp_path)[1].beacons[0].moving


def test_the_origin_comes_from_the_first_place_unless_something_is_given_from_another(afloat, as_tables):
    bare = afloat.without("gnss").with_keys(origin=None, start=None)
    assert "origin: {latitude: 40.6" in message_of(as_tables(bare).log, "no_origin")
    recording = as_tables(bare.without("fixes"))
    origin = settle_origin(recording.log, recording.mission)[1].origin
    assert origin.latitude == afloat.tables["beacons"]["latitude"][0]


def test_held_fixes_count_once_and_a_list_of_moorings_is_no_track(afloat, as_tables):
    held = afloat.with_columns("fixes", **{name: each.repeat(2) for name, each in afloat.tables["fixes"].items()})
    log = as_tables(held.with_columns("fixes", time=EPOCH_S + np.arange(10.0, 598))).log
    assert (len(log.fixes), log.dropped["fixes"]) == (294, {"held": 294})
    moorings = afloat.without("beacons", "usbl").with_columns("beacons", name=np.array(["A"]), x=np.array([1.0]))
    assert codes(as_tables(moorings).log) == ["unreadable_table"]


def test_thrust_is_read_only_for_a_hovering_vehicle_and_only_in_its_unit(afloat, as_tables):
    told = afloat.with_columns("thrust", time=EPOCH_S + np.arange(600.0), forward=np.full(600, 0.8))
    assert len(as_tables(told).log.thrust) == 0
    assert as_tables(hovering(told)).log.thrust.forward.tolist() == [0.8] * 600
    log = as_tables(hovering(changed("thrust", "forward", lambda each: 100 * each)(told))).log
    assert len(log.thrust) == 0 and "unit: percent" in message_of(log, "implausible_unit")


def test_standard_types_give_fixes_with_their_whole_covariance_and_a_boats_track(afloat, tmp_path):
    fixes, boat = afloat.tables["fixes"], afloat.tables["beacons"]
    place_m, covariance = fixes["north"] + 1j * fixes["east"], np.zeros((6, 6))
    covariance[:2, :2] = [[9.0, 1.0], [1.0, 4.0]]
    poses = [
        {"pose": {"pose": {"position": xyz([at.imag, at.real, 0])}, "covariance": covariance.ravel()}} for at in place_m
    ]
    stated = {"position_covariance": covariance[:3, :3].ravel(), "position_covariance_type": 3}

    def nav_sat_fixes(name, table, more):
        bodies = [
            {"latitude": a, "longitude": o} | more for a, o in zip(table["latitude"], table["longitude"], strict=True)
        ]
        return topic(name, "sensor_msgs/msg/NavSatFix", table["time"], bodies)

    topics = [
        topic("/sbl/pose", "geometry_msgs/msg/PoseWithCovarianceStamped", fixes["time"], poses, "map"),
        topic("/usbl/pose", "geometry_msgs/msg/PoseWithCovarianceStamped", fixes["time"], poses, "usbl_head"),
        nav_sat_fixes("/ugps/fix", fixes | on_globe(place_m), stated),
        nav_sat_fixes("/boat/fix", boat, {}),
    ]
    bag = write_tables(afloat.without("fixes", "beacons", "usbl", "gnss"), write_bag(topics, tmp_path / "bag"))
    for given in ({}, {"fixes": "sbl/pose"}):
        log = read_log(bag, write_mission(afloat, bag, inputs=given | {"beacons": "boat/fix"}))[0]
        north_m = log.fixes.north_m if given else PLANE.to_local(log.fixes.latitude_deg, log.fixes.longitude_deg)[0]
        np.testing.assert_allclose(north_m, fixes["north"], atol=1e-3)
        assert log.fixes.cov_m2[0].tolist() == [4.0, 1.0, 9.0]
        assert (len(log.gnss), log.beacons.beacon.tolist()) == (0, ["BOAT"] * 600)
    log = examine(bag, write_mission(afloat, bag, inputs={"fixes": "usbl/pose"})).log
    assert not len(log.fixes) and "inputs.fixes.frame" in message_of(log, "relative_frame")
    unasked = examine(bag, write_mission(afloat, bag)).log
    assert [each.undermines for each in unasked.findings if each.code == "not_its_gnss"] == [True]


def test_other_peoples_logs_are_read_and_raise_no_false_alarm(shared_data):
    streams = {"usbl": "usbl", "fixes": "fixes", "escort": "beacons", "one_way": "beacons", "rov": "fixes"}
    folders = {f"afloat/{name}": stream for name, stream in streams.items()} | {"afloat/glider": "depth"}
    for folder, stream in (folders | {"real/charles": "beacons", "real/bluerov": "fixes"}).items():
        log = read_log(shared_data / folder / "log")[0]
        assert len(getattr(log, stream)) > 50 and not any(finding.undermines for finding in log.findings)


def test_a_cure_goes_on_top_of_the_map_that_is_there(afloat, tmp_path):
    tenths = changed("usbl", "bearing_deg", lambda each: -10 * each)(afloat)
    folder = write_tables(tenths.with_keys(inputs={"usbl": {"fields": {"bearing_deg": {"scale": 0.1}}}}), tmp_path)
    (finding,) = examine(folder).log.findings
    with (folder / "mission.yaml").open("a") as file:
        file.write(finding.remedy)
    np.testing.assert_allclose(np.degrees(examine(folder).log.usbl.bearing_rad), afloat.tables["usbl"]["bearing_deg"])
