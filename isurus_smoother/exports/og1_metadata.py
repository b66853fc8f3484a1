"""What an OG1 file says of its deployment. Whatever the mission does not give is left empty."""

import json
import re
from datetime import datetime, timezone
from typing import Any

from isurus_core import __version__
from isurus_core.findings import Finding
from isurus_core.mission.deployment import Deployment
from isurus_smoother.results.dive import Dive
from isurus_smoother.results.marks import titled, verdict_tags
from isurus_smoother.results.verdict import Verdict

NERC = "http://vocab.nerc.ac.uk/collection"
_MANDATORY = ("serial", "model", "wmo_id", "data_mode", "investigator", "email", "operator")
_MANDATORY_OF_CTD = ("ctd_model", "ctd_serial")
# Mandatory too: where the models stand in NERC's vocabularies.
_MODEL_VOCABULARY = "PLATFORM_MODEL:platform_model_vocabulary"
_CTD_VOCABULARY = "SENSOR_CTD:sensor_model_vocabulary"

Described = dict[str, tuple[str, dict[str, str]]]  # variables of text, each with its attributes


def _given(dive: Dive) -> Deployment:
    return dive.mission.deployment or Deployment()


def og1_findings(dive: Dive) -> list[Finding]:
    given, has_ctd = _given(dive), "ctd" in dive.samples
    keys = [key for key in (*_MANDATORY, *_MANDATORY_OF_CTD * has_ctd) if getattr(given, key) is None]
    more = [key for key in (_MODEL_VOCABULARY, *[_CTD_VOCABULARY] * has_ctd) if key not in (given.attributes or {})]
    lacking = [
        f"{', '.join(f'`{key}`' for key in names)} under `{where}`"
        for names, where in ((keys, "deployment"), (more, "deployment.attributes"))
        if names
    ]
    if not lacking:
        return []
    message = "The OG1 file leaves empty some metadata that the format asks for, since the mission does not give it."
    return [Finding("og1_incomplete", "info", message, f"Before you submit it, give {', and '.join(lacking)}.")]


def _stamp(unix_s: float) -> str:
    return f"{datetime.fromtimestamp(unix_s, timezone.utc):%Y%m%dT%H%M%S}"


def _trajectory(dive: Dive, first_s: float) -> str:
    """The format allows a nickname for a serial number that is not known, so the log's name stands in."""
    serial = re.sub(r"[^\w-]+", "_", _given(dive).serial or dive.name, flags=re.ASCII)[:100]
    return f"{serial}_{_stamp(first_s)}"


def ctd_variable(dive: Dive) -> str:
    serial = re.sub(r"\W+", "_", _given(dive).ctd_serial or "", flags=re.ASCII)[:100]
    return f"SENSOR_CTD_{serial}".rstrip("_")


def file_attributes(dive: Dive, verdict: Verdict, first_s: float, last_s: float) -> dict[str, Any]:
    given = _given(dive)
    return {
        "title": titled("OceanGliders trajectory file", verdict),
        "platform": "sub-surface gliders",
        "platform_vocabulary": f"{NERC}/L06/current/27/",
        "id": "_".join(filter(None, [_trajectory(dive, first_s), given.data_mode])),
        "contributor_name": given.investigator or "",
        "contributor_email": given.email or "",
        "contributor_role": "PI" if given.investigator else "",
        "contributor_role_vocabulary": f"{NERC}/W08/current/",
        "contributing_institutions": given.operator or "",
        "contributing_institutions_role": "Operator" if given.operator else "",
        "contributing_institutions_role_vocabulary": f"{NERC}/W08/current/",
        "rtqc_method": "No QC applied",
        "start_date": _stamp(first_s),
        "time_coverage_start": _stamp(first_s),
        "time_coverage_end": _stamp(last_s),
        "date_created": _stamp(datetime.now(timezone.utc).timestamp()),
        "featureType": "trajectory",
        "Conventions": "CF-1.10, ACDD-1.3, OG-1.0",
        "source": f"Isurus {__version__}, {dive.solution.method} method",
        "history": f"Made by Isurus {__version__}",
        "provenance": json.dumps(dive.provenance),
        **verdict_tags(verdict),
    }


def text_variables(dive: Dive, first_s: float) -> Described:
    given = _given(dive)
    variables: Described = {
        "TRAJECTORY": (_trajectory(dive, first_s), {"cf_role": "trajectory_id", "long_name": "trajectory name"}),
        "WMO_IDENTIFIER": (given.wmo_id or "", {"long_name": "wmo id"}),
        "PLATFORM_MODEL": (given.model or "", {"long_name": "model of the glider", "platform_model_vocabulary": ""}),
        "PLATFORM_SERIAL_NUMBER": (given.serial or "", {"long_name": "glider serial number"}),
    }
    if "ctd" in dive.samples:
        sensor = {
            "long_name": given.ctd_model or "CTD",
            "sensor_type_vocabulary": f"{NERC}/L05/current/130/",
            "sensor_model": given.ctd_model or "",
            "sensor_model_vocabulary": "",
            "sensor_serial_number": given.ctd_serial or "",
        }
        variables[ctd_variable(dive)] = "", sensor
    return variables


def users_attributes(dive: Dive) -> list[tuple[str, str, str]]:
    """The variable, which is empty for the file itself, the attribute and its value."""
    found = []
    for key, value in (_given(dive).attributes or {}).items():
        variable, _, name = key.rpartition(":")
        found.append((ctd_variable(dive) if variable == "SENSOR_CTD" else variable, name, value))
    return found
