import logging
import math

import numpy as np
import pytest
from piloting import scenario, table

from isurus_core import seawater
from isurus_core.frames import ned_R_body, wrap
from isurus_core.payload import (
    SIZE_CENTRES_M,
    AltitudeSample,
    CtdSample,
    EchogramSample,
    HeadroomSample,
    PlanktonSample,
)
from isurus_core.samples import AttitudeSample, DepthSample, GnssSample, PropellerSample, RangeSample, VelocitySample
from isurus_core.vehicle import BatterySample, TruthSample
from isurus_sim.noise import Noise
from isurus_sim.scenario import load_scenario
from isurus_sim.sensors import Sensors
from isurus_sim.sensors.parts import to_world
from isurus_sim.sensors.scattering import copepod_db, fish_db
from isurus_sim.world import draw_world

AT_REST = TruthSample(*[0.0] * len(TruthSample._fields))._replace(depth_m=10.0)
ORIGIN = {"latitude": 41.0, "longitude": -8.0}
CLEAN = {"dropout": 0, "missed": 0, "multipath": 0, "outliers": 0}


def beacon(name="B", north=0, east=0, depth=10):
    return {"id": name, "north": north, "east": east, "depth": depth, "sigma": 0, "depth_sigma": 0, "turnaround": 0.05}


def heard(keys, seconds, path=lambda t: {}, seed=0):
    """Each sample with the time at which it arrived, along a path that is given and not flown."""
    sensors, step = Sensors(keys, seed), keys.simulation.step
    times = [round(tick * step, 9) for tick in range(round(seconds / step) + 1)]
    return [(t, sample) for t in times for sample in sensors.sense(AT_REST._replace(time_s=t, **path(t)))]


def read(kind, *arguments, **options):
    return [sample for _, sample in heard(*arguments, **options) if isinstance(sample, kind)]


def ranging(seconds, seed=1, beacons=None, **lbl):
    """The times of the pings that were answered, and the errors of their ranges, 300 m from a beacon."""
    slow = {name: {"rate": 0.01} for name in ("compass", "depth", "propeller", "battery")}
    simulation = {
        "step": 0.25,
        "ocean": {"seabed": {"depth": 40}},
        "sensors": slow | {"lbl": CLEAN | {"period": 1} | lbl},
    }
    keys = scenario(simulation, beacons=beacons or [beacon(north=300)], sound_speed_sigma=0)
    rows = read(RangeSample, keys, seconds, seed=seed)
    return np.array([row.time_s for row in rows]), np.array([750 * (row.value - 0.05) - 300 for row in rows])


def test_a_seed_gives_the_same_numbers_on_every_numpy():
    noise = Noise(1, "compass")
    assert [noise.normal(1.0), noise.uniform(1.0)] == pytest.approx([0.327797105883, 0.6089202469199], abs=1e-12)
    assert noise.poisson(np.array([0.5, 40.0])).tolist() == [0, 46]
    assert Noise(1, "depth").normal(1.0) != Noise(2, "depth").normal(1.0) != Noise(2, "dvl").normal(1.0)


def test_the_fast_rotation_is_scipys():
    truth = AT_REST._replace(heading_rad=2.0, pitch_rad=-0.4, roll_rad=0.7)
    assert to_world(truth, (1.0, -2.0, 3.0)) == pytest.approx(ned_R_body(2.0, -0.4, 0.7).apply([1, -2, 3]))


@pytest.mark.parametrize(
    ("distance", "speed", "travel"), [(100, 1.03, 0.183459), (500, 1.03, 0.717159), (1000, 2.06, 1.385236)]
)
def test_travel_time_is_that_of_a_moving_vehicle(distance, speed, travel):
    (arrival, ping), *_ = (
        pair
        for pair in heard(scenario(beacons=[beacon()]), 2, lambda t: {"north_m": distance + speed * t})
        if isinstance(pair[1], RangeSample)
    )
    assert (ping.time_s, ping.value) == pytest.approx((0, travel), abs=1e-6)
    assert travel <= arrival < travel + 0.1


def test_ranges_start_from_the_transducer():
    keys = scenario(beacons=[beacon(east=300)], mounts={"lbl": {"forward": 1.5}})
    assert read(RangeSample, keys, 1, lambda t: {"heading_rad": math.pi / 2})[0].value == pytest.approx(
        0.05 + 298.5 / 750
    )


def test_travel_times_use_the_sound_speed_of_the_water():
    ocean = {"fields": {"temperature": 15, "salinity": 20}}
    keys = scenario({"ocean": ocean}, origin=ORIGIN, beacons=[beacon(north=500, depth=5)])
    ping = read(RangeSample, keys, 1, lambda t: {"depth_m": 5.0})[0]
    assert 1000 / (ping.value - 0.05) == pytest.approx(1489.323, abs=0.01)


@pytest.mark.parametrize(
    ("interrogation", "expected"),
    [("one_by_one", [(0, "A"), (2, "B"), (4, "A")]), ("common", [(t, name) for t in (0, 2, 4) for name in "BA"])],
)
def test_beacons_are_asked_in_turn_or_together(interrogation, expected):
    beacons = [beacon("A", north=400), beacon("B", north=100)]
    keys = scenario({"sensors": {"lbl": {"interrogation": interrogation}}}, beacons=beacons)
    assert [(ping.time_s, ping.beacon) for ping in read(RangeSample, keys, 5)] == expected


def test_range_errors_have_their_stated_sizes_and_shares():
    _, plain = ranging(3000, noise=0.5)
    assert (plain.mean(), plain.std()) == pytest.approx((0, 0.5), abs=0.03)
    _, wild = ranging(3000, outliers=0.2)
    assert [np.mean(wild > 2), np.mean(wild < -2)] == pytest.approx([0.1, 0.1], abs=0.02)
    _, bounced = ranging(3000, multipath=0.2, noise=0, resolution=0)
    surface, bottom = math.hypot(300, 20) - 300, math.hypot(300, 60) - 300
    assert np.unique(bounced.round(6)) == pytest.approx([0, surface / 2, surface, bottom / 2, bottom], abs=1e-5)
    assert np.mean(bounced > 0.01) == pytest.approx(0.2, abs=0.03)


def test_pings_drop_out_in_bursts():
    times, _ = ranging(12000, dropout=0.25, dropout_length=10)
    gaps = np.diff(times) - 1
    assert len(times) / 12000 == pytest.approx(0.75, abs=0.04)
    assert gaps[gaps > 0].mean() == pytest.approx(10, abs=1.5)


def test_spells_silence_or_shift_and_a_far_beacon_is_not_heard():
    spells = [{"start": 10, "duration": 10}, {"start": 30, "duration": 5, "beacon": "B", "offset": 12}]
    times, errors = ranging(40, seed=0, spells=spells)
    assert times.tolist() == [*range(10), *range(20, 40)]
    assert errors == pytest.approx(12.0 * ((times >= 30) & (times < 35)), abs=1e-6)
    assert len(ranging(10, max_range=299)[0]) == 0


def test_a_perfect_compass_only_lags_and_reads_magnetic():
    keys = scenario({"sensors": {"compass": {"lag": 0.4}}}, declination_deg=-2)
    rows = table(read(AttitudeSample, keys, 60, lambda t: {"heading_rad": 0.3 * t % math.tau, "pitch_rad": 0.1}))
    lagged = 0.3 * (rows.time_s - 0.4 * (1 - np.exp(-rows.time_s / 0.4)))
    assert wrap(rows.heading_rad - lagged) == pytest.approx(math.radians(2))
    assert rows.pitch_rad == pytest.approx(0.1)


def test_the_compass_has_the_bias_and_deviation_that_the_seed_drew():
    keys = scenario({"sensors": {"compass": {"lag": 0}}})
    rows = table(read(AttitudeSample, keys, 600, lambda t: {"heading_rad": 0.1 * t % math.tau}, seed=3))
    angle = 0.1 * rows.time_s
    terms = np.stack([angle**0, np.sin(angle), np.cos(angle), np.sin(2 * angle), np.cos(2 * angle)], axis=1)
    fitted, squares, *_ = np.linalg.lstsq(terms, wrap(rows.heading_rad - angle), rcond=None)
    error = draw_world(keys, 3).heading_error
    assert fitted == pytest.approx([error.bias_rad, *error.deviation_rad], abs=3e-4)
    assert math.degrees(math.sqrt(squares[0] / len(rows))) == pytest.approx(0.3, abs=0.02)


def test_a_gyro_starts_off_and_drifts():
    keys = scenario({"truth": {"gyro_walk_deg": 0}}, heading_source="gyro")
    rows, error = table(read(AttitudeSample, keys, 600, seed=3)), draw_world(keys, 3).heading_error
    assert np.polyfit(rows.time_s, wrap(rows.heading_rad), 1) == pytest.approx(
        [error.drift_radps, error.bias_rad], 0.05
    )
    assert error.drift_radps != 0


def test_the_depth_cell_and_the_dvl_feel_their_lever_arms():
    keys = scenario(
        {"sensors": {"dvl": {"max_altitude": 95}}}, mounts={"depth": {"forward": 1}, "dvl": {"forward": 0.5}}
    )
    pose = {"pitch_rad": math.radians(-30), "forward_mps": 1.0, "yaw_rate_radps": 0.2, "pitch_rate_radps": 0.1}
    assert read(DepthSample, keys, 0, lambda t: pose)[0].depth_m == pytest.approx(10.5)
    assert read(VelocitySample, keys, 0, lambda t: pose | {"depth_m": 60.0})[0][1:] == pytest.approx((1.0, 0.1, -0.05))
    assert np.isnan(read(VelocitySample, keys, 0, lambda t: {"depth_m": 2.0})[0][1:]).all()


def test_gnss_needs_the_surface_and_a_few_seconds():
    keys = scenario(origin=ORIGIN)
    fixes = table(read(GnssSample, keys, 30, lambda t: {"north_m": 500.0, "depth_m": 2.0 if 3 < t < 20 else 0.1}))
    assert fixes.time_s.tolist() == [0, 1, 2, 3, *range(25, 31)]
    assert keys.plane.to_local(fixes.latitude_deg, fixes.longitude_deg)[0] == pytest.approx(500, abs=1e-3)


def test_gnss_error_has_a_slow_part():
    keys = scenario({"step": 0.25, "sensors": {"gnss": {"slow_time": 20, "rate": 0.5}}}, origin=ORIGIN)
    fixes = table(read(GnssSample, keys, 3000, lambda t: {"depth_m": 0.1}, seed=1))
    errors = np.array(keys.plane.to_local(fixes.latitude_deg, fixes.longitude_deg))
    assert errors.std() == pytest.approx(fixes.sigma_m[0], rel=0.15)
    assert np.mean(errors[:, 1:] * errors[:, :-1]) == pytest.approx(math.exp(-0.1), abs=0.25)


def test_a_link_delays_quantises_and_drops():
    keys = scenario({"sensors": {"propeller": {"rate": 4, "delay": 0.7, "resolution": 25, "dropout": 0.3}}})
    pairs = [pair for pair in heard(keys, 500, lambda t: {"rpm": 1013.0}, 1) if isinstance(pair[1], PropellerSample)]
    assert len(pairs) == pytest.approx(0.7 * 4 * 500, rel=0.05)
    assert {round(arrival - sample.time_s, 6) for arrival, sample in pairs} == {0.7}
    assert {sample.rpm for _, sample in pairs} == {1000, 1025}
    assert {sample.rpm for sample in read(PropellerSample, keys, 5, lambda t: {"rpm": 1013.4})} == {1013.4}


def test_a_clock_too_fast_for_the_step_warns_once(caplog):
    with caplog.at_level(logging.WARNING):
        assert len(read(DepthSample, scenario({"sensors": {"depth": {"rate": 16}}}), 10)) == 101
    assert caplog.messages == ["the depth should sample at 16 Hz, but a step of 0.1 s allows only 10 Hz"]


def test_adding_a_sensor_changes_no_others_noise():
    full = load_scenario("front").changed({"simulation.sensors.dvl": {}})
    everything = {repr(pair) for pair in heard(full, 8, seed=5)}
    for name in ("dvl", "ctd", "camera", "echosounder", "echosounder.echogram", "lbl"):
        assert {
            repr(pair) for pair in heard(full.changed({f"simulation.sensors.{name}": None}), 8, seed=5)
        } < everything


def test_the_gauge_counts_charge():
    keys = scenario({"vehicle": {"battery": {"capacity": 500, "charge": 0.8, "voltage": 25}}})
    sample = read(BatterySample, keys, 0, lambda t: {"power_w": 50.0, "energy_used_wh": 100.0})[0]
    assert sample[1:6] == pytest.approx((25, -2, 12, 20, 0.6))


def test_sea_water_meets_its_check_values():
    assert seawater.conductivity_s_per_m(35, 15 / 1.00024, 0) == pytest.approx(4.29140, abs=1e-5)
    assert seawater.conductivity_s_per_m(35, 10, 50) == pytest.approx(3.81124, abs=1e-5)
    assert seawater.salinity(3.81124, 10.1, 50) == pytest.approx(34.903, abs=1e-3)
    assert seawater.salinity(4.0, 12, 20) == pytest.approx(34.9924, abs=1e-4)
    assert seawater.pressure_dbar(99.20, 41) == pytest.approx(100, abs=0.01)
    for salinity, temperature, depth, speed in ((35, 25, 1000, 1550.967), (35, 10, 0, 1489.788), (0, 15, 5, 1466.021)):
        found = seawater.sound_speed_mps(salinity, temperature, seawater.pressure_dbar(depth, 41))
        assert found == pytest.approx(speed, abs=0.02)


@pytest.mark.parametrize(
    ("temperature", "depth", "db_per_km"),
    [
        (10, 50, [0.98, 5.07, 10.30, 39.39, 55.67]),
        (15, 10, [0.86, 4.39, 9.29, 45.62, 67.90]),
        (4, 1000, [1.01, 4.98, 9.32, 27.21, 39.91]),
    ],
)
def test_absorption_meets_its_check_values(temperature, depth, db_per_km):
    found = seawater.absorption_db_per_m([10e3, 25e3, 38e3, 120e3, 200e3], 35, temperature, depth)
    assert 1000 * found == pytest.approx(db_per_km, abs=0.006)


def test_target_strengths_meet_their_check_values():
    assert copepod_db(2.5e-3) == pytest.approx([-140.3, -120.8, -112.8], abs=0.06)
    assert copepod_db(1.5e-3) == pytest.approx([-153.5, -133.7, -125.2], abs=0.06)
    assert copepod_db(2.5e-3, 1.04, 1.04) == pytest.approx([-131.1, -111.6, -103.6], abs=0.06)
    assert fish_db(0.39) == pytest.approx([-35.6, -36.9, -37.4], abs=0.06)


def cast(temperature, sinking=0.5, **ctd):
    simulation = {"ocean": {"fields": {"temperature": temperature, "salinity": 35}}, "sensors": {"ctd": ctd}}
    start = 5 if sinking > 0 else 35
    keys = scenario(simulation, origin=ORIGIN, mounts={"ctd": {"down": 1}})
    rows = table(read(CtdSample, keys, 60, lambda t: {"depth_m": start - 1 + sinking * t}))
    return rows, seawater.salinity(rows.conductivity_s_per_m, rows.temperature_c, rows.pressure_dbar)


def test_each_channel_of_a_perfect_ctd_lags_by_its_time_constant():
    rows, _ = cast({"value": 15, "gradient": -0.2}, temperature_lag=1.0, conductivity_lag=0.3, pressure_lag=2.0)

    def depth(lag):
        return 5 + 0.5 * (rows.time_s - lag * (1 - np.exp(-rows.time_s / lag)))

    assert rows.temperature_c == pytest.approx(15 - 0.2 * depth(1.0), abs=1e-9)
    assert rows.pressure_dbar == pytest.approx(seawater.pressure_dbar(depth(2.0), 41), abs=1e-4)
    expected = seawater.conductivity_s_per_m(35, 15 - 0.2 * depth(0.3), seawater.pressure_dbar(depth(0.3), 41))
    assert rows.conductivity_s_per_m == pytest.approx(expected, abs=1e-6)


def test_salinity_spikes_in_the_thermocline_only_if_the_lags_differ():
    cline = {"value": 15, "thermocline": {"depth": 20, "thickness": 4, "change": -4}}
    rows, down = cast(cline)
    assert down.min() < 34.85
    assert rows.pressure_dbar[down.argmin()] == pytest.approx(20, abs=1)
    assert cast(cline, sinking=-0.5)[1].max() > 35.15
    assert cast(cline, temperature_lag=0.05)[1] == pytest.approx(35, abs=1e-3)


def test_the_cells_thermal_mass_raises_conductivity_in_cooling_water():
    field = {"value": 26, "gradient": -0.2}
    (warm, _), (plain, _) = cast(field, thermal_mass=0.03), cast(field)
    excess = warm.conductivity_s_per_m[-1] - plain.conductivity_s_per_m[-1]
    assert excess == pytest.approx(0.03 * 0.1 * (1 + 0.006 * (19 - 20)) * 0.1 * 7, rel=1e-3)


def test_beams_measure_along_their_direction_from_their_mount():
    simulation = {"ocean": {"seabed": {"depth": 50, "slope_deg": 10}}, "sensors": {"echosounder": {"max_range_up": 20}}}
    keys = scenario(simulation, mounts={"echosounder": {"down": 1, "pitch_deg": 20}})
    tilt = math.radians(20)  # forwards, down the slope
    expected = 39 / (math.cos(tilt) - math.sin(tilt) * math.tan(math.radians(10)))
    assert read(AltitudeSample, keys, 0)[0].altitude_m == pytest.approx(expected)
    assert read(HeadroomSample, keys, 0)[0].headroom_m == pytest.approx(11 / math.cos(tilt))
    assert math.isnan(read(HeadroomSample, keys, 0, lambda t: {"depth_m": 30.0})[0].headroom_m)
    assert math.isnan(read(AltitudeSample, keys, 0, lambda t: {"north_m": 500.0})[0].altitude_m)


def echograms(seconds=0, seed=0, **echogram):
    fields = {
        "calanus": {"layers": [{"peak": 1000, "depth": 20.25, "thickness": 1}]},
        "cod": {"layers": [{"peak": 0.01, "height": 9.75, "thickness": 1}]},
    }
    scatterers = [
        {"field": "calanus", "kind": "copepod", "length": 0.0025},
        {"field": "cod", "kind": "fish", "length": 0.39},
    ]
    sounder = {"max_range_up": 15, "echogram": {"scatterers": scatterers} | echogram}
    keys = scenario({"ocean": {"seabed": {"depth": 60}, "fields": fields}, "sensors": {"echosounder": sounder}})
    return read(EchogramSample, keys, seconds, lambda t: {"depth_m": 9.99999}, seed)


def test_the_echogram_shows_plankton_fish_and_both_boundaries():
    down, up = echograms(noise_db=[-200] * 3)
    assert down.sv_db[:, 20] == pytest.approx([-110.3, -90.8, -82.8], abs=0.06)
    assert down.sv_db[:, 80] == pytest.approx([-55.6, -56.9, -57.4], abs=0.06)
    assert (down.upward, down.sv_db.shape, down.sv_db.argmax(axis=1).tolist()) == (False, (3, 200), [100] * 3)
    assert (up.upward, up.sv_db.argmax(axis=1).tolist()) == (True, [19] * 3)


def test_the_noise_floor_rises_with_spreading_and_absorption():
    absorption = seawater.absorption_db_per_m([38e3, 120e3, 200e3], 35, 10, 10)
    floor = np.array([-140, -135, -130]) + 20 * math.log10(99.75) + 2 * absorption * 99.75
    assert echograms()[0].sv_db[:, -1] == pytest.approx(floor, abs=0.01)


def test_speckle_leaves_the_mean_echo_as_it_was():
    pings = np.array([ping.sv_db[2, 20] for ping in echograms(200, seed=1) if not ping.upward])
    assert pings.std() > 1
    assert 10 * np.log10(np.mean(10 ** (pings / 10))) == pytest.approx(-82.8, abs=0.4)


def counted(seconds, seed, concentration=1000, **camera):
    simulation = {"ocean": {"fields": {"calanus": concentration}}, "sensors": {"camera": {"field": "calanus"} | camera}}
    rows = read(PlanktonSample, scenario(simulation), seconds, seed=seed)
    return np.array([row.volume_m3 for row in rows]), np.array([row.counts for row in rows])


def test_the_cameras_counts_recover_the_concentration_within_their_poisson_error():
    runs = [counted(100, seed) for seed in range(1, 21)]
    volume = runs[0][0]
    assert volume[1:] == pytest.approx(7 * 0.157e-3, rel=0.002)
    scores = np.array([(counts.sum() - 1000 * volume.sum()) / math.sqrt(1000 * volume.sum()) for _, counts in runs])
    assert abs(scores.mean()) < 3 / math.sqrt(20)
    assert 0.6 < scores.std() < 1.4
    each_second = np.concatenate([counts[1:].sum(axis=1) for _, counts in runs])
    assert each_second.var() == pytest.approx(each_second.mean(), rel=0.1)


def test_a_perfect_camera_counts_the_expected_number_in_silcams_bins():
    volume, counts = counted(100, 0, 1e5)
    assert counts.sum() / volume.sum() == pytest.approx(1e5, rel=1e-3)
    assert np.exp(np.average(np.log(SIZE_CENTRES_M), weights=counts.sum(axis=0))) == pytest.approx(1.2e-3, rel=0.02)
    volume, counts = counted(100, 0, 1e5, median_size=112e-6, pixel=28.76e-6, path_length=0.012)
    assert volume[0] == pytest.approx(0.0498e-3, rel=0.002)
    assert counts.sum() / volume.sum() == pytest.approx(0.5e5, rel=0.02)  # half are under twelve pixels
