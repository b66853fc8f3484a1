"""Whether a log that reads well also gives a track, which only the estimator can tell."""

from dataclasses import replace

import numpy as np

from isurus_core.doctor.examine import Recording
from isurus_core.errors import NoResultError
from isurus_core.findings import Finding
from isurus_core.progress import busy


def with_trial(recording: Recording) -> Recording:
    """With an error among its findings if `smooth` would find no track. From a given start it always finds one."""
    log, mission = recording.log, recording.mission
    must_search = mission.start is None and any(map(len, (log.ranges, log.gnss, log.fixes, log.usbl)))
    if not must_search or any(finding.severity == "error" for finding in log.findings):
        return recording
    from isurus_core.jit import compiling_shown
    from isurus_smoother.estimate import estimate

    try:
        with busy("Looking for the start"), compiling_shown():
            if np.isfinite(estimate(log, mission).smoothed.north_m).any():
                return recording
        message, cure = "the log gives no position at any time", "Give `start` in the mission file."
    except NoResultError as error:
        message, cure = str(error), "Cure that, and run isurus doctor again."
    return replace(recording, log=replace(log, findings=(Finding("no_start", "error", message, cure), *log.findings)))
