"""Several dives in one fit."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.sites.dives import PLANE, Site, Vehicle, fly
from isurus_core.errors import InputError
from isurus_core.evidence import Belief, Evidence, Term
from isurus_core.geodesy import TangentPlane
from isurus_core.mission import load_mission
from isurus_smoother.estimate import estimate
from isurus_smoother.joint.outcome import changes, layings
from isurus_smoother.joint.pool import Witness
from isurus_smoother.joint.sorting import sort_out
from isurus_smoother.pipeline import Delivery, Settings, smooth_log
from isurus_smoother.site.write import MapOptions
from isurus_tools.adjust import adjust_logs
from isurus_tools.campaign.cluster import Cluster

SITE = Site.drawn(50)
ELSEWHERE = TangentPlane(40.65, -8.78)


def adjusted(logs, out):
    return adjust_logs(logs, Settings(), Delivery(accuracy_m=4.0), MapOptions(), Cluster(workers=1), out)


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    """Two days with beacons, one of them about another origin; one without; a copy; and a log that is no log."""
    folder = tmp_path_factory.mktemp("bay")
    dives = {
        "monday": fly(SITE, 0, 1600.0),
        "tuesday": fly(SITE, 1, 1600.0, across=True, plane=ELSEWHERE),
        "wednesday": fly(SITE, 2, 1200.0, beacons=False, first_m=-88.0),
    }
    logs = [flown.save(folder / name) for name, flown in dives.items()]
    (folder / "broken").mkdir()
    logs += [shutil.copytree(logs[0], folder / "monday_again"), folder / "broken"]
    return folder, dives, adjusted(logs, folder / "out")


def _rms_m(track, flown):
    truth, time_s = flown.truth, np.asarray(track["time"]) - flown.log.start_s
    true_m = np.interp(time_s, truth.time_s, truth.north_m + 1j * truth.east_m)
    return np.sqrt(np.mean(np.abs(np.asarray(track["north"] + 1j * track["east"]) - true_m) ** 2))


def test_a_dive_without_beacons_is_placed_by_those_that_had_them(week):
    folder, dives, result = week
    members = {member.name: member for member in result.site.dives}
    for name, flown in dives.items():
        assert _rms_m(pd.read_csv(folder / "out/dives" / name / "trajectory.csv"), flown) < 1.6
    assert members["wednesday"].placed_by == ("monday", "tuesday") and not members["monday"].placed_by
    assert _rms_m(members["wednesday"].before.track, dives["wednesday"]) > 2
    # The site's own tables are all about one origin.
    assert result.site.plane == PLANE and np.abs(members["tuesday"].after.track["north"]).max() < 130
    assert (folder / "out/bathymetry.tif").is_file() and not result.site.findings


def test_a_bad_log_and_a_copy_are_left_out(week):
    folder, dives, result = week
    assert result.site.left_out.keys() == {"broken", "monday_again"} and result.exit_status
    assert "same dive as monday" in result.site.left_out["monday_again"]
    assert {path.name for path in (folder / "out/dives").iterdir()} == dives.keys()
    assert str(folder) not in (folder / "out/report.html").read_text() + (folder / "out/summary.json").read_text()


def test_the_sites_mission_has_the_beacons_and_counts_no_dive_twice(week):
    folder, _, _ = week
    mission = load_mission(folder / "out/calibrated_mission.yaml")
    for beacon in mission.beacons:
        north_m, east_m = PLANE.to_local(*mission.plane.to_geodetic(beacon.north, beacon.east))
        assert abs(north_m + 1j * east_m - SITE.beacons_m[beacon.id]) < 2.5 * beacon.sigma < 7

    def radius_m(mission_path):
        return np.median(smooth_log(folder / "monday", Settings(mission_path)).radius_95_m)

    alone_m = radius_m(None)
    assert radius_m(folder / "out/calibrated_mission.yaml") == pytest.approx(alone_m, rel=0.02)
    assert radius_m(folder / "out/dives/tuesday/calibrated_mission.yaml") == pytest.approx(alone_m, rel=0.02)


def test_a_result_of_other_dives_is_not_replaced(week):
    folder, _, _ = week
    with pytest.raises(InputError, match="such as tuesday"):
        adjusted([folder / "monday"], folder / "out")
    assert len(json.loads((folder / "out/summary.json").read_text())["dives"]) == 3


def _sorted_with(later):
    dives = [fly(site, day, 700.0) for day, site in enumerate([SITE, SITE, later])]
    pool, beliefs = sort_out(
        [Witness(str(day), day, estimate(one.log, one.mission).evidence, "") for day, one in enumerate(dives)]
    )
    return pool, beliefs, {finding.source or finding.beacons[0]: finding for finding in changes(pool)}


def test_a_beacon_that_was_laid_again_is_found_and_split():
    outwards = SITE.beacons_m["B2"] / abs(SITE.beacons_m["B2"])  # so that its distance to both others changes
    pool, beliefs, said = _sorted_with(SITE.relaid("B2", 5 * outwards))
    assert said.keys() == {"B2"} and said["B2"].size == pytest.approx(5, abs=1)
    assert [one.dives for one in layings(pool) if one.beacon == "B2"] == [("0", "1"), ("2",)]
    assert {term.beacon for term in beliefs["2"].terms if term.beacon} == {"B1", "B3"}


def test_a_new_compass_is_split_and_so_are_two_beacons_of_which_either_may_have_moved():
    turned = Vehicle(SITE.vehicle.compass_rad + 0.06, SITE.vehicle.speed_factor)
    _, beliefs, said = _sorted_with(replace(SITE.relaid("B2", 3 + 4j), vehicle=turned))
    assert said.keys() == {"B2", "B3", "compass"} and "may be only one" in said["B3"].message
    assert {term.beacon for term in beliefs["2"].terms if term.beacon} == {"B1"}


def test_the_pool_is_the_exact_joint_solution_with_the_prior_counted_once():
    rng, terms = np.random.default_rng(0), tuple(Term("hull", name) for name in "abc")
    prior = Belief(terms, np.array([1.0, 2.0, 3.0]), np.diag([4.0, 1.0, 9.0]))
    slopes = rng.normal(0, 30, (4, 5, 3))
    read = slopes @ [0.5, -0.3, 1.0] + rng.normal(size=(4, 5))
    evidence = [
        Evidence(prior, np.zeros(3), one.T @ one, one.T @ value) for one, value in zip(slopes, read, strict=True)
    ]
    pool, beliefs = sort_out([Witness(str(day), day, one, "") for day, one in enumerate(evidence)])

    def joint(days):
        cov = np.linalg.inv(np.linalg.inv(prior.cov) + sum(evidence[day].information for day in days))
        return prior.mean + cov @ sum(evidence[day].pull for day in days), cov

    np.testing.assert_allclose(pool.posterior().mean, joint(range(4))[0], atol=3e-3)  # a part may have changed
    np.testing.assert_allclose(np.diag(pool.posterior().cov), np.diag(joint(range(4))[1]), rtol=0.25)
    np.testing.assert_allclose(beliefs["0"].mean, joint([1, 2, 3])[0], atol=3e-3)
