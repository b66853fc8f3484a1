from dataclasses import replace

import numpy as np
import pytest
from results_helpers import track_through

from benchmarks.science import salinity_spike, sounding_errors
from isurus_core import seawater
from isurus_core.errors import InputError
from isurus_core.log import Depth, Log, Usbl
from isurus_core.mission import Mission
from isurus_core.mission.science import Science
from isurus_core.payload import Altitude, Ctd
from isurus_sim.scenario import load_scenario
from isurus_smoother.science.cast import Profile, read_cast
from isurus_smoother.science.ctd import lagged, process_ctd
from isurus_smoother.science.georeference import Placer
from isurus_smoother.science.sound_speed import with_measured_sound_speed
from isurus_smoother.science.soundings import Tide, read_tide, soundings

EAST = [(0, 0), (0, 100)]


def placer(track, **keys):
    return Placer(track, Mission(**keys), 0.0, None)


def test_a_lever_arm_turns_with_the_vehicle():
    nose_up = placer(track_through(EAST, pitch_deg=30)).place(np.array([10.2]), (2, 1, 0))
    assert np.allclose(nose_up.ned_m, [[-1, 10.2 + np.sqrt(3), 4]])
    starboard_down = placer(track_through(EAST, roll_deg=30)).place(np.array([10.0]), (0, 0, 2))
    assert np.allclose(starboard_down.ned_m, [[1, 10, 5 + np.sqrt(3)]])


def test_a_heading_across_north_is_interpolated_the_short_way():
    track = track_through([(0, 0), (1, 0)], step_s=1)
    track = replace(track, heading_rad=np.radians([359.0, 1.0]))
    assert np.allclose(placer(track).place(np.array([0.5]), (2, 0, 0)).ned_m, [[2.5, 0, 5]])


def test_nothing_is_placed_beyond_the_track_or_in_a_gap():
    track = track_through(EAST)
    track = track.take((track.time_s <= 40) | (track.time_s >= 60))
    places = placer(track).place(np.array([-0.01, 0, 40, 50, 60, 100, 100.01]), (0, 0, 0))
    assert np.allclose(places.ned_m[:, 1], [np.nan, 0, 40, np.nan, 60, 100, np.nan], equal_nan=True)


def test_a_long_arm_adds_the_attitudes_error():
    places = placer(track_through(EAST, sigma_m=0)).place(np.array([5.0]), (10, 0, 20))
    assert np.allclose(places.cov_ne_m2[0], np.diag(np.radians([np.hypot(20, 10), 10]) ** 2))


def test_a_tilted_beam_finds_a_flat_seabed_and_a_fish_is_flagged():
    ranges_m = np.full(50, 20 / np.cos(np.radians(25)))
    ranges_m[[7, 20]] = np.nan, 12
    tilted = placer(track_through(EAST, pitch_deg=10), mounts={"echosounder": {"pitch_deg": 15}})
    table = soundings(Altitude(time_s=np.arange(50.0), altitude_m=ranges_m), tilted, None)
    assert table["time"][table["suspect"]].tolist() == [20] and len(table["time"]) == 49
    assert np.allclose(table["depth"][~table["suspect"]], 25)
    assert table["east"][0] == pytest.approx(20 * np.tan(np.radians(25)))


def test_a_table_of_high_and_low_water_gives_the_tide_between():
    tide, time_s = Tide(22_350.0 * np.arange(5), np.array([2.0, 0, 2, 0, 2])), np.linspace(22_350, 67_050, 50)
    assert np.allclose(tide.at(time_s), 1 + np.cos(np.pi * time_s / 22_350), atol=0.025)


def test_a_tide_table_in_a_spreadsheets_days_is_named(tmp_path):
    (tmp_path / "tide.csv").write_text("time,height\n" + "".join(f"{46170 + n * 0.26},{n % 2}\n" for n in range(120)))
    with pytest.raises(InputError, match="spreadsheet's days"):
        read_tide(tmp_path / "tide.csv")


def test_soundings_on_the_field_scenario():
    """Most of a run's error is common to all its soundings, so coverage settles only over the benchmark's many runs."""
    runs = [sounding_errors(load_scenario("field").changed({"simulation.duration": 1500}), seed) for seed in (1, 2, 3)]
    for run in runs:
        assert run.steep_share > 0.5 and run.paper_live_rms_m > 2 * run.smoothed_rms_m
        assert run.stated_depth_m < 0.6  # so that it is not covered by being vague
    assert np.mean([run.depth_coverage for run in runs]) > 0.9
    assert np.median([run.place_coverage for run in runs]) > 0.9


def test_lag_correction_removes_most_of_the_salinity_spike():
    spike = salinity_spike(load_scenario("front").changed({"simulation.duration": 700}), seed=1)
    assert spike.raw > 0.03 and spike.corrected < 0.25 * spike.raw
    assert spike.lag_s == pytest.approx(0.45, abs=0.15)


def yo_yo(lag_s, change_c=-4.0):
    random = np.random.default_rng(0)
    time_s = np.cumsum(random.uniform(0.05, 0.15, 6000))
    dbar = 3 + np.abs(0.3 * time_s % 40 - 20)
    celsius, salinity = 12 + change_c / 2 * np.tanh((dbar - 12) / 2), 34 + 0.4 * np.tanh((dbar - 13) / 3)
    conductivity = seawater.conductivity_s_per_m(salinity, celsius, dbar)
    ctd = Ctd(
        time_s=time_s,
        temperature_c=lagged(time_s, celsius, lag_s) + random.normal(0, 0.002, 6000),
        conductivity_s_per_m=lagged(time_s, conductivity, -lag_s) + random.normal(0, 0.0003, 6000),
        pressure_dbar=dbar,
    )
    return ctd, salinity


@pytest.mark.parametrize("lag_s", [-0.2, 0.0, 0.06, 0.9])
def test_the_lag_is_found_among_bad_samples(lag_s):
    ctd, salinity = yo_yo(lag_s)
    ctd.temperature_c[1000], ctd.conductivity_s_per_m[[2000, 3000]] = -9999, (np.nan, 1.0)
    table, lag = process_ctd(ctd, Science(), None)
    assert (lag.source, lag.seconds) == ("data", pytest.approx(lag_s, abs=0.03))
    assert np.nanpercentile(np.abs(table["salinity"] - salinity), 97) < 0.015
    assert np.array_equal(table["temperature_raw"], ctd.temperature_c) and np.isnan(table["salinity"][1000])


def test_water_of_one_temperature_gives_no_lag():
    assert process_ctd(yo_yo(0.9, change_c=0)[0], Science(), None)[1].source == "not determined"


def test_the_first_order_lag_is_exact_on_a_ramp():
    time_s = np.array([0, 0.1, 0.7, 0.8, 5.0])
    assert np.allclose(lagged(time_s, time_s, 0.5), time_s - 0.5 * (1 - np.exp(-2 * time_s)))


def test_teos_10_check_values():
    ctd = Ctd(
        time_s=np.arange(2.0),
        temperature_c=np.array([12.0, 15 / 1.00024]),
        conductivity_s_per_m=np.array([4.0, 4.2914]),
        pressure_dbar=np.array([20.0, 0.0]),
    )
    table, _ = process_ctd(ctd, Science(ctd_lag=0), None)
    assert np.allclose(table["salinity"], [34.9924, 35], atol=1e-4)
    assert (table["density"][1], table["sound_speed"][1]) == pytest.approx((1025.97, 1506.67), abs=0.02)


def test_the_prior_is_the_mean_between_vehicle_and_beacons():
    log = Log(0.0, depth=Depth(np.arange(2.0), np.full(2, 10.0)))
    mission = Mission(beacons=[{"id": "A", "north": 0, "east": 0, "depth": 30}])
    depth_m = np.arange(0, 100, 0.5)
    _, whole = with_measured_sound_speed(log, mission, Profile(depth_m, 1500 - depth_m), "cast")
    assert (whole.sound_speed, whole.sound_speed_sigma) == pytest.approx((1480, 1), abs=0.05)
    _, shallow = with_measured_sound_speed(log, mission, Profile(depth_m[:21], 1500 - depth_m[:21]), "cast")
    assert abs(shallow.sound_speed - 1480) < 1.1 * shallow.sound_speed_sigma


def test_a_usbls_ranges_follow_a_measured_sound_speed():
    log = Log(0.0, usbl=Usbl(np.zeros(1), np.array(["BOAT"]), np.array([300.0]), np.zeros(1), np.zeros(1)))
    measured, _ = with_measured_sound_speed(log, Mission(), Profile(np.arange(9.0), np.full(9, 1450.0)), "cast")
    assert measured.usbl.range_m == pytest.approx([290])


CNV = """* Sea-Bird SBE 19plus Data File:
# name 0 = prdM: Pressure, Strain Gauge [db]
# name 1 = tv290C: Temperature [ITS-90, deg C]
# name 2 = c0mS/cm: Conductivity [mS/cm]
*END*
     50.000    10.000038.11240000
     51.000 -9.990e-29  38.112400
     50.000    10.0000  38.112400
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.cnv", CNV),
        ("a.csv", "depth,sound_speed\n49.58,1490.6\n"),
        ("a.csv", "Cast 7\n\nDepth (ft);Temperature (°F);Salinity\n162,66;50,0;35,0\n"),
        ("a.csv", "pressure,temperature,conductivity\n50,10,3.81124\n"),
    ],
)
def test_casts_as_instruments_and_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    cast = read_cast(tmp_path / name)
    assert (cast.depth_m[0], cast.sound_speed_mps[0]) == pytest.approx((49.58, 1490.6), abs=0.05)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "pressure,temperature,conductivity\n50,10,38.1124\n", "S/m"),
        ("a.csv", "depth,sound_speed\n-20,1490\n", "positive down"),
        ("a.csv", "depth,sound_speed\n20,4890\n", "units"),
        ("a.cnv", CNV + "     52.000    10.0", "not 3 numbers"),
        ("a.cnv", "depth,sound_speed\n20,1490\n", "not a Sea-Bird"),
    ],
)
def test_a_cast_that_would_be_misread_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_cast(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "first", "own"),
    [("sta0860.cnv", (2.98, 1528.70), "Sound Vel"), ("castaway_data.csv", (0.15, 1511.86), "Sound vel")],
)
def test_real_casts_and_their_makers_sound_speed(shared_data, tmp_path, name, first, own):
    cast = read_cast(shared_data / "ctd" / name)
    assert (cast.depth_m[0], cast.sound_speed_mps[0]) == pytest.approx(first, abs=0.01)
    text = (shared_data / "ctd" / name).read_text(encoding="latin-1")
    (tmp_path / name).write_text(text.replace(own, "Hidden").replace("Salinity", "Also hidden"), encoding="latin-1")
    difference_mps = np.abs(read_cast(tmp_path / name).sound_speed_mps - cast.sound_speed_mps)
    assert 0 < np.nanmedian(difference_mps) < 0.3


def test_a_lever_arm_swings_by_the_tracks_own_heading_error_if_that_is_larger():
    track = track_through([(0, 0), (100, 0)], sigma_m=0.0)
    track = replace(track, heading_sigma_rad=np.where(track.time_s < 50, 0.0, 0.2))
    places = Placer(track, Mission(), 0.0, None).place(np.array([10.0, 80.0]), (10, 0, 0))
    assert np.sqrt(places.cov_ne_m2[:, 1, 1]) == pytest.approx([10 * np.radians(2), 2.0])
