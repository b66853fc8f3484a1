"""Starts a table's executables as child processes, for the tests and for the ROS 2 wheels, which have no `launch`."""

import json
import signal
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from ament_index_python import get_package_prefix

from isurus_tools.graph.rows import RESPAWN_DELAY_S, Lifecycle, NodeRow

_PATIENCE_S = 15


def command_line(row: NodeRow, namespace: str = "") -> list[str]:
    executable = Path(get_package_prefix(row.package), "lib", row.package, row.executable)
    line = [str(executable), *row.arguments, "--ros-args"]
    for old, new in {"__node": row.name, "__ns": "/" + namespace.strip("/"), **row.remappings}.items():
        line += ["-r", f"{old}:={new}"]
    for name, value in row.parameters.items():
        line += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    return line


class Processes:
    def __init__(self, rows: Iterable[NodeRow], namespace: str = "", output: IO[bytes] | None = None) -> None:
        self.rows = {row.name: row for row in rows}
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        self._namespace, self._output = namespace, output
        self._life = Lifecycle(self.rows.values())

    def start(self, name: str) -> None:
        line = command_line(self.rows[name], self._namespace)
        self.running[name] = subprocess.Popen(line, stdout=self._output, stderr=self._output)

    def start_due(self) -> None:
        for row in self._life.to_start():
            self.start(row.name)

    def ended(self) -> bool:
        return any(child.poll() is not None and self.rows[name].ends_graph for name, child in self.running.items())

    def wait(self) -> dict[str, int]:
        """Each node's exit status, once one has ended the graph and the others have been stopped."""
        life, seen = self._life, set()
        due_at: dict[str, float] = {}  # when each node that has died is started again
        while not life.is_over:
            time.sleep(0.05)
            for name, child in self.running.items():
                if child not in seen and child.poll() is not None:
                    seen.add(child)
                    life.exited(name, child.returncode)
                    if self.rows[name].respawn:
                        due_at[name] = time.monotonic() + RESPAWN_DELAY_S
            for name in [name for name, at in due_at.items() if at < time.monotonic() and not life.ended]:
                del due_at[name]
                self.start(name)
            for name in life.to_stop():
                self.running[name].send_signal(signal.SIGINT)
            self.start_due()
            self._say()
        statuses = self.stop()
        for name, child in self.running.items():
            if child not in seen:
                life.exited(name, child.returncode)
        self._say()
        return statuses

    def _say(self) -> None:
        for words in self._life.to_say():
            print(words, flush=True)

    def stop(self) -> dict[str, int]:
        for child in self.running.values():
            child.send_signal(signal.SIGINT)
        for name, child in self.running.items():
            try:
                child.wait(_PATIENCE_S)
            except subprocess.TimeoutExpired:
                print(f"{name} did not end within {_PATIENCE_S} s, so it is killed", file=sys.stderr, flush=True)
                child.kill()
        return {name: child.wait() for name, child in self.running.items()}

    def __enter__(self) -> "Processes":
        try:
            self.start_due()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
