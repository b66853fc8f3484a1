"""What a glider's pilot gets: currents, numbered samples, OG1, and a report in dates and km."""

import json
import re
import shlex
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

import afloat
import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray
from browser import LAPTOP, PHONE, opened, pixel_of
from compliance_checker.runner import CheckSuite, ComplianceChecker
from made_up_glider import AFLOAT_S, CYCLE_S, LIVE_MISS_M, OWN_MISS_M, celsius_at, current_mps, deployment, depth_at
from results_helpers import ODD_NAME, START_S, dive_of, isurus, track_through

from isurus_core.chart import Chart
from isurus_core.errors import InputError, NoResultError
from isurus_core.streams.carried import Channel
from isurus_smoother.exports import possible_exports
from isurus_smoother.exports.og1 import write_og1
from isurus_smoother.pipeline import Delivery, write_results
from isurus_smoother.report.dive import write_report
from isurus_smoother.results.dives import dive_table
from isurus_smoother.results.verdict import judge
from isurus_smoother.science.cycles import cycles_of
from isurus_smoother.science.georeference import Placer
from isurus_smoother.science.samples import Samples, numbered, payload_samples

PAGE = (Path(__file__).parents[2] / "docs" / "gliders.md").read_text(encoding="utf-8")
TRACE = "(plot, name) => plot.data.filter(trace => trace.name === name).map(({x, y}) => [[...x], [...y]])[0]"
# What the format's terms of reference call mandatory.
ATTRIBUTES = """title platform platform_vocabulary id contributor_name contributor_email contributor_role
    contributor_role_vocabulary contributing_institutions contributing_institutions_role rtqc_method start_date
    contributing_institutions_role_vocabulary date_created featureType Conventions"""
DOUBLES = """TIME LONGITUDE LATITUDE DEPTH TIME_GPS LONGITUDE_GPS LATITUDE_GPS
    DEPLOYMENT_TIME DEPLOYMENT_LATITUDE DEPLOYMENT_LONGITUDE"""
TEXTS = "TRAJECTORY WMO_IDENTIFIER PLATFORM_MODEL PLATFORM_SERIAL_NUMBER"


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def complaints(path, tmp_path, version="1.10"):
    CheckSuite.load_all_available_checkers()
    report = tmp_path / "complaints.txt"
    passed, crashed = ComplianceChecker.run_checker(
        str(path), [f"cf:{version}"], 0, "strict", output_filename=str(report)
    )
    return "" if passed and not crashed else report.read_text()


def with_solution(dive, **changes):
    return replace(dive, solution=replace(dive.solution, **changes))


@pytest.fixture(scope="module")
def glider():
    return deployment(4)


@pytest.fixture(scope="module")
def out(glider, tmp_path_factory):
    folder = tmp_path_factory.mktemp("glider")
    write_results(folder, glider, Delivery(("netcdf", "og1")))
    return folder


def test_each_dive_has_its_current_beside_the_vehicles_own(out):
    table = pd.read_csv(out / "dive_currents.csv")
    true_mps = current_mps(np.arange(1, 5))
    assert table.dive.tolist() == [1, 2, 3, 4] and table.between_fixes.all()
    assert np.allclose(table.current_north + 1j * table.current_east, true_mps, atol=1e-4)
    assert np.allclose(table.towards_deg, np.degrees(0.3 * table.dive), atol=0.06) and np.allclose(table.speed, 0.2)
    assert np.allclose(table.current_uncertainty_95, 0.0245)
    assert np.allclose(table.time - START_S, CYCLE_S * table.dive - 3600)
    assert np.allclose(table.north, 0.3 * np.cos(0.9) * (table.time - START_S), atol=0.01)
    assert np.allclose(table.own_current_north + 1j * table.own_current_east, true_mps + 0.03, atol=1e-4)
    assert np.allclose(table.own_miss, OWN_MISS_M, rtol=0.01) and np.allclose(
        table.realtime_miss, LIVE_MISS_M, rtol=0.01
    )


@pytest.mark.parametrize("last_fixes", ["missing", "not used"])
def test_a_dive_takes_nothing_from_another_that_has_what_it_lacks(glider, last_fixes):
    log = glider.log
    payload = dict(log.payload, own_current=log.payload["own_current"].take(np.array([0, 2, 3])))
    last = log.gnss.time_s > 3.5 * CYCLE_S
    far = replace(log.gnss, latitude_deg=log.gnss.latitude_deg + 0.01 * last)
    gnss = log.gnss.take(~last) if last_fixes == "missing" else far
    table = dive_table(replace(glider, log=replace(log, payload=payload, gnss=gnss)))
    assert np.isnan(table["own_current_east"]).tolist() == [False, True, False, False]
    assert table["between_fixes"].tolist() == [True, True, True, False]
    assert np.isnan(table["own_miss"]).tolist() == [False, False, False, True]


@pytest.mark.parametrize("name", ["trajectory.csv", "samples/ctd.csv", "samples/channels.csv"])
def test_every_row_has_its_dive_and_its_profile(out, name):
    table = pd.read_csv(out / name)
    dive, into_s = np.divmod(table.time - START_S - AFLOAT_S, CYCLE_S)
    profile = np.where(into_s < 7200, 4 * dive + into_s // 1800 + 1, 0)
    clear = into_s % 1800 > 0  # a turn belongs to either side
    assert (table.dive == dive + 1).all() and (table.profile == profile)[clear].all()


def test_waves_a_stall_and_a_coarse_depth_cell_make_no_profiles(glider):
    track = glider.solution.smoothed
    stall_m = 32 * np.exp(-(((track.time_s - 1500) / 100) ** 2))  # it rises by 3 m in mid-descent
    depth_m = np.round(track.depth_m - stall_m + np.random.default_rng(1).normal(0, 0.3, len(track)))
    assert (np.diff(depth_m[(track.time_s > 1300) & (track.time_s < 1500)]) < 0).any()
    cycles = cycles_of(replace(glider.solution, smoothed=replace(track, depth_m=depth_m)))
    assert cycles.descends.tolist() == [1, -1] * 8


def test_a_dive_with_no_current_keeps_its_number(glider):
    currents = glider.solution.dive_currents
    assert dive_table(with_solution(glider, dive_currents=currents[:1] + currents[2:]))["dive"].tolist() == [1, 3, 4]


def test_channels_are_placed_at_their_own_instants(out, tmp_path):
    table = pd.read_csv(out / "samples/channels.csv")
    time_s, read = table.time.to_numpy() - START_S, table.oxygen.notna()
    assert (time_s[read] % 60 == 0).all() and table.chlorophyll[read].isna().all() and read.sum() == 530
    assert np.allclose(table.oxygen[read], 280 - depth_at(time_s[read]) / 2)
    assert np.allclose(table.east, 0.3 * np.sin(0.9) * time_s, atol=0.01) and np.allclose(
        table.depth, depth_at(time_s), atol=1e-3
    )
    assert json.loads((out / "summary.json").read_text())["samples"]["channels"]["units"]["oxygen"] == "uM"
    with xarray.open_dataset(out / "samples/channels.nc") as data:
        assert data.chlorophyll.units == "ug l-1" and "units" not in data.oxygen.attrs
    assert not complaints(out / "samples/channels.nc", tmp_path, "1.8")


def test_no_channel_or_users_column_passes_for_one_of_ours(glider, tmp_path):
    channel = Channel(np.array([2000.0, 2100.0]), np.array([7.0, 8.0]), ODD_NAME)
    log = replace(glider.log, payload=dict.fromkeys(("depth", "profile", "temp", "time_qc"), channel))
    placer = Placer(glider.solution.smoothed, glider.mission, START_S, glider.solution.plane)
    users = Samples({"time": START_S + channel.time_s, "dive": channel.values})
    samples = numbered(payload_samples(log, placer, None, None) | {"mine": users}, glider.solution)
    assert samples["mine"].table["dive"].tolist() == [1, 1] and samples["mine"].table["dive_raw"].tolist() == [7, 8]
    table = samples["channels"].table
    assert table["profile"].tolist() == [1, 1] and table["depth_raw"].tolist() == [7, 8] and table["depth"][0] > 200
    write_og1(tmp_path, replace(glider, samples=glider.samples | samples), judge(glider, None))
    with netCDF4.Dataset(*tmp_path.glob("og1/*.nc")) as file:
        assert file["TEMP_RAW"][:].compressed().tolist() == file["TIME_QC_RAW"][:].compressed().tolist() == [7, 8]


def test_og1_follows_its_terms_of_reference_and_invents_nothing(out, tmp_path):
    path = out / "og1/made-up_20260528T202640.nc"
    assert not complaints(path, tmp_path)
    with netCDF4.Dataset(path) as file:
        assert file.data_model == "NETCDF4" and file.dimensions["N_MEASUREMENTS"].isunlimited()
        assert set(ATTRIBUTES.split()) <= set(file.ncattrs()) and re.fullmatch(r"\d{8}T\d{6}", file.date_created)
        assert {file[name].dtype for name in DOUBLES.split()} == {np.dtype("f8")}
        assert [file[name][...] for name in TEXTS.split()] == [path.stem, "", "", ""]
        assert file.contributor_name == file.contributor_email == file.contributing_institutions == ""
    (note,) = [one for one in json.loads((out / "summary.json").read_text())["findings"] if "og1" in one["code"]]
    assert "`serial`, `model`, `wmo_id`, `data_mode`, `investigator`, `email`, `operator`" in note["cure"]


def test_og1_holds_each_value_at_its_instant(out, glider):
    with xarray.open_dataset(*out.glob("og1/*.nc"), decode_times=False) as data:
        rows = data.to_dataframe()
    time_s, ctd = rows.TIME.to_numpy() - START_S, pd.read_csv(out / "samples/ctd.csv")
    sampled, fixed = rows[rows.PRES.notna()], rows[rows.TIME_GPS.notna()]
    assert np.allclose(sampled.TEMP, celsius_at(sampled.TIME.to_numpy() - START_S), atol=1e-4)
    assert np.allclose(sampled.CNDC, 10 * ctd.conductivity) and np.allclose(sampled.PSAL, 34 + sampled.PRES / 300)
    assert np.allclose(sampled[["LATITUDE", "LONGITUDE"]], ctd[["latitude", "longitude"]], rtol=0, atol=1e-8)
    assert np.array_equal(fixed.LATITUDE_GPS, glider.log.gnss.latitude_deg) and (fixed.TIME == fixed.TIME_GPS).all()
    assert np.allclose(
        (rows.WATERCURRENTS_V + 1j * rows.WATERCURRENTS_U).dropna(), current_mps(np.arange(1, 5)), atol=1e-4
    )
    assert rows.HEADING.count() == len(glider.log.attitude) and not rows.LATITUDE_QC.any()
    cycle = rows[["PHASE", "PROFILE_DIRECTION", "PROFILE_NUMBER", "SEGMENT_NUMBER"]].fillna(0).to_numpy()
    expected = {300: [3, 0, 0, 1], 1500: [2, 1, 1, 1], 7000: [1, -1, 4, 1], 8000: [3, 0, 0, 2], 9000: [2, 1, 5, 2]}
    assert cycle[np.searchsorted(time_s, list(expected))].tolist() == list(expected.values())


def test_og1_flags_the_positions_that_fall_short(glider, tmp_path):
    write_og1(tmp_path, glider, judge(glider, 60.0))
    with netCDF4.Dataset(*tmp_path.glob("og1/*.nc")) as file:
        assert np.array_equal(file["LATITUDE_QC"][:], 3 * (file["POSITION_UNCERTAINTY_95"][:] > 60))
        assert 0 < file["LATITUDE_QC"][:].mean() < 3


def test_og1_refuses_what_it_cannot_hold(tmp_path):
    torpedo = dive_of(track_through([(0, 0), (0, 99)]), origin={"latitude": 40, "longitude": -8})
    with pytest.raises(NoResultError, match="no dive of a glider"):
        possible_exports(torpedo, ("og1",))
    assert "og1" not in str(possible_exports(torpedo, ("all",)))
    dive = deployment(1, deployment={"attributes": {"DOXY:units": "1"}})
    with pytest.raises(InputError, match="names DOXY"):
        write_og1(tmp_path, dive, judge(dive, None))


def test_the_report_speaks_in_dates_and_km_and_draws_the_currents(out):
    with opened(out / "report.html", LAPTOP) as page:
        assert page.locator("nav a").all_inner_texts()[:3] == ["Map", "Current", "Water"]
        plot = page.locator(".map .plot")
        ticks = plot.evaluate("plot => plot.layout.xaxis")
        assert plot.locator(".xtitle").text_content() == "East (km)"
        assert ticks["tickvals"][ticks["ticktext"].index("4")] == 4000
        east_m, north_m = np.array(plot.evaluate(TRACE, "Current"), float).reshape(2, 4, 7)
        shafts_m = (np.diff(north_m[:, :2]) + 1j * np.diff(east_m[:, :2]))[::-1, 0]
        assert np.allclose(np.angle(shafts_m), 0.3 * np.arange(1, 5), atol=1e-3)
        shaft_px = abs(shafts_m[0]) * (pixel_of(plot, 1, 0)[0] - pixel_of(plot, 0, 0)[0])
        key = plot.evaluate("plot => plot.layout.annotations[0]")
        assert -key["ax"] / float(key["text"].removesuffix(" m/s")) == pytest.approx(shaft_px / 0.2, rel=0.01)
        page.mouse.move(*pixel_of(plot, east_m[2, 0], north_m[2, 0]))
        assert "Dive 2: 0.20 ± 0.02 m/s towards 034°\n2026-05-28 23:46:40 UTC" in page.inner_text("#tip")

        water = page.locator("figure", has_text="Temperature over time").locator(".plot")
        ticks = water.evaluate("plot => plot.layout.xaxis")
        assert ticks["tickvals"][ticks["ticktext"].index("00:00<br>29 May")] == pytest.approx(213 + 1 / 3)
        water.evaluate("plot => Plotly.relayout(plot, {'xaxis.range': [220, 260]})")
        assert "00:30" in water.evaluate("plot => plot.layout.xaxis.ticktext")

        section = page.locator("figure", has_text="Temperature along the track").locator(".plot")
        page.mouse.move(*pixel_of(section, 2400, 200))  # under a surfacing
        celsius = re.search(r"interpolated: ([\d.]+) °C", page.inner_text("#tip"))
        assert float(celsius[1]) == pytest.approx(11.0, abs=0.08)


def test_the_report_of_a_thousand_dives_is_small_and_fits_a_phone(tmp_path):
    dive = deployment(1000, step_s=100.0)
    write_report(tmp_path / "report.html", dive, judge(dive, None), None)
    assert (tmp_path / "report.html").stat().st_size < 8.5e6
    with opened(tmp_path / "report.html", PHONE) as page:
        assert "1,000 dives" in page.inner_text("main") and "The last 200 of 1,000 dives" in page.inner_text("main")
        assert 5 < len(page.locator(".map .plot").evaluate(TRACE, "Current")[0]) / 7 < 30
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_map_shows_the_chart_lit_from_the_north_west(tmp_path):
    north_m, east_m = np.mgrid[-500:500.0, -500:500.0]
    depth_m = 30 - 10 * np.exp(-((north_m - 50) ** 2 + (east_m - 100) ** 2) / 2000)  # a knoll
    dive, sizes = dive_of(track_through([(0, 0), (0, 200), (100, 200)])), []
    for chart in None, Chart(ODD_NAME, (-500.0, -500.0), 1.0, depth_m):
        dive = replace(dive, log=replace(dive.log, chart=chart))
        write_report(tmp_path / "report.html", dive, judge(dive, None), None)
        sizes.append((tmp_path / "report.html").stat().st_size)
    assert sizes[1] - sizes[0] < 450e3
    with opened(tmp_path / "report.html", LAPTOP) as page:
        plot = page.locator(".map .plot")
        page.mouse.move(*pixel_of(plot, 100, 50))
        assert "Chart: 20.0 m" in page.inner_text("#tip")
        light = """(plot, [east, north]) => {
            const {x, y, z} = plot.data[1];
            return z[y.findIndex(each => each > north)][x.findIndex(each => each > east)];
        }"""
        assert plot.evaluate(light, [80, 70]) > 0.1 > -0.1 > plot.evaluate(light, [120, 30])


def write_seaexplorer(folder, flown):
    """As the glider saves it: the last fix is held under water."""
    log = flown.log
    time_s, fix = log.depth.time_s, np.searchsorted(log.gnss.time_s, log.depth.time_s, "right") - 1
    stamps = [f"{datetime.fromtimestamp(log.start_s + each, timezone.utc):%d/%m/%Y %H:%M:%S}" for each in time_s]
    flight = {"Timestamp": stamps, "NavState": np.where(np.isin(time_s, log.gnss.time_s), 116, 100)}
    flight |= {"Heading": np.degrees(log.attitude.heading_rad), "Pitch": np.degrees(log.attitude.pitch_rad), "Roll": 0}
    flight["Depth"] = log.depth.depth_m
    for name, degrees in ("Lat", log.gnss.latitude_deg[fix]), ("Lon", log.gnss.longitude_deg[fix]):
        flight[name] = (100 * np.trunc(degrees) + 60 * np.fmod(degrees, 1)).round(4)
    payload = {"PLD_REALTIMECLOCK": stamps, "GPCTD_TEMPERATURE": 15 - log.depth.depth_m / 20}
    payload |= {"GPCTD_CONDUCTIVITY": 4.2 - log.depth.depth_m / 200, "GPCTD_PRESSURE": log.depth.depth_m}
    folder.mkdir()
    for kind, columns in ("gli", flight), ("pld1", payload):
        pd.DataFrame(columns).to_csv(folder / f"sea035.1.{kind}.sub.1", sep=";", index=False, lineterminator=";\n")


def test_the_manuals_page_leads_from_the_folder_to_the_currents(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    true_mps = np.array([0.2 - 0.1j, 0.12 - 0.02j])
    write_seaexplorer(Path("my_glider"), afloat.glider(current_mps=true_mps))
    Path("deployment.yaml").write_text(*blocks("yaml"))
    commands = [shlex.split(line) for block in blocks("sh") for line in block.splitlines()]
    assert [isurus(*command[1:]) for command in commands] == [0, 0, 0]

    table = pd.read_csv("result/dive_currents.csv")
    missed_mps = np.abs(table.current_north + 1j * table.current_east - true_mps)
    assert (missed_mps < table.current_uncertainty_95).all() and (missed_mps < 0.02).all()
    assert all(f"`{name}`" in PAGE for name in dive_table(deployment(1)))
    names = {}
    exec(*blocks("python"), names)
    assert names["coldest"].index.tolist() == list(range(1, 9)) and np.allclose(names["coldest"], 11.9, atol=0.05)

    with netCDF4.Dataset("result/og1/sea035_20260528T202640_R.nc") as file:
        assert all(file.getncattr(name) for name in ATTRIBUTES.split()) and all(
            file[name][...] for name in TEXTS.split()
        )
        assert file.project == "Your Project" and "L22" in file[file["TEMP"].sensor].sensor_model_vocabulary
    assert "og1_incomplete" not in Path("result/summary.json").read_text()


def test_a_deployment_that_grew_replaces_its_result_and_another_does_not(tmp_path):
    for name, seed in ("ours", 1), ("other", 2):
        (tmp_path / name).mkdir()
        write_seaexplorer(tmp_path / name / "raw", afloat.glider(seed, dives=1))
    held = (tmp_path / "ours/raw/sea035.1.pld1.sub.1").rename(tmp_path / "held")
    assert isurus("smooth", tmp_path / "ours", "--out", tmp_path / "out") == 0
    held.rename(tmp_path / "ours/raw/sea035.1.pld1.sub.1")
    assert isurus("smooth", tmp_path / "other", "--out", tmp_path / "out") == 2
    assert isurus("smooth", tmp_path / "ours", "--out", tmp_path / "out") == 0
    assert (tmp_path / "out/samples/ctd.csv").exists()
