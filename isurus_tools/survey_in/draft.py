"""The user's mission file: unfinished when it comes in, with its beacons located when it goes out."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from isurus_core.errors import InputError
from isurus_core.geodesy import TangentPlane
from isurus_core.mission import Beacon, Mission, dump_mission
from isurus_core.mission.files import dump_yaml, parse_yaml, read_text, validate
from isurus_core.mission.schema import MAX_BEACONS, Origin
from isurus_sim.schema import Simulation, with_grids_from
from isurus_smoother.results.folders import as_seen_from

_PLACE_KEYS = {"north", "east", "latitude", "longitude"}


class _Keys(Mission):
    simulation: Simulation | None = None


@dataclass(frozen=True)
class Draft:
    mission: Mission  # a beacon with no first guess stands at the origin
    guessed: frozenset[str]
    simulation: Simulation | None
    lacks_origin: bool
    by_latitude: bool  # the first guesses

    def with_beacons(self, ids: Iterable[str]) -> "Draft":
        """With those that the mission does not have yet."""
        known = [beacon.id for beacon in self.mission.beacons]
        added = [name for name in ids if name not in known]
        if len(known) + len(added) > MAX_BEACONS:
            raise InputError(f"the pings and the mission name more than the limit of {MAX_BEACONS} beacons")
        beacons = (*self.mission.beacons, *(Beacon(id=name, north=0, east=0) for name in added))
        return replace(self, mission=self.mission.model_copy(update={"beacons": beacons}))

    def with_origin(self, plane: TangentPlane) -> "Draft":
        longitude_deg = (plane.longitude_deg + 180) % 360 - 180
        origin = Origin(latitude=round(plane.latitude_deg, 8), longitude=round(longitude_deg, 8))
        return replace(self, mission=self.mission.model_copy(update={"origin": origin}))


def read_draft(path: Path) -> Draft:
    keys = parse_yaml(read_text(path), str(path))
    spelt = {key.strip().lower(): key for key in keys}
    listed = keys.get(spelt.get("beacons", ""))
    guessed, geodetic = [], []
    for beacon in listed if isinstance(listed, list) else ():
        given = {key.strip().lower(): key for key in beacon} if isinstance(beacon, dict) else {"north": ""}
        guessed.append(bool(_PLACE_KEYS & given.keys()))
        if not guessed[-1] and not beacon.get(given.get("moving", "")):
            beacon |= {"north": 0, "east": 0}
        elif "latitude" in given and "longitude" in given:
            geodetic.append({name: beacon[given[name]] for name in ("latitude", "longitude")})
    lacks_origin = keys.get(spelt.get("origin", "")) is None
    if lacks_origin and geodetic:
        keys[spelt.get("origin", "origin")] = geodetic[0]
    read, home = validate(_Keys, keys, str(path)), path.resolve().parent

    # The result lies in another folder, from which these files must still be found.
    own: dict[str, Any] = {key: getattr(read, key) for key in read.model_fields_set - {"simulation"}}
    if read.message_files:
        own["message_files"] = [str(home / name) for name in read.message_files]
    if read.chart:
        own["chart"] = str(home / read.chart)
    simulation = with_grids_from(read.simulation, home) if read.simulation else None
    ids = frozenset(beacon.id for beacon, placed in zip(read.beacons, guessed, strict=True) if placed)
    return Draft(Mission(**own), ids, simulation, lacks_origin, bool(geodetic))


def mission_text(mission: Mission, simulation: Simulation | None, folder: Path) -> str:
    """Of a file that is to lie in `folder`."""
    text = dump_yaml(as_seen_from(folder, yaml.safe_load(dump_mission(mission))))
    if simulation is None:
        return text
    keys = as_seen_from(folder, {"simulation": simulation.model_dump(mode="json", exclude_unset=True)})
    return text + yaml.safe_dump(keys, sort_keys=False, allow_unicode=True)
