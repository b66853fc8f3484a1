import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from isurus_core.errors import InputError
from isurus_core.output import result_folder

FIRST = {"a.csv": "1", "stale.nc": "1", "bag/part.mcap": "1", "old/x": "1"}
SECOND = {"a.csv": "2", "bag/part.mcap": "2", "new/y": "2"}


def write(out, files, command="smooth", inputs=()):
    with result_folder(out, command, inputs) as folder:
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)


def everything(out):
    return {path.relative_to(out).as_posix(): path.is_file() and path.read_text() for path in out.rglob("*")}


def visible(out):
    return {name: text for name, text in everything(out).items() if text and not name.startswith(".")}


def test_running_again_replaces_the_earlier_result_and_nothing_else(tmp_path):
    write(tmp_path, FIRST)
    write(tmp_path, {"truth.csv": "t"}, "simulate")
    (tmp_path / "notes.txt").write_text("mine")
    write(tmp_path, SECOND)
    assert visible(tmp_path) == SECOND | {"truth.csv": "t", "notes.txt": "mine"}
    assert not (tmp_path / "old").exists()


@pytest.mark.parametrize(
    ("name", "message"), [("a.csv", "was changed after"), ("new/y", "not written by"), ("new/z", "not written by")]
)
def test_the_users_files_are_never_overwritten(tmp_path, name, message):
    write(tmp_path, FIRST)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = everything(tmp_path)
    with pytest.raises(InputError, match=message):
        write(tmp_path, SECOND)
    assert everything(tmp_path) == before


def test_a_second_command_at_the_same_time_is_refused_and_the_first_delivers(tmp_path):
    with result_folder(tmp_path, "smooth") as folder:
        (folder / "a.csv").write_text("first")
        with pytest.raises(InputError, match="another isurus smooth is writing"):
            write(tmp_path, SECOND)
        write(tmp_path, {"truth.csv": "t"}, "simulate")
    assert visible(tmp_path) == {"a.csv": "first", "truth.csv": "t"}


def test_commands_that_collide_leave_one_whole_result(tmp_path):
    def keep_writing(number):
        delivered = 0
        for _ in range(10):
            with suppress(InputError):
                write(tmp_path, {f"{name}.csv": str(number) for name in "abcde"}, ["smooth", "plan"][number % 2])
                delivered += 1
        return delivered

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(keep_writing, range(6)))
    assert len(visible(tmp_path)) == 5 and len(set(visible(tmp_path).values())) == 1


def test_an_edited_file_that_is_not_in_the_way_stays(tmp_path):
    write(tmp_path, FIRST)
    (tmp_path / "stale.nc").write_text("mine")
    write(tmp_path, SECOND)
    assert visible(tmp_path) == SECOND | {"stale.nc": "mine"}


def test_another_commands_file_is_not_overwritten(tmp_path):
    write(tmp_path, {"report.html": "plan"}, "plan")
    with pytest.raises(InputError, match="not written by isurus smooth"):
        write(tmp_path, {"report.html": "dive"})


def test_an_input_stays_even_if_the_command_wrote_it(tmp_path):
    write(tmp_path, FIRST)
    for name in ("a.csv", "bag"):
        with pytest.raises(InputError, match="is an input"):
            write(tmp_path, SECOND, inputs=[tmp_path / name])
    write(tmp_path, SECOND, inputs=[tmp_path / "old", tmp_path, None])
    assert visible(tmp_path) == SECOND | {"old/x": "1"}


def test_a_failure_leaves_no_folder(tmp_path):
    with pytest.raises(KeyboardInterrupt), result_folder(tmp_path / "a" / "b", "smooth") as folder:
        (folder / "half.csv").write_text("1")
        raise KeyboardInterrupt
    assert everything(tmp_path) == {}


def test_a_file_as_the_folder_is_refused(tmp_path):
    (tmp_path / "file").write_text("mine")
    for out in (tmp_path / "file", tmp_path / "file" / "below"):
        with pytest.raises(InputError, match="must name a folder"):
            write(out, FIRST)


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("step", range(11))
def test_an_interrupt_at_any_rename_restores_the_earlier_result(tmp_path, monkeypatch, step, after):
    write(tmp_path, FIRST)
    before, calls, rename = everything(tmp_path), iter(range(100)), Path.rename

    def interrupted(source, target):
        now = next(calls) == step
        if after or not now:
            rename(source, target)
        if now:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, SECOND)
    assert everything(tmp_path) == before


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))", 1),
        ("signal.raise_signal(signal.SIGTERM)", 128 + signal.SIGTERM),
    ],
)
def test_no_room_or_termination_leaves_the_earlier_result(tmp_path, fault, status):
    write(tmp_path, FIRST)
    before = everything(tmp_path)
    script = f"""
import pathlib, resource, signal, sys
from isurus_core.output import result_folder
with result_folder(pathlib.Path(sys.argv[1]), "smooth") as folder:
    {fault}
    (folder / "a.csv").write_text("2" * 5000)
"""
    run = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True)
    assert run.returncode == status
    assert status != 1 or "Nothing there was changed" in run.stderr
    assert everything(tmp_path) == before


def test_what_a_killed_run_left_is_cleared_by_the_next_but_not_what_a_running_one_holds(tmp_path):
    killed = f"""
import os, pathlib, signal
from isurus_core.output import result_folder
with result_folder(pathlib.Path({str(tmp_path)!r}), "smooth") as folder:
    (folder / "half.csv").write_text("time")
    os.kill(os.getpid(), signal.SIGKILL)
"""
    with result_folder(tmp_path, "plan") as running:
        assert subprocess.run([sys.executable, "-c", killed], check=False).returncode == -9
        (left,) = tmp_path.glob(".isurus-smooth-partial-*")
        write(tmp_path, FIRST)
        assert running.exists() and not left.exists()


def test_the_folder_of_a_run_on_another_machine_stays_for_a_day(tmp_path):
    old, running = tmp_path / ".isurus-smooth-partial-afar-old", tmp_path / ".isurus-smooth-partial-afar-running"
    old.mkdir()
    running.mkdir()
    os.utime(old, (0, 0))
    write(tmp_path, FIRST)
    assert running.exists() and not old.exists()
