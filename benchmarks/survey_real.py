"""python -m benchmarks.survey_real FOLDER

survey-in on two real surveys that have no truth, in FOLDER's `garpos` and `seatrac`. Each fifth of a survey in turn is
left out, and its ranges are predicted from the rest. Then the two halves of the survey are located apart.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

from isurus_core.frames import ELLIPSE_95
from isurus_tools.survey_in.boat import Boat
from isurus_tools.survey_in.draft import read_draft
from isurus_tools.survey_in.locate import Survey, locate
from isurus_tools.survey_in.normal_points import judged_by
from isurus_tools.survey_in.pings import read_pings
from isurus_tools.survey_in.replies import replies_of

_FOLDS = 5
_PLAIN = "time", "beacon", "travel_time", "north", "east"
GARPOS = yaml.safe_load("""
origin: {latitude: 34.96166667, longitude: 139.26333333}
inputs:
  ranges:
    fields: {time: ST, beacon: MT, travel_time: TT, reply_time: RT, reply_north: ant_n1, reply_east: ant_e1,
             reply_up: ant_u1, reply_heading_deg: head1, reply_pitch_deg: pitch1, reply_roll_deg: roll1}
  gnss: {fields: {north: ant_n0, east: ant_e0, up: ant_u0}}
  attitude: {fields: {heading_deg: head0, pitch_deg: pitch0, roll_deg: roll0}}
""")
SEATRAC = yaml.safe_load("""
origin: {latitude: 40.2385, longitude: -111.739}
sound_speed: 1427
inputs:
  ranges:
    fields:
      beacon: remote_beacon_id
      travel_time: {field: range_time, scale: 1.0e-7}
      bearing_deg: {field: azimuth, scale: 0.1}
  gnss: {file: gps_data.csv}
  attitude:
    fields:
      heading_deg: {field: yaw, scale: 0.1}
      pitch_deg: {field: pitch, scale: 0.1}
      roll_deg: {field: roll, scale: 0.1}
""")
GARPOS_SHIP = Boat(forward_m=1.5547, starboard_m=-1.269, down_m=23.7295)


def _plain(keys: dict) -> dict:
    """With the travel times and the place at the ping, and nothing else."""
    inputs = {name: keys["inputs"][name] | {"fields": {}} for name in ("ranges", "gnss")}
    for name, given in inputs.items():
        rules = keys["inputs"][name].get("fields", {}).items()
        given["fields"] = {key: rule for key, rule in rules if key in _PLAIN}
    return keys | {"inputs": inputs}


def score(name: str, path: Path, keys: dict, boat: Boat, cast: Path | None = None) -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        yaml.safe_dump(keys, file)
        draft = read_draft(Path(file.name))
    pings = read_pings(path, draft.mission).pings
    mission = draft.with_beacons(sorted(set(pings.beacon.tolist()))).mission
    share = np.arange(len(pings)) / len(pings)

    def without(rows: np.ndarray) -> Survey:
        return locate(replace(pings, fault=np.where(rows, "left_out", pings.fault)), mission, [], boat, cast)

    misses_m = []
    for fold in range(_FOLDS):
        survey = without(left_out := np.floor(_FOLDS * share) == fold)
        replies = replies_of(pings, [each.stated for each in survey.located.values()], mission.sound_speed, boat)
        misses_m += judged_by(survey.fit, replies).residual[left_out[replies.ping]].tolist()
    median_m, most_m = np.percentile(np.abs(misses_m), [50, 95])
    print(f"{name}: {len(misses_m)} pings left out miss by a median {median_m:.2f} m, and 95 % by under {most_m:.2f} m")

    whole, early, late = (without(rows).located for rows in (share < 0, share >= 0.5, share < 0.5))
    for beacon, found in whole.items():
        line = f"  {beacon:4} north {found.place_m.real:8.2f}, east {found.place_m.imag:8.2f} ± {found.sigma_m:.2f} m,"
        line += f" depth {found.depth_m:8.2f} ± {found.depth_sigma_m:.2f} m"
        if beacon in early and beacon in late:
            one, other = early[beacon], late[beacon]
            apart_m = np.array([(one.place_m - other.place_m).real, (one.place_m - other.place_m).imag])
            inside = apart_m @ np.linalg.solve(one.cov_ne_m2 + other.cov_ne_m2, apart_m) < ELLIPSE_95**2
            line += f"; the halves lie {np.hypot(*apart_m):.2f} m apart, {'inside' if inside else 'OUTSIDE'} their 95 %"
        print(line, flush=True)


def main() -> None:
    garpos, seatrac = (Path(sys.argv[1], name) for name in ("garpos", "seatrac"))
    score("GARPOS", garpos / "obs.csv", GARPOS, GARPOS_SHIP, garpos / "svp.csv")
    score("GARPOS, the map alone", garpos / "obs.csv", GARPOS, Boat())
    score("GARPOS, times and places alone", garpos / "obs.csv", _plain(GARPOS), Boat())
    score("SeaTrac", seatrac / "modem_data.csv", SEATRAC, Boat())
    score("SeaTrac, times and places alone", seatrac / "modem_data.csv", _plain(SEATRAC), Boat())


if __name__ == "__main__":
    main()
