"""Runs a program as a user would, and measures it."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from isurus_core.threads import LIMITS
from isurus_core.worker import core_count

ROOT = Path(__file__).resolve().parents[2]
Words = Sequence[str | Path]

# A child's peak memory counts what its parent held at the fork, so a small process stands between.
_MEASURE = """
import resource, subprocess, sys, time
begun_s = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - begun_s, used.ru_utime + used.ru_stime, used.ru_maxrss / 1e3, status)
"""


class Used(NamedTuple):
    clock_s: float
    cpu_s: float
    peak_mb: float
    remark: str = ""


def measured(*programs: Words, **variables: str) -> Used:
    """Python with each list of arguments in turn, in an empty folder. No limit on the threads is passed on."""
    unset = *LIMITS, "PYTHONDONTWRITEBYTECODE", "NUMBA_CACHE_DIR"  # an installed package has its byte code
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    total = Used(0, 0, 0)
    for words in programs:
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-S", "-c", _MEASURE, sys.executable, *words]
            done = subprocess.run(command, cwd=folder, env=environment | variables, capture_output=True, text=True)
        clock_s, cpu_s, peak_mb, status = map(float, done.stdout.split())
        last_line = done.stderr.strip().rpartition("\n")[2]
        remark = f"exit status {status:.0f}: {last_line[:150]}" if status else total.remark
        total = Used(total.clock_s + clock_s, total.cpu_s + cpu_s, max(total.peak_mb, peak_mb), remark)
    return total


def median(runs: Sequence[Used]) -> Used:
    return sorted(runs)[len(runs) // 2]


@contextmanager
def busy_cores() -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(core_count()):
            spinning = stack.enter_context(subprocess.Popen([sys.executable, "-S", "-c", "while True: pass"]))
            stack.callback(spinning.kill)
        yield


@contextmanager
def installed() -> Iterator[tuple[str, Used]]:
    """The folder of a new install, and what it took. pip builds in the source's folder, so it gets a copy."""
    with tempfile.TemporaryDirectory() as folder:
        left_out = shutil.ignore_patterns(".*", "__pycache__", "build")
        source, site = shutil.copytree(ROOT, Path(folder, "source"), ignore=left_out), Path(folder, "site")
        used = measured(["-m", "pip", "install", "-q", "--no-deps", "-t", site, source])
        if used.remark:
            raise RuntimeError(f"pip failed with {used.remark}")
        yield str(site), used
