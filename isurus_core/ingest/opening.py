"""Finds a log's formats and its mission, and reads its bag."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from isurus_core.findings import Finding
from isurus_core.formats import formats_of
from isurus_core.formats.bags import Bag, Wanted
from isurus_core.formats.bags.bag import is_of_a_bag
from isurus_core.formats.format import Format, log_folder
from isurus_core.ingest import (
    calibrated,
    choosing,
    from_topics,
    own_bags,
)
from isurus_core.ingest.transforms import LINK_PATHS, is_moving_tf
from isurus_core.mission import Mission, load_mission, parse_mission
from isurus_core.mission.files import parse_keys
from isurus_core.mission.validation import validate
from isurus_core.streams import LOGGED


@dataclass(frozen=True)
class Opened:
    path: Path
    formats: list[Format]
    mission: Mission
    home: Path  # the folder from which the mission names its files
    mission_path: Path | None = None
    mission_source: str | None = None
    bag: Bag | None = None
    own: bool = False  # our logger recorded it
    # For each stream, the topics or tables that were found to be something else.
    passed_over: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    simulated_density: float | None = None  # by which our simulator made the pressures, whatever its ocean held
    notes: tuple[Finding, ...] = ()

    def with_topics(self, streams: Iterable[str] = LOGGED, series: str | None = None) -> "Opened":
        """With its bag read for those streams, and for all of the topic `series`."""
        inputs = self.mission.inputs
        for_streams = partial(from_topics.wanted_fields, inputs, list(streams))

        def wanted(topic: str, message_type: str) -> set[str] | None:
            fields = for_streams(topic, message_type)
            return {"*", *(fields or ())} if series and choosing.is_named(topic, series) else fields

        bag = self._read(wanted, [self.home / name for name in self.mission.message_files])
        if bag and series is None and from_topics.needs_moving_tf(bag.channels, inputs):
            again = self._read(lambda *topic: LINK_PATHS if is_moving_tf(*topic) else None, []) or bag
            both = zip(bag.channels, again.channels, strict=False)
            bag = replace(bag, channels=[new if is_moving_tf(new.topic, new.type) else old for old, new in both])
        return replace(self, bag=bag)

    def _read(self, wanted: Wanted, message_files: list[Path]) -> Bag | None:
        return next(filter(None, (each.topics(wanted, message_files) for each in self.formats)), None)


def open_log(path: Path, mission_path: Path | None) -> Opened:
    formats = formats_of(path)
    mission_path = mission_path or mission_in(path)
    mission = load_mission(mission_path) if mission_path else Mission()
    source = str(mission_path) if mission_path else None
    if implied := {key: value for each in formats for key, value in each.mission_keys().items()}:
        source = source or f"what the files of {path} say"
        mission = validate(Mission, implied | mission.model_dump(exclude_unset=True), source)
    home = mission_path.parent if mission_path else log_folder(path)
    opened = Opened(path, formats, mission, home, mission_path, source).with_topics()
    recorded = own_bags.recorded_mission(opened.bag) if opened.bag else None
    if recorded:
        opened = _as_our_logger_kept_it(opened, recorded)
    return replace(opened, mission=_for_this_dive(opened, recorded)) if opened.mission.calibrated_on else opened


def mission_in(path: Path) -> Path | None:
    """A folder of loose bags may hold any dive's mission, so that counts only for the folder itself."""
    folder = log_folder(path).absolute()
    if path.is_file() and is_of_a_bag(path) and not (folder / "metadata.yaml").is_file() and folder.name != "bag":
        return None
    # The simulator and the logger keep the mission beside the folder `bag`.
    for each in [log_folder(path), folder.parent] if folder.name == "bag" else [log_folder(path)]:
        if found := [file for file in sorted(each.iterdir()) if file.name.lower() in ("mission.yaml", "mission.yml")]:
            return found[0]
    return None


def _as_our_logger_kept_it(opened: Opened, recorded: str) -> Opened:
    assert opened.bag
    channels = opened.bag.channels
    source = opened.mission_source or f"the mission recorded in {opened.path}"
    mission = opened.mission if opened.mission_source else parse_mission(recorded, source)
    keys = parse_keys(recorded, source)
    mission = own_bags.as_our_logger_kept_it(mission, keys, channels, opened.home, log_folder(opened.path))
    kept = replace(
        opened,
        mission=mission,
        mission_source=source,
        own=True,
        passed_over=defaultdict(set, own_bags.not_heard(mission, keys, channels)),
        simulated_density=keys.get("water_density", Mission().water_density)
        if own_bags.is_simulated(channels)
        else None,
    )
    read_alike = (mission.inputs, mission.message_files) == (opened.mission.inputs, opened.mission.message_files)
    return kept if read_alike else kept.with_topics()


def _for_this_dive(opened: Opened, recorded: str | None) -> Mission:
    """A calibrated mission holds nothing of any one dive, so that comes from the log's own missions."""
    mission = opened.mission
    if beside := mission_in(opened.path):
        mission = calibrated.for_this_dive(mission, load_mission(beside))
    if recorded:
        mission = calibrated.for_this_dive(mission, parse_mission(recorded, f"the mission recorded in {opened.path}"))
    return mission
