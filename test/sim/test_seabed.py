import math

import numpy as np
import pytest
import rasterio
import yaml
from piloting import scenario
from pyproj import Transformer

from isurus_core.chart import read_chart
from isurus_core.errors import InputError
from isurus_core.mission import load_mission
from isurus_core.payload import AltitudeSample
from isurus_core.samples import VelocitySample
from isurus_core.vehicle import TruthSample
from isurus_sim.recording import record
from isurus_sim.scenario import load_scenario
from isurus_sim.sensors import Sensors
from isurus_sim.users_chart import chart_of
from isurus_sim.world import draw_world

ORIGIN = {"latitude": 40.0, "longitude": -8.0}
NORTH, EAST = np.meshgrid(np.arange(-1000.0, 1000.0, 4), np.arange(-1000.0, 1000.0, 4), indexing="ij")


def seabed(seed, /, **relief):
    return draw_world(scenario({"ocean": {"seabed": {"depth": 40, "relief": relief}}}), seed).ocean.seabed


def sensed(flown, seed, kind, pitch_deg=0.0, depth_m=5.0, ticks=1):
    sensors = Sensors(flown, seed)
    state = 10.0, 20.0, depth_m, math.pi / 2, math.radians(pitch_deg), *[0.0] * 14
    samples = [sample for tick in range(ticks) for sample in sensors.sense(TruthSample(tick / 2, *state))]
    return [sample for sample in samples if isinstance(sample, kind)]


def with_raster(folder, **keys):
    """A scenario beside a raster of heights in UTM, of a seabed that deepens by 0.1 m for each metre north."""
    x_m, y_m = Transformer.from_crs(4326, 32629, always_xy=True).transform(-8.0, 40.0)
    corner = rasterio.Affine(5, 0, x_m - 200, 0, -5, y_m + 200)
    x, y = corner * np.meshgrid(np.arange(80) + 0.5, np.arange(80) + 0.5)
    north_m = (Transformer.from_crs(32629, 4326, always_xy=True).transform(x, y)[1] - 40.0) * 111_034.6
    layout = {"width": 80, "height": 80, "count": 1, "dtype": "float32", "crs": "EPSG:32629", "transform": corner}
    with rasterio.open(folder / "site.tif", "w", **layout) as raster:
        raster.write(-(30 + 0.1 * north_m).astype(np.float32), 1)
    simulation = {"duration": 3, "ocean": {"seabed": {"grid": {"file": "site.tif"}}}}
    keys = {"origin": ORIGIN, "plan": [{"north": 100, "east": 0}], "simulation": simulation} | keys
    (folder / "scenario.yaml").write_text(yaml.safe_dump(keys))
    return load_scenario(folder / "scenario.yaml")


def test_relief_has_its_height_and_its_length():
    short, long = seabed(1, height=2, length=80), seabed(1, height=2, length=160)
    depth_m = short(NORTH, EAST)
    assert depth_m.mean() == pytest.approx(40, abs=0.3)
    assert depth_m.std() == pytest.approx(2, rel=0.1)
    assert depth_m.min() > short.clear_m
    assert long(2 * NORTH, 2 * EAST) == pytest.approx(depth_m)
    assert short(-1000.0, -996.0) == pytest.approx(depth_m[0, 1])
    # Von Kármán's field has lost half of its correlation within a fifth of the corner's wavelength.
    assert np.corrcoef(depth_m[4:].ravel(), depth_m[:-4].ravel())[0, 1] == pytest.approx(0.47, abs=0.1)


def test_each_seed_draws_another_seabed_unless_the_relief_has_its_own():
    assert abs(np.corrcoef(seabed(1)(NORTH, EAST).ravel(), seabed(2)(NORTH, EAST).ravel())[0, 1]) < 0.15
    assert np.array_equal(seabed(1, seed=2)(NORTH, EAST), seabed(2)(NORTH, EAST))


def test_a_tilted_beam_meets_the_relief_at_its_footprint():
    flown = scenario({"ocean": {"seabed": {"depth": 40, "relief": {"height": 3}}}, "sensors": {"echosounder": {}}})
    range_m = sensed(flown, 0, AltitudeSample, pitch_deg=30)[0].altitude_m
    floor = draw_world(flown, 0).ocean.seabed
    assert 5 + range_m * math.cos(math.radians(30)) == pytest.approx(floor(10.0, 20 + range_m / 2), abs=1e-3)
    assert abs(floor(10.0, 20 + range_m / 2) - floor(10.0, 20.0)) > 0.1


def test_false_echoes_come_from_the_water_above_the_seabed():
    flown = scenario({"ocean": {"seabed": {"depth": 40}}, "sensors": {"echosounder": {"outliers": 0.2}}})
    ranges_m = np.array([sample.altitude_m for sample in sensed(flown, 1, AltitudeSample, ticks=400)])
    assert np.mean(ranges_m < 34.8) == pytest.approx(0.2, abs=0.05)
    assert 0 < ranges_m.min() < 3 and ranges_m.max() < 35.2


@pytest.mark.parametrize(("slope_deg", "pitch_deg", "locked"), [(0, 0, True), (30, 0, False), (0, 25, False)])
def test_a_dvl_loses_its_lock_when_two_beams_fall_short(slope_deg, pitch_deg, locked):
    keys = {"ocean": {"seabed": {"depth": 45, "slope_deg": slope_deg}}, "sensors": {"dvl": {"max_altitude": 50}}}
    assert math.isfinite(sensed(scenario(keys), 1, VelocitySample, pitch_deg)[0][1]) == locked


def test_the_made_chart_is_the_seabed_with_a_surveys_errors():
    flown = load_scenario("charted").changed({"simulation.chart.datum": 2.5})
    north_m, east_m = NORTH[200:300, 200:300] + 1, EAST[200:300, 200:300] + 1
    true_m = draw_world(flown, 3).ocean.seabed(north_m, east_m)
    error_m = chart_of(flown, 3).at(north_m, east_m) - true_m
    assert error_m.mean() == pytest.approx(-2.5, abs=0.01)
    assert 0.04 < error_m.std() < 0.12
    shifted = chart_of(flown.changed({"simulation.chart.shift": {"north": 30, "east": 0}}), 3)
    assert np.std(shifted.at(north_m + 30, east_m) - true_m) < 0.12
    assert flown.changed({"simulation.chart": None}).mission.chart is None


def test_a_raster_serves_as_the_seabed_and_its_recording_takes_the_missions_chart_along(tmp_path):
    flown = with_raster(tmp_path, chart="site.tif")
    assert draw_world(flown, 1).ocean.seabed(80.0, -30.0) == pytest.approx(38, abs=0.01)
    (tmp_path / "out").mkdir()
    record(flown, 1, tmp_path / "out")
    mission = load_mission(tmp_path / "out" / "mission.yaml")
    assert mission.chart == "chart.tif"
    chart = read_chart(tmp_path / "out" / mission.chart, mission.plane, (-50, 150, -50, 50))
    assert chart.at([0, 80], [0, -30]) == pytest.approx([30, 38], abs=0.01)
    assert not any(str(tmp_path).encode() in path.read_bytes() for path in (tmp_path / "out").rglob("*.*"))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"origin": {"latitude": 41, "longitude": -8}}, "no seabed near the plan"),
        ({"plan": [{"north": 100, "east": 0}, {"north": 400, "east": 0}]}, "but the plan needs"),
        ({"chart": "lost.tif"}, "no chart at"),
    ],
)
def test_a_raster_that_cannot_serve_is_refused(tmp_path, keys, words):
    with pytest.raises(InputError, match=words):
        with_raster(tmp_path, **keys)
