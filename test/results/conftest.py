"""A short simulated dive, recorded and smoothed once."""

import pytest
from results_helpers import ODD_NAME

import isurus_smoother
from isurus_sim.recording import record
from isurus_sim.scenario import load_scenario


def _recorded(folder, scenario):
    folder.mkdir()
    record(scenario, 1, folder)
    return folder


@pytest.fixture(scope="session")
def survey(tmp_path_factory):
    """`demo` with the whole payload on, and a beacon whose name would do harm if it were taken as anything but text."""
    ocean = load_scenario("front").simulation.ocean.model_dump(mode="json", exclude_unset=True)
    sensors = load_scenario("front").simulation.sensors.model_dump(mode="json", exclude_unset=True)
    changes = {
        "beacons.0.id": ODD_NAME,
        "undulation": {"shallow": 10, "deep": 26},
        "simulation.ocean.fields": ocean["fields"],
        "simulation.ocean.seabed": {"depth": 40, "ridges": [{"amplitude": 2, "wavelength": 60, "bearing_deg": 30}]},
        "simulation.sensors.ctd": {"rate": 5},
        "simulation.sensors.camera": sensors["camera"],
        "simulation.sensors.echosounder": sensors["echosounder"]
        | {"rate": 1, "max_range_down": 40, "max_range_up": 30},
    }
    return _recorded(tmp_path_factory.mktemp("dives") / "survey", load_scenario("demo").changed(changes))


@pytest.fixture(scope="session")
def result(survey):
    return isurus_smoother.smooth(survey / "bag")


@pytest.fixture(scope="session")
def written(result, survey, tmp_path_factory):
    out = tmp_path_factory.mktemp("written")
    result.write(out, export="all", truth=survey / "truth.csv")
    return out
