"""Several logs of one site, from the files to the folder of results, on the workers that `smooth` uses."""

import json
import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from isurus_core.errors import InputError
from isurus_core.output import Claim, result_folder
from isurus_smoother.joint.adjustment import Adjustment
from isurus_smoother.pipeline import Delivery, Settings, refuse_edits_of_one_dive
from isurus_smoother.results.calibrated_mission import FILE_NAME
from isurus_smoother.site.assessment import Assessment
from isurus_smoother.site.site import Site
from isurus_smoother.site.write import FILES, MapOptions, write_site
from isurus_tools.campaign.cluster import Cluster, progress
from isurus_tools.campaign.job import Job
from isurus_tools.campaign.journal import Row
from isurus_tools.campaign.logs import folder_names

MAX_LOGS = 200
DIVES = "dives"


class Adjusted(NamedTuple):
    site: Site
    assessment: Assessment
    exit_status: int  # the worst of the logs that gave no result


def adjust_logs(
    logs: Sequence[Path], settings: Settings, delivery: Delivery, options: MapOptions, cluster: Cluster, out: Path
) -> Adjusted:
    """All paths in `settings` are absolute, since a worker may stand in another folder."""
    paths = list(dict.fromkeys(log.resolve() for log in logs))
    if not 0 < len(paths) <= MAX_LOGS:
        raise InputError(f"an adjustment takes from 1 to {MAX_LOGS} logs, and {len(paths)} were given")
    named = dict(zip(folder_names(paths), paths, strict=True))
    if len(paths) > 1:
        refuse_edits_of_one_dive(settings.mission)
    other_input = partial(_other_site, names=named)
    claim = Claim([*FILES[:2], FILE_NAME], [*FILES, f"{DIVES}/*"], other_input=other_input, replace=delivery.replace)
    with result_folder(out, "adjust", [*paths, *settings.files(paths[0])], claim) as folder:
        adjustment = Adjustment(named, settings, delivery, partial(_run, cluster))
        outcome = adjustment.deliver(_site_name(paths), folder.absolute() / DIVES)
        if not all((folder / DIVES / dive.name / "summary.json").is_file() for dive in outcome.site.dives):
            raise InputError(
                "the workers wrote to a disk that this machine does not see: give a shared folder as --out"
            )
        (folder / FILE_NAME).write_text(outcome.mission, encoding="utf-8")
        assessment = write_site(folder, outcome.site, options)
    return Adjusted(outcome.site, assessment, max(outcome.failures.values(), default=0))


def _run(cluster: Cluster, jobs: Mapping[str, Job]) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    if jobs:
        with closing(cluster.run(jobs)) as ended, progress(len(jobs), 0) as advance:
            for name, rows[name] in ended:
                advance("error" in rows[name])
    return rows


def _site_name(paths: Sequence[Path]) -> str:
    """That of the folder which holds all the logs."""
    return Path(os.path.commonpath([path.parent for path in paths])).name or "site"


def _other_site(out: Path, names: Collection[str]) -> str:
    """What `out` holds, unless it is an adjustment of no dives but these."""
    try:
        listed = [dive["name"] for dive in json.loads((out / "summary.json").read_text(encoding="utf-8"))["dives"]]
    except (OSError, ValueError, LookupError, TypeError):
        return "a result that is not an adjustment of these logs"
    others = [name for name in listed if name not in names]
    return f"an adjustment of dives that are not among these logs, such as {others[0]}" if others else ""
