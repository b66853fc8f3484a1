"""Recordings, read into a `Log`."""

from pathlib import Path

import numpy as np

from isurus_core.errors import InputError
from isurus_core.log import Attitude, Depth, Gnss, Log, Propeller, Ranges, Velocity
from isurus_core.mission import Mission, load_mission
from isurus_core.readers.table import read_table
from isurus_core.samples import RangeKind

__all__ = ["read_log", "read_table"]


def read_log(path: Path, mission_path: Path | None = None) -> tuple[Log, Mission]:
    """The folder of tables at `path`, and the mission that goes with it."""
    if not (path / "attitude.csv").is_file():
        raise InputError(f"{path} holds no attitude.csv")
    mission = load_mission(mission_path or path / "mission.yaml")
    columns = {
        "attitude": (["heading_deg"], ["pitch_deg", "roll_deg"]),
        "propeller": (["rpm"], []),
        "velocity": (["forward", "starboard"], ["down"]),
        "depth": (["depth"], []),
        "ranges": (["beacon"], ["travel_time", "range"]),
        "gnss": (["latitude", "longitude"], ["sigma"]),
    }
    tables = {
        name: read_table(path / f"{name}.csv", required, optional, text=["beacon"])
        for name, (required, optional) in columns.items()
        if (path / f"{name}.csv").is_file()
    }
    start_s = min(float(table["time"][0]) for table in tables.values())
    streams: dict = {}
    for name, table in tables.items():
        time_s = table["time"] - start_s
        zero, unknown = np.zeros(len(time_s)), np.full(len(time_s), np.nan)
        if name == "attitude":
            angles = [np.radians(table.get(key, zero)) for key in ("heading_deg", "pitch_deg", "roll_deg")]
            streams[name] = Attitude(time_s, *angles)
        elif name == "propeller":
            streams[name] = Propeller(time_s, table["rpm"])
        elif name == "velocity":
            streams[name] = Velocity(time_s, np.c_[table["forward"], table["starboard"], table.get("down", zero)])
        elif name == "depth":
            streams[name] = Depth(time_s, table["depth"])
        elif name == "gnss":
            streams[name] = Gnss(time_s, table["latitude"], table["longitude"], table.get("sigma", unknown))
        else:
            timed = "travel_time" in table
            kind = np.full(len(time_s), RangeKind.TWO_WAY_TIME if timed else RangeKind.RANGE)
            value = table["travel_time" if timed else "range"]
            streams[name] = Ranges(time_s, table["beacon"], kind, value, unknown, np.full((len(time_s), 3), np.nan))
    return Log(start_s, **streams), mission
