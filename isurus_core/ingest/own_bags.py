"""What is special about a bag that our logger recorded: it is read as the nodes heard it."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from isurus_core.errors import InputError
from isurus_core.formats.bags import Bag, Channel
from isurus_core.ingest import choosing
from isurus_core.messages import topics
from isurus_core.mission import Mission
from isurus_core.mission.files import parse_keys
from isurus_core.mission.reading import Input, Inputs
from isurus_core.streams import KINDS


def recorded_mission(bag: Bag) -> str | None:
    for channel in bag.channels:
        if choosing.is_mission(channel.topic, channel.type) and len(channel):
            # Other people's vehicles have topics named `mission` too.
            with suppress(InputError, KeyError):
                text = str(channel.columns()["data"][0])
                if {key.lower() for key in parse_keys(text, channel.topic)} & set(Mission.model_fields):
                    return text
    return None


def is_simulated(channels: Sequence[Channel]) -> bool:
    return any(len(channel) and choosing.is_named(channel.topic, topics.TRUTH.name) for channel in channels)


def as_our_logger_kept_it(
    mission: Mission, recorded: dict[str, Any], channels: Sequence[Channel], home: Path, folder: Path
) -> Mission:
    """Our bags hold their own definitions, and under our name for it a sensor that `inputs` did not find."""
    filled = [channel for channel in channels if len(channel)]
    # The first release's logger, whose missions have no `record`, also put a remapped sensor there.
    maybe_remapped = not is_simulated(channels) and "record" not in recorded
    changed: dict[str, Input] = {}
    for stream in KINDS:
        given = choosing.given_for(mission.inputs, stream)
        ours = next((each for each in filled if choosing.is_named(each.topic, KINDS[stream].topic.name)), None)
        if given.file and ours and not (folder / given.file).is_file():
            changed[stream] = Input(use=given.use)
        elif given.topic and not any(choosing.is_named(channel.topic, given.topic) for channel in filled):
            flown = recorded["inputs"].get(stream, {}) if "record" in recorded and "inputs" in recorded else {}
            if ours and isinstance(flown, dict) and flown.get("topic") == KINDS[stream].topic.name:
                changed[stream] = given.model_copy(update={"topic": ours.topic})
            elif ours and maybe_remapped and not any(rule.field for rule in given.fields.values()):
                changed[stream] = given.model_copy(update={"topic": None})
            elif ours or stream != "attitude":
                changed[stream] = Input(use=given.use and ours is not None)
    update: dict[str, object] = {"inputs": mission.inputs.model_copy(update=changed)} if changed else {}
    if not all((home / name).exists() for name in mission.message_files):
        update["message_files"] = ()
    return mission.model_copy(update=update) if update else mission


def not_heard(mission: Mission, recorded: dict[str, Any], channels: Sequence[Channel]) -> dict[str, set[str]]:
    """For each stream, the topics that were recorded for another purpose, and that the nodes did not take for it."""
    if "record" not in recorded or (mission.inputs == Inputs() and not mission.record):
        return {}
    return {
        stream: {
            channel.topic for channel in channels if not choosing.is_named(channel.topic, KINDS[stream].topic.name)
        }
        for stream in KINDS
        if not choosing.given_for(mission.inputs, stream).topic
    }
