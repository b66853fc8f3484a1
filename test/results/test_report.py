"""The report in a real browser, with no network."""

import base64
from dataclasses import replace

import numpy as np
import pytest
from browser import LAPTOP, PHONE, opened
from results_helpers import ODD_NAME, dive_of, track_through

from isurus_core.log import Stream
from isurus_smoother.report import charts
from isurus_smoother.report.dive import write_report
from isurus_smoother.results.accuracy import Truth
from isurus_smoother.results.verdict import judge

SECTIONS = "Map,Lines,Uncertainty,Ranges,Check,Beacons,Calibration,Current,"
SECTIONS += "Seabed,Water,Echogram,Plankton,True error,Record"
WIDTH = "plot => plot.layout.xaxis.range[1] - plot.layout.xaxis.range[0]"
LAYERS = "plot => plot.data.filter(trace => trace.visible).map(trace => trace.name)"


def test_on_a_laptop(written):
    with opened(written / "report.html", LAPTOP) as page:
        assert page.inner_text("#verdict h2") == "Usable at 2\xa0m"
        assert [name for name in page.locator("nav a").all_inner_texts() if name != "Warnings"] == SECTIONS.split(",")
        assert page.locator(".plot").count() == page.locator(".plot:has(.trace path, .hm image)").count() > 15

        plot, card = page.locator(".map .plot").first, page.locator(".map").first
        width_m = plot.evaluate(WIDTH)
        card.get_by_role("button", name="Zoom in").click()
        assert plot.evaluate(WIDTH) == pytest.approx(width_m / 2, rel=0.01)
        card.get_by_role("button", name="Fit all").click()
        assert plot.evaluate(WIDTH) > 280  # the beacons are that far apart
        assert {"Plan", "Real time", "Smoothed", "Beacons, given", "Beacons, estimated"} <= set(plot.evaluate(LAYERS))
        card.get_by_role("button", name="Dead reckoning").click()
        assert "Dead reckoning" in plot.evaluate(LAYERS)

        assert ODD_NAME in plot.locator(".textpoint").all_text_contents()
        assert page.get_by_role("cell", name=ODD_NAME, exact=True).count() == 2
        assert not page.locator("img, b").count()


def test_on_a_phone(written):
    with opened(written / "report.html", PHONE) as page:
        verdict = page.locator("#verdict").bounding_box()
        assert verdict["y"] + verdict["height"] < PHONE["viewport"]["height"]
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        too_wide = "[...document.querySelectorAll('html, .scroll')].filter(box => box.scrollWidth > box.clientWidth)"
        assert page.evaluate(f"{too_wide}.length") == 0

        plot = page.locator(".map .plot").first
        plot.scroll_into_view_if_needed()
        box, width_m, touch = plot.bounding_box(), plot.evaluate(WIDTH), page.context.new_cdp_session(page)
        for kind, spread in (("touchStart", 30), ("touchMove", 60), ("touchMove", 90), ("touchEnd", 0)):
            fingers = [{"x": box["x"] + 190 + side * spread, "y": box["y"] + 150} for side in (-1, 1) if spread]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        page.wait_for_function(
            "([plot, width]) => (" + WIDTH + ")(plot) < width / 2", arg=[plot.element_handle(), width_m]
        )


def test_a_dive_with_nothing_but_a_short_track(tmp_path):
    dive = dive_of(track_through([(0, 0), (0.5, 0)]), check=None, start_s=0.0)
    write_report(tmp_path / "report.html", dive, judge(dive, None), None)
    with opened(tmp_path / "report.html", LAPTOP) as page:
        assert "unchecked" in page.inner_text("#verdict h2")


def test_twenty_hours_with_the_whole_payload_are_under_10_mb(result, tmp_path):
    dive = result._dive
    period_s = dive.solution.smoothed.time_s[-1] + 0.1
    times = int(20 * 3600 / period_s) + 1

    def repeated(table, clock):
        count = len(table[clock])
        longer = {name: np.concatenate([values] * times) for name, values in table.items()}
        return longer | {clock: longer[clock] + period_s * np.repeat(np.arange(times), count)}

    def longer(stream):
        return replace(stream, **repeated(vars(stream), "time_s"))

    streams = {name: longer(part) for name, part in vars(dive.solution).items() if isinstance(part, Stream)}
    track = streams["smoothed"]
    dive = replace(
        dive,
        solution=replace(dive.solution, dead_reckoning_ne_m=np.c_[track.north_m, track.east_m], **streams),
        log=replace(dive.log, payload={name: longer(stream) for name, stream in dive.log.payload.items()}),
        samples={name: replace(made, table=repeated(made.table, "time")) for name, made in dive.samples.items()},
        mission=dive.mission.model_copy(update={"plan": dive.mission.route * times, "lawnmower": None}),
    )
    truth = Truth(time_s=track.time_s, north_m=track.north_m + 0.1, east_m=track.east_m)
    verdict = judge(dive, float(np.median(dive.radius_95_m)))
    write_report(tmp_path / "report.html", dive, verdict, truth)
    assert track.time_s[-1] > 20 * 3600 and len(verdict.lines) >= 4 * times
    assert (tmp_path / "report.html").stat().st_size < 10e6


def unpacked(array):
    return np.frombuffer(base64.b64decode(array["bdata"]), array["dtype"])


def test_thinning_keeps_a_peak():
    values = np.zeros(720_000)
    values[123_457] = 9
    drawn = unpacked(charts.series("", np.arange(720_000.0), values, charts.BLUE).spec["y"])
    assert len(drawn) <= 4000 and drawn.max() == 9


def test_a_10_to_1_ellipse_at_030_is_drawn_that_way():
    major = np.array([np.cos(np.radians(30)), np.sin(np.radians(30))])
    cov = 99 * np.outer(major, major) + np.eye(2)
    spec = charts.ellipses("", np.zeros(1), np.zeros(1), cov[None], charts.BLUE).spec
    rim = (unpacked(spec["y"]) + 1j * unpacked(spec["x"]))[:-1]
    assert (abs(rim).max(), abs(rim).min()) == pytest.approx((24.48, 2.448), abs=0.01)
    assert np.degrees(np.angle(rim[abs(rim).argmax()])) % 180 == pytest.approx(30, abs=0.01)
