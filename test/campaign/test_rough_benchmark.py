import numpy as np
import pytest
from piloting import scenario

from benchmarks.kept import flown
from benchmarks.rough import CODES, false_findings, names, standing_codes
from isurus_core.findings import Finding
from isurus_sim.scenario import load_scenario
from isurus_sim.schema.faults import FOR_THE_AUTOPILOT, KINDS, Fault


def test_the_effect_of_a_fault_is_how_far_it_alone_moves_a_plain_fit():
    faults = [{"kind": "gnss_bias", "size": 3}, {"kind": "depth_offset", "size": -0.05}]
    keys = scenario(
        {"faults": faults, "duration": 40}, origin={"latitude": 41, "longitude": -8}, start=None, cruise_depth=0
    )
    assert flown(keys, 1, None)[1] == pytest.approx([3, 0], abs=0.01)


def test_a_kept_flight_comes_back_until_its_scenario_changes(tmp_path, monkeypatch):
    keys, file = load_scenario("rough").changed({"simulation.duration": 20}), tmp_path / "kept.npz"
    first, effects_m = flown(keys, 1, file)
    monkeypatch.setattr("benchmarks.kept.fly", lambda *_: 1 / 0)
    again, again_m = flown(keys, 1, file)
    assert (again.mission, again.world.faults, again_m) == (first.mission, first.world.faults, effects_m)
    assert np.array_equal(again.truth, first.truth) and np.array_equal(again.log.ranges.value, first.log.ranges.value)
    with pytest.raises(ZeroDivisionError):
        flown(keys.changed({"cruise_speed": 1.2}), 1, file)


def test_a_finding_must_name_the_kind_and_the_beacon():
    dragged, moved = (
        Fault(kind="beacon_dragged", beacons=["B1"]),
        Finding("beacon_moved", "warning", "B1 moved 8 m", ""),
    )
    other, tide = Finding("beacon_moved", "warning", "B12 moved 8 m", ""), Finding("tide", "info", "B1 sank", "")
    assert [names(finding, dragged) for finding in (moved, other, tide)] == [True, False, False]
    assert (
        false_findings([moved, tide], [dragged]) == ["tide"] and CODES.keys() == KINDS.keys() - FOR_THE_AUTOPILOT.keys()
    )


def test_what_a_scenario_has_by_itself_is_no_false_finding():
    assert standing_codes(load_scenario("front")) == {"sound_speed_profile", "sound_speed_changes"}
    assert standing_codes(load_scenario("usbl")) == {"reflected_path"}
    assert not any(standing_codes(load_scenario(name)) for name in ("rough", "field", "escort"))
