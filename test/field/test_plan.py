import json

import numpy as np
import pandas as pd
import pytest
from browser import PHONE, marks, opened
from piloting import scenario
from results_helpers import isurus

from benchmarks.plan import layout, over_area, true_rms_m
from isurus_core.frames import ellipse
from isurus_sim.flight import fly
from isurus_sim.scenario import load_scenario
from isurus_sim.users_chart import write_chart
from isurus_smoother.report.page import metres
from isurus_tools.plan.flown import Expected, Flown
from isurus_tools.plan.layout import Zone, geometry
from isurus_tools.plan.outlook import Case, Outlook, look_ahead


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
    true_m = true_rms_m(keys, range(1, runs + 1))
    assert (whole.live.rms_m, whole.smoothed.rms_m) == pytest.approx(true_m, rel=0.35)


@pytest.mark.parametrize("name", ["usbl", "escort"])
def test_it_foresees_a_dive_from_a_boat(name):
    rates = {f"simulation.sensors.{sensor}.rate": 5 for sensor in ("compass", "depth", "propeller")}
    keys = load_scenario(name).changed({"simulation.step": 0.2, "simulation.duration": 300} | rates)
    outlook = look_ahead(keys, 5)
    true_m = true_rms_m(keys, range(1, 7))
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
    assert Outlook(None, 2.0, None, None, case(1.0, 0.5), losses, 0.0).dearest == ["B", "C"]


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


@pytest.mark.parametrize(("kind", "area"), [("dvl", 3), ("propeller", 5)])
def test_it_foresees_when_the_vehicle_comes_up_by_itself(kind, area):
    route = over_area(kind, area)
    keys = route.changed({"simulation.duration": 900, "failsafe.max_sigma": 40})
    keys = keys.model_copy(update={"plan": tuple(point.model_copy(update={"surface": False}) for point in keys.plan)})
    outlook, flight = look_ahead(keys, 50), fly(keys, 1)
    fix_s, planned_s = flight.log.gnss.time_s, outlook.route.time_s[outlook.route.has_fix]
    up_s = fix_s[fix_s > 100][0]
    assert planned_s[planned_s > 100][0] == pytest.approx(up_s, rel=0.25)
    assert "surfaces_unasked" in codes(outlook) and "failsafe" not in codes(outlook)
    before = flight.estimates[np.searchsorted(flight.estimates.time_s, 0.6 * up_s)]
    stated_m = ellipse(outlook.foreseen.errors.stated_m2)[0][round(before.time_s)]
    assert stated_m == pytest.approx(np.sqrt(max(before.var_north_m2, before.var_east_m2)), rel=0.3)


def test_a_route_surfaces_between_its_lines_before_the_vehicle_would_by_itself():
    keys = over_area("dvl", 1)
    fix_s = fly(keys, 1).log.gnss.time_s
    assert 1 + np.sum(np.diff(fix_s) > 60) == sum(point.surface for point in keys.route) > 2


def test_a_stated_current_drifts_the_live_track_by_its_own_speed():
    def last_error_m(east_mps):
        keys = scenario({"ocean": {"current": {"east": east_mps}}}, plan=[{"north": 300, "east": 0}])
        live = Flown.of(keys).expected(keys)[0]
        return np.sqrt(live.square_m2[-1, 1, 1]), live.time_s[-1]

    (still_m, _), (swept_m, time_s) = last_error_m(0.0), last_error_m(0.3)
    assert still_m < 10
    assert swept_m == pytest.approx(0.3 * time_s, rel=0.1)
    assert "In still water" in " ".join(look_ahead(scenario(), 500).sentences)


def test_strides_leave_the_route_as_it_was(monkeypatch):
    keys = load_scenario("charted").changed({"simulation.chart": None})
    strode = Flown.of(keys).route
    monkeypatch.setattr("isurus_tools.plan.route._STRIDE_S", 1.0)
    stepped = Flown.of(keys).route
    assert abs(len(strode) - len(stepped)) <= 3
    assert np.abs(strode.ned_m[:1700] - stepped.ned_m[:1700]).max() < 2


def test_a_hovering_vehicle_holds_and_turns_on_the_spot():
    keys = load_scenario("rov")
    outlook, truth = look_ahead(keys, 5), fly(keys, 0).truth
    route = outlook.route
    assert route.time_s[-1] == pytest.approx(truth.time_s[-1], rel=0.1)
    at_corner = np.hypot(route.ned_m[:, 0], route.ned_m[:, 1] - 40) < 0.5
    assert 50 < at_corner.sum() < 80
    assert np.degrees(np.ptp(route.heading_rad[at_corner])) == pytest.approx(90, abs=5)
    assert outlook.whole.smoothed.rms_m == pytest.approx(true_rms_m(keys, [1])[1], rel=0.5)


def test_a_glider_flies_its_yos_and_is_placed_by_its_surfacings():
    keys = load_scenario("glider").changed({"plan": [{"north": 0, "east": -500}]})
    outlook = look_ahead(keys, 50)
    assert outlook.route.has_fix[[0, -1]].all() and not codes(outlook)
    assert outlook.route.ned_m[:, 2].max() == pytest.approx(90, abs=4)
    whole = outlook.whole
    assert (whole.live.rms_m, whole.smoothed.rms_m) == pytest.approx(true_rms_m(keys, [1]), rel=0.6)


def test_a_chart_gives_what_a_dive_on_it_measures(tmp_path, capsys):
    assert isurus("plan", "charted", "--out", tmp_path) == 0
    assert "The chart places the vehicle on 9" in capsys.readouterr().out
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert 100 < summary["chart"]["locks_after"] < 260
    assert summary["smoothed"]["rms"] == pytest.approx(true_rms_m(load_scenario("charted"), [1])[1], rel=0.35)
    table = pd.read_csv(tmp_path / "route.csv")
    assert table.realtime_rms[:120].max() > 15 and table.realtime_rms[400:1600].max() < 4
    with opened(tmp_path / "report.html", PHONE) as page:
        assert page.locator(".map .plot").first.locator(".hm image").count() == 2


_DUNES = {"amplitude": 1, "wavelength": 30, "bearing_deg": 70}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"simulation.ocean.seabed": {"depth": 25}, "simulation.chart.noise": 0.4}, "too flat"),
        ({"simulation.ocean.seabed": {"depth": 25, "slope_deg": 2}}, "too flat"),
        ({"simulation.ocean.seabed": {"depth": 25, "ridges": [_DUNES]}}, "repeats"),
        ({"simulation.ocean.seabed": {"depth": 25, "ridges": [_DUNES, _DUNES | {"bearing_deg": 160}]}}, "repeats"),
        ({"simulation.sensors.echosounder.max_range_down": 5}, "on only 0"),
        ({"simulation.sensors.echosounder": None}, "no altimeter"),
    ],
)
def test_a_chart_that_cannot_place_the_vehicle_promises_nothing(changes, words):
    keys = load_scenario("charted").changed(changes)
    outlook, without = look_ahead(keys, 2), look_ahead(keys.changed({"simulation.chart": None}), 2).whole
    assert (outlook.whole.live.rms_m, outlook.whole.smoothed.rms_m) == (without.live.rms_m, without.smoothed.rms_m)
    assert words in next(finding.message for finding in outlook.findings if finding.code == "chart_no_aid")


def test_a_plain_mission_is_planned_on_its_own_chart(tmp_path, capsys):
    write_chart(load_scenario("charted"), 2, tmp_path)
    text = "origin: {latitude: 40.64, longitude: -8.79}\nplan: [{north: 0, east: -200}, {north: 0, east: 300}]\n"
    for name, status in (("chart.tif", 0), ("missing.tif", 2)):
        (tmp_path / "dive.yaml").write_text(f"{text}chart: {name}\n")
        assert isurus("plan", tmp_path / "dive.yaml", "--out", tmp_path / "out") == status
    said = capsys.readouterr()
    assert "The chart places the vehicle" in said.out and "there is no chart at" in said.err


def test_advice_on_beacons_does_not_follow_the_route_again(monkeypatch):
    outlook = look_ahead(
        scenario(
            beacons=beacons((-100, 200), (100, -200), sigma=8.0),
            start=None,
            plan=[{"north": 0, "east": 0}, {"north": 300, "east": 0}],
        ),
        1.0,
    )
    monkeypatch.setattr("isurus_tools.plan.flown.follow_plan", None)
    assert any(sentence.startswith("Surveying") for sentence in outlook.sentences)
