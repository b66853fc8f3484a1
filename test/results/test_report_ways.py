"""A reader's ways through the reports, in a real browser: nothing misleads, and there is always a way back."""

import re
from dataclasses import replace

import afloat
import kinematic
import numpy as np
import pandas as pd
import pytest
import yaml
from browser import LAPTOP, marks, opened, pixel_of, ranges
from results_helpers import dive_of, isurus, track_through

from isurus_core.mission import Mission, parse_mission
from isurus_sim.scenario import load_scenario
from isurus_smoother.estimate import estimate
from isurus_smoother.report.dive import write_report
from isurus_smoother.results.calibrated_mission import calibrated
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.verdict import judge

TRACE = "(plot, name) => { const {x, y} = plot.data.find(trace => trace.name === name); return [[...x], [...y]]; }"


def figure(page, title):
    return page.locator("figure").filter(has=page.get_by_role("heading", name=title, exact=True))


def drag(page, plot, start, end):
    page.mouse.move(*pixel_of(plot, *start))
    page.mouse.down()
    page.mouse.move(*pixel_of(plot, *end), steps=3)
    page.mouse.up()


def place_in(text):
    north, south, east, west = re.search(r"([\d.]+) m ([NS]), ([\d.]+) m ([EW])", text).groups()
    return float(east) * (-1 if west == "W" else 1), float(north) * (-1 if south == "S" else 1)


def test_a_usbls_wild_fixes_are_shown_as_such_and_each_thing_gives_its_own_place(tmp_path):
    flown = afloat.with_usbl(kinematic.dive(beacons="", surfaced=lambda time_s: time_s % 420 < 50))
    usbl = flown.log.usbl
    log = replace(flown.log, usbl=replace(usbl, range_m=usbl.range_m + 200 * (np.arange(len(usbl)) == 100)))
    dive = Dive("usbl", log, flown.mission, estimate(log, flown.mission))
    write_report(tmp_path / "report.html", dive, judge(dive, None), None)
    wild = dive.solution.bearings.east_m[100], dive.solution.bearings.north_m[100]
    with opened(tmp_path / "report.html", LAPTOP) as page:
        plot = page.locator(".map .plot")
        for name, holds_it in ("Raw USBL fixes", False), ("Raw USBL fixes, rejected", True):
            assert (np.hypot(*(np.array(plot.evaluate(TRACE, name)).T - wild).T).min() < 0.01) == holds_it
        worst = page.locator(".facts div").filter(has_text="at worst, with those rejected").locator("dd").inner_text()
        assert float(worst.split()[0]) == pytest.approx(200, abs=15)

        for _ in range(2):
            page.get_by_role("button", name="Zoom out").click()
        page.mouse.click(*pixel_of(plot, *wild))
        said = page.inner_text("#picked output")
        assert place_in(said) == pytest.approx(wild, abs=0.1) and re.search(r"[12]\d\d m from the vehicle's", said)
        page.get_by_role("button", name="Zoom in").click()
        view = np.reshape(ranges(plot), (2, 2))
        assert view.mean(axis=1) == pytest.approx(wild, abs=3)


def test_a_report_that_is_mailed_alone_still_gives_its_mission_and_has_a_way_back(written, tmp_path):
    (tmp_path / "alone.html").write_bytes((written / "report.html").read_bytes())
    with opened(tmp_path / "alone.html", LAPTOP) as page:
        with page.expect_download() as download:
            page.get_by_role("link", name="calibrated_mission.yaml").click()
        text = download.value.path().read_text(encoding="utf-8")
        assert text == (written / "calibrated_mission.yaml").read_text(encoding="utf-8") and parse_mission(text).beacons

        plot = page.locator(".map .plot").first
        survey = ranges(plot)
        link = page.locator("a[data-place]").last
        link.scroll_into_view_if_needed()
        top = page.evaluate("scrollY")
        link.click()
        (west, east, south, north), (beacon,) = ranges(plot), marks(plot, "pointed")
        assert west < beacon["xanchor"] < east and south < beacon["yanchor"] < north
        assert south < np.mean(survey[2:]) < north and west < np.mean(survey[:2]) < east
        page.go_back()
        page.wait_for_function(f"() => Math.abs(scrollY - {top}) < 5")
        assert ranges(plot) == pytest.approx(survey, abs=0.5)

        page.mouse.move(*pixel_of(plot, np.mean(survey[:2]), np.mean(survey[2:])))
        top = page.evaluate("scrollY")
        page.mouse.wheel(0, 200)
        page.wait_for_function(f"() => scrollY > {top + 100}")
        assert ranges(plot) == pytest.approx(survey, abs=0.5)

        card = figure(page, "Salinity profile")
        whole = ranges(card.locator(".plot"))
        corners = [np.reshape(whole, (2, 2)) @ [1 - share, share] for share in (0.3, 0.6)]
        drag(page, card.locator(".plot"), *corners)
        card.get_by_role("button", name="Whole chart").wait_for()
        assert ranges(card.locator(".plot")) != whole
        card.get_by_role("button", name="Whole chart").click()
        assert ranges(card.locator(".plot")) == pytest.approx(whole)


@pytest.mark.parametrize(("poor_s", "headline"), [((330, 560), "Usable in part"), ((0, 1e4), "Not usable")])
def test_a_line_to_fly_again_leads_to_its_stretch_even_from_a_zoomed_chart(tmp_path, poor_s, headline):
    corners = [(0, 0), (0, 300), (20, 300), (20, 0), (40, 0), (40, 300)]
    track = track_through(corners)
    sigma_m = np.where((track.time_s >= poor_s[0]) & (track.time_s < poor_s[1]), 3.0, 0.2)
    mission = Mission(plan=[{"north": north, "east": east} for north, east in corners])
    dive = replace(dive_of(replace(track, cov_ne_m2=sigma_m[:, None, None] ** 2 * np.eye(2))), mission=mission)
    write_report(tmp_path / "report.html", dive, judge(dive, 2.0), None)
    with opened(tmp_path / "report.html", LAPTOP) as page:
        assert page.inner_text("#verdict h2").startswith(headline)
        radius = figure(page, "95 % radius").locator(".plot")
        drag(page, radius, (12, 1), (14, 1))
        page.get_by_role("button", name="Whole dive").first.wait_for()
        again = page.locator(".card").filter(has=page.get_by_role("heading", name="To fly again"))
        again.get_by_role("row").filter(has_text="3 → 4").get_by_role("link").click()
        (stretch,) = marks(radius, "stretch")
        assert ranges(radius)[0] <= stretch["x0"] < stretch["x1"] <= ranges(radius)[1]
        assert [stretch["x0"], stretch["x1"]] == pytest.approx([320 / 60, 620 / 60], abs=0.2)


def test_a_point_of_a_plan_is_shown_on_the_map_that_it_was_picked_on(tmp_path):
    assert isurus("plan", "demo", "--out", tmp_path) == 0
    with opened(tmp_path / "report.html", LAPTOP) as page:
        whole, without = (figure(page, title).locator(".plot") for title in ("Expected error", "Without B2"))
        before = ranges(whole), ranges(without)
        page.mouse.click(*pixel_of(without, 35, -20))
        page.get_by_role("button", name="Show on the map").click()
        assert ranges(whole) == before[0] and ranges(without) != before[1] and 0 < without.bounding_box()["y"] < 700
        has_words = whole.evaluate("plot => plot.data.map(trace => 'text' in trace)")
        assert has_words == sorted(has_words) and "A mirror crossing is" in page.inner_text("main")


def test_a_campaign_states_its_largest_error_and_names_its_findings_in_words(tmp_path):
    keys = load_scenario("demo").changed({"simulation.faults": [{"kind": "clock_offset", "size": 4}]})
    (tmp_path / "late.yaml").write_text(yaml.safe_dump(keys.model_dump(mode="json", exclude_unset=True)))
    assert isurus("campaign", tmp_path / "late.yaml", "--runs", 1, "--workers", 1, "--out", tmp_path / "out") == 0
    with opened(tmp_path / "out/report.html", LAPTOP) as page:
        largest = page.locator("#verdict .facts div").filter(has_text="largest error").locator("dd").inner_text()
        assert float(largest.split()[0]) == pytest.approx(pd.read_csv(tmp_path / "out/runs.csv").worst[0], abs=0.01)
        faults = page.get_by_role("row", name="Clock offset").first.inner_text()
        assert "the ranges' clock is off (1)" in faults and "_" not in faults


def test_a_dragged_beacon_is_flagged_and_the_next_dive_is_told_to_survey_it(tmp_path):
    flown = kinematic.dive(beacon_moves=lambda ids, time_s: (ids == "B") * 8j * np.clip((time_s - 700) / 60, 0, 1))
    dive = Dive("dragged", flown.log, flown.mission, estimate(flown.log, flown.mission))
    write_report(tmp_path / "report.html", dive, judge(dive, None), None)
    with opened(tmp_path / "report.html", LAPTOP) as page:
        warning = page.locator(".notes li").filter(has_text="survey it in again")
        assert "beacon b moved" in warning.inner_text().lower()
        assert warning.locator("a[data-span]").count() == warning.locator("a[data-place]").count() == 1
        flagged = page.locator("tr").filter(has=page.locator("a[data-place]")).filter(has=page.locator(".badge"))
        assert flagged.locator("a").all_inner_texts() == ["B"]
        assert "Survey in again each beacon that moved during the dive: B." in page.inner_text("body")
    sigmas = {one["id"]: one["sigma"] for one in calibrated(dive)[0]["beacons"]}
    assert sigmas["A"] < sigmas["B"] == 5
