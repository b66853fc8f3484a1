import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from results_helpers import isurus

from benchmarks.survey_in import CASES, any_boat, contradictions, trial
from benchmarks.survey_trips import CIRCLE, STRAIGHT, Trip, write_pings
from isurus_core.mission import load_mission
from isurus_sim.scenario import load_scenario
from isurus_tools.survey_in.boat import Boat

ORIGIN = "origin: {latitude: 40.64, longitude: -8.79}\n"
CLEAN = Trip(gnss_m=0.02, noise_m=0.1, outliers=0.05)
TWO = replace(CLEAN, beacons=((10.0, 35.0, 25.0), (-70.0, -30.0, 18.0)), period_s=2)
B1 = "beacons: [{id: B1, turnaround: 0.05%s}]"


@pytest.fixture
def run(tmp_path):
    """The mission that was written, the summary, and the codes of its findings."""

    def run(mission, trip=CLEAN, options=(), edit=lambda table: table, speed=1490):
        write_pings(tmp_path / "pings.csv", trip, speed, 1)
        edit(pd.read_csv(tmp_path / "pings.csv")).to_csv(tmp_path / "pings.csv", index=False)
        (tmp_path / "in.yaml").write_text(mission)
        files = tmp_path / "pings.csv", "--mission", tmp_path / "in.yaml", "--out", tmp_path / "out", "--replace"
        if status := isurus("survey-in", *files, *options):
            return status
        summary = json.loads((tmp_path / "out" / "summary.json").read_text())
        return load_mission(tmp_path / "out" / "mission.yaml"), summary, {each["code"] for each in summary["findings"]}

    return run


def place(beacon):
    return beacon.north, beacon.east, beacon.depth


def test_a_real_survey_lands_within_the_published_two_sigma(shared_data, tmp_path):
    folder = shared_data / "survey_in"
    assert isurus("survey-in", folder / "pings.csv", "--mission", folder / "mission.yaml", "--out", tmp_path) == 0
    found = place(load_mission(tmp_path / "mission.yaml").beacons[0])
    assert np.all(np.abs(np.subtract(found, [89.3, 13.4, 4739.5])) < [1.6, 1.1, 3.6])
    assert pd.read_csv(tmp_path / "residuals.csv").verdict.value_counts().to_dict() == {"accepted": 85, "rejected": 3}


@pytest.mark.parametrize("name", ["9,000 pings", "the same, offset given", "the same, bearings"])
def test_a_long_clean_survey_is_told_of_no_fault_and_every_ping_is_judged(tmp_path, name):
    summary = trial(CASES[name], 0, tmp_path)
    assert not contradictions(summary)
    assert summary["scored"][0, 2:5].max() < 2.5 and abs(summary["scored"][0, 6]) < 3
    rows = pd.read_csv(tmp_path / "out" / "residuals.csv")
    assert len(rows) > 8000 and rows.residual.notna().mean() > 0.99
    assert (rows.verdict == "rejected").mean() == pytest.approx(0.85 * CASES[name].trip.outliers, rel=0.3)


def test_hours_at_rest_do_not_crowd_out_the_minutes_under_way(run):
    def after_a_rest(table):
        rest = table.loc[[0] * 6000].assign(time=np.arange(-12000, 0, 2.0))
        rest["travel_time"] += np.random.default_rng(1).normal(0, 1e-4, len(rest))
        return pd.concat([rest, table]).assign(time=lambda both: both.time + 12000)

    mission, summary, _ = run(ORIGIN + B1 % "", edit=after_a_rest)
    assert (place(mission.beacons[0]), contradictions(summary)) == (pytest.approx(CLEAN.beacons[0], abs=1), [])


def test_a_long_survey_still_finds_a_true_fault(tmp_path):
    long = CASES["the same, offset given"]
    summary = trial(
        replace(long, trip=replace(long.trip, lever_m=-15 + 2j, gnss_m=0.3), boat=Boat(0, 0, 2)), 0, tmp_path
    )
    assert contradictions(summary) == ["offset_contradicted"]
    assert summary["calibration"]["boat"]["forward"]["value"] == pytest.approx(-15, abs=1)


def test_sigmas_are_true_with_outliers_and_a_slow_gnss_error(tmp_path):
    cases = [replace(CASES[name], draw=any_boat) for name in ("circle and cross", "30 % outliers", "3 km deep")]
    scored = np.concatenate([trial(cases[seed % 3], seed, tmp_path)["scored"] for seed in range(45)])
    in_sigmas = np.sqrt(np.mean(scored[:, 2:5] ** 2, axis=0) / [2, 1, 1])
    # The places' sigmas allow for a lasting error, which many of these receivers do not have.
    assert np.all((in_sigmas > [0.6, 0.65, 0.7]) & (in_sigmas < 1.15))
    assert scored[:, 5].all()


def test_the_missions_inputs_map_a_boats_own_files(run, tmp_path):
    def as_the_boat_saves_it(table):
        fixes = table.assign(time=table.time * 1000)[["time", "latitude", "longitude"]]
        fixes.to_csv(tmp_path / "gps.txt", sep=" ", header=False, index=False)
        return pd.DataFrame({"t": table.time, "id": table.beacon, "ticks": table.travel_time * 1e7})

    expected = place(run(ORIGIN + B1 % "")[0].beacons[0])
    mapped = """
inputs:
  ranges: {fields: {time: t, beacon: id, travel_time: {field: ticks, scale: 1e-7}}}
  gnss: {file: gps.txt, fields: {time: {field: 1, unit: ms}, latitude: 2, longitude: 3}}
"""
    assert place(run(ORIGIN + B1 % "" + mapped, edit=as_the_boat_saves_it)[0].beacons[0]) == pytest.approx(
        expected, abs=0.1
    )
    # The same maps, meant for the vehicle's log, leave a plain table of pings as it is.
    assert place(run(ORIGIN + B1 % "" + mapped)[0].beacons[0]) == expected


def test_beacons_with_no_first_guess_share_one_sound_speed(run):
    mission, _, codes = run(ORIGIN + "beacons: [{id: b1, turnaround: 0.05}, {id: B2, turnaround: 0.05}]", TWO)
    assert np.array([place(beacon) for beacon in mission.beacons]) == pytest.approx(np.array(TWO.beacons), abs=0.3)
    assert mission.sound_speed == pytest.approx(1490, abs=2)
    assert ([beacon.id for beacon in mission.beacons], codes) == (["b1", "B2"], set())


def test_the_boat_moves_during_a_ping_also_beside_a_gap(run):
    # One way round an open square, the 10 m that the boat makes in a ping do not cancel.
    track = [-2500 - 2500j, 2500 - 2500j, 2500 + 2500j, -500 + 2500j]
    trip = Trip(track, ((900.0, 0.0, 1000.0),), 4, 60, 0.1, 0, 0.02, gap_s=(300, 700))
    mission, summary, _ = run(ORIGIN + B1 % ", depth: 1000", trip)
    assert place(mission.beacons[0])[:2] == pytest.approx((900, 0), abs=0.4)
    assert summary["calibration"]["noise"]["range_m"] < 0.3


def test_the_transducer_is_not_at_the_antenna(run):
    trip = replace(CLEAN, track_m=[*CIRCLE[:35], 0, 100j], lever_m=-8 + 3j, draught_m=4)
    mission, summary, _ = run(
        ORIGIN + B1 % "", trip, ("--forward", -8, "--starboard", 3, "--transducer-depth", 4, "--range-offset", 0)
    )
    assert (place(mission.beacons[0]), contradictions(summary)) == (pytest.approx(trip.beacons[0], abs=0.7), [])
    mission, _, codes = run(ORIGIN + B1 % ", depth: 25", trip, ("--transducer-depth", 4))
    assert place(mission.beacons[0]) == pytest.approx(trip.beacons[0], abs=0.5)
    assert "offset_contradicted" in codes


def test_a_heading_column_turns_the_offset(run):
    def astern(table):
        course = np.arctan2(np.gradient(table.longitude) * np.cos(np.radians(40.64)), np.gradient(table.latitude))
        return table.assign(heading_deg=(np.degrees(course) + 180) % 360)

    trip = replace(CLEAN, lever_m=8)
    assert "offset_contradicted" not in run(ORIGIN + B1 % "", trip, ("--forward", -8, "--starboard", 0), astern)[2]
    assert "offset_contradicted" in run(ORIGIN + B1 % "", trip, ("--forward", 8), astern)[2]


@pytest.mark.parametrize("case", ["straight", "straight, no depth", "straight overhead"])
def test_a_straight_pass_is_named_and_its_sigma_covers_both_sides(tmp_path, case):
    for seed in range(5):
        summary = trial(CASES[case], seed, tmp_path)
        assert "mirror_ambiguous" in [finding["code"] for finding in summary["findings"]]
        assert summary["scored"][0, 0] < 2.5 * summary["scored"][0, 1]


def test_a_first_guess_chooses_the_side_only_if_it_rules_out_the_other(run):
    trip = Trip(STRAIGHT)
    mission, _, codes = run(ORIGIN + B1 % ", north: 0, east: 30, depth: 25, sigma: 10", trip)
    assert place(mission.beacons[0]) == pytest.approx(trip.beacons[0], abs=3 * mission.beacons[0].sigma)
    assert (mission.beacons[0].sigma < 3, "mirror_by_first_guess" in codes) == (True, True)
    mission, _, codes = run(ORIGIN + B1 % ", north: 0, east: -10, depth: 25, sigma: 40", trip)
    assert (mission.beacons[0].sigma > 28, "mirror_ambiguous" in codes) == (True, True)


def test_a_plain_circle_gives_neither_depth_nor_sound_speed(run):
    trip = replace(CLEAN, track_m=CIRCLE[:60], beacons=((2.0, -1.0, 25.0),))
    mission, _, codes = run(ORIGIN + B1 % ", depth: 20, depth_sigma: 5", trip)
    assert place(mission.beacons[0]) == pytest.approx((2, -1, 20), abs=0.2)
    assert (mission.sound_speed, mission.beacons[0].depth_sigma) == (1500, 5)
    assert codes == {"depth_undetermined", "sound_speed_undetermined"}


@pytest.mark.parametrize(
    ("keys", "code", "size"),
    [
        (
            "beacons: [{id: B1, north: 400, east: 0, sigma: 1, depth: 25, turnaround: 0.05}]",
            "position_contradicted",
            392,
        ),
        ("beacons: [{id: B1, depth: 12, turnaround: 0.05}]", "depth_contradicted", 13),
        ("beacons: [{id: B1, depth: 25, turnaround: 0.02}]", "turnaround_contradicted", 30),
        ("beacons: [{id: B1, depth: 25}]", "turnaround_contradicted", 50),
        ("", "turnaround_contradicted", 50),
        ("sound_speed: 1530\nsound_speed_sigma: 1\n" + B1 % ", depth: 25", "sound_speed_contradicted", -40),
    ],
)
def test_a_wrong_figure_in_the_mission_is_named_and_does_not_bend_the_answer(run, keys, code, size):
    mission, summary, codes = run(ORIGIN + keys)
    assert codes == {code}
    assert summary["findings"][0]["source"] == ("" if "sound" in code else "B1")
    assert summary["findings"][0]["size"] == pytest.approx(size, rel=0.25)
    assert place(mission.beacons[0]) == pytest.approx(CLEAN.beacons[0], abs=1)
    assert place(mission.beacons[0])[:2] == pytest.approx(CLEAN.beacons[0][:2], abs=0.2)
    assert mission.beacons[0].turnaround == pytest.approx(0.05, abs=0.001)
    assert mission.sound_speed == pytest.approx(1490, abs=2 * mission.sound_speed_sigma)


@pytest.mark.parametrize("guess", ["", ", north: 500, east: 500", ", latitude: 40.6401, longitude: -8.7896"])
def test_a_mission_with_no_origin_gets_one(run, guess):
    mission, _, codes = run(B1 % guess)
    expected = run(ORIGIN + B1 % "")[0].plane.to_geodetic(10, 35)
    assert mission.plane.to_local(*expected) == pytest.approx(place(mission.beacons[0])[:2], abs=0.2)
    assert codes == {"origin_chosen"}
    if "north" in guess:
        assert place(mission.beacons[0])[:2] == pytest.approx((500, 500), abs=0.2)


def test_the_result_keeps_the_other_keys_and_feeds_the_other_commands(run, tmp_path):
    keys = """
start: {north: 0, east: 0}
plan: [{north: 40, east: 0, depth: 2}]
mounts: {lbl: {forward: 0.5}}
beacons:
- {id: B1, turnaround: 0.05}
- {id: B2, latitude: 40.6394, longitude: -8.7903, turnaround: 0.05}
- {id: 1.10, north: 200, east: -90, depth: 9, turnaround: 0.02}
- {id: spare}
simulation: {vehicle: {base: survey}, sensors: {gnss: null}}
"""
    assert run(ORIGIN + keys, TWO)[2] == {"not_located"}
    path = tmp_path / "out" / "mission.yaml"
    written, given = yaml.safe_load(path.read_text()), yaml.safe_load(ORIGIN + keys)
    assert {key: written[key] for key in given if key != "beacons"} | {"beacons": given["beacons"]} == given
    assert written["beacons"][2:] == [given["beacons"][2] | {"id": "1.10"}]
    assert load_scenario(path).simulation.sensors.gnss is None
    assert isurus("plan", path, "--out", tmp_path / "plan") == 0
    assert isurus("simulate", path, "--out", tmp_path / "run") == 0
    assert isurus("smooth", tmp_path / "run" / "bag", "--mission", path, "--out", tmp_path / "smoothed") == 0


def test_rows_that_cannot_be_used_get_their_reasons(run, tmp_path):
    def spoil(table):
        table.loc[3, "travel_time"], table.loc[4, "travel_time"] = np.nan, 99
        table.loc[5, ["latitude", "longitude"]], table.loc[6, "latitude"] = 0, 50
        table.loc[7, "beacon"], table.loc[8, "beacon"] = "", "=stray"
        table.loc[9, "longitude"] += 0.001
        return pd.concat([table, table[10:11]])[::-1]

    mission = run(ORIGIN + B1 % "", replace(CLEAN, outliers=0), edit=spoil)[0]
    rows = pd.read_csv(tmp_path / "out" / "residuals.csv")
    assert rows.reason[3:9].tolist() == ["no_reply", "impossible_value", "no_fix", "no_fix", "no_beacon", "not_located"]
    assert (rows.beacon[8], rows.verdict[9], rows.reason[11]) == ("'=stray", "rejected", "duplicate")
    assert [place(beacon) for beacon in mission.beacons] == [pytest.approx(CLEAN.beacons[0], abs=0.3)]


def test_a_ping_whose_time_cannot_be_read_is_counted(run):
    def spoil(table):
        return table.assign(time=table.time.astype(str).mask(table.index == 5, "timeout"))

    assert [(each["code"], each["size"]) for each in run(ORIGIN + B1 % "", edit=spoil)[1]["findings"]] == [
        ("unreadable_cells", 1)
    ]


@pytest.mark.parametrize(
    ("edit", "status", "words"),
    [
        (lambda table: table.assign(travel_time=1000 * table.travel_time), 2, "travel_time (ms)"),
        (lambda table: table.assign(travel_time=table.travel_time / 10), 1, "shorter than its turnaround"),
        (lambda table: table.assign(longitude=-table.longitude), 2, "order and signs"),
        (lambda table: table.assign(latitude=4038.4), 2, "signed decimal degrees"),
        (lambda table: table.drop(columns="beacon"), 2, "no column beacon"),
        (lambda table: table.assign(beacon=table.index), 2, "limit of 32 beacons"),
        (lambda table: table.assign(latitude=40.64, longitude=-8.79), 1, "one spot"),
        (lambda table: table[:4], 1, "4 usable pings"),
    ],
)
def test_pings_that_give_nothing_get_one_message_and_leave_nothing(run, tmp_path, capsys, edit, status, words):
    assert run(ORIGIN + B1 % "", edit=edit) == status
    assert words in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_only_a_stated_receiver_places_a_beacon_better_than_a_plain_fix(run):
    assert run(ORIGIN + B1 % "")[1]["calibration"]["beacons"]["B1"]["sigma_minor"] == pytest.approx(1.8)
    assert run(ORIGIN + B1 % "", options=["--gnss-sigma", 0.02])[0].beacons[0].sigma < 0.5
