import json

import numpy as np
import pandas as pd
import pytest
from browser import PHONE, marks, opened
from piloting import scenario
from results_helpers import isurus

from benchmarks.plan import layout, true_rms_m
from isurus_sim.flight import fly
from isurus_sim.scenario import load_scenario
from isurus_smoother.report.page import metres
from isurus_tools.plan.layout import Zone, geometry
from isurus_tools.plan.outlook import Case, Expected, Outlook, look_ahead


def beacons(*places, sigma=0.0):
    keys = {"depth": 3, "sigma": sigma, "depth_sigma": 0}
    return [{"id": f"B{k}", "north": north, "east": east, **keys} for k, (north, east) in enumerate(places, 1)]


def codes(outlook):
    return {finding.code for finding in outlook.findings}


# With rough beacons a whole run is one draw of the error, so it takes more runs to find its size.
@pytest.mark.parametrize(("name", "runs"), [("rough beacons", 60), ("near the baseline", 20), ("slow noisy pings", 20)])
def test_it_agrees_with_the_true_errors_of_simulated_runs(name, runs):
    rates = {f"simulation.sensors.{sensor}.rate": 5 for sensor in ("compass", "depth", "propeller")}
    keys = layout(name).changed({"simulation.step": 0.2, "simulation.duration": 240} | rates)
    whole = look_ahead(keys, 2).whole
    true_m = true_rms_m(keys, range(1, runs + 1), 120)
    assert (whole.live.rms_m, whole.smoothed.rms_m) == pytest.approx(true_m, rel=0.35)


@pytest.mark.parametrize("name", ["usbl", "escort"])
def test_it_foresees_a_dive_from_a_boat(name):
    rates = {f"simulation.sensors.{sensor}.rate": 5 for sensor in ("compass", "depth", "propeller")}
    keys = load_scenario(name).changed({"simulation.step": 0.2, "simulation.duration": 300} | rates)
    outlook = look_ahead(keys, 5)
    true_m = true_rms_m(keys, range(1, 7), 120)
    assert (outlook.whole.live.rms_m, outlook.whole.smoothed.rms_m) == pytest.approx(true_m, rel=0.45)
    assert next(iter(outlook.losses.values())).smoothed.rms_m > 3 * outlook.whole.smoothed.rms_m
    assert "out_of_reach" in codes(
        look_ahead(keys.changed({f"simulation.sensors.{name if name == 'usbl' else 'lbl'}.max_range": 5}), 5)
    )


def test_the_route_is_the_one_that_the_vehicle_flies():
    keys = load_scenario("demo").changed({"surfacing": {"every": 120}, "guidance.cancel_drift": False})
    route, flight = look_ahead(keys, 2).route, fly(keys, 0)
    assert route.time_s[-1] == pytest.approx(flight.truth.time_s[-1], rel=0.05)
    assert route.has_fix.sum() == pytest.approx(len(flight.log.gnss), rel=0.15)
    flown = flight.truth.north_m + 1j * flight.truth.east_m
    assert np.abs(route.ned_m[:, :2] @ [[1], [1j]] - flown).min(axis=1).max() < 3


def test_a_single_fix_has_the_error_of_its_geometry():
    square = scenario(beacons=beacons((1000, 0), (0, 1000), sigma=0.4), sound_speed_sigma=0)
    here = np.array([[0.0, 0.0, 3.0]])
    assert geometry(square, here).fix_95_m == pytest.approx(2.448 * 0.5, rel=0.005)
    # 1 % of sound speed moves the fix 14 m along the diagonal.
    assert geometry(square.changed({"sound_speed_sigma": 15}), here).fix_95_m == pytest.approx(1.96 * 14.15, rel=0.005)


def test_zones_follow_from_the_beacons_in_reach():
    keys = scenario({"sensors": {"lbl": {"max_range": 500}}}, beacons=beacons((0, -200), (0, 200), (600, 0)))
    places = np.array([[200, 0, 3], [-200, 0, 3], [-30, 0, 3], [900, 0, 3], [-900, 0, 3]], float)
    assert geometry(keys, places).zone.tolist() == list(Zone)
    assert geometry(keys, places, without=2).zone[0] == Zone.MIRROR
    in_line = keys.changed({"beacons.2.north": 0.2})
    assert geometry(in_line, places).zone[0] == Zone.MIRROR


def test_it_names_a_crossed_baseline_an_unknown_side_and_an_idle_beacon():
    keys = scenario(beacons=beacons((50, -200), (50, 200), (9000, 0)))
    assert codes(look_ahead(keys, 5)) >= {"mirror_crossed", "baseline", "beacon_unheard"}
    aside = keys.changed({"beacons": beacons((-200, -200), (-200, 200))})
    assert not codes(look_ahead(aside, 50))
    launched = aside.changed({"start": None, "plan": [{"north": 0, "east": 0}, {"north": 100, "east": 0}]})
    assert codes(look_ahead(launched, 500)) == {"mirror_start"}


def test_losing_a_beacon_is_as_if_it_never_answered():
    keys = load_scenario("demo")
    silent = keys.changed({"simulation.sensors.lbl.spells": [{"start": 0, "duration": 1e4, "beacon": "B3"}]})
    outlook = look_ahead(keys, 2)
    assert outlook.losses["B3"].smoothed.rms_m == pytest.approx(look_ahead(silent, 2).whole.smoothed.rms_m, rel=0.005)
    assert all(loss.smoothed.rms_m > outlook.whole.smoothed.rms_m for loss in outlook.losses.values())


def test_a_long_mission_is_thinned_to_the_same_answer(monkeypatch):
    keys = load_scenario("aveiro").changed({"simulation.duration": 3000})
    whole = look_ahead(keys, 2).whole
    monkeypatch.setattr("isurus_tools.plan.measurements._MOST", 500)
    assert look_ahead(keys, 2).whole.smoothed.rms_m == pytest.approx(whole.smoothed.rms_m, rel=0.1)


def test_a_plain_mission_gives_a_verdict_a_table_and_a_page(tmp_path, capsys):
    (tmp_path / "deep.yaml").write_text("""
start: {north: 0, east: 0}
plan: [{north: 900, east: 0, depth: 150}]
beacons: [{id: <b>A, north: 0, east: 400, depth: 200}, {id: B, north: 900, east: 400, depth: 200}]
""")
    assert isurus("plan", tmp_path / "deep.yaml", "--out", tmp_path, "--accuracy", 3) == 0
    assert "Misses 3 m on 100 % of the route" in capsys.readouterr().out
    summary, table = json.loads((tmp_path / "summary.json").read_text()), pd.read_csv(tmp_path / "route.csv")
    assert summary["smoothed"]["rms"] == pytest.approx(np.sqrt(np.mean(table.smoothed_rms**2)), abs=0.01)
    assert (table.smoothed_95_without_B >= table.smoothed_95).all()
    assert (table.north.iloc[-1], table.depth.iloc[-1]) == pytest.approx((900, 150), abs=5)
    with opened(tmp_path / "report.html", PHONE) as page:
        assert page.locator("figure h3").all_inner_texts()[-2:] == ["Without <b>A", "Without B"]
        weakest = table.loc[table.smoothed_95.idxmax()]
        page.locator("#verdict").get_by_role("link").click()
        assert marks(page.locator(".map .plot").first, "moment")[0]["yanchor"] == pytest.approx(weakest.north, abs=15)
        assert f"Weakest: {metres(weakest.smoothed_95)}" in page.locator(".textpoint").all_text_contents()
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("plan: [{north: 0, east: 0}, {north: 3000, east: 0}]", 0, "failsafe stops the propeller"),
        ("plan: [{north: 0, east: 0}, {north: 30, east: 0}]\nsimulation: {ocean: {current: {north: -2}}}", 0, "strong"),
        ("plan: [{north: 0, east: 0}]", 2, "ends where it begins"),
        ("plan: [{north: 0, east: 0}, {north: 900000, east: 0}]", 2, "give a duration"),
        ("sound_speed: 1490", 2, "nothing to fly"),
    ],
)
def test_a_plan_that_cannot_work_is_told_so(tmp_path, capsys, text, status, words):
    (tmp_path / "plan.yaml").write_text(text)
    assert isurus("plan", tmp_path / "plan.yaml", "--out", tmp_path / "out") == status
    assert words in capsys.readouterr().err
    assert (tmp_path / "out").exists() == (status == 0)


def test_beacons_are_ranked_by_the_error_that_grows_most():
    def case(live_m, smoothed_m):
        live, smoothed = (Expected(np.zeros(1), size_m**2 / 2 * np.eye(2)[None]) for size_m in (live_m, smoothed_m))
        return Case(live, smoothed, None)

    losses = {"A": case(1.1, 0.5105), "B": case(1.6, 0.51), "C": case(1.59, 0.5)}
    assert Outlook(None, 2.0, None, True, case(1.0, 0.5), losses, None, 0.0).dearest == ["B", "C"]


def test_a_forecast_on_the_default_modem_says_so(tmp_path, capsys):
    (tmp_path / "plain.yaml").write_text(
        "plan: [{north: 0, east: 0}, {north: 50, east: 0}]\nbeacons: [{id: A, north: 0, east: 90}]\n"
    )
    for name, out, assumed in ((tmp_path / "plain.yaml", "a", True), ("demo", "b", False)):
        assert isurus("plan", name, "--out", tmp_path / out) == 0
        assert ("a ping every 2 s, with 0.3 m of noise" in capsys.readouterr().out) == assumed


def test_a_plan_that_falls_short_is_told_what_each_change_would_give():
    rough = {
        "origin": {"latitude": 40, "longitude": -8},
        "start": None,
        "plan": [{"north": 0, "east": 0}, {"north": 900, "east": 0}],
    }
    places = (-100, 200), (1000, 200), (400, -300)
    outlook = look_ahead(scenario(beacons=beacons(*places, sigma=8.0), **rough), 4.0)
    surveyed = look_ahead(scenario(beacons=beacons(*places, sigma=1.8), **rough), 4.0)
    advice = [sentence for sentence in outlook.sentences if "would bring" in sentence]
    worst = metres(surveyed.whole.smoothed.worst_95_m)
    assert f"Surveying the beacons in to 1.8 m would bring the worst radius to {worst}, and meet 4 m." in advice
    assert any(sentence.startswith("Surfacing") for sentence in advice)
    assert not any("would bring" in sentence for sentence in surveyed.sentences)


def test_it_says_when_the_battery_will_not_last():
    def findings(capacity):
        return codes(look_ahead(scenario({"vehicle": {"battery": {"capacity": capacity}}}), 50.0))

    assert "battery" in findings(0.5) and "battery" not in findings(50)
