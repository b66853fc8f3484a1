"""What an autopilot has been told and has done, and the file in which that outlives the node."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from isurus_core.compat import StrEnum
from isurus_core.mission import Mission, dump_mission
from isurus_nav.control.breach import Breach
from isurus_nav.control.course import Progress
from isurus_nav.control.gauge import Usage


class Mode(StrEnum):
    STANDBY = "standby"
    ARMED = "armed"  # it starts by itself, once it is in the water and passes its checks
    RUNNING = "running"
    PAUSED = "paused"
    ABORTED = "aborted"
    FINISHED = "finished"


@dataclass
class State:
    mode: Mode
    elapsed_s: float | None = None  # since the start
    allowed_s: float | None = None  # what is left of the time that the route may take
    stalled_s: float = 0.0  # for which the propeller has lately been stopped unasked
    breach: Breach | None = None
    progress: Progress = field(default_factory=Progress)
    usages: dict[str, Usage] = field(default_factory=dict)


@dataclass
class _Saved:
    mission: str
    stamp_s: float
    state: State


class StateFile:
    def __init__(self, path: Path, mission: Mission) -> None:
        self._path, self._format = path, TypeAdapter(_Saved)
        self._digest = hashlib.sha256(dump_mission(mission).encode()).hexdigest()
        self._goes_on_within_s = mission.failsafe.resume_within

    def save(self, stamp_s: float, state: State, durably: bool) -> None:
        draft = self._path.with_name(self._path.name + ".new")
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                file.write(self._format.dump_json(_Saved(self._digest, stamp_s, state)))
                if durably:
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(self._path)
        except OSError:
            with suppress(OSError):  # the old state may say to go on; an empty file says to stand by
                self._path.write_bytes(b"")
            raise

    def load(self, stamp_s: float) -> tuple[State, str] | None:
        """The state to go on in, and a sentence about it; or None if nothing ran before. In doubt, it stands by."""
        try:
            saved = self._format.validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return None
        except (OSError, ValueError):
            return State(Mode.STANDBY), f"{self._path} cannot be read, so the autopilot stands by"
        if saved.mission != self._digest:
            return State(Mode.STANDBY), f"{self._path} is of another mission, so the autopilot stands by"
        state, age_s = saved.state, stamp_s - saved.stamp_s
        if state.elapsed_s is not None:
            state.elapsed_s += max(age_s, 0.0)
        if state.mode == Mode.RUNNING:
            state.stalled_s += max(age_s, 1e-3)
        if state.mode in (Mode.RUNNING, Mode.ARMED) and not -1 <= age_s <= self._goes_on_within_s:
            state.mode = Mode.STANDBY
        return state, f"restarted after {age_s:.0f} s: {state.mode}, at waypoint {state.progress.index}"
