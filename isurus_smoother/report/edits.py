"""What a page needs to write the edit for a stretch that its reader selects."""

from typing import Any

from isurus_core.mission.edits import MADE_OF
from isurus_core.streams import LOGGED
from isurus_smoother.results.dive import Dive


def editable(dive: Dive) -> dict[str, Any]:
    log, mission = dive.log, dive.mission
    # A stream may be held as several, such as an echogram's two beams.
    streams = [name for name in LOGGED if len(log.stream(name)) or any(held.startswith(name) for held in log.payload)]
    known_as = {stream: name for name, stream in MADE_OF.items()}
    later_places = tuple(f"{move.id}#" for move in mission.edits.moved_beacons)
    return {
        "start": dive.solution.start_s,
        "streams": [known_as.get(name, name) for name in streams],
        "beacons": [beacon.id for beacon in mission.beacons if not beacon.id.startswith(later_places)],
    }
