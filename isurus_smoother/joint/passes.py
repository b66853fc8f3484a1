"""What a worker does with one log of a site: smooth it alone, and later again with what the others showed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from isurus_core.chart import Chart
from isurus_core.evidence import Belief, Evidence
from isurus_core.findings import Finding
from isurus_core.geodesy import TangentPlane
from isurus_core.ingest.calibrated import marks_of
from isurus_core.log import Log
from isurus_core.mission import Beacon, Mission
from isurus_core.mission.calibration import CalibratedOn
from isurus_smoother.full.shared import BEACON
from isurus_smoother.pipeline import Delivery, Settings, smooth_log, write_results
from isurus_smoother.results.calibrated_mission import as_text, calibrated
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.verdict import judge
from isurus_smoother.site.site import SiteDive
from isurus_smoother.solution import BeaconEstimate, Parameter

# With one of these the fit is one of two that are far apart, so what it says of the shared terms is no normal law.
_TWO_MINDS = ("ambiguous_track", "north_unsettled", "relative_track")


@dataclass(frozen=True)
class Alone:
    """On the dive's own plane."""

    dive: SiteDive
    plane: TangentPlane | None
    mission: Mission
    marks: CalibratedOn
    evidence: Evidence | None
    aided: bool  # something holds it under water: ranges, acoustic fixes or the user's chart
    charted: bool
    provenance: Mapping[str, Any]

    @property
    def radius_95_m(self) -> float:
        return float(np.nanmedian(self.dive.track["uncertainty_95"]))


@dataclass(frozen=True)
class Help:
    """What the other dives give to one, on its own plane."""

    belief: Belief | None = None
    seabed: Chart | None = None
    teachers: Sequence[CalibratedOn] = ()
    beacons: Mapping[str, tuple[Beacon, BeaconEstimate]] = field(
        default_factory=dict
    )  # as stated, and as they last lay
    findings: Sequence[Finding] = ()


@dataclass(frozen=True)
class Adjusted:
    dive: SiteDive
    by_seabed: bool
    parameters: Mapping[str, Parameter]
    site_mission: str  # with this vehicle, and all of the site's beacons


def _evidence(dive: Dive) -> Evidence | None:
    evidence = dive.solution.evidence
    if evidence is None:
        return None
    doubted = any(finding.undermines or finding.code in _TWO_MINDS for finding in dive.findings)
    weight = 0.0 if doubted else dive.solution.widened_by**-2
    if not np.isfinite(evidence.information).all():
        return None
    return replace(evidence, information=weight * evidence.information, pull=weight * evidence.pull)


def alone(path: Path, name: str, settings: Settings, delivery: Delivery) -> dict[str, Alone]:
    dive = replace(smooth_log(path, settings), name=name)
    solution = dive.solution
    charted = solution.chart is not None
    aided = solution.residuals.accepted.any() or (solution.fixes is not None and solution.fixes.accepted.any())
    kept = SiteDive.of(dive, judge(dive, delivery.accuracy_m))
    marks = CalibratedOn(**marks_of(dive.log))
    found = Alone(
        kept, solution.plane, dive.mission, marks, _evidence(dive), bool(aided or charted), charted, dive.provenance
    )
    return {"result": found}


def _with_beacons(dive: Dive, places: Mapping[str, BeaconEstimate]) -> Dive:
    calibration = replace(dive.solution.calibration, beacons={**dive.solution.calibration.beacons, **places})
    return replace(dive, solution=replace(dive.solution, calibration=calibration))


def _site_mission(dive: Dive, beacons: Mapping[str, tuple[Beacon, BeaconEstimate]]) -> str:
    def with_all(mission: Mission) -> Mission:
        known = {beacon.id for beacon in mission.beacons}
        others = [stated for stated, _ in beacons.values() if stated.id not in known]
        return mission.model_copy(update={"beacons": (*mission.beacons, *others)}) if others else mission

    dive = _with_beacons(dive, {name: place for name, (_, place) in beacons.items()})
    whole = replace(dive, mission=with_all(dive.mission), given_mission=with_all(dive.given_mission or dive.mission))
    return as_text(*calibrated(whole))


def helped(
    path: Path, name: str, settings: Settings, delivery: Delivery, given: Help, out: Path
) -> dict[str, Adjusted]:
    def at_site(log: Log, mission: Mission) -> tuple[Log, Mission]:
        return replace(log, from_other_dives=given.belief, chart=given.seabed), mission

    dive = smooth_log(path, settings, at_site=at_site)
    mission = dive.given_mission or dive.mission
    # What its calibrated mission will hold is the others' doing too, and none of their logs may count it again.
    taught = mission.model_copy(update={"calibrated_on": (*mission.calibrated_on, *given.teachers)})
    dive = replace(dive, name=name, given_mission=taught, own_findings=(*dive.own_findings, *given.findings))
    shared = {term.beacon for term in given.belief.terms if term.part == BEACON} if given.belief else set()
    found = {key: place for key, place in dive.solution.calibration.beacons.items() if key in shared & {*given.beacons}}
    dive = _with_beacons(
        dive, {key: replace(place, determined=given.beacons[key][1].determined) for key, place in found.items()}
    )

    out.mkdir(parents=True, exist_ok=True)
    dive, verdict = write_results(out, dive, delivery)
    by_seabed = given.seabed is not None and dive.solution.chart is not None
    parameters = dive.solution.calibration.parameters
    return {"result": Adjusted(SiteDive.of(dive, verdict), by_seabed, parameters, _site_mission(dive, given.beacons))}
