"""What was planned and not flown, or recorded and not used, counts against the verdict."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from results_helpers import dive_of, track_through, write_tables

import isurus_smoother
from isurus_core.findings import Finding
from isurus_core.log import Attitude, Depth
from isurus_core.payload import Altitude
from isurus_smoother.results.verdict import judge

LONG = [(0, 0), (0, 400), (20, 400), (20, 0)]
SHORT = [(40, 0), (40, 50), (55, 50), (55, 0), (70, 0), (70, 50)]


def plan_of(corners, **keys):
    return [{"north": north, "east": east, **keys} for north, east in corners]


def faults(verdict):
    return {judged.line.waypoints: judged.fault for judged in verdict.lines if judged.fault}


def at_depths(track, depth_m, first_s, last_s):
    return replace(track, depth_m=np.where((track.time_s >= first_s) & (track.time_s < last_s), depth_m, track.depth_m))


def with_log(dive, **streams):
    return replace(dive, log=replace(dive.log, **streams))


@pytest.mark.parametrize(
    ("planned", "missed"),
    [
        (SHORT, [(5, 6), (7, 8), (9, 10)]),
        ([(20, -50)], [(4, 5)]),
        ([(30, 0), (30, 25), (40, 25), (40, 0)], [(5, 6), (7, 8)]),
    ],
)
def test_short_lines_that_were_never_flown_are_named(planned, missed):
    plan = plan_of(LONG + planned)
    verdict = judge(dive_of(track_through(LONG), plan=plan), 1.0)
    assert verdict.state == "in_part" and set(missed) <= set(faults(verdict))
    assert "No line needs" not in " ".join(verdict.reasons) and verdict.passes_at_m is None
    assert judge(dive_of(track_through(LONG + planned), plan=plan), 1.0).state == "usable"


def test_a_small_lawnmower_after_a_long_transit_has_its_own_lines():
    keys = {
        "plan": plan_of([(0, -900)]),
        "lawnmower": {"north": 0, "east": 0, "length": 15, "width": 100, "spacing": 50},
    }
    verdict = judge(dive_of(track_through([(0, -900), (0, 0), (15, 0)]), **keys), 1.0)
    assert (len(verdict.lines), faults(verdict)) == (4, {(4, 5): "not flown", (6, 7): "not flown"})


def test_the_legs_of_a_turn_are_no_lines():
    corners = [(0, 0), (0, 200), (6, 210), (14, 210), (20, 200), (20, 0)]
    verdict = judge(dive_of(track_through(corners), plan=plan_of(corners)), 1.0)
    assert [judged.line.waypoints for judged in verdict.lines] == [(1, 2), (5, 6)]


def test_a_hole_in_a_line_or_a_pass_beside_it_is_not_that_line():
    track = track_through(LONG)
    holed = track.take((track.time_s < 100) | (track.time_s > 200))
    assert faults(judge(dive_of(holed, plan=plan_of(LONG)), 1.0)) == {(1, 2): "only 75 % flown"}
    beside = track_through([(0, 0), (0, 400), (45, 400), (45, 0)])
    assert list(faults(judge(dive_of(beside, plan=plan_of(LONG)), 1.0))) == [(3, 4)]


def test_a_long_gap_ends_a_straight_stretch():
    track = track_through([(0, 0), (0, 400)])
    verdict = judge(dive_of(track.take((track.time_s < 150) | (track.time_s > 250))), 1.0)
    assert (verdict.state, [round(judged.line.length_m, -1) for judged in verdict.lines]) == ("in_part", [150, 150])


@pytest.mark.parametrize(
    "keys", [{"plan": plan_of(LONG, depth=12)}, {"cruise_depth": 12}, {"undulation": {"shallow": 8, "deep": 14}}]
)
@pytest.mark.parametrize(("depth_m", "words"), [(0.1, "at the surface"), (4, "off the"), (20, "off the")])
def test_a_quarter_of_a_line_at_the_wrong_depth_fails_it(keys, depth_m, words):
    track = at_depths(track_through(LONG, depth_m=12), depth_m, 600, 700)
    verdict = judge(dive_of(track, **{"plan": plan_of(LONG)} | keys), 1.0)
    assert verdict.headline == "Usable in part at 1 m: fly line 2 again"
    assert verdict.lines[1].fault.startswith(f"25 % {words}")


def test_a_descent_is_allowed_for_but_a_start_at_the_surface_is_not():
    corners = [(0, 0), (0, 100)]
    track = track_through(corners, depth_m=12)
    diving = replace(track, depth_m=np.clip(0.3 * (track.time_s - 5), 0.1, 12))
    assert judge(dive_of(diving, plan=plan_of(corners, depth=12)), 1.0).state == "usable"
    late = judge(dive_of(at_depths(track, 0.1, 0, 25), plan=plan_of(corners, depth=12)), 1.0)
    assert late.headline == "Not usable: no line of the plan was flown at its depth"


def test_keeping_clear_of_the_seabed_is_no_fault():
    dive = dive_of(track_through(LONG, depth_m=7), plan=plan_of(LONG, depth=12))
    time_s = dive.solution.smoothed.time_s
    for altitude_m, state in ((3.2, "usable"), (20.0, "not_usable")):
        echoes = Altitude(time_s=time_s, altitude_m=np.full(len(time_s), altitude_m))
        assert judge(with_log(dive, payload={"altitude": echoes}), 1.0).state == state


@pytest.mark.parametrize(
    ("flown", "keys", "headline"),
    [
        (LONG[:2], {"plan": plan_of(LONG, depth=12)}, "Not usable: the vehicle never dived"),
        (LONG[:2], {"plan": plan_of(LONG)}, "Not usable: the vehicle never dived"),
        (LONG, {"cruise_depth": 4}, "Not usable: the vehicle never dived"),
        (LONG, {"platform": "glider"}, "Not usable: the vehicle never dived"),
        (LONG, {"plan": plan_of(LONG, depth=0)}, "Usable at 1 m"),
        (LONG, {}, "Usable at 1 m"),
    ],
)
def test_a_vehicle_that_was_to_dive_and_never_did_is_not_usable(flown, keys, headline):
    assert judge(dive_of(track_through(flown, depth_m=0.1), **keys), 1.0).headline == headline


def test_a_planned_depth_is_not_taken_on_trust_from_a_log_without_depths():
    verdict = judge(dive_of(track_through(LONG, depth_m=0), plan=plan_of(LONG, depth=12)), 1.0)
    assert verdict.headline == "Not usable: the log has no depth"


def test_no_line_passes_on_an_uncertainty_that_is_not_believed():
    unsettled = Finding("not_converged", "warning", "", "", undermines=True)
    verdict = judge(dive_of(track_through(LONG), findings=(unsettled,)), 1.0)
    assert [judged.kind for judged in verdict.lines] == ["not_believed"] * 2 and verdict.passes_at_m is None


def test_what_the_reader_set_aside_counts_against_the_track():
    dive = dive_of(track_through(LONG))
    time_s = dive.solution.smoothed.time_s
    dive = with_log(dive, attitude=Attitude(time_s, time_s, time_s, time_s))
    verdict = judge(with_log(dive, dropped={"attitude": {"outside_the_dive": len(time_s) // 2}}), 1.0)
    assert verdict.headline == "Usable in part at 1 m: a part of the log was left out"
    assert verdict.reasons[0].startswith("66 % of the track")
    assert judge(with_log(dive, dropped={"attitude": {"outside_the_window": 9000}}), 1.0).state == "usable"
    cut = Finding("bag_cut_short", "warning", "", "")
    assert judge(with_log(dive, findings=(cut,)), 1.0).state == "in_part"
    known_s = time_s[time_s < 615]
    shallow = judge(with_log(dive, depth=Depth(known_s, np.full(len(known_s), 5.0))), 1.0)
    assert shallow.state == "in_part" and "The log has no depth for 25 % of the track." in shallow.reasons


def test_a_log_with_a_pause_of_two_hours_is_not_wholly_usable(tmp_path):
    log = write_tables(tmp_path / "log")
    for path in log.glob("*.csv"):
        table = pd.read_csv(path)
        table.assign(time=table.time + 7200 * (table.time > table.time[0] + 80)).to_csv(path, index=False)
    verdict = isurus_smoother.smooth(log).verdict
    assert verdict["state"] in ("in_part", "not_usable") and "100 % of the track" not in " ".join(verdict["reasons"])
