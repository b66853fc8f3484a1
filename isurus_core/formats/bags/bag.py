"""Finds a bag's files, reads them, and checks what was read against what the bag says it holds."""

import re
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import yaml

from isurus_core.errors import InputError
from isurus_core.findings import Finding
from isurus_core.formats.bags import mcap, ros1, sqlite
from isurus_core.formats.bags.channel import Channel, Channels, Outcome, Wanted
from isurus_core.formats.bags.definitions import Definitions
from isurus_core.formats.bags.packing import ZSTD_MAGIC, pieces
from isurus_core.formats.bags.steps import mend_steps_back
from isurus_core.formats.times import show_time
from isurus_core.progress import Advance, progress

_STORAGE = re.compile(r"(?!\.)(.*?)(?:_(\d+))?\.(?:mcap|db3|bag)(?:\.zstd|\.active)?", re.IGNORECASE)
_READERS: dict[bytes, Callable[[Path, Channels, Advance], Outcome]] = {
    mcap.MAGIC: mcap.read,
    sqlite.MAGIC: sqlite.read,
    ros1.MAGIC: ros1.read,
}


@dataclass(frozen=True)
class Bag:
    channels: list[Channel]
    findings: list[Finding]


@dataclass(frozen=True)
class _Stated:
    """What metadata.yaml says."""

    files: list[str] = field(default_factory=list)
    count: int | None = None
    end_s: float | None = None


def holds_bag(folder: Path) -> bool:
    return folder.is_dir() and any(_STORAGE.fullmatch(path.name) and path.is_file() for path in folder.iterdir())


def is_of_a_bag(path: Path) -> bool:
    return path.name == "metadata.yaml" or bool(_STORAGE.fullmatch(re.sub("-(wal|shm)$", "", path.name)))


def is_storage(path: Path) -> bool:
    with path.open("rb") as file:
        return is_of_a_bag(path) or file.read(16).startswith(tuple(_READERS))


def read_bag(path: Path, wanted: Wanted, message_files: Iterable[Path] = ()) -> Bag:
    """`path` is a bag's folder, or one storage file."""
    findings: list[Finding] = []
    stated = _read_metadata(path / "metadata.yaml", findings) if path.is_dir() else _Stated()
    files = _storage_files(path, stated, findings) if path.is_dir() else [path]
    if 0 < len(stated.files) < len(files):  # it was written before the recorder went on in further files
        stated = _Stated()
    channels = Channels(wanted, Definitions(message_files))
    found = channels.found.values()
    counts = []
    with progress(f"Reading {path.name}") as advance:
        for number, file in enumerate(files):
            channels.count_before_file = sum(map(len, found))
            outcome = _read_file(file, channels, partial(lambda n, share: advance((n + share) / len(files)), number))
            counts.append(outcome.stated_count)
            if outcome.cut:
                findings.append(_cut_short(file, found, stated.end_s if file == files[-1] else None))
            if outcome.damaged:
                message = f"{file.name} is damaged in {outcome.damaged} places, whose messages are lost"
                findings.append(Finding("bag_damaged", "warning", message, "Copy it from the vehicle again."))
    count = sum(map(len, found))
    for expected in (stated.count, None if None in counts else sum(filter(None, counts))):
        if expected not in (None, count):
            message = f"{count:,} messages were read, but the bag says that it holds {expected:,}"
            findings.append(Finding("count_mismatch", "warning", message, "Check that all of the bag was copied."))
            break
    findings += mend_steps_back(list(found), channels.falls)
    return Bag(sorted(found, key=lambda channel: channel.topic), findings)


def _read_metadata(path: Path, findings: list[Finding]) -> _Stated:
    if not path.is_file():
        return _Stated()
    try:
        about = yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        about = about["rosbag2_bagfile_information"]
        end_ns = about["starting_time"]["nanoseconds_since_epoch"] + about["duration"]["nanoseconds"]
        names = [re.split(r"[/\\]", name)[-1] for name in about["relative_file_paths"]]
        return _Stated(names, int(about["message_count"]), end_ns / 1e9)
    except (yaml.YAMLError, LookupError, TypeError, ValueError, OverflowError):
        message = "metadata.yaml cannot be read, so the storage files were read without it"
        findings.append(Finding("bad_metadata", "info", message, "Nothing is needed."))
        return _Stated()


def _storage_files(folder: Path, stated: _Stated, findings: list[Finding]) -> list[Path]:
    """In the order of recording. Of a file that is there both packed and unpacked, the one that is unpacked."""
    present: dict[str, Path] = {}
    parts: dict[str, tuple[str, int]] = {}
    for path in sorted(folder.iterdir(), reverse=True):
        if (match := _STORAGE.fullmatch(path.name)) and path.is_file():
            name = path.name.removesuffix(".zstd")
            # rosbag 1 puts each part's own date in its name.
            series = re.sub(r"\d{4}(-\d\d){5}$", "", match[1]) if match[2] else match[1]
            present[name] = path
            parts[name] = (series, int(match[2] or 0))
    listed = [name.removesuffix(".zstd") for name in stated.files]
    series = {parts[name][0] for name in listed if name in present} or {name for name, _ in parts.values()}
    names = sorted((name for name in present if parts[name][0] in series), key=parts.__getitem__)
    if len({parts[name] for name in names}) < len(names) or (len(series) > 1 and not set(listed) & set(present)):
        raise InputError(f"{folder} holds several recordings ({', '.join(names[:10])}): name one of them")
    missing = [name for name in listed if name not in present]
    if missing and len(names) < len(listed):
        message = f"metadata.yaml lists files that are not there: {', '.join(missing)}"
        findings.append(Finding("missing_file", "warning", message, "Copy the whole bag from the vehicle."))
    if others := sorted(set(present) - set(names)):
        message = f"these files are not listed in metadata.yaml, and are not read: {', '.join(others)}"
        findings.append(Finding("unlisted_file", "info", message, "To read such a file, name it as the log."))
    return [present[name] for name in names]


def _read_file(path: Path, channels: Channels, advance: Advance) -> Outcome:
    with path.open("rb") as file:
        magic = file.read(16)
        if magic.startswith(ZSTD_MAGIC) and path.suffix == ".zstd":
            file.seek(0)
            with tempfile.TemporaryDirectory() as folder:
                plain = Path(folder) / "unpacked"
                with plain.open("wb") as copy:
                    copy.writelines(pieces("zstd", file))
                try:
                    return _read_file(plain, channels, advance)
                except InputError as error:
                    raise InputError(str(error).replace(str(plain), str(path))) from None
    for start, read in _READERS.items():
        if magic.startswith(start):
            return read(path, channels, advance)
        if start.startswith(magic.rstrip(b"\0")):  # nothing had reached the disk yet
            return Outcome(cut=True)
    raise InputError(f"{path} is not a bag (MCAP, sqlite3 or ROS 1)")


def _cut_short(file: Path, channels: Iterable[Channel], end_s: float | None) -> Finding:
    last_s = max((channel.received_ns[-1] / 1e9 for channel in channels if len(channel)), default=None)
    lost = "no message survives"
    if last_s is not None:
        lost = f"it is read up to {show_time(last_s)}, and whatever it held after that is lost"
        if end_s is not None:
            lost = f"it is read up to {show_time(last_s)}, and the last {max(end_s - last_s, 0):.1f} s are lost"
    cure = "Nothing is needed if the recorder lost power; otherwise copy the file again."
    return Finding("bag_cut_short", "warning", f"{file.name} is cut short: {lost}", cure)
