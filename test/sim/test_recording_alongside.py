"""The process that writes the recording while the command flies on."""

import errno
from multiprocessing import active_children

import pytest

from isurus_core.errors import InputError, NoResultError
from isurus_sim.recording import record
from isurus_sim.scenario import load_scenario


def files_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["front", "usbl"])
def test_it_writes_the_same_files(tmp_path, name):
    scenario = load_scenario(name).changed({"simulation.duration": 45})
    record(scenario, 1, tmp_path / "one")
    record(scenario, 1, tmp_path / "two", on_two_cores=True)
    assert len(files_of(tmp_path / "one")) >= 5
    assert files_of(tmp_path / "two") == files_of(tmp_path / "one")


def test_its_errors_are_raised_here(tmp_path):
    (tmp_path / "bag").write_text("mine")
    with pytest.raises(InputError, match="never overwritten"):
        record(load_scenario("demo"), 1, tmp_path, on_two_cores=True)
    (tmp_path / "bag").unlink()
    (tmp_path / "truth.csv").symlink_to("/dev/full")
    with pytest.raises(OSError) as raised:
        record(load_scenario("demo"), 1, tmp_path, on_two_cores=True)
    assert raised.value.errno == errno.ENOSPC


def test_its_death_is_no_success(tmp_path):
    def kill(time_s):
        for process in active_children():
            process.kill()

    with pytest.raises(NoResultError, match="ended early"):
        record(load_scenario("demo"), 1, tmp_path, kill, on_two_cores=True)


def test_an_interruption_ends_it(tmp_path):
    def interrupt(time_s):
        if time_s > 100:
            assert active_children()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        record(load_scenario("demo"), 1, tmp_path, interrupt, on_two_cores=True)
    assert not active_children()
