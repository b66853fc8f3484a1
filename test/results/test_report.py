"""The report in a real browser, with no network."""

import base64
import re
from dataclasses import replace

import afloat
import kinematic
import numpy as np
import pandas as pd
import pytest
from browser import LAPTOP, PHONE, marks, opened, pixel_of, ranges, touch
from results_helpers import ODD_NAME, dive_of, track_through, write_tables

from isurus_core.findings import Finding
from isurus_core.log import Stream
from isurus_core.readers import read_log
from isurus_nav.models.blocks import LEVELS
from isurus_smoother.estimate import estimate
from isurus_smoother.report import charts
from isurus_smoother.report.dive import write_report
from isurus_smoother.report.wording import noise
from isurus_smoother.results.accuracy import Truth
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.verdict import judge
from isurus_smoother.solution import Current, DeviationCurve, Parameter, Residuals

SECTIONS = "Map,Lines,Uncertainty,Ranges,Check,Beacons,Calibration,Next dive,Current,"
SECTIONS += "Seabed,Water,Echogram,Plankton,True error,Record"
WIDTH = "plot => plot.layout.xaxis.range[1] - plot.layout.xaxis.range[0]"
LAYERS = "plot => plot.data.filter(trace => trace.visible).map(trace => trace.name)"
PROSE = """() => {
    const main = document.querySelector("main").cloneNode(true);
    main.querySelectorAll("code, script, a[download], details:last-child").forEach(part => part.remove());
    return main.textContent;
}"""
CUT_OFF = """[...document.querySelectorAll(".plot .main-svg:first-child, .colorbar, .xtitle, table")].filter(part => {
    const [own, room] = [part, part.closest(".plot, .card")].map(each => each.getBoundingClientRect());
    return own.right > room.right + 1 || own.bottom > room.bottom + 1;
}).map(part => part.outerHTML.slice(0, 80))"""
WIDEST = """(plot, name) => {
    const {x, y} = plot.data.find(trace => trace.name === name);
    return [(Math.max(...y.slice(0, 33)) - Math.min(...y.slice(0, 33))) / 2, x[0]];
}"""


def chart(page, title):
    return page.locator("figure").filter(has=page.get_by_role("heading", name=title, exact=True)).locator(".plot")


def numbers(pattern, text):
    found = re.search(pattern, text)
    assert found, text
    return [float(number) for number in found.groups()]


@pytest.fixture(scope="module")
def silent(tmp_path_factory):
    """East and back along one line, twice. B reads 12 m long on the first pass, and is silent on the third."""
    track = track_through([(0, 0), (0, 300), (0, 0), (0, 300), (0, 0)])
    sigma_m = np.interp(track.time_s, [690, 750, 810], [0.15, 1.3 / 2.4477, 0.15])
    track = replace(track, cov_ne_m2=sigma_m[:, None, None] ** 2 * np.eye(2))
    dive = dive_of(track, findings=(Finding("gap", "warning", "It is silent.", "", spans_s=((690, 810),)),))
    time_s = np.arange(0.0, 1200, 4)
    false = (time_s > 100) & (time_s < 160)
    residuals = Residuals(
        time_s=time_s,
        beacon=np.full(len(time_s), "B"),
        range_m=100 + 0 * time_s,
        residual_m=np.where(false, 12.0, 0.3 * np.sin(time_s)),
        accepted=~false,
        reason=np.where(false, "burst", "ok"),
    )
    solution = replace(dive.solution, residuals=residuals, realtime=replace(track, cov_ne_m2=4 * track.cov_ne_m2))
    dive, path = replace(dive, solution=solution), tmp_path_factory.mktemp("silent") / "report.html"
    write_report(path, dive, judge(dive, None), None)
    return path


def test_time_place_and_cause_are_linked(silent):
    with opened(silent, LAPTOP) as page:
        plot, radius, residuals = page.locator(".map .plot"), chart(page, "95 % radius"), chart(page, "Beacon B")
        page.get_by_role("button", name="True size").click()
        assert plot.evaluate(WIDEST, "95 % ellipses, smoothed") == pytest.approx([1.3, 150], abs=0.02)
        assert plot.evaluate(WIDEST, "95 % ellipses, real time") == pytest.approx([2.6, 150], abs=0.02)

        page.get_by_role("link", name="11.5 to 13.5 min (20:38:10 to 20:40:10 UTC)").click()
        assert 30 < ranges(plot)[0] < 90 and 210 < ranges(plot)[1] < 270 and 0 < plot.bounding_box()["y"] < 100
        assert [marks(radius, "stretch")[0][end] for end in ("x0", "x1")] == [11.5, 13.5] and marks(plot, "stretch")
        page.mouse.move(*pixel_of(plot, 150, 0))
        assert re.search(r"12.5 min · 20:39:10 UTC\n.*5.0 m deep\n95 % radius 1.30 m", page.inner_text("#tip"))

        page.mouse.click(*pixel_of(plot, 120, 0))
        assert marks(residuals, "moment")[0]["x0"] == pytest.approx(12, abs=0.02)
        page.mouse.click(*pixel_of(radius, 6, 1.5))
        assert marks(plot, "moment")[0]["xanchor"] == pytest.approx(240, abs=1.5)

        height = residuals.evaluate("plot => plot.data.find(trace => trace.name == 'In a false run').y[0]")
        page.mouse.move(*pixel_of(residuals, 2, height))
        assert "12.00 m" in page.inner_text("#tip") and residuals.locator(".textpoint").text_content() == "+12.0 m"

        page.mouse.move(*pixel_of(radius, 5, 1))
        page.mouse.down()
        page.mouse.move(*pixel_of(radius, 10, 1), steps=3)
        page.mouse.up()
        page.get_by_role("button", name="Whole dive").first.wait_for()
        assert ranges(residuals)[:2] == pytest.approx([5, 10], abs=0.05)
        page.get_by_role("button", name="Whole dive").first.click()
        assert ranges(residuals)[:2] == [0, 20]

        under, width_m = pixel_of(plot, 100, 0), plot.evaluate(WIDTH)
        page.mouse.move(*under)
        page.keyboard.down("Control")
        page.mouse.wheel(0, -200)
        page.keyboard.up("Control")
        page.wait_for_function(
            f"([plot, width]) => ({WIDTH})(plot) < 0.8 * width", arg=[plot.element_handle(), width_m]
        )
        assert pixel_of(plot, 100, 0) == pytest.approx(under, abs=2)


def test_fingers_on_a_phone(silent):
    with opened(silent, PHONE) as page:
        plot, radius = page.locator(".map .plot"), chart(page, "95 % radius")
        (x, y), width_m = pixel_of(plot, 100, 0), plot.evaluate(WIDTH)
        touch(page, *([(x - spread, y), (x + spread, y)] for spread in (20, 40, 60)))
        assert plot.evaluate(WIDTH) == pytest.approx(width_m / 3, rel=0.03)
        assert pixel_of(plot, 100, 0) == pytest.approx((x, y), abs=2)

        view = ranges(plot)
        for width, height in ((844, 390), (390, 844)) * 2:
            page.set_viewport_size({"width": width, "height": height})
            page.wait_for_function("plot => plot.layout.width == plot.clientWidth", arg=plot.element_handle())
        assert ranges(plot) == pytest.approx(view, abs=1)

        page.touchscreen.tap(*pixel_of(plot, 120, 0))
        assert "12.0 min" in page.inner_text("#picked output")

        (x, y) = pixel_of(radius, 10, 1)
        touch(page, *([(x - spread, y), (x + spread, y)] for spread in (30, 45, 60)))
        assert ranges(chart(page, "Beacon B"))[:2] == pytest.approx([5, 15], abs=0.3)

        (x, y), top = pixel_of(plot, 100, 0), page.evaluate("scrollY")
        touch(page, *([(x, y - step)] for step in range(0, 121, 30)))
        page.wait_for_function(f"() => scrollY > {top + 50}")
        assert ranges(plot) == pytest.approx(view, abs=1)


def test_a_usbl_dive_shows_the_boat_and_says_what_to_enter(tmp_path):
    flown = kinematic.dive(beacons="", surfaced=lambda time_s: time_s % 420 < 50)
    flown = afloat.with_fixes(afloat.with_usbl(flown, askew_deg=(5.0, 0.0, 0.0)))
    dive = Dive("usbl", flown.log, flown.mission, estimate(flown.log, flown.mission))
    write_report(tmp_path / "report.html", dive, judge(dive, None), None)
    with opened(tmp_path / "report.html", LAPTOP) as page:
        advice = page.get_by_role("row", name="Heading offset").inner_text()
        assert numbers(r"points to starboard.* Add (.+)°\sto each bearing", advice) == pytest.approx([5], abs=1.5)
        plot = page.locator(".map .plot")
        assert {"Path of BOAT", "Raw USBL fixes", "Raw fixes", "Raw fixes, rejected"} <= set(plot.evaluate(LAYERS))
        assert {"Ranges", "Bearings", "Fixes"} <= set(page.locator("nav a").all_inner_texts())
        page.mouse.click(*pixel_of(chart(page, "Eastward"), 5, 0))
        (boat,) = marks(plot, "craft")
        assert abs(complex(boat["yanchor"], boat["xanchor"]) - (60 + 30j)) == pytest.approx(20, abs=4)


def test_what_the_dive_did_not_determine_is_not_stated(tmp_path):
    dive, heading_rad, ones = dive_of(track_through([(0, 0), (300, 0)])), np.radians(np.arange(0, 361.0, 5)), np.ones(3)
    terms = {f"deviation_{term}": Parameter(1, 1.45, "deg", 0, 1.5, False) for term in ("sin", "cos", "sin_2", "cos_2")}
    terms["compass_bias"] = Parameter(6.4, 2.5, "deg", 0, 3, False)
    calibration = replace(
        dive.solution.calibration,
        parameters=dive.solution.calibration.parameters | terms,
        deviation=DeviationCurve(heading_rad, 0.11 + 0 * heading_rad, 0.05 + 0 * heading_rad),
    )
    current = Current(time_s=np.arange(3.0), north_mps=-0.07 * ones, east_mps=-0.07 * ones, sigma_mps=0.1 * ones)
    dive = replace(dive, solution=replace(dive.solution, calibration=calibration, current=current))
    write_report(tmp_path / "report.html", dive, judge(dive, None), None)
    text = re.sub(r"<(script|style).*?</\1>", "", (tmp_path / "report.html").read_text(), flags=re.S)
    assert "Not determined: the current" in text and "curve is not determined" in text
    assert "towards" not in text and "6.4" not in text


def test_a_finding_carries_its_times(tmp_path):
    time_s = np.r_[0.0:20, 100:121]
    log = write_tables(tmp_path / "log", depth={"time": time_s, "depth": 5 + time_s / 100})
    assert [list(finding.spans_s) for finding in read_log(log, None)[0].findings if finding.code == "gap"] == [
        [(19, 100)]
    ]


def test_each_noise_level_has_a_name_and_a_unit():
    assert noise("turn_m_per_sqrt_s_per_radps") == ("Motion in turns", "m per √s per rad/s")
    assert all(unit and "_" not in name + unit for name, unit in (noise(level.label) for level in LEVELS))


def test_on_a_laptop(written):
    with opened(written / "report.html", LAPTOP) as page:
        assert page.inner_text("#verdict h2") == "Usable at 2\xa0m"
        assert [name for name in page.locator("nav a").all_inner_texts() if name != "Warnings"] == SECTIONS.split(",")
        assert page.locator(".plot").count() == page.locator(".plot:has(.trace path, .hm image)").count() > 15

        plot, card = page.locator(".map .plot").first, page.locator(".map").first
        width_m = plot.evaluate(WIDTH)
        card.get_by_role("button", name="Zoom in").click()
        assert plot.evaluate(WIDTH) == pytest.approx(width_m / 2, rel=0.01)
        card.get_by_role("button", name="With the beacons").click()
        assert plot.evaluate(WIDTH) > 280  # the beacons are that far apart
        assert {"Plan", "Real time", "Smoothed", "Beacons, given", "Beacons, estimated"} <= set(plot.evaluate(LAYERS))
        card.get_by_role("button", name="Dead reckoning").click()
        assert "Dead reckoning" in plot.evaluate(LAYERS)

        assert ODD_NAME in plot.locator(".textpoint").all_text_contents()
        assert page.get_by_role("cell", name=ODD_NAME, exact=True).count() == 2
        assert not page.locator("img, b").count()

        samples = pd.read_csv(written / "samples/ctd.csv")
        samples["minutes"] = (samples.time - pd.read_csv(written / "trajectory.csv").time[0]) / 60
        page.mouse.click(*pixel_of(chart(page, "Temperature over time"), *samples.loc[900, ["minutes", "depth"]]))
        shown = page.inner_text("#picked output")
        value, north, east, depth, radius = numbers(
            r"Temperature: (.+) °C\n.+ UTC\n(.+) m [NS], (.+) m [EW], (.+) m deep\n.+° W\n95 % radius (.+) m", shown
        )
        sample = samples.loc[898:902].iloc[np.argmin(abs(samples.depth.loc[898:902] - depth))]
        assert (north, east) == pytest.approx(abs(sample[["north", "east"]]).tolist(), abs=0.5)
        assert (value, radius) == pytest.approx((sample.temperature, sample.uncertainty_95), abs=0.05)
        assert marks(chart(page, "Temperature along the track"), "moment")[0]["x0"] > 100
        assert marks(chart(page, "Salinity profile"), "moment")[0]["yanchor"] == pytest.approx(depth, abs=0.3)

        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert not page.locator("details:not([open])").count()
        assert not re.findall(r"--\w+|\w+_\w+", page.evaluate(PROSE))
        assert page.evaluate("document.body.getBoundingClientRect().width") == pytest.approx(186 / 25.4 * 96, abs=1)
        assert page.evaluate(CUT_OFF) == []
        page.evaluate("dispatchEvent(new Event('afterprint'))")
        assert page.locator("details:not([open])").count() and plot.bounding_box()["width"] > 1000


def test_on_a_phone(written):
    with opened(written / "report.html", PHONE) as page:
        verdict = page.locator("#verdict").bounding_box()
        assert verdict["y"] + verdict["height"] < PHONE["viewport"]["height"]
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        too_wide = "[...document.querySelectorAll('html, .scroll')].filter(box => box.scrollWidth > box.clientWidth)"
        assert page.evaluate(f"{too_wide}.length") == 0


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
