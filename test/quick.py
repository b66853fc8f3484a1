"""`--quick` runs as many tests as fit in two minutes. Every run notes their times in pytest's cache for the next.

The files that differ from the last commit and the tests that last failed come first. Each other file, but for those
of the ROS graph, gets an equal share of the time that is left, and spends it on its quickest tests.
"""

import subprocess
import time
from collections import defaultdict
from itertools import accumulate

import pytest

PLANNED_S = 85.0  # on each worker; the rest is for collecting, and for tests that are slower than noted
LIMIT_S = 120.0
UNKNOWN_S = 1.0
KEY = "isurus/durations"


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run as many tests as fit in two minutes")


def pytest_configure(config):
    if getattr(config, "cache", None):
        config.pluginmanager.register(Quick(config))


def file_of(name):
    return name.partition("::")[0]


def chosen(names, noted_s, urgent, budget_s):
    """`noted_s` has the time of each test, and of each file's fixtures."""
    by_file = defaultdict(list)
    for name in sorted(names, key=lambda name: noted_s.get(name, UNKNOWN_S)):
        if name in urgent or not name.startswith("test/ros/"):
            by_file[file_of(name)].append(name)
    queue = []
    for file, tests in by_file.items():
        costs_s = [noted_s.get(name, UNKNOWN_S) for name in tests]
        costs_s[0] += noted_s.get(file, 0.0)
        for name, cost_s, spent_s in zip(tests, costs_s, accumulate(costs_s), strict=True):
            queue.append((name not in urgent, spent_s, cost_s, name))
    queue.sort()
    totals_s = accumulate(cost_s for _, _, cost_s, _ in queue)
    return {name for (*_, name), total_s in zip(queue, totals_s, strict=True) if total_s <= budget_s or name in urgent}


class Quick:
    def __init__(self, config):
        self.config = config
        self.begun_s = time.monotonic()
        self.measured_s = {}

    def changed_files(self):
        command = ["git", "status", "--porcelain", "--untracked-files=all", "test"]
        lines = subprocess.run(command, cwd=self.config.rootpath, capture_output=True, text=True).stdout.splitlines()
        return {line.split()[-1] for line in lines}

    def pytest_collection_modifyitems(self, config, items):
        if not config.getoption("quick"):
            return
        names = [item.nodeid for item in items]
        changed = self.changed_files()
        urgent = {name for name in names if file_of(name) in changed} | set(config.cache.get("cache/lastfailed", {}))
        workers = getattr(config, "workerinput", {}).get("workercount", 1)
        wanted = chosen(names, config.cache.get(KEY, {}), urgent, PLANNED_S * workers)
        config.hook.pytest_deselected(items=[item for item in items if item.nodeid not in wanted])
        first = set(map(file_of, urgent))
        items[:] = [item for item in items if item.nodeid in wanted]
        items.sort(key=lambda item: file_of(item.nodeid) not in first)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self):
        if self.config.getoption("quick") and time.monotonic() - self.begun_s > LIMIT_S:
            pytest.skip("the two minutes of --quick are over")

    def pytest_runtest_logreport(self, report):
        if report.when == "call":
            self.measured_s[report.nodeid] = report.duration
        elif report.when == "setup" and report.passed:
            file = file_of(report.nodeid)
            self.measured_s[file] = self.measured_s.get(file, 0.0) + report.duration

    def pytest_sessionfinish(self):
        if not hasattr(self.config, "workerinput"):
            self.config.cache.set(KEY, self.config.cache.get(KEY, {}) | self.measured_s)
