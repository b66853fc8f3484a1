"""The autopilot's state in an operator's words, for /diagnostics."""

from isurus_core.messages.health import Health, Level
from isurus_core.mission import Mission
from isurus_core.vehicle import Command, Phase
from isurus_nav.control.autopilot import Autopilot
from isurus_nav.control.breach import Response
from isurus_nav.control.state import Mode

_GRACE_S = 5.0  # for the first messages


def summary(pilot: Autopilot, phase: Phase) -> tuple[Level, str]:
    mode, breach = pilot.state.mode, pilot.state.breach
    if pilot.is_on_bench:
        return Level.WARN, "a bench test turns the propeller"
    if mode == Mode.STANDBY:
        return Level.OK, "standing by for autopilot/start"
    if mode == Mode.ARMED:
        return Level.WARN, f"it will start by itself, but {pilot.awaited}"
    if mode == Mode.PAUSED:
        return Level.WARN, "paused until autopilot/resume"
    if mode == Mode.ABORTED:
        cause = f"since {breach.reason}" if breach else "by the operator"
        return Level.ERROR if breach else Level.WARN, f"aborted {cause}; only autopilot/start undoes that"
    if phase == Phase.FLOATING:
        return Level.ERROR, f"floating up: {pilot.awaited}"
    if breach and mode == Mode.FINISHED:
        return Level.WARN, f"{'came home, since' if breach.response == Response.HOME else 'done, but'} {breach.reason}"
    if breach:
        return Level.WARN, f"{'returning' if breach.response == Response.HOME else 'surfacing'}, since {breach.reason}"
    if mode == Mode.RUNNING and pilot.awaited:
        return Level.WARN, pilot.awaited
    if mode == Mode.RUNNING and (pilot.course.progress.detour or (pilot.course.done and phase == Phase.WAITING)):
        return Level.OK, pilot.destination
    return Level.OK, phase.name.lower()


def healths(pilot: Autopilot, mission: Mission, command: Command) -> list[Health]:
    state, time_s = pilot.state, command.time_s
    values = {"phase": command.phase.name.lower(), "waypoint": command.waypoint, "mode": state.mode}
    found = [Health("mission", *summary(pilot, command.phase), values), _checks(pilot, time_s)]
    limits = {"depth_limit_m": pilot.guard.limits.depth_m}
    if state.breach:
        found.append(Health("failsafe", Level.ERROR, state.breach.reason, {"key": state.breach.name, **limits}))
    else:
        found.append(Health("failsafe", Level.OK, "none has acted", limits))
    batteries = pilot.guard.batteries
    share, fault = batteries.lowest(time_s), batteries.fault(time_s)
    if not fault:
        found.append(Health("battery", Level.OK, f"{share:.0%} left", {"share": f"{share:.3f}"}))
    elif (mission.battery_return or batteries.are_heard) and time_s > _GRACE_S:
        found.append(Health("battery", Level.ERROR, f"the failsafe has nothing to go on: {fault}", {}))
    return found


def _checks(pilot: Autopilot, time_s: float) -> Health:
    if pilot.guard.is_leaking(time_s):
        return Health("checks", Level.ERROR, "the hull leaks", {})
    if pilot.state.mode == Mode.RUNNING:
        return Health("checks", Level.OK, "passed", {})
    if objections := pilot.objections():
        return Health("checks", Level.WARN, f"not fit to dive: {'; '.join(objections)}", {})
    return Health("checks", Level.OK, "fit to dive", {})
