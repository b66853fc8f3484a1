"""survey-in with all that a boat may log, and with faults that look like a depth."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from results_helpers import isurus

from benchmarks.survey_in import CASES, contradictions, trial
from benchmarks.survey_real import GARPOS, SEATRAC
from benchmarks.survey_trips import ORIGIN, Trip, write_pings
from isurus_core.geodesy import TangentPlane
from isurus_core.mission import Beacon, Mission, load_mission
from isurus_tools.survey_in.boat import Boat
from isurus_tools.survey_in.pings import read_pings
from isurus_tools.survey_in.posed import pose

KEYS = {"origin": {"latitude": ORIGIN[0], "longitude": ORIGIN[1]}, "beacons": [{"id": "B1", "turnaround": 0.05}]}
ROLLING = Trip(period_s=8, noise_m=0.03, outliers=0, gnss_m=0.01, lever_m=2 - 1j, draught_m=2, down_m=9, roll_deg=8)
ROLLING = replace(ROLLING, heave_m=0.8, bearing_deg=1, askew_deg=(5, 0, 0), logged=("attitude", "height", "reply"))
MEASURED = "--forward", 2, "--starboard", -1, "--down", 9, "--range-offset", 0, "--gnss-sigma", 0.02


def codes_of(summary):
    return {finding["code"] for finding in summary["findings"]}


def survey(folder, pings, keys, *options):
    """The summary, or the status of a failure."""
    (folder / "in.yaml").write_text(yaml.safe_dump(keys))
    status = isurus("survey-in", pings, "--mission", folder / "in.yaml", "--out", folder / "out", "--replace", *options)
    return status or json.loads((folder / "out" / "summary.json").read_text())


def places(summary):
    return np.array(
        [[each[key] for key in ("north", "east", "depth")] for each in summary["calibration"]["beacons"].values()]
    )


@pytest.fixture
def run(tmp_path):
    def run(edit=lambda table: table, inputs=None, trip=ROLLING, options=MEASURED):
        write_pings(tmp_path / "pings.csv", trip, 1490, 1)
        edit(pd.read_csv(tmp_path / "pings.csv")).to_csv(tmp_path / "pings.csv", index=False)
        return survey(tmp_path, tmp_path / "pings.csv", KEYS | {"inputs": inputs or {}}, *options)

    return run


def test_the_derivatives_are_those_of_the_model(tmp_path):
    write_pings(tmp_path / "pings.csv", ROLLING, 1490, 1)
    profile = [{"depth": 0, "speed": 1520}, {"depth": 40, "speed": 1490}]
    mission = Mission(origin=KEYS["origin"], sound_speed_profile=profile)
    pings = read_pings(tmp_path / "pings.csv", mission).pings
    beacon = Beacon(id="B1", north=0, east=0, turnaround=0.05)
    posed = pose(pings, mission, [beacon], [], Boat(2, -1, 2, 0.02, 9), None)
    fit = posed.first_fit(posed.replies)
    fit.converge()  # a bearing's derivative is that of its angle alone, and so holds only where it fits
    fit.states[:, fit.layout["layers"]] = 0.0  # their slopes in depth are of the first order only
    fit.states = fit.states.copy()

    def residuals(nudge):
        return fit.chain.linearise(fit.states + nudge, fit.paths).residuals

    numeric = np.transpose([residuals(-nudge) - residuals(nudge) for nudge in 1e-6 * np.eye(fit.layout.size)]) / 2e-6
    found = fit.chain.linearise(fit.states, fit.paths).jacobians
    ranged = fit.replies.is_range
    assert found[ranged] == pytest.approx(numeric[ranged], abs=0.01, rel=0.01)
    boats = np.r_[fit.layout["lever"], fit.layout["heave"], fit.layout["boat_slow"], fit.layout["draught"]]
    assert found[~ranged][:, boats] == pytest.approx(numeric[~ranged][:, boats], abs=0.08)


def test_a_heave_that_is_logged_only_at_sending_is_no_fault(tmp_path):
    case = CASES["swell, heave"]
    assert not contradictions(trial(replace(case, trip=replace(case.trip, period_s=40)), 0, tmp_path))


def test_a_rolling_boat_is_followed_from_sending_to_reception(run, tmp_path):
    summary = run()
    # The antenna's height above the sea gives the transducer's depth, but that is not stated as if measured.
    assert (places(summary)[0], codes_of(summary)) == (pytest.approx(ROLLING.beacons[0], abs=0.25), set())
    assert summary["calibration"]["beacons"]["B1"]["residual_rms"] < 0.06
    yaw = summary["calibration"]["boat"]["usbl_yaw"]
    assert (yaw["value"], yaw["sigma"] < 1) == (pytest.approx(5, abs=0.5), True)
    assert pd.read_csv(tmp_path / "out" / "residuals.csv").bearing_residual_deg.abs().median() < 1.5


def test_a_ships_own_columns_in_a_local_frame_give_the_same(run, tmp_path):
    def as_the_ship_saves_it(table):
        for when in ("", "reply_"):
            north, east = TangentPlane(*ORIGIN).to_local(table.pop(when + "latitude"), table.pop(when + "longitude"))
            table[when + "n"], table[when + "e"] = north, east
            table[when + "u"] = table.pop(when + "height") - (north**2 + east**2) / 2 / 6.371e6
        return table.assign(rt=1000 * (table.time + table.travel_time))

    fields = {name: name[0] for name in ("north", "east", "up")}
    replies = {f"reply_{name}": f"reply_{title}" for name, title in fields.items()}
    inputs = {"gnss": {"fields": fields}, "ranges": {"fields": replies | {"reply_time": {"field": "rt", "unit": "ms"}}}}
    expected = places(run())
    assert places(run(as_the_ship_saves_it, inputs)) == pytest.approx(expected, abs=0.01)
    # The boat's maps would stop the vehicle's log from being read.
    assert load_mission(tmp_path / "out" / "mission.yaml").inputs == Mission().inputs


def test_a_folder_of_tables_with_a_usbl_gives_what_one_table_does(run, tmp_path):
    trip = replace(ROLLING, logged=("attitude", "height"))
    expected, table = places(run(trip=trip)), pd.read_csv(tmp_path / "pings.csv")
    table["range"] = (table.travel_time - 0.05) * 750
    (log := tmp_path / "log").mkdir()
    for name, columns in (
        ("usbl", "beacon range bearing_deg"),
        ("gnss", "latitude longitude height"),
        ("attitude", "heading_deg pitch_deg roll_deg"),
    ):
        table[["time", *columns.split()]].to_csv(log / f"{name}.csv", index=False)
    summary = survey(tmp_path, log, KEYS, *MEASURED)
    assert (places(summary), "usbl_yaw" in summary["calibration"]["boat"]) == (pytest.approx(expected, abs=0.01), True)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda table: table.assign(bearing_deg=-table.bearing_deg), "the wrong way round"),
        (lambda table: table.assign(bearing_deg=table.bearing_deg + table.heading_deg), "count from north"),
        (lambda table: table.assign(bearing_deg=10 * table.bearing_deg), "do not fit"),
        (lambda table: table.assign(height=-table.height, reply_height=-table.reply_height), "by a factor of -"),
    ],
)
def test_a_column_of_the_wrong_sense_is_named_and_does_not_bend_the_answer(run, capsys, edit, words):
    assert places(run(edit, options=(*MEASURED, "--transducer-depth", 2)))[0] == pytest.approx((10, 35, 25), abs=0.5)
    assert words in capsys.readouterr().err


def test_a_head_that_hangs_upside_down_is_righted(run):
    def inverted(table):
        rolls = {name: table[name] % 360 - 180 for name in ("roll_deg", "reply_roll_deg")}
        return table.assign(bearing_deg=-table.bearing_deg, **rolls)

    expected, summary = run(), run(inverted)
    assert (places(summary), codes_of(summary)) == (pytest.approx(places(expected), abs=1e-3), set())


@pytest.mark.parametrize(
    ("edit", "inputs", "words"),
    [
        (lambda table: table.assign(roll_deg=1800 + 10 * table.roll_deg), {}, "pitch and roll"),
        (lambda table: table.assign(reply_time=table.time + 3600), {}, "one clock"),
        (lambda table: table, {"ranges": {"fields": {"bearing_deg": "azimuth"}}}, "no column azimuth"),
        (lambda table: table, {"gnss": {"fields": {"altitude": "height"}}}, "altitude is not one of"),
    ],
)
def test_a_column_that_cannot_be_meant_so_gets_a_message(run, capsys, edit, inputs, words):
    assert run(edit, inputs) == 2
    assert words in capsys.readouterr().err


def test_a_cast_bends_the_rays_and_goes_into_the_mission(tmp_path):
    case = CASES["swell, all logged"]
    summary = trial(replace(case, trip=replace(case.trip, period_s=40)), 0, tmp_path)
    assert np.abs(summary["scored"][:, [0, 6]]).max() < 0.3
    written, cast = (
        load_mission(tmp_path / "out" / "mission.yaml").sound_speed_profile,
        pd.read_csv(tmp_path / "cast.csv"),
    )
    expected = np.interp([point.depth for point in written], cast.depth, cast.sound_speed)
    assert [point.speed for point in written] == pytest.approx(expected, abs=2)


@pytest.mark.parametrize("name", ["ship, arm unknown", "range offset, afloat"])
def test_neither_a_lever_arm_nor_a_range_offset_is_taken_for_a_depth(tmp_path, name):
    summaries = [trial(CASES[name], seed, tmp_path) for seed in range(4)]
    assert np.concatenate([summary["scored"][:, 3] for summary in summaries]).max() < 2.5
    assert sum("rival_explanation" in codes_of(summary) for summary in summaries) >= 3


def test_a_circle_does_not_outvote_the_crossing_that_gives_the_depth(tmp_path):
    # Three echoes of the crossing agree with each other here, on a depth 78 m too great.
    assert abs(trial(CASES["3 km deep"], 45, tmp_path)["scored"][0, 6]) < 8


def test_a_straight_track_does_not_contradict_a_true_depth(tmp_path):
    assert "depth_contradicted" not in codes_of(trial(CASES["straight"], 4, tmp_path))


def test_bearings_tell_the_side_of_a_straight_track(tmp_path):
    summary = trial(CASES["bearings, straight"], 8, tmp_path)
    assert (summary["scored"][0, 0] < 5, "side_by_bearings" in codes_of(summary)) == (True, True)


def test_real_modems_at_the_surface_are_not_put_deep(shared_data, tmp_path):
    summary = survey(tmp_path, shared_data / "real/seatrac/modem_data.csv", SEATRAC)
    for beacon in summary["calibration"]["beacons"].values():
        assert (abs(beacon["depth"] - 0.5) < 2 * beacon["depth_sigma"], beacon["depth_determined"]) == (True, False)
    assert "rival_explanation" in codes_of(summary)


def test_a_real_ships_survey_finds_the_lever_arm_that_was_measured(shared_data, tmp_path):
    folder = shared_data / "real/garpos"
    pd.read_csv(folder / "obs.csv", comment="#")[::5].to_csv(tmp_path / "obs.csv", index=False)
    boat = survey(tmp_path, tmp_path / "obs.csv", GARPOS, "--cast", folder / "svp.csv")["calibration"]["boat"]
    assert (boat["forward"]["value"], boat["starboard"]["value"]) == pytest.approx((1.55, -1.27), abs=0.3)
