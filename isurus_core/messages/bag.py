"""Writes rosbag2 folders with MCAP storage."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from typing_extensions import Self

from isurus_core.errors import InputError
from isurus_core.messages import topics
from isurus_core.messages.convert import PLAIN, Sample
from isurus_core.messages.definitions import bag_definition, typestore
from isurus_core.messages.encode import Encoder
from isurus_core.messages.mcap_file import McapFile
from isurus_core.messages.topics import Topic
from isurus_core.mission.schema import Mission, Mounts

_STORAGE_NAME = "bag_{}.mcap"
_METADATA = "metadata.yaml"
_INFORMATION = "rosbag2_bagfile_information"
_FOR_EVER = {"sec": 9223372036, "nsec": 854775807}


def require_unused(*paths: Path) -> None:
    for path in paths:
        if path.exists() and not (path.is_dir() and not any(path.iterdir())):
            raise InputError(f"{path} exists, and a recording is never overwritten: choose another folder")


class BagWriter:
    """A new bag in `folder`, which holds the definitions of its messages and, as its first one, the mission file.

    `epoch_ns` is the stamp of `time_s` 0. What was written before a `flush` survives if the process is killed.
    With `goes_on`, a bag that is there already gets a further file.
    """

    def __init__(
        self,
        folder: Path,
        mission_text: str | None,
        epoch_ns: int,
        namespace: str = "",
        mounts: Mounts | None = None,
        mission: Mission = PLAIN,
        goes_on: bool = False,
    ) -> None:
        if not goes_on:
            require_unused(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.encoder = Encoder(epoch_ns, namespace, Mission(mounts=mounts) if mounts else mission)
        for path in folder.glob(_STORAGE_NAME.format("*")):
            if not path.stat().st_size:  # of a try while the disk was full
                path.unlink()
        self._number = next(number for number in count() if not (folder / _STORAGE_NAME.format(number)).exists())
        self._earlier = self._take_earlier_metadata()
        self._mcap = McapFile(folder / _STORAGE_NAME.format(self._number))
        self._schemas: dict[str, int] = {}
        self._channels: dict[Topic, int] = {}
        self._foreign: dict[str, tuple[str, str]] = {}  # the definition and the hash of each type that is not ours
        if mission_text is not None:
            self.write(topics.MISSION, epoch_ns, self.encoder.text(mission_text))
            self.flush()

    def record(self, now_s: float, samples: Iterable[Sample]) -> None:
        """Samples that arrive at `now_s`. Each keeps its own time as its stamp."""
        now_ns, encode, write = self.encoder.stamp_ns(now_s), self.encoder.encode, self.write
        for sample in samples:
            for topic, data in encode(sample):
                write(topic, now_ns, data)

    def define(self, message_type: str, definition: str) -> None:
        """Makes a type known, in the form that a bag stores. One that Isurus has just so keeps its comments."""
        if message_type not in self._foreign and message_type not in self._schemas:
            store = get_typestore(Stores.EMPTY)
            store.register(get_types_from_msg(definition, message_type))
            digest, ours = store.hash_rihs01(message_type), typestore()
            if message_type not in ours.fielddefs or ours.hash_rihs01(message_type) != digest:
                self._foreign[message_type] = definition, digest

    def write(self, topic: Topic, received_ns: int, data: bytes) -> None:
        """One message, as CDR."""
        self._mcap.add_message(self._channels.get(topic) or self._add_channel(topic), received_ns, data)

    def write_all(self, topic: Topic, received_ns: NDArray[np.int64], rows: NDArray[np.uint8]) -> None:
        """Messages of one length, each a row of CDR."""
        self._mcap.add_messages(self._channels.get(topic) or self._add_channel(topic), received_ns, rows)

    @property
    def counts(self) -> Counter[Topic]:
        return Counter({topic: self._mcap.count(channel) for topic, channel in self._channels.items()})

    def flush(self) -> None:
        self._mcap.flush()

    @property
    def size_bytes(self) -> int:
        return self._mcap.file.tell()

    def fileno(self) -> int:
        return self._mcap.file.fileno()

    def close(self) -> None:
        with self._mcap.file:
            self.flush()
            metadata = self._metadata()
            self._mcap.finish("rosbag2", {"serialized_metadata": yaml.safe_dump(metadata, sort_keys=False)})
        # Metadata that left out a file would hide it from rosbag2's tools. Without any, they ask for a reindex.
        if self._earlier or not self._number:
            whole = _joined(self._earlier, metadata) if self._earlier else metadata
            text = yaml.safe_dump({_INFORMATION: whole}, sort_keys=False)
            (self.folder / _METADATA).write_text(text, encoding="utf-8")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take_earlier_metadata(self) -> dict[str, Any] | None:
        """That of the files before this one, if all were closed. Its file is removed, since it will be out of date."""
        path, earlier = self.folder / _METADATA, None
        with suppress(OSError, yaml.YAMLError, TypeError, KeyError):
            earlier = yaml.safe_load(path.read_bytes())[_INFORMATION]
            earlier = earlier if len(earlier["files"]) == self._number else None
        path.unlink(missing_ok=True)
        return earlier

    def _add_channel(self, topic: Topic) -> int:
        if topic.type not in self._schemas:
            definition = (
                self._foreign[topic.type][0] if topic.type in self._foreign else bag_definition(topic.type)
            ).encode()
            self._schemas[topic.type] = self._mcap.add_schema(topic.type, definition)
        self._channels[topic] = self._mcap.add_channel(
            topic.resolve(self.encoder.namespace),
            self._schemas[topic.type],
            {"offered_qos_profiles": _offered_qos(topic), "topic_type_hash": self._hash(topic.type)},
        )
        return self._channels[topic]

    def _hash(self, message_type: str) -> str:
        foreign = self._foreign.get(message_type)
        return foreign[1] if foreign else typestore().hash_rihs01(message_type)

    def _metadata(self) -> dict[str, Any]:
        first_ns, last_ns = self._mcap.span_ns()
        name = _STORAGE_NAME.format(self._number)

        def span() -> dict[str, Any]:
            return {
                "starting_time": {"nanoseconds_since_epoch": first_ns},
                "duration": {"nanoseconds": last_ns - first_ns},
                "message_count": self.counts.total(),
            }

        return {
            "version": 8,
            "storage_identifier": "mcap",
            **span(),
            "topics_with_message_count": [
                {
                    "topic_metadata": {
                        "name": topic.resolve(self.encoder.namespace),
                        "type": topic.type,
                        "serialization_format": "cdr",
                        "offered_qos_profiles": _offered_qos(topic),
                        "type_description_hash": self._hash(topic.type),
                    },
                    "message_count": messages,
                }
                for topic, messages in self.counts.items()
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [name],
            "files": [{"path": name, **span()}],
            "custom_data": None,
            "ros_distro": "",
        }


def _joined(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    files = earlier["files"] + later["files"]
    starts_ns = [file["starting_time"]["nanoseconds_since_epoch"] for file in files]
    end_ns = max(start_ns + file["duration"]["nanoseconds"] for start_ns, file in zip(starts_ns, files, strict=True))
    counted: dict[tuple[str, str], dict[str, Any]] = {}
    for entry in earlier["topics_with_message_count"] + later["topics_with_message_count"]:
        topic = entry["topic_metadata"]["name"], entry["topic_metadata"]["type"]
        counted.setdefault(topic, entry | {"message_count": 0})["message_count"] += entry["message_count"]
    return later | {
        "starting_time": {"nanoseconds_since_epoch": min(starts_ns)},
        "duration": {"nanoseconds": end_ns - min(starts_ns)},
        "message_count": earlier["message_count"] + later["message_count"],
        "topics_with_message_count": list(counted.values()),
        "relative_file_paths": [file["path"] for file in files],
        "files": files,
    }


def _offered_qos(topic: Topic) -> str:
    """How `ros2 bag play` is to publish: reliably, and transient-local if the topic is latched."""
    profile = {
        "history": 1,
        "depth": 10,
        "reliability": 1,
        "durability": 1 if topic.latched else 2,
        "deadline": dict(_FOR_EVER),
        "lifespan": dict(_FOR_EVER),
        "liveliness": 1,
        "liveliness_lease_duration": dict(_FOR_EVER),
        "avoid_ros_namespace_conventions": False,
    }
    return yaml.safe_dump([profile], sort_keys=False)
