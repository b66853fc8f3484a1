"""Made-up dives whose right answers are plain, and a way to call the command without a new process."""

import sys
from unittest import mock

import numpy as np
import pandas as pd

from isurus_core.log import Log
from isurus_core.mission import Mission
from isurus_core.track import Track
from isurus_smoother.results.dive import Dive
from isurus_smoother.solution import Calibration, LeftOutCheck, Parameter, Residuals, Solution
from isurus_tools.cli import main

ODD_NAME = '=1+1,"</script><img src=x onerror=alert(1)><b>Å'
START_S = 1_780_000_000.0
PASSED = LeftOutCheck(100, 0.2, 0.95, 0.02, True)


def isurus(*arguments):
    """The exit status."""
    with mock.patch.object(sys, "argv", ["isurus", *map(str, arguments)]):
        try:
            main()
        except SystemExit as ending:
            return ending.code or 0
    return 0


def track_through(corners, step_s=0.5, sigma_m=0.2, depth_m=5.0, pitch_deg=0.0, roll_deg=0.0):
    """At 1 m/s along straight legs."""
    corners = np.array(corners, float)
    passed_s = np.r_[0, np.cumsum(np.hypot(*np.diff(corners, axis=0).T))]
    time_s = np.arange(0, passed_s[-1] + 1e-9, step_s)
    north_m, east_m = (np.interp(time_s, passed_s, axis) for axis in corners.T)
    ones = np.ones(len(time_s))
    return Track(
        time_s=time_s,
        north_m=north_m,
        east_m=east_m,
        depth_m=depth_m * ones,
        heading_rad=np.arctan2(np.gradient(east_m), np.gradient(north_m)) % (2 * np.pi),
        pitch_rad=np.radians(pitch_deg) * ones,
        roll_rad=np.radians(roll_deg) * ones,
        cov_ne_m2=sigma_m**2 * ones[:, None, None] * np.eye(2),
    )


def dive_of(track, check=PASSED, start_s=START_S, findings=(), **keys):
    mission, none = Mission(**keys), np.empty(0)
    solution = Solution(
        method="full",
        start_s=start_s,
        plane=mission.plane,
        smoothed=track,
        realtime=track,
        dead_reckoning_ne_m=np.c_[track.north_m, track.east_m],
        residuals=Residuals(
            beacon=none.astype(str), range_m=none, residual_m=none, accepted=none.astype(bool), reason=none.astype(str)
        ),
        calibration=Calibration({"sound_speed": Parameter(1500, 15, "m/s", 1500, 15, False)}, {}),
        current=None,
        check=check,
        findings=findings,
    )
    return Dive("made-up", Log(start_s), mission, solution)


def write_tables(folder, origin="origin: {latitude: 40.64, longitude: -8.79}", start_s=START_S, **more):
    """Two minutes due north at 1 m/s and 5 m deep, with exact ranges in metres to two beacons."""
    time_s = np.arange(0, 120.1, 0.5)
    pings_s, beacon = np.arange(1.0, 120, 2), np.tile(["A", "B"], 30)
    tables = {
        "attitude": {"time": time_s, "heading_deg": 0.0},
        "propeller": {"time": time_s, "rpm": 1000.0},
        "depth": {"time": time_s, "depth": 5.0},
        "ranges": {
            "time": pings_s,
            "beacon": beacon,
            "range": np.hypot(pings_s - np.where(beacon == "A", -50, 170), 100),
        },
    }
    folder.mkdir(parents=True)
    for name, columns in (tables | more).items():
        pd.DataFrame(columns | {"time": columns["time"] + start_s}).to_csv(folder / f"{name}.csv", index=False)
    (folder / "mission.yaml").write_text(
        f"{origin}\nstart: {{north: 0, east: 0, sigma: 0.5}}\nbeacons:\n"
        "- {id: A, north: -50, east: 100, depth: 5, sigma: 0.1}\n"
        "- {id: B, north: 170, east: 100, depth: 5, sigma: 0.1}\n"
    )
    return folder
