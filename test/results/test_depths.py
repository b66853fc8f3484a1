"""Depths are right where the log can settle them, and else their uncertainty covers what was assumed."""

import json
from dataclasses import replace

import gsw
import kinematic
import numpy as np
import pandas as pd
import pytest
from recordings import EPOCH_S, make_dive, write_tables
from results_helpers import isurus

from isurus_core.payload import Altitude
from isurus_core.readers import read_log
from isurus_smoother.estimate import estimate
from isurus_smoother.pipeline import Settings, smooth_log
from isurus_smoother.science.georeference import Placer
from isurus_smoother.science.samples import payload_samples
from isurus_smoother.science.soundings import Tide

PA_PER_M = 1025 * 9.80665
STANDARD_PA = 101325.0


def submerged(least_m, air_pa, start_s=30):
    """The dive of `make_dive` with no fix and no ranges, at least so deep throughout. Also its true depths."""
    dive = (
        make_dive()
        .without("gnss", "ranges")
        .with_keys(beacons=[])
        .with_rows(lambda time_s: time_s >= EPOCH_S + start_s)
    )
    time_s, true_m = dive.tables["depth"]["time"], dive.tables["depth"]["depth"] + least_m
    cell = {"time": time_s, "pressure": air_pa + PA_PER_M * true_m}
    return replace(dive, tables=dive.tables | {"depth": cell}), true_m


def with_ctd(dive, dbar, salinity=33.5):
    ones = np.ones(len(dbar))
    conductivity = gsw.C_from_SP(salinity, 15.0, dbar) / 10
    time_s = dive.tables["depth"]["time"]
    return dive.with_columns("ctd", time=time_s, temperature=15 * ones, conductivity=conductivity, pressure=dbar)


def smoothed(dive, true_m, folder, **settings):
    """The largest error of the depth, the least and the most that is stated of it, and the codes of the findings."""
    result = smooth_log(write_tables(dive, folder / "log"), Settings(**settings))
    track = result.trajectory
    error_m = np.abs(track["depth"] - np.interp(track["time"], dive.tables["depth"]["time"], true_m))
    assert np.all(error_m <= track["depth_uncertainty_95"])
    return error_m.max(), track["depth_uncertainty_95"].max(), {finding.code for finding in result.findings}


@pytest.mark.parametrize(
    ("least_m", "air_pa", "is_right"),
    [
        (6, 0, True),
        (9, 0, True),
        (10, 0, False),
        (12, 0, False),
        (30, 0, False),
        (2, STANDARD_PA, True),
        (0, 7e4, False),
    ],
)
def test_a_zero_that_nothing_shows_is_covered(tmp_path, least_m, air_pa, is_right):
    error_m, _, codes = smoothed(*submerged(least_m, air_pa), tmp_path)
    assert "surface_unknown" in codes and (error_m < 0.05) == is_right


def test_a_dive_from_the_surface_without_gnss_is_not_doubted(tmp_path):
    error_m, stated_m, codes = smoothed(*submerged(0, STANDARD_PA, start_s=0), tmp_path)
    assert error_m < 0.05 and stated_m < 0.3 and "surface_unknown" not in codes


@pytest.mark.parametrize(("least_m", "air_pa"), [(6, 0), (12, 0), (2, STANDARD_PA), (5, 7e4), (0, 7e4)])
def test_the_ctd_shows_the_zero(tmp_path, least_m, air_pa):
    dive, true_m = submerged(least_m, air_pa)
    error_m, stated_m, codes = smoothed(with_ctd(dive, true_m * PA_PER_M / 1e4), true_m, tmp_path)
    assert error_m < 0.05 and stated_m < 0.5 and "surface_unknown" not in codes


def test_an_upward_echosounder_shows_the_zero(tmp_path):
    dive, true_m = submerged(10, 0)
    dive = dive.with_columns("headroom", time=dive.tables["depth"]["time"], headroom=true_m - 0.2)
    error_m, stated_m, _ = smoothed(dive, true_m, tmp_path)
    assert error_m < 0.05 and stated_m < 0.6


def test_a_window_keeps_the_zero_that_it_cuts_off(tmp_path):
    dive, true_m = submerged(12, 0, start_s=0)
    true_m = true_m * np.minimum(np.arange(len(true_m)) / 300, 1)
    dive = dive.with_columns("depth", pressure=PA_PER_M * true_m).with_keys(edits={"window": {"start": 100}})
    error_m, stated_m, _ = smoothed(dive, true_m, tmp_path)
    assert error_m < 0.05 and stated_m < 0.6


@pytest.mark.parametrize(("least_m", "air_pa"), [(12, 0), (10, 0), (2, STANDARD_PA)])
def test_ranges_show_the_zero(tmp_path, least_m, air_pa):
    dive, true_m = submerged(least_m, air_pa, start_s=0)
    whole = make_dive()
    beacons = [beacon | {"depth": beacon["depth"] + least_m} for beacon in whole.mission["beacons"]]
    dive = dive.with_columns("ranges", **whole.tables["ranges"]).with_keys(beacons=beacons, sound_speed_sigma=1)
    error_m, stated_m, codes = smoothed(dive, true_m, tmp_path)
    assert error_m < 0.05 and stated_m < 0.6 and "surface_unknown" not in codes


def in_a_lake():
    """1,000 m down in water of 15 °C, whose mean density to there is 1001.5 kg/m³."""
    dive, true_m = submerged(1000, 0)
    pressure_pa = 1001.5 * 9.8034 * true_m
    return dive.with_columns("depth", pressure=pressure_pa).with_keys(surface_pressure=0), true_m, pressure_pa / 1e4


def test_fresh_water_is_measured_by_the_ctd(tmp_path):
    dive, true_m, dbar = in_a_lake()
    error_m, stated_m, codes = smoothed(with_ctd(dive, dbar, 0.1), true_m, tmp_path)
    assert error_m < 0.3 and stated_m < 2.5 and "water_density" in codes


def test_fresh_water_is_measured_by_a_cast(tmp_path):
    (tmp_path / "cast.csv").write_text("pressure,temperature,salinity\n1,15,0.1\n900,15,0.1\n")
    error_m, stated_m, codes = smoothed(*in_a_lake()[:2], tmp_path, cast=tmp_path / "cast.csv")
    assert error_m < 0.3 and stated_m < 2.5 and "density_unknown" not in codes


def test_a_density_that_is_assumed_or_contradicted_is_covered(tmp_path):
    dive, true_m, dbar = in_a_lake()
    assert "density_unknown" in smoothed(dive, true_m, tmp_path / "none")[2]
    assert "density_unknown" in smoothed(with_ctd(dive, dbar, 0.0), true_m, tmp_path / "dead")[2]
    stated = with_ctd(dive, dbar, 0.1).with_keys(water_density=1025)
    assert "water_density" in smoothed(stated, true_m, tmp_path / "stated")[2]


def test_the_depth_is_in_doubt_while_its_cell_is_silent(tmp_path):
    dive, true_m = submerged(0, STANDARD_PA, start_s=0)
    cell = dive.tables["depth"]
    heard = np.abs(cell["time"] - EPOCH_S - 110) > 30
    silent = replace(dive, tables=dive.tables | {"depth": {name: values[heard] for name, values in cell.items()}})
    track = smooth_log(write_tables(silent, tmp_path), Settings()).trajectory
    error_m = np.abs(track["depth"] - true_m)
    assert error_m.max() > 3 and np.all(error_m < track["depth_uncertainty_95"])


def sounded(rise_m, tide=None, **keys):
    """Over a level seabed that is 60 m deep as the dive begins: each sounding's error and stated uncertainty."""
    dive = kinematic.dive(
        duration_s=1500.0, deeper_m=45.0, beacon_sinks=lambda _, time_s: rise_m * time_s / 1500, **keys
    )
    time_s = dive.truth.time_s[::5]
    echoes = Altitude(time_s=time_s, altitude_m=55 + rise_m * time_s / 1500)
    log = replace(dive.log, payload={"altitude": echoes})
    track = estimate(log, dive.mission).smoothed
    table = payload_samples(log, Placer(track, dive.mission, 0.0, None), tide, None)["soundings"].table
    return np.abs(table["depth"] - 60), table["depth_uncertainty_95"]


def test_a_tide_that_the_dive_shows_is_taken_out_of_the_soundings():
    error_m, stated_m = sounded(4.0)
    assert np.sqrt(np.mean(error_m**2)) < 0.3 and np.mean(error_m < stated_m) > 0.95 and np.median(stated_m) < 0.8


def test_a_tide_table_is_not_applied_twice():
    error_m, stated_m = sounded(4.0, Tide(np.array([0.0, 1500.0]), np.array([0.0, 4.0])))
    assert error_m.max() < 0.1 and np.median(stated_m) < 0.6


@pytest.mark.parametrize("weather_hpa", [-30, 0, 30])
def test_the_weather_is_taken_out_of_our_own_logs(tmp_path, weather_hpa):
    faults = [{"kind": "weather", "size": weather_hpa}]
    keys = {"plan": [{"north": 80, "east": 0}], "start": {"north": 0, "east": 0}, "simulation": {"faults": faults}}
    (tmp_path / "dive.yaml").write_text(json.dumps(keys))
    assert isurus("simulate", tmp_path / "dive.yaml", "--out", tmp_path / "dive") == 0
    log, truth = read_log(tmp_path / "dive", None)[0], pd.read_csv(tmp_path / "dive" / "truth.csv")
    true_m = np.interp(log.depth.time_s + log.start_s, truth.time, truth.depth)
    assert abs(np.median(log.depth.depth_m - true_m)) < 0.06
