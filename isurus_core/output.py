"""Writes a command's results whole or not at all.

Beside a result lies a record, `.isurus-COMMAND.json`, of the files that the command wrote and their hashes. A later run
of the same input replaces those files, if they are still as it wrote them, and no others.
"""

import errno
import fcntl
import fnmatch
import hashlib
import json
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from isurus_core.errors import InputError
from isurus_core.side_by_side import side_by_side

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_ABANDONED_AFTER_S = 24 * 3600

Record = dict[str, list[str]]  # for each file, by its path within the result: the hashes that mark it as ours


@dataclass(frozen=True)
class Claim:
    """What a command is about to write, by which it is refused a folder before it does the work."""

    files: Collection[str] = ()  # those that it will write
    likely: Collection[str] = ()  # patterns of those that it will write if the earlier run did
    identity: Collection[str] = ()  # texts of which any, if the earlier run had it too, shows the same input
    other_input: Callable[[Path], str] | None = None  # else this says what a folder holds, unless of the same input
    replace: bool = False  # the user's word that a result of another input may go


_ANY = Claim()


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


@contextmanager
def result_folder(out: Path, command: str, inputs: Iterable[Path | None] = (), claim: Claim = _ANY) -> Iterator[Path]:
    """An empty folder to write in. What it holds moves to `out` if the block ends without an error.

    `inputs` are the files and folders that the command reads: they stay, even if an earlier run wrote them.
    """
    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    read = [path.resolve() for path in inputs if path]
    work = None
    try:
        with _exit_when_terminated(), ExitStack() as held:
            work = _make_work_folder(out, command, held)
            with _locked(out):
                check_claim(out, command, read, claim)
            yield work / "new"
            with _locked(out):
                _deliver(work, out, command, read, claim)
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise InputError(f"cannot write to {out}: {error.strerror}. Nothing there was changed") from None
        raise
    finally:
        if work:
            shutil.rmtree(work, ignore_errors=True)
        _remove_if_empty(made)


def check_claim(out: Path, command: str, inputs: Iterable[Path], claim: Claim) -> None:
    """Raises the error that a run would meet when it came to deliver."""
    earlier = _read_record(_record_path(out, command))
    if not _is_same_input(out, command, claim):
        refuse_other_input(out, command, claim)
    names = [*claim.files, *(name for pattern in claim.likely for name in fnmatch.filter(earlier, pattern))]
    ours = {name for name in names if name in earlier and _is_intact(out / name, earlier[name])}
    read = [path.resolve() for path in inputs]
    for name in names:
        _refuse_if_taken(out, name, command, earlier, ours, read)


def refuse_other_input(out: Path, command: str, claim: Claim) -> None:
    if claim.replace or not any((out / name).exists() for name in _read_record(_record_path(out, command))):
        return
    if held := claim.other_input(out) if claim.other_input else f"what isurus {command} made of another input":
        raise InputError(f"{out} holds {held}. Nothing there was changed: choose another --out, or give --replace")


def _is_same_input(out: Path, command: str, claim: Claim) -> bool:
    """By the record alone."""
    try:
        earlier = set(json.loads(_record_path(out, command).read_text(encoding="utf-8"))["identity"])
    except (FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError):
        return False
    return not earlier.isdisjoint(_digests(claim)) or not (earlier or claim.identity or claim.other_input)


def _digests(claim: Claim) -> list[str]:
    """A text may be a path, and the record travels with the result."""
    return [hashlib.sha256(os.fsencode(text)).hexdigest() for text in claim.identity]


def _record_path(out: Path, command: str) -> Path:
    return out / f".isurus-{command}.json"


def written_by_isurus(folder: Path) -> set[str]:
    """The names of the files and folders there that are results of ours."""
    return {Path(name).parts[0] for record in folder.glob(".isurus-*.json") for name in _read_record(record)}


@contextmanager
def _locked(folder: Path, wait: bool = True) -> Iterator[bool | None]:
    """Gives False if another command holds the folder, and None if none can. The lock ends with the process."""
    descriptor = os.open(folder, os.O_RDONLY)
    free: bool | None = True
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except OSError as error:  # some network file systems have no locks
            free = False if isinstance(error, BlockingIOError) else None
        yield free
    finally:
        os.close(descriptor)


@contextmanager
def _exit_when_terminated() -> Iterator[None]:
    """SIGTERM would otherwise end the process with no clearing up."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _make_work_folder(out: Path, command: str, held: ExitStack) -> Path:
    """Inside `out`, so that delivery is by renaming and needs no room. It stays locked as long as `held` lasts."""
    prefix = f".isurus-{command}-partial-"
    try:
        out.mkdir(parents=True, exist_ok=True)
        with _locked(out):
            for other in out.glob(".isurus-*-partial-*"):
                with suppress(FileNotFoundError), _locked(other, wait=False) as free:
                    # The later of two results would replace the earlier before anyone had seen it.
                    if free is False and other.name.startswith(prefix):
                        raise InputError(f"another isurus {command} is writing to {out}: wait, or choose another --out")
                    if free is not False and _is_abandoned(other, has_locks=bool(free)):
                        shutil.rmtree(other, ignore_errors=True)
            work = Path(tempfile.mkdtemp(prefix=f"{prefix}{_this_machine()}-", dir=out))
            held.enter_context(_locked(work))
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"cannot write to {out}: a file is in the way, and --out must name a folder") from None
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror}") from None
    (work / "new").mkdir()
    return work


def _this_machine() -> str:
    return hashlib.sha256(os.fsencode(os.uname().nodename)).hexdigest()[:8]


def _is_abandoned(work: Path, has_locks: bool) -> bool:
    """Of a folder that no process here holds. A run on another machine may hold it unseen, through a shared disk."""
    is_from_here = f"-partial-{_this_machine()}-" in work.name
    return (has_locks and is_from_here) or time.time() - work.stat().st_mtime > _ABANDONED_AFTER_S


def _flush(paths: Iterable[Path]) -> None:
    for path in paths:
        with path.open("rb+") as file:
            os.fsync(file.fileno())


def _deliver(work: Path, out: Path, command: str, inputs: list[Path], claim: Claim) -> None:
    record_path = _record_path(out, command)
    earlier = _read_record(record_path)
    files = sorted(path for path in (work / "new").rglob("*") if path.is_file())
    new, _ = side_by_side(
        lambda: {path.relative_to(work / "new").as_posix(): [sha256(path)] for path in files}, lambda: _flush(files)
    )
    ours = {name for name, hashes in earlier.items() if _is_intact(out / name, hashes)}
    for name in new:
        _refuse_if_taken(out, name, command, earlier, ours, inputs)
    outdated = sorted(name for name in ours if not _is_input(out, name, inputs))

    # Were the power to fail between two renames, this record lets the next run replace the mixture.
    both = {name: earlier.get(name, []) + new.get(name, []) for name in earlier | new}
    for stage, record in (("both", both), ("final", new)):
        keys = {"format": 1, "identity": _digests(claim), "files": record}
        (work / stage).write_text(json.dumps(keys, indent=1) + "\n", encoding="utf-8")
    _flush([work / "both", work / "final"])

    moves = [(record_path, work / "earlier")] if record_path.exists() else []
    moves += [(work / "both", record_path)]
    moves += [(out / name, work / f"old-{index}") for index, name in enumerate(outdated)]
    moves += [(work / "new" / name, out / name) for name in new]
    moves += [(record_path, work / "both"), (work / "final", record_path)]
    try:
        _move_all(moves)
    finally:
        _remove_if_empty(out / folder for name in (*outdated, *new) for folder in Path(name).parents[:-1])
    if gone := [name for name in outdated if name not in new]:
        print(f"isurus: this run does not write {', '.join(gone)}, so the earlier run's are removed", file=sys.stderr)


def _refuse_if_taken(out: Path, name: str, command: str, earlier: Record, ours: set[str], inputs: list[Path]) -> None:
    path, top = out / name, Path(name).parts[0]
    if _is_input(out, name, inputs):
        raise InputError(f"{out / top} is an input, and the result would replace it: choose another --out")
    if os.path.lexists(path) and name not in ours:
        why = "was changed after isurus wrote it" if name in earlier else f"was not written by isurus {command}"
        raise InputError(f"{path} {why}, so it stays: move it away, or choose another --out")
    in_anothers_folder = top != name and not any(known.startswith(f"{top}/") for known in earlier)
    if in_anothers_folder and (out / top).exists() and ((out / top).is_file() or any((out / top).iterdir())):
        raise InputError(f"{out / top} was not written by isurus {command}: move it away, or choose another --out")


def _is_input(out: Path, name: str, inputs: list[Path]) -> bool:
    """Whether the file, or the result's subfolder that holds it, is being read."""
    return any(path.is_relative_to(out.resolve() / Path(name).parts[0]) for path in inputs)


def _is_intact(path: Path, hashes: list[str]) -> bool:
    return path.is_file() and not path.is_symlink() and sha256(path) in hashes


def _read_record(path: Path) -> Record:
    """A damaged record vouches for nothing."""
    try:
        files = json.loads(path.read_text(encoding="utf-8"))["files"]
        return {name: list(hashes) for name, hashes in files.items() if _stays_inside(Path(name))}
    except (FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError, AttributeError):
        return {}


def _stays_inside(path: Path) -> bool:
    return bool(path.parts) and not path.anchor and ".." not in path.parts


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    begun = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.rename(source)
        raise


def _remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
